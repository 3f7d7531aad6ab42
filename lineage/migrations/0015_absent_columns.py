from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("lineage", "0014_purged"),
    ]

    operations = [
        migrations.AddField(
            model_name="access",
            name="absent",
            field=models.JSONField(default=list, help_text="If not, the names that it is known not to have."),
        ),
        # Tags now go on wherever they may, so each has to be propagated again.
        migrations.RunSQL("INSERT INTO lineage_disturbance (name) SELECT DISTINCT name FROM lineage_tag", ""),
    ]
