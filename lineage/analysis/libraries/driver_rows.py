"""Models rows that a job has collected on the driver. Their values are unknown, but each knows its source column."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from lineage.analysis.evaluator import MISSING, Evaluator, JobValue
from lineage.analysis.frames.collected import taken
from lineage.analysis.frames.column_names import ColumnName
from lineage.analysis.frames.frame import ANY_OTHER, REST, Column, Frame
from lineage.analysis.frames.values import passed_on
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.unknown import Parts, Unknown, has_hole

_AS_MAPPING = ("asDict", "_asdict", "copy")
_OWN = (*_AS_MAPPING, "count", "get", "index", "items", "keys", "pop", "setdefault", "update", "values")
"""A row's methods. Of a frame without a schema, any other attribute is a column."""


def names_of(run: Evaluator, frame: Frame) -> list[Any]:
    """A frame's column names, as a job sees them. One unknown stands for all those that are not known."""

    def rest(column: Column) -> Unknown:
        if column.value.gaps:
            return column.value.gaps[0].like(label=ANY_OTHER, many=True, carried=())
        sources = " or ".join(dict.fromkeys(read.dataset.name for read, _ in column.value.origins))
        reason = f"the schema of {sources} is not known"
        name = run.unknown(reason, GapCode.NO_SCHEMA, sources, label=ANY_OTHER, many=True)
        name.parts = ColumnName()
        return name

    return [column.name if column.key else rest(column) for column in frame.columns]


def rows(run: Evaluator, why: Unknown, frame: Frame) -> Unknown:
    """Any number of a frame's rows."""
    return _holding(why, _Rows(run, frame))


def row(run: Evaluator, why: Unknown, frame: Frame) -> Unknown:
    parts = _Row(run, frame)
    parts.holders += (made := _holding(why, parts)), why
    return made


def frame_of_row(value: JobValue) -> Frame | None:
    """Of a row that the job has not changed."""
    return value.parts.frame if isinstance(value, Unknown) and isinstance(value.parts, _Row) else None


def frame_of(value: JobValue) -> Frame | None:
    """Of a row or of rows that the job has not changed."""
    return value.parts.frame if isinstance(value, Unknown) and isinstance(value.parts, _Row | _Rows) else None


@dataclass
class _Rows(Parts):
    run: Evaluator
    frame: Frame

    def item(self, of: Unknown, key: JobValue) -> Any:
        if isinstance(key, slice):
            return rows(self.run, of, self.frame)
        return None if isinstance(key, str) else row(self.run, of, self.frame)

    def attribute(self, of: Unknown, name: str) -> Any:
        if name == "pop":
            return lambda index=-1: row(self.run, of, self.frame)
        return (lambda: rows(self.run, of, self.frame)) if name == "copy" else None

    def each(self, of: Unknown) -> Unknown | None:
        return row(self.run, of, self.frame)

    def changed(self, of: Unknown, change: Callable[[Any], Any]) -> Unknown | None:
        return rows(self.run, of, self.run.changed_frame(self.frame, change))


@dataclass
class _Row(Parts):
    run: Evaluator
    frame: Frame
    holders: list[Unknown] = field(default_factory=list)
    """The row itself and the lists that it is in. They hold whatever the job stores in it."""

    def item(self, of: Unknown, key: JobValue) -> Any:
        frame = self.frame
        if isinstance(key, str) and not has_hole(key):
            return self._cell(of, frame.find(key, self.run.span), key)
        if isinstance(key, int) and not frame.is_open and -len(frame.columns) <= key < len(frame.columns):
            return self._cell(of, frame.columns[key], of.label)
        if isinstance(key, slice) and not any(self.run.unknowns((key.start, key.stop))) and (cells := self.cells(of)):
            return tuple(cells[key])
        return None

    def attribute(self, of: Unknown, name: str) -> Any:
        if self.frame.named(name.lower()) or not (name in _OWN or name.startswith("_")):
            return self._cell(of, self.frame.find(name, self.run.span), f"{of.label}.{name}")
        if name == "get":
            return lambda key, default=MISSING: self._get(of, key, default)
        if name in ("items", "keys", "values") and (record := self.mapping(of)):
            return self.run.attribute(record, name)
        if name == "pop":
            return self.attribute(of, "get")
        if name == "update":
            return partial(self._update, of)
        if name == "__fields__" and not self.frame.is_open:
            return self.frame.names
        return (lambda *_, **__: self._as_mapping(of)) if name in _AS_MAPPING else None

    def cells(self, of: Unknown) -> list[Any] | None:
        return self.unpacked(of, len(self.frame.columns))

    def changed(self, of: Unknown, change: Callable[[Any], Any]) -> Unknown | None:
        return row(self.run, of, self.run.changed_frame(self.frame, change))

    def in_frame(self, of: Unknown, frame: Frame) -> Unknown:
        return row(self.run, of.like(label=of.label), frame)

    def mapping(self, of: Unknown) -> dict[Any, Any] | None:
        if not self.frame.is_open:
            return None
        pairs = zip(names_of(self.run, self.frame), self.frame.star(), strict=True)
        return self.run.new_collection(
            {name: self.run.hinted(self._cell(of, column, of.label)) for name, column in pairs}
        )

    def stored(self, of: Unknown, key: JobValue, value: JobValue) -> bool:
        """The old value may stay too, since the job may store the new one on only some of its branches."""
        if not isinstance(key, str) or has_hole(key):
            return False
        new, frame = self.run.value_of(value), self.frame
        known = frame.named(key.lower()) or any(rest.known_to_hold(key.lower()) for rest in frame.named(REST))
        old = [frame.require(key, self.run.span).value] if known else []
        self.frame = frame.with_column(Column(key, passed_on([*old, new], None)))
        for holder in (of, *self.holders):
            holder.carried += (new,)
        return True

    def _update(self, of: Unknown, other: JobValue = (), **named: JobValue) -> None:
        record = self.run.call(dict, other, **named)
        if not (isinstance(record, dict) and all(self.stored(of, key, value) for key, value in record.items())):
            of.absorb(self.run.data_in(record))

    def _as_mapping(self, of: Unknown) -> Any:
        if self.frame.is_open:
            return row(self.run, of, self.frame)
        return self.run.new_collection({name: self.run.item(of, name) for name in self.frame.names})

    def unpacked(self, of: Unknown, count: int) -> list[Any] | None:
        fits = not self.frame.is_open and count == len(self.frame.columns)
        return [self.run.item(of, at) for at in range(count)] if fits else None

    def _get(self, of: Unknown, key: JobValue, default: JobValue) -> Any:
        found = self.run.item(of, key)
        return self.run.unknown_of(found, default) if self.run.data_in(default) else found

    def _cell(self, of: Unknown, column: Column | None, label: str) -> Unknown | None:
        if column is None:
            return None
        cell = of.like(label=label, carried=(taken(column.value, self.frame.rows, self.run.span, column.name),))
        cell.is_copy = True
        cell.parts = self.run.cell(cell.carried[0]).parts
        return cell


def _holding(why: Unknown, parts: _Rows | _Row) -> Unknown:
    made = why.like(carried=(parts.frame,))
    made.parts = parts
    return made
