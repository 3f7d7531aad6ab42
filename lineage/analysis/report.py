"""Defines the report of one job: its edges, gaps and outputs. Every source of lineage produces a `Report`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache
from typing import Any

from lineage.analysis.gap_codes import TIME, Cause, GapCode, root_cause

Json = dict[str, Any]
CERTAIN = "Every name and every step on the way is determined by the job and the catalog."


class Kind(StrEnum):
    TABLE = "table"
    DIRECT = "direct"
    RENAME = "rename"
    CAST = "cast"
    CALCULATION = "calculation"
    AGGREGATION = "aggregation"
    JOIN = "join"
    FILTER = "filter"
    GROUP = "group"


VALUE_KINDS = frozenset({Kind.DIRECT, Kind.RENAME, Kind.CAST, Kind.CALCULATION, Kind.AGGREGATION})
COPY_KINDS = frozenset({Kind.DIRECT, Kind.RENAME})
INFLUENCE_KINDS = frozenset({Kind.JOIN, Kind.FILTER, Kind.GROUP})


class Via(StrEnum):
    """How data moves where a query's plan does not show it. Of several on one way, the last one here is reported."""

    DRIVER = "driver"
    COPY = "copy"
    SERVICE = "service"


@dataclass(frozen=True, slots=True)
class Endpoint:
    """A dataset by its short name, or one of its columns. Account and Region are set only where not the job's own."""

    dataset: str
    column: str | None = None
    account: str | None = None
    region: str | None = None
    field: str | None = None
    """The path of a field within the column, such as `geo.lat`. A name that has a dot stands between back-ticks."""

    @property
    def without_column(self) -> "Endpoint":
        return Endpoint(self.dataset, None, self.account, self.region)

    @property
    def without_field(self) -> "Endpoint":
        return Endpoint(self.dataset, self.column, self.account, self.region)

    def to_json(self) -> Json:
        shown = {"dataset": self.dataset, "column": self.column}
        if self.field:
            shown["field"] = self.field
        if self.account or self.region:
            shown.update(account=self.account, region=self.region)
        return shown

    def __str__(self) -> str:
        return ".".join(filter(None, (self.dataset, self.column, self.field)))


@dataclass(frozen=True, slots=True)
class Quote:
    """Text that stands within `line`..`end_line` of a file."""

    file: str
    line: int
    end_line: int
    snippet: str
    account: str | None = None
    """Set where the file is of another account's job, as the write that shows a path's columns may be."""

    cell: int | None = None
    """Set in a notebook, whose lines are those of the script that is made of its cells."""
    cell_heading: int = 0
    """The line of that script above the cell. People are shown lines that count from there."""

    @property
    def position(self) -> str:
        return f"cell {self.cell}:{self.line - self.cell_heading}" if self.cell else str(self.line)

    def to_json(self) -> Json:
        shown: Json = {"file": self.file}
        if self.cell:
            shown.update(cell=self.cell, cell_heading=self.cell_heading)
        shown["line"], shown["end_line"] = self.line - self.cell_heading, self.end_line - self.cell_heading
        shown["snippet"] = self.snippet
        if self.account:
            shown["account"] = self.account
        return shown


@dataclass(frozen=True, slots=True)
class Parameter:
    """A job argument that a name rests on."""

    parameter: str
    value: str
    origin: str = ""
    """Where the value came from, if a state machine gave it."""

    def to_json(self) -> Json:
        return {"parameter": self.parameter, "value": self.value, **({"origin": self.origin} if self.origin else {})}


@dataclass(frozen=True, slots=True)
class HintCitation(Parameter):
    """A steward's hint that an edge or a gap rests on. To programs that know no hints it reads as an argument."""

    hint: int = 0
    author: str = ""
    reason: str = ""

    def to_json(self) -> Json:
        return {**Parameter.to_json(self), "hint": self.hint, "author": self.author, "reason": self.reason}


Evidence = Quote | Parameter


def hints_cited(evidence: Iterable[Json]) -> set[int]:
    return {item["hint"] for item in evidence if "hint" in item}


@dataclass(frozen=True, slots=True)
class Edge:
    source: Endpoint
    target: Endpoint
    kind: Kind
    confidence: float
    evidence: tuple[Evidence, ...]
    """The most telling item first."""
    origin: str = "static"
    reasons: tuple[str, ...] = ()
    """Why the confidence is what it is, a sentence each."""
    transformation: str = ""
    """For a person to read: the expressions on a value's way, or an influence's condition."""
    fingerprint: str = ""
    """A digest of the transformation that positions, comments and variable names do not change."""
    arguments: tuple[str, ...] = ()
    """The job arguments that a value is computed with. Their values may be secret, so the fingerprint omits them."""
    deciding: frozenset[str] = field(default=frozenset(), compare=False)
    """The job arguments in an undecided condition that chooses how the value is computed."""
    via: Via | None = None
    """It is set if no query's plan shows the edge."""
    keeps_fields: bool | None = None
    """Whether the fields within the source keep their names within the target. If not set, only a copy keeps them."""

    def to_json(self) -> Json:
        return {
            "source": self.source.to_json(),
            "target": self.target.to_json(),
            "kind": self.kind.value,
            **({"via": self.via.value} if self.via else {}),
            **({} if self.keeps_fields is None else {"keeps_fields": self.keeps_fields}),
            "origin": self.origin,
            "confidence": self.confidence,
            "reasons": list(self.reasons),
            "transformation": self.transformation,
            "evidence": [item.to_json() for item in self.evidence],
        }


