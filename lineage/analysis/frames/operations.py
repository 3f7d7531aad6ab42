"""Implements the operations that combine two frames, such as joins and unions, and pivots and unpivots."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from lineage.analysis.frames import structs, types
from lineage.analysis.frames.frame import REST, Column, Frame, Rows, Unnamed, ambiguity
from lineage.analysis.frames.values import (
    Assumptions,
    Caveat,
    Note,
    Read,
    Sides,
    Trail,
    TransformKind,
    Value,
    combine,
    constant,
    passed_on,
    undetermined,
)
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.report import Kind
from lineage.analysis.source import Span
from lineage.analysis.unknown import Unknown


def side_by_side(left: Frame, right: Frame) -> Frame:
    """A join before its condition: the frame that the condition is resolved against."""
    return Frame((*_apart(left), *_apart(right)), Rows(left.rows, right.rows), left.hidden + right.hidden)


def _apart(frame: Frame) -> Iterable[Column]:
    """A known column hides the one of its name in a rest, unless it is another table's."""
    if not frame.is_open:
        return frame.columns
    return (
        column
        if column.key
        else column.without({c.key for c in frame.columns if c.qualifier in ((), column.qualifier)})
        for column in frame.columns
    )


def left_only(left: Frame, joined: Frame) -> Frame:
    """A semi or anti join: the left side's columns, in the rows that the join decides."""
    return Frame(left.columns, joined.rows, left.hidden)


def join_using(left: Frame, right: Frame, keys: Sequence[str], side: str, span: Span) -> Frame:
    """A join on columns of the same name. `side` is `right`, `full`, `semi` (for anti too), or any other word."""
    pairs = [(left.require(key, span), right.require(key, span)) for key in keys]
    rest = side_by_side(left.drop(keys), right.drop(keys))
    for key, (ours, theirs) in zip(keys, pairs, strict=True):
        rest = rest.influenced(Kind.JOIN, (ours.value, theirs.value), Note(f"USING ({key.lower()})", span, (key,)))
    if side == "semi":
        return Frame([*(ours for ours, _ in pairs), *left.drop(keys).columns], rest.rows, left.hidden)
    shown, hidden = [], []
    for ours, theirs in pairs:
        if side == "full":
            note = Note(f"coalesce({ours.key}, {ours.key})", span, (ours.name,))
            kind = types.widest((ours.type, theirs.type))
            shown.append(Column(ours.name, combine((ours.value, theirs.value), TransformKind.CALCULATION, note, kind)))
            hidden += [ours, theirs]
        else:
            shown.append(theirs if side == "right" else ours)
            hidden.append(ours if side == "right" else theirs)
    return Frame((*shown, *rest.columns), rest.rows, (*hidden, *rest.hidden))


def union(left: Frame, right: Frame, span: Span) -> Frame:
    """Unites two frames by position, and keeps every row."""
    if left.is_open and right.is_open and [c.key for c in left.columns] == [c.key for c in right.columns]:
        return union_by_name(left, right, span, note=Note("", span, caveat=Caveat.POSITION))
    rows = Rows(left.rows, right.rows)
    if left.is_open:
        reason = "a union matches columns by position, and a source's schema is not known"
        sources = " or ".join(sorted({read.dataset.name for read in _open_reads(left)}))
        why = Unknown(reason, GapCode.NO_SCHEMA, span, sources)
        placed = next(at for at, column in enumerate(left.columns) if not column.key)
        theirs = right.columns[: next((at for at, c in enumerate(right.columns) if not c.key), len(right.columns))]
        others = [c.value for c in theirs[:placed]] + [undetermined(why.like(carried=(right,)))] * len(left.columns)
    else:
        others = [column.value for column in right.by_position(len(left.columns), span)]
    note = Note("", span)
    return Frame(
        (
            _merged(ours, [ours.value, structs.by_position(other, ours.type)], note)
            for ours, other in zip(left.star(), others, strict=False)
        ),
        rows,
    )


def union_by_name(
    left: Frame, right: Frame, span: Span | None, allow_missing: bool = False, note: Note | None = None
) -> Frame:
    """With `allow_missing`, a column of one side need not be on the other, so an open side is not taken to have it."""

    def supplied(frame: Frame, column: Column) -> list[Value]:
        rests = [rest for rest in frame.named(REST) if rest.may_hold(column.key)]
        if frame.named(column.key) or not allow_missing or any(rest.known_to_hold(column.key) for rest in rests):
            return [found.value] if (found := frame.find(column.name, span)) else []
        # The same read on the other side, as after a branch, means that the column was added there.
        others = {read for side in (left, right) if side is not frame for read in _open_reads(side)}
        unsure = [read.dataset.name for read in _open_reads(frame) if read not in others] if rests else []
        reason = f"{' or '.join(unsure)}, whose schema is not known, may have a column `{column.name}` too"
        doubt = (Unknown(reason, GapCode.NO_SCHEMA, span, " or ".join(sorted(unsure))),) if unsure else ()
        return [Value({}, column.type, rest.value.gaps or doubt) for rest in rests]

    known = {column.key: column for column in (*left.columns, *right.columns)[::-1] if column.key}
    order = dict.fromkeys(column.key for column in (*left.columns, *right.columns))
    columns = []
    for key in order:
        if key:
            columns.append(_merged(known[key], supplied(left, known[key]) + supplied(right, known[key]), note))
        elif allow_missing or (left.is_open and right.is_open):
            rests = [rest for frame in (left, right) if (rest := _one_rest(frame, span))]
            columns.append(_merged(rests[0], [rest.value for rest in rests], note))
    return Frame(columns, Rows(left.rows, right.rows))


