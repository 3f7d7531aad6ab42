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
        for route in (route for frontier in frontiers for route in extend_routes(walk, frontier, limit)):
            assert route.edge
            reach.unreviewed |= route.edge.doubt == Doubt.PENDING
            if route.edge.gap:
                reach.gaps.add(route.edge.gap)
            if route.edge.doubt != Doubt.UNKNOWN_TARGET and passes(route):
                reach.arrive(route)
            else:
                reach.touch(route)
            if reach.passes(limit, bool(route.doubt)):
                break
        reach.walk.hidden.update(islice(walk.hidden, 1))

    advance(reach.walk.stores, reach.frontiers())
    advance(uncertain, reach.visited())
    if not reach.truncated:
        advance([*reach.walk.stores, *uncertain], reach.frontiers())


def extend_routes(walk: Walk, frontier: Mapping[Vertex, Route], enough: int | None = None) -> Iterator[Route]:
    """Extends the routes by one edge: a column's by its own edges, and a whole dataset's by all its columns' edges."""
    best: dict[int, Route] = {}
    for route in sorted(frontier.values(), key=lambda route: route.rank):
        best.setdefault(route.vertex.dataset, route)
    for edge in walk.step(True, EVERY, *_split(frontier), enough=enough):
        own, whole = frontier.get(edge.source), frontier.get(Vertex(edge.source.dataset))
        if not (edge.is_explicit or edge.source.column):
            own = best[edge.source.dataset]
        yield min(filter(None, (own, whole)), key=lambda route: route.rank).along(edge)


def upstream_edges(walk: Walk, vertices: Collection[Vertex]) -> list[GraphEdge]:
    """Returns every edge by which values may come to these vertices, from however far upstream."""
    edges: dict[GraphEdge, None] = {}
    frontier = set(vertices)
    seen = set(frontier)
    while frontier:
        found = list(walk.step(False, VALUE, *_split(frontier)))
        edges.update(dict.fromkeys(found))
        frontier = {edge.source for edge in found if Vertex(edge.source.dataset) not in seen} - seen
        seen |= frontier
    return list(edges)


def _split(vertices: Collection[Vertex]) -> tuple[list[Vertex], list[int]]:
    """Separates the columns from the whole datasets."""
    return [vertex for vertex in vertices if vertex.column], [
        vertex.dataset for vertex in vertices if not vertex.column
    ]
