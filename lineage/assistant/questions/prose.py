"""Writes lists and counts for sentences."""

from collections.abc import Iterable

MOST_NAMED = 20


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    shown = list(dict.fromkeys(names))
    if len(shown) > MOST_NAMED:
        shown[MOST_NAMED - 1 :] = [f"{len(shown) - MOST_NAMED + 1:,} more"]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))
