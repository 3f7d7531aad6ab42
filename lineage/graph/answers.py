"""Keeps what the stores have answered to one question, so that a walk takes its steps in memory.

A store is asked again only when the walk comes to a vertex that its answers lack: past a limit, or by a step that the
store does not hold, such as a nested path or a gap. It then starts from everything that has been met meanwhile too.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from itertools import islice

from lineage.graph.edges import Frontier, GraphEdge, Vertex
from lineage.graph.memory_store import EdgeIndex
from lineage.graph.questions import GraphStore, Question, Subgraph


class _Held:
    """The answers of one store."""

    def __init__(self, question: Question) -> None:
        self._whole_datasets = question.whole_datasets
        self._vertices: set[Vertex] = set()
        self._has_all = False
        self.index = EdgeIndex(question.downstream)
        self.offered = 0
        """How many of the vertices that have been met it has been given."""

    def add(self, subgraph: Subgraph) -> None:
        self._has_all = subgraph.vertices is None
        self._vertices.update(subgraph.vertices or ())
        self.index.add(subgraph.edges)

    def lacking(self, vertices: Iterable[Vertex]) -> list[Vertex]:
        if self._has_all:
            return []
        held = self._vertices
        lacking = [vertex for vertex in vertices if vertex not in held]
        return [vertex for vertex in lacking if Vertex(vertex.dataset) not in held] if self._whole_datasets else lacking


class Answers:
    def __init__(self, question: Question) -> None:
        self._question = question
        self._held: dict[GraphStore, _Held] = defaultdict(lambda: _Held(question))
        self._met: dict[Vertex, None] = {}
        self.size = 0
        """The number of edges that it holds."""

    def edges(
        self,
        store: GraphStore,
        frontier: Frontier,
        depth: int | None,
        most: int,
        prepare: Callable[[Collection[Vertex], Collection[GraphEdge]], Iterable[Vertex]],
    ) -> list[GraphEdge] | None:
        """Returns the edges one step from the frontier, or None if they are too many for an answer of `most` edges.

        `prepare` is given each answer's starts and edges, and returns the vertices to which the walk may go on.
        """
        held = self._held[store]
        if lacking := held.lacking([*frontier.vertices, *map(Vertex, frontier.datasets)]):
            if len(lacking) > most // 4:  # the answer would end within a level or two
                return None
            met = held.lacking(islice(self._met, held.offered, None))[:most] if depth is None else []
            starts = dict.fromkeys([*lacking, *met])
            subgraph = store.answer(self._question, starts, depth, most)
            held.add(subgraph)
            self.size += len(subgraph.edges)
            held.offered = len(self._met)
            self._met.update(dict.fromkeys([*lacking, *prepare(starts, subgraph.edges)]))
            if held.lacking(lacking):
                return None
        return held.index.edges(frontier)
