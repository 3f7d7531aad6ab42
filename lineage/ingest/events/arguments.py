"""Drops the values of a run's arguments from an event. Its lineage is in its datasets, and never rests on them."""

from __future__ import annotations

import re
from typing import Any

from lineage.analysis.redaction import REDACTED

# Where producers put them: OpenLineage's own facets, Airflow's runs and operators, and Spark's command line.
_HOLDER = re.compile(
    r"(?i)conf|params|parameters|(?:\w{1,40}_)?(?:args|kwargs)|\w{0,40}arguments|argv|env|env_vars|environmentVariables"
    r"|sun\.java\.command"
)
# A run's date is kept, because it says which partition the run wrote.
_DATE = re.compile(r"20\d\d-[01]\d-[0-3]\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?:Z|[+-]\d\d:?\d\d)?)?")


def without_arguments(event: Any) -> Any:
    if isinstance(event, dict) and isinstance(run := event.get("run"), dict) and "facets" in run:
        return event | {"run": run | {"facets": _without(run["facets"])}}
    return event


def _without(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_without, value)]
    if isinstance(value, dict):
        return {key: _names(item) if _HOLDER.fullmatch(key) else _without(item) for key, item in value.items()}
    return value


def _names(arguments: Any) -> Any:
    match arguments:
        case list():
            return [*map(_item, arguments)]
        case dict():
            return {name: (_names if _HOLDER.fullmatch(name) else _blank)(one) for name, one in arguments.items()}
    return _blank(arguments)


def _item(item: Any) -> Any:
    """A pair, as in `{"key": "--day", "value": "..."}`, keeps its name."""
    if not isinstance(item, dict):
        return _blank(item)
    named = "value" in item
    return {key: one if named and key in ("key", "name") else _blank(one) for key, one in item.items()}


def _blank(value: Any) -> Any:
    return value if value in (None, "") or (isinstance(value, str) and _DATE.fullmatch(value)) else REDACTED
