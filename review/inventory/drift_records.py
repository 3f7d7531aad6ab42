"""Notes what depended on each drift, and writes the change to the audit log, in the transaction that found it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from lineage import graph
from lineage.models import Dataset, Dependent, Drift, TagStop
from review.models import AuditEvent
from review.workbench.deciding import name_of

ACTOR = "system:drift"
MOST_FOLLOWED = 50
"""Columns of one dataset. If more go at once, whatever depends on the dataset counts as possibly depending on each."""

Reached = dict[tuple[int | None, int | None], bool]
"""For each job or dataset, whether confirmed edges lead to it."""


def record(changes: Sequence[Drift]) -> None:
    """A change to the catalog that nothing uses has no row of its own, so the audit log is its only trace."""
    by_dataset = defaultdict(list)
    for change in changes:
        if change.pk and change.dataset:
            by_dataset[change.dataset].append(change)
    dependents = [one for dataset, drifts in by_dataset.items() for one in _dependents(dataset, drifts)]
    Dependent.objects.bulk_create(dependents, batch_size=2000)
    counts = Counter(one.drift_id for one in dependents)
    AuditEvent.objects.bulk_create((_event(change, counts[change.pk]) for change in changes), batch_size=2000)


def record_lapsed_stops(revisions: Sequence[int]) -> None:
    for stop in TagStop.objects.filter(revision__among=revisions).select_related("relationship__job"):
        edge = stop.relationship
        subject, ids = f"{stop.name} at {name_of(edge)}", {"relationship": edge.pk, "job_id": edge.job_id}
        AuditEvent.record(
            ACTOR, "tag.stop_lapsed", subject, account=edge.job.account, comment="Its code changed.", **ids
        )


def _event(change: Drift, dependents: int) -> AuditEvent:
    event = AuditEvent(actor=ACTOR, action=f"drift.{change.change}", subject=change.summary, account=change.account)
    if change.pk:
        event.detail = {"drift": change.pk, "dependents": dependents}
        event.detail |= {"job_id": change.job_id} if change.job_id else {}
    else:
        event.comment = "No known job or query used it."
    return event


def _dependents(dataset: Dataset, drifts: list[Drift]) -> Iterator[Dependent]:
    whole = _reached(dataset, None)
    for drift in drifts if whole else ():
        if not drift.column:
            reached = whole
        elif len(drifts) <= MOST_FOLLOWED:
            reached = _reached(dataset, drift.column)
        else:
            reached = dict.fromkeys(whole, False)
        for (job, node), confirmed in reached.items():
            yield Dependent(drift=drift, job_id=job, dataset_id=node, confirmed=confirmed)


def _reached(dataset: Dataset, column: str | None) -> Reached:
    impact = graph.stored_impact(dataset, column)
    return {
        (item.job_id, None) if item.type == "job" else (None, item.dataset_id): not item.doubt
        for item in (*impact.possible, *impact.items)
        if (item.job_id if item.type == "job" else item.dataset_id)
    }
