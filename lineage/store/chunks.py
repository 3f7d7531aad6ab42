"""Splits a large write into short transactions, so that no decision waits long for a lock."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from django.db import connection

T = TypeVar("T")

ROWS = 500
PAUSE_SECONDS = 0.11
"""SQLite's write lock has no queue. A waiting writer tries every 0.1 s, so it needs a pause this long."""


def chunks(items: Iterable[T]) -> Iterator[list[T]]:
    """Yields the items in lists of `ROWS`. The caller writes each list in one transaction."""
    remaining, first = iter(items), True
    while chunk := list(islice(remaining, ROWS)):
        if not first and connection.vendor == "sqlite" and not connection.in_atomic_block:
            time.sleep(PAUSE_SECONDS)
        first = False
        yield chunk


def chunks_by_size(items: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    """Yields lists whose sizes add up to `ROWS` at most. An item that is larger than that comes alone."""
    chunk, total = list[T](), 0
    for item in items:
        if chunk and total + size(item) > ROWS:
            yield chunk
            chunk, total = [], 0
        chunk.append(item)
        total += size(item)
    if chunk:
        yield chunk
