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
_OPTION = re.compile(r"""(?<!\S)(--[\w.-]{1,100})[ \t]+(?!--)("[^"]*"|'[^']*'|\S+)""")


def redacted(value: Any, depth: int = 0, secret: bool = False) -> Any:
    """`secret` says that the value stands under a secret's name."""
    if isinstance(value, str):
        return REDACTED if secret and value else _text(value)
    if not isinstance(value, dict | list):
        return REDACTED if secret and value is not None and not isinstance(value, bool) else value
    if depth >= DEPTH:
        raise Unreadable(TOO_DEEP)
    if isinstance(value, list):
        pairs = zip([None, *value], value, strict=False)  # as a command's arguments: "--password", "..."
        return [redacted(item, depth + 1, secret or _is_secret_option(before)) for before, item in pairs]
    # A column may be called `password`, and what it is made of is no secret.
    secret = secret and not isinstance(value.get("inputFields", value.get("inputs")), list)
    named = "value" in value and any(_names_secret(value.get(key)) for key in ("name", "key"))
    return {
        _text(key): redacted(item, depth + 1, secret or _names_secret(key) or (named and key == "value"))
        for key, item in value.items()
    }


def _text(text: str) -> str:
    return _short(text) if len(text) <= 200 else _any(text)


def _any(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        return f"[{len(text):,} characters left out]"
    text = redact(storable(text))
    return _OPTION.sub(_option, text) if "--" in text else text


_short = lru_cache(maxsize=20_000)(_any)  # most of an event is the same few keys, names and addresses


def _option(found: re.Match[str]) -> str:
    return f"{found[1]} {REDACTED}" if _names_secret(found[1]) else found[0]


def _is_secret_option(item: object) -> bool:
    return isinstance(item, str) and item.startswith("-") and _names_secret(item)


def _names_secret(name: object) -> bool:
    return isinstance(name, str) and _ends_as_secret(name[-200:])


_ends_as_secret = lru_cache(maxsize=20_000)(is_secret_name)
