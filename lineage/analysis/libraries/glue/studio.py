"""Models Glue Studio's own transforms, which its generated code calls as methods of `DynamicFrame`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from lineage.analysis.evaluator import Evaluator, JobValue
from lineage.analysis.frames.expressions import Alias, Call, Expr
from lineage.analysis.frames.frame import Frame
from lineage.analysis.frames.resolver import Resolver
from lineage.analysis.libraries.glue import fields
from lineage.analysis.libraries.spark.column import as_exprs, as_sql
from lineage.analysis.libraries.spark.dataframe import DataFrame


def _adding(run: Evaluator, frame: Frame, names: Sequence[str], expr: Expr) -> Frame:
    scope = Resolver(frame, run.span)
    for name in names:
        frame = frame.with_column(scope.columns(Alias(expr, [name], span=run.span))[0])
    return frame


def _of_one(function: str, run: Evaluator, frame: Frame, colName: str, **options: Any) -> Frame:
    """New columns from one, or else that one in place. Each transform has its own name for the option."""
    given = (options.get(key) for key in ("newColName", "colNewName", "newCol", "valCol", "newCols", "colList"))
    names = [name.strip() for listed in given if listed for name in listed.split(",")]
    return _adding(run, frame, names or [colName], Call(function, as_exprs(run, [colName])))


def _sourceless(default: str, run: Evaluator, frame: Frame, colName: str = "", **_: object) -> Frame:
    return _adding(run, frame, [colName or default], Call(default, ()))


def _concat(run: Evaluator, frame: Frame, colName: str, colList: JobValue, **_: object) -> Frame:
    return _adding(run, frame, [colName], Call("concat_ws", as_exprs(run, [colList])))


TRANSFORMS: dict[str, Callable[..., Frame]] = {
    "gs_array_to_cols": partial(_of_one, "getitem"),
    "gs_concat": _concat,
    "gs_derived": lambda run, frame, colName, expr: _adding(run, frame, [colName], as_sql(run, expr)),
    "gs_explode": partial(_of_one, "element_at"),
    "gs_flatten": lambda run, frame, separator=".", **_: fields.flattened(frame, run.span, separator),
    "gs_format_timestamp": partial(_of_one, "date_format"),
    "gs_now": partial(_sourceless, "timestamp"),
    "gs_null_rows": lambda run, frame, **_: DataFrame(run, frame).dropna().frame,
    "gs_parse_json": partial(_of_one, "from_json"),
    "gs_regex_extract": partial(_of_one, "regexp_extract"),
    "gs_repartition": lambda run, frame, **_: frame,
    "gs_sequence_id": partial(_sourceless, "id"),
    "gs_split": partial(_of_one, "split"),
    "gs_to_timestamp": partial(_of_one, "to_timestamp"),
    "gs_uuid": partial(_sourceless, "uuid"),
}
