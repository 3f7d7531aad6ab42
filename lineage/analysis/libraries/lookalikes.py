"""Recognises a session or a frame that unseen code handed back, by what the job asks of it."""

from __future__ import annotations

from typing import Any

from lineage.analysis.frames.frame import Frame
from lineage.analysis.python.interpreter import Interpreter
from lineage.analysis.python.values import MISSING
from lineage.analysis.report import Cause
from lineage.analysis.unknown import Unknown

_DATAFRAME = frozenset({
    "createOrReplaceTempView", "createTempView", "crossJoin", "dropDuplicates", "groupBy", "selectExpr", "unionByName",
    "withColumn", "withColumnRenamed", "withColumns", "writeStream", "writeTo",
})  # fmt: skip
_LIKELY_DATAFRAME = frozenset({"alias", "distinct", "drop", "filter", "join", "select", "union", "where", "write"})
"""Other objects have these too, so they count only where a frame or a session went into the unknown."""
_DYNAMIC_FRAME = frozenset({"apply_mapping", "drop_fields", "rename_field", "resolveChoice", "select_fields", "toDF"})
_SESSION = frozenset({"createDataFrame", "readStream", "sql", "sparkContext"})
_GLUE = (
    "create_data_frame",
    "create_dynamic_frame",
    "write_data_frame",
    "write_dynamic_frame",
    "getSink",
    "spark_session",
)
_READER = frozenset({"csv", "format", "jdbc", "json", "load", "option", "options", "orc", "parquet", "schema", "table"})


def recognise(run: Interpreter, unknown: Unknown, attribute: str) -> Any:
    if unknown.cause in (Cause.RUNTIME, Cause.SCHEMA):
        return MISSING
    owner = unknown.label.rpartition(".")[2].lower()
    is_session = attribute in _SESSION or (attribute in ("read", "table", "catalog") and "spark" in owner)
    is_frame = attribute in _DATAFRAME or (attribute in _LIKELY_DATAFRAME and bool(unknown.carried))
    is_reader, is_writer = (
        owner == "read" and attribute in _READER,
        owner == "write" and attribute in (*_READER, "mode"),
    )
    if not (
        is_session or is_frame or is_reader or is_writer or attribute in _DYNAMIC_FRAME or attribute.startswith(_GLUE)
    ):
        return MISSING

    from lineage.analysis.libraries.awsglue.context import GlueContext
    from lineage.analysis.libraries.awsglue.dynamicframe import DynamicFrame
    from lineage.analysis.libraries.pyspark.dataframe import DataFrame, frame_of
    from lineage.analysis.libraries.pyspark.session import SparkSession

    if attribute.startswith(_GLUE):
        return run.shared(GlueContext)
    if is_session or is_reader:
        return run.shared(SparkSession).read if is_reader else run.shared(SparkSession)
    frame = unknown.derived.setdefault(Frame, frame_of(run, unknown))
    if attribute in _DYNAMIC_FRAME:
        return DynamicFrame(run, frame)
    return DataFrame(run, frame).write if is_writer else DataFrame(run, frame)
