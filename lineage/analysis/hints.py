"""Defines a hint: what a steward tells the analyser, because the job's code and the catalog do not show it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import NamedTuple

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
_KINDS: dict[str, HintKind] = {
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


class NamedHint(NamedTuple):
    """A hint with the names of its jobs, for where the store is not at hand."""

    hint: Hint
    only: Sequence[str] | None
    overruled: Sequence[str]

    def to_json(self) -> Json:
        return {"hint": asdict(self.hint), "only": self.only, "overruled": self.overruled}

    @classmethod
    def from_json(cls, given: Json) -> "NamedHint":
        hint = Hint(**given["hint"] | {"kind": HintKind(given["hint"]["kind"])})
        return cls(hint, given["only"], given["overruled"])


def hints_of(job: str, named: Iterable[NamedHint]) -> tuple[Hint, ...]:
    return tuple(hint for hint, only, overruled in named if (only is None or job in only) and job not in overruled)


def kind_for(code: str, subject: str) -> HintKind | None:
    """Returns the kind of hint that can answer a gap with this root cause."""
    if code == GapCode.RUN_VALUE and subject.startswith(("--", "workflow:", "argv[")):
        return HintKind.ARGUMENT
    if code in (GapCode.DATA_VALUE, GapCode.SERVICE_CALL) and subject.startswith(CELL):
        return HintKind.ROWS
    return _KINDS.get(code) if subject else None


def label_for(code: str, subject: str) -> str:
    """The word that stands for a missing value in a placeholder, in lower case."""
    is_cell = kind_for(code, subject) is HintKind.ROWS
    return placeholder_label(split_cell(subject)[1] if is_cell else re.split("[/:#]", subject)[-1].lstrip("-"))


def placeholder_label(placeholder: str) -> str:
    """`{row.source}` stands for the same as `{source}`."""
    return placeholder.rpartition(".")[2].lower()


KEY, ITEMS, BELOW = "#", "[]", "/*"
"""These name a part of a parameter, as in `/etl/config#db` and `/etl/config#tables[]`, and all those of `/etl/*`."""


def wider_subjects(subject: str) -> set[str]:
    """The subject itself, and those of the hints that would give all of its parameter."""
    name, _, keys = subject.partition(KEY)
    outer = {f"{name}{KEY}{keys[: dot.start()]}" for dot in re.finditer(r"\.", keys)}
    return {subject, subject.removesuffix(ITEMS), name, name.rpartition("/")[0] + BELOW, *outer}


CELL = "column "
"""Starts the subject of a gap whose cause is the value of a table's column."""


def rows_subject(table: str, conditions: str) -> str:
    """`conditions` is a digest of those that choose the rows, if there are any."""
    return f"{table} (rows {conditions})" if conditions else table


def table_of(rows: str) -> str:
    return rows.partition(" (rows ")[0]


def cell_subject(rows: str, column: str) -> str:
    table = table_of(rows)
    return f"{CELL}{table}.{column}{rows.removeprefix(table)}"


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
