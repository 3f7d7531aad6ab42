"""Records drift: what the catalog drops or retypes while it is in use, and what a job no longer writes."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Q, QuerySet

from lineage.models import Access, Dataset, Drift, Job, ReaderUse, Relationship, Status, origins_where
from lineage.signals import drifted
from lineage.store.identity import node_id
from lineage.store.text import column_name


def flag_catalog_changes(changes: list[Drift]) -> None:
    """Saves the changes to what a job or a query uses, under any of the dataset's names. All are announced."""
    if not changes:
        return
    used = _used({node_id(change.dataset) for change in changes if change.dataset})
    changes = sorted(changes, key=lambda change: (str(change.dataset), change.column))
    Drift.objects.bulk_create(one for one in changes if one.dataset and (node_id(one.dataset), one.column) in used)
    drifted.send(Drift, changes=changes)


def _used(nodes: Collection[int]) -> set[tuple[int, str]]:
    """Returns the nodes' columns that are in use, and an empty column for each node that is."""
    names = list(Dataset.objects.filter(Q(pk__among=nodes) | Q(merged_into__among=nodes)).only("key", "merged_into"))
    node_of, by_key = {one.pk: node_id(one) for one in names}, {one.key: node_id(one) for one in names}
    edges = Relationship.objects.filter(status__in=[Status.PENDING, Status.CONFIRMED])
    used = {
        (node_of[pk], column)
        for end in ("source", "target")
        for pk, column in edges.filter(**{f"{end}__among": node_of}).values_list(end, f"{end}_column").distinct()
    }
    queried = ReaderUse.objects.filter(dataset_key__among=by_key).values_list("dataset_key", "column").distinct()
    used |= {(by_key[key], column) for key, column in queried}
    accessed = Access.objects.filter(dataset__among=node_of, current=True).values_list("dataset", flat=True)
    return used | {(node, "") for node, _ in used} | {(node_of[pk], "") for pk in accessed}


@dataclass(slots=True)
class Write:
    """What a job writes to one dataset, with all its argument sets."""

    dataset: Dataset
    columns: set[str] = field(default_factory=set)
    complete: bool = True


Writes = dict[int, Write]
"""By node."""


def writes_of(job: Job) -> Writes:
    """Goes by the job's definition. A run shows only a part of a job, so it never shows that something has gone."""
    defining = origins_where(lambda rules: rules.reads_definition)
    accesses = job.accesses.filter(writes=True, current=True, origin__in=defining)
    writes: Writes = {}
    for access in accesses.select_related("dataset").defer("evidence").order_by("pk"):
        write = writes.setdefault(node_id(access.dataset), Write(access.dataset))
        write.columns.update(column_name(name) for name, _ in access.columns if name)
        write.complete &= access.complete
    return writes


def with_open_drift(jobs: Collection[Job]) -> set[Job]:
    ids = {*Drift.objects.open().filter(job__among=[job.pk for job in jobs]).values_list("job", flat=True)}
    return {job for job in jobs if job.pk in ids}


def flag_lost_writes(job: Job, before: Writes, retired: Collection[int], now: datetime) -> None:
    """Compares what the locked job writes with what it wrote, and ends its drift where it writes something again."""
    open_drifts = list(job.drifts.open().select_related("dataset"))
    if not (before or open_drifts):
        return
    after, change = writes_of(job), Drift.Change.UNWRITTEN
    lost = [*_lost(job, before, after, _targets(Relationship.objects.filter(pk__among=retired)) if retired else {})]
    _save([Drift(job=job, dataset=at, column=column, change=change, noticed_at=now) for at, column in lost])
    if back := [drift.pk for drift in open_drifts if _is_back(drift, job, after)]:
        Drift.objects.filter(pk__among=back).update(ended_at=now)


def flag_removed_job(job: Job, now: datetime) -> None:
    """Must be called before the job's reads and writes are withdrawn."""
    accesses = list(job.accesses.filter(current=True).select_related("dataset").defer("columns", "evidence"))
    if job.kind == Job.Kind.REPOSITORY or not (accesses or job.analysed_at):
        return
    written = {node_id(one.dataset): one.dataset for one in accesses if one.writes and _is_named(one.dataset)}
    datasets: list[Dataset | None] = [*sorted(written.values(), key=str)]
    _save([Drift(job=job, dataset=one, change=Drift.Change.JOB_REMOVED, noticed_at=now) for one in datasets or [None]])


def flag_retired_asset(asset: Dataset, now: datetime) -> None:
    """Must be called before the asset's edges are retired."""
    _save([Drift(job_id=asset.job_id, dataset=asset, change=Drift.Change.JOB_REMOVED, noticed_at=now)])


def _save(drifts: list[Drift]) -> None:
    if drifts:
        drifted.send(Drift, changes=Drift.objects.bulk_create(drifts))


def _lost(job: Job, before: Writes, after: Writes, retired: dict[int, set[str]]) -> Iterator[tuple[Dataset, str]]:
    """Yields what is known to be gone. What a gap may hide is not, and neither is a column that became a constant."""
    if not retired and all(node in after and write.columns <= after[node].columns for node, write in before.items()):
        return
    live = _targets(job.relationships.live().filter(origin__in=origins_where(lambda rules: rules.reads_definition)))
    unsure = job.gaps.open().filter(target=None).exists() or any(
        not _is_named(write.dataset) for node, write in after.items() if node not in before
    )
    for node, write in before.items():
        if not _is_named(write.dataset) or write.dataset.missing_at:  # the catalog's drift covers a missing table
            continue
        if node not in after:
            if node not in live and (node in retired or not unsure):
                yield write.dataset, ""
            continue
        without_edges = retired.get(node, set()) - live.get(node, set()) - {""}
        gone = write.columns | without_edges if after[node].complete else without_edges
        yield from ((write.dataset, column) for column in sorted(gone - after[node].columns - live.get(node, set())))


def _targets(edges: QuerySet[Relationship]) -> dict[int, set[str]]:
    columns = defaultdict(set)
    for pk, into, column in edges.values_list("target", "target__merged_into", "target_column").distinct():
        columns[into or pk].add(column)
    return dict(columns)


def _is_back(drift: Drift, job: Job, writes: Writes) -> bool:
    if drift.dataset is None:
        return job.deleted_at is None
    if (write := writes.get(node_id(drift.dataset))) is None:
        return False
    edges = job.relationships.live().filter(target__in=drift.dataset.all_names(), target_column=drift.column)
    return not drift.column or drift.column in write.columns or (not write.complete and edges.exists())


def _is_named(dataset: Dataset) -> bool:
    return dataset.kind != Dataset.Kind.PLACEHOLDER
