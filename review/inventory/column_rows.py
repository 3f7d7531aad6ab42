"""Lists a dataset's columns and their fields for its page, each with its sources and tags."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from lineage import graph
from lineage.analysis.field_paths import dotted
from lineage.analysis.report import Json
from lineage.models import Accounts, Category, Column, Dataset, Relationship, Status
from lineage.models.statements import compiled
from lineage.store.fields import fields_of
from lineage.store.identity import node_id
from review.inventory.datasets_api import columns_of
from review.models import User
from review.web.visibility import visible_to


class Row(NamedTuple):
    column: Column
    field: str
    type: str
    sources: list[Json]
    tags: list[graph.ColumnTag]
    recent_use: graph.Use | None

    @property
    def name(self) -> str:
        return dotted(self.column.name, self.field)


def column_rows(
    node: Dataset, user: User, tags: Mapping[graph.Vertex, list[graph.ColumnTag]], uses: graph.RecentUse
) -> Iterator[Row]:
    sources, fields = _sources(node, user), fields_of(node, user.scope)
    for column in columns_of(node, user):
        held = defaultdict(list)
        for tag in tags.get(graph.Vertex(node.pk, column.name), ()):
            held[tag.field or ""].append(tag)
        types = {"": column.type, **fields.get(column.name, {})}
        for field in dict.fromkeys([*types, *held]):
            use = None if field else uses.of(node, column.name)
            yield Row(column, field, types.get(field) or "", sources[column.name, field], held[field], use)


def _sources(node: Dataset, user: User) -> dict[tuple[str, str], list[Json]]:
    """Returns the value edges into each column and field."""
    sources = defaultdict(list)
    for edge in _value_edges(node_id(node), scope=user.scope):
        shown = visible_to(edge.to_json(), user)
        for pair in shown["field_pairs"] or [{"source": None, "target": None}]:
            source = shown["source"] | {"field": pair["source"]}
            sources[edge.target_column, pair["target"] or ""].append(shown | {"source": source})
    return sources


@compiled
def _value_edges(node: int, *, scope: Accounts) -> Iterable[Relationship]:
    edges = Relationship.objects.within(scope).filter(
        category=Category.VALUE, status__in=[Status.CONFIRMED, Status.PENDING]
    )
    return edges.filter(target__in=Dataset.objects.names_of(node)).shown().defer("job__definition").order_by("pk")
