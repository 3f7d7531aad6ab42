"""What breaks if a column or a dataset is dropped, renamed or retyped."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from lineage.graph.arcs import Place
from lineage.graph.embedded import EmbeddedStore
from lineage.graph.gaps import gaps_after
from lineage.graph.reach import Effect, Hop, Impact, Item, Reach
from lineage.graph.walk import EVERY, Walk
from lineage.models import Dataset, Scope


def impact(
    dataset: Dataset,
    column: str | None = None,
    *,
    as_of: datetime | None = None,
    scope: Scope = None,
    limit: int = 2000,
) -> Impact:
    """Every job, dataset, column and asset downstream, nearest first."""
    walk = Walk.published(as_of, scope)
    return impact_on(walk, walk.start(dataset, column), limit)


def impact_items(
    dataset: Dataset, column: str | None = None, *, as_of: datetime | None = None, scope: Scope = None
) -> ImpactStream:
    """`impact` with no limit."""
    walk = Walk.published(as_of, scope)
    return _stream(walk, walk.start(dataset, column), None)


def impact_on(walk: Walk, start: Place, limit: int) -> Impact:
    return _stream(walk, start, limit).first(limit)


class ImpactStream:
    """An impact whose walk is over, and whose items are spelled out as they are read."""

    def __init__(self, reach: Reach, places: list[Place], scope: Scope) -> None:
        """`places` are those from which gaps and pending edges may lead further."""
        self._reach, walk = reach, reach.walk
        self.items = reach.items(scope if walk.scope is None else None)
        self.gaps = gaps_after(walk, places, scope)
        self.behind = walk.behind
        columns, datasets = [one for one in places if one.column], [one.dataset for one in places if not one.column]
        waiting = walk.over([EmbeddedStore(pending=True)], scope).step(True, EVERY, columns, datasets, enough=0)
        self.unreviewed = walk.at is None and next(waiting, None) is not None

    def __iter__(self) -> Iterator[Item]:
        return self.items

    @property
    def hidden(self) -> bool:
        """Final once the items have been read."""
        return bool(self._reach.walk.hidden)

    def first(self, limit: int) -> Impact:
        items = list(islice(self.items, limit + 1))
        truncated = self._reach.truncated or len(items) > limit
        return Impact(items[:limit], self.gaps, self.unreviewed, truncated, self.hidden, self.behind)


def _stream(walk: Walk, start: Place, limit: int | None) -> ImpactStream:
    reach = _follow(walk, start, limit)
    return ImpactStream(reach, [start, *reach.places], walk.scope)


def _follow(walk: Walk, start: Place, limit: int | None) -> Reach:
    """A column leads on by its own edges. A dataset whose rows change leads on by the edges of all its columns."""
    reach = Reach(walk)
    frontier = {start: Hop(start, Effect.VALUE)}
    while frontier:
        columns = [place for place in frontier if place.column]
        datasets = [place.dataset for place in frontier if not place.column]
        arrived = {}
        for arc in walk.step(True, EVERY, columns, datasets, enough=limit):
            hop = (frontier.get(arc.source) or frontier[Place(arc.source.dataset)]).along(arc)
            if hop.place == start:  # a cycle
                reach.touch(hop)
            elif reach.arrive(hop):
                arrived[hop.place] = hop
            if limit is not None and len(reach) > limit:
                reach.truncated = True
                return reach
        frontier = arrived
    return reach
