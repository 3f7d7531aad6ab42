"""Keeps each receiver up to date with the published lineage.

A decision adds an `ExportChange` in its own transaction. Each minute those become a `Delivery` for each receiver, and
the receiver's one task sends what is due, so its events stay in order. A kill or an outage of a receiver loses nothing.
"""

from datetime import timedelta
from operator import itemgetter

from django.db import transaction
from django.db.models import Count, Exists, Q, QuerySet
from django.utils import timezone

from lineage import tasks
from lineage.analysis.report import Json
from lineage.analysis.reporting.openlineage import event_of
from lineage.export import events, receivers
from lineage.export.aws_events import part_of
from lineage.export.errors import EventRejected, ReceiverDown
from lineage.models import Delivery, ExportChange, Job, Receiver, Task
from lineage.models.jobs import JobQuerySet
from lineage.store.text import digest

COMPARED_EVERY = timedelta(days=1)  # for what changes without a decision: schemas, owners and confidence
REFUSALS_IN_A_ROW = 5  # this many show that the receiver is failing, and not one event
BATCH = 2000
_name = itemgetter("namespace", "name")

SENDING = tasks.Kind(
    "export",
    longest_wait=timedelta(minutes=5),  # a retry is one request, and until then the receiver is shown as failing
    backlog=lambda: Delivery.objects.filter(due_at__isnull=False, receiver__paused=False),
    waiting_since=None,
)
"""A task's key and group are the id of its receiver."""


def enqueue_receivers() -> None:
    _queue_changes()
    for pk in list(Receiver.objects.filter(paused=False).values_list("pk", flat=True)):
        SENDING.enqueue(pk, group=pk)


CHANGES = tasks.periodic("export_changes", enqueue_receivers)


@tasks.handles(SENDING)
def _send(lease: tasks.Lease) -> None:
    for task in lease:
        if receiver := Receiver.objects.filter(pk=task.key, paused=False).first():
            Sender(receiver, lease, task).run()


def restart(receiver: Receiver, *, resend: bool = False) -> None:
    """Compares every job now, without waiting for a retry. With `resend`, it also sends the unchanged ones."""
    Receiver.objects.filter(pk=receiver.pk).update(compared_at=None, retry_at=None, error="")
    receiver.deliveries.exclude(failures=0).update(failures=0, error="")
    if resend:
        receiver.deliveries.update(digest="")
    SENDING.run_soon(receiver.pk, group=receiver.pk)
    CHANGES.run_soon()


def with_progress(rows: QuerySet[Receiver]) -> QuerySet[Receiver]:
    """Adds the number of jobs that each `holds`, that are `waiting` for it, and that it has `rejected`.

    `changes` says that decisions have been made which no worker has looked at yet.
    """
    return rows.annotate(
        changes=Exists(ExportChange.objects.all()),
        holds=Count("deliveries", filter=~Q(deliveries__digest="")),
        waiting=Count("deliveries", filter=Q(deliveries__due_at__isnull=False)),
        rejected=Count("deliveries", filter=Q(deliveries__failures__gt=0)),
    )


