"""Models one row of a frame, as a job sees it in `apply`, in a loop or from a cursor."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lineage.analysis.evaluator import MISSING, JobValue, Model
from lineage.analysis.libraries.pandas.table import Table, operand
from lineage.analysis.libraries.serialised import serialised
from lineage.analysis.libraries.storage import storage


class Row(Model):
    """It has the table's columns, and `cells`: those that are known, or that the job has set."""

    def __init__(
        self, table: Table, cells: dict[str, Any] | None = None, numbered: bool = False, is_tuple: bool = False
    ) -> None:
        super().__init__(table.run)
        self.table, self.cells = table, table.run.new_collection(dict(cells or {}))
        self.numbered = numbered
        """Its first place holds the index, as in `itertuples`."""
        self.is_tuple = is_tuple
        """Then it has none of the attributes of a Series, which would hide columns."""
        self.is_mapping = False
        """It is a dict, whose values go by name and not by position."""
        self.whole: tuple[Any, ...] = ()
        """All its values, once it has been handed over whole."""
        self.used: dict[str, Any] = {}
        """The cells that the job has asked for."""

    def get(self, key: JobValue, default: JobValue = None) -> Any:
        name, frame = self.table.name(key), self.table.frame
        absent = name not in self.cells and ((self.cells and not frame.columns) or not frame.is_open)
        return default if absent and not frame.named(name.lower()) else self.on_item(key)

    def keys(self) -> list[Any]:
        labels = self.table.labels()
        found = [*dict.fromkeys((*labels, *self.cells))]
        return self.run.new_collection(found, labels)

    def to_dict(self) -> dict[Any, Any]:
        keys = self.keys()
        return self.run.new_collection({key: self.on_item(key) for key in keys}, keys)

    def items(self) -> Any:
        return self.run.call(self.run.attribute(self.to_dict(), "items"))

    def tolist(self) -> list[Any]:
        keys = self.keys()
        found = [*([self.table.index_cell()] if self.numbered else []), *map(self.on_item, keys)]
        return self.run.new_collection(found, keys)

    on_iterate = tolist

    def copy(self) -> Row:
        return self

    def on_attribute(self, name: str) -> Any:
        if name in self.cells or self.table.frame.named(name.lower()):
            return self.on_item(name)
        if self.is_tuple and name != "Index" and not name.startswith("_"):
            return self.on_item(name)
        if name in ("Index", "name"):
            return self.table.index_cell()
        if name in ("_asdict", "_fields", "_mapping", "index", "iloc", "loc"):
            return {"_asdict": self.to_dict, "_fields": self.keys(), "index": self.keys()}.get(name, self)
        if name == "to_json":
            return lambda *_, **__: serialised(self.run, self)
        if name in _WHOLE:
            return self.run.unknown_of(self.tolist(), self.table.cell(operand(self.run, None)))
        return MISSING if name.startswith("_") else self.on_item(name)

    def on_item(self, key: JobValue) -> Any:
        if isinstance(key, list):
            return Row(self.table.with_columns(()), {name: self.on_item(name) for name in key})
        if isinstance(key, int | slice):
            if self.table.frame.is_open:
                reason = "a row is read by position, and its source's schema is not known"
                return self.run.unknown(reason, carried=self.carries())
            if isinstance(key, slice) or self.numbered:
                return self.tolist()[key]
            key = self.keys()[key]
        name = self.table.name(key)
        if name in self.cells:
            return self.cells[name]
        if name not in self.used:
            self.used[name] = self.table.cell(self.table.ref(name), name)
        return self.run.hinted(self.used[name])

    def on_set_item(self, key: JobValue, value: JobValue) -> None:
        self.run.will_change(self.cells)
        self.cells[self.table.name(key)] = None if value is MISSING else value

    def on_operator(self, symbol: str, other: JobValue, reflected: bool) -> Any:
        return self.run.operate("in", other, self.keys()) if symbol == "in" else MISSING

    def on_cells(self, change: Callable[[Any], Any]) -> Row:
        table = self.table.holding(self.run.changed_frame(self.table.frame, change))
        made = Row(table, {name: change(cell) for name, cell in self.cells.items()}, self.numbered, self.is_tuple)
        made.is_mapping = self.is_mapping
        return made

    def on_truth(self) -> Any:
        return True if self.cells else self.run.count_of(self.table.frame)

    def on_text(self) -> Any:
        return storage(self.run).serialised(table_of(self).frame) if self.table.frame.columns else MISSING

    def carries(self) -> tuple[Any, ...]:
        """Its values, and no frame: what is done with one row reads and writes no dataset."""
        self.whole = self.whole or self.run.carried([self.table.cell(ref) for ref in self.table.refs()])
        return (*self.run.carried(self.cells), *self.whole)


_WHOLE = frozenset(
    "all any apply astype dropna fillna isna isnull max mean min notna notnull sum to_list values".split()  # noqa: SIM905
)


def rows_of(table: Table, numbered: bool = False, is_tuple: bool = False) -> list[Row]:
    """The rows of configuration; of data, one row that stands for any number."""
    records = table.records() if table.records else None
    if records is None and (frames := table.run.hinted_rows(table.frame)):
        return [Row(table.holding(frame), None, numbered, is_tuple) for frame in frames]
    if records is None:
        return table.run.uncertain_collection([Row(table, None, numbered, is_tuple)])
    known = table.with_columns(())
    names = None if table.frame.is_open else {column.key for column in table.frame.columns}
    chosen = ({k: v for k, v in record.items() if names is None or k.lower() in names} for record in records)
    return [Row(known, record, numbered, is_tuple) for record in chosen]


def table_of(row: Row) -> Table:
    """The frame that has such rows."""
    return row.table.assign((name, operand(row.run, value)) for name, value in row.cells.items())
