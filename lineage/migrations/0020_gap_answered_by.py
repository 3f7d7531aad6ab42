"""Records which hint has closed a gap."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("lineage", "0019_changed_since_rejected"),
    ]

    operations = [
        migrations.AddField(
            model_name="gap",
            name="answered_by",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="answered_gaps",
                to="lineage.hint",
            ),
        ),
    ]
