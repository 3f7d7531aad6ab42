"""Removes secrets, and the values of a run's arguments, from an event before it is stored."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from lineage.analysis.redaction import REDACTED, is_secret_name, redact_value
from lineage.bounded_json import DEPTH, TOO_DEEP
from lineage.ingest.events.observations import InvalidEvent
from lineage.store.text import storable

LONGEST_TEXT = 500_000
_SHORT = 200
_CONTAINERS = (dict, list)
_LABELS = ("name", "key", "Name", "Key", "ParameterKey")
_VALUES = ("value", "Value", "ParameterValue")
# Where producers put arguments: OpenLineage's own facets, Airflow's runs and operators, and Spark's command line.
_ARGUMENTS_KEY = re.compile(
    r"(?i)conf|params|parameters|(?:\w{1,40}_)?(?:args|kwargs)|\w{0,40}arguments|argv|env|env_vars|environmentVariables"
    r"|sun\.java\.command"
)
# A run's date is kept, because it says which partition the run wrote.
_DATE = re.compile(r"20\d\d-[01]\d-[0-3]\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?:Z|[+-]\d\d:?\d\d)?)?")


Keeps = Callable[..., bool]


def redacted(event: Any, keeps: Keeps = lambda event, name, value: False) -> Any:
    """`keeps` says which arguments' values are needed. A secret is taken out of those too."""
    return _without_arguments(_redacted(event), keeps)


def _redacted(value: Any, depth: int = 0, name: str = "") -> Any:
    """`name` is the value's key. If that is a secret's name, everything inside the value is redacted."""
    if isinstance(value, str):
        return _short(name, value) if len(value) <= _SHORT else _text(name, value)
    if not isinstance(value, _CONTAINERS):
        return REDACTED if value is not None and not isinstance(value, bool) and is_secret_name(name) else value
    if depth >= DEPTH:
        raise InvalidEvent(TOO_DEEP)
    if isinstance(value, list):
        pairs = zip([None, *value], value, strict=False)  # as a command's arguments: "--password", "..."
        return [_redacted(item, depth + 1, _option(before, item) or name) for before, item in pairs]
    # A column may be called `password`, and what it is made of is no secret.
    secret = is_secret_name(name) and not isinstance(value.get("inputFields", value.get("inputs")), list)
    kept = {}
    for key, item in value.items():
        inner = name if secret else _label(value) if key in _VALUES else key
        is_short = isinstance(item, str) and len(item) <= _SHORT  # as most are, which saves a call for each
        kept[_short("name", key) if len(key) <= _SHORT else _text("name", key)] = (
            _short(inner[-_SHORT:], item) if is_short else _redacted(item, depth + 1, inner[-_SHORT:])
        )
    return kept


def _label(pair: dict[str, Any]) -> str:
    return next((pair[key] for key in _LABELS if isinstance(pair.get(key), str)), "")


def _option(before: Any, item: Any) -> str:
    """Returns the previous item if it is an option or a Spark setting with a secret's name."""
    if not isinstance(before, str) or not before.startswith(("-", "spark.", "fs.")) or "=" in before:
        return ""
    return before[-_SHORT:] if is_secret_name(before) and not str(item).startswith("--") else ""


def _text(name: str, text: str) -> str:
    return f"[{len(text):,} characters left out]" if len(text) > LONGEST_TEXT else redact_value(name, storable(text))


_short = lru_cache(maxsize=40_000)(_text)  # most of an event is the same few keys, names and addresses


def _without_arguments(event: Any, keeps: Keeps) -> Any:
    if isinstance(event, dict) and isinstance(run := event.get("run"), dict) and "facets" in run:
        return event | {"run": run | {"facets": _blank_arguments(run["facets"], partial(keeps, event))}}
    return event


def _blank_arguments(value: Any, keeps: Keeps) -> Any:
    if isinstance(value, list):
        return [_blank_arguments(item, keeps) for item in value]
    if isinstance(value, dict):
        return {
            key: (_only_names if _ARGUMENTS_KEY.fullmatch(key) else _blank_arguments)(item, keeps)
            for key, item in value.items()
        }
    return value


def _only_names(arguments: Any, keeps: Keeps) -> Any:
    match arguments:
        case list():
            return [_item(item, keeps) for item in arguments]
        case dict():
            return {
                name: _only_names(one, keeps)
                if _ARGUMENTS_KEY.fullmatch(name)
                else one
                if keeps(name, one)
                else _blank(one)
                for name, one in arguments.items()
            }
    return _blank(arguments)


def _item(item: Any, keeps: Keeps) -> Any:
    """A pair, as in `{"key": "--day", "value": "..."}`, keeps its name."""
    if not isinstance(item, dict):
        return _blank(item)
    kept = ("key", "name", *["value"] * keeps(item.get("key"), item["value"])) if "value" in item else ()
    return {key: one if key in kept else _blank(one) for key, one in item.items()}


def _blank(value: Any) -> Any:
    return value if value in (None, "") or (isinstance(value, str) and _DATE.fullmatch(value)) else REDACTED
