"""Finds the new places to which a new version of a job would take tagged data, or may take it."""

from __future__ import annotations

from collections.abc import Collection

from lineage.analysis import field_paths
from lineage.graph.comparison.graphs import Graphs
from lineage.graph.comparison.result import Check, TagExposure
from lineage.graph.comparison.versions import Versions
from lineage.graph.data_flow import extend_routes
from lineage.graph.edges import Doubt, Vertex
from lineage.graph.memory_store import InMemoryStore
from lineage.graph.possible_flows import uncertain_stores
from lineage.graph.questions import Question
from lineage.graph.reach import Reach, Route, paths_of
from lineage.graph.tag_stops import stops_at
from lineage.graph.tags import follow_tag, tag_names, tags_reaching
from lineage.models import Category, Dataset, TagStop

SPREAD_LIMIT = 2000  # items for each tag


def compare_tags(versions: Versions, result: Check, graphs: Graphs) -> None:
    then, uncertain, scope = graphs.then, graphs.then_uncertain, graphs.scope
    rewritten = [
        edge for key, edge in versions.old.edges.items() if key in versions.new.edges and versions.is_recomputed(key)
    ]
    stops = TagStop.objects.filter(relationship__among=[edge.relationship for edge in rewritten]).active()
    for name in sorted(set(stops.values_list("name", flat=True))):
        result.stops += (one for one in stops_at(versions.now, name, rewritten, None) if one.stop.holds)

    carrying = [edge for edge in versions.new_edges if edge.category == Category.VALUE]
    result.behind = bool(carrying) and then.behind
    read = (then.datasets[pk] for pk in {a.source.dataset for a in carrying} - {p.dataset for p in versions.old.reads})
    unnamed = any(dataset.kind == Dataset.Kind.PLACEHOLDER and "{" in dataset.name for dataset in read)
    unmatched = {edge.source.dataset for edge in carrying} - graphs.written
    result.unnamed_source = (unnamed or any(map(versions.may_have_another_name, unmatched))) and bool(tag_names(scope))
    for tag, sources in tags_reaching(then, uncertain, {edge.source for edge in carrying}).items():
        entering, leaving = list[Route](), list[Route]()
        for route in extend_routes(then.over([InMemoryStore(carrying)], None), Question.tag(), sources):
            (leaving if route.edge and route.edge.doubt == Doubt.UNKNOWN_TARGET else entering).append(route)
        reach = follow_tag(Reach(then), tag, _new(versions, tag, entering), uncertain, SPREAD_LIMIT)
        routes = [*leaving, *_new(versions, tag, reach.vertices.values())]
        known = not routes or tag_names(scope, only=tag)  # a report can name any dataset, and so fish for its tags
        for index, (route, path) in enumerate(zip(routes, paths_of(then, routes, scope), strict=True)):
            dataset, column = (None, "") if index < len(leaving) else versions.name(route.vertex)
            if path and known:
                field = route.vertex.field or None if dataset else None
                result.exposures.append(TagExposure(tag, dataset, column or None, path, route.doubt or None, field))
            else:
                result.hidden = True


def _new(versions: Versions, tag: str, routes: Collection[Route]) -> list[Route]:
    """Keeps the routes that are surer than any route by which the tag reaches their vertex today."""
    had = tags_reaching(versions.now, uncertain_stores(versions.now), [route.vertex for route in routes], tag).get(
        tag, {}
    )

    def routes_today(vertex: Vertex) -> list[Route]:
        path = field_paths.split(vertex.field)
        around = (vertex._replace(field=field_paths.joined(path[:end])) for end in range(len(path) + 1))
        return [had[one] for one in (*around, Vertex(vertex.dataset)) if one in had]

    return [route for route in routes if all(route.uncertainty < old.uncertainty for old in routes_today(route.vertex))]
