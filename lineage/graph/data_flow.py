"""Follows data to where it goes and where it may go. Impact, tags, questions and `check` all use this one walk."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice

from lineage.graph.edges import Doubt, GraphEdge, GraphStore, Vertex
from lineage.graph.reach import Reach, Route
from lineage.graph.walk import EVERY, VALUE, Walk


def follow(
    reach: Reach, uncertain: Sequence[GraphStore], passes: Callable[[Route], bool], limit: int | None = None
) -> None:
    """Continues from the reach's frontier by confirmed edges, and then from all they reach by `uncertain` steps.

    Where a route does not pass, only the job of its last edge is recorded.
    """

    def advance(stores: Sequence[GraphStore], frontiers: Iterator[dict[Vertex, Route]]) -> None:
        walk = reach.walk.over(stores, reach.walk.scope)
        for hop in (hop for frontier in frontiers for hop in extend_routes(walk, frontier, limit)):
            assert hop.arc
            reach.unreviewed |= hop.arc.doubt == Doubt.PENDING
            if hop.arc.gap:
                reach.gaps.add(hop.arc.gap)
            if hop.arc.doubt != Doubt.UNKNOWN_TARGET and passes(hop):
                reach.arrive(hop)
            else:
                reach.touch(hop)
            if reach.passes(limit, bool(hop.doubt)):
                break
        reach.walk.hidden.update(islice(walk.hidden, 1))

    advance(reach.walk.stores, reach.frontiers())
    advance(uncertain, reach.visited())
    if not reach.truncated:
        advance([*reach.walk.stores, *uncertain], reach.frontiers())


def extend_routes(walk: Walk, frontier: Mapping[Vertex, Route], enough: int | None = None) -> Iterator[Route]:
    """Extends the routes by one edge: a column's by its own edges, and a whole dataset's by all its columns' edges."""
    best: dict[int, Route] = {}
    for hop in sorted(frontier.values(), key=lambda hop: hop.rank):
        best.setdefault(hop.place.dataset, hop)
    for arc in walk.step(True, EVERY, *_split(frontier), enough=enough):
        own, whole = frontier.get(arc.source), frontier.get(Vertex(arc.source.dataset))
        if not (arc.is_edge or arc.source.column):
            own = best[arc.source.dataset]
        yield min(filter(None, (own, whole)), key=lambda hop: hop.rank).along(arc)


def upstream_edges(walk: Walk, places: Collection[Vertex]) -> list[GraphEdge]:
    """Returns every edge by which values may come to these vertices, from however far upstream."""
    arcs: dict[GraphEdge, None] = {}
    frontier = set(places)
    seen = set(frontier)
    while frontier:
        found = list(walk.step(False, VALUE, *_split(frontier)))
        arcs.update(dict.fromkeys(found))
        frontier = {arc.source for arc in found if Vertex(arc.source.dataset) not in seen} - seen
        seen |= frontier
    return list(arcs)


def _split(places: Collection[Vertex]) -> tuple[list[Vertex], list[int]]:
    """Separates the columns from the whole datasets."""
    return [place for place in places if place.column], [place.dataset for place in places if not place.column]
