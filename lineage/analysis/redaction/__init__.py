"""Takes secrets out of code, configuration, arguments and events, line for line, so that positions stay true.

A secret is known by the name before it (`named`), by its place in a list or table (`listed`) or by its own form
(`forms`). Each of them only finds spans. None may read far ahead and then fail, or a text that repeats its start
would take quadratic time.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain

from lineage.analysis import limits
from lineage.analysis.redaction import by_name, by_position, forms
from lineage.analysis.redaction.document import Document, Span
from lineage.analysis.redaction.secret_names import STEMS, Secrecy, is_secret_name, names_an_identifier, secrecy
from lineage.analysis.redaction.values import REDACTED, is_secret, maybe_password
from lineage.analysis.text_cache import TextCache

__all__ = [
    "REDACTED",
    "STEMS",
    "Secrecy",
    "is_secret",
    "is_secret_name",
    "maybe_password",
    "redact",
    "redact_arguments",
    "redact_value",
    "secrecy",
    "secrets_in",
]

_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_PLAIN = re.compile(r"[\w.-]{0,14}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")  # most values of an event
_TOKEN = re.compile(r"[\w-]+")
_SHORTEST_MODULE = 200
_modules = TextCache[str, tuple[Span, ...]](limits.CACHED_CHARACTERS)


def redact(text: str, *, code: bool = False, known: Iterable[str] = ()) -> str:
    """`code` says that the text is Python, SQL or Scala. `known` are values seen in use as secrets."""
    return _without(text, chain(_found(text, code), _occurrences(text, known)))


def secrets_in(text: str, *, code: bool = False) -> set[str]:
    """The values that `redact` takes out."""
    return {value for start, end in _found(text, code) if (value := text[start:end]).replace(REDACTED, "").strip()}


def redact_value(name: str, value: str) -> str:
    """A value that is stored apart from its name, as an argument or a field of an event is."""
    if (level := secrecy(name)) and is_secret(value, name, level):
        return REDACTED
    if _PLAIN.fullmatch(value):
        return value
    if names_an_identifier(name) and _TOKEN.fullmatch(value):  # an id may well look random
        return _without(value, forms.issued_keys(Document(value, code=False)))
    return redact(value)


def redact_arguments(arguments: Mapping[str, str]) -> dict[str, str]:
    return {name: redact_value(name, value) for name, value in arguments.items()}


def _found(text: str, code: bool) -> Iterable[Span]:
    """A module is asked about twice in an analysis, and again by each job that imports it."""
    if not code:
        return _search(text, code=False)
    return _modules.get(str(text), _in_code) if len(text) >= _SHORTEST_MODULE else _in_expression(str(text))


def _in_code(text: str) -> tuple[Span, ...]:
    return tuple(_search(text, code=True))


_in_expression = lru_cache(maxsize=4096)(_in_code)


def _search(text: str, code: bool) -> Iterator[Span]:
    document = Document(text, code)
    return chain(by_name.secrets(document), by_position.secrets(document), forms.secrets(document))


def _occurrences(text: str, known: Iterable[str]) -> Iterator[Span]:
    for secret in known:
        if secret in text and secret not in REDACTED:
            literal = re.escape(secret)  # first in the pattern, where it is searched for quickly
            yield from (found.span() for found in re.finditer(rf"{literal}(?<!\w{literal})(?!\w)", text))


def _without(text: str, spans: Iterable[Span]) -> str:
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    parts: list[str] = []
    position = 0
    for start, end in merged:
        parts += text[position:start], _LINE.sub(REDACTED, text[start:end])
        position = end
    return "".join(parts) + text[position:]
