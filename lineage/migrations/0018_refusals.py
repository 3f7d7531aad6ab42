"""Adds the counts of refused events, and whether a trigger waits for any of its conditions."""

import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("lineage", "0017_owners_and_drift"),
    ]

    operations = [
        migrations.CreateModel(
            name="Refusal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=32, unique=True)),
                ("sender", models.CharField(blank=True, max_length=255)),
                ("reason", models.TextField()),
                ("count", models.BigIntegerField(default=0)),
                ("first_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name="trigger",
            name="waits_for_any",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
