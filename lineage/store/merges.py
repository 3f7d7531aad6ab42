"""Merges the names of one dataset into one node, and undoes merges.

Relationships keep the names that they were created with, and walks fold aliases in, so undoing rewrites nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from django.db.models import Q
from django.utils import timezone

from lineage.analysis.naming import last_part, respelled, with_default_schema
from lineage.analysis.report import Endpoint
from lineage.models import (
    Access,
    Analysis,
    Dataset,
    ExportChange,
    Merge,
    Relationship,
    Revision,
    Status,
    TagInvalidation,
    Verdict,
    origins_where,
)
from lineage.models.base import overwrite
from lineage.store.claims import identity_of
from lineage.store.errors import Refused
from lineage.store.graph_names import republish
from lineage.store.identity import Names, add_missing, node_id, prefixes
from lineage.store.locks import lock_jobs, lock_names
from lineage.store.text import storable
from lineage.store.verdicts import set_verdict

LOCATED = "The path is at or under the table's location."
RESPELLED = "It is another spelling of the same name."
CONFLICT = "Two datasets became one, and this edge had been confirmed under one name and rejected under the other."


def merge(alias: Dataset, into: Dataset, reason: str, author: str) -> Merge:
    """Records a person's statement that two datasets are one. `into` gives the node its name."""
    with lock_names():
        alias, into = (Dataset.objects.get(pk=dataset.pk) for dataset in (alias, into))
        if {alias.kind, into.kind} & {Dataset.Kind.PLACEHOLDER, *Dataset.ASSETS}:
            raise Refused("An asset, or a name with a placeholder, cannot be merged.")
        if node_id(alias) == node_id(into):
            raise Refused(f"{alias} and {into} are one dataset already.")
        made = _join(alias.node, into, storable(reason), author)
        _revisit_jobs([node_id(into)])
        return made


def unmerge(merge: Merge, author: str) -> None:
    with lock_names():
        if not Merge.objects.filter(pk=merge.pk, until=None).exists():
            raise Refused("This merge has been undone already.")
        _revisit_jobs(parted=_end_merge(merge, author))


def link(alias: Endpoint, into: Endpoint, reason: str, *, account: str, region: str) -> None:
    """Merges an alias that a scan has found, unless a person has already merged or separated it."""
    with lock_names():
        merge_spellings(add_missing(Names.of([alias, into], account, region, None).unsaved()))
        names = Names.of([alias, into], account, region, None)
        link_datasets(names[alias], names[into], reason)


def link_datasets(alias: Dataset, into: Dataset, reason: str) -> None:
    with lock_names():
        one, other = (Dataset.objects.get(pk=dataset.pk) for dataset in (alias, into))
        if Dataset.Kind.PLACEHOLDER in (one.kind, other.kind) or node_id(one) == node_id(other):
            return
        earlier = list(one.merges.all())
        if any(old.undone_by and old.into_id == other.pk for old in earlier):
            return
        current = next((old for old in earlier if old.until is None), None)
        if current and current.author:
            return
        parted = _end_merge(current) if current else []
        _join(one, other, storable(reason))
        _revisit_jobs([node_id(other)], parted)


def merge_paths(new: Iterable[Dataset] = (), *, under: Iterable[str] = ()) -> None:
    """Makes each path an alias of the table with the longest location above it. The caller holds `lock_names`.

    It looks at the `new` paths, and at those `under` locations that tables have moved to or from.
    """
    paths = list(dict.fromkeys([*new, *paths_under(under)]))
    if not paths:
        return
    tables: dict[str, Dataset] = {}
    located = Dataset.objects.filter(location__among={prefix for path in paths for prefix in prefixes(path.name)})
    # Of several tables at one location, one that the catalog still lists has it, and then the first by name.
    for one in sorted(
        located.filter(kind=Dataset.Kind.TABLE),
        key=lambda one: (bool(one.missing_at), not one.catalogued, one.name, one.pk),
    ):
        tables.setdefault(one.location, one)
    merges = list(Merge.objects.filter(alias__among=[path.pk for path in paths]))
    current = {old.alias_id: old for old in merges if old.until is None}
    undone = {(old.alias_id, old.into_id) for old in merges if old.undone_by}
    joined, parted = [], []
    for path in paths:
        table = next((tables[prefix] for prefix in prefixes(path.name) if prefix in tables), None)
        if old := current.get(path.pk):
            if old.reason != LOCATED or old.author or (table and old.into_id == table.pk):
                continue
            parted += _end_merge(old)
        if table and (path.pk, table.pk) not in undone and node_id(table) != path.pk:
            _join(path, table, LOCATED)
            joined.append(node_id(table))
    _revisit_jobs(joined, parted)


