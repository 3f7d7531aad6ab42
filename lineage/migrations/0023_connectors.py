from django.db import migrations, models

import lineage.models.scans


class Migration(migrations.Migration):
    dependencies = [("lineage", "0022_plain_names")]

    operations = [
        migrations.AddField(
            "source",
            "connectors",
            models.JSONField(
                default=lineage.models.scans.default_connectors, help_text="The options of each one, by its name."
            ),
        ),
        migrations.AddField(
            "job",
            "fingerprint",
            models.CharField(blank=True, help_text="Of its last fetch, unless that gave code.", max_length=32),
        ),
    ]
