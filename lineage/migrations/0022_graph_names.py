"""Lets the outbox carry changes of names, and has Neo4j rebuilt with its datasets, columns and jobs."""

from typing import Any

from django.db import migrations, models


def forget_neo4j(apps: Any, editor: Any) -> None:
    apps.get_model("lineage", "GraphState").objects.update(mark="", whole=False, rebuilt_to=None)


def subject(model: str, on_delete: Any) -> Any:
    return models.ForeignKey(model, on_delete, null=True, related_name="+", db_index=False, db_constraint=False)


class Migration(migrations.Migration):
    dependencies = [("lineage", "0021_event_streams")]

    operations = [
        migrations.AddField("outbox", "dataset", subject("lineage.dataset", models.DO_NOTHING)),
        migrations.AddField("outbox", "job", subject("lineage.job", models.DO_NOTHING)),
        migrations.AlterField("outbox", "publication", subject("lineage.publication", models.CASCADE)),
        migrations.RunPython(forget_neo4j, migrations.RunPython.noop),
    ]
