"""Finds what breaks if a column or a dataset is dropped, renamed or retyped.

A column leads on by its own edges. A join, filter or group edge reaches its whole target, with all its columns.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from lineage.analysis.report import Json
from lineage.graph.data_flow import cross_nested_paths, follow
from lineage.graph.disk_reach import DiskReach
from lineage.graph.edges import Vertex
from lineage.graph.embedded_store import EmbeddedStore
from lineage.graph.gaps import shown_gaps, unknown_readers
from lineage.graph.possible_flows import uncertain_stores
from lineage.graph.questions import GraphStore, Question
from lineage.graph.reach import Effect, Item, Reach, Route
from lineage.graph.recent_use import RecentUse, Use
from lineage.graph.tag_stops import Stop
from lineage.graph.walk import Walk
from lineage.models import Accounts, Column, Dataset, Gap
from lineage.models.statements import compiled


@dataclass(slots=True)
class Impact:
    items: list[Item]
    """The items that confirmed edges lead to."""
    possible: list[Item]
    """The other items that the data may reach."""
    gaps: list[Gap]
    """The gaps that the data enters."""
    stops: Sequence[Stop]
    unreviewed: bool
    """Pending edges lead on from what was reached."""
    truncated: bool
    hidden: bool
    behind: bool
    leaves_estate: bool
    """The data gets, or may get, to a place whose readers are not known."""
    recent_use: Use | None = None
    """That of the dataset or column itself."""

    def to_json(self) -> Json:
        return {
            "results": [item.to_json() for item in self.items],
            "possible": [item.to_json() for item in self.possible],
            "gaps": [gap.to_json() for gap in self.gaps],
            "stops": [stop.to_json() for stop in self.stops],
            "unreviewed": self.unreviewed,
            "truncated": self.truncated,
            "hidden": self.hidden,
            "behind": self.behind,
            "leaves_estate": self.leaves_estate,
            "recent_use": self.recent_use and self.recent_use.to_json(),
        }


class ImpactStream:
    """An impact whose walk has finished, and whose items and gaps are loaded as they are read."""

    def __init__(self, reach: Reach, scope: Accounts, stops: Sequence[Stop] = ()) -> None:
        self._reach, self._scope, self.stops = reach, scope, stops
        self.items, self.possible = reach.items(), reach.items(possible=True)
        self.unreviewed, self.behind, self.recent_use = reach.unreviewed, reach.walk.behind, reach.recent_use

    def __iter__(self) -> Iterator[Item]:
        return self.items

    def gaps(self) -> Iterator[Gap]:
        stored = {gap for gap in self._reach.gaps if gap > 0}  # one that a check adds shows as a possible item
        ids = iter(sorted(stored | unknown_readers(self._reach.walk, self._scope)))
        while batch := list(islice(ids, 1000)):
            shown = shown_gaps(batch, scope=self._scope)
            if len(shown) < len(batch):
                self._reach.walk.hidden.add(Vertex(0))
            yield from shown

    @property
    def hidden(self) -> bool:
        """The value is final only once the items and the gaps have been read."""
        return bool(self._reach.walk.hidden)

    @property
    def leaves_estate(self) -> bool:
        """The value is final only once the items have been read."""
        return self._reach.leaves_estate

    def first(self, limit: int) -> Impact:
        items, possible = (list(islice(found, limit + 1)) for found in (self.items, self.possible))
        truncated = self._reach.truncated or max(len(items), len(possible)) > limit
        listed = items[:limit], possible[:limit], list(self.gaps()), self.stops
        return Impact(
            *listed, self.unreviewed, truncated, self.hidden, self.behind, self.leaves_estate, self.recent_use
        )


def impact(
    dataset: Dataset,
    column: str | None = None,
    *,
    as_of: datetime | None = None,
    scope: Accounts = None,
    limit: int = 2000,
) -> Impact:
    """Returns every job, dataset, column and asset downstream, nearest first."""
    walk = Walk.published(as_of, scope)
    return impact_on(walk, uncertain_stores(walk), [walk.start(dataset, column)], limit)


def stored_impact(dataset: Dataset, column: str | None = None, *, limit: int = 20_000) -> Impact:
    """Returns an `impact` from the database alone, so that it can be asked for inside a transaction.

    A column that has just been dropped was listed when its readers were analysed, so none takes it along unseen.
    """
    walk = Walk([EmbeddedStore()])
    start = walk.start(dataset, column)
    return impact_on(walk, uncertain_stores(walk, listed=start), [start], limit)


def impact_items(
    dataset: Dataset, column: str | None = None, *, as_of: datetime | None = None, scope: Accounts = None
) -> ImpactStream:
    """Returns an `impact` with no limit, in bounded memory."""
    walk = Walk.published(as_of, scope)
    return _stream(DiskReach(walk), uncertain_stores(walk), [walk.start(dataset, column)], None)


def impact_on(walk: Walk, uncertain: Sequence[GraphStore], starts: Collection[Vertex], limit: int) -> Impact:
    """The starts are in one dataset."""
    return _stream(Reach(walk), uncertain, starts, limit).first(limit)


def values_from(dataset: Dataset, column: str, *, scope: Accounts = None, limit: int = 2000) -> Impact:
    """Returns the part of a column's impact that its values reach, or may reach."""
    walk = Walk.published(None, scope)
    reach, start = Reach(walk), walk.start(dataset, column)
    _begin(reach, [start])
    follow(
        reach,
        Question.tag(),
        uncertain_stores(walk),
        lambda route: route.effect is Effect.VALUE and route.vertex != start,
        limit,
    )
    return ImpactStream(reach, scope).first(limit)


