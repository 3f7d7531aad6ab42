from typing import Any

from django.db import migrations
from django.db.models.functions import Now


def add_tasks_for_large_decisions(apps: Any, _: Any) -> None:
    Task, DecisionPart = apps.get_model("lineage", "Task"), apps.get_model("review", "DecisionPart")
    for decision in sorted(set(DecisionPart.objects.values_list("decision", flat=True))):
        Task.objects.create(kind="decisions", key=decision, due_at=Now(), wake_at=Now())


class Migration(migrations.Migration):
    dependencies = [("review", "0009_plain_names"), ("lineage", "0025_tasks")]

    operations = [
        migrations.RemoveField("recheck", "queued"),
        migrations.RunPython(add_tasks_for_large_decisions),
    ]
