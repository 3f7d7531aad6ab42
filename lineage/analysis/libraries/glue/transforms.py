"""Models Glue's transform classes, most of which call a method of `DynamicFrame`, and Data Quality."""

from __future__ import annotations

from typing import Any

from lineage.analysis.evaluator import Declined, Evaluator, JobValue, Model
from lineage.analysis.frames.frame import Column, Frame, Rows
from lineage.analysis.frames.values import constant, undetermined
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.libraries.glue.dynamicframe import DynamicFrame, DynamicFrameCollection
from lineage.analysis.libraries.spark.dataframe import frame_of

# By class: the method that it calls, its own parameters, and those of them that the method gets, in order.
TRANSFORMS = {
    "ApplyMapping": ("apply_mapping", "frame mappings"),
    "Coalesce": ("coalesce", "frame"),
    "DropFields": ("drop_fields", "frame paths"),
    "DropNullFields": ("drop_null_fields", "frame"),
    "ErrorsAsDynamicFrame": ("errorsAsDynamicFrame", "frame"),
    "Filter": ("filter", "frame f"),
    "Join": ("join", "frame1 frame2 keys1 keys2", "frame1 keys1 keys2 frame2"),
    "Map": ("map", "frame f"),
    "MapToCollection": ("map", "dfc callable"),
    "Relationalize": ("relationalize", "frame staging_path name", "frame name"),
    "RenameField": ("rename_field", "frame old_name new_name"),
    "Repartition": ("repartition", "frame"),
    "ResolveChoice": ("resolveChoice", "frame specs"),
    "SelectFields": ("select_fields", "frame paths"),
    "SelectFromCollection": ("select", "dfc key"),
    "Spigot": ("spigot", "frame path"),
    "SplitFields": ("split_fields", "frame paths name1 name2"),
    "SplitRows": ("split_rows", "frame comparison_dict name1 name2"),
    "Unbox": ("unbox", "frame path"),
    "Union": ("union", "frame1 frame2"),
    "UnnestFrame": ("unnest", "frame"),
}
_ROW_OUTCOMES = ("DataQualityRulesPass", "DataQualityRulesFail", "DataQualityRulesSkip", "DataQualityEvaluationResult")
_RULE_OUTCOMES = ("Rule", "Outcome", "FailureReason", "EvaluatedMetrics", "EvaluatedRule")


class Transform(Model):
    """`ApplyMapping.apply(...)` and `ApplyMapping()(...)` alike."""

    def __init__(self, run: Evaluator, method: str, parameters: str, passed: str = "") -> None:
        super().__init__(run)
        self.method, self.parameters, self.passed = method, parameters.split(), (passed or parameters).split()

    def __call__(self, *args: JobValue, **kwargs: JobValue) -> Any:
        return self.apply(*args, **kwargs) if args or kwargs else self

    def apply(self, *args: JobValue, **kwargs: JobValue) -> Any:
        given = {**dict(zip(self.parameters, args, strict=False)), **kwargs}
        if given.keys().isdisjoint(self.passed):
            raise Declined
        receiver, *rest = (given[name] for name in self.passed if name in given)
        if not isinstance(receiver, DynamicFrame | DynamicFrameCollection) and self.passed[0] != "dfc":
            receiver = DynamicFrame(self.run, frame_of(self.run, receiver))
        return self.run.call(self.run.attribute(receiver, self.method), *rest)


class FlatMap(Model):
    def apply(
        self, dfc: DynamicFrameCollection, BaseTransform: Transform, frame_name: str, *_: object, **kwargs: JobValue
    ) -> Any:
        return dfc.map(lambda frame, _: BaseTransform.apply(**{frame_name: frame}, **kwargs))


class GlueTransform(Model):
    """The base of a job's own transforms."""

    def on_inherit(self) -> dict[str, Any]:
        return {"apply": lambda own, *args, **kwargs: own()(*args, **kwargs)}


class EvaluateDataQuality(Model):
    """Its verdicts are made of rules that are not read, so they have no edges."""

    def __call__(self) -> EvaluateDataQuality:
        return self

    def apply(self, frame: JobValue, *_: object, **__: object) -> DynamicFrame:
        return DynamicFrame(self.run, Frame((Column(name, constant()) for name in _RULE_OUTCOMES), Rows()))

    def process_rows(self, frame: Any, *_: object, **__: object) -> DynamicFrameCollection:
        given = frame_of(self.run, frame)
        judged = given.select([*given.star(), *(Column(name, constant()) for name in _ROW_OUTCOMES)])
        frames = {"originalData": DynamicFrame(self.run, given), "rowLevelOutcomes": DynamicFrame(self.run, judged)}
        return DynamicFrameCollection(self.run, {**frames, "ruleOutcomes": self.apply(frame)})


class MlTransform(Model):
    """`FindMatches`, `FillMissingValues` and `EntityDetector` keep a frame's columns, and add one that is a gap."""

    def __init__(self, run: Evaluator, name: str, column: str) -> None:
        super().__init__(run)
        self.name, self.column = name, column

    def __call__(self) -> MlTransform:
        return self

    def apply(self, frame: Any, *_: object, **options: Any) -> DynamicFrame:
        added = options.get("output_column") or self.column.format(options.get("missing_values_column"))
        why = self.run.unknown(f"`{self.name}` decides its values from the data", GapCode.DATA_VALUE)
        return DynamicFrame(self.run, frame_of(self.run, frame).with_column(Column(added, undetermined(why))))

    detect = apply
