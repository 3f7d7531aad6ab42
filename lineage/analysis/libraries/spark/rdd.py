"""Models `RDD`. Steps that work row by row are followed, and shuffles are gaps."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from lineage.analysis.evaluator import Evaluator, JobFunction, JobValue, Model
from lineage.analysis.frames.frame import Frame, Rows
from lineage.analysis.frames.values import Note
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.libraries import driver_rows
from lineage.analysis.libraries.spark import collected, dataframe, rows
from lineage.analysis.libraries.spark.datatypes import fields_of
from lineage.analysis.report import Kind
from lineage.analysis.unknown import Unknown

UNCHANGED = frozenset(
    {"cache", "checkpoint", "coalesce", "persist", "repartition", "sample", "sortBy", "sortByKey", "unpersist"}
)
COUNTED = frozenset({"count", "getNumPartitions", "isEmpty"})
MEASURED = frozenset({"countByKey", "countByValue", "max", "mean", "min", "sum"})
SHUFFLED = frozenset({
    "aggregateByKey", "cartesian", "cogroup", "combineByKey", "flatMapValues", "foldByKey", "fullOuterJoin", "glom",
    "groupBy", "groupByKey", "intersection", "join", "leftOuterJoin", "partitionBy", "pipe", "reduceByKey",
    "rightOuterJoin", "subtract", "subtractByKey", "zip",
})  # fmt: skip
"""Their result keeps its table edges, and its columns are a gap."""


class RDD(Model):
    def __init__(
        self, run: Evaluator, source: Frame, element: JobValue, note: Note, items: Callable[[], Any] | None = None
    ) -> None:
        super().__init__(run)
        self.source, self.element = source, element
        self.note = note
        """It describes the functions that made the element."""
        self.items = items
        """Its elements, where they may be known."""

    @classmethod
    def of(cls, run: Evaluator, frame: Frame, records: collected.Records | None = None) -> RDD:
        return cls(run, frame, rows.Row.of(run, frame), rows.note_of(run), partial(collected.rows, run, frame, records))

    def map(self, f: JobValue, *_: object, **__: object) -> RDD:
        return self._mapped(f, lambda element: [rows.call_on_rows(self.run, f, element)])

    def flatMap(self, f: JobValue, *_: object, **__: object) -> RDD:
        return self._mapped(f, lambda element: self.run.items(rows.call_on_rows(self.run, f, element)))

    def mapPartitions(self, f: JobValue, *_: object, **__: object) -> RDD:
        return self._mapped(f, lambda element: self.run.items(rows.call_on_rows(self.run, f, [element])))

    def mapPartitionsWithIndex(self, f: JobValue, *_: object, **__: object) -> RDD:
        return self._mapped(
            f, lambda element: self.run.items(rows.call_on_rows(self.run, f, self._position(), [element]))
        )

    def mapValues(self, f: JobValue) -> RDD:
        return self._mapped(
            f, lambda pair: [(self.run.item(pair, 0), rows.call_on_rows(self.run, f, self.run.item(pair, 1)))]
        )

    def keyBy(self, f: JobValue) -> RDD:
        return self._mapped(f, lambda element: [(rows.call_on_rows(self.run, f, element), element)])

    def keys(self) -> RDD:
        return self._mapped(None, lambda pair: [self.run.item(pair, 0)])

    def values(self) -> RDD:
        return self._mapped(None, lambda pair: [self.run.item(pair, 1)])

    def zipWithIndex(self) -> RDD:
        return self._mapped(None, lambda element: [(element, self._position())])

    zipWithUniqueId = zipWithIndex

    def filter(self, f: JobValue) -> RDD:
        return RDD(self.run, rows.filtered(self.run, self.source, self.element, f), self.element, self.note)

    def distinct(self, *_: object, **__: object) -> RDD:
        values = (column.value for column in self._frame().star())
        source = self.source.influenced(Kind.GROUP, values, Note("distinct()", self.run.span))
        return RDD(self.run, source, self.element, self.note)

    def union(self, other: RDD) -> RDD:
        element = self.run.one_of(part.element for part in (self, other))
        note = self.note._replace(basis=self.note.basis.plus(other.note.basis))
        return RDD(self.run, self.source.reading(other.source.rows), element, note)

    def collect(self) -> Any:
        return self.items() if self.items else self._unknown(collected.rows(self.run, self.source, None))

    toLocalIterator = collect

    def foreach(self, f: JobValue) -> None:
        self.map(f)

    def foreachPartition(self, f: JobValue) -> None:
        elements = self.run.uncertain_collection([self.element])
        rows.call_on_rows(self.run, f, elements)

    def collectAsMap(self) -> Any:
        return self.run.call(dict, self.collect())

    def take(self, num: JobValue) -> Any:
        return self.run.item(self.collect(), slice(num))

    def first(self) -> Any:
        return self.run.item(self.collect(), 0)

    def toDF(self, schema: JobValue = None, *_: object, **__: object) -> dataframe.DataFrame:
        run, frame = self.run, self._frame()
        keyed = isinstance(self.element, dict | rows.DynamicRecord) and not isinstance(schema, list | tuple)
        return dataframe.DataFrame(run, rows.conformed(frame, fields_of(run, schema), run.span, by_name=keyed))

    def saveAsTextFile(self, path: JobValue, *_: object, **__: object) -> None:
        workspace = self.run.workspace
        workspace.write(workspace.path(self.run.text(path)), Frame((), self.source.rows), self.run.span, whole=False)
        why = self.run.unknown("the lines that `saveAsTextFile` writes have no columns", carried=self.carries())
        workspace.gap(why, workspace.writes[-1].dataset)

    def on_attribute(self, name: str) -> Any:
        run = self.run
        if name in UNCHANGED:
            return lambda *_, **__: self
        if name in COUNTED or name in MEASURED:
            why = partial(run.unknown, f"`{name}()` depends on the data", GapCode.DATA_VALUE, label=name)
            return lambda *_, **__: why(carried=self.carries() if name in MEASURED else ())
        if name in SHUFFLED:
            return partial(self._shuffled, name)
        return lambda *args, **kwargs: run.unmodelled(f"RDD.{name}", (self, args, kwargs))

    def carries(self) -> tuple[Frame]:
        return (self._frame(),)

    def _unknown(self, collected: Unknown) -> Unknown:
        """Its elements on the driver, where they are not known."""
        if isinstance(self.element, rows.Row) and self.element.source:
            return driver_rows.rows(self.run, collected, Frame(self.element.source.columns, self.source.rows))
        if isinstance(self.element, tuple | dict | rows.Row):
            return driver_rows.rows(self.run, collected, self._frame())
        return collected.like(carried=self.carries())

    def _frame(self) -> Frame:
        return rows.frame_from(self.run, self.element, self.source, self.note)

    def _position(self) -> Unknown:
        return self.run.unknown("it is a row's position", GapCode.RUN_VALUE)

    def _mapped(self, function: JobValue, results: Callable[[Any], list[Any]]) -> RDD:
        run, note = self.run, rows.note_of(self.run, function, self.note.basis)

        def items() -> Any:
            known = self.collect()
            return made._unknown(known) if isinstance(known, Unknown) else [r for item in known for r in results(item)]

        element = run.one_of(results(self.element))
        made = RDD(run, self.source, element, note, items)
        return made

    def _shuffled(self, name: str, *args: JobValue, **_: object) -> RDD:
        run = self.run
        frames = [other._frame() for other in (self, *args) if isinstance(other, RDD)]
        why = run.unknown(f"`RDD.{name}` is not followed", GapCode.NOT_MODELLED, f"RDD.{name}", carried=tuple(frames))
        functions = (f for f in args if isinstance(f, JobFunction))
        results = [rows.call_on_rows(run, f, *[why] * f.header().parameters) for f in functions]
        if name == "pipe":
            run.report_unfollowed("RDD.pipe", why)
        why = why.like(carried=run.data_in((why, results)))
        return RDD(run, Frame((), Rows(*(frame.rows for frame in frames))), why, rows.note_of(run))
