"""Models `DataFrame`, whose transformations are operations on a frame."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from lineage.analysis.evaluator import MISSING, Declined, Evaluator, JobValue, Model, Namespace, itself
from lineage.analysis.frames import operations, types
from lineage.analysis.frames.expressions import Alias, Bound, Call, Expr, Ref, Star, named
from lineage.analysis.frames.frame import Column as Output
from lineage.analysis.frames.frame import Frame
from lineage.analysis.frames.gap_sources import reads_behind
from lineage.analysis.frames.resolver import Resolver
from lineage.analysis.frames.values import Caveat, Note, Sides, TransformKind, combine, constant
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.libraries.driver_rows import names_of
from lineage.analysis.libraries.serialised import serialised
from lineage.analysis.libraries.spark import collected, grouped, io, merging, rdd, session
from lineage.analysis.libraries.spark.column import Column, as_expr, as_exprs, as_sql, built, call, flattened, literal
from lineage.analysis.libraries.spark.datatypes import StructType, fields_of, struct_of
from lineage.analysis.libraries.spark.sql_state import sql_session
from lineage.analysis.libraries.storage import storage
from lineage.analysis.report import Kind
from lineage.analysis.unknown import Unknown, has_hole

UNCHANGED = frozenset({
    "cache", "checkpoint", "coalesce", "hint", "localCheckpoint", "observe", "persist", "repartition",
    "repartitionByRange", "unpersist", "withMetadata", "withWatermark",
})  # fmt: skip
"""They give the same columns from the same sources."""
REORDERED = frozenset({"limit", "offset", "orderBy", "sample", "sort", "sortWithinPartitions"})
"""So do these, though not the same rows."""
SHOWN = frozenset({"explain", "printSchema", "show"})
MEASURED = frozenset({"count", "isEmpty", "isLocal", "sameSemantics", "semanticHash"})
"""They give a value that depends on the rows, and on no column."""
UNFOLLOWED = frozenset({
    "mapInArrow", "lateralJoin", "transpose",
    "groupingSets",
})  # fmt: skip
"""Each is a gap that names it."""
OPAQUE = frozenset({"crosstab", "freqItems"})
"""Their columns are named by the data."""
_SIDES = {"semi": "semi", "anti": "semi", "left": "left", "right": "right", "full": "full", "outer": "full"}


class DataFrame(Model):
    def __init__(self, run: Evaluator, frame: Frame, records: collected.Records | None = None) -> None:
        super().__init__(run)
        self.frame = frame
        self.records = records
        """Its rows, where the job gives them or they are a configuration file's."""

    # Columns

    def select(self, *cols: JobValue) -> DataFrame:
        items = as_exprs(self.run, cols)
        return DataFrame(self.run, self._selected(items), collected.selected(self.records, items))

    def selectExpr(self, *expr: JobValue) -> DataFrame:
        return self._of(self._selected([as_sql(self.run, item) for item in flattened(self.run, expr)]))

    def withColumn(self, colName: JobValue, col: JobValue) -> DataFrame:
        return self.withColumns({colName: col})

    def withColumns(self, colsMap: dict[Any, Any]) -> DataFrame:
        scope, frame, alone = self._scope(), self.frame, len(colsMap) == 1
        for name, col in colsMap.items():
            expr = as_expr(self.run, col)
            span = self.run.span if alone and not _written_elsewhere(expr, self.run) else expr.span
            name = self.run.text(name)
            for column in frame.could_be(name) if has_hole(name) else ():
                doubt = Note("", span, caveat=Caveat.REWRITTEN)
                rewritten = column.holding(combine([column.value], TransformKind.NONE, doubt, column.type))
                frame = frame.replacing(column, rewritten)
            for column in scope.columns(Alias(expr, [name], span=span)):
                frame = frame.with_column(column)
                scope.aliases[column.key] = column
        return self._of(frame.reading(*scope.subqueries))

    def withColumnRenamed(self, existing: JobValue, new: JobValue) -> DataFrame:
        return self.withColumnsRenamed({existing: new})

    def withColumnsRenamed(self, colsMap: dict[Any, Any]) -> DataFrame:
        frame = self.frame
        for pair in colsMap.items():
            old, new = map(self.run.text, pair)
            frame = frame.rename(old, new, Note("", self.run.span, (old, new)))
        return self._of(frame)

    def drop(self, *cols: JobValue) -> DataFrame:
        frame, given = self.frame, flattened(self.run, cols)
        for expr in (col.expr for col in given if isinstance(col, Column)):
            if isinstance(expr, Ref | Bound):
                found, path = Resolver(frame, self.run.span).lookup(expr, self.run.span)
                frame = frame if path else frame.without(found)
        return self._of(frame.remove([self.run.text(name) for name in given if not isinstance(name, Column)]))

    def toDF(self, *cols: JobValue) -> DataFrame:
        names = [self.run.text(name) for name in flattened(self.run, cols)]
        return self._of(self.frame.relabel(names, Note("", self.run.span))) if names else self

    def to(self, schema: JobValue) -> DataFrame:
        """A column that the frame lacks is null. The others are coerced, which is no step."""
        if (fields := fields_of(self.run, schema)) is None:
            return self._of(Frame.opaque(self.run.unknown_of(schema), [self.frame]))
        found = ((name, kind, self.frame.find(name, self.run.span)) for name, kind in fields)
        columns = self.frame.select(c.typed(kind) if c else Output(name, constant(kind)) for name, kind, c in found)
        return self._of(columns)

    def alias(self, alias: str) -> DataFrame:
        return self._of(self.frame.alias(alias))

    def colRegex(self, colName: str) -> Any:
        if self.frame.is_open:
            return Column(self.run, Star(pattern=colName.strip("`")))
        try:
            pattern = re.compile(colName.strip("`"), re.IGNORECASE)
        except re.error:
            raise Declined from None
        return [Column(self.run, Bound(column)) for column in self.frame.columns if pattern.fullmatch(column.name)]

    def transform(self, func: JobValue, *args: JobValue, **kwargs: JobValue) -> Any:
        return self.run.call(func, self, *args, **kwargs)

    def unpivot(
        self, ids: JobValue, values: JobValue = None, variableColumnName: str = "", valueColumnName: str = ""
    ) -> DataFrame:
        kept = self._scope().select(as_exprs(self.run, [ids]), lateral=False)
        others = self.frame.drop(column.name for column in kept).columns
        gathered = self._scope().select(as_exprs(self.run, [values]), lateral=False) if values else others
        note = Note("", self.run.span, (valueColumnName,))
        unpivoted = operations.unpivot(variableColumnName, [(valueColumnName, gathered)], note)
        return self._of(self.frame.select([*kept, *unpivoted]))

    melt = unpivot

    def fillna(self, value: JobValue, subset: JobValue = None) -> DataFrame:
        if isinstance(value, dict):
            return self._rewritten("coalesce", None, list(value), value)
        return self._rewritten("coalesce", value, subset, value)

    def replace(self, to_replace: JobValue, value: JobValue = None, subset: JobValue = None) -> DataFrame:
        sample = next(iter(flattened(self.run, [to_replace])), None)
        return self._rewritten("replace", sample, subset, (to_replace, value))

    def _summary(self, *cols: JobValue) -> DataFrame:
        note, names = Note("summary", self.run.span), flattened(self.run, cols)
        columns = (self.select(names) if names else self).frame.star()
        simple = (c for c in columns if types.family(c.type) in (None, "string", *types.NUMBERS))
        summed = [Output(c.name, combine([c.value], TransformKind.AGGREGATION, note, "string")) for c in simple]
        return self._of(self.frame.select([Output("summary", constant("string")), *summed]))

    # Rows

    def filter(self, condition: JobValue) -> DataFrame:
        expr = as_sql(self.run, condition)
        scope = self._scope()
        scope.outer = _looking_back(self.frame, self.run)
        return DataFrame(self.run, scope.influenced(Kind.FILTER, [expr]), collected.filtered(self.records, expr))

    where = filter

    def sampleBy(self, col: JobValue, *_: object, **__: object) -> DataFrame:
        return self._of(self._scope().influenced(Kind.FILTER, [as_expr(self.run, col)]))

    def dropna(self, how: JobValue = "any", thresh: JobValue = None, subset: JobValue = None) -> DataFrame:
        return self._influenced(Kind.FILTER, subset, "dropna")

    def dropDuplicates(self, subset: JobValue = None, *more: JobValue) -> DataFrame:
        return self._influenced(Kind.GROUP, subset and [subset, *more], "distinct")

    drop_duplicates = dropDuplicatesWithinWatermark = dropDuplicates

    def distinct(self) -> DataFrame:
        return DataFrame(self.run, self.dropDuplicates().frame, collected.distinct(self.records))

    def randomSplit(self, weights: list[float], *_: object, **__: object) -> list[DataFrame]:
        return [self._of(self.frame) for _ in weights]

    def groupBy(self, *cols: JobValue) -> grouped.GroupedData:
        return grouped.GroupedData(self.run, self.frame, as_exprs(self.run, cols), self.run.span)

    groupby = cube = rollup = groupBy

    def agg(self, *exprs: JobValue) -> DataFrame:
        return self.groupBy().agg(*exprs)

    # Two frames

    def join(self, other: JobValue, on: JobValue = None, how: JobValue = None) -> DataFrame:
        run, right = self.run, frame_of(self.run, other)
        side = next((side for word, side in _SIDES.items() if word in str(how).lower()), "left")
        keys = [] if on is None else flattened(run, [on])
        if keys and all(isinstance(key, str | Unknown) for key in keys):
            return self._of(operations.join_using(self.frame, right, [run.text(key) for key in keys], side, run.span))
        scope = Resolver(operations.side_by_side(self.frame, right), run.span)
        joined = scope.influenced(Kind.JOIN, as_exprs(run, keys))
        return self._of(operations.left_only(self.frame, joined) if side == "semi" else joined)

    def crossJoin(self, other: JobValue) -> DataFrame:
        return self.join(other)

    def union(self, other: JobValue) -> DataFrame:
        return self._of(operations.union(self.frame, frame_of(self.run, other), self.run.span))

    unionAll = union

    def unionByName(self, other: JobValue, allowMissingColumns: JobValue = False) -> DataFrame:
        right = frame_of(self.run, other)
        return self._of(operations.union_by_name(self.frame, right, self.run.span, bool(allowMissingColumns)))

    def intersect(self, other: JobValue) -> DataFrame:
        compared = operations.compare_rows(self.frame, frame_of(self.run, other), Note("INTERSECT", self.run.span))
        return self._of(compared)

    def subtract(self, other: JobValue) -> DataFrame:
        return self._of(operations.compare_rows(self.frame, frame_of(self.run, other), Note("EXCEPT", self.run.span)))

    intersectAll, exceptAll = intersect, subtract

    # Ways out

    def createOrReplaceTempView(self, name: JobValue) -> None:
        sql_session(self.run).views[self.run.text(name).strip("`").lower()] = self.frame

    createTempView = registerTempTable = createOrReplaceTempView

    def createOrReplaceGlobalTempView(self, name: JobValue) -> None:
        self.createOrReplaceTempView(f"global_temp.{name}")

    createGlobalTempView = createOrReplaceGlobalTempView

    @property
    def write(self) -> io.DataFrameWriter:
        return io.DataFrameWriter(self.run, self.frame)

    writeStream = write

    def writeTo(self, table: JobValue) -> io.DataFrameWriterV2:
        return io.DataFrameWriterV2(self.run, self.frame, self.run.text(table))

    def mergeInto(self, table: JobValue, condition: JobValue) -> merging.MergeIntoWriter:
        return merging.MergeIntoWriter(self.run, self.frame, self.run.text(table), as_sql(self.run, condition))

    def collect(self, *_: object, **__: object) -> Any:
        return collected.rows(self.run, self.frame, self.records)

    toLocalIterator = collect

    def head(self, n: JobValue = None) -> Any:
        return self.run.item(self.collect(), 0 if n is None else slice(n))

    first = take = head

    def tail(self, num: int) -> Any:
        return self.run.item(self.collect(), slice(-num, None))

    @property
    def rdd(self) -> rdd.RDD:
        return rdd.RDD.of(self.run, self.frame, self.records)

    def foreach(self, f: JobValue) -> None:
        self.rdd.foreach(f)

    def foreachPartition(self, f: JobValue) -> None:
        self.rdd.foreachPartition(f)

    def inputFiles(self) -> Any:
        """Like a listing of each dataset that the frame reads."""
        datasets = {read.dataset: None for read in reads_behind(self.frame.rows)}
        folders = [one.path or (one.table and one.table.location) for one in datasets]
        if not all(folders):
            return self.run.count_of(self.frame, "inputFiles")
        keys = [storage(self.run).any_key(f"{folder.rstrip('/')}/") for folder in folders if folder]
        return self.run.uncertain_collection(keys)

    def toJSON(self, *_: object, **__: object) -> Any:
        return self.rdd.map(lambda row: serialised(self.run, self.run.call(self.run.attribute(row, "asDict"))))

    def toArrow(self) -> Any:
        return self.run.call(self.run.attribute(self.run.library("pyarrow"), "table"), self.toPandas())

    def toPandas(self, *_: object, **__: object) -> Any:
        from lineage.analysis.libraries.pandas import from_frame

        return from_frame(self.run, self.frame)

    def pandas_api(self, index_col: JobValue = None) -> Any:
        return self.run.library("pyspark.pandas")._of_spark(self.frame, index_col)

    to_koalas = to_pandas_on_spark = pandas_api

    def mapInPandas(self, func: JobValue, schema: JobValue, *_: object, **__: object) -> DataFrame:
        return grouped.through_pandas(
            self.run, self.frame, func, schema, lambda batch: self.run.items(self.run.call(func, [batch]))
        )

    # What it is

    @property
    def columns(self) -> list[Any]:
        return names_of(self.run, self.frame)

    @property
    def dtypes(self) -> list[tuple[Any, Any]]:
        unknown = partial(self.run.unknown, "a column's type is not known", GapCode.NO_TYPE, label="type")
        pairs = [(name, c.type or unknown()) for name, c in zip(self.columns, self.frame.columns, strict=True)]
        return self.run.uncertain_collection(pairs) if self.frame.is_open else pairs

    @property
    def schema(self) -> StructType:
        return struct_of(self.run, zip(self.columns, (column.type for column in self.frame.columns), strict=True))

    @property
    def na(self) -> Namespace:
        return Namespace(self.run, "na", {"drop": self.dropna, "fill": self.fillna, "replace": self.replace})

    stat = property(itself)

    @property
    def sparkSession(self) -> session.SparkSession:
        return self.run.shared(session.SparkSession)

    sql_ctx = sparkSession

    def on_attribute(self, name: str) -> Any:
        run = self.run
        if name in UNCHANGED or name in REORDERED:
            return lambda *_, **__: self if name in UNCHANGED else self._of(self.frame)
        if name in SHOWN:
            return lambda *_, **__: None
        if name == "approxQuantile":  # quantiles are values of the column
            return self._quantiles
        if name in MEASURED:
            return lambda *_, **__: run.count_of(self.frame, name)
        if name in ("corr", "cov"):
            return lambda col1, col2, *_, **__: run.item(
                self.agg(call(run, name, self.on_item(col1), self.on_item(col2))).head(), 0
            )
        if name in OPAQUE:
            why = run.unknown(f"the data decides the columns of `{name}`", GapCode.DATA_COLUMNS)
            return lambda *_, **__: self._of(Frame.opaque(why, [self.frame]))
        if name in ("describe", "summary"):
            return self._summary if name == "describe" else lambda *_: self._summary()
        if name in ("isStreaming", "is_cached", "storageLevel"):
            return run.unknown("it depends on the state of the running job", GapCode.RUN_VALUE)
        if name == "_jdf":
            return run.unknown("the frame is used in the JVM", label=name, carried=(self.frame,), library="py4j")
        if name == "_metadata":
            return self.on_item(name)
        if name in UNFOLLOWED or name.startswith("_"):
            return lambda *args, **kwargs: run.unmodelled(name, (self, args, kwargs))
        return self.on_item(name) if self.frame.is_open or self.frame.named(name.lower()) else MISSING

    def on_item(self, key: JobValue) -> Any:
        if isinstance(key, Column):
            return self.filter(key)
        if isinstance(key, list | tuple):
            return self.select(key)
        if isinstance(key, int):
            if not -len(self.frame.columns) <= key < len(self.frame.columns):
                raise Declined
            return built(self.run, Bound(self.frame.columns[key]))
        return _column_of(self.run, self.frame, self.run.text(key))

    def on_merge(self, other: DataFrame, sides: Sides) -> DataFrame:
        return self._of(operations.either(self.frame, other.frame, sides))

    def on_frame(self, change: Callable[[Frame], Frame]) -> DataFrame:
        return DataFrame(self.run, change(self.frame))

    def carries(self) -> tuple[Frame]:
        return (self.frame,)

    def _quantiles(self, col: JobValue, probabilities: JobValue = (), *_: object, **__: object) -> Any:
        run = self.run
        if isinstance(col, list | tuple):
            return [self._quantiles(name, probabilities) for name in col]
        quantile = self.agg(built(run, Call("percentile_approx", [as_expr(run, col)]))).head()
        count = len(run.items(probabilities))
        return run.new_collection([run.item(quantile, 0)] * count, run.items(probabilities))

    def _of(self, frame: Frame) -> DataFrame:
        return DataFrame(self.run, frame)

    def _scope(self) -> Resolver:
        return Resolver(self.frame, self.run.span)

    def _selected(self, items: Iterable[Expr]) -> Frame:
        scope = self._scope()
        return self.frame.select(scope.select(items)).reading(*scope.subqueries)

    def _chosen(self, subset: JobValue) -> list[Output]:
        names = map(self.run.text, flattened(self.run, [subset]))
        return [c for name in names for c in self.frame.named(name.lower()) or self._scope().columns(named(name))]

    def _influenced(self, kind: Kind, subset: JobValue, what: str) -> DataFrame:
        columns = self._chosen(subset) if subset else self.frame.star()
        names = tuple(map(self.run.text, flattened(self.run, [subset]))) if subset else ()
        note = Note(f"{what}({', '.join(names).lower()})", self.run.span, names)
        return self._of(self.frame.influenced(kind, (column.value for column in columns), note))

    def _rewritten(self, function: str, sample: JobValue, subset: JobValue, shown: JobValue) -> DataFrame:
        """`fillna` and `replace` change only the columns whose type suits their value."""
        kinds = types.NUMBERS if isinstance(sample, int | float) else ("string",)
        suits = ("boolean",) if isinstance(sample, bool) else kinds
        frame, names = self.frame, flattened(self.run, [subset]) if subset else []
        chosen = [c for name in names if (c := frame.find(self.run.text(name).strip("`"), self.run.span))]
        for column in chosen if subset else frame.columns:
            if isinstance(sample, Unknown | None) or types.family(column.type) in suits or (subset and not column.type):
                value = literal(self.run, shown.get(column.name) if isinstance(shown, dict) else shown)
                used = tuple(name for name in names if name == column.name)
                note = Note(f"{function}({column.key}, {value.text})", self.run.span, used, basis=value.basis)
                inputs = [column.value, *([self._scope().value(value)] if value.carried else [])]
                changed = Output(column.name, combine(inputs, TransformKind.CALCULATION, note, column.type))
                frame = frame.replacing(column, changed)
        return self._of(frame)


