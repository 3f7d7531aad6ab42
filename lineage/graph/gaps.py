"""Finds the gaps that may make an answer incomplete."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

from django.db.models import Q

from lineage.analysis.gap_codes import GapCode
from lineage.graph.edges import Vertex
from lineage.graph.possible_flows import stored_gap_steps
from lineage.graph.walk import Walk
from lineage.models import Accounts, Gap
from lineage.models.statements import compiled


def gaps_at(walk: Walk, vertices: Iterable[Vertex], jobs: Collection[int], scope: Accounts) -> list[Gap]:
    ids = ids_at(walk, vertices, jobs)
    return sorted(shown_gaps(ids, scope=scope), key=lambda gap: gap.target_id is None) if ids else []


def gaps_after(walk: Walk, vertices: Iterable[Vertex], scope: Accounts) -> list[Gap]:
    return shown_gaps(ids, scope=scope) if (ids := ids_after(walk, vertices)) else []


def ids_at(walk: Walk, vertices: Iterable[Vertex], jobs: Collection[int]) -> set[int]:
    """Returns the gaps through which more may flow into these vertices. One without a column is a whole dataset."""
    columns = _columns(walk, vertices)
    rows = _gaps_near(columns, jobs, at=walk.at)
    return {pk for pk, target, column in rows if target is None or _meets(columns[target], column)}


def ids_after(walk: Walk, vertices: Iterable[Vertex]) -> set[int]:
    """Returns the gaps that data from these vertices enters."""
    columns = _columns(walk, vertices)
    edges = stored_gap_steps(set(columns), downstream=True, at=walk.at)
    return {edge.gap for edge in edges if _meets(columns.get(edge.source.dataset, ()), edge.source.column)}


def unknown_readers(walk: Walk, scope: Accounts) -> set[int]:
    """Returns the gaps of the jobs that may read anything, in the accounts that the walk has met."""
    return set(_unknown_readers(walk.accounts, anywhere=not walk.accounts, scope=scope, at=walk.at))


@compiled
def shown_gaps(ids: Collection[int], *, scope: Accounts) -> Iterable[Gap]:
    return Gap.objects.within(scope).filter(pk__among=ids).shown().defer("job__definition").order_by("pk")


@compiled
def _gaps_near(datasets: Collection[int], jobs: Collection[int], *, at: datetime | None) -> Iterable[Any]:
    near = Gap.objects.open(at).filter(Q(target__among=datasets) | Q(job__among=jobs, target=None))
    return near.values_list("pk", "target", "target_column")


@compiled
def _unknown_readers(
    accounts: Collection[str], *, anywhere: bool, scope: Accounts, at: datetime | None
) -> Iterable[int]:
    gaps = Gap.objects.within(scope).open(at).filter(code=GapCode.UNKNOWN_SOURCE)
    return (gaps if anywhere else gaps.filter(job__account__among=accounts)).values_list("pk", flat=True)


def _columns(walk: Walk, vertices: Iterable[Vertex]) -> dict[int, set[str]]:
    columns = defaultdict(set)
    for dataset, column, _ in vertices:
        for name in walk.names([dataset]):
            columns[name].add(column)
    return columns


def _meets(columns: Collection[str], column: str | None) -> bool:
    return bool(columns) and (not column or "" in columns or column in columns)
