"""Builds the SQL with which the embedded store traverses the graph, on SQLite and on PostgreSQL."""

import json
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection

from lineage.graph.edges import Vertex
from lineage.graph.questions import Question
from lineage.models import Status
from lineage.models.base import id_array

Join = tuple[str, str, str]
"""A table, its alias, and the condition on which it is joined."""
_JOB = ("job", "j", "j.id = r.job_id")


class _Step(NamedTuple):
    """One way to go on from the vertex `f`."""

    next_vertex: str
    joins: str
    condition: str


class Values(dict[str, Any]):
    """A statement's parameters. Each method adds some, and returns the SQL that stands for them."""

    def one(self, value: Any) -> str:
        self[name := f"v{len(self)}"] = value
        return f"%({name})s"

    def texts(self, texts: Iterable[str]) -> str:
        return f"({', '.join(self.one(str(text)) for text in texts) or 'NULL'})"

    def vertices(self, vertices: Collection[Vertex]) -> str:
        """They take no more parameters for being many."""
        if connection.vendor == "sqlite":
            given = self.one(json.dumps([vertex[:2] for vertex in vertices]))
            parts = "json_extract(value, '$[0]') AS dataset, json_extract(value, '$[1]') AS name"
            return f"SELECT {parts} FROM json_each({given})"
        datasets, names = id_array(one.dataset for one in vertices), [one.column for one in vertices]
        return f"SELECT * FROM unnest({self.one(datasets)}::bigint[], {self.one(names)}::text[]) v (dataset, name)"

    def standing(self, alias: str, at: datetime | None) -> str:
        if at is None:
            return f"{alias}.until IS NULL"
        moment = self.one(connection.ops.adapt_datetimefield_value(at))
        return f"{alias}.since <= {moment} AND ({alias}.until IS NULL OR {alias}.until > {moment})"


def edge_columns(pending: bool) -> str:
    ends = "r.source_id, r.source_column, r.target_id, r.target_column"
    return f"r.id, {'r' if pending else 'p'}.revision_id, r.job_id, j.account, r.category, {ends}"


def edge_joins(condition: str, at: datetime | None, values: Values, pending: bool) -> list[Join]:
    """Joins the relationships that meet the condition and are published at that moment, or else are only pending."""
    if pending:
        # Adding nothing to the status keeps the planner off the index of all that is pending.
        waits = f"r.status || '' = {values.one(Status.PENDING.value)} AND r.prior_id IS NULL"
        return [("relationship", "r", f"{condition} AND {waits}"), _JOB]
    published = ("publication", "p", f"p.relationship_id = r.id AND {values.standing('p', at)}")
    return [("relationship", "r", condition), published, _JOB]


def in_order(joins: list[Join]) -> str:
    """Joins the tables in exactly this order.

    Left to choose, a planner with a wrong estimate reads every edge for each vertex of the frontier.
    """
    if connection.vendor == "sqlite":
        return " ".join(f"CROSS JOIN lineage_{table} {alias} ON {condition}" for table, alias, condition in joins)
    return " ".join(
        f"CROSS JOIN LATERAL (SELECT * FROM lineage_{table} {alias} WHERE {condition} OFFSET 0) {alias}"
        for table, alias, condition in joins
    )


def traversing(
    question: Question, starts: Collection[Vertex], depth: int | None, limit: int, *, pending: bool
) -> tuple[str, Values]:
    """Selects the vertices nearest first, each with its edges in consecutive rows, or in one row with nulls for none.

    UNION keeps a vertex from being visited twice, so the level counts only where there is a depth to stop at. Both
    databases recurse no further than the limit needs.
    """
    values, near = Values(), "source" if question.downstream else "target"
    at_vertex = [f"r.{near}_id = f.dataset AND r.{near}_column = f.name"]
    if question.whole_datasets:  # an OR would leave the index unused
        at_vertex.append(f"f.name = '' AND r.{near}_id = f.dataset AND r.{near}_column <> ''")
    steps = [_by_edge(question, condition, depth, values, pending) for condition in at_vertex]
    for known, other in (("alias", "into"), ("into", "alias")):
        merged = f"m.{known}_id = f.dataset AND {values.standing('m', question.at)}"
        steps.append(_Step(f"m.{other}_id, f.name, f.level", in_order([("merge", "m", merged)]), "TRUE"))
    kept = f"r.category IN {values.texts(question.categories)}"
    edges = [in_order(edge_joins(f"{one} AND {kept}", question.at, values, pending)) for one in at_vertex]
    if connection.vendor == "sqlite":
        published = None if pending else values.standing("p", question.at)
        onward, rows = _without_lateral(steps, edges, published, limit)
    else:
        onward, rows = _with_lateral(steps, edges, pending)
    first = f"SELECT dataset, name, 1 FROM ({values.vertices(starts)}) given"
    reached = f"WITH RECURSIVE reached (dataset, name, level) AS ({first} UNION {onward})"
    return f"{reached} {rows} LIMIT {values.one(limit)}", values


def _with_lateral(steps: list[_Step], edges: list[str], pending: bool) -> tuple[str, str]:
    """PostgreSQL lets a recursion name itself only once."""
    onward = " UNION ALL ".join(f"SELECT {to} FROM (SELECT) one {joins} WHERE {on}" for to, joins, on in steps)
    own = " UNION ALL ".join(f"SELECT {edge_columns(pending)} FROM (SELECT) one {joins}" for joins in edges)
    return (
        f"SELECT onward.* FROM reached f CROSS JOIN LATERAL ({onward}) onward",
        f"SELECT f.dataset, f.name, e.* FROM reached f LEFT JOIN LATERAL ({own} OFFSET 0) e ON TRUE",
    )


def _without_lateral(steps: list[_Step], edges: list[str], published: str | None, limit: int) -> tuple[str, str]:
    """`published` is the condition on an edge's publication, or None for pending edges."""
    onward = " UNION ".join(f"SELECT {to} FROM reached f {joins} WHERE {on}" for to, joins, on in steps)
    ids = " UNION ALL ".join(f"SELECT r.id FROM (SELECT 1) {joins}" for joins in edges)
    publication = f"LEFT JOIN lineage_publication p ON p.relationship_id = r.id AND {published}" if published else ""
    return (
        f"{onward} LIMIT {int(limit)}",
        f"""SELECT f.dataset, f.name, {edge_columns(not published)} FROM reached f
        LEFT JOIN lineage_relationship r ON r.id IN ({ids}) {publication} LEFT JOIN lineage_job j ON j.id = r.job_id""",
    )


def _by_edge(question: Question, at_vertex: str, depth: int | None, values: Values, pending: bool) -> _Step:
    far = "target" if question.downstream else "source"
    leading = f"{at_vertex} AND r.category IN {values.texts(question.followed)}"
    if question.stops:
        leading += f" AND r.id NOT IN ({', '.join(map(str, map(int, question.stops)))})"
    if pending:  # the next pending edge may lie beyond confirmed ones
        live = f"r.status || '' IN {values.texts([Status.PENDING, Status.CONFIRMED])}"
        joins = [("relationship", "r", f"{leading} AND {live}"), _JOB]
    else:
        joins = edge_joins(leading, question.at, values, pending)
    conditions = ["TRUE" if depth is None else f"f.level < {int(depth)}"]
    if question.scope is None:
        joins.remove(_JOB)
    else:
        conditions.append(f"j.account IN {values.texts(question.scope)}")
    level = "f.level" if depth is None else "f.level + 1"
    return _Step(f"r.{far}_id, r.{far}_column, {level}", in_order(joins), " AND ".join(conditions))
