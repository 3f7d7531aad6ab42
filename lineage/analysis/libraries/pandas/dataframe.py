"""Models the pandas DataFrame."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from typing import Any

from lineage.analysis.evaluator import MISSING, Declined, Evaluator, Inert, JobValue, Mutable
from lineage.analysis.frames import operations
from lineage.analysis.frames.expressions import Expr, Literal, Opaque
from lineage.analysis.frames.frame import Column, Frame, Rows
from lineage.analysis.frames.values import Note, Sides, constant
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.libraries.pandas import building, combining, functions, grouping, indexing, series, writing
from lineage.analysis.libraries.pandas.rows import Row, rows_of
from lineage.analysis.libraries.pandas.table import Held, Operand, Records, Table, call, operand
from lineage.analysis.report import Kind
from lineage.analysis.unknown import Unknown, has_hole

UNMODELLED = functions.words("""
    align asfreq asof at_time between_time bool compare corrwith dot droplevel from_dict from_records reorder_levels
    isetitem set_flags squeeze stack swapaxes swaplevel to_clipboard to_gbq to_xarray transpose xs
""")
"""Their result is a frame whose columns are a gap."""
_ACROSS = (1, "columns")


def changing(method: Callable[..., Table]) -> Callable[..., Any]:
    """A method that gives a new frame, or with `inplace` changes its own."""

    @wraps(method)
    def changed(self: DataFrame, *args: JobValue, inplace: JobValue = False, **kwargs: JobValue) -> DataFrame | None:
        table = method(self, *args, **kwargs)
        if inplace is not True:
            return DataFrame(table)
        self.change(table=table)
        return None

    return changed


class TableHolder(Mutable):
    """What the frames of pandas and of polars share."""

    def __init__(self, table: Table) -> None:
        super().__init__(table.run)
        self.table = table

    def __getattr__(self, name: str) -> Frame:
        """Other models find a frame under `frame`. As a property, it would hide a job's column of that name."""
        if name != "frame":
            raise AttributeError(name)
        return self.table.frame


