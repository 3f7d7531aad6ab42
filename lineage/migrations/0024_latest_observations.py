import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("lineage", "0023_connectors"),
    ]

    operations = [
        migrations.RenameField("latestobservation", "placed_at", "matched_at"),
        migrations.RemoveConstraint(
            model_name="latestobservation",
            name="one_sighting",
        ),
        migrations.AlterField(
            model_name="latestobservation",
            name="digest",
            field=models.CharField(help_text="A digest of its edges, in Headwater's names.", max_length=32),
        ),
        migrations.AlterField(
            model_name="latestobservation",
            name="job",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="latest_observations",
                to="lineage.job",
            ),
        ),
        migrations.AlterField(
            model_name="latestobservation",
            name="matched_at",
            field=models.DateTimeField(help_text="If the job is analysed after this, its names are matched again."),
        ),
        migrations.AlterField(
            model_name="run",
            name="application_id",
            field=models.CharField(blank=True, db_index=True, help_text="Spark's id.", max_length=255),
        ),
        migrations.AlterField(
            model_name="run",
            name="key",
            field=models.CharField(
                blank=True, help_text="The key of its argument set, as on analyses and claims.", max_length=255
            ),
        ),
        migrations.AlterField(
            model_name="runstep",
            name="observation",
            field=models.JSONField(help_text="In the producer's names, to match it again when more is known."),
        ),
        migrations.AddConstraint(
            model_name="latestobservation",
            constraint=models.UniqueConstraint(fields=("job", "producer", "digest"), name="one_latest_observation"),
        ),
    ]
