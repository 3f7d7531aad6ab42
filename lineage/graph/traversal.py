"""Lists the lineage upstream or downstream. Its time grows with the nodes that it reaches, and not with paths."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

from lineage.analysis.field_paths import dotted
from lineage.analysis.report import Endpoint, Json
from lineage.graph import rows
from lineage.graph.disk_reach import DiskReach
from lineage.graph.edges import GraphEdge, Vertex
from lineage.graph.exits import Exit, Exits, exit_json
from lineage.graph.gaps import gaps_after, gaps_at, ids_after, ids_at, shown_gaps
from lineage.graph.possible_flows import uncertain_stores
from lineage.graph.questions import TABLE, VALUE, Question
from lineage.graph.reach import Effect, PathStep, Route, steps_of
from lineage.graph.walk import Walk
from lineage.models import Accounts, Dataset, Gap, Job, Relationship, Revision, Status
from lineage.models.relationships import end_json

DIRECTIONS = {"upstream": (False,), "downstream": (True,), "both": (False, True)}


@dataclass(slots=True)
class Node:
    dataset: Dataset
    column: str | None
    depth: int = 0
    """It is negative upstream."""
    hidden: bool = False
    """It has edges that lead out of the caller's scope."""
    more: int = 0
    """The edges beyond it that the depth left out."""
    leaves_estate: Exit | None = None
    field: str | None = None

    def __str__(self) -> str:
        return dotted(self.dataset.name, self.column, self.field)

    def to_json(self) -> Json:
        return {
            "dataset": self.dataset.name,
            "column": self.column,
            **({"field": self.field} if self.field else {}),
            "dataset_id": self.dataset.pk,
            "kind": self.dataset.kind,
            "account": self.dataset.account,
            "region": self.dataset.region,
            "depth": self.depth,
            "hidden": self.hidden,
            "more": self.more,
            **exit_json(self.leaves_estate),
        }


@dataclass(frozen=True, slots=True)
class TraversedEdge:
    """A relationship with the revision and the nodes that it had at the moment that was asked for."""

    relationship: Relationship
    revision: Revision
    source: Vertex
    target: Vertex
    published: bool
    source_dataset: Dataset
    target_dataset: Dataset

    def to_json(self) -> Json:
        job = self.relationship.job
        source = end_json(self.source_dataset, self.source.column, job, self.source.field)
        target = end_json(self.target_dataset, self.target.column, job, self.target.field)
        shown = self.relationship.to_json(self.revision, (source, target))
        shown["status"] = Status.CONFIRMED.value if self.published else Status.PENDING.value
        shown["stale"] = self.stale
        return shown

    @property
    def stale(self) -> bool:
        return self.revision.pk != self.relationship.revision_id


@dataclass(slots=True)
class Lineage:
    nodes: list[Node] = field(default_factory=list)
    edges: list[TraversedEdge] = field(default_factory=list)
    nestings: list[GraphEdge] = field(default_factory=list)
    """The steps between nested paths. Both ends of each are among the nodes."""
    gaps: list[Gap] = field(default_factory=list)
    limited: bool = False
    """The limit on edges cut it short."""
    hidden: bool = False
    behind: bool = False
    """A large decision has not been copied to Neo4j yet."""

    def steps(self, downstream: bool) -> Iterator[tuple[Vertex, Vertex]]:
        """Yields the near and the far column of each edge, and of each step between nested paths."""
        pairs = [*((edge.source, edge.target) for edge in self.edges), *(step.ends(True) for step in self.nestings)]
        for source, target in pairs:
            near, far = (source, target) if downstream else (target, source)
            yield near.whole_column, far.whole_column

    @property
    def truncated(self) -> bool:
        """There is more, past the limit or the depth."""
        return self.limited or any(node.more for node in self.nodes)

    def to_json(self) -> Json:
        names = {node.dataset.pk: node.dataset.name for node in self.nodes}

        def end(vertex: Vertex) -> Json:
            named = Endpoint(names[vertex.dataset], vertex.column or None, field=vertex.field)
            return named.to_json() | {"dataset_id": vertex.dataset}

        return {
            "nodes": [node.to_json() for node in self.nodes],
            "edges": [edge.to_json() for edge in self.edges],
            "nested_paths": [{"source": end(step.source), "target": end(step.target)} for step in self.nestings],
            "gaps": [gap.to_json() for gap in self.gaps],
            "truncated": self.truncated,
            "limited": self.limited,
            "hidden": self.hidden,
            "behind": self.behind,
        }


