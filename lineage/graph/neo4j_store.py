"""Stores the graph in Neo4j, in the schema that docs/reference/graph.md describes."""

import os
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import neo4j
from neo4j.exceptions import AuthError, DriverError, Neo4jError

from lineage.graph import neo4j_reading, neo4j_writing
from lineage.graph.edges import Frontier, GraphEdge, GraphUnavailable, Vertex
from lineage.graph.embedded_store import EmbeddedStore
from lineage.graph.neo4j_writing import Batch, key_of, microseconds
from lineage.graph.questions import Question, Subgraph
from lineage.models import Accounts

_TIMEOUT = 60  # seconds for one transaction
_MOST_LEVELS = 1000  # of one answer. Cypher has no loop without a bound


class Mark(NamedTuple):
    """What each batch writes: its own random id, the previous batch's, and an outbox entry that it covers."""

    current: str
    previous: str
    entry: int | None


class Neo4jStore:
    def __init__(self, url: str, expected: str | None = None) -> None:
        self._url, self._expected = url, expected

    def expecting(self, mark: str) -> "Neo4jStore":
        """Returns a store whose reads check for this mark. Where Neo4j has another, the database answers instead."""
        return Neo4jStore(self._url, mark)

    def answer(self, question: Question, starts: Collection[Vertex], depth: int | None, most: int) -> Subgraph:
        shape = question.downstream, question.at is not None, question.scope is not None, question.whole_datasets
        found = self._read(
            neo4j_reading.answer(*shape),
            # Neo4j plans a query again for a much longer list, unless that is inside a map.
            starts={"keys": [key_of(*start[:2]) for start in starts]},
            categories=question.categories,
            followed=question.followed,
            stops=list(question.stops),
            at=microseconds(question.at),
            scope=list(question.scope or ()),
            depth=depth or _MOST_LEVELS,
            most=most,
        )
        if found is None:
            return EmbeddedStore().answer(question, starts, depth, most)
        keys, rows = found
        places = (key.partition(":") for key in keys)
        return Subgraph([Vertex(int(dataset), column) for dataset, _, column in places], [*map(GraphEdge.of, rows)])

    def edges(self, frontier: Frontier, limit: int | None) -> list[GraphEdge]:
        shape = frontier.downstream, frontier.at is not None, frontier.scope is not None, limit is not None
        rows = self._step(neo4j_reading.edges(*shape), frontier, limit=limit, scope=list(frontier.scope or ()))
        return EmbeddedStore().edges(frontier, limit) if rows is None else sorted(map(GraphEdge.of, rows))

    def degrees(self, frontier: Frontier, scope: Accounts) -> dict[Vertex, int]:
        query = neo4j_reading.degrees(frontier.downstream, frontier.at is not None)
        rows = self._step(query, frontier, scope=None if scope is None else list(scope))
        if rows is None:
            return EmbeddedStore().degrees(frontier, scope)
        return {Vertex(dataset, column): count for dataset, column, count in rows}

    def mark(self) -> Mark | None:
        with self._session() as session:
            found = session.run("MATCH (m:Mark) RETURN m.current, m.previous, m.entry").values()
        return Mark(*found[0]) if found else None

    def copy(self, batch: Batch, previous: str, entry: int | None) -> str:
        """Writes the batch in one transaction, and returns the new mark."""
        mark, statements = Mark(secrets.token_hex(16), previous, entry), neo4j_writing.statements(batch)
        with self._session() as session, session.begin_transaction(timeout=_TIMEOUT) as transaction:
            # First, so that its lock keeps this batch behind one whose writer died while Neo4j was committing it.
            transaction.run("MERGE (m:Mark) SET m = $mark", mark=mark._asdict())
            for statement, rows in statements:
                if rows:
                    transaction.run(statement, rows=rows)
        return mark.current

    def publications(self, after: int, up_to: int | None) -> list[int]:
        query = "MATCH ()-[e:FEEDS]->() WHERE $after < e.publication <= $up_to RETURN collect(e.publication)"
        with self._session() as session:
            ids: list[int] = session.run(query, after=after, up_to=up_to or 2**63 - 1).value()[0]
        return ids

    def prepare(self) -> None:
        self._run(*neo4j_writing.SCHEMA)

    def clear(self) -> None:
        self._run(*neo4j_writing.CLEAR)

    def sweep(self) -> None:
        """Deletes what no publication accounts for."""
        self._run(*neo4j_writing.SWEEP)

    def _step(self, query: str, frontier: Frontier, **parameters: Any) -> list[Any] | None:
        return self._read(
            query,
            keys=[key_of(*vertex[:2]) for vertex in frontier.vertices],
            datasets=list(frontier.datasets),
            categories=[str(category) for category in frontier.categories],
            at=microseconds(frontier.at),
            **parameters,
        )

    def _read(self, query: str, **parameters: Any) -> list[Any] | None:
        marked = neo4j.Query(neo4j_reading.with_marks(query), timeout=_TIMEOUT)
        with self._session() as session:
            [(found, marks)] = session.run(marked, parameters).values()
        return list(found) if self._expected is None or self._expected in marks else None

    def _run(self, *statements: str) -> None:
        with self._session() as session:
            for statement in statements:
                session.run(statement).consume()

    @contextmanager
    def _session(self) -> Iterator[neo4j.Session]:
        parts = urlsplit(self._url)
        where = f"Neo4j at {parts.netloc.rpartition('@')[2]}"
        try:
            with _driver(self._url, os.getpid()).session(database=parts.path.strip("/") or "neo4j") as session:
                yield session
        except AuthError:
            raise GraphUnavailable(f"{where} refused the user or password in HEADWATER_NEO4J_URL.") from None
        except Neo4jError as error:
            raise GraphUnavailable(f"{where} answered with the error {error.code}.") from error
        except (DriverError, OSError) as error:
            raise GraphUnavailable(f"{where} cannot be reached. Decisions are kept until it is back.") from error


@lru_cache(maxsize=4)
def _driver(url: str, process: int) -> neo4j.Driver:
    """Returns one driver for each process, since connections do not survive a fork."""
    parts = urlsplit(url)
    return neo4j.GraphDatabase.driver(
        f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}",
        auth=(unquote(parts.username), unquote(parts.password or "")) if parts.username else None,
        connection_timeout=3,
        connection_acquisition_timeout=5,
        liveness_check_timeout=0.5,
        telemetry_disabled=True,
        notifications_min_severity="OFF",
    )
