"""Tidies a typed name, and finds the stored names that are spelt nearly like it."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.functions import Length

from lineage.store.text import storable

MOST_CLOSE = 5
_COMPARED = 200
_LEAST_LIKENESS = 0.75
_QUOTES = "\"'`“”‘’"  # noqa: RUF001
_QUOTED = re.compile(rf"[{_QUOTES}]([^{_QUOTES}]+)[{_QUOTES}]")
_QUOTED_PART = re.compile(rf"(?<![^. ])[\[{_QUOTES}]([^.\]{_QUOTES}]+)[\]{_QUOTES}](?![^. ])")
_WITH_ID = re.compile(r"(.+) #([0-9]{1,18})([. ].+|)")


def tidied(text: str) -> str:
    """Drops the spaces and quotes around a name and around its parts. A part with a dot keeps its back-ticks."""
    text = " ".join(storable(text).split())
    if whole := _QUOTED.fullmatch(text):
        text = whole[1].strip()
    return _QUOTED_PART.sub(r"\1", text)


def as_id(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,18}", text) else None


def split_id(text: str) -> tuple[str, int | None]:
    """Reads `raw.orders #12`, which tells one of several namesakes. A column may come before or after the id."""
    found = _WITH_ID.fullmatch(text)
    return (found[1] + found[3], int(found[2])) if found else (text, None)


def last_part(name: str) -> str:
    return re.split(r"[./]", name.rstrip("./"))[-1]


def closest(text: str, names: Iterable[str]) -> list[str]:
    likeness = {name: _likeness(_plain(text), _plain(name)) for name in names}
    close = [name for name in likeness if likeness[name] >= _LEAST_LIKENESS]
    return sorted(close, key=lambda name: (-likeness[name], len(name), name))[:MOST_CLOSE]


def close_names(text: str, rows: QuerySet[Any]) -> list[str]:
    """Only a sample is compared: the names that have all of the text, or of its last part, but for one stretch."""
    names: set[str] = set()
    for part in {text, last_part(text)}:
        if len(part) > 2:
            near = rows.filter(_all_but_a_stretch(part)).order_by(Length("name"), "name")
            names.update(near.values_list("name", flat=True)[:_COMPARED])
    return closest(text, names)


def _all_but_a_stretch(text: str) -> Q:
    """The stretches overlap, so that two swapped letters always lie within one."""
    step = max(1, len(text) // 8)
    rests = ((text[:start], text[start + step + 1 :]) for start in range(0, len(text) - 1, step))
    each = (Q(*(Q(name__icontains=part) for part in rest if part)) for rest in rests)
    return Q(*each, _connector=Q.OR)


def _plain(name: str) -> str:
    return re.sub(r"[ _-]", "_", name.lower())[-200:]


def _likeness(text: str, name: str) -> float:
    whole = SequenceMatcher(None, text, name).ratio()
    own = SequenceMatcher(None, last_part(text), last_part(name)).ratio()
    # A long database or bucket in common does not make two names alike.
    if own < 0.5 and text not in name:
        return 0
    return max(
        whole, own if text == last_part(text) else 0.85 * own, _LEAST_LIKENESS * (len(text) > 2 and text in name)
    )
