"""Validates the required parts of an OpenLineage event, and reads the optional parts, which may be of any type."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from dateutil.parser import isoparse

from lineage.analysis.report import Json
from lineage.ingest.events.observations import InvalidEvent

KIND = "openlineage"
TYPES = ("START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER")
MAX_DATASETS = 10_000


def check(event: Any) -> None:
    """Raises `InvalidEvent`. A malformed facet is no error, and is ignored later."""
    if not isinstance(event, dict):
        raise InvalidEvent("An event is a JSON object.")
    time_of(event)
    if event.get("job") is not None or event.get("run") is not None:
        _require_name(event.get("job"), "job")
    elif event.get("dataset") is not None:
        _require_name(event["dataset"], "dataset")
    else:
        raise InvalidEvent('An event has a "job" or a "dataset".')
    if event.get("run") is not None and not text(event, "run", "runId"):
        raise InvalidEvent('"run" has no "runId".')
    if event.get("eventType") is not None and text(event, "eventType").upper() not in TYPES:
        raise InvalidEvent(f'"eventType" is none of {", ".join(TYPES)}.')
    for side in ("inputs", "outputs"):
        datasets = event.get(side)
        if not isinstance(datasets, list | None):
            raise InvalidEvent(f'"{side}" is not a list.')
        if len(datasets or ()) > MAX_DATASETS:
            raise InvalidEvent(f'"{side}" has more than the limit of {MAX_DATASETS:,} datasets.')
        for index, dataset in enumerate(datasets or ()):
            _require_name(dataset, f"{side}[{index}]", may_be_empty=True)


def time_of(event: Json) -> datetime:
    """Returns the event's time in UTC. A time without an offset is taken to be in UTC."""
    with suppress(ValueError, OverflowError):
        moment = isoparse(text(event, "eventTime"))
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC)
    raise InvalidEvent('"eventTime" is missing, or not a time as in 2026-01-31T06:00:00Z.')


def _require_name(thing: Any, where: str, may_be_empty: bool = False) -> None:
    named = isinstance(at(thing, "name"), str) if may_be_empty else text(thing, "name")
    if not named or not isinstance(thing.get("namespace"), str):
        raise InvalidEvent(f'"{where}" needs a "namespace" and a "name", as text.')


def at(thing: Any, *keys: str) -> Any:
    for key in keys:
        thing = thing.get(key) if isinstance(thing, dict) else None
    return thing


def text(thing: Any, *keys: str) -> str:
    for key in keys:  # as `at` does, without the call: an event's reading is mostly this
        thing = thing.get(key) if isinstance(thing, dict) else None
    return thing.strip() if isinstance(thing, str) else ""


def number(thing: Any, *keys: str) -> int | None:
    return found if type(found := at(thing, *keys)) is int else None


def mapping(thing: Any, *keys: str) -> Json:
    return found if isinstance(found := at(thing, *keys), dict) else {}


def items(thing: Any, *keys: str) -> list[Any]:
    return found if isinstance(found := at(thing, *keys), list) else []
