import django.db.models.deletion
import django.db.models.functions.text
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("lineage", "0016_hints"),
    ]

    operations = [
        migrations.CreateModel(
            name="OwnerSettings",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("tag_keys", models.JSONField()),
            ],
        ),
        migrations.AddField(
            model_name="cataloglisting",
            name="tags",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="dataset",
            name="catalog_owner",
            field=models.CharField(blank=True, db_default="", default="", max_length=255),
        ),
        migrations.AddField(
            model_name="drift",
            name="job",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="drifts", to="lineage.job"
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="owner",
            field=models.CharField(blank=True, db_default="", default="", max_length=255),
        ),
        migrations.AlterField(
            model_name="drift",
            name="change",
            field=models.CharField(
                choices=[
                    ("dropped", "Dropped"),
                    ("retyped", "Retyped"),
                    ("unlisted", "Unlisted"),
                    ("unwritten", "Unwritten"),
                    ("job_removed", "Job Removed"),
                ],
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="drift",
            name="dataset",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="drifts", to="lineage.dataset"
            ),
        ),
        migrations.CreateModel(
            name="Dependent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("confirmed", models.BooleanField()),
                (
                    "dataset",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="lineage.dataset"
                    ),
                ),
                (
                    "drift",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="dependents", to="lineage.drift"
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="lineage.job"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Owner",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(choices=[("person", "Person"), ("team", "Team")], max_length=8)),
                ("name", models.CharField(max_length=255)),
                ("address", models.CharField(blank=True, max_length=254)),
                ("accounts", models.JSONField(blank=True, null=True)),
                ("members", models.ManyToManyField(related_name="teams", to="lineage.owner")),
            ],
        ),
        migrations.CreateModel(
            name="OwnerAlias",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=256)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="aliases", to="lineage.owner"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OwnerRule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("priority", models.IntegerField(default=100)),
                (
                    "type",
                    models.CharField(
                        blank=True, choices=[("dataset", "Dataset"), ("job", "Job"), ("asset", "Asset")], max_length=8
                    ),
                ),
                ("kind", models.CharField(blank=True, max_length=16)),
                ("patterns", models.JSONField(blank=True, default=list)),
                ("accounts", models.JSONField(blank=True, null=True)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rules", to="lineage.owner"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="owner",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("name"), models.F("kind"), name="one_owner"
            ),
        ),
        migrations.AddConstraint(
            model_name="owneralias",
            constraint=models.UniqueConstraint(django.db.models.functions.text.Lower("name"), name="one_owner_alias"),
        ),
    ]
