"""Defines the questions that a graph store answers whole: a traversal, an impact, and where a tag goes or comes from.

The store does the traversing, and returns the part of the graph that it has reached. The walk then chooses among the
routes in that part, by rules that are the same for every store.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

from lineage.graph.edges import Frontier, GraphEdge, Vertex
from lineage.models import Accounts, Category

EVERY = tuple(Category.values)
VALUE = (Category.VALUE.value,)
TABLE = (Category.TABLE.value,)


@dataclass(frozen=True, slots=True)
class Question:
    downstream: bool
    categories: tuple[str, ...]
    """Those of the edges in the answer."""
    followed: tuple[str, ...]
    """Those of the edges that lead on."""
    whole_datasets: bool = True
    """A vertex without a column stands for its dataset with all its columns."""
    tracks_fields: bool = True
    stops: frozenset[int] = frozenset()
    """Relationships that do not lead on."""
    at: datetime | None = None
    scope: frozenset[str] | None = None
    """Only the edges of these accounts' jobs lead on. Of the others, a store need return only one for each vertex."""

    @classmethod
    def traversal(cls, start: Vertex, downstream: bool) -> Question:
        """Follows value edges from a column, and table edges from a dataset."""
        categories = VALUE if start.column else TABLE
        return cls(downstream, categories, categories, whole_datasets=False)

    @classmethod
    def impact(cls) -> Question:
        return cls(True, EVERY, EVERY)

    @classmethod
    def tag(cls, stops: Collection[int] = ()) -> Question:
        """Follows values downstream. The other edges show which jobs use them."""
        return cls(True, EVERY, VALUE, stops=frozenset(stops))

    @classmethod
    def tag_sources(cls) -> Question:
        return cls(False, VALUE, VALUE, tracks_fields=False)

    def in_scope(self, edges: Collection[GraphEdge]) -> Collection[GraphEdge]:
        return edges if self.scope is None else [edge for edge in edges if edge.account in self.scope]

    def leading_on(self, edges: Collection[GraphEdge]) -> list[GraphEdge]:
        return [edge for edge in edges if edge.category in self.followed and edge.relationship not in self.stops]

    def far_ends(self, edges: Collection[GraphEdge]) -> list[Vertex]:
        return [edge.target for edge in edges] if self.downstream else [edge.source for edge in edges]


class Subgraph(NamedTuple):
    """Vertices under the names that edges give them, with all the edges that lead on from each."""

    vertices: Collection[Vertex] | None
    """None stands for all that there are."""
    edges: Collection[GraphEdge]


class GraphStore(Protocol):
    def answer(self, question: Question, starts: Collection[Vertex], depth: int | None, most: int) -> Subgraph:
        """Traverses from the starts for `depth` edges, or to the end, nearest first, and through aliases too.

        It stops before the first vertex, or the first level, that would take it past about `most` edges.
        """

    def edges(self, frontier: Frontier, limit: int | None) -> list[GraphEdge]:
        """Returns the first `limit` edges one step away, ordered by relationship."""

    def degrees(self, frontier: Frontier, scope: Accounts) -> dict[Vertex, int]:
        """Counts the edges at each vertex whose jobs are in scope."""
        counts: dict[Vertex, int] = {}
        for edge in self.edges(frontier, None):
            near = edge.ends(frontier.downstream)[0]
            counts[near] = counts.get(near, 0) + (scope is None or edge.account in scope)
        return counts
