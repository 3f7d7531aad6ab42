"""Reads the graph from the database's own tables, where no Neo4j is used. A question is one recursive query."""

from collections.abc import Collection
from typing import Any

from django.db import connection

from lineage.graph.edges import Doubt, Frontier, GraphEdge, Vertex
from lineage.graph.embedded_sql import Values, edge_columns, edge_joins, in_order, traversing
from lineage.graph.questions import Question, Subgraph
from lineage.models import Accounts
from lineage.models.statements import prepared_rows


class EmbeddedStore:
    def __init__(self, *, pending: bool = False) -> None:
        """With `pending`, it holds the edges that wait for review and are not published, in place of the others."""
        self.pending, self._doubt = pending, Doubt.PENDING.value if pending else ""

    def answer(self, question: Question, starts: Collection[Vertex], depth: int | None, most: int) -> Subgraph:
        limit = most + len(starts)
        rows = prepared_rows(*traversing(question, starts, depth, limit + 1, pending=self.pending))
        if len(rows) > limit:  # the last vertex may have more edges
            last = rows[-1][:2]
            rows = [row for row in rows if row[:2] != last]
        edges = {row[2]: row for row in rows if row[2]}.values()
        vertices = [Vertex(*vertex) for vertex in {row[:2] for row in rows}]
        return Subgraph(vertices, [GraphEdge.of(row[2:], self._doubt) for row in edges])

    def edges(self, frontier: Frontier, limit: int | None) -> list[GraphEdge]:
        tail = "ORDER BY 1" + ("" if limit is None else f" LIMIT {int(limit)}")
        return [GraphEdge.of(row, self._doubt) for row in self._rows(frontier, edge_columns(self.pending), tail)]

    def degrees(self, frontier: Frontier, scope: Accounts) -> dict[Vertex, int]:
        near = "source" if frontier.downstream else "target"
        counts: dict[Vertex, int] = {}
        columns = f"r.{near}_id AS near_id, r.{near}_column AS near_column, j.account"
        for dataset, column, account, count in self._rows(frontier, columns, "GROUP BY 1, 2, 3", ", count(*)"):
            if scope is None or account in scope:
                counts[Vertex(dataset, column)] = counts.get(Vertex(dataset, column), 0) + count
        return counts

    def _rows(self, frontier: Frontier, columns: str, tail: str, totals: str = "") -> list[Any]:
        near = "source" if frontier.downstream else "target"
        starts = {
            f"r.{near}_id = f.dataset AND r.{near}_column = f.name": frontier.vertices,
            f"r.{near}_id = f.dataset": [Vertex(dataset) for dataset in frontier.datasets],
        }
        values, selects = Values(), []
        for start, vertices in starts.items():
            if vertices:
                condition = f"{start} AND r.category IN {values.texts(frontier.categories)}"
                joins = edge_joins(condition, frontier.at, values, self.pending)
                selects.append(f"SELECT {columns} FROM ({values.vertices(vertices)}) f {in_order(joins)}")
        if not selects:
            return []
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT *{totals} FROM ({' UNION ALL '.join(selects)}) found {tail}", values)
            return list(cursor.fetchall())
