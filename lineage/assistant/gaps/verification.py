"""Checks each edge that the model names: against the analyser's edges, and by finding the lines that support it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeVar

from lineage.analysis.report import Edge, Endpoint, Evidence, Json, Kind
from lineage.assistant.gaps.prompts import MAX_FLOWS, MAX_SOURCES, ColumnQuestion, TableQuestion
from lineage.models import Origin

CONFIDENCE = Origin.MODEL.rules.confidence
REASON = "The model proposed it. Its names exist and these lines connect them, but nothing has checked the logic."
BROAD = 3  # sources; fewer may well be all that was offered
T = TypeVar("T")


class Rejection(StrEnum):
    MALFORMED = "not in the form asked for"
    UNKNOWN_NAME = "no such dataset or column"
    NOT_READ = "no line reads the source"
    NOT_WRITTEN = "no line writes the target"
    OTHER_COLUMN = "the source is read for something else"
    GUESSED = "only a position supports it, and the answer is too broad"
    UNFIT_HINT = "the job does not fit the hint"
    CONTRADICTS = "it contradicts the analysis"


@dataclass(frozen=True, slots=True)
class Statement:
    """One edge that the model asserts: its ends if they exist, and either the proposal or why it is rejected."""

    source: Endpoint | None
    target: Endpoint | None
    outcome: Edge | Rejection


def proposal(source: Endpoint, target: Endpoint, kind: Kind, evidence: tuple[Evidence, ...]) -> Edge:
    """Builds the edge from our own names and quotes. None of the model's text is kept."""
    return Edge(source, target, kind, CONFIDENCE, tuple(dict.fromkeys(evidence)), Origin.MODEL.value, (REASON,))


def table_statements(question: TableQuestion, answer: Json) -> Iterator[Statement]:
    context = question.context
    datasets = {one.name: one for one in context.datasets.values()}
    for flow in _items(answer["flows"], max(MAX_FLOWS, len(question.flows))):
        if not isinstance(flow, dict):
            yield Statement(None, None, Rejection.MALFORMED)
            continue
        source, target = (_chosen(datasets, flow.get(key)) for key in ("read", "written"))
        outcome: Edge | Rejection
        if not source or not target:
            outcome = Rejection.UNKNOWN_NAME
        elif (source.end, target.end) in context.static:
            continue
        elif not context.may_flow(source, target):
            outcome = Rejection.CONTRADICTS
        elif not (reading := context.reading(source)):
            outcome = Rejection.NOT_READ
        elif not (writing := context.writing(target)):
            outcome = Rejection.NOT_WRITTEN
        else:
            outcome = proposal(source.end, target.end, Kind.TABLE, (*reading, *writing))
        yield Statement(source.end if source else None, target.end if target else None, outcome)


def column_statements(question: ColumnQuestion, answer: Json) -> Iterator[Statement]:
    context, target = question.context, question.target.column(question.column)
    support = context.support(question.target)
    names = _items(answer["sources"], max(MAX_SOURCES, len(question.choices)))
    for name in names:
        if not isinstance(name, str):
            yield Statement(None, target, Rejection.MALFORMED)
            continue
        source = question.choices.get(name)
        outcome: Edge | Rejection
        if not source or not source.column:
            outcome = Rejection.UNKNOWN_NAME
        elif (source, target) in context.static:
            continue
        elif source == target:
            outcome = Rejection.CONTRADICTS
        elif not (lines := support.lines(source.column, question.column)):
            outcome = Rejection.OTHER_COLUMN if support.reads(source.column) else Rejection.NOT_READ
        elif not support.is_traced(source.column, question.column) and _is_too_broad(question, names):
            outcome = Rejection.GUESSED
        else:
            quotes = tuple(line.quote() for line in lines)
            outcome = proposal(source, target, _kind(answer["step"], source, target), quotes)
        yield Statement(source, target, outcome)


def _is_too_broad(question: ColumnQuestion, names: list[Any]) -> bool:
    """A model that does not know tends to list what it was offered, so that some of its sources have no support."""
    support = question.context.support(question.target)
    sources = [_chosen(question.choices, name) for name in names]
    is_everything = len(names) >= max(len(question.choices), BROAD)
    return is_everything or not all(one and support.lines(one.column or "", question.column) for one in sources)


def _items(given: Any, most: int) -> list[Any]:
    """A schema cannot forbid repeats, since vLLM refuses `uniqueItems`."""
    if not isinstance(given, list) or len(given) > most:
        return [None]
    return [item for index, item in enumerate(given) if item not in given[:index]]


def _chosen(choices: Mapping[str, T], given: Any) -> T | None:
    return choices.get(given) if isinstance(given, str) else None


def _kind(step: Any, source: Endpoint, target: Endpoint) -> Kind:
    if step == "copy":
        return Kind.DIRECT if source.column == target.column else Kind.RENAME
    return Kind(step) if step in ("cast", "aggregation") else Kind.CALCULATION
