"""Traces findings upstream to the columns at which their data enters the estate, since a tag flows on from there."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from django.db.models import BooleanField, ExpressionWrapper, Q

from lineage.analysis import field_paths
from lineage.analysis.report import Kind
from lineage.graph import Vertex
from lineage.models import Category
from lineage.models.field_links import FieldLink, links_of
from lineage.suggested_tags.findings import Node, possible_edges

_STATISTIC = Q(kind=Kind.AGGREGATION, revision__transformation__iregex=r"(count|distinct|sum|avg|mean|stddev)\w*\(")


class Input(NamedTuple):
    """A value edge into a column."""

    source: Vertex
    links: tuple[FieldLink, ...]
    relationship: int
    job: int
    account: str
    is_statistic: bool
    """A count or a sum is named after what it measures, and not after its source."""


class Step(NamedTuple):
    source: Vertex
    edge: Input
    is_copy: bool
    """The data is that of the source alone, although it may have been trimmed, cast or hashed."""


class Origin(NamedTuple):
    place: Vertex
    relationship: int | None
    """The edge by which the data leaves it."""
    accounts: frozenset[str]
    """Those of the jobs on the way."""


class Upstream:
    """The value edges that lead to some columns, from however far. It makes one query for each level."""

    def __init__(self, nodes: dict[int, Node], places: Iterable[Vertex]) -> None:
        self._inputs: dict[Vertex, list[Input]] = defaultdict(list)
        self._steps: dict[Vertex, list[Step]] = {}
        names = defaultdict(list)
        for dataset, node in nodes.items():
            names[node.pk].append(dataset)
        frontier = {place.whole_column for place in places}
        seen = set(frontier)
        while frontier:
            edges = possible_edges().filter(
                category=Category.VALUE,
                target__among=[name for node in {place.dataset for place in frontier} for name in names[node]],
            )
            rows = edges.values_list(
                *("target", "target_column", "source", "source_column", "revision__field_links", "kind"),
                *("pk", "job", "job__account", ExpressionWrapper(_STATISTIC, BooleanField())),
            )
            wanted, frontier = frontier, set()
            for target, target_column, source, source_column, links, kind, *edge in rows.iterator(chunk_size=5000):
                if source in nodes and (into := Vertex(nodes[target].pk, target_column)) in wanted:
                    frontier.add(start := Vertex(nodes[source].pk, source_column))
                    self._inputs[into].append(Input(start, links_of(links, kind), *edge))
            frontier -= seen
            seen |= frontier

    def origins(self, place: Vertex, dismissed: Collection[Vertex]) -> list[Origin]:
        """Follows copies upstream, but not past a dismissed place, or a column that is computed from several others."""
        reached = {place: Origin(place, None, frozenset())}
        queue, ends = [place], []
        for here in queue:
            copies = [step for step in self._into(here) if step.is_copy and here not in dismissed]
            ends += [] if copies else [reached[here]]
            for source, edge, _ in copies:
                if source not in reached:
                    reached[source] = Origin(source, edge.relationship, reached[here].accounts | {edge.account})
                    queue.append(source)
        return ends or [reached[min(reached)]]  # in a cycle that nothing feeds, any one column covers the others

    def feeding(self, place: Vertex) -> Iterator[Vertex]:
        """Yields every other place from which a tag would flow to this one."""
        seen, queue = {place}, [place]
        for here in queue:
            for source in {step.source for step in self._into(here)} - seen:
                seen.add(source)
                queue.append(source)
                yield source

    def _into(self, place: Vertex) -> list[Step]:
        if place not in self._steps:
            parts = [
                (edge.source._replace(field=carried[1]), edge, link)
                for edge in sorted(self._inputs.get(place.whole_column, ()))
                for link in edge.links
                if (carried := link.reversed().carrying(place.field))
            ]
            parts = [part for part in parts if part[0] != place]
            # The branches of a union have the same name, whereas the operands of a calculation differ.
            operands = {(edge.job, link.target, source[1:]) for source, edge, link in parts if not link.keeps_fields}
            counts = Counter(operand[:2] for operand in operands)
            self._steps[place] = [
                Step(source, edge, link.keeps_fields or (counts[edge.job, link.target] == 1 and not edge.is_statistic))
                for source, edge, link in parts
            ]
        return self._steps[place]


def enclosing(place: Vertex) -> list[Vertex]:
    """Returns the column and the fields that the place lies in, and the place itself."""
    path = field_paths.split(place.field)
    return [place._replace(field=field_paths.joined(path[:length])) for length in range(len(path) + 1)]


def is_covered(place: Vertex, upstream: Upstream, marked: Collection[Vertex]) -> bool:
    """Says whether a tag on one of the other marked places would reach this one."""
    around = (outer for source in (place, *upstream.feeding(place)) for outer in enclosing(source))
    return any(outer in marked and outer != place for outer in around)
