"""The whole of what a graph store does for a reader: it names the edges one step away."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from lineage.models import Scope

_OF_RELATIONSHIP = ("job", "job__account", "category", "source", "source_column", "target", "target_column")
ARC_FIELDS = ("relationship", "revision", *(f"relationship__{field}" for field in _OF_RELATIONSHIP))
"""Of a publication, for `Arc.of`."""


class GraphUnavailable(Exception):
    """The graph cannot answer now. The message is one sentence for the user."""


class Place(NamedTuple):
    """A dataset by its id, or one of its columns."""

    dataset: int
    column: str = ""


class Arc(NamedTuple):
    """An edge, cut down to what a walk needs."""

    relationship: int
    revision: int
    job: int
    account: str
    category: str
    source: Place
    target: Place
    published: bool = True

    @classmethod
    def of(cls, row: Sequence[Any], published: bool = True) -> Arc:
        """From the fields in their order, with each place as two."""
        return cls(row[0], row[1], row[2], row[3], row[4], Place(row[5], row[6]), Place(row[7], row[8]), published)

    def ends(self, downstream: bool) -> tuple[Place, Place]:
        """The end that a walk comes from, and the one that it goes to."""
        return (self.source, self.target) if downstream else (self.target, self.source)


@dataclass(frozen=True, slots=True)
class Frontier:
    """Where a step starts: at these places, and at every place of these datasets."""

    downstream: bool
    categories: Collection[str]
    places: Collection[Place] = ()
    datasets: Collection[int] = ()
    at: datetime | None = None
    scope: Scope = None
    """Of the arcs of other accounts' jobs a store need give only one for each place, to show that there are some."""


class Store(Protocol):
    def arcs(self, frontier: Frontier, limit: int | None) -> list[Arc]:
        """The first `limit` arcs by relationship."""

    def degrees(self, frontier: Frontier, scope: Scope) -> dict[Place, int]:
        """How many arcs of jobs in scope each place has."""


class Excerpt:
    """A store over arcs that are held in memory."""

    def __init__(self, arcs: Iterable[Arc]) -> None:
        self._near: dict[tuple[bool, int], list[Arc]] = defaultdict(list)
        for arc in arcs:
            self._near[True, arc.source.dataset].append(arc)
            self._near[False, arc.target.dataset].append(arc)

    def arcs(self, frontier: Frontier, limit: int | None) -> list[Arc]:
        places, whole = set(frontier.places), set(frontier.datasets)
        return sorted(
            arc
            for dataset in whole | {place.dataset for place in places}
            for arc in self._near.get((frontier.downstream, dataset), ())
            if arc.category in frontier.categories and (dataset in whole or arc.ends(frontier.downstream)[0] in places)
        )[:limit]

    def degrees(self, frontier: Frontier, scope: Scope) -> dict[Place, int]:
        counts: dict[Place, int] = defaultdict(int)
        for arc in self.arcs(frontier, None):
            counts[arc.ends(frontier.downstream)[0]] += scope is None or arc.account in scope
        return counts
