import secrets
from typing import Any

from django.db import migrations, models


def make_key(apps: Any, _: Any) -> None:
    apps.get_model("lineage", "DigestKey").objects.create(pk=1, key=secrets.token_hex())


class Migration(migrations.Migration):
    dependencies = [
        ("lineage", "0012_table_uuid_and_runs_by_time"),
    ]

    operations = [
        migrations.CreateModel(
            name="DigestKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=64)),
            ],
        ),
        migrations.AddField(
            model_name="analysis",
            name="digests",
            field=models.JSONField(default=dict, help_text="Each argument's keyed digest, by name. Never shown."),
        ),
        migrations.RunPython(make_key, migrations.RunPython.noop),
    ]