def either(first: Frame, second: Frame, sides: Sides = ({}, {})) -> Frame:
    """The frame after a branch that could have left either. A write on one side gets that side's sources alone."""
    if first is second:
        return first
    first, second = _on_side(first, second, sides[0]), _on_side(second, first, sides[1])
    if [c.key for c in first.columns] == [c.key for c in second.columns]:
        pairs = zip(first.columns, second.columns, strict=True)
        merged = Frame((_merged(a, [a.value, b.value], None) for a, b in pairs), Rows(first.rows, second.rows))
    elif first.is_open or second.is_open or len({c.key for c in first.columns}) == len(first.columns):
        merged = union_by_name(first, second, None, allow_missing=True)
    else:  # names repeat, as after a join, so only a column's identity tells its twin
        ours = {column.identity for column in first.columns}
        added = (column for column in second.columns if column.identity not in ours)
        merged = Frame((*first.columns, *added), Rows(first.rows, second.rows))
    return Frame(merged.columns, merged.rows, first.hidden, first.behind)


def compare_rows(left: Frame, right: Frame, note: Note) -> Frame:
    """EXCEPT and INTERSECT: the left side's values, joined on every column."""
    values = (column.value for column in (*left.star(), *right.star()))
    return Frame(left.columns, Rows(left.rows, right.rows)).influenced(Kind.JOIN, values, note)


def pivot(on: Value, labels: Sequence[str] | Unknown, aggregates: Sequence[Column], note: Note) -> list[Column]:
    """A column for each label and aggregate. With several aggregates, a name is `label_aggregate`."""
    values = [
        combine((on, aggregate.value), TransformKind.AGGREGATION, note, aggregate.type) for aggregate in aggregates
    ]
    if isinstance(labels, Unknown):
        endings = [f"_{aggregate.key}" for aggregate in aggregates] if len(aggregates) > 1 else [""]
        pattern = f".+?(?:{'|'.join(f'({re.escape(ending)})' for ending in endings)})"
        why = Unnamed(labels, values, pattern, lambda found, _: values[(found.lastindex or 1) - 1])
        return [Column(REST, undetermined(why))]
    return [
        Column(f"{label}_{aggregate.name}" if len(aggregates) > 1 else label, value)
        for label in labels
        for aggregate, value in zip(aggregates, values, strict=True)
    ]


def unpivot(label: str, values: Sequence[tuple[str, Sequence[Column]]], note: Note) -> list[Column]:
    """The label's column, which has no source, then each value column from the columns that it gathers."""
    gathered = []
    for name, columns in values:
        why = Unknown("the columns to unpivot are those of a source without a schema", GapCode.NO_SCHEMA, note.span)
        parts = [column.value if column.key else undetermined(why.like(carried=(column.value,))) for column in columns]
        gathered.append(Column(name, passed_on(parts, note, types.widest(part.type for part in parts))))
    return [Column(label, constant("string")), *gathered]


def _on_side(frame: Frame, other: Frame, assumed: Assumptions) -> Frame:
    if not assumed:
        return frame
    shared = {(column.key, column.value) for column in other.columns}
    columns = (c if (c.key, c.value) in shared else c.holding(c.value.on_side(assumed)) for c in frame.columns)
    return Frame(columns, Rows(frame.rows, assumed=assumed), frame.hidden, frame.behind)


def _merged(column: Column, values: Sequence[Value], note: Note | None) -> Column:
    if all(value is column.value for value in values) and not (note and note.caveat):
        return column
    return column.holding(passed_on(values, note, types.widest(value.type for value in values)))


def _open_reads(frame: Frame) -> list[Read]:
    return [read for rest in frame.named(REST) for read, _ in rest.value.origins]


def _one_rest(frame: Frame, span: Span | None) -> Column | None:
    rests = [column for column in frame.star() if not column.key]
    if len(rests) > 1:
        return Column(REST, undetermined(ambiguity("a column", rests, span)))
    return rests[0] if rests else None


def computed_by(made: Frame, given: Frame, note: Note) -> Frame:
    """What a function made of a frame. The note of its code goes on each column that it did not just pass on."""
    passed = {trail for column in given.columns for trail in column.value.origins.values()}

    def is_passed_on(trail: Trail) -> bool:
        while trail not in passed and len(trail.before) == 1 and not (trail.note and trail.note.text):
            trail = trail.before[0]
        return trail in passed or trail.step is TransformKind.NONE

    def noted(column: Column) -> Column:
        same = all(map(is_passed_on, column.value.origins.values()))
        return column if same else column.noted(note)

    return Frame(map(noted, made.columns), made.rows)
