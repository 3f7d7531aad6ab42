"""Follows tags downstream along value edges.

Reports and policies follow them when asked, so they are never out of date. Lists and filters use the worker's stored
propagation. A tag passes through accounts that the caller cannot see, since the data stays just as sensitive, but what
lies outside the scope is left out of the answer.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from django.db.models import Q, QuerySet

from lineage.analysis.field_paths import overlap
from lineage.graph import propagated_tags
from lineage.graph.data_flow import cross_nested_paths, follow, upstream_edges
from lineage.graph.disk_reach import DiskReach
from lineage.graph.edges import Vertex
from lineage.graph.embedded_store import EmbeddedStore
from lineage.graph.impacts import Impact, ImpactStream
from lineage.graph.memory_store import InMemoryStore
from lineage.graph.possible_flows import uncertain_stores
from lineage.graph.questions import GraphStore, Question
from lineage.graph.reach import Effect, Reach, Route
from lineage.graph.tag_stops import stops_at
from lineage.graph.walk import Walk
from lineage.models import Accounts, Category, Dataset, Relationship, Tag, TagStop
from lineage.models.statements import compiled
from lineage.store.text import tag_name

_FEW = 2000  # up to this many relationships, looking upstream of them is less work than following every tag


def tag_names(scope: Accounts = None, only: str | None = None) -> list[str]:
    """Lists the tags that are put on a column in scope, and those that flow into it or may do so.

    A name can itself be confidential. This reads only the database, so review works while Neo4j is down.
    """
    names = set(_tags(only).values_list("name", flat=True).distinct())
    if scope is None or not names:
        return sorted(names)
    runs = propagated_tags.propagated(names)
    known = {name for name, run in runs.items() if not run.columns.keys().isdisjoint(scope)}
    if unsure := names - known:
        known.update(Tag.objects.within(scope).filter(name__among=unsure).values_list("name", flat=True).distinct())
    walk = in_database()
    # To say that one tag is unknown takes an exact answer.
    followed = names - known - (propagated_tags.propagated(names - known, exact=True) if only else runs).keys()
    entering = (name for name in followed if follow_tag(Reach(walk), name, tag_starts(walk, name)).enters(scope))
    return sorted([*known, *entering])


def tagged_data(
    name: str, *, scope: Accounts = None, dataset: Dataset | None = None, column: str | None = None, limit: int = 2000
) -> Impact:
    """Returns every column, dataset and asset that holds the tag's data, and every job that uses it in any way."""
    walk = Walk.published(None, scope).unlimited()
    return _report(Reach(walk, scope), tag_name(name), dataset, column, limit).first(limit)


def tagged_items(
    name: str, *, scope: Accounts = None, dataset: Dataset | None = None, column: str | None = None
) -> ImpactStream:
    """Returns `tagged_data` with no limit, in bounded memory."""
    return _report(DiskReach(Walk.published(None, scope).unlimited(), scope), tag_name(name), dataset, column, None)


def tagged_onward(
    name: str, dataset: Dataset, column: str | None = None, *, scope: Accounts = None, limit: int = 2000
) -> Impact:
    """Returns where the tag's data goes from this dataset or column, wherever upstream it was tagged."""
    walk, name = Walk.published(None, scope).unlimited(), tag_name(name)
    only = walk.start(dataset, column)
    held = tags_reaching(walk, uncertain_stores(walk), [only], name).get(name, {})
    starts = [
        Route(max(vertex, only), Effect.VALUE, doubt=route.doubt)
        for vertex, route in held.items()
        if vertex.dataset == only.dataset and overlap(vertex.field, only.field)
    ]
    reach = follow_tag(Reach(walk, scope), name, starts, limit=limit)
    return ImpactStream(reach, scope, stops_at(walk, name, reach.stops, scope)).first(limit)


def touching_tag(relationships: QuerySet[Relationship], name: str | None = None) -> QuerySet[Relationship]:
    """Keeps the relationships with an end that has, or may have, this tag or any tag.

    The end of a table edge has the tags of all its columns. This reads only the database, so review works while Neo4j
    is down. For a named tag on many columns, the worker's last result may be used. Without a name, it is exact.
    """
    if not _tags(name).exists():
        return relationships.none()
    if name is not None and propagated_tags.propagated([tag_name(name)]):
        return propagated_tags.touching(relationships, [tag_name(name)])
    walk = in_database()
    ends = relationships.order_by().values_list("pk", "source", "source_column", "target", "target_column")
    rows = list(ends[: _FEW + 1])
    if len(rows) <= _FEW:
        walk.load(dataset for row in rows for dataset in (row[1], row[3]))
        asked = {walk.vertex(Vertex(*end)) for row in rows for end in (row[1:3], row[3:])}
        tagged = {
            vertex for routes in tags_reaching(walk, uncertain_stores(walk), asked, name).values() for vertex in routes
        }
    else:
        every = set(_tags(name).values_list("name", flat=True).distinct())
        if propagated_tags.propagated(every, exact=True).keys() == every:
            return propagated_tags.touching(relationships, every)
        tags = _tagged_columns(walk, _tags(name)).items()
        tagged = {
            vertex for tag, columns in tags for vertex in follow_tag(Reach(walk), tag, map(_start, columns)).vertices
        }
        names = list(walk.names({vertex.dataset for vertex in tagged}))
        rows = [*ends.filter(source__among=names), *ends.filter(target__among=names)]
        walk.load(dataset for row in rows for dataset in (row[1], row[3]))
    tagged = {vertex.whole_column for vertex in tagged}
    datasets = {vertex.dataset for vertex in tagged}

    def touches(source: Vertex, target: Vertex) -> bool:
        ends = (source, target) if target.column else (source,)
        whole = not source.column and source.dataset in datasets
        return whole or any(end in tagged or Vertex(end.dataset) in tagged for end in ends)

    found = [row[0] for row in rows if touches(walk.vertex(Vertex(*row[1:3])), walk.vertex(Vertex(*row[3:])))]
    return relationships.filter(pk__among=found)


