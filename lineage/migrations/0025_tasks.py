from typing import Any

from django.db import migrations, models
from django.db.models.functions import Now


def carry_work_over(apps: Any, _: Any) -> None:
    """Gives each piece of unfinished work a task. Periodic tasks, events and tags need none: workers find them."""
    Task, ScanStep = apps.get_model("lineage", "Task"), apps.get_model("lineage", "ScanStep")

    def rows(model: str, **filters: Any) -> Any:
        return apps.get_model("lineage", model).objects.filter(**filters).order_by("pk")

    def task(kind: str, key: object, group: object, **fields: Any) -> Any:
        return Task(kind=kind, key=key, group=group, **{"due_at": Now(), "wake_at": Now(), **fields})

    ScanStep.objects.filter(state="held").update(state="waiting")
    # A scan's last step is now added only when the others are finished.
    with_jobs = ScanStep.objects.filter(state="waiting", kind="job").values("scan")
    ScanStep.objects.filter(kind="settle", scan__in=with_jobs).delete()
    steps, pulls = rows("ScanStep", state="waiting"), rows("SplinePull", state="waiting")
    tasks = [task("scan_steps", step.pk, step.scan_id, crashes=step.crashes) for step in steps]
    tasks += (task("spline_pulls", pull.pk, pull.pk) for pull in pulls)
    for receiver in rows("Receiver", retry_at__isnull=False):
        tasks.append(task("export", receiver.pk, receiver.pk, due_at=receiver.retry_at, failures=receiver.failures))
    for request in rows("ModelRequest", state="waiting"):
        tasks.append(task("model", f"{request.pk} {request.analysis_id}", "", wake_at=None, failures=request.attempts))
    Task.objects.bulk_create(tasks, batch_size=500)
    # These name functions that no longer exist, and hold no state.
    for model in ("OrmQ", "Schedule"):
        apps.get_model("django_q", model).objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("lineage", "0024_latest_observations"), ("django_q", "0018_task_success_index")]

    operations = [
        migrations.CreateModel(
            name="Task",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=32)),
                (
                    "key",
                    models.CharField(
                        help_text="Which item of that kind, such as the id of a Spline pull.", max_length=64
                    ),
                ),
                (
                    "group",
                    models.CharField(
                        help_text="Groups take turns, so a large scan does not block a small one.", max_length=64
                    ),
                ),
                (
                    "due_at",
                    models.DateTimeField(
                        help_text="When a worker may claim it. While it is held, this is the lease's end."
                    ),
                ),
                (
                    "wake_at",
                    models.DateTimeField(help_text="From when django-q2 is woken for it. Null is never.", null=True),
                ),
                ("holder", models.CharField(blank=True, help_text="The lease that holds it.", max_length=100)),
                (
                    "again",
                    models.BooleanField(
                        default=False, help_text="It was requested while held, so it must run once more."
                    ),
                ),
                (
                    "failures",
                    models.IntegerField(default=0, help_text="Attempts that failed since it last made progress."),
                ),
                (
                    "crashes",
                    models.IntegerField(
                        default=0, help_text="Attempts that its worker did not survive, in the same time."
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["kind", "group", "id"], name="task_by_group"),
                    models.Index(fields=["holder"], name="task_by_holder"),
                ],
                "constraints": [models.UniqueConstraint(fields=("kind", "key"), name="one_task")],
            },
        ),
        migrations.RunPython(carry_work_over),
    ]