@dataclass(frozen=True, slots=True)
class Gap:
    """What could not be determined. Without a column it covers the dataset; without a target, the job."""

    target: Endpoint | None
    reason: str
    """A sentence for people. Programs use the code and the root cause, so that the wording is free to change."""
    code: GapCode
    evidence: tuple[Evidence, ...] = ()
    sources: tuple[Endpoint, ...] = ()
    """The datasets or columns that go into what is not known."""
    subject: str = ""
    """The name of the dataset, file, module or argument that causes the gap, if there is one. It is never a value."""

    @property
    def is_at_time_limit(self) -> bool:
        return self.code is GapCode.ANALYSIS_LIMIT and self.subject == TIME

    @property
    def cause(self) -> Cause:
        return self.code.cause

    @property
    def root_cause(self) -> str:
        return root_cause(self.code, self.subject)

    def to_json(self) -> Json:
        return {
            "target": self.target and self.target.to_json(),
            "reason": self.reason,
            "cause": self.cause.value,
            "code": self.code.value,
            "root_cause": self.root_cause,
            "evidence": [item.to_json() for item in self.evidence],
            "sources": [source.to_json() for source in self.sources],
        }


@dataclass(frozen=True, slots=True)
class Output:
    """What the job's writes show of one dataset."""

    dataset: Endpoint
    columns: tuple[tuple[str, str | None], ...]
    """Names in order, each with its type where that is known. Columns without a source are here too."""
    complete: bool
    """Whether these are all the columns."""
    location: str | None = None
    """The S3 prefix of a table that the job registers."""
    evidence: tuple[Evidence, ...] = ()
    absent: tuple[str, ...] = ()
    """Where it is not complete, the columns that it is known not to have, because the job drops or renames them."""


@dataclass(frozen=True, slots=True)
class Resource:
    """A dashboard, data set or model that a job makes. Edges name it by its ARN, so its name is free to change."""

    arn: str
    name: str
    url: str = ""
    """Its page in AWS's console."""


@dataclass(frozen=True, slots=True)
class Report:
    job: str
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    edges: tuple[Edge, ...] = ()
    gaps: tuple[Gap, ...] = ()
    outputs: tuple[Output, ...] = ()
    failed: bool = False
    """The job could not be read to its end, so an edge's absence proves nothing. A gap says why."""
    removals: tuple[Endpoint, ...] = ()
    """The tables that the job drops, and the catalog's columns that it drops, renames or gives an incompatible type."""
    resources: tuple[Resource, ...] = ()

    def renamed(self, name_of: Callable[[str], str]) -> "Report":
        """Gives the datasets other names."""
        if all(name_of(name) == name for name in (*self.reads, *self.writes, *(end.dataset for end in self.removals))):
            return self

        @cache
        def moved(end: Endpoint) -> Endpoint:
            return replace(end, dataset=name_of(end.dataset))

        return replace(
            self,
            reads=tuple(map(name_of, self.reads)),
            writes=tuple(map(name_of, self.writes)),
            edges=tuple(replace(one, source=moved(one.source), target=moved(one.target)) for one in self.edges),
            gaps=tuple(
                replace(gap, target=gap.target and moved(gap.target), sources=tuple(map(moved, gap.sources)))
                for gap in self.gaps
            ),
            outputs=tuple(replace(output, dataset=moved(output.dataset)) for output in self.outputs),
            removals=tuple(map(moved, self.removals)),
        )

    def with_evidence(self, change: Callable[[tuple[Evidence, ...]], tuple[Evidence, ...]]) -> "Report":
        return replace(
            self,
            edges=tuple(replace(edge, evidence=change(edge.evidence)) for edge in self.edges),
            gaps=tuple(replace(gap, evidence=change(gap.evidence)) for gap in self.gaps),
            outputs=tuple(replace(output, evidence=change(output.evidence)) for output in self.outputs),
        )

    def evidence_of(self, dataset: str, column: str | None) -> list[Evidence]:
        """That of the edges into a column, whose name is in lower case, and then that of the dataset's write."""
        edges = (edge for edge in self.edges if edge.target.dataset == dataset)
        found = [
            item for edge in edges if (edge.target.column or "").lower() == (column or "") for item in edge.evidence
        ]
        return found + [item for one in self.outputs if one.dataset.dataset == dataset for item in one.evidence]

    def to_json(self) -> Json:
        return {
            "job": self.job,
            "reads": list(self.reads),
            "writes": list(self.writes),
            "edges": [edge.to_json() for edge in self.edges],
            "gaps": [gap.to_json() for gap in self.gaps],
            "failed": self.failed,
        }
