"""Deletes old events and runs. Lineage rests on claims and latest observations, which are kept."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from lineage import tasks
from lineage.models import Event, ReaderState, Refusal, Run, RunStep, Transfer

_BATCH = 500


def prune() -> None:
    now = timezone.now()
    events = now - timedelta(days=min(settings.HEADWATER_EVENT_DAYS, 36_500))
    _delete(Event.objects.filter(received_at__lt=events).exclude(state=Event.State.WAITING))
    _delete(Refusal.objects.filter(last_at__lt=events))
    _delete(ReaderState.objects.filter(updated_at__lt=events))

    cut = now - timedelta(days=min(settings.HEADWATER_RUN_DAYS, 36_500))
    old = Run.objects.filter(Q(ended_at=None) | Q(ended_at__lt=cut), started_at__lt=cut)
    superseded = Transfer.objects.written().filter(dataset=OuterRef("dataset"), at__gt=OuterRef("at"))
    # A write that was reported by a sender limited to some accounts supersedes only writes of the same account.
    superseded = superseded.filter(
        Q(step__observation__scope=None) | Q(step__run__job__account=OuterRef("step__run__job__account"))
    )
    last_writes = Transfer.objects.written().filter(~Exists(superseded), step__run=OuterRef("pk"))
    later = Run.objects.filter(job=OuterRef("job"), started_at__gt=OuterRef("started_at"))
    old = old.filter(Exists(later), ~Exists(last_writes))
    for relation in Run._meta.related_objects:
        if relation.related_model is not RunStep:  # a run is kept while another row, such as a snapshot, refers to it
            old = old.filter(**{f"{relation.name}__isnull": True})
    _delete(RunStep.objects.filter(run__in=old.filter(scanned=True)))  # scans decide how long they need the run itself
    _delete(old.filter(scanned=False))


def _delete(rows: QuerySet[Any]) -> None:
    """Deletes in short transactions, so that no sender has to wait."""
    while batch := list(rows.order_by().values_list("pk", flat=True)[:_BATCH]):
        rows.model.objects.filter(pk__in=batch).only("pk").delete()


tasks.periodic("retention", prune, minutes=60)
