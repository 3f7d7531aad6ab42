"""Follows data to where it goes and where it may go. Impact, tags, questions and `check` all use this one walk."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice

from lineage.graph.edges import Doubt, GraphEdge, Vertex
from lineage.graph.questions import GraphStore, Question
from lineage.graph.reach import Reach, Route
from lineage.graph.walk import MOST_HELD, Walk


def follow(
    reach: Reach,
    question: Question,
    uncertain: Sequence[GraphStore],
    passes: Callable[[Route], bool],
    limit: int | None = None,
) -> None:
    """Continues from the reach's frontier by confirmed edges, and then from all they reach by `uncertain` steps.

    Where a route does not pass, only the job of its last edge is recorded.
    """

    def advance(stores: Sequence[GraphStore], frontiers: Iterator[dict[Vertex, Route]]) -> None:
        walk = reach.walk.over(stores, reach.walk.scope)
        for route in (route for frontier in frontiers for route in extend_routes(walk, question, frontier, limit)):
            assert route.edge
            reach.unreviewed |= route.edge.doubt == Doubt.PENDING
            if route.edge.gap:
                reach.gaps.add(route.edge.gap)
            if route.edge.doubt != Doubt.UNKNOWN_TARGET and passes(route):
                reach.arrive(route)
                cross_nested_paths(reach, [route])
            else:
                reach.touch(route)
            if reach.passes(limit, bool(route.doubt)):
                break
        reach.walk.hidden.update(islice(walk.hidden, 1))

    advance(reach.walk.stores, reach.frontiers())
    advance(uncertain, reach.visited())
    if not reach.truncated:
        advance([*reach.walk.stores, *uncertain], reach.frontiers())


def cross_nested_paths(reach: Reach, routes: Collection[Route]) -> None:
    """Takes the data that these routes write on to the paths above and below, by which jobs read the same files."""
    walk = reach.walk
    written = {route.vertex: route for route in routes if not (route.edge and route.edge.doubt == Doubt.SHARED_FILES)}
    for step in walk.nested.steps(walk, written, downstream=True):
        route = reach.kept(written[step.source]).along(step)
        if walk.shows(step, walk.scope):
            reach.arrive(route)
        else:  # it is no item, but the next step shows whether another account uses the data
            reach.enter(route)


def extend_routes(
    walk: Walk, question: Question, frontier: Mapping[Vertex, Route], enough: int | None = None
) -> Iterator[Route]:
    """Extends the routes by one edge: a column's by its own edges, and a whole dataset's by all its columns' edges."""
    best: dict[int, Route] = {}
    at: dict[Vertex, list[Route]] = defaultdict(list)
    for route in sorted(frontier.values(), key=lambda route: route.rank):
        best.setdefault(route.vertex.dataset, route)
        at[route.vertex.whole_column].append(route)
    for edge in walk.follow(question, frontier, enough):
        if not (edge.is_explicit or edge.source.column):
            if not _leads_to_sibling(route := best[edge.source.dataset], edge):
                yield route.along(edge)
            continue
        routes = [*at.get(edge.source, ()), *(at.get(Vertex(edge.source.dataset), ()) if edge.source.column else ())]
        parts: dict[tuple[Vertex, bool], Route] = {}
        for route in sorted(routes, key=lambda route: route.rank):
            for part in edge.carrying(route.vertex.field, downstream=True):
                parts.setdefault((part.target, part.is_unmasked), route.along(part))
        yield from parts.values()


def _leads_to_sibling(route: Route, edge: GraphEdge) -> bool:
    """Says whether the route has come up to a bucket's root, and the step would go down again."""
    return all(step and step.doubt == Doubt.SHARED_FILES and not step.target.column for step in (route.edge, edge))


def upstream_edges(walk: Walk, vertices: Collection[Vertex]) -> list[GraphEdge]:
    """Returns every edge by which values may come to these vertices' columns, from however far upstream."""
    edges: dict[GraphEdge, None] = {}
    frontier = {vertex.whole_column for vertex in vertices}
    seen = set(frontier)
    while frontier:
        nestings = walk.nestings(frontier, downstream=False)
        found = list(walk.follow(Question.tag_sources(), frontier | {step.source for step in nestings}, MOST_HELD))
        edges.update(dict.fromkeys([*nestings, *found]))
        frontier = {edge.source for edge in found if Vertex(edge.source.dataset) not in seen} - seen
        seen |= frontier
    return list(edges)
