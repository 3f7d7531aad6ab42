"""Finds the steps that data may take without a column edge: table edges, unlisted columns, files and gaps."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from lineage.analysis.report import Via
from lineage.graph import copied_files, shared_files
from lineage.graph.edges import Doubt, Frontier, GraphEdge, Vertex
from lineage.graph.embedded_store import EmbeddedStore
from lineage.graph.memory_store import InMemoryStore
from lineage.graph.questions import GraphStore, Question, Subgraph
from lineage.graph.walk import Walk
from lineage.models import (
    Access,
    Category,
    Column,
    Gap,
    Publication,
    Relationship,
    Status,
    origins_where,
)
from lineage.models.statements import compiled

_LIVE = Q(status__in=[Status.CONFIRMED, Status.PENDING])


def uncertain_stores(walk: Walk, without_gaps: Collection[int] = (), listed: Vertex | None = None) -> list[GraphStore]:
    """Returns the stores of all unconfirmed steps. What was pending at a past moment is not recorded.

    The column `listed` is taken to be in the catalog.
    """
    return [*([] if walk.at else [EmbeddedStore(pending=True)]), UncertainStore(walk, without_gaps, listed)]


def table_steps(edge: GraphEdge, alone: bool, unlisted: Iterable[str]) -> Iterator[GraphEdge]:
    """Yields the steps across a table edge. If it is `alone`, without column edges, any column may pass.

    Otherwise a column that the catalog hides may still pass, if the job selects `*`.
    """
    step = edge._replace(category=Category.VALUE.value)
    if alone:
        yield step._replace(doubt=Doubt.TABLE_EDGE.value)
    for column in () if alone else unlisted:
        yield step._replace(source=Vertex(edge.source.dataset, column), doubt=Doubt.UNLISTED_COLUMN.value)


def gap_steps(
    gap: int, job: int, account: str, sources: Iterable[Vertex], target: Vertex | None
) -> Iterator[GraphEdge]:
    doubt = Doubt.GAP if target else Doubt.UNKNOWN_TARGET
    for source in sources:
        yield GraphEdge(0, 0, job, account, Category.VALUE.value, source, target or source, doubt.value, gap)


def unlisted_columns(walk: Walk, datasets: Collection[int]) -> dict[int, set[str]]:
    """Returns, by node, the columns that jobs or tags have named but the catalog does not list."""
    walk.preload(datasets)
    tables = [node for node in {*map(walk.node, datasets)} if walk.datasets[walk.root(node)].catalogued]
    named, listed = defaultdict(set), defaultdict(set)
    for dataset, name in _columns([*walk.names(tables)], listed=False) if tables else ():
        named[walk.node(dataset)].add(name)
    for dataset, name in _columns([*map(walk.root, named)], listed=True) if named else ():
        listed[walk.node(dataset)].add(name)
    return {
        node: named[node] - names
        for node, names in listed.items()
        if names - {*walk.datasets[walk.root(node)].partition_keys}
    }


@compiled
def _columns(datasets: Collection[int], *, listed: bool) -> Iterable[tuple[int, str]]:
    return Column.objects.filter(dataset__among=datasets, position__isnull=not listed).values_list("dataset", "name")


class UncertainStore(GraphStore):
    def __init__(self, walk: Walk, without_gaps: Collection[int] = (), listed: Vertex | None = None) -> None:
        self._walk, self._without_gaps, self._listed = walk, without_gaps, listed

    def answer(self, question: Question, starts: Collection[Vertex], depth: int | None, most: int) -> Subgraph:
        """Takes one step from each start's dataset, since what lies beyond is in the other stores."""
        datasets = {start.dataset for start in starts}
        frontier = Frontier(question.downstream, question.categories, (), datasets, question.at)
        return Subgraph([*map(Vertex, datasets)], self.edges(frontier, None))

    def edges(self, frontier: Frontier, limit: int | None) -> list[GraphEdge]:
        datasets = {*frontier.datasets, *(vertex.dataset for vertex in frontier.vertices)}
        gaps = stored_gap_steps(datasets, frontier.downstream, frontier.at)
        gaps = (edge for edge in gaps if edge.gap not in self._without_gaps)
        files = () if frontier.at else shared_files.stored_steps(self._walk.stored(datasets), frontier.downstream)
        return InMemoryStore([*self._of_tables(datasets, frontier), *gaps, *files]).edges(frontier, limit)

    def _of_tables(self, datasets: set[int], frontier: Frontier) -> Iterator[GraphEdge]:
        walk, at = self._walk, frontier.at
        if frontier.downstream:
            unlisted = {} if at else unlisted_columns(walk, datasets)
            rows = _table_edges(datasets, near="source", at=at, every=bool(unlisted))
        else:
            rows = _table_edges(datasets, near="target", at=at, every=True)
            unlisted = {} if at else unlisted_columns(walk, {row[5] for row in rows})
        if self._listed and self._listed.dataset in unlisted:
            unlisted[self._listed.dataset].discard(self._listed.column)
        copies = []
        for row in rows:
            *_, via, alone = row
            yield from table_steps(edge := GraphEdge.of(row), alone, unlisted.get(walk.node(row[5]), ()))
            if via == Via.COPY and not (alone or at):
                copies.append(edge)
        yield from copied_files.steps(walk, copies)


