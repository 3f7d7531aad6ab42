"""A worker's hold on tasks: it claims them, keeps the lease alive, and ends each by finishing or retrying it.

A thread renews the lease, so a task may take any time, and is free again soon after its worker dies.
"""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Self

from django.db import Error, connection, transaction
from django.db.models import F, QuerySet

from lineage.models import Task
from lineage.outages import AWAY, outage
from lineage.tasks import process
from lineage.tasks.clock_and_backoff import now
from lineage.tasks.kinds import Kind, locked

LEASE = timedelta(seconds=20)


class LeaseLost(Exception):
    """The task was cancelled or taken over, or its worker must stop. This quietly ends the lease's `with` block."""


class Lease:
    """Holds tasks of one kind, and of one group if that is given. Leaving it frees those that are not finished."""

    def __init__(self, kind: Kind, group: str | None = None, go_on: Callable[[], bool] = lambda: True) -> None:
        self.kind, self.group, self._go_on = kind, group, go_on
        self._holder = f"{process.name} {secrets.token_hex(16)}"
        self._stopped = False
        self._ended = threading.Event()
        self._renewing = threading.Thread(target=self._renew, daemon=True)

    def __enter__(self) -> Self:
        if not connection.in_atomic_block:  # else no other connection can see or claim what this one holds
            self._renewing.start()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        self._ended.set()
        if self._renewing.is_alive():
            self._renewing.join()
        crashed = isinstance(error, Exception) and not isinstance(error, LeaseLost) and not outage(error)
        # It waits for the database, since a lease that runs out instead is counted as a crash of its tasks.
        deadline = time.monotonic() + LEASE.total_seconds()
        while time.monotonic() < deadline:
            try:
                self._release(crashed)
                break
            except Error as cause:
                if outage(cause) != AWAY:
                    break
                connection.close()
                time.sleep(0.5)
        return isinstance(error, LeaseLost)

    def __iter__(self) -> Iterator[Task]:
        """Claims one task after another, and finishes each, unless `go_on` has told the loop's body to stop."""
        while claimed := self.claim():
            yield claimed[0]
            if not self._stopped:
                self.finish(*claimed)
            if not self.go_on():
                return

    def go_on(self) -> bool:
        """Long work asks this at each safe point, and stops if it is false. The task is then continued later."""
        self._stopped = self._stopped or process.stopping.is_set() or not self._go_on()
        return not self._stopped

    def held(self) -> QuerySet[Task]:
        return Task.objects.filter(holder=self._holder)

    def claim(self, most: int = 1) -> list[Task]:
        """Takes the oldest due tasks. One that has crashed is taken alone, so that it cannot take others with it."""
        due = self.kind.due().exclude(holder=self._holder)
        if self.group is not None:
            due = due.filter(group=self.group)
        if not due.exists():  # which takes no write lock
            return []
        with transaction.atomic():
            ids = list(due.order_by("pk").select_for_update(skip_locked=True).values_list("pk", flat=True)[:most])
            found = Task.objects.filter(pk__in=ids).order_by("pk")
            found.exclude(holder="").update(holder="", crashes=F("crashes") + 1)
            chosen = [task for task in found if not task.crashes]
            if found and found[0].crashes:
                chosen = [found[0]]
            claimed = found.filter(pk__in=[task.pk for task in chosen])
            claimed.update(holder=self._holder, due_at=now() + LEASE, again=False)
        return chosen

    def note_progress(self, *tasks: Task) -> None:
        """Forgets the tasks' earlier failures, or raises `LeaseLost`."""
        ours = self.held().filter(pk__in=[task.pk for task in tasks])
        if ours.update(due_at=now() + LEASE, failures=0, crashes=0) < len(tasks):
            raise LeaseLost
        for task in tasks:
            task.failures = task.crashes = 0

    @contextmanager
    def progress(self, *tasks: Task) -> Iterator[None]:
        """A transaction in which to store how far the tasks have come. Only their holder can enter it."""
        with transaction.atomic():
            self.note_progress(*tasks)
            yield

    @contextmanager
    def finishing(self, task: Task) -> Iterator[None]:
        """A transaction that also finishes the task, so that what it stores is stored exactly once."""
        with transaction.atomic():
            if not self.finish(task):
                raise LeaseLost
            yield

    @transaction.atomic
    def finish(self, *tasks: Task) -> list[Task]:
        """Returns those that this lease still held. The others are left to whoever has them now."""
        finished = [*self.held().filter(pk__in=[task.pk for task in tasks]).order_by("pk").select_for_update()]
        if again := [task.pk for task in finished if task.again]:
            Task.objects.filter(pk__among=again).update(holder="", due_at=now(), failures=0, crashes=0)
        done = Task.objects.filter(pk__among=[task.pk for task in finished if not task.again])
        if self.kind.every:
            done.update(holder="", due_at=now() + self.kind.every, failures=0, crashes=0)
        else:
            done.delete()
        return finished

    def retry(self, task: Task, *, counted: bool = True) -> None:
        """Frees the task for a later attempt. A failure that is not the task's own fault need not be `counted`."""
        task.failures += counted
        self._put_off(task, self.kind.wait_after(task.attempt - 1 if counted else 1))

    def _put_off(self, task: Task, wait: timedelta) -> None:
        task.due_at = now() + min(wait, self.kind.every or wait)
        ours = self.held().filter(pk=task.pk)
        ours.update(holder="", due_at=task.due_at, failures=task.failures, crashes=task.crashes)

    def _release(self, crashed: bool) -> None:
        for task in self.held():
            task.crashes += crashed
            self._put_off(task, self.kind.wait_after(task.attempt - 1) if crashed else timedelta())

    def _renew(self) -> None:
        while not self._ended.wait(LEASE.total_seconds() / 5):
            with suppress(Error), transaction.atomic():
                locked(self.held(), skip_locked=True).update(due_at=now() + LEASE)  # a locked one cannot be claimed
            connection.close()