class DataFrame(TableHolder):
    @property
    def columns(self) -> indexing.Labels:
        if (table := self.table.settled()) is not self.table:
            self.change(table=table)
        return indexing.Labels(self.run, table.labels())

    @property
    def index(self) -> series.Series:
        return series.index_of(self.table)

    @property
    def loc(self) -> indexing.Locator:
        return indexing.Locator(self, positional=False)

    @property
    def iloc(self) -> indexing.Locator:
        return indexing.Locator(self, positional=True)

    at, iat = loc, iloc

    def keys(self) -> indexing.Labels:
        return self.columns

    def pipe(self, func: JobValue, *args: JobValue, **kwargs: JobValue) -> Any:
        return self.run.call(func, self, *args, **kwargs)

    # Columns

    def get(self, key: JobValue, default: JobValue = None) -> Any:
        return default if self.run.operate("in", key, self) is False else self.on_item(key)

    def assign(self, **columns: JobValue) -> DataFrame:
        made = DataFrame(self.table)
        for name, value in columns.items():
            self.run.call(made.on_set_item, name, self.run.call(value, made) if callable(value) else value)
        return made

    def insert(self, loc: JobValue, column: JobValue, value: JobValue, **_: object) -> None:
        self.on_set_item(column, value)
        *others, last = self.table.frame.columns
        if isinstance(loc, int):
            self.change(table=self.table.with_columns([*others[:loc], last, *others[loc:]]))

    def pop(self, item: JobValue) -> Any:
        found = series.column_of(self.table, item)
        self.on_set_item(item, MISSING)
        return found

    @changing
    def drop(
        self, labels: JobValue = None, axis: JobValue = 0, index: JobValue = None, columns: JobValue = None, **_: object
    ) -> Table:
        if axis in _ACROSS and labels is not None:
            columns, labels = labels, None
        table, rows = self.table, index if labels is None else labels
        if isinstance(rows, series.Series):  # `df.drop(df[mask].index)`
            table = table.holding(table.frame.reading(rows.table.frame.rows))
        return table if columns is None else table.drop(columns)

    @changing
    def rename(self, mapper: JobValue = None, columns: JobValue = None, axis: JobValue = 0, **_: object) -> Table:
        table, mapper = self.table, mapper if axis in _ACROSS else columns
        if isinstance(mapper, dict):
            return table.rename((table.name(old), table.name(new)) for old, new in mapper.items())
        if isinstance(mapper, Unknown):
            return Table(self.run, Frame.opaque(mapper, [table.frame]))
        return table if mapper is None else table.settled().relabel(self.columns.map(mapper))

    @changing
    def set_axis(self, labels: JobValue, axis: JobValue = 0, **_: object) -> Table:
        return self.table.relabel(labels) if axis in _ACROSS else self.table

    def add_prefix(self, prefix: str) -> Any:
        return self.rename(columns=lambda name: self.run.operate("+", prefix, name))

    def add_suffix(self, suffix: str) -> Any:
        return self.rename(columns=lambda name: self.run.operate("+", name, suffix))

    @changing
    def reindex(self, labels: JobValue = None, columns: JobValue = None, axis: JobValue = 0, **_: object) -> Table:
        table, wanted = self.table, labels if axis in _ACROSS else columns
        if wanted is None:
            return table
        lacking = [name for name in table.names(wanted) if self.run.operate("in", name, self) is False]
        return table.assign((name, Literal("NULL")) for name in lacking).select(wanted)

    @changing
    def filter(self, items: JobValue = None, like: Any = None, regex: Any = None, **_: object) -> Table:
        if items is not None:
            return self.table.select(self.columns.intersection(items))
        if not isinstance(like or regex, str):
            raise Declined
        pattern = re.compile(re.escape(like) if like else regex)
        return self.table.with_columns(c for c in self.table.frame.columns if not c.key or pattern.search(c.name))

    @changing
    def select_dtypes(self, include: JobValue = None, exclude: JobValue = None) -> Table:
        def among(column: Column, dtypes: JobValue) -> bool:
            given = dtypes if isinstance(dtypes, list | tuple) else [dtypes]
            numbers = "number" in (functions.dtype_name(self.run, dtype) for dtype in given)
            kinds = [functions.type_of(self.run, dtype) for dtype in given]
            return column.type in kinds or (numbers and functions.is_number(column.type))

        return self.table.with_columns(
            column
            for column in self.table.frame.columns
            if not column.type or ((not include or among(column, include)) and not (exclude and among(column, exclude)))
        )

    # Values

    @changing
    def astype(self, dtype: JobValue, **_: object) -> Table:
        run, table = self.run, self.table
        if isinstance(dtype, dict):
            made = table.assign((table.name(n), functions.cast(run, table.ref(n), kind)) for n, kind in dtype.items())
        else:
            made = table.each(lambda column: functions.cast(run, column, dtype))
        return replace(made, records=table.records)

    @changing
    def map(self, func: JobValue, **_: object) -> Table:
        return self.table.each(lambda column: functions.mapped(self.table, column, func))

    applymap = map

    def apply(
        self,
        func: Any,
        axis: JobValue = 0,
        raw: JobValue = False,
        result_type: JobValue = None,
        args: Any = (),
        **named: Any,
    ) -> Any:
        run, table = self.run, self.table
        if axis not in _ACROSS:

            def through(column: Held) -> Expr:
                given = series.Series(table, column, column.column.name)
                return operand(run, functions.tried(run, func, given, *args, **named))

            return DataFrame(table.each(through))
        row, name = Row(table), f"apply.{functions.function_name(run, func)}"
        basis = functions.basis_of(run, name, func, args, named)
        result = functions.tried(run, func, row, *args, **named)
        if isinstance(result, Row) or (result_type == "expand" and isinstance(result, dict | list | tuple)):
            made = building.table_of(run, [result])
            made = made.holding(operations.computed_by(made.frame, table.frame, Note("", run.span, basis=basis)))
            return DataFrame(table.holding(made.frame.reading(table.frame.rows)))
        if row.whole and not set(row.whole).isdisjoint(run.carried(result)):
            reason = "a whole row goes through code that is not followed"
            return series.Series(table, Opaque(run.unknown(reason, carried=(table.frame,))))
        # A cell that only decides between constants leaves no trace in the result.
        return series.Series(table, replace(call(run, name, *row.used.values(), result), basis=basis))

    transform = apply

    def eval(self, expr: JobValue, inplace: JobValue = False, **_: object) -> Any:
        lines = functions.parsed(self.table, self.run.text(expr))
        if lines[-1][0] is None:
            return series.Series(self.table, lines[-1][1])
        table = self.table.assign((name, value) for name, value in lines if name)
        return self.change(table=table) if inplace is True else DataFrame(table)

    @changing
    def explode(self, column: JobValue, **_: object) -> Table:
        table = self.table
        return table.assign((name, call(self.run, "each", table.ref(name))) for name in table.names(column))

    def update(self, other: JobValue, **_: object) -> None:
        self.change(table=self._calculated("update", other))

    def duplicated(self, subset: JobValue = None, *_: object, **__: object) -> series.Series:
        return series.Series(self.table, call(self.run, "duplicated", *self.table.refs(subset)))

    # Rows

    @changing
    def query(self, expr: JobValue, **_: object) -> Table:
        text = self.run.text(expr)
        collected = [operand(self.run, text)] if self.run.data_in(text) else []
        return self.table.decided(
            Kind.FILTER, [*(value for _, value in functions.parsed(self.table, text)), *collected]
        )

    @changing
    def dropna(self, axis: JobValue = 0, subset: JobValue = None, **_: object) -> Table:
        table = self.table
        if axis in _ACROSS:
            return table
        if subset is None:
            return replace(table.decided(Kind.FILTER, [call(self.run, "dropna", *table.refs())]), records=table.records)
        for name in table.names(subset):
            table = series.narrowed(table, series.column_of(table, name)._method("notna"))
        return table

    @changing
    def drop_duplicates(self, subset: JobValue = None, *_: object, **__: object) -> Table:
        keys = call(self.run, "distinct", *self.table.refs(subset))
        return replace(self.table.decided(Kind.GROUP, [replace(keys, span=self.run.span)]), records=self.table.records)

    # The index

    @changing
    def set_index(self, keys: JobValue, drop: JobValue = True, append: JobValue = False, **_: object) -> Table:
        table, given = self.table, grouping.keys_of(self.table, keys)
        index = table.computed((key.label or "index", key.expr) for key in given).columns
        frame = table.frame.drop(column.name for column in index) if drop else table.frame
        return replace(table, frame=frame, index=(*table.index, *index) if append else index)

    @changing
    def reset_index(self, level: JobValue = None, drop: JobValue = False, names: JobValue = None, **_: object) -> Table:
        table = self.table if names is None else self.rename_axis(names).table
        if drop:
            return replace(table, index=())
        return replace(table, index=table.index or (Column("index", constant("bigint")),)).flat()

    @changing
    def rename_axis(self, mapper: JobValue = None, index: JobValue = None, axis: JobValue = 0, **_: object) -> Table:
        table = self.table
        names = [] if axis in _ACROSS else table.names(mapper or index)
        levels = table.index or (Column("index", constant("bigint")),)
        renamed = tuple(column.renamed(name) for column, name in zip(levels, names, strict=False))
        return replace(table, index=renamed) if names else table

    # Groups

    def groupby(
        self, by: JobValue = None, level: JobValue = None, as_index: JobValue = True, **_: object
    ) -> grouping.Groups:
        return grouping.Groups(self.table, grouping.keys_of(self.table, by, level), as_index is not False)

    def resample(self, rule: JobValue, on: JobValue = None, **_: object) -> grouping.Groups:
        return self.groupby(grouping.Grouper(self.run, on, rule))

    def rolling(self, *_: object, **__: object) -> grouping.Groups:
        return grouping.Groups(self.table, [], windowed=True)

    expanding = ewm = rolling

    def value_counts(self, subset: JobValue = None, **_: object) -> Any:
        return self.groupby(subset or self.table.labels()).size().rename("count")

    def agg(self, func: JobValue = None, axis: JobValue = 0, **named: JobValue) -> Any:
        if axis in _ACROSS:
            return self._aggregate(functions.function_name(self.run, func), axis)
        return DataFrame(self.table.opaque("`DataFrame.agg` without groups"))

    aggregate = agg

    def pivot_table(
        self,
        values: JobValue = None,
        index: JobValue = None,
        columns: JobValue = None,
        aggfunc: JobValue = "mean",
        **_: object,
    ) -> Any:
        return DataFrame(grouping.pivoted(self.table, index, columns, values, aggfunc))

    def pivot(self, index: JobValue = None, columns: JobValue = None, values: JobValue = None) -> Any:
        return self.pivot_table(values, index, columns, "first")

    def unstack(self, level: JobValue = -1, **_: object) -> Any:
        levels = [column.name for column in self.table.index]
        spread = levels[level] if isinstance(level, int) else level
        kept = [name for name in levels if name != spread]
        return DataFrame(self.table.flat()).pivot(kept, spread, self.table.labels())

    @changing
    def melt(
        self,
        id_vars: JobValue = None,
        value_vars: JobValue = None,
        var_name: JobValue = None,
        value_name: JobValue = "value",
        **_: object,
    ) -> Table:
        table, kept = self.table, self.table.select(id_vars).frame
        gathered = table.frame.drop(kept.names) if value_vars is None else table.select(value_vars).frame
        note = Note("melt", self.run.span, tuple(table.names(value_vars)))
        made = operations.unpivot(table.name(var_name or "variable"), [(table.name(value_name), gathered.star())], note)
        return Table(self.run, Frame((*kept.columns, *made), kept.rows))

    # Other frames

    @changing
    def merge(self, right: JobValue, *args: JobValue, **options: JobValue) -> Table:
        return combining.merge(self.table, building.table_of(self.run, right), *args, **options)

    @changing
    def join(
        self,
        other: JobValue,
        on: JobValue = None,
        how: JobValue = "left",
        lsuffix: JobValue = "",
        rsuffix: JobValue = "",
        **_: object,
    ) -> Table:
        table = self.table
        for each in other if isinstance(other, list) else [other]:
            sides = {"left_on": on, "left_index": on is None, "right_index": True, "suffixes": (lsuffix, rsuffix)}
            table = combining.merge(table, building.table_of(self.run, each), how, **sides)
        return table

    @changing
    def append(self, other: JobValue, *_: object, **__: object) -> Table:
        more = building.table_of(self.run, [other] if isinstance(other, dict | Row) else other)
        return combining.stacked([self.table, more])

    # Into Python

    def iterrows(self) -> list[Any]:
        rows = rows_of(self.table)
        if self.run.is_uncertain(rows):
            return self.run.uncertain_collection([(self.index.item(), rows[0])])
        return [*enumerate(rows)]

    def itertuples(self, index: JobValue = True, **_: object) -> list[Row]:
        return rows_of(self.table, numbered=index is not False, is_tuple=True)

    def to_numpy(self, *_: object, **__: object) -> _Values:
        return _Values(self)

    def to_records(self, *_: object, **__: object) -> list[Row]:
        return rows_of(self.table)

    def items(self) -> list[Any]:
        return self.columns.map(lambda label: (label, self.on_item(label))).labels

    def to_dict(self, orient: JobValue = "dict", **_: object) -> Any:
        if orient == "records":
            rows = rows_of(self.table)
            for row in rows:
                row.is_mapping = True
            records = [row if self.run.is_uncertain(rows) else row.to_dict() for row in rows]
            return self.run.new_collection(records, rows)
        if orient == "index":
            rows = rows_of(self.table)
            return self.run.new_collection(dict(zip(self.index.tolist(), rows, strict=True)), rows)
        return {label: column.tolist() if orient == "list" else column.to_dict() for label, column in self.items()}

    def on_attribute(self, name: str) -> Any:
        run, table = self.run, self.table
        if run.shared(spark_rows) and (own := run.library("pyspark.pandas")._of_frame(self, name)) is not MISSING:
            return own
        if name in writing.WRITERS:
            return partial(writing.WRITERS[name], table)
        if name in functions.CALCULATIONS or name in functions.RUNNING:
            return partial(changing(DataFrame._calculated), self, name)
        if name in functions.UNCHANGED:
            return partial(changing(lambda *_, **__: table), self)
        if name in functions.AGGREGATES:
            return partial(self._aggregate, name)
        if name in functions.FACTS:
            return functions.fact(table, name)
        if name in ("attrs", "boxplot", "flags", "hist", "plot", "style"):
            return Inert(run)
        if name in UNMODELLED or name in ("describe", "T"):
            made = DataFrame(table.opaque(f"`DataFrame.{name}`"))
            return made if name == "T" else lambda *_, **__: made
        if name == "values":
            return _Values(self)
        return MISSING if name.startswith("_") and not table.frame.named(name) else self.on_item(name)

    def on_set_attribute(self, name: str, value: JobValue) -> None:
        if name == "columns":
            self.change(table=self.table.relabel(value))
        elif name == "index":
            self.set_index(value if isinstance(value, series.Series) else [], drop=False, inplace=True)
        elif self.run.operate("in", name, self) is not False and (isinstance(value, series.Series) or name != "name"):
            self.on_set_item(name, value)

    def on_item(self, key: JobValue) -> Any:
        key = self.run.call(key, self) if callable(key) else key
        if isinstance(key, series.Series):
            return DataFrame(series.narrowed(self.table, key))
        if isinstance(key, slice | DataFrame):
            return DataFrame(self.table.holding(self.table.frame))
        if isinstance(key, Unknown) and key.carried:  # a mask that code we cannot follow made of the data
            return DataFrame(series.narrowed(self.table, key))
        if not isinstance(key, str | int | tuple | Unknown):
            return DataFrame(self.table.select(key))
        column = series.column_of(self.table, key)
        column.parent = partial(self.on_set_item, key)
        return column

    def on_set_item(self, key: JobValue, value: JobValue) -> None:
        table = self.table
        if value is MISSING:
            self.change(table=table.drop(key))
        elif isinstance(key, series.Series | DataFrame):
            self.change(table=self._calculated("mask", key, value))
        else:
            names = [table.name(key)] if isinstance(key, tuple) else table.names(key)
            self.change(table=table.assign(spread(table, names, value)))

    def on_operator(self, symbol: str, other: JobValue, reflected: bool) -> Any:
        if symbol == "in":
            return indexing.Labels(self.run, self.table.labels()).on_operator(symbol, other, reflected)
        return DataFrame(self._calculated(symbol, *([] if other is MISSING else [other])))

    def on_iterate(self) -> list[Any]:
        return self.columns.labels

    def on_length(self) -> Any:
        return self.run.count_of(self.table.frame, "len")

    def on_text(self) -> Any:
        return self.run.unknown("it depends on the data", GapCode.DATA_VALUE, carried=(self.table.frame,))

    def on_merge(self, other: DataFrame, sides: Sides) -> DataFrame:
        return DataFrame(self.table.on_merge(other.table, sides))

    def on_frame(self, change: Callable[[Frame], Frame]) -> DataFrame:
        return DataFrame(self.table.holding(change(self.table.frame)))

    def carries(self) -> tuple[Any, ...]:
        self.run.shared(handed_over).add(self.table.frame)
        return (self.table.frame,)

    def _calculated(self, name: str, *args: JobValue, **kwargs: JobValue) -> Table:
        """Each column through a method of Series. A mapping by column applies to only those columns."""
        run, table, given = self.run, self.table, [*args, *kwargs.values()]
        first = given[0] if given else None
        nested = isinstance(first, dict) and (len(args) > 1 or any(isinstance(v, dict) for v in first.values()))
        if isinstance(first, dict) and (name != "replace" or nested):
            known = [label for label in first if run.operate("in", label, self) is not False]
            return table.assign((table.name(n), call(run, name, table.ref(n), first[n])) for n in known)

        def change(held: Held) -> Expr:
            label = held.column.name or table.labels()[-1]
            if name == "round" and not functions.is_number(held.column.type):
                return held
            others = (each.get(label) if isinstance(each, DataFrame) else each for each in given)
            return call(run, name, held, *others, aggregate=name in functions.RUNNING)

        made, records = table.each(change), table.records

        def filled() -> Records | None:
            rows = records() if records else None
            return rows and [{key: first if value is None else value for key, value in row.items()} for row in rows]

        return replace(made, records=filled) if name == "fillna" and records else made

    def _aggregate(self, name: str, axis: JobValue = 0, **_: object) -> Any:
        run, table = self.run, self.table
        if axis in _ACROSS:
            return series.Series(table, call(run, f"row.{name}", *table.refs()))
        return Row(table.each(lambda column: functions.aggregated(run, name, column)))


