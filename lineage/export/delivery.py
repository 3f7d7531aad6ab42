"""Keeps each receiver up to date. All state is in rows, so a killed worker or a receiver that is down loses nothing."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Count, Exists, Q, QuerySet
from django.utils import timezone
from django_q.tasks import async_task

from lineage import tasks
from lineage.analysis.report import Json
from lineage.export import events, receivers
from lineage.models import Delivery, ExportChange, Job, Receiver
from lineage.models.jobs import JobQuerySet
from lineage.store.text import digest

COMPARED_EVERY = timedelta(days=1)  # for what changes with no decision: schemas, owners, confidence
FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=30), timedelta(hours=1)
LEASE = timedelta(minutes=3)  # renewed for each job, whose two requests at most take less
REFUSALS_IN_A_ROW = 5  # then it is the receiver that is failing, and not one event
BATCH = 2000


def push() -> None:
    """The worker's task."""
    deadline = time.monotonic() + tasks.SLICE_SECONDS
    if not deliver(lambda: time.monotonic() < deadline and not tasks.stopping.is_set()):
        call_worker()


def call_worker() -> None:
    async_task(f"{__name__}.push")


def deliver(go_on: Callable[[], bool] = lambda: True) -> bool:
    """Sends what is due. False if it was stopped first."""
    _queue_changes()
    # The one that has waited longest goes first, so that another's backlog does not starve it.
    ready = Receiver.objects.filter(paused=False).exclude(retry_at__gt=timezone.now())
    for receiver in sorted(ready, key=lambda one: one.delivered_at.timestamp() if one.delivered_at else 0):
        if go_on():
            Sender(receiver).run(go_on)
    return go_on()


def restart(receiver: Receiver, *, resend: bool = False) -> None:
    """Compares every job now, whatever the waits. With `resend`, as if the receiver had lost all that it was sent."""
    Receiver.objects.filter(pk=receiver.pk).update(compared_at=None, retry_at=None)
    if resend:
        receiver.deliveries.update(digest="")
    call_worker()


def with_progress(rows: QuerySet[Receiver]) -> QuerySet[Receiver]:
    """With the number of jobs that each `holds`, that are `waiting` for it, and that it has `rejected`.

    `changes` says that decisions have been made which no worker has looked at yet.
    """
    return rows.annotate(
        changes=Exists(ExportChange.objects.all()),
        holds=Count("deliveries", filter=~Q(deliveries__digest="")),
        waiting=Count("deliveries", filter=Q(deliveries__due_at__isnull=False)),
        rejected=Count("deliveries", filter=Q(deliveries__failures__gt=0)),
    )


class Sender:
    """Works for one receiver, for as long as it holds the lease and the receiver's settings stay as they were."""

    def __init__(self, receiver: Receiver) -> None:
        self._receiver, self._row = receiver, Receiver.objects.filter(pk=receiver.pk)
        self._audience = events.Audience(receiver.kind, receiver.accounts, receiver.expressions)
        self._held_until: datetime | None = None

    def run(self, go_on: Callable[[], bool]) -> None:
        if not self._hold(self._row.exclude(held_until__gt=timezone.now())):
            return
        try:
            self._compare_if_due()
            self._send_due(go_on)
        except receivers.ReceiverDown as cause:
            failures = self._receiver.failures + 1
            self._row.update(failures=failures, error=str(cause), retry_at=_after(failures))
        finally:
            self._row.filter(held_until=self._held_until).update(held_until=None)

    def _hold(self, row: QuerySet[Receiver]) -> bool:
        settings = ("kind", "url", "token_variable", "expressions", "paused")
        row = row.filter(**{name: getattr(self._receiver, name) for name in settings})
        until = timezone.now() + LEASE
        if list(row.values_list("accounts", flat=True)) != [self._receiver.accounts] or not row.update(
            held_until=until
        ):
            return False
        self._held_until = until
        return True

    def _compare_if_due(self) -> None:
        now = timezone.now()
        with transaction.atomic():
            if self._row.exclude(compared_at__gt=now - COMPARED_EVERY).update(compared_at=now):
                _queue(self._receiver, Job.objects.all())

    def _send_due(self, go_on: Callable[[], bool]) -> None:
        if self._receiver.accounts is not None:  # not even to withdraw them, which would name them
            self._receiver.deliveries.exclude(job__account__in=self._receiver.accounts).delete()
        due = self._receiver.deliveries.select_related("job").defer("job__definition").order_by("due_at")
        rejections = 0
        while go_on() and (delivery := due.filter(due_at__lte=timezone.now()).first()):
            if not self._hold(self._row.filter(held_until=self._held_until)):
                return
            # A change that comes meanwhile moves `due_at`, and so keeps the job waiting.
            unchanged = Delivery.objects.filter(pk=delivery.pk, due_at=delivery.due_at)
            try:
                self._bring_up_to_date(delivery)
            except receivers.EventRejected as cause:
                unchanged.update(due_at=_after(delivery.failures + 1), failures=delivery.failures + 1, error=str(cause))
                if not delivery.failures and (rejections := rejections + 1) == REFUSALS_IN_A_ROW:
                    raise receivers.ReceiverDown(f"It rejected {rejections} events in a row. {cause}") from None
            else:
                rejections = 0
                unchanged.update(due_at=None, failures=0, error="")

    def _bring_up_to_date(self, delivery: Delivery) -> None:
        [statement] = events.job_events([delivery.job], self._audience)
        row, held_as = Delivery.objects.filter(pk=delivery.pk), delivery.sent_as
        content = digest(statement | {"eventTime": ""}, self._receiver.kind, self._receiver.url)
        if content == delivery.digest:
            return
        # Before the request: an event whose answer is lost may have been taken all the same.
        row.update(digest="")
        if held_as and (not statement["outputs"] or _name(held_as) != _name(statement["job"])):
            self._post(events.withdrawal_event(held_as, timezone.now()))
            row.update(sent_as=None)
        if statement["outputs"]:
            row.update(sent_as=statement["job"])
            self._post(statement)
            row.update(digest=content)

    def _post(self, statement: Json) -> None:
        receivers.post(self._receiver, statement)
        self._receiver.failures = 0
        self._row.update(delivered_at=timezone.now(), failures=0, error="", retry_at=None)


def _queue_changes() -> None:
    while changes := dict(ExportChange.objects.order_by("pk").values_list("pk", "job")[:BATCH]):
        for pk in Receiver.objects.values_list("pk", flat=True):
            with transaction.atomic():
                for receiver in Receiver.objects.filter(pk=pk).select_for_update(no_key=True):
                    _queue(receiver, Job.objects.filter(pk__among=set(changes.values())))
        ExportChange.objects.filter(pk__among=changes).delete()


def _queue(receiver: Receiver, jobs: JobQuerySet) -> None:
    """The caller has locked the receiver's row."""
    now, own = timezone.now(), jobs.within(receiver.accounts).values_list("pk", flat=True)
    Delivery.objects.bulk_create(
        (Delivery(receiver=receiver, job_id=job, due_at=now) for job in sorted(own)),
        batch_size=BATCH,
        update_conflicts=True,
        unique_fields=["receiver", "job"],
        update_fields=["due_at"],
    )


def _name(job: Json) -> Collection[str]:
    return job["namespace"], job["name"]


def _after(failures: int) -> datetime:
    return timezone.now() + min(FIRST_WAIT * (1 << min(failures - 1, 20)), LONGEST_WAIT)
