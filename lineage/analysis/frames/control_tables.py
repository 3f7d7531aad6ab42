"""Says which column of which rows a collected value is, so that a hint can give those rows of a control table."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lineage.analysis.frames.frame import Frame, Rows
from lineage.analysis.frames.hidden_inputs import digest
from lineage.analysis.frames.values import Note, Read, TransformKind, Value
from lineage.analysis.hints import rows_subject
from lineage.analysis.report import Json, Kind
from lineage.analysis.unknown import with_placeholders

_TEST = re.compile(r"(?i)\(*(not )?\(*(?:\w+\.)?(\w+)(?: (=|==|!=|<>) (?:'([^'?]*)'|(true|false|-?\d+)))?\)*")
_LIST = re.compile(r"(?i)(?:(?:sort_array|array_distinct)\()*(?:collect_list|collect_set|array_agg)\(\w+\)+")


class OneRow(Rows):
    """One of the rows that a hint gives."""

    __slots__ = ("cells",)

    def __init__(self, rows: Rows, cells: Json) -> None:
        super().__init__(rows)
        self.cells = cells


class Selection(NamedTuple):
    """The rows of one table that a job takes."""

    read: Read
    subject: str
    """It is the same in every job that takes the same rows."""
    conditions: tuple[str, ...]
    row: Json | None
    """Set if they are narrowed to one row of a hint."""
    keys: frozenset[str]
    """The columns that they are grouped by."""

    def keeps(self, row: Json) -> bool:
        """A steward may give the whole table. Only a plain test of a column that the row has can rule it out."""
        tests = (_TEST.fullmatch(part) for text in self.conditions for part in _conjuncts(text))
        for negated, column, operator, text, constant in (test.groups() for test in tests if test):
            if column.lower() in row:
                is_equal = _plain(row[column.lower()]) == _plain((constant or text) if operator else True)
                if is_equal == (bool(negated) != (operator in ("!=", "<>"))):
                    return False
        return True


class TableCell(NamedTuple):
    selection: Selection
    column: str
    is_list: bool
    """It holds the column's values in all the rows of a group."""


def cell_of(value: object, job: str) -> TableCell | None:
    """The rows and the column, if a value is one column of a table, unchanged or gathered into a list."""
    if not isinstance(value, Value) or value.gaps or len(value.origins) != 1 or not value.collected:
        return None
    [((read, column), trail)] = value.origins.items()
    is_list = trail.step is TransformKind.AGGREGATION and bool(_LIST.fullmatch(_sole_expression(value)))
    if not isinstance(column, str) or (trail.step > TransformKind.CAST and not is_list):
        return None
    found = selection_of(value.collected, job)
    return TableCell(found, column, is_list) if found and found.read is read else None


def selection_of(behind: Iterable[Rows], job: str) -> Selection | None:
    """Rows that an argument or other data chooses are not those of another job, even if the code is the same."""
    steps = [*_steps(behind)]
    if len(reads := {step.read for step in steps if step.read}) != 1 or any(step.gap for step in steps):
        return None
    [read] = reads
    conditions = [step.influence[1] for step in steps if step.influence and step.influence[0] is not Kind.GROUP]
    notes = [note for condition in conditions for note in _notes(condition) if note.text or note.basis]
    notes += [Note("", None, basis=read.request)] if read.request else []
    parts = {part for note in notes for part in (with_placeholders(note.text), *note.basis.digests)}
    if any(note.basis.arguments or "?" in note.text or not note.text.isascii() for note in notes):
        parts.add(job)
    subject = rows_subject(read.dataset.name, digest(*sorted(parts))[:8] if conditions or notes else "")
    row = next((step.cells for step in steps if isinstance(step, OneRow)), None)
    groups = (step.influence[1] for step in steps if step.influence and step.influence[0] is Kind.GROUP)
    keys = {str(column) for key in groups if _sole_expression(key) != "distinct()" for _, column in key.origins}
    return Selection(read, subject, tuple(map(_sole_expression, conditions)), row, frozenset(keys))


def narrowed(frame: Frame, cells: Json) -> Frame:
    return Frame(frame.columns, OneRow(frame.rows, cells))


def _steps(behind: Iterable[Rows]) -> Iterator[Rows]:
    waiting, seen = [*behind], set[Rows]()
    while waiting:
        if (rows := waiting.pop()) not in seen:
            seen.add(rows)
            waiting += rows.before
            yield rows


def _notes(condition: Value) -> Iterator[Note]:
    waiting, seen = [*condition.origins.values()], set[object]()
    while waiting:
        if (trail := waiting.pop()) not in seen:
            seen.add(trail)
            waiting += trail.before
            yield from filter(None, [trail.note])


def _conjuncts(condition: str) -> list[str]:
    """The parts that must all be true. In a note, each operation has its own brackets."""
    depth = 0
    for token in re.finditer(r"'[^']*'|[()]| AND ", condition):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if token[0] == " AND " and depth == 1 and condition.startswith("("):
            return [*_conjuncts(condition[1 : token.start()]), *_conjuncts(condition[token.end() : -1])]
    return [condition]


def _sole_expression(value: Value) -> str:
    """It is empty if the value takes several steps, since its names may then not be the table's own columns."""
    texts = {note.text for note in _notes(value) if note.text}
    return texts.pop() if len(texts) == 1 else ""


def _plain(cell: object) -> str:
    text = str(cell)
    return {"true": "1", "false": "0"}.get(text.lower(), text)