def traverse(
    dataset: Dataset,
    column: str | None = None,
    *,
    direction: str = "upstream",
    depth: int | None = None,
    as_of: datetime | None = None,
    scope: Accounts = None,
    limit: int = 2000,
    pending: bool = False,
) -> Lineage:
    """Follows value edges from a column, or table edges from a dataset, up to `limit` edges in each direction."""
    walk = Walk.published(as_of, scope, pending=pending)
    return traverse_on(walk, walk.start(dataset, column), direction, depth, limit)


def traverse_on(walk: Walk, start: Vertex, direction: str, depth: int | None, limit: int) -> Lineage:
    """Several questions may share one walk, and what it has loaded."""
    lineage, edges = outline_on(walk, start, direction, depth, limit)
    lineage.edges = load_edges(walk, edges)
    return lineage


def outline_on(
    walk: Walk, start: Vertex, direction: str, depth: int | None, limit: int
) -> tuple[Lineage, list[GraphEdge]]:
    """Returns the lineage and its edges apart, for a caller that shows no evidence and so need not load it."""
    walk, scope = walk.over(walk.stores, walk.scope), walk.scope
    lineage = Lineage(behind=walk.behind)
    nodes: dict[Vertex, Node] = {}
    edges: dict[GraphEdge, None] = {}
    nestings: dict[GraphEdge, None] = {}
    gaps: set[int] = set()
    for downstream in DIRECTIONS[direction]:
        question = Question.traversal(start, downstream)
        reached, arrivals, level, room = set[Vertex](), [start], 0, limit
        walk.ask(question, [start], limit, depth)
        while True:
            across = [step for step in walk.nestings(arrivals, downstream) if step not in nestings]
            room -= len(across := across[: max(room, 0) + 1])
            nestings.update(dict.fromkeys(across))
            ends = dict.fromkeys([*arrivals, *(step.ends(downstream)[1] for step in across)])
            reached.update(frontier := [vertex for vertex in ends if vertex not in reached])
            for vertex in frontier:
                place = walk.datasets[vertex.dataset], vertex.column or None, level if downstream else -level
                nodes.setdefault(vertex, Node(*place, field=vertex.field or None))
            if not frontier or level == depth or room < 0:
                break
            found = list(islice(_onward(walk, question, frontier, room, depth and depth - level), room + 1))
            edges.update(dict.fromkeys(found[:room]))
            arrivals = list(dict.fromkeys(edge.ends(downstream)[1] for edge in found[:room]))
            level, room = level + 1, room - len(found)
        lineage.limited |= room < 0
        beyond = walk.degrees(downstream, question.categories, frontier)
        for vertex in frontier:
            nodes[vertex].more += beyond[vertex.whole_column]
        if downstream:
            gaps |= ids_after(walk, reached)
    gaps |= ids_at(walk, nodes, {edge.job for edge in edges})
    lineage.gaps = shown_gaps(gaps, scope=scope) if gaps else []
    exits = Exits().among(node.dataset for node in nodes.values())
    for vertex, node in nodes.items():
        node.hidden = vertex in walk.hidden or vertex.whole_column in walk.hidden
        node.leaves_estate = exits.get(node.dataset.pk)
    lineage.nodes, lineage.nestings, lineage.hidden = [*nodes.values()], [*nestings], bool(walk.hidden)
    return lineage, [*edges]


def _onward(
    walk: Walk, question: Question, frontier: Collection[Vertex], enough: int | None, depth: int | None
) -> Iterator[GraphEdge]:
    """Yields the edges one step from these vertices. One that links several fields comes once for each pair."""
    fields, downstream = defaultdict(list), question.downstream
    for vertex in frontier:
        fields[vertex.whole_column].append(vertex.field)
    for edge in walk.follow(question, frontier, enough, depth):
        near = fields[edge.ends(downstream)[0]]
        yield from dict.fromkeys(part for one in near for part in edge.carrying(one, downstream))


