"""Finds every tagged dataset from which a tag comes to some columns. It reads the database alone."""

from collections import defaultdict
from collections.abc import Collection

from lineage.graph.data_flow import upstream_edges
from lineage.graph.edges import InMemoryStore, Vertex
from lineage.graph.possible_flows import uncertain_stores
from lineage.graph.reach import Reach, Route
from lineage.graph.tags import follow_tag, in_database, tag_starts


def tag_sources(name: str, places: Collection[Vertex]) -> dict[Vertex, list[int]]:
    """The places are nodes' columns. One without a column stands for any column of its dataset."""
    walk = in_database()
    walk.load(place.dataset for place in places)
    edges = upstream_edges(walk.over([*walk.stores, *uncertain_stores(walk)], None), places)
    upstream = walk.over([InMemoryStore(edge for edge in edges if edge.published and not edge.is_nesting)], None)
    doubtful = [InMemoryStore(edge for edge in edges if not edge.published)]
    feeding = {edge.source.dataset for edge in edges}
    starts: dict[int, list[Route]] = defaultdict(list)
    for start in tag_starts(walk, name):
        if start.vertex.dataset in feeding:
            starts[start.vertex.dataset].append(start)
    sources: dict[Vertex, list[int]] = {place: [] for place in places}
    for dataset, routes in starts.items():
        reached = {vertex.whole_column for vertex in follow_tag(Reach(upstream), name, routes, doubtful).vertices}
        for place in reached & sources.keys():
            sources[place].append(dataset)
    return sources
