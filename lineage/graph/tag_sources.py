"""Finds every tagged dataset from which a tag comes to some columns. It reads the database alone."""

from collections import defaultdict
from collections.abc import Collection

from lineage.graph.edges import Vertex
from lineage.graph.possible_flows import uncertain_stores
from lineage.graph.reach import Reach, Route
from lineage.graph.tags import Upstream, follow_tag, in_database, tag_starts


def tag_sources(name: str, places: Collection[Vertex]) -> dict[Vertex, list[int]]:
    """The places are nodes' columns. One without a column stands for any column of its dataset."""
    walk = in_database()
    walk.load(place.dataset for place in places)
    upstream = Upstream(walk, uncertain_stores(walk), places)
    starts: dict[int, list[Route]] = defaultdict(list)
    for start in tag_starts(walk, name):
        if start.vertex.dataset in upstream.sources:
            starts[start.vertex.dataset].append(start)
    sources: dict[Vertex, list[int]] = {place: [] for place in places}
    for dataset, routes in starts.items():
        reach = follow_tag(Reach(upstream.walk), name, routes, upstream.uncertain)
        for place in {vertex.whole_column for vertex in reach.vertices} & sources.keys():
            sources[place].append(dataset)
    return sources
