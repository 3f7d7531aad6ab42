"""Compiles and plans the queries of busy pages once.

Building a query in the ORM, and planning it in PostgreSQL, take several times as long as a look-up by an index does.
Only the statement is kept, so every call reads the database anew.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import lru_cache, wraps
from typing import Any, NoReturn, ParamSpec, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections, models

P = ParamSpec("P")
Row = TypeVar("Row")


class Argument(models.Expression):
    """Stands for a positional argument while a query is built. `encode` makes the parameter from its value."""

    def __init__(self, position: int, encode: Callable[[Any], Any] = lambda value: value) -> None:
        super().__init__()
        self.position, self.encode = position, encode

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


def compiled(build: Callable[P, Iterable[Row]]) -> Callable[P, list[Row]]:
    """Turns a function that builds a QuerySet into one that returns its rows.

    Positional arguments are ids or texts to compare with, or collections of them for `among`. The function gets an
    `Argument` in place of each. Keywords shape the statement, and it is built once for each set of their values. So it
    must depend on nothing else, such as the time or stored data.
    """

    @wraps(build)
    def rows(*values: P.args, **shape: P.kwargs) -> list[Row]:
        fixed = {name: frozenset(one) if isinstance(one, set | list) else one for name, one in shape.items()}
        try:
            return _statement(build, connections[DEFAULT_DB_ALIAS].vendor, len(values), **fixed).rows(values)
        except EmptyResultSet:
            return []

    return rows


def prepared_rows(sql: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> list[Any]:
    """Runs a query that PostgreSQL plans once for each connection. Its plan has to suit any parameters."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    with database.cursor() as cursor:
        if database.vendor != "postgresql":
            return list(cursor.execute(sql, parameters).fetchall())
        # Django's own cursor writes the parameters into the text. The driver would keep each such text to count it.
        driver = database.connection
        cursor.cursor, driver.prepare_threshold = database.Database.Cursor(driver), 0
        try:
            cursor.execute(sql, parameters)
        finally:
            driver.prepare_threshold = None
        if database.queries_logged:  # Django cannot get the text of a prepared statement from the driver
            database.queries_log[-1]["sql"] = database.ops.compose_sql(sql, parameters)
        return list(cursor.fetchall())


class _Statement:
    def __init__(self, rows: Any) -> None:
        self._rows, self._compiler = rows, rows.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._parameters = self._compiler.as_sql()
        assert not self._compiler.has_extra_select
        if (database := self._compiler.connection).vendor == "postgresql":
            # The plan can take account of the constants only if they are in the text.
            texts = (
                "%s" if isinstance(one, Argument) else database.ops.compose_sql("%s", [one]).replace("%", "%%")
                for one in self._parameters
            )
            self._sql = re.sub("%[s%]", lambda found: "%%" if found[0] == "%%" else next(texts), self._sql)
            self._parameters = [one for one in self._parameters if isinstance(one, Argument)]

    def rows(self, values: Sequence[Any]) -> list[Any]:
        given = [one.encode(values[one.position]) if isinstance(one, Argument) else one for one in self._parameters]
        if not (found := prepared_rows(self._sql, given)):
            return []
        # The QuerySet makes its instances or values from these rows, as if it had fetched them.
        rows, compiler = self._rows.all(), copy(self._compiler)
        compiler.connection, compiler.execute_sql = connections[DEFAULT_DB_ALIAS], lambda *_, **__: [found]
        rows.query.get_compiler = lambda *_, **__: compiler
        return list(rows)


@lru_cache(maxsize=1000)
def _statement(build: Callable[..., Any], vendor: str, count: int, /, **shape: Any) -> _Statement:
    with connections[DEFAULT_DB_ALIAS].execute_wrapper(_refuse):
        rows = build(*map(Argument, range(count)), **shape)
    return _Statement(rows)


def _refuse(*_: Any) -> NoReturn:
    raise TypeError("A compiled query is built only once, so it cannot depend on stored data.")
