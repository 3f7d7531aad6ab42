"""Lets an impact find unknown readers and unlisted columns without reading the others."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("lineage", "0023_datazone"),
    ]

    operations = [
        migrations.AddIndex(model_name="gap", index=models.Index(fields=["code"], name="gap_by_code")),
        migrations.AddIndex(
            model_name="column",
            index=models.Index(fields=["dataset"], condition=models.Q(position=None), name="unlisted_columns"),
        ),
    ]
