"""Puts what hints say in the place of unknowns: a value, a control table's cells, and a function's result."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from lineage.analysis import limits
from lineage.analysis.evaluator.models import Model
from lineage.analysis.evaluator.values import MISSING, Option
from lineage.analysis.frames import control_tables
from lineage.analysis.frames.control_tables import Selection
from lineage.analysis.frames.frame import Column, Frame
from lineage.analysis.frames.values import Note, TransformKind, combine
from lineage.analysis.hints import BELOW, KEY, HintKind, kind_for
from lineage.analysis.report import Json, Kind
from lineage.analysis.text import Text
from lineage.analysis.unknown import Unknown

if TYPE_CHECKING:
    from lineage.analysis.evaluator.interpreter import BaseInterpreter


class Cell(Text):
    """A hinted cell. DynamoDB's client wraps a value in its type, so `cell["S"]` is the cell too."""


def known(run: BaseInterpreter, value: Any) -> Any:
    """The value itself, unless a hint gives it. Outside a loop, the cells are those of any one row."""
    if not (run.workspace.hints and isinstance(value, Unknown)):
        return value
    if (kind := kind_for(value.code, value.subject)) in (HintKind.ARGUMENT, HintKind.PARAMETER):
        return _given(run, kind, value)
    if (listed := _listed(run, value)) is not None:
        return run.new_collection(listed)
    if not (found := _cells(run, value)) or len(found[1]) > limits.ALTERNATIVES:
        return value
    selection, cells = found
    return (
        cells[0]
        if len(cells) == 1
        else run.branches.join(Option(one, {selection.read: at}) for at, one in enumerate(cells))
    )


def _given(run: BaseInterpreter, kind: HintKind, value: Unknown) -> Any:
    """A key of a parameter's JSON may hold a list, an object or a truth value."""
    subject = value.subject
    if subject.endswith(BELOW) or not (text := run.workspace.hinted_value(kind, subject)):
        return value
    if KEY in subject and text.startswith(("[", "{", "true", "false")):
        with suppress(ValueError, RecursionError):
            return run.with_origins(json.loads(text), [text])
    return text


def in_place_of(run: BaseInterpreter, item: Any) -> list[Any] | None:
    """The hinted rows or cells that one item of a collection stands for."""
    if not (run.workspace.hints and isinstance(item, Unknown) and item.carried):
        return None
    if found := _cells(run, item):
        return found[1]
    frames = row_frames(run, item.carried[0]) if isinstance(item.carried[0], Frame) else None
    rows = [item.parts.in_frame(item, frame) for frame in frames or ()]
    return rows if frames is not None and all(rows) else None


def row_frames(run: BaseInterpreter, frame: Frame) -> list[Frame] | None:
    selection = (
        control_tables.selection_of([frame.rows], run.workspace.bundle.job.name) if run.workspace.hints else None
    )
    rows = _rows(run, selection) if selection else None
    return None if rows is None else [control_tables.narrowed(frame, row) for row in rows]


def _rows(run: BaseInterpreter, selection: Selection) -> list[Json] | None:
    if selection.row:
        return [selection.row]
    hint = run.workspace.hint(HintKind.ROWS, selection.subject, selection.read.dataset.account)
    return ([*filter(selection.keeps, hint.content["rows"])] or None) if hint else None


def _cells(run: BaseInterpreter, value: Unknown) -> tuple[Selection, list[Any]] | None:
    if not (found := _cell_of(run, value)) or found.is_list:
        return None
    if not (rows := _rows(run, found.selection)) or found.column not in rows[0]:
        return None
    return found.selection, [_as_cell(row[found.column]) for row in rows]


def _listed(run: BaseInterpreter, value: Unknown) -> list[Any] | None:
    """What `collect_list` gives: a column's cells in all the rows, or in those of one group."""
    if not (found := _cell_of(run, value)) or not found.is_list:
        return None
    selection, own = found.selection, found.selection.row or {}
    rows = _rows(run, selection._replace(row=None))
    if not (rows and found.column in rows[0] and selection.keys <= own.keys()):
        return None
    group = (row[found.column] for row in rows if all(row[key] == own[key] for key in selection.keys))
    return [_as_cell(cell) for cell in group if cell is not None]


def _cell_of(run: BaseInterpreter, value: Unknown) -> control_tables.TableCell | None:
    is_cell = value.is_copy and len(value.carried) == 1
    return control_tables.cell_of(value.carried[0], run.workspace.bundle.job.name) if is_cell else None


def _as_cell(cell: Any) -> Any:
    return Cell(cell) if isinstance(cell, str) else cell


def result_of(run: BaseInterpreter, function: Unknown, given: Any) -> Any:
    """Gives `MISSING` unless a hint describes the function, and the call hands it one frame and no other data."""
    name = function.label.rpartition(".")[2]
    for hint in (hint for hint in run.workspace.hints if hint.kind is HintKind.FUNCTION):
        module, _, own = hint.subject.rpartition(".")
        modules = {*f"{function.subject}.{function.label}".split(".")}
        if (
            own == name
            and (not module or not modules.isdisjoint(module.split(".")))
            and len(run.data_in((function, given))) == 1
        ):
            for model in (part for part in run.parts(given) if isinstance(part, Model)):
                made = model.on_frame(lambda frame, effect=hint.content: _changed(run, frame, name, effect))  # type: ignore[misc]
                if made is not MISSING:
                    return made
    return MISSING


def _changed(run: BaseInterpreter, frame: Frame, name: str, effect: Json) -> Frame:
    """Every name in the effect is one of the frame as it goes in."""
    span, renames = run.span, effect.get("renames", {})

    def values(columns: list[str]) -> tuple[list[Any], Note]:
        return [frame.require(column, span).value for column in columns], Note(f"{name}({', '.join(columns)})", span)

    keeps = effect.get("keeps", True)
    made = frame if keeps is True else frame.select(frame.require(column, span) for column in keeps or ())
    made = made.drop([*effect.get("drops", ()), *renames])
    for old, new in renames.items():
        made = made.with_column(frame.require(old, span).renamed(new, Note("", span, (old, new))))
    for new, columns in effect.get("adds", {}).items():
        sources, note = values(columns)
        made = made.with_column(Column(new, combine(sources, TransformKind.CALCULATION, note)))
    return made.influenced(Kind.FILTER, *values(effect["filters"])) if effect.get("filters") else made
