"""Holds edges in memory: those that a check proposes, and those that another store has answered with."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from lineage.graph.edges import Frontier, GraphEdge, Vertex
from lineage.graph.questions import GraphStore, Question, Subgraph


class EdgeIndex:
    """Finds edges by their near end, in one direction."""

    def __init__(self, downstream: bool) -> None:
        self._downstream = downstream
        self._near: dict[int, dict[str, dict[GraphEdge, None]]] = defaultdict(lambda: defaultdict(dict))

    def add(self, edges: Iterable[GraphEdge]) -> None:
        for edge in edges:
            near = edge.source if self._downstream else edge.target
            self._near[near.dataset][near.column][edge] = None

    def edges(self, frontier: Frontier) -> list[GraphEdge]:
        """Returns them in no order. A step that is no edge and starts at no column leads on from every column."""
        whole = set(frontier.datasets) & self._near.keys()
        found = [edge for dataset in whole for edges in self._near[dataset].values() for edge in edges]
        columns = defaultdict(set)
        for dataset, column, _ in frontier.vertices:
            if dataset in self._near and dataset not in whole:
                columns[dataset].add(column)
        for dataset, names in columns.items():
            near = self._near[dataset]
            found += [edge for name in names for edge in near.get(name, ())]
            if "" not in names:
                found += [edge for edge in near.get("", ()) if not edge.is_explicit]
        return [edge for edge in found if edge.category in frontier.categories]


class InMemoryStore(GraphStore):
    def __init__(self, edges: Iterable[GraphEdge]) -> None:
        self._edges = list(edges)
        self._indexes: dict[bool, EdgeIndex] = {}

    def answer(self, question: Question, starts: Collection[Vertex], depth: int | None, most: int) -> Subgraph:
        """All that it holds costs no more than a part."""
        return Subgraph(None, [edge for edge in self._edges if edge.category in question.categories])

    def edges(self, frontier: Frontier, limit: int | None) -> list[GraphEdge]:
        if frontier.downstream not in self._indexes:
            self._indexes[frontier.downstream] = EdgeIndex(frontier.downstream)
            self._indexes[frontier.downstream].add(self._edges)
        return sorted(self._indexes[frontier.downstream].edges(frontier))[:limit]
