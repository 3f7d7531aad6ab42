"""Decides when policies run: on new edges once their batch is stored, and on their own verdicts after a change."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from lineage import tasks
from lineage.models import Event, Relationship, origins_where
from lineage.signals import current_batch
from review.models import DeferredEdge, Policy, PolicyVersion, Recheck, Ruling
from review.policies import matching

ABANDONED = timedelta(hours=1)
"""A batch that has not ended by then is taken to have been killed."""
FEW = 2000
"""Up to this many verdicts of policies are checked again at once. More go to the worker."""


def on_proposal(relationships: Collection[int]) -> None:
    """Inside the transaction that proposes them. The rest of the batch may bring a tag, or a steward's rejection."""
    if _policies_on():
        batch = current_batch.get()
        defer(relationships, batch)
        if batch is None:
            _confirm(DeferredEdge.objects.filter(relationship__among=relationships))


def defer(relationships: Collection[int], batch: UUID | None = None) -> None:
    DeferredEdge.objects.bulk_create(
        (DeferredEdge(relationship_id=pk, batch=batch) for pk in relationships), batch_size=2000
    )


def on_batch_end(batch: UUID | None, scan: int | None) -> None:
    if DeferredEdge.objects.exists():
        own = Q(batch=batch)
        if scan:  # other workers shared it
            own |= Q(relationship__job__source__scans=scan)
        DeferredEdge.objects.filter(own).exclude(batch=None).update(batch=None)
        _confirm(DeferredEdge.objects.filter(batch=None), scan)
    if scan:
        Recheck.ask()
    if not Recheck.objects.exists():
        return
    if scan or not Ruling.objects.filter(decision__policy_versions__isnull=False)[FEW:].exists():
        _recheck()
    else:
        JUDGING.run_soon()


def judge() -> None:
    """The worker's task. It also runs every minute, for what a killed process left undone."""
    _confirm(DeferredEdge.objects.filter(Q(batch=None) | Q(at__lt=timezone.now() - ABANDONED)))
    _recheck()


JUDGING = tasks.periodic("policies", judge)


def _policies_on() -> list[Policy]:
    policies = Policy.objects.filter(enabled=True).select_related("author").order_by("pk")
    return [policy for policy in policies if policy.state == "on"]


def _confirm(deferred: QuerySet[DeferredEdge], ending: int | None = None) -> None:
    """Judges these edges, except those that must wait for the rest of a scan or for events that are still unread."""
    unread = Event.objects.waiting().filter(due_at__lte=tasks.now()).order_by("pk")
    if received := unread.values_list("received_at", flat=True).first():
        cumulative = origins_where(lambda rules: rules.cumulative)
        deferred = deferred.exclude(at__gte=received, relationship__origin__in=cumulative)
    if unfinished := matching.in_unfinished_scans(ending, "relationship__"):
        deferred = deferred.exclude(unfinished)
    if due := dict(deferred.values_list("pk", "relationship")):
        for policy in _policies_on():
            matching.run(policy, Relationship.objects.filter(pk__among=due.values()))
        DeferredEdge.objects.filter(pk__among=due).delete()


def _recheck() -> None:
    # Only the requests that were there before it began are answered, so that none is missed.
    if asked := list(Recheck.objects.values_list("pk", flat=True)):
        for version in PolicyVersion.objects.order_by("pk"):
            matching.send_back(version)
        Recheck.objects.filter(pk__among=asked).delete()