def merge_spellings(new: Iterable[Dataset]) -> None:
    """Merges the new names on servers with their older spellings in the store. The caller holds `lock_names`."""
    named = {dataset.name: dataset for dataset in new if dataset.kind == Dataset.Kind.EXTERNAL and not dataset.account}
    if not named:
        return
    endings = {last_part(name) for name in named}
    others = Dataset.objects.filter(kind=Dataset.Kind.EXTERNAL, account="").order_by("pk").values_list("pk", "name")
    joined = []
    for pk, name in [*others]:
        if name in named or last_part(name) not in endings:
            continue
        if (meant := named.get(with_default_schema(respelled(name)))) is None:
            continue
        old, meant = Dataset.objects.get(pk=pk), Dataset.objects.get(pk=meant.pk)
        if old.merged_into_id is None and node_id(meant) != pk:
            _join(old, meant, RESPELLED)
            joined.append(node_id(meant))
            meant.purpose, meant.owner = meant.purpose or old.purpose, meant.owner or old.owner
            meant.save(update_fields=["purpose", "owner"])
        elif meant.merged_into_id is None and node_id(old) != meant.pk:  # the old name's merge holds for the new too
            _join(meant, old, RESPELLED)
            joined.append(node_id(old))
    _revisit_jobs(joined)


def _join(node: Dataset, into: Dataset, reason: str, author: str = "") -> Merge:
    Dataset.objects.filter(Q(pk=node.pk) | Q(merged_into=node)).update(merged_into=node_id(into))
    return Merge.objects.create(alias=node, into=into, reason=reason, author=author, since=timezone.now())


def _end_merge(merge: Merge, author: str = "") -> list[int]:
    """Ends a merge, and returns the datasets that leave the node."""
    Merge.objects.filter(pk=merge.pk).update(until=timezone.now(), undone_by=author)
    leaving, level = [merge.alias_id], [merge.alias_id]
    while level := list(Merge.objects.filter(into__among=level, until=None).values_list("alias", flat=True)):
        leaving += level
    Dataset.objects.filter(pk__among=leaving[1:]).update(merged_into=merge.alias_id)
    Dataset.objects.filter(pk=merge.alias_id).update(merged_into=None)
    return leaving


def paths_under(locations: Iterable[str]) -> Iterator[Dataset]:
    moved = {location for location in locations if location.startswith("s3://")}
    for bucket in sorted({prefixes(location)[-1] for location in moved}):
        nearby = Dataset.objects.filter(kind=Dataset.Kind.PATH, name__startswith=bucket)
        yield from (path for path in nearby if not moved.isdisjoint(prefixes(path.name)))


def _revisit_jobs(joined: Collection[int] = (), parted: Collection[int] = ()) -> None:
    """Updates the jobs that use datasets which have just been merged or separated."""
    if not joined and not parted:
        return
    TagInvalidation.objects.create()
    republish(datasets={*joined, *parted})
    aliases = list(Dataset.objects.filter(merged_into__among=joined).values_list("pk", flat=True))
    jobs = [job.pk for job in lock_jobs(Access.objects.filter(dataset__among=[*aliases, *parted]).values("job"))]
    ExportChange.objects.bulk_create(ExportChange(job_id=job) for job in jobs)  # their edges have other names now
    # An edge may have landed on a relationship under its other name. Forgetting the inputs gets a new analysis.
    misnamed = Access.objects.filter(dataset__among=parted).values("job")
    defining = origins_where(lambda rules: rules.reads_definition)
    Analysis.objects.filter(job__in=misnamed, origin__in=defining, current=True).update(inputs={})
    _requeue_conflicts(jobs)


def _requeue_conflicts(jobs: list[int]) -> None:
    """Where one job now has the same edge twice, once confirmed and once rejected, both wait for a new verdict."""
    decided = Relationship.objects.filter(job__among=jobs, status__in=[Status.CONFIRMED, Status.REJECTED])
    duplicates = defaultdict(list)
    doubtful = decided.filter(job__in=decided.filter(status=Status.REJECTED).values("job"))
    for relationship in doubtful.select_related("source", "target"):
        duplicates[relationship.job_id, identity_of(relationship)].append(relationship)
    ids = [one.pk for group in duplicates.values() if len({one.status for one in group}) > 1 for one in group]
    if not ids:
        return
    conflicting = Relationship.objects.filter(pk__among=ids)
    revisions = list(Revision.objects.filter(pk__in=conflicting.values("revision")))
    for revision in revisions:
        revision.reasons = [*revision.reasons, CONFLICT]
    overwrite(Revision, revisions, ["reasons"])
    conflicting.update(prior=None)
    set_verdict(ids, Verdict.PENDING, timezone.now())
