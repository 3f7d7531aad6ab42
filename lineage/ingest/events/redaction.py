"""An event as it may be stored: without its secrets, wherever in it they are."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from lineage.analysis.redaction import REDACTED, is_secret_name, redact_value
from lineage.ingest.events.arguments import without_arguments
from lineage.ingest.events.observations import Unreadable
from lineage.store.text import storable

DEPTH = 100
TOO_DEEP = f"The JSON is nested deeper than the limit of {DEPTH} levels."
LONGEST_TEXT = 500_000
_SHORT = 200
_HOLDERS = (dict, list)
_LABELS = ("name", "key", "Name", "Key", "ParameterKey")
_VALUES = ("value", "Value", "ParameterValue")


def redacted(event: Any) -> Any:
    return without_arguments(_redacted(event))


def _redacted(value: Any, depth: int = 0, name: str = "") -> Any:
    """`name` is what the value stands under. A secret's name holds for everything inside the value."""
    if isinstance(value, str):
        return _short(name, value) if len(value) <= _SHORT else _text(name, value)
    if not isinstance(value, _HOLDERS):
        return REDACTED if value is not None and not isinstance(value, bool) and is_secret_name(name) else value
    if depth >= DEPTH:
        raise Unreadable(TOO_DEEP)
    if isinstance(value, list):
        pairs = zip([None, *value], value, strict=False)  # as a command's arguments: "--password", "..."
        return [_redacted(item, depth + 1, _option(before, item) or name) for before, item in pairs]
    # A column may be called `password`, and what it is made of is no secret.
    secret = is_secret_name(name) and not isinstance(value.get("inputFields", value.get("inputs")), list)
    kept = {}
    for key, item in value.items():
        inner = name if secret else _label(value) if key in _VALUES else key
        kept[_redacted(key, name="name")] = _redacted(item, depth + 1, inner[-_SHORT:])
    return kept


def _label(pair: dict[str, Any]) -> str:
    return next((pair[key] for key in _LABELS if isinstance(pair.get(key), str)), "")


def _option(before: Any, item: Any) -> str:
    """The item before, if it is an option with a secret's name, or such a setting, as in Spark's `getAll()`."""
    if not isinstance(before, str) or not before.startswith(("-", "spark.", "fs.")) or "=" in before:
        return ""
    return before[-_SHORT:] if is_secret_name(before) and not str(item).startswith("--") else ""


def _text(name: str, text: str) -> str:
    return f"[{len(text):,} characters left out]" if len(text) > LONGEST_TEXT else redact_value(name, storable(text))


_short = lru_cache(maxsize=40_000)(_text)  # most of an event is the same few keys, names and addresses
