"""Finds the columns that a copy of files takes along although it has no edge for them.

A copy has edges for the columns that were known when its job was analysed. A person, a run or a later scan of another
account may show more, in the source or in a folder above or below it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator

from lineage.graph.edges import Doubt, GraphEdge, Vertex
from lineage.graph.walk import Walk
from lineage.models import Category, Column, Relationship, Status
from lineage.store.folders import nested_with


def steps(walk: Walk, copies: Collection[GraphEdge]) -> Iterator[GraphEdge]:
    """`copies` are table edges. A column whose edge a steward has rejected gives no step."""
    if not copies:
        return
    sources = {copy.source.dataset for copy in copies}
    held, carried = _held_columns(walk, sources), defaultdict(set)
    edges = Relationship.objects.filter(source__among=sources, job__among={copy.job for copy in copies})
    values = edges.filter(category=Category.VALUE).exclude(status=Status.RETIRED)
    for job, source, target, column in values.values_list("job", "source", "target", "source_column"):
        carried[job, source, target].add(column)
    for copy in copies:
        step, source = copy._replace(category=Category.VALUE.value, doubt=Doubt.COPIED_FILES.value), copy.source.dataset
        for column in sorted(held[source] - carried[copy.job, source, copy.target.dataset]):
            yield step._replace(source=Vertex(source, column))


def _held_columns(walk: Walk, sources: Collection[int]) -> dict[int, set[str]]:
    """Returns the columns that are named in each source, and in the datasets whose files are nested with its own."""
    walk.preload(sources)
    holders = defaultdict(set, nested_with(walk.datasets[source] for source in sources))
    for source in sources:
        for name in walk.names([source]):
            holders[name].add(source)
    held = defaultdict(set)
    for dataset, column in Column.objects.filter(dataset__among=holders).values_list("dataset", "name"):
        for source in holders[dataset]:
            held[source].add(column)
    return held