class _Values(Operand):
    """`df.values`."""

    def __init__(self, frame: DataFrame) -> None:
        super().__init__(frame.run)
        self.frame, self.expr = frame, call(frame.run, "array", *frame.table.refs())

    def tolist(self) -> list[Row]:
        return self.frame.to_records()

    on_iterate = tolist

    def ravel(self, *_: object, **__: object) -> series.Series:
        table = self.frame.table
        if len(table.frame.columns) == 1 and not table.frame.is_open:
            return series.column_of(table, table.frame.names[0])
        return series.Series(table, call(self.run, "ravel", *table.refs()), None)

    flatten = ravel

    def on_item(self, key: JobValue) -> Any:
        return self.frame.iloc.on_item(key)

    def carries(self) -> tuple[Any, ...]:
        return self.frame.carries()


def handed_over(_: Evaluator) -> set[Frame]:
    """The frames that other code has had from pandas. What such code gives back is likely pandas' too."""
    return set()


def spark_rows(_: Evaluator) -> dict[Rows, bool]:
    """For the rows that have entered or left the pandas API on Spark, whether they are now in it."""
    return {}


def spread(table: Table, names: list[str], value: JobValue) -> list[tuple[str, Expr]]:
    """What each of some columns gets of a value that is assigned to them all."""
    run = table.run
    value = value.frame if isinstance(value, _Values) else value
    if isinstance(value, DataFrame):
        given = value.table
        if any(map(has_hole, names)) and len(names) == len(given.labels()):
            return [*zip(names, map(given.ref, given.labels()), strict=True)]
        columns = given.frame.by_position(len(names), run.span)
        return [*zip(names, map(given.held, columns), strict=True)]
    if len(names) > 1 and isinstance(value, list | tuple) and len(value) == len(names):
        return [(name, operand(run, part)) for name, part in zip(names, value, strict=True)]
    return [(name, operand(run, value)) for name in names]
