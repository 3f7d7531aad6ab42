"""What a change or a tag reaches, kept as the last hop to each place, and told as items with their paths."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice, takewhile
from typing import NamedTuple

from lineage.analysis.report import Json
from lineage.graph.arcs import Arc, Place
from lineage.graph.walk import Walk
from lineage.models import Category, Dataset, Gap, Job, Revision, Scope

ITEM_HEADER = ("type", "name", "column", "account", "region", "effect", "depth", "job", "path")

Subject = Place | int
"""What an item tells of: a place, or a job by its id."""


class Effect(StrEnum):
    VALUE = "value"  # the values themselves arrive, perhaps transformed
    ROWS = "rows"  # on the way, they only decide which rows do


class Hop(NamedTuple):
    """An arrival at a place. The first of a path has no arc."""

    place: Place
    effect: Effect
    depth: int = 0
    arc: Arc | None = None
    before: Hop | None = None
    key: int = 0
    """Where a spool keeps it."""

    def along(self, arc: Arc) -> Hop:
        effect = self.effect if arc.category == Category.VALUE else Effect.ROWS
        return Hop(arc.target, effect, self.depth + 1, arc, self)

    def arcs(self) -> Iterator[Arc]:
        """From the last back to the first."""
        hop = self
        while hop.arc and hop.before:
            yield hop.arc
            hop = hop.before


@dataclass(frozen=True, slots=True)
class Step:
    relationship: int
    job: str
    kind: str
    source: str
    target: str

    def to_json(self) -> Json:
        ends = {"source": self.source, "target": self.target}
        return {"relationship": self.relationship, "job": self.job, "kind": self.kind, **ends}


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
    path: list[Step]

    def to_json(self) -> Json:
        # By hand: `asdict` copies each value deeply, which takes longer than the walk does.
        fields = {name: getattr(self, name) for name in self.__slots__}
        path = [step.to_json() for step in self.path]
        return fields | {"path": path, "dataset": None if self.type == "job" else self.name}

    def row(self) -> list[str | int]:
        """Under `ITEM_HEADER`."""
        cells = {name: getattr(self, name) for name in ITEM_HEADER}
        return list((cells | {"column": self.column or "", "path": path_text(self.path)}).values())


@dataclass(slots=True)
class Impact:
    items: list[Item] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    """Where the answer may be incomplete."""
    unreviewed: bool = False
    """Pending edges lead on from what was reached."""
    truncated: bool = False
    hidden: bool = False
    behind: bool = False

    def to_json(self) -> Json:
        return {
            "results": [item.to_json() for item in self.items],
            "gaps": [gap.to_json() for gap in self.gaps],
            "unreviewed": self.unreviewed,
            "truncated": self.truncated,
            "hidden": self.hidden,
            "behind": self.behind,
        }


def path_text(path: list[Step]) -> str:
    """`raw.orders.amount -[load: cast]-> mart.sales.amount`. After an influence edge a path resumes at a column."""
    words: list[str] = []
    for step in path:
        if not words or words[-1] != step.source:
            words += ["/", step.source] if words else [step.source]
        words += [f"-[{step.job}: {step.kind}]->", step.target]
    return " ".join(words)


class Reach:
    """The best way found to each column, dataset and job: one by value if there is one, and of those the shortest."""

    def __init__(self, walk: Walk, scope: Scope = None) -> None:
        """`scope` is for a walk that has none: what is outside it is left out of the items, and of their paths."""
        self.walk, self.scope = walk, scope
        self.places: dict[Place, Hop] = {}
        self.truncated = False
        self._best: dict[Subject, Hop] = {}
        self._next: dict[Place, Hop] = {}
        self._size = 0

    def begin(self, hop: Hop) -> None:
        """The walk goes on from here."""
        self._next[hop.place] = hop

    def enter(self, hop: Hop) -> bool:
        """Goes on from the hop, unless its place has been reached as well before."""
        if entered := _improves(hop, self.places.get(hop.place)):
            self.places[hop.place] = hop
            self.begin(hop)
        return entered

    def arrive(self, hop: Hop) -> None:
        self.touch(hop)
        if self.enter(hop):
            self._note(Place(hop.place.dataset), hop)
            self._note(hop.place, hop)

    def touch(self, hop: Hop) -> None:
        """Notes only the job of the hop's arc."""
        if hop.arc:
            self._note(hop.arc.job, hop)

    def frontiers(self) -> Iterator[dict[Place, Hop]]:
        """Level by level, for as long as the caller arrives at new places."""
        while frontier := self._next:
            self._next = {}
            yield frontier

    def passes(self, limit: int | None) -> bool:
        """Whether there are more items than the limit, so that the walk has to end."""
        self.truncated = limit is not None and self._size > limit
        return self.truncated

    def reached(self) -> Iterator[list[Place]]:
        yield list(self.places)

    def enters(self, scope: Scope) -> bool:
        """Whether `items` would have anything for this scope."""
        datasets = {place.dataset for place in self.places}
        jobs = [subject for subject in self._best if isinstance(subject, int)]
        return (
            Dataset.objects.within(scope).filter(pk__among=datasets).exists()
            or Job.objects.within(scope).filter(pk__among=jobs).exists()
        )

    def items(self) -> Iterator[Item]:
        """Nearest first."""
        for batch in self._nearest():
            yield from self._items(batch, self.scope)

    def _nearest(self) -> Iterator[list[tuple[Subject, Hop]]]:
        best = iter(sorted(self._best.items(), key=lambda entry: entry[1].depth))
        while batch := list(islice(best, 2500)):
            yield batch

    def _note(self, subject: Subject, hop: Hop) -> None:
        if _improves(hop, known := self._best.get(subject)):
            self._best[subject] = hop
            if known is None:
                self._size += self.scope is None or self._account(subject, hop) in self.scope

    def _account(self, subject: Subject, hop: Hop) -> str:
        if isinstance(subject, Place):
            return self.walk.datasets[subject.dataset].account
        return hop.arc.account if hop.arc else ""

    def _items(self, batch: list[tuple[Subject, Hop]], scope: Scope) -> Iterator[Item]:
        walk = self.walk
        paths = paths_of(walk, [hop for _, hop in batch], scope)
        jobs = Job.objects.listed().filter(pk__among=[subject for subject, _ in batch if isinstance(subject, int)])
        job_rows = {job.pk: job for job in jobs.only("name", "account", "region")}
        datasets = {subject.dataset for subject, _ in batch if isinstance(subject, Place)}
        if scope is not None:
            datasets = set(Dataset.objects.within(scope).filter(pk__among=datasets).values_list("pk", flat=True))
        for (subject, hop), path in zip(batch, paths, strict=True):
            job_id, job_name = (hop.arc.job, path[-1].job) if hop.arc and path else (None, "")
            way = hop.effect.value, len(path), path
            if isinstance(subject, int):
                if (job := job_rows.get(subject)) and (scope is None or job.account in scope):
                    yield Item("job", job.name, None, None, job.pk, job.name, job.account, job.region, *way)
                elif job:
                    walk.hidden.add(hop.place)
                continue
            dataset = walk.datasets[subject.dataset]
            asset = dataset.kind in Dataset.ASSETS
            if scope is not None and subject.dataset not in datasets:
                walk.hidden.add(subject)
            elif not (asset and subject.column):
                type = "asset" if asset else "column" if subject.column else "dataset"
                names = dataset.name, subject.column or None, dataset.pk, job_id, job_name
                yield Item(type, *names, dataset.account, dataset.region, *way)