class Sender:
    """Sends to one receiver, for as long as it holds the task and the receiver's settings stay as they were."""

    def __init__(self, receiver: Receiver, lease: tasks.Lease, task: Task) -> None:
        self._receiver, self._row = receiver, Receiver.objects.filter(pk=receiver.pk)
        self._audience = events.Audience(receiver.kind, receiver.accounts, receiver.expressions)
        self._lease, self._task, self._poster = lease, task, receivers.poster(receiver)
        postponed = receiver.deliveries.filter(failures__gt=0, due_at__gt=tasks.now())
        self._rejected_earlier = list(postponed.values_list("pk", flat=True))

    def run(self) -> None:
        try:
            self._compare_if_due()
            self._send_due()
        except ReceiverDown as cause:
            self._lease.retry(self._task)
            self._row.update(error=str(cause), retry_at=self._task.due_at)
        else:
            # What it failed to take may no longer need sending.
            self._row.exclude(error="").exclude(deliveries__due_at__isnull=False).update(error="", retry_at=None)

    def _may_send(self) -> bool:
        settings = ("kind", "url", "role_arn", "token_variable", "accounts", "expressions", "paused")
        as_loaded = {name: getattr(self._receiver, name) for name in settings}
        return self._row.values(*settings).first() == as_loaded and self._lease.held().exists()

    def _compare_if_due(self) -> None:
        now = tasks.now()
        with transaction.atomic():
            if self._row.exclude(compared_at__gt=now - COMPARED_EVERY).update(compared_at=now):
                _queue(self._receiver, Job.objects.all())

    def _send_due(self) -> None:
        if self._receiver.accounts is not None:  # other accounts' jobs are not even withdrawn, which would name them
            self._receiver.deliveries.exclude(job__account__in=self._receiver.accounts).delete()
        due = self._receiver.deliveries.select_related("job").defer("job__definition").order_by("due_at")
        rejections = 0
        while self._lease.go_on() and (delivery := due.filter(due_at__lte=tasks.now()).first()) and self._may_send():
            # A change that comes meanwhile moves `due_at`, and so keeps the job waiting.
            unchanged = Delivery.objects.filter(pk=delivery.pk, due_at=delivery.due_at)
            try:
                self._bring_up_to_date(delivery)
            except EventRejected as cause:
                failures = delivery.failures + 1
                unchanged.update(due_at=tasks.now() + tasks.backoff(failures), failures=failures, error=str(cause))
                if not delivery.failures and (rejections := rejections + 1) == REFUSALS_IN_A_ROW:
                    raise ReceiverDown(f"It rejected {rejections} events in a row. {cause}") from None
            else:
                rejections = 0
                unchanged.update(due_at=None, failures=0, error="")

    def _bring_up_to_date(self, delivery: Delivery) -> None:
        [event] = events.job_events([delivery.job], self._audience)
        row, held_as = Delivery.objects.filter(pk=delivery.pk), delivery.sent_as
        content = digest(event | {"eventTime": ""}, self._receiver.kind, self._receiver.url)
        if content == delivery.digest:
            return
        # Before the request: an event whose answer is lost may have been taken all the same.
        row.update(digest="")
        parts = events.for_receiver(event, self._receiver.kind) if event["outputs"] else []
        if held_as:
            replaced = len(parts) if _name(held_as) == _name(event["job"]) else 0
            for number in range(delivery.parts, replaced, -1):
                self._withdraw(part_of(held_as, number))
        row.update(sent_as=event["job"] if parts else None, parts=len(parts) or 1)
        for part in parts:
            self._post(part)
        if parts:
            row.update(digest=content)

    def _withdraw(self, job: Json) -> None:
        """An event without edges withdraws those that were sent."""
        [event] = events.for_receiver(event_of(job, (), timezone.now()), self._receiver.kind)
        self._post(event)

    def _post(self, event: Json) -> None:
        self._poster(event)
        if self._rejected_earlier:  # it works at present, so they need not wait for their next retry
            self._receiver.deliveries.filter(pk__among=self._rejected_earlier).update(due_at=tasks.now())
            self._rejected_earlier = []
        self._row.update(delivered_at=tasks.now(), error="", retry_at=None)
        self._lease.note_progress(self._task)


def _queue_changes() -> None:
    while changes := dict(ExportChange.objects.order_by("pk").values_list("pk", "job")[:BATCH]):
        for pk in Receiver.objects.values_list("pk", flat=True):
            with transaction.atomic():
                for receiver in Receiver.objects.filter(pk=pk).select_for_update(no_key=True):
                    _queue(receiver, Job.objects.filter(pk__among=set(changes.values())))
        ExportChange.objects.filter(pk__among=changes).delete()


def _queue(receiver: Receiver, jobs: JobQuerySet) -> None:
    """The caller has locked the receiver's row."""
    now, own = tasks.now(), jobs.within(receiver.accounts).values_list("pk", flat=True)
    Delivery.objects.bulk_create(
        (Delivery(receiver=receiver, job_id=job, due_at=now) for job in sorted(own)),
        batch_size=BATCH,
        update_conflicts=True,
        unique_fields=["receiver", "job"],
        update_fields=["due_at"],
    )
