"""Models `DynamicFrame` and `DynamicFrameCollection`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lineage.analysis.evaluator import MISSING, Declined, Evaluator, JobValue, Model
from lineage.analysis.frames import operations
from lineage.analysis.frames.expressions import levels
from lineage.analysis.frames.frame import Column, Frame
from lineage.analysis.frames.values import Note, Sides, TransformKind, combine
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.libraries.glue import context, fields, studio
from lineage.analysis.libraries.spark import rows
from lineage.analysis.libraries.spark.column import flattened
from lineage.analysis.libraries.spark.dataframe import DataFrame, frame_of
from lineage.analysis.libraries.spark.datatypes import StructType
from lineage.analysis.report import Kind
from lineage.analysis.unknown import Unknown

UNCHANGED = frozenset({"coalesce", "drop_null_fields", "repartition", "with_frame_schema"})
SHOWN = frozenset({"assertErrorThreshold", "printSchema", "show"})
MEASURED = frozenset({"count", "errorsCount", "getNumPartitions", "stageErrorsCount"})
OPAQUE = frozenset({"errorsAsDynamicFrame", "simplify_ddb_json", "unnest_ddb_json"})
"""Their result keeps its table edges, and its columns are a gap."""


class DynamicFrame(Model):
    """Every method also takes a context and error thresholds, which have no bearing on lineage."""

    def __init__(self, run: Evaluator, frame: Frame, name: Any = "") -> None:
        super().__init__(run)
        self.frame, self.label = frame, name

    def fromDF(self, dataframe: JobValue, glue_ctx: JobValue = None, name: JobValue = "") -> DynamicFrame:
        return from_df(self.run, dataframe, glue_ctx, name)

    def toDF(self, *_: object, **__: object) -> DataFrame:
        return DataFrame(self.run, self.frame)

    def schema(self) -> StructType:
        return self.toDF().schema

    def apply_mapping(self, mappings: JobValue, *_: object, **__: object) -> DynamicFrame:
        single = isinstance(mappings, tuple) and isinstance(mappings[0], str)
        given = [mappings] if single else self.run.items(mappings)
        return self._of(fields.mapped(self.frame, map(self._mapping, given), self.run.span))

    applyMapping = apply_mapping

    def select_fields(self, paths: JobValue, *_: object, **__: object) -> DynamicFrame:
        return self._of(fields.selected(self.frame, self._paths(paths), self.run.span))

    def drop_fields(self, paths: JobValue, *_: object, **__: object) -> DynamicFrame:
        return self._of(fields.dropped(self.frame, self._paths(paths), self.run.span))

    def rename_field(self, oldName: JobValue, newName: JobValue, *_: object, **__: object) -> DynamicFrame:
        return self._of(fields.renamed(self.frame, self.run.text(oldName), self.run.text(newName), self.run.span))

    def resolveChoice(self, specs: JobValue = None, *_: object, **__: object) -> DynamicFrame:
        """Only a cast changes anything: the other actions apply to fields of mixed types, which no schema shows."""
        frame, run = self.frame, self.run
        for spec in [specs] if isinstance(specs, tuple) and isinstance(specs[0], str) else run.items(specs or []):
            path, action = (run.text(run.item(spec, index)) for index in (0, 1))
            head, *inner = levels(path)
            if action.startswith("cast:") and (column := frame.find(head.removesuffix("[]"), run.span)):
                note = Note("", run.span, (path,))
                if inner:
                    value = combine([column.value], TransformKind.CALCULATION, note)
                else:
                    value = fields.converted(column, action[5:], note)
                frame = frame.replacing(column, Column(head.removesuffix("[]"), value))
        return self._of(frame)

    def unbox(self, path: Any, *_: object, **__: object) -> DynamicFrame:
        column = self.frame.require(levels(self.run.text(path))[0], self.run.span)
        value = combine([column.value], TransformKind.CALCULATION, Note(f"unbox({column.key})", self.run.span, (path,)))
        return self._of(self.frame.replacing(column, Column(column.name, value)))

    def unnest(self, *_: object, **__: object) -> DynamicFrame:
        return self._of(fields.flattened(self.frame, self.run.span))

    def relationalize(
        self, root_table_name: JobValue = "roottable", *_: object, **__: object
    ) -> DynamicFrameCollection:
        root = self.run.text(root_table_name)
        frames = fields.relationalized(self.frame, root, self.run.span)
        named = {name: DynamicFrame(self.run, frame, name) for name, frame in frames.items()}
        return Relationalized(self.run, named, root)

    def split_fields(
        self, paths: JobValue, name1: JobValue = None, name2: JobValue = None, *_: object, **__: object
    ) -> DynamicFrameCollection:
        halves = {name1 or "frame1": self.select_fields(paths), name2 or "frame2": self.drop_fields(paths)}
        return DynamicFrameCollection(self.run, halves)

    def split_rows(
        self, comparison_dict: Any, name1: JobValue = "frame1", name2: JobValue = "frame2", *_: object, **__: object
    ) -> DynamicFrameCollection:
        tested = self.frame, list(comparison_dict)
        half = self._of(self._influenced(self.frame, Kind.FILTER, f"split {comparison_dict}", tested))
        return DynamicFrameCollection(self.run, {name1 or "frame1": half, name2: half})

    def filter(self, f: JobValue, *_: object, **__: object) -> DynamicFrame:
        return self._of(rows.filtered(self.run, self.frame, rows.DynamicRecord.of(self.run, self.frame), f))

    def map(self, f: JobValue, *_: object, **__: object) -> DynamicFrame:
        note = rows.note_of(self.run, f)
        record = rows.call_on_rows(self.run, f, rows.DynamicRecord.of(self.run, self.frame))
        return self._of(rows.frame_from(self.run, record, self.frame, note))

    def mapPartitions(self, f: JobValue, *_: object, **__: object) -> DynamicFrame:
        note = rows.note_of(self.run, f)
        made = self.run.items(rows.call_on_rows(self.run, f, [rows.DynamicRecord.of(self.run, self.frame)]))
        return self._of(rows.frame_from(self.run, self.run.one_of(made), self.frame, note))

    def mapPartitionsWithIndex(self, f: JobValue, *_: object, **__: object) -> DynamicFrame:
        return self.mapPartitions(lambda records: self.run.call(f, 0, records))

    def join(self, paths1: JobValue, paths2: JobValue, frame2: JobValue, *_: object, **__: object) -> DynamicFrame:
        """An inner join that keeps both keys. Of two fields with one name, the second gains a leading dot."""
        left, right = self.frame, frame_of(self.run, frame2)
        for key in self._paths(paths1):
            left = _naming(left, key, self.run)
        for key in self._paths(paths2):
            right = _naming(right, key, self.run)
        clash = Note("", self.run.span)
        apart = right.select(c.renamed(f".{c.name}", clash) if c.key and left.named(c.key) else c for c in right.star())
        joined = operations.side_by_side(left, apart)
        return self._of(self._influenced(joined, Kind.JOIN, "=", (left, paths1), (right, paths2)))

    def union(self, other_frame: JobValue, *_: object, **__: object) -> DynamicFrame:
        return self._of(operations.union_by_name(self.frame, frame_of(self.run, other_frame), self.run.span, True))

    def mergeDynamicFrame(
        self, stage_dynamic_frame: JobValue, primary_keys: JobValue, *_: object, **__: object
    ) -> DynamicFrame:
        sides = ((frame, primary_keys) for frame in (self.frame, frame_of(self.run, stage_dynamic_frame)))
        return self._of(self._influenced(self.union(stage_dynamic_frame).frame, Kind.JOIN, "=", *sides))

    def write(
        self,
        connection_type: JobValue,
        connection_options: JobValue = None,
        format: JobValue = None,
        *_: object,
        **__: object,
    ) -> Any:
        glue = self.run.shared(context.GlueContext)
        return glue.write_dynamic_frame_from_options(self, connection_type, connection_options, format)

    def spigot(self, path: JobValue, *_: object, **__: object) -> DynamicFrame:
        """Writes a sample of the records."""
        self.write("s3", {"path": path}, "json")
        return self

    def on_attribute(self, name: str) -> Any:
        run = self.run
        if name in UNCHANGED or name in SHOWN:
            return lambda *_, **__: self if name in UNCHANGED else None
        if name in MEASURED:
            return lambda *_, **__: run.unknown(f"`{name}()` depends on the data", GapCode.DATA_VALUE, label=name)
        if name in studio.TRANSFORMS:
            return lambda **options: self._of(studio.TRANSFORMS[name](run, self.frame, **options))
        if name in OPAQUE:
            why = run.unknown(f"the data decides the columns of `{name}`", GapCode.DATA_COLUMNS)
            return lambda *_, **__: self._of(Frame.opaque(why, [self.frame]))
        return {"name": self.label, "glue_ctx": run.shared(context.GlueContext)}.get(name, MISSING)

    def on_merge(self, other: DynamicFrame, sides: Sides) -> DynamicFrame:
        return self._of(operations.either(self.frame, other.frame, sides))

    def on_frame(self, change: Callable[[Frame], Frame]) -> DynamicFrame:
        return self._of(change(self.frame))

    def carries(self) -> tuple[Frame]:
        return (self.frame,)

    def _of(self, frame: Frame) -> DynamicFrame:
        return DynamicFrame(self.run, frame, self.label)

    def _paths(self, paths: JobValue) -> list[str]:
        return [self.run.text(path) for path in flattened(self.run, [paths])]

    def _mapping(self, given: JobValue) -> fields.Mapping:
        """Glue takes (source, target), (source, target, type) and (source, type, target, type)."""
        parts: list[Any] = [given] * 2 if isinstance(given, Unknown) else self.run.items(given)
        if len(parts) < 2:
            raise Declined
        source, kind, target, wanted = parts if len(parts) == 4 else (parts[0], None, *parts[1:], None)[:4]
        text = self.run.text
        return text(source), kind and text(kind), text(target), wanted and text(wanted)

    def _influenced(self, frame: Frame, kind: Kind, operator: str, *sides: tuple[Frame, Any]) -> Frame:
        span, paths = self.run.span, [(side, path) for side, given in sides for path in self._paths(given)]
        values = [(fields.field(side, path, span) or side.require(path, span)).value for side, path in paths]
        names = tuple(path for _, path in paths)
        return frame.influenced(kind, values, Note(f"{operator} ({', '.join(names).lower()})", span, names))


class DynamicFrameCollection(Model):
    def __init__(self, run: Evaluator, dynamic_frames: Any, glue_ctx: Any = None) -> None:
        super().__init__(run)
        named = isinstance(dynamic_frames, dict)
        self.frames = dict(dynamic_frames) if named else {frame.label: frame for frame in dynamic_frames}

    def select(self, key: JobValue, *_: object, **__: object) -> Any:
        return self.run.item(self.frames, key)

    on_item = select

    def keys(self) -> list[Any]:
        return list(self.frames)

    on_iterate = keys

    def values(self) -> list[Any]:
        return [self.select(key) for key in self.keys()]

    def map(self, callable: JobValue, *_: object, **__: object) -> DynamicFrameCollection:
        frames = {key: self.run.call(callable, frame, "") for key, frame in self.frames.items()}
        return DynamicFrameCollection(self.run, frames)

    def flatmap(self, f: JobValue, *_: object, **__: object) -> DynamicFrameCollection:
        made = (self.run.call(f, frame, "") for frame in self.frames.values())
        return DynamicFrameCollection(self.run, {key: frame for each in made for key, frame in each.frames.items()})

    def carries(self) -> tuple[Any, ...]:
        return self.run.carried(self.frames)


class Relationalized(DynamicFrameCollection):
    """Where a column's type is not known it may be an array, and have a frame of its own."""

    def __init__(self, run: Evaluator, frames: dict[str, DynamicFrame], root: str) -> None:
        super().__init__(run, frames)
        self.root = root

    def select(self, key: Any, *_: object, **__: object) -> Any:
        if key in self.frames:
            return self.frames[key]
        whole, span = self.frames[self.root].frame, self.run.span
        name = self.run.text(key).removeprefix(f"{self.root}_")
        elements = fields.elements(whole, fields.field(whole, f"`{name}`", span) or whole.require(name, span), span)
        return DynamicFrame(self.run, elements, key)

    on_item = select

    def keys(self) -> list[Any]:
        reason = "which columns are arrays is not known"
        others = self.run.unknown(reason, GapCode.DATA_COLUMNS, label="array", many=True)
        return [*self.frames, *([others] if any(c.type is None for c in self.frames[self.root].frame.columns) else [])]

    on_iterate = keys


def from_df(run: Evaluator, dataframe: JobValue, glue_ctx: JobValue = None, name: JobValue = "") -> DynamicFrame:
    return DynamicFrame(run, frame_of(run, dataframe), name)


def _naming(frame: Frame, path: str, run: Evaluator) -> Frame:
    """The same frame, with a column of its rest made known, so that a clash of names can be seen."""
    head = levels(path)[0]
    found = None if frame.named(head.lower()) or frame.named(path.lower()) else frame.find(head, run.span)
    return frame.with_column(found) if found and found.key else frame
