"""Says what the values for a parameter's gap stand for: one key of its JSON, a list, or more than the gap needs."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from lineage.analysis.hints import BELOW, ITEMS, KEY
from lineage.hints.content import Invalid


def subject_and_values(subject: str, values: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    parsed, (name, _, keys) = [*map(_parsed, values)], subject.partition(KEY)
    if subject.endswith(BELOW):
        return subject, [_by_name(one, subject.removesuffix("*")) for one in parsed]
    first = keys.removesuffix(ITEMS).partition(".")[0]
    if first and all(isinstance(one, dict) and first in one for one in parsed):
        return name, values
    if subject.endswith(ITEMS) and values:  # the job takes them all in one run
        is_whole = all(isinstance(one, list) for one in parsed)
        return subject.removesuffix(ITEMS).removesuffix(KEY), values if is_whole else [[*parsed]]
    return subject, values


def _by_name(given: Any, path: str) -> dict[str, str]:
    if not (isinstance(given, dict) and given):
        message = f'Give the parameters under {path} that name data as one object, such as {{"db": "gold"}}.'
        raise Invalid(message, field="values")
    return {
        name.removeprefix(path): value if isinstance(value, str) else json.dumps(value) for name, value in given.items()
    }


def _parsed(value: Any) -> Any:
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
            return json.loads(value)
    return value
