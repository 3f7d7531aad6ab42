"""Models AWS Glue's own libraries: `awsglue`, `awsgluedq` and `awsglueml`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

from lineage.analysis.evaluator import Evaluator, Inert, JobValue, ModelClass, Namespace, exception_type
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.libraries.glue import studio, transforms
from lineage.analysis.libraries.glue.context import GlueContext
from lineage.analysis.libraries.glue.dynamicframe import DynamicFrame, DynamicFrameCollection, from_df
from lineage.analysis.libraries.spark import datatypes
from lineage.analysis.libraries.spark.rows import DynamicRecord
from lineage.analysis.text import part_of
from lineage.analysis.unknown import Varies

_ALWAYS = ("TempDir", "JOB_ID", "JOB_RUN_ID")
_MISSING_ARGUMENT = exception_type("GlueArgumentError")


def _resolved_options(run: Evaluator, args: JobValue, options: JobValue, **_: object) -> dict[Any, Any]:
    """As argparse does it: asking for `source-db` gives the key `source_db`."""
    words = [run.text(word) for word in run.items(args)]
    given = dict(pairwise(words))
    for word in words:
        if word.startswith("--") and "=" in word:
            given[word.partition("=")[0]] = part_of(word, word.index("=") + 1, len(word))

    def value(name: str) -> Any:
        flag = f"--{name}"
        if flag in given:
            return given[flag]
        if name in ("JOB_ID", "JOB_RUN_ID", "WORKFLOW_RUN_ID"):
            return run.unknown("each run has its own id", GapCode.RUN_VALUE, label=name, varies=Varies.CLOCK)
        why = run.unknown(f"the argument {flag} is not set", GapCode.MISSING_ARGUMENT, flag, label=name)
        return why if name in _ALWAYS else run.fail(_MISSING_ARGUMENT(flag), why)

    names = [run.text(name) for name in run.items(options)]
    return run.new_collection({name.replace("-", "_"): value(name) for name in (*_ALWAYS, *names)})


def _names(run: Evaluator) -> dict[str, Any]:
    return {
        "DynamicFrame": ModelClass(run, DynamicFrame, members={"fromDF": partial(from_df, run)}),
        "DynamicFrameCollection": ModelClass(run, DynamicFrameCollection),
        "GlueArgumentError": _MISSING_ARGUMENT,
        "GlueContext": ModelClass(run, GlueContext, lambda *_, **__: run.shared(GlueContext)),
        "Job": Inert(run),
        "getResolvedOptions": partial(_resolved_options, run),
    }


def _module(name: str, run: Evaluator) -> Namespace:
    return Namespace(run, name, run.shared(_names))


def _transforms(run: Evaluator) -> Namespace:
    simple = {name: transforms.Transform(run, *how) for name, how in transforms.TRANSFORMS.items()}
    others = {"FlatMap": transforms.FlatMap(run), "GlueTransform": transforms.GlueTransform(run)}
    members = {**simple, **others, "EntityDetector": transforms.MlTransform(run, "EntityDetector", "DetectedEntities")}
    return Namespace(run, "awsglue.transforms", members)


def _types(run: Evaluator) -> Namespace:
    spark = run.shared(datatypes.members)
    record = ModelClass(run, DynamicRecord, lambda *given, **named: dict(*given, **named))
    return Namespace(run, "awsglue.gluetypes", {**spark, "Field": spark["StructField"], "DynamicRecord": record})


def _ml_transforms(run: Evaluator) -> Namespace:
    added = {"FindMatches": "match_id", "FindIncrementalMatches": "match_id", "FillMissingValues": "{}_filled"}
    members = {name: transforms.MlTransform(run, name, column) for name, column in added.items()}
    return Namespace(run, "awsglueml.transforms", members)


def _quality(run: Evaluator) -> Namespace:
    return Namespace(run, "awsgluedq.transforms", {"EvaluateDataQuality": transforms.EvaluateDataQuality(run)})


MODULES: dict[str, Callable[[Evaluator], Any]] = {
    **{name: partial(_module, name) for name in ("awsglue", "awsgluedq", "awsglueml")},
    **{f"awsglue.{name}": partial(_module, f"awsglue.{name}") for name in ("context", "dynamicframe", "job", "utils")},
    **dict.fromkeys(studio.TRANSFORMS, Inert),  # importing one adds it to `DynamicFrame`
    "awsglue.gluetypes": _types,
    "awsglue.transforms": _transforms,
    "awsgluedq.transforms": _quality,
    "awsglueml.transforms": _ml_transforms,
}