def _begin(reach: Reach, starts: Collection[Vertex]) -> None:
    routes = [Route(start, Effect.VALUE) for start in starts]
    for route in routes:
        reach.begin(route)
    cross_nested_paths(reach, routes)


def _stream(
    reach: Reach, uncertain: Sequence[GraphStore], starts: Collection[Vertex], limit: int | None
) -> ImpactStream:
    walk = reach.walk
    _begin(reach, starts)
    reach.leaves_estate = bool(reach.exits.among(walk.datasets[start.dataset] for start in starts))
    _note_use(reach, next(iter(starts)))
    follow(reach, Question.impact(), uncertain, lambda route: route.vertex not in starts, limit)
    for visited in reach.visited():
        whole = (route for route in visited.values() if route.edge and not (route.doubt or route.vertex.column))
        seen = [route for route in whole if walk.scope is None or route.vertex.dataset not in walk.nested.unseen]
        _note_columns(reach, seen, starts)
    return ImpactStream(reach, reach.walk.scope)


def _note_use(reach: Reach, start: Vertex) -> None:
    """The past has no recent use. A reader in another account is hidden, as a job there is."""
    walk = reach.walk
    if not walk.at and (dataset := walk.datasets[start.dataset]).pk:
        reach.recent_use = everyones = RecentUse([dataset], None, walk.ignored_readers).of(
            dataset, start.column, start.field
        )
        if everyones and walk.scope is not None:
            reach.recent_use = RecentUse([dataset], walk.scope, walk.ignored_readers).of(
                dataset, start.column, start.field
            )
            if reach.recent_use != everyones:
                walk.hidden.add(start)


def _note_columns(reach: Reach, routes: list[Route], starts: Collection[Vertex]) -> None:
    """Where the rows of a dataset change, every column does."""
    walk, into = reach.walk, {route.vertex.dataset: route for route in routes}
    for dataset, name in _columns_in_order([*walk.names(into)]) if into else ():
        if (vertex := Vertex(walk.node(dataset), name)) not in starts:
            reach.note(vertex, into[vertex.dataset])


@compiled
def _columns_in_order(datasets: Collection[int]) -> Iterable[tuple[int, str]]:
    columns = Column.objects.filter(dataset__among=datasets)
    return columns.order_by("dataset", "position", "name").values_list("dataset", "name")
