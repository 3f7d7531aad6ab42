"""What breaks if a column or a dataset is dropped, renamed or retyped."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from lineage.graph.arcs import Place
from lineage.graph.embedded import EmbeddedStore
from lineage.graph.gaps import gaps_after
from lineage.graph.reach import Effect, Hop, Impact, Item, Reach
from lineage.graph.spool import Spool
from lineage.graph.walk import EVERY, Walk
from lineage.models import Dataset, Gap, Scope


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
    """`impact` with no limit, in bounded memory."""
    walk = Walk.published(as_of, scope)
    return _stream(Spool(walk), walk.start(dataset, column), None)


def impact_on(walk: Walk, start: Place, limit: int) -> Impact:
    return _stream(Reach(walk), start, limit).first(limit)


class ImpactStream:
    """An impact whose walk is over, and whose items and gaps are spelled out as they are read."""

    def __init__(self, reach: Reach, scope: Scope, start: Place | None = None) -> None:
        self._reach, self._scope, self._start = reach, scope, [start] if start else []
        self.items = reach.items()
        self.behind = reach.walk.behind

    def __iter__(self) -> Iterator[Item]:
        return self.items

    def gaps(self) -> Iterator[Gap]:
        given: set[int] = set()
        for places in self._places():
            for gap in gaps_after(self._reach.walk, places, self._scope):
                if gap.pk not in given:
                    given.add(gap.pk)
                    yield gap

    @property
    def unreviewed(self) -> bool:
        waiting = self._reach.walk.over([EmbeddedStore(pending=True)], self._scope)
        for places in self._places() if waiting.at is None else ():
            columns, datasets = [one for one in places if one.column], [one.dataset for one in places if not one.column]
            if next(waiting.step(True, EVERY, columns, datasets, enough=0), None):
                return True
        return False

    @property
    def hidden(self) -> bool:
        """Final once the items have been read."""
        return bool(self._reach.walk.hidden)

    def first(self, limit: int) -> Impact:
        items = list(islice(self.items, limit + 1))
        truncated = self._reach.truncated or len(items) > limit
        return Impact(items[:limit], list(self.gaps()), self.unreviewed, truncated, self.hidden, self.behind)

    def _places(self) -> Iterator[list[Place]]:
        """Those from which gaps and pending edges may lead further."""
        batches = self._reach.reached()
        first = next(batches, [])
        self._reach.walk.learn(place.dataset for place in self._start)
        yield [*self._start, *first]
        yield from batches


def _stream(reach: Reach, start: Place, limit: int | None) -> ImpactStream:
    _follow(reach, start, limit)
    return ImpactStream(reach, reach.walk.scope, start)


def _follow(reach: Reach, start: Place, limit: int | None) -> None:
    """A column leads on by its own edges. A dataset whose rows change leads on by the edges of all its columns."""
    reach.begin(Hop(start, Effect.VALUE))
    for frontier in reach.frontiers():
        columns = [place for place in frontier if place.column]
        datasets = [place.dataset for place in frontier if not place.column]
        for arc in reach.walk.step(True, EVERY, columns, datasets, enough=limit):
            hop = (frontier.get(arc.source) or frontier[Place(arc.source.dataset)]).along(arc)
            if hop.place == start:  # a cycle
                reach.touch(hop)
            else:
                reach.arrive(hop)
            if reach.passes(limit):
                return
