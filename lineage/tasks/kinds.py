"""Describes a kind of task, adds and cancels its tasks, and wakes django-q2 for those that are due."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, QuerySet
from django_q.brokers import get_broker
from django_q.tasks import async_task

from lineage.models import Task
from lineage.tasks.clock_and_backoff import FIRST_WAIT, LONGEST_WAIT, backoff, now

HEAD_START = timedelta(minutes=1)
"""How long the workers leave a task to the command that added it."""


@dataclass
class Kind:
    name: str
    """It is stored in each task, and is the queue's name in `doctor` and the metrics."""
    _: KW_ONLY
    every: timedelta | None = None
    """Makes it periodic: it has one task, which is due again this long after it is finished."""
    attempts: int | None = None
    """After this many attempts without progress, its handler should give a task up. None is no limit."""
    first_wait: timedelta = FIRST_WAIT
    longest_wait: timedelta = LONGEST_WAIT
    own_process: bool = False
    """A process of its own polls for it, so it neither waits for other kinds nor delays them."""
    backlog: Callable[[], QuerySet[Any] | None] | None = None
    """Gives the rows to count as waiting, where those are not its due tasks, or None while it is turned off."""
    waiting_since: str | None = "due_at"
    """The field of those rows that tells their age. None where a long wait is no sign of trouble."""

    @property
    def tasks(self) -> QuerySet[Task]:
        return Task.objects.filter(kind=self.name)

    def due(self) -> QuerySet[Task]:
        return self.tasks.filter(due_at__lte=now())

    def enqueue(self, *keys: object, group: object = "", wake: bool = True) -> None:
        """Adds a task for each key that has none. Without `wake`, the caller means to run them itself."""
        Task.objects.bulk_create(self._new(keys, group, wake), batch_size=500, ignore_conflicts=True)
        if keys and wake and not self.own_process:
            wake_workers()

    def run_soon(self, key: object = "", *, group: object = "") -> None:
        """Adds the task, or ends its wait. If a worker holds it, it runs once more afterwards."""
        [task] = self._new((key,), group, wake=True)
        task.again = True
        with transaction.atomic():
            Task.objects.bulk_create(
                [task], update_conflicts=True, unique_fields=["kind", "key"], update_fields=["again"]
            )
            self.tasks.filter(key=task.key, holder="", due_at__gt=task.due_at).update(due_at=task.due_at)
        if not self.own_process:
            wake_workers()

    @transaction.atomic
    def cancel(self, group: object) -> None:
        """Deletes the tasks of a group. A worker that holds one can store no more progress on it."""
        locked(self.tasks.filter(group=str(group))).delete()

    def wait_after(self, failures: int) -> timedelta:
        return backoff(failures, self.first_wait, self.longest_wait)

    def gives_up(self, task: Task) -> bool:
        return self.attempts is not None and task.attempt > self.attempts

    def _new(self, keys: tuple[object, ...], group: object, wake: bool) -> list[Task]:
        moment = now()
        wake_at = None if self.own_process else moment if wake else moment + HEAD_START
        return [Task(kind=self.name, key=str(key), group=str(group), due_at=moment, wake_at=wake_at) for key in keys]


def locked(tasks: QuerySet[Task], *, skip_locked: bool = False) -> QuerySet[Task]:
    """Locks them until the transaction ends, always in the same order, so that no two workers wait for each other."""
    rows = tasks.order_by("pk").select_for_update(skip_locked=skip_locked)
    return Task.objects.filter(pk__among=list(rows.values_list("pk", flat=True)))


def wake_workers() -> None:
    """Sends django-q2 a message for each group that has a due task, unless messages are still waiting.

    Every cluster also calls this twice a second, so idle workers on all hosts join in for as long as tasks are due.
    """
    if not get_broker().queue_size():
        moment = now()
        due = Task.objects.filter(due_at__lte=moment, wake_at__lte=moment).values_list("kind", "group")
        for kind, group, _ in list(due.annotate(size=Count("pk")).order_by("size")):  # short work first
            async_task("lineage.tasks.work", kind, group)