def tags_reaching(
    walk: Walk, uncertain: Sequence[GraphStore], vertices: Collection[Vertex], name: str | None = None
) -> dict[str, dict[Vertex, Route]]:
    return Upstream(walk, uncertain, vertices).routes(_tags(name))


class Upstream:
    """The part of the graph from which values may come to some vertices."""

    def __init__(self, walk: Walk, uncertain: Sequence[GraphStore], vertices: Collection[Vertex]) -> None:
        edges = upstream_edges(walk.over([*walk.stores, *uncertain], None), vertices)
        self.walk = walk.over([InMemoryStore(edge for edge in edges if edge.published and not edge.is_nesting)], None)
        self.uncertain = [InMemoryStore(edge for edge in edges if not edge.published)]
        self.sources = {edge.source.dataset for edge in edges}
        self._wanted = {vertex.whole_column for vertex in vertices}

    def routes(self, tags: QuerySet[Any]) -> dict[str, dict[Vertex, Route]]:
        """Returns each tag's routes to the vertices, and to their datasets, columns and fields."""
        walk, wanted, datasets = self.walk, self._wanted, {vertex.dataset for vertex in self._wanted}
        tagged = _tagged_columns(walk, tags.filter(dataset__among=set(walk.names(datasets | self.sources))))
        return {
            tag: {
                vertex: route
                for vertex, route in follow_tag(Reach(walk), tag, map(_start, columns), self.uncertain).vertices.items()
                if vertex.dataset in datasets
                and (not vertex.column or vertex.whole_column in wanted or Vertex(vertex.dataset) in wanted)
            }
            for tag, columns in tagged.items()
        }


def follow_tag(
    reach: Reach,
    name: str,
    starts: Iterable[Route],
    uncertain: Sequence[GraphStore] | None = None,
    limit: int | None = None,
) -> Reach:
    """Finds the columns that a tag reaches or may reach. An edge that it does not pass still shows its job's use."""
    stops = dict(_stops(name))

    def passes(route: Route) -> bool:
        assert route.edge
        stop = None if route.edge.is_unmasked else stops.get(route.edge.relationship)
        if stop is not None:
            reach.stops.add(route.edge)
        return route.edge.category == Category.VALUE and not stop

    for start in (starts := list(starts)):
        reach.arrive(start)
    cross_nested_paths(reach, starts)
    question = Question.tag([relationship for relationship, holds in stops.items() if holds])
    follow(reach, question, uncertain_stores(reach.walk) if uncertain is None else uncertain, passes, limit)
    return reach


@compiled
def _stops(name: str) -> Iterable[tuple[int, bool]]:
    stops: Any = TagStop.objects.filter(name=name).with_status()
    rows: Iterable[tuple[int, bool]] = stops.order_by("holds").values_list("relationship", "holds")
    return rows


def in_database() -> Walk:
    """Returns a walk over the published graph that does not use Neo4j."""
    return Walk([EmbeddedStore()])


def tag_starts(walk: Walk, name: str) -> list[Route]:
    return [_start(seed) for seed in _tagged_columns(walk, _tags(name)).get(name, [])]


def _report(reach: Reach, name: str, dataset: Dataset | None, column: str | None, limit: int | None) -> ImpactStream:
    walk, scope, tags = reach.walk, reach.scope, _tags(name)
    if dataset:
        only = walk.start(dataset, column)
        tags = tags.filter(dataset__among=list(walk.names([only.dataset])))
        tags = tags.filter(column=only.column) if only.column else tags
        tags = tags.filter(field=only.field) if only.field else tags
    elif scope is not None and (run := propagated_tags.propagated([name], exact=True).get(name)):
        accounts = propagated_tags.feeding(run, scope)
        near = Q(dataset__account__in=accounts) | Q(dataset__merged_into__account__in=accounts)
        walk.hidden.update(Vertex(pk) for pk in tags.exclude(near).values_list("dataset", flat=True)[:1])
        tags = tags.filter(near)
    follow_tag(reach, name, map(_start, _tagged_columns(walk, tags).get(name, [])), limit=limit)
    return ImpactStream(reach, scope, stops_at(walk, name, reach.stops, scope))


def _tags(name: str | None) -> QuerySet[Tag]:
    return Tag.objects.all() if name is None else Tag.objects.filter(name=tag_name(name))


def _tagged_columns(walk: Walk, tags: QuerySet[Tag]) -> dict[str, list[Vertex]]:
    rows = list(tags.order_by("name", "pk").values_list("name", "dataset", "column", "field"))
    walk.load(dataset for _, dataset, *_ in rows)
    columns = defaultdict(list)
    for name, dataset, *column in rows:
        columns[name].append(Vertex(walk.node(dataset), *column))
    return dict(columns)


def _start(vertex: Vertex) -> Route:
    return Route(vertex, Effect.VALUE)