def paths_of(walk: Walk, hops: Iterable[Hop], scope: Scope) -> list[list[Step]]:
    """Each hop's path, from where it last entered the scope."""
    if scope is None:
        trails = [list(hop.arcs()) for hop in hops]
    else:
        trails = [list(takewhile(lambda arc: walk.shows(arc, scope), hop.arcs())) for hop in hops]
    steps = steps_of(walk, {arc.relationship: arc for trail in trails for arc in trail}.values())
    return [[steps[arc.relationship] for arc in reversed(trail)] for trail in trails]


def steps_of(walk: Walk, arcs: Collection[Arc]) -> dict[int, Step]:
    """By relationship."""
    jobs = dict(Job.objects.filter(pk__among={arc.job for arc in arcs}).values_list("pk", "name"))
    kinds = dict(Revision.objects.filter(pk__among={arc.revision for arc in arcs}).values_list("pk", "kind"))

    def name(place: Place) -> str:
        return f"{walk.datasets[place.dataset]}.{place.column}" if place.column else walk.datasets[place.dataset].name

    return {
        arc.relationship: Step(
            arc.relationship, jobs.get(arc.job, ""), kinds.get(arc.revision, arc.category), *map(name, arc.ends(True))
        )
        for arc in arcs
    }


def _improves(hop: Hop, known: Hop | None) -> bool:
    return known is None or (known.effect, hop.effect) == (Effect.ROWS, Effect.VALUE)
