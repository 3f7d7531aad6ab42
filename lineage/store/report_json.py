"""Reads a report from JSON, including the fingerprints and outputs that `headwater check` compares."""

from collections.abc import Iterable
from typing import Any, TypeVar

from lineage.analysis.gap_codes import Cause, GapCode
from lineage.analysis.report import (
    Edge,
    Endpoint,
    Evidence,
    Gap,
    HintCitation,
    Json,
    Kind,
    Output,
    Parameter,
    Quote,
    Report,
    Via,
)
from lineage.store.errors import Refused
from lineage.store.text import storable

T = TypeVar("T")


def evidence_from_json(items: Iterable[Json]) -> tuple[Evidence, ...]:
    return tuple(_parameter(item) if "parameter" in item else _quote(item) for item in items)


def _parameter(item: Json) -> Parameter:
    given = _text(item, "parameter"), _text(item, "value"), _text(item, "origin", "")
    if "hint" not in item:
        return Parameter(*given)
    return HintCitation(*given, _of(item, "hint", int), _text(item, "author", ""), _text(item, "reason", ""))


def _quote(item: Json) -> Quote:
    cell, heading = _of(item, "cell", int, 0) or None, _of(item, "cell_heading", int, 0)
    lines = _of(item, "line", int) + heading, _of(item, "end_line", int) + heading
    account = _text(item, "account", "") or None
    return Quote(_text(item, "file"), *lines, _text(item, "snippet", ""), account, cell, heading)


def report_from_json(given: Any) -> Report:
    """Refuses what is not a report, and says which key is wrong."""
    return Report(
        job=_text(given, "job"),
        reads=tuple(map(storable, _list(given, "reads", str))),
        writes=tuple(map(storable, _list(given, "writes", str))),
        edges=tuple(map(_edge, _list(given, "edges", dict))),
        gaps=tuple(map(_gap, _list(given, "gaps", dict))),
        outputs=tuple(map(_output, _list(given, "outputs", dict))),
        failed=_of(given, "failed", bool, False),
        removals=tuple(map(endpoint_from_json, _list(given, "removals", dict))),
    )


def _edge(given: Json) -> Edge:
    return Edge(
        endpoint_from_json(_of(given, "source", dict)),
        endpoint_from_json(_of(given, "target", dict)),
        Kind(_choice(given, "kind", Kind)),
        confidence=float(given["confidence"])
        if given.get("confidence") in (0, 1)
        else _of(given, "confidence", float, 0.0),
        evidence=evidence_from_json(_list(given, "evidence", dict)),
        origin=_text(given, "origin", "static"),
        reasons=tuple(map(storable, _list(given, "reasons", str))),
        transformation=_text(given, "transformation", ""),
        fingerprint=_text(given, "fingerprint", ""),
        arguments=tuple(map(storable, _list(given, "arguments", str))),
        via=Via(_choice(given, "via", Via)) if given.get("via") else None,
        keeps_fields=None if given.get("keeps_fields") is None else _of(given, "keeps_fields", bool),
    )


def _gap(given: Json) -> Gap:
    return Gap(
        endpoint_from_json(target) if (target := _of(given, "target", dict, {})) else None,
        _text(given, "reason"),
        GapCode(_choice(given, "code", GapCode, GapCode.general(_choice(given, "cause", Cause, Cause.CODE)))),
        evidence_from_json(_list(given, "evidence", dict)),
        tuple(map(endpoint_from_json, _list(given, "sources", dict))),
        _text(given, "root_cause", "").partition(":")[2],
    )


def _output(given: Json) -> Output:
    columns = []
    for column in _list(given, "columns", list):
        match column:
            case [str(name), str() | None as type]:
                columns.append((storable(name), storable(type)))
            case _:
                raise Refused('In the report, each of "columns" must be a name and a type.')
    dataset, absent = endpoint_from_json(_of(given, "dataset", dict)), tuple(map(storable, _list(given, "absent", str)))
    return Output(dataset, tuple(columns), _of(given, "complete", bool, False), absent=absent)


def endpoint_from_json(given: Json) -> Endpoint:
    optional = (_text(given, key, "") or None for key in ("column", "account", "region", "field"))
    return Endpoint(_text(given, "dataset"), *optional)


def _of(given: Any, key: str, kind: type[T], default: T | None = None) -> T:
    value = given.get(key) if isinstance(given, dict) else None
    value = default if value is None else value
    if not isinstance(value, kind):
        raise Refused(f'In the report, "{key}" is missing or not of the type {kind.__name__}.')
    return value


def _text(given: Any, key: str, default: str | None = None) -> str:
    return str(storable(_of(given, key, str, default)))


def _choice(given: Json, key: str, choices: Iterable[str], default: str | None = None) -> str:
    if (value := _text(given, key, default)) not in list(choices):
        raise Refused(f'In the report, "{key}" must be one of {", ".join(choices)}.')
    return value


def _list(given: Any, key: str, kind: type[T]) -> list[T]:
    return [_of({key: item}, key, kind) for item in _of(given, key, list, [])]
