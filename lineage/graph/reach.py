"""Collects what a change or a tag reaches, with the best route to each vertex, and lists it as items with paths."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from lineage.analysis.field_paths import dotted
from lineage.analysis.report import Json
from lineage.graph.edges import Doubt, GraphEdge, Vertex
from lineage.graph.exits import Exit, Exits, exit_json
from lineage.graph.recent_use import RecentUse, Use
from lineage.graph.walk import Walk
from lineage.models import Accounts, Category, Dataset, Job, Revision
from lineage.models.statements import compiled

ITEM_HEADER = (
    "type",
    "name",
    "column",
    "account",
    "region",
    "effect",
    "depth",
    "job",
    "path",
    "leaves_estate",
    "field",
    "recent_use",
)
NESTED_PATH = "nested_path"
"""The kind of a step from a written path to one above or below it that is read."""
UNKNOWN_TARGET = "an unknown destination"

Subject = Vertex | int
"""What an item is about: a vertex, or a job by its id."""


class Effect(StrEnum):
    VALUE = "value"  # the values themselves arrive, perhaps transformed
    ROWS = "rows"  # on the way, they only decide which rows do


class Route(NamedTuple):
    """A route to a vertex, stored as its last edge and the route before that. At the start it has no edge."""

    vertex: Vertex
    effect: Effect
    depth: int = 0
    edge: GraphEdge | None = None
    before: Route | None = None
    doubt: str = ""
    """The first doubt on the route. Any other doubt replaces that of a pending edge."""
    key: int = 0
    """The id of its row in a `DiskReach`."""

    def along(self, edge: GraphEdge) -> Route:
        effect = self.effect if edge.category == Category.VALUE else Effect.ROWS
        doubt = self.doubt if self.uncertainty > 1 else edge.doubt or self.doubt
        if not (edge.is_explicit or edge.source.column):
            edge = edge._replace(source=self.vertex)
        return Route(edge.target, effect, self.depth + 1, edge, self, doubt)

    @property
    def uncertainty(self) -> int:
        """Returns 0 if every edge on the route is confirmed, 1 if some are pending, and 2 if a step is no edge."""
        return 0 if not self.doubt else 1 if self.doubt == Doubt.PENDING else 2

    @property
    def rank(self) -> int:
        """Of two routes to a vertex, the one with the lower rank is kept."""
        return 2 * self.uncertainty + (self.effect is Effect.ROWS)

    def edges(self) -> Iterator[GraphEdge]:
        """Yields the edges from the last back to the first."""
        route = self
        while route.edge and route.before:
            yield route.edge
            route = route.before


@dataclass(frozen=True)
class PathStep:
    relationship: int
    job: str
    kind: str
    source: str
    target: str
    doubt: str | None = None
    gap: int | None = None

    @cached_property
    def json(self) -> Json:
        """Many paths share a step, so it is made once. Do not change it."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


@dataclass(frozen=True, slots=True)
class Item:
    type: str
    """`column`, `dataset`, `asset` or `job`."""
    name: str
    column: str | None
    dataset_id: int | None
    job_id: int | None
    job: str
    """The job of the path's last step."""
    account: str
    region: str
    effect: str
    depth: int
    path: list[PathStep]
    doubt: str | None = None
    leaves_estate: Exit | None = None
    field: str | None = None
    """Set where the data is in only this field of the column."""
    recent_use: Use | None = None

    @property
    def full_column(self) -> str:
        return dotted(self.column, self.field)

    @property
    def reason(self) -> str | None:
        return self.doubt and f"The data may get here, because {Doubt(self.doubt).reason}."

    def to_json(self) -> Json:
        # By hand: `asdict` copies each value deeply, which takes longer than the walk does.
        fields = {name: getattr(self, name) for name in self.__slots__} | exit_json(self.leaves_estate)
        path = [step.json for step in self.path]
        fields["recent_use"] = self.recent_use and self.recent_use.to_json()
        return fields | {"path": path, "dataset": None if self.type == "job" else self.name, "reason": self.reason}

    def row(self) -> list[str | int]:
        """Returns the CSV cells that go under `ITEM_HEADER`."""
        cells = {name: getattr(self, name) for name in ITEM_HEADER}
        cells |= {"column": self.column or "", "field": self.field or "", "path": path_text(self.path)}
        cells["leaves_estate"] = self.leaves_estate.reason if self.leaves_estate else ""
        cells["recent_use"] = str(self.recent_use or "")
        if self.doubt:
            cells |= {"type": f"possible_{self.type}", "path": f"{self.reason} {cells['path']}"}
        return list(cells.values())


def path_text(path: list[PathStep]) -> str:
    """Writes a path as `raw.orders.amount -[load: cast]-> mart.sales.amount`.

    A slash stands where a step starts from another column or field than the last one ended at.
    """
    words: list[str] = []
    for step in path:
        if not words or words[-1] != step.source:
            words += ["/", step.source] if words else [step.source]
        words += [f"-[{step.job}: {step.kind}]->" if step.kind != NESTED_PATH else "-[nested path]->", step.target]
    return " ".join(words)


