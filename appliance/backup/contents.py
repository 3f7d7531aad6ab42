"""Describes what a database dump holds, in a form that both engines can read and write."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

Row = Sequence[str | int | float | None]


@dataclass(frozen=True, slots=True)
class Rows:
    """One table's rows, with each value as its own engine gives it. They must be read before the next table is."""

    table: str
    columns: Sequence[str]
    values: Iterable[Row]


@dataclass(frozen=True, slots=True)
class LastId:
    """The greatest id that a table has given out. Its row may be deleted, but the id is never used again."""

    table: str
    id: int
