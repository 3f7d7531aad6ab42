"""Dumps and restores SQLite while other processes use it."""

import json
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import starmap
from pathlib import Path
from typing import IO, Any

from django.db import connection
from django.db.models import Model

from appliance import tables
from appliance.backup.contents import LastId, Rows
from appliance.errors import Refusal

MEMBER = "database.sqlite3"
_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
# SQLite compares these as text, so each must be written exactly as Django writes it.
_FROM_POSTGRESQL: dict[str, Callable[[Any], object]] = {
    "BooleanField": lambda text: text == "t",
    "DateTimeField": lambda text: str(datetime.fromisoformat(text).astimezone(UTC).replace(tzinfo=None)),
    "FloatField": float,
    "JSONField": lambda text: json.dumps(json.loads(text)),
    "UUIDField": lambda text: text.replace("-", ""),
}


def dump(into: IO[bytes], scratch: Path) -> None:
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(scratch / MEMBER)])  # one snapshot, without what was deleted
    with connection.wrap_database_errors, closing(sqlite3.connect(scratch / MEMBER, isolation_level=None)) as copy:
        copy.execute("PRAGMA secure_delete = ON")
        for table in {*tables.all_names()} & {*tables.NOT_BACKED_UP}:
            copy.execute(f"DELETE FROM {table}")
    with open(scratch / MEMBER, "rb") as file:
        shutil.copyfileobj(file, into)


def load(dumped: IO[bytes], scratch: Path) -> None:
    with _unpacked(dumped, scratch) as copy:
        _replace_with(copy)


def read(dumped: IO[bytes], scratch: Path) -> Iterator[Rows | LastId]:
    with _unpacked(dumped, scratch) as copy:
        for (table,) in copy.execute(_TABLES):
            rows = copy.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            yield Rows(table, [column[0] for column in rows.description], rows)
        yield from starmap(LastId, copy.execute("SELECT name, seq FROM sqlite_sequence"))


def store(part: Rows | LastId, model: type[Model]) -> None:
    """Stores a part of PostgreSQL's dump."""
    with connection.cursor() as cursor:
        if isinstance(part, LastId):
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [part.table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [part.table, part.id])
            return
        types = {field.column: field.get_internal_type() for field in model._meta.fields}
        converters = [_FROM_POSTGRESQL.get(types[column], str) for column in part.columns]
        columns, places = ", ".join(map(connection.ops.quote_name, part.columns)), ", ".join(["%s"] * len(converters))
        rows = ([text and convert(text) for convert, text in zip(converters, row, strict=True)] for row in part.values)
        cursor.executemany(f"INSERT INTO {part.table} ({columns}) VALUES ({places})", rows)  # type: ignore[arg-type]


def drop_tables() -> None:
    with closing(sqlite3.connect(":memory:")) as empty:
        _replace_with(empty)


def lock_tables() -> None:
    """A transaction has locked them all."""


@contextmanager
def _unpacked(dumped: IO[bytes], scratch: Path) -> Iterator[sqlite3.Connection]:
    with open(scratch / MEMBER, "wb") as file:
        shutil.copyfileobj(dumped, file)
    with closing(sqlite3.connect(scratch / MEMBER)) as copy:
        try:
            sound = copy.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
        except sqlite3.DatabaseError:
            sound = False
        if not sound:
            raise Refusal("The database in the backup is damaged.")
        yield copy


def _replace_with(copy: sqlite3.Connection) -> None:
    if tables.holding_data():
        raise Refusal(tables.STORED_MEANWHILE)
    with connection.wrap_database_errors:
        copy.backup(connection.connection)  # one transaction, which a running server then sees
