"""An event as it may be stored: without its secrets, wherever in it they are."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from lineage.analysis.redaction import REDACTED, is_secret_name, redact
from lineage.runtime.observations import Unreadable
from lineage.store.text import storable

DEPTH = 100
TOO_DEEP = f"The JSON is nested deeper than the limit of {DEPTH} levels."
LONGEST_TEXT = 500_000
_SHORT = 200
_HOLDERS = (dict, list)
_OPTION = re.compile(r"""(?<![^\s"'])(--[\w.-]{1,100}+)([ \t]++)(?!--)("[^"]*+"|'[^']*+'|\S+)""")
# SQL Server's `password={...}`, which in code would be a placeholder, and a Scala map as Spark prints it.
_PRINTED = re.compile(r"(?i)((?:password|pwd)=)\{(?:[^}]|\}\}){1,128}+\}|((?:password|secret\.key) -> )[^\s,]+")
# Spark's `OPTIONS (password "...")`. Anywhere else in SQL that is a column and its alias.
_OPTIONS = re.compile(r"(?i)\boptions\s*+\(")
_PAIR = re.compile(r"""([(,]\s*+["'`]?([\w.-]{1,100}+)["'`]?\s++)(["'])(?:\\.|(?!\3)[^\\]){1,8000}+\3""")


def redacted(value: Any, depth: int = 0, secret: bool = False) -> Any:
    """`secret` says that the value stands under a secret's name."""
    if isinstance(value, str):
        return REDACTED if secret and value else _short(value) if len(value) <= _SHORT else _text(value)
    if not isinstance(value, _HOLDERS):
        return REDACTED if secret and value is not None and not isinstance(value, bool) else value
    if depth >= DEPTH:
        raise Unreadable(TOO_DEEP)
    if isinstance(value, list):
        pairs = zip([None, *value], value, strict=False)  # as a command's arguments: "--password", "..."
        return [redacted(item, depth + 1, secret or _is_secret_option(before)) for before, item in pairs]
    # A column may be called `password`, and what it is made of is no secret.
    secret = secret and not isinstance(value.get("inputFields", value.get("inputs")), list)
    named = "value" in value and any(_names_secret(value.get(key)) for key in ("name", "key"))
    kept = {}
    for key, item in value.items():
        name, hides = _short_key(key) if len(key) <= _SHORT else _key(key)
        kept[name] = redacted(item, depth + 1, secret or hides or (named and key == "value"))
    return kept


def _key(key: str) -> tuple[str, bool]:
    return _text(key), _names_secret(key)


def _text(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        return f"[{len(text):,} characters left out]"
    text = redact(storable(text))
    if "={" in text or " -> " in text:
        text = _PRINTED.sub(rf"\1\2{REDACTED}", text)
    if "(" in text and (options := _OPTIONS.search(text)):
        text = text[: options.start()] + _PAIR.sub(_pair, text[options.start() :])
    return _OPTION.sub(_option, text) if "--" in text else text


def _option(found: re.Match[str]) -> str:
    """A quoted value may be a command line of its own."""
    return found[1] + found[2] + (REDACTED if _names_secret(found[1]) else _OPTION.sub(_option, found[3]))


def _pair(found: re.Match[str]) -> str:
    return f"{found[1]}{found[3]}{REDACTED}{found[3]}" if _names_secret(found[2]) else found[0]


def _is_secret_option(item: object) -> bool:
    return isinstance(item, str) and item.startswith("-") and _names_secret(item)


def _names_secret(name: object) -> bool:
    return isinstance(name, str) and is_secret_name(name[-_SHORT:])


# Most of an event is the same few keys, names and addresses.
_short, _short_key = lru_cache(maxsize=20_000)(_text), lru_cache(maxsize=20_000)(_key)