@compiled
def _table_edges(datasets: Collection[int], *, near: str, at: datetime | None, every: bool) -> Iterable[Any]:
    """Each has its `via`, and whether it is `alone`. Unless `every` is wanted, they are those alone and the copies."""
    published = Publication.objects.at(at).filter(relationship=OuterRef("pk"))
    edges = Relationship.objects.filter(Exists(published) if at else _LIVE)
    # A person or the model adds single columns, which say nothing of the others that a copy takes along.
    of_pair = edges.filter(
        Q(origin__in=origins_where(lambda rules: rules.sees_all_columns)) | Q(origin=OuterRef("origin")),
        **{name: OuterRef(name) for name in ("job", "source", "target")},
    ).exclude(source_column="")
    tables = edges.filter(**{f"{near}__among": datasets}, source_column="", target_column="")
    ends = ("source", "source_column", "target", "target_column")
    rows = tables.annotate(alone=~Exists(of_pair)).values_list(
        "pk", "revision", "job", "job__account", "category", *ends, "revision__via", "alone"
    )
    return rows if every else rows.filter(Q(alone=True) | Q(revision__via=Via.COPY))


def stored_gap_steps(datasets: Collection[int], downstream: bool, at: datetime | None) -> Iterator[GraphEdge]:
    """Yields the steps through gaps out of these datasets, or into them. A gap without sources takes all reads."""
    rows, read = _gaps(datasets, downstream=downstream, at=at), defaultdict(set)
    if jobs := {job for _, job, _, sources, _, _ in rows if not sources}:
        for job, dataset in _reads_of(jobs, current=not at):
            if not downstream or dataset in datasets:
                read[job].add(Vertex(dataset))
    for pk, job, account, sources, target, column in rows:
        named = [Vertex(end["dataset_id"], end["column"] or "") for end in sources]
        yield from gap_steps(pk, job, account, named or read[job], Vertex(target, column) if target else None)


@compiled
def _gaps(datasets: Collection[int], *, downstream: bool, at: datetime | None) -> Iterable[Any]:
    readers = _reads(current=not at).filter(dataset__among=datasets).values("job")
    gaps = Gap.objects.open(at).filter(Q(job__in=readers) if downstream else Q(target__among=datasets))
    return gaps.values_list("pk", "job", "job__account", "sources", "target", "target_column")


@compiled
def _reads_of(jobs: Collection[int], *, current: bool) -> Iterable[tuple[int, int]]:
    return _reads(current).filter(job__among=jobs).values_list("job", "dataset")


def _reads(current: bool) -> QuerySet[Access]:
    return Access.objects.filter(writes=False, current=True) if current else Access.objects.filter(writes=False)