def _column_of(run: Evaluator, frame: Frame, name: str) -> Any:
    """`df["name"]`, which stays that frame's column wherever it is used."""
    expr, scope = named(name), Resolver(frame, run.span)
    if isinstance(expr, Star):
        return [built(run, Bound(column)) for column in scope.columns(expr)]
    column, path = scope.lookup(expr, run.span)
    found = built(run, Bound(column) if column.key else expr)
    for field in path:
        found = found.getField(field)
    return found.alias(path[-1]) if path else found


def frame_of(run: Evaluator, value: JobValue) -> Frame:
    """The frame of a DataFrame or the like. Of anything else, what is known of the frames that went into it."""
    if isinstance(frame := getattr(value, "frame", None), Frame):
        return frame
    why = value if isinstance(value, Unknown) else run.unknown_of(value)
    return Frame.opaque(why, (item for item in run.data_in(value) if isinstance(item, Frame)))


def _written_elsewhere(expr: Expr, run: Evaluator) -> bool:
    span, call = expr.span, run.span
    return span is not None and not (span.source is call.source and call.start <= span.start <= call.end)


def _looking_back(frame: Frame, run: Evaluator, depth: int = 4) -> Resolver | None:
    """Spark lets a filter use a column that an earlier projection left out."""
    if frame.behind and depth:
        return Resolver(frame.behind, run.span, _looking_back(frame.behind, run, depth - 1))
    return None
