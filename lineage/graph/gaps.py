"""The gaps that bear on an answer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.db.models import Q, QuerySet

from lineage.graph.arcs import Place
from lineage.graph.walk import Walk
from lineage.models import Access, Gap, Scope


def gaps_at(walk: Walk, places: Iterable[Place], jobs: Collection[int], scope: Scope) -> list[Gap]:
    """Where more may flow into these places. A place without a column stands for the whole dataset."""
    columns = _columns(walk, places)
    standing = _standing(walk, scope)
    near = standing.filter(Q(target__among=columns) | Q(job__among=jobs, target=None))
    ids = [
        pk
        for pk, target, column in near.values_list("pk", "target", "target_column")
        if target is None or _meets(columns[target], column)
    ]
    return sorted(standing.filter(pk__among=ids), key=lambda gap: gap.target_id is None) if ids else []


def gaps_after(walk: Walk, places: Iterable[Place], scope: Scope) -> list[Gap]:
    """Where data from these places may go on unseen: in jobs that read them, unless the gap names other sources."""
    columns = _columns(walk, places)
    reads = Access.objects.filter(dataset__among=columns, writes=False)
    readers = (reads if walk.at else reads.filter(current=True)).values("job")
    standing = _standing(walk, scope)
    ids = [
        pk
        for pk, sources in standing.filter(job__in=readers).values_list("pk", "sources")
        if not sources or any(_meets(columns.get(end["dataset_id"], ()), end["column"]) for end in sources)
    ]
    return list(standing.filter(pk__among=ids)) if ids else []


def _standing(walk: Walk, scope: Scope) -> QuerySet[Gap]:
    return Gap.objects.within(scope).open(walk.at).shown().defer("job__definition").order_by("pk")


def _columns(walk: Walk, places: Iterable[Place]) -> dict[int, set[str]]:
    columns = defaultdict(set)
    for dataset, column in places:
        for name in walk.names([dataset]):
            columns[name].add(column)
    return columns


def _meets(columns: Collection[str], column: str | None) -> bool:
    return bool(columns) and (not column or "" in columns or column in columns)