class Reach:
    """The best route found to each column, dataset and job: the surest, then one by value, then the shortest."""

    def __init__(self, walk: Walk, scope: Accounts = None) -> None:
        """`scope` is for a walk that has none: what is outside it is left out of the items, and of their paths."""
        self.walk, self.scope = walk, scope
        self.vertices: dict[Vertex, Route] = {}
        self.gaps: set[int] = set()
        """The gaps that the data enters."""
        self.stops: set[GraphEdge] = set()
        """The edges on the way that have a stop of the tag, lapsed or not."""
        self.unreviewed = False
        """The data enters a pending edge."""
        self.truncated = False
        self.exits = Exits()
        self.leaves_estate = False
        """Whether data leaves the estate at the start, or at any of the items that have been listed."""
        self.recent_use: Use | None = None
        """That of the start."""
        self._begun: dict[Vertex, Route] = {}
        self._best: dict[Subject, Route] = {}
        self._next: dict[Vertex, Route] = {}
        self._sizes = {False: 0, True: 0}  # of the confirmed items, and of the possible ones

    def begin(self, route: Route) -> None:
        """Adds the route's vertex to the next frontier."""
        self._next[route.vertex] = self._begun[route.vertex] = route

    def enter(self, route: Route) -> bool:
        """Continues from the route, unless an equally good one has reached its vertex. Returns whether it does."""
        if entered := _improves(route, self.vertices.get(route.vertex)):
            self.vertices[route.vertex] = route
            self.begin(route)
        return entered

    def arrive(self, route: Route) -> None:
        self.touch(route)
        if self.enter(route):
            self.note(Vertex(route.vertex.dataset), route)
            self.note(route.vertex, route)

    def touch(self, route: Route) -> None:
        """Records only the job of the route's last edge."""
        if route.edge and not route.edge.is_nesting:
            self.note(route.edge.job, route)

    def kept(self, route: Route) -> Route:
        """Returns the route in a form that can be extended, although it is not from a frontier."""
        return route

    def frontiers(self) -> Iterator[dict[Vertex, Route]]:
        """Yields one level after another, for as long as the caller arrives at new vertices."""
        while frontier := self._next:
            self._next = {}
            yield frontier

    def passes(self, limit: int | None, possible: bool) -> bool:
        """Says whether the confirmed items, or the `possible` ones, are over the limit, so that the walk must end."""
        over = limit is not None and self._sizes[possible] > limit
        self.truncated |= over
        return over

    def visited(self) -> Iterator[dict[Vertex, Route]]:
        """Yields all the frontiers so far, in batches."""
        yield dict(self._begun)

    def enters(self, scope: Accounts) -> bool:
        """Says whether `items` would have anything for this scope."""
        datasets = {vertex.dataset for vertex in self.vertices}
        jobs = [subject for subject in self._best if isinstance(subject, int)]
        return (
            Dataset.objects.within(scope).filter(pk__among=datasets).exists()
            or Job.objects.within(scope).filter(pk__among=jobs).exists()
        )

    def items(self, possible: bool = False) -> Iterator[Item]:
        """Yields the items that confirmed edges lead to, or with `possible` all the others, nearest first."""
        for batch in self._nearest(possible):
            yield from self._items(batch, self.scope)

    def note(self, subject: Subject, route: Route) -> None:
        """Records an item, without continuing from it."""
        if _improves(route, known := self._best.get(subject)):
            self._best[subject] = route
            if known is None:
                self._sizes[bool(route.doubt)] += self.scope is None or self._account(subject, route) in self.scope

    def _nearest(self, possible: bool) -> Iterator[list[tuple[Subject, Route]]]:
        chosen = (entry for entry in self._best.items() if bool(entry[1].doubt) == possible)
        best = iter(sorted(chosen, key=lambda entry: entry[1].depth))
        while batch := list(islice(best, 2500)):
            yield batch

    def _account(self, subject: Subject, route: Route) -> str:
        if isinstance(subject, Vertex):
            return self.walk.datasets[subject.dataset].account
        return route.edge.account if route.edge else ""

    def _items(self, batch: list[tuple[Subject, Route]], scope: Accounts) -> Iterator[Item]:
        walk = self.walk
        paths = paths_of(walk, [route for _, route in batch], scope)
        jobs = _listed_jobs([subject for subject, _ in batch if isinstance(subject, int)])
        job_rows = {job.pk: job for job in jobs} | walk.proposed_jobs
        datasets = {subject.dataset for subject, _ in batch if isinstance(subject, Vertex)}
        if scope is not None:
            datasets = set(Dataset.objects.within(scope).filter(pk__among=datasets).values_list("pk", flat=True))
        exits = self.exits.among(walk.datasets[dataset] for dataset in datasets)
        self.leaves_estate |= bool(exits)
        queried = [] if walk.at else [walk.datasets[pk] for pk in datasets]
        uses = RecentUse(queried, walk.scope if scope is None else scope, walk.ignored_readers)
        # A column at which the reader's own job arrives is theirs to know.
        arrivals = {
            route.vertex for (_, route), path in zip(batch, paths, strict=True) if path and path[-1].kind != NESTED_PATH
        }
        unseen = walk.unseen_columns({subject for subject, _ in batch if isinstance(subject, Vertex)} - arrivals)
        for (subject, route), path in zip(batch, paths, strict=True):
            job_id, job_name = (max(route.edge.job, 0) or None, path[-1].job) if route.edge and path else (None, "")
            details = route.effect.value, len(path), path, route.doubt or None
            if isinstance(subject, int):
                if (job := job_rows.get(subject)) and (scope is None or job.account in scope):
                    yield Item(
                        "job", job.name, None, None, max(job.pk, 0) or None, job.name, job.account, job.region, *details
                    )
                elif job:
                    walk.hidden.add(route.vertex)
                continue
            dataset = walk.datasets[subject.dataset]
            asset = dataset.kind in Dataset.ASSETS
            if subject in unseen or (scope is not None and subject.dataset not in datasets):
                walk.hidden.add(subject)
            elif not (asset and subject.column):
                type = "asset" if asset else "column" if subject.column else "dataset"
                names = dataset.name, subject.column or None, dataset.pk, job_id, job_name
                exit, field = exits.get(dataset.pk), subject.field or None
                use = uses.of(dataset, subject.column, field)
                yield Item(type, *names, dataset.account, dataset.region, *details, exit, field, use)


