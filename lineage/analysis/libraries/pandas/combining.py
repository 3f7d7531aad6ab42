"""Models the pandas operations that combine frames or turn columns into rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from lineage.analysis.evaluator import Declined, JobValue
from lineage.analysis.frames import operations
from lineage.analysis.frames.expressions import Expr, Opaque
from lineage.analysis.frames.frame import Column, Frame, Rows
from lineage.analysis.frames.values import Note, TransformKind, combine, constant
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.libraries.pandas import grouping
from lineage.analysis.libraries.pandas.table import Table, call
from lineage.analysis.report import Kind


def merge(
    left: Table,
    right: Table,
    how: JobValue = "inner",
    on: JobValue = None,
    left_on: JobValue = None,
    right_on: JobValue = None,
    left_index: JobValue = False,
    right_index: Any = False,
    sort: JobValue = False,
    suffixes: Any = ("_x", "_y"),
    indicator: JobValue = False,
    **_: object,
) -> Table:
    run = left.run
    unknown: list[Expr] = []
    if how != "cross" and on is None and left_on is None and right_on is None and not (left_index or right_index):
        on = [name for name in left.frame.names if right.frame.named(name.lower())]
        if left.frame.is_open or right.frame.is_open:
            reason = "a merge is on the columns that both sides have, and a source's schema is not known"
            unknown = [Opaque(run.unknown(reason, GapCode.NO_SCHEMA))]
    ours, theirs = _keys(left, on, left_on, left_index), _keys(right, on, right_on, right_index)
    both = Table(run, Frame((), Rows(left.frame.rows, right.frame.rows)))
    conditions = [call(run, "=", a, b) for (_, a), (_, b) in zip(ours, theirs, strict=False)]
    rows = both.decided(Kind.JOIN, [*(replace(c, span=run.span) for c in conditions), *unknown]).frame.rows

    shared = {
        name.lower(): _key(left.column(name), right.column(name), how, left)
        for (name, _), (other, _) in zip(ours, theirs, strict=False)
        if name and other and name.lower() == other.lower()
    }
    sides = left.frame.drop(shared), right.frame.drop(shared)
    columns = [*_suffixed(left.frame, sides[1], suffixes[0], shared, left)]
    columns += [key for name, key in shared.items() if not left.frame.named(name)]
    columns += _suffixed(sides[1], sides[0], suffixes[1], {}, left)
    if indicator:
        columns.append(Column(indicator if isinstance(indicator, str) else "_merge", constant("string")))
    is_open = left.frame.is_open or right.frame.is_open
    twins = tuple((suffix, side) for suffix, side in zip(suffixes, sides, strict=True) if suffix and is_open)
    return Table(run, Frame(columns, rows), left.index if right_index else (), twins + left.twins + right.twins)


def _keys(table: Table, on: JobValue, own: JobValue, index: JobValue) -> list[tuple[str | None, Expr]]:
    """Each with its name, if it is one of the table's columns."""
    if index:
        return [(None, table.held(column)) for column in table.index]
    given = on if own is None else own
    return [] if given is None else [(key.label, key.expr) for key in grouping.keys_of(table, given)]


def _key(ours: Column, theirs: Column, how: JobValue, table: Table) -> Column:
    """A key of one name on both sides, as in a USING join."""
    if how == "outer":
        note = Note(f"coalesce({ours.key}, {ours.key})", table.run.span, (ours.name,))
        return Column(ours.name, combine((ours.value, theirs.value), TransformKind.CALCULATION, note, ours.type))
    return theirs if how == "right" else ours


def _suffixed(side: Frame, other: Frame, suffix: Any, keys: dict[str, Column], table: Table) -> list[Column]:
    def own(column: Column) -> Column:
        if not column.key:
            return column.without(keys)
        twice = other.named(column.key) or any(rest.known_to_hold(column.key) for rest in other.named(""))
        if column.key in keys or not (twice and suffix):
            return keys.get(column.key, column)
        return column.renamed(column.name + suffix, Note("", table.run.span, (column.name,)))

    return [own(column) for column in side.star()]


def stacked(tables: Sequence[Table]) -> Table:
    """One under another, by name."""

    def both(top: Table, bottom: Table) -> Table:
        span, rows = top.run.span, Rows()
        index = operations.union_by_name(Frame(top.index, rows), Frame(bottom.index, rows), span, True)
        return Table(top.run, operations.union_by_name(top.frame, bottom.frame, span, True), index.columns)

    if not tables:
        raise Declined
    return reduce(both, tables)
