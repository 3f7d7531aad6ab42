"""Collects the clues to personal data in the whole store, each at the column or field where it shows."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import NamedTuple

from django.db.models import Count, QuerySet

from lineage.graph import Vertex
from lineage.models import Access, Category, Column, Dataset, Relationship, Status
from lineage.models.field_links import links_of
from lineage.store.text import column_name
from lineage.suggested_tags.personal_data import Clue, Described, clues_in_field, clues_in_table
from lineage.suggested_tags.usage import WORTH_READING, clues_in_use


class Finding(NamedTuple):
    place: Vertex
    clue: Clue
    relationship: int | None = None
    accounts: frozenset[str] = frozenset()
    """A reader needs all of these to see the clue's text."""


class Node(NamedTuple):
    pk: int
    name: str
    account: str


def nodes_by_dataset() -> dict[int, Node]:
    """Maps every dataset to the one that stands for it in the graph."""
    rows = list(Dataset.objects.values_list("pk", "name", "account", "merged_into"))
    own = {pk: Node(pk, name, account) for pk, name, account, _ in rows}
    return {pk: own[into or pk] for pk, _, _, into in rows}


def possible_edges() -> QuerySet[Relationship]:
    """Those that are confirmed, or may yet be."""
    return Relationship.objects.filter(status__in=[Status.PENDING, Status.CONFIRMED]).exclude(source_column="")


def in_schemas(nodes: dict[int, Node]) -> Iterator[Finding]:

    columns = Column.objects.order_by("dataset", "name").values_list(
        "dataset", "dataset__account", "name", "type", "comment"
    )
    written = _written_types()
    for (dataset, account), rows in groupby(columns.iterator(chunk_size=5000), itemgetter(0, 1)):
        accounts = frozenset([account]) - {""}
        if node := nodes.get(dataset):
            typed = [Described(name, type or written.get((dataset, name), ""), text) for *_, name, type, text in rows]
            for column, field, clue in clues_in_table(node.name, typed):
                yield Finding(Vertex(node.pk, column, field), clue, accounts=accounts)


def _written_types() -> dict[tuple[int, str], str]:
    """The types that jobs give the columns of datasets which the catalog does not describe."""
    writes = Access.objects.filter(writes=True, current=True, dataset__catalogued=False).order_by("pk")
    rows = writes.values_list("dataset", "columns").iterator(chunk_size=500)
    return {(dataset, column_name(name)): type for dataset, columns in rows for name, type in columns if type}


def in_edge_fields(nodes: dict[int, Node]) -> Iterator[Finding]:
    """Judges the fields that only edges name, as in a dataset without a schema."""
    edges = possible_edges().filter(revision__field_links__isnull=False)
    ends = ("source", "source_column", "target", "target_column", "revision__field_links")
    named = set()
    for source, source_column, target, target_column, links in edges.values_list(*ends).iterator(chunk_size=5000):
        named |= {(source, source_column, link[0]) for link in links} | {
            (target, target_column, link[1]) for link in links
        }
    typed = set(Column.objects.filter(type__icontains="struct<").values_list("dataset", "name"))
    for dataset, column, field in sorted(named):
        if field and (dataset, column) not in typed and (node := nodes.get(dataset)):
            for clue in clues_in_field(node.name, column, field):
                yield Finding(Vertex(node.pk, column, field), clue)


def in_jobs(nodes: dict[int, Node]) -> Iterator[Finding]:
    edges = possible_edges().filter(
        category__in=[Category.VALUE, Category.FILTER], revision__transformation__iregex=WORTH_READING
    )
    rows = list(
        edges.order_by("pk").values_list(
            *("pk", "job", "job__name", "job__account", "source", "source_column", "target", "target_column", "kind"),
            *("revision__transformation", "revision__field_links"),
            named=True,
        )
    )
    result = attrgetter("job", "target", "target_column", "revision__transformation")
    inputs = Counter(map(result, rows))
    in_step = defaultdict(set)
    for row in rows:
        in_step[row.job, row.source, row.revision__transformation].add(row.source_column)
    columns = Column.objects.filter(dataset__among={row.source for row in rows})
    widths = dict(columns.values_list("dataset").annotate(Count("pk")))
    code = _code_of([row.pk for row in rows if "udf_" in row.revision__transformation])
    for row in rows:
        if not (node := nodes.get(row.source)):
            continue
        transformation = row.revision__transformation
        chosen = len(in_step[row.job, row.source, transformation]) < widths.get(row.source, 0)
        fields = {link.source for link in links_of(row.revision__field_links, row.kind)}
        for field in sorted(fields):
            name = field.rpartition(".")[2] or row.source_column
            alone = inputs[result(row)] == len(fields) == 1
            for clue in clues_in_use(
                name, row.target_column, transformation, code.get(row.pk, ""), alone=alone, chosen=chosen
            ):
                told = clue._replace(text=f"The job {row.job__name} {clue.text}")
                yield Finding(Vertex(node.pk, row.source_column, field), told, row.pk, frozenset([row.job__account]))


def _code_of(edges: list[int]) -> dict[int, str]:
    evidence = Relationship.objects.filter(pk__among=edges).values_list("pk", "revision__evidence")
    return {pk: "\n".join(quote.get("snippet", "") for quote in quotes) for pk, quotes in evidence.iterator()}