def paths_of(walk: Walk, routes: Iterable[Route], scope: Accounts) -> list[list[PathStep]]:
    """Returns each route's steps, from where it last entered the scope."""
    routes = list(routes)
    # Routes share their beginnings, so each part is looked at once. Hashing one would go through all of it.
    parts: dict[int, Route] = {}
    for route in routes:
        while route.edge and route.before and id(route) not in parts and walk.shows(route.edge, scope):
            parts[id(route)], route = route, route.before
    steps = steps_of(walk, {route.edge for route in parts.values() if route.edge})
    paths: dict[int, list[PathStep]] = {}
    for route in sorted(parts.values(), key=lambda route: route.depth):
        assert route.edge
        paths[id(route)] = [*paths.get(id(route.before), ()), steps[route.edge]]
    return [paths.get(id(route), []) for route in routes]


def steps_of(walk: Walk, edges: Collection[GraphEdge]) -> dict[GraphEdge, PathStep]:
    jobs = dict(_job_names({edge.job for edge in edges}))
    jobs |= {pk: job.name for pk, job in walk.proposed_jobs.items()}
    kinds = dict(_kinds({edge.revision for edge in edges}))

    def name(vertex: Vertex) -> str:
        return dotted(walk.datasets[vertex.dataset].name, vertex.column, vertex.field)

    # A step that is no edge starts at whichever column the data is in, which only another account may have named.
    unseen = walk.unseen_columns(edge.source for edge in edges if edge.is_nesting or not edge.is_explicit)

    def step(edge: GraphEdge) -> PathStep:
        kind = (
            "gap" if edge.gap else kinds.get(edge.revision, edge.category if edge.is_explicit else Category.TABLE.value)
        )
        source = Vertex(edge.source.dataset) if edge.source in unseen else edge.source
        ends = name(source), UNKNOWN_TARGET if edge.doubt == Doubt.UNKNOWN_TARGET else name(edge.target)
        if edge.is_nesting:
            target = Vertex(edge.target.dataset) if edge.source in unseen else edge.target
            return PathStep(0, "", NESTED_PATH, name(source), name(target))
        kind, gap = walk.proposed_kinds.get(edge.relationship, kind), max(edge.gap, 0) or None
        return PathStep(max(edge.relationship, 0), jobs.get(edge.job, ""), kind, *ends, edge.doubt or None, gap)

    return {edge: step(edge) for edge in edges}


@compiled
def _listed_jobs(ids: Collection[int]) -> Iterable[Any]:
    return Job.objects.listed().filter(pk__among=ids).values_list("pk", "name", "account", "region", named=True)


@compiled
def _job_names(ids: Collection[int]) -> Iterable[tuple[int, str]]:
    return Job.objects.filter(pk__among=ids).values_list("pk", "name")


@compiled
def _kinds(revisions: Collection[int]) -> Iterable[tuple[int, str]]:
    return Revision.objects.filter(pk__among=revisions).values_list("pk", "kind")


def _improves(route: Route, known: Route | None) -> bool:
    return known is None or route.rank < known.rank
