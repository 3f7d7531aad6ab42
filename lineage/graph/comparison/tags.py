"""Finds the new places to which a new version of a job would take tagged data, or may take it."""

from __future__ import annotations

from collections.abc import Collection

from lineage.graph.comparison.result import Check, TagExposure
from lineage.graph.comparison.versions import Versions
from lineage.graph.data_flow import extend_routes
from lineage.graph.edges import Doubt, InMemoryStore, Vertex
from lineage.graph.possible_flows import uncertain_stores
from lineage.graph.reach import Reach, Route, paths_of
from lineage.graph.tag_stops import stops_at
from lineage.graph.tags import follow_tag, tag_names, tags_reaching
from lineage.models import Category, Dataset, Scope, TagStop

SPREAD_LIMIT = 2000  # items for each tag


def compare_tags(versions: Versions, result: Check, scope: Scope) -> None:
    then, uncertain = versions.then, versions.then_uncertain
    reworked = [arc for way, arc in versions.old.arcs.items() if way in versions.new.arcs and versions.reworked(way)]
    stops = TagStop.objects.filter(relationship__among=[arc.relationship for arc in reworked]).judged()
    for name in sorted(set(stops.filter(holds=True).values_list("name", flat=True))):
        result.stops += (one for one in stops_at(versions.now, name, reworked, None) if one.stop.holds)

    carrying = [arc for arc in versions.new_arcs if arc.category == Category.VALUE]
    result.behind = bool(carrying) and then.behind
    read = (then.datasets[pk] for pk in {a.source.dataset for a in carrying} - {p.dataset for p in versions.old.reads})
    unnamed = any(dataset.kind == Dataset.Kind.PLACEHOLDER and "{" in dataset.name for dataset in read)
    result.unnamed_source = unnamed and bool(tag_names(scope))
    for tag, sources in tags_reaching(then, uncertain, {arc.source for arc in carrying}).items():
        entering, leaving = list[Route](), list[Route]()
        for hop in extend_routes(then.over([InMemoryStore(carrying)], None), sources):
            (leaving if hop.arc and hop.arc.doubt == Doubt.UNKNOWN_TARGET else entering).append(hop)
        reach = follow_tag(Reach(then), tag, _new(versions, tag, entering), uncertain, SPREAD_LIMIT)
        hops = [*leaving, *_new(versions, tag, reach.places.values())]
        known = not hops or tag_names(scope, only=tag)  # a report can name any dataset, and so fish for its tags
        for index, (hop, path) in enumerate(zip(hops, paths_of(then, hops, scope), strict=True)):
            dataset, column = (None, "") if index < len(leaving) else versions.name(hop.place)
            if path and known:
                steps = [*map(versions.worded, path)]
                result.spreads.append(TagExposure(tag, dataset, column or None, steps, hop.doubt or None))
            else:
                result.hidden = True


def _new(versions: Versions, tag: str, hops: Collection[Route]) -> list[Route]:
    """Keeps the routes that are surer than any route by which the tag reaches their vertex today."""
    had = tags_reaching(versions.now, uncertain_stores(versions.now), [hop.place for hop in hops], tag).get(tag, {})

    def ways_today(place: Vertex) -> list[Route]:
        return [had[one] for one in (place, Vertex(place.dataset)) if one in had]

    return [hop for hop in hops if all(hop.uncertainty < way.uncertainty for way in ways_today(hop.place))]
