"""Keeps a walk's results in a temporary SQLite file, so that a CSV or a tag propagation of any size fits in memory."""

from __future__ import annotations

import marshal
import sqlite3
import weakref
from collections.abc import Iterator
from typing import Any

from lineage.graph.edges import GraphEdge, GraphUnavailable, Vertex
from lineage.graph.reach import Effect, Reach, Route, Subject
from lineage.graph.walk import Walk
from lineage.models import Scope

BATCH = 1000

# A job is a subject under its negated id.
_SCHEMA = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -4000; PRAGMA temp_store = FILE;
CREATE TABLE place (dataset, name, rank, PRIMARY KEY (dataset, name)) WITHOUT ROWID;
CREATE TABLE seen (dataset, name, PRIMARY KEY (dataset, name)) WITHOUT ROWID;
CREATE TABLE trail (id INTEGER PRIMARY KEY, level, dataset, name, hop, UNIQUE (level, dataset, name));
CREATE TABLE best (id INTEGER PRIMARY KEY, dataset, name, rank, depth, hop, UNIQUE (dataset, name));
CREATE INDEX nearest ON best (depth);
BEGIN;
"""
_IMPROVES = "WHERE excluded.rank < rank"
_ENTER = f"INSERT INTO place VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET rank = excluded.rank {_IMPROVES}"
_NOTE = f"""
INSERT INTO best VALUES (NULL, ?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET rank = excluded.rank, depth = excluded.depth, hop = excluded.hop {_IMPROVES}
"""


class DiskReach(Reach):
    """Yields everything in batches, between which the walk drops the datasets that it has loaded."""

    def __init__(self, walk: Walk, scope: Scope = None) -> None:
        super().__init__(walk, scope)
        self._level = 0
        # Without a name, SQLite makes a file that only this process can reach, and that goes when it does.
        self._file = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._file.executescript(_SCHEMA)
        weakref.finalize(self, self._file.close)

    def begin(self, hop: Route) -> None:
        self._run("INSERT OR REPLACE INTO trail VALUES (NULL, ?, ?, ?, ?)", self._level, *hop.place, _packed(hop))

    def enter(self, hop: Route) -> bool:
        if entered := self._run(_ENTER, *hop.place, hop.rank).rowcount > 0:
            self.begin(hop)
        return entered

    def first_sight(self, place: Vertex) -> bool:
        """Returns True the first time that it is called for a vertex, and False afterwards."""
        return self._run("INSERT OR IGNORE INTO seen VALUES (?, ?)", *place).rowcount > 0

    def frontiers(self) -> Iterator[dict[Vertex, Route]]:
        while self._run("SELECT 1 FROM trail WHERE level = ? LIMIT 1", level := self._level).fetchall():
            self._level += 1
            yield from self._frontiers("dataset, name", f"level = {level}")

    def visited(self) -> Iterator[dict[Vertex, Route]]:
        return self._frontiers("id, level", f"level < {self._level}")

    def note(self, subject: Subject, hop: Route) -> None:
        name = subject if isinstance(subject, Vertex) else (-subject, "")
        self._run(_NOTE, *name, hop.rank, hop.depth, _packed(hop))

    def _frontiers(self, order: str, condition: str) -> Iterator[dict[Vertex, Route]]:
        for rows in self._pages(order, "id, hop", "trail", condition):
            hops = [_unpacked(hop, key) for _, _, key, hop in rows]
            self._learn([hop.place.dataset for hop, _ in hops])
            # Of the hop before, only the key is needed, to write this one again.
            yield {hop.place: hop._replace(before=hop._replace(key=before)) for hop, before in hops}

    def _nearest(self, possible: bool) -> Iterator[list[tuple[Subject, Route]]]:
        for rows in self._pages("depth, id", "dataset, name, hop", "best", f"rank {'>' if possible else '<='} 1"):
            last = [_unpacked(row[4]) for row in rows]
            known: dict[int, tuple[Route, int]] = {}
            found = last
            while wanted := {before for _, before in found if before} - known.keys():
                query = "SELECT id, hop FROM trail WHERE id IN (SELECT value FROM json_each(?))"
                earlier = {key: _unpacked(hop) for key, hop in self._run(query, str(list(wanted)))}
                known |= earlier
                found = list(earlier.values())
            linked: dict[int, Route] = {}
            for key, (hop, before) in sorted(known.items()):  # a hop is written after the one before it
                linked[key] = hop._replace(before=linked.get(before))
            hops = [hop._replace(before=linked.get(before)) for hop, before in last]
            self._learn([end.dataset for hop in (*hops, *linked.values()) for end in _ends(hop)])
            yield [(Vertex(*row[2:4]) if row[2] > 0 else -row[2], hop) for row, hop in zip(rows, hops, strict=True)]

    def _learn(self, datasets: list[int]) -> None:
        self.walk.forget()
        self.walk.learn(datasets)

    def _pages(self, key: str, rest: str, table: str, condition: str = "1") -> Iterator[list[Any]]:
        """Yields the rows in the order of a two-column key. No cursor stays open, since the tables grow meanwhile."""
        query = f"SELECT {key}, {rest} FROM {table} WHERE {condition} AND ({key}) > (?, ?) ORDER BY {key} LIMIT ?"
        after = (-1, -1)
        while rows := self._run(query, *after, BATCH).fetchall():
            after = rows[-1][:2]
            yield rows

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._file.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise GraphUnavailable(f"The server cannot keep this answer in its temporary folder: {error}.") from error


def _ends(hop: Route) -> tuple[Vertex, ...]:
    return hop.arc.ends(True) if hop.arc else (hop.place,)


def _packed(hop: Route) -> bytes:
    arc = hop.arc and (*hop.arc[:5], *hop.arc.source, *hop.arc.target, hop.arc.doubt, hop.arc.gap)
    return marshal.dumps((*hop.place, hop.effect.value, hop.depth, arc, hop.doubt, hop.before.key if hop.before else 0))


def _unpacked(packed: bytes, key: int = 0) -> tuple[Route, int]:
    """Returns the route without its earlier part, and the key of that part."""
    dataset, column, effect, depth, arc, doubt, before = marshal.loads(packed)
    return Route(
        Vertex(dataset, column), Effect(effect), depth, arc and GraphEdge.of(arc, *arc[-2:]), None, doubt, key
    ), before
