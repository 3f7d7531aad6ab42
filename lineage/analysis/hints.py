"""Defines a hint: what a steward tells the analyser, because the job's code and the catalog do not show it."""

import re
from dataclasses import dataclass
from enum import StrEnum

from lineage.analysis.gap_codes import GapCode
from lineage.analysis.report import HintCitation, Json

_CELL = re.compile(r"(?P<table>\S.*)\.(?P<column>[^.]+?)(?P<rows> \(rows \w+\))?")
_SHOWN = 200


class HintKind(StrEnum):
    ARGUMENT = "argument"  # a job argument, or a run property of the job's workflow
    PARAMETER = "parameter"  # in Parameter Store
    VARIABLE = "variable"  # of the environment, or of a SQL script
    ROWS = "rows"  # of a control table
    COLUMNS = "columns"
    FUNCTION = "function"


VALUE_KINDS = (HintKind.ARGUMENT, HintKind.PARAMETER, HintKind.VARIABLE)
_KINDS = {
    GapCode.MISSING_ARGUMENT: HintKind.ARGUMENT,
    GapCode.SSM_PARAMETER: HintKind.PARAMETER,
    GapCode.MISSING_VARIABLE: HintKind.VARIABLE,
    GapCode.NO_SCHEMA: HintKind.COLUMNS,
    GapCode.NOT_MODELLED: HintKind.FUNCTION,
    GapCode.MISSING_MODULE: HintKind.FUNCTION,
}


@dataclass(frozen=True, slots=True)
class Hint:
    id: int
    kind: HintKind
    subject: str
    """The name of the argument, parameter, variable, dataset or function."""
    content: Json
    """Has `values`, `rows` or `columns`. For a function it has `keeps`, `adds`, `drops`, `renames` and `filters`."""
    author: str = ""
    reason: str = ""
    account: str | None = None
    """Of a table that is not in the job's own account."""

    @property
    def summary(self) -> str:
        match self.kind:
            case HintKind.COLUMNS:
                text = ", ".join(column["name"] for column in self.content["columns"])
            case HintKind.ROWS:
                text = "; ".join(", ".join(map(str, row.values())) for row in self.content["rows"])
            case HintKind.FUNCTION:
                text = "; ".join(_effects(self.content))
            case _:
                text = ", ".join(self.content["values"])
        return text if len(text) <= _SHOWN else f"{text[: _SHOWN - 1]}…"

    def citation(self, value: str | None = None) -> HintCitation:
        origin = f"hint {self.id} by {self.author}" if self.author else f"hint {self.id}"
        return HintCitation(self.subject, value or self.summary, origin, self.id, self.author, self.reason)


def kind_for(code: str, subject: str) -> HintKind | None:
    """Returns the kind of hint that can answer a gap with this root cause."""
    if code == GapCode.RUN_VALUE and subject.startswith(("--", "workflow:", "argv[")):
        return HintKind.ARGUMENT
    if code == GapCode.DATA_VALUE and subject.startswith(CELL):
        return HintKind.ROWS
    return _KINDS.get(code) if subject else None  # type: ignore[call-overload,no-any-return]


CELL = "column "
"""Starts the subject of a gap whose cause is the value of a table's column."""


def cell_subject(table: str, column: str, rows: str) -> str:
    """`rows` is a digest of the conditions that choose the rows, if there are any."""
    return f"{CELL}{table}.{column}{rows and f' (rows {rows})'}"


def split_cell(subject: str) -> tuple[str, str]:
    """Returns the subject of a hint on the rows, and the column."""
    found = _CELL.fullmatch(subject.removeprefix(CELL))
    assert found
    return f"{found['table']}{found['rows'] or ''}", found["column"]


def _effects(effect: Json) -> list[str]:
    keeps = effect.get("keeps", True)
    said = [f"keeps {', '.join(keeps)}" if isinstance(keeps, list) else f"keeps {'its' if keeps else 'no'} columns"]
    said += (f"adds {new} from {', '.join(old) or 'no column'}" for new, old in effect.get("adds", {}).items())
    said += (f"renames {old} to {new}" for old, new in effect.get("renames", {}).items())
    return said + [f"{verb} {', '.join(effect[verb])}" for verb in ("drops", "filters") if effect.get(verb)]