class LineageStream:
    """A `traverse` with no limit, in bounded memory. It walks as it is read, and yields each gap on meeting it."""

    def __init__(
        self,
        dataset: Dataset,
        column: str | None = None,
        *,
        direction: str = "upstream",
        depth: int | None = None,
        as_of: datetime | None = None,
        scope: Accounts = None,
    ) -> None:
        self.walk = Walk.published(as_of, scope)
        self._start, self._direction, self._depth = self.walk.start(dataset, column), direction, depth
        # At once, so that a store which is down is an error, and not a download that breaks off.
        self.walk.ask(Question.traversal(self._start, DIRECTIONS[direction][0]), [self._start], depth=depth)
        self.exits: dict[int, Exit] = {}
        """Where data leaves the estate, among the targets of the edges that are being yielded."""

    def __iter__(self) -> Iterator[tuple[int, GraphEdge, PathStep] | Gap]:
        """An edge comes with its depth, which is negative upstream."""
        walk, given, exits = self.walk, set[int](), Exits()
        for downstream in DIRECTIONS[self._direction]:
            reach, question = DiskReach(walk), Question.traversal(self._start, downstream)
            reach.enter(Route(self._start, Effect.VALUE))
            yield from self._across(reach, [self._start], downstream, 0)
            for frontier in reach.frontiers():
                level = next(iter(frontier.values())).depth + 1
                left = None if self._depth is None else self._depth - level + 1
                edges = list(_onward(walk, question, frontier, None, left)) if left != 0 else []
                steps = steps_of(walk, edges)
                self.exits = exits.among(walk.datasets[edge.target.dataset] for edge in edges)
                for edge in edges:
                    reach.enter(Route(edge.ends(downstream)[1], Effect.VALUE, level))
                    yield level if downstream else -level, edge, steps[edge]
                yield from self._across(reach, [edge.ends(downstream)[1] for edge in edges], downstream, level)
                gaps = gaps_at(walk, frontier, {edge.job for edge in edges}, walk.scope)
                for gap in gaps + (gaps_after(walk, frontier, walk.scope) if downstream else []):
                    if gap.pk not in given:
                        given.add(gap.pk)
                        yield gap

    def _across(
        self, reach: DiskReach, arrivals: list[Vertex], downstream: bool, level: int
    ) -> Iterator[tuple[int, GraphEdge, PathStep]]:
        """Yields the steps between nested paths, which add nothing to the depth."""
        nestings = self.walk.nestings(dict.fromkeys(arrivals), downstream)
        new = [edge for edge in nestings if reach.enter(Route(edge.ends(downstream)[1], Effect.VALUE, level))]
        for edge, step in steps_of(self.walk, new).items() if new else ():
            yield level if downstream else -level, edge, step


def uncertain_steps(
    nodes: Iterable[Node], *, downstream: bool, scope: Accounts = None, limit: int = 200
) -> list[PathStep]:
    """Returns the steps that data may take from these nodes, or to them, besides the confirmed edges."""
    walk = Walk([], scope=scope)
    walk.stores = uncertain_stores(walk)
    vertices = [Vertex(node.dataset.pk, node.column or "") for node in nodes]
    walk.load(vertex.dataset for vertex in vertices)
    columns, datasets = [one for one in vertices if one.column], [one.dataset for one in vertices if not one.column]
    edges = walk.step(downstream, VALUE if columns else TABLE, columns, datasets, enough=limit)
    return list(steps_of(walk, list(islice(edges, limit))).values())


def load_edges(walk: Walk, edges: Iterable[GraphEdge]) -> list[TraversedEdge]:
    edges = list(edges)
    jobs = rows.by_id(Job, {edge.job for edge in edges}, without=("definition",))
    relationships = rows.by_id(Relationship, {edge.relationship for edge in edges}, ("created_at", "changed_at"))
    revisions = rows.by_id(Revision, {edge.revision for edge in edges}, ("created_at", "fingerprints"))
    loaded = []
    for edge in edges:
        relationship = relationships[edge.relationship]
        relationship._state.fields_cache.update(
            job=jobs[edge.job],
            source=walk.datasets[relationship.source_id],
            target=walk.datasets[relationship.target_id],
        )
        ends = walk.datasets[edge.source.dataset], walk.datasets[edge.target.dataset]
        loaded.append(
            TraversedEdge(relationship, revisions[edge.revision], edge.source, edge.target, edge.published, *ends)
        )
    return loaded
