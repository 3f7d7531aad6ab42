"""Keeps what was made of a file's content, for the next job that has the same file."""

from collections.abc import Callable
from typing import Generic, TypeVar

K = TypeVar("K", str, bytes)
V = TypeVar("V")


class TextCache(Generic[K, V]):
    """The key is the whole content, so a value must depend on nothing else, and nobody may change it."""

    def __init__(self, capacity: int) -> None:
        """`capacity` is the greatest total length of the keys. A cache that is full starts again."""
        self._capacity, self._length = capacity, 0
        self._values: dict[K, V] = {}

    def get(self, content: K, make: Callable[[K], V]) -> V:
        if (value := self._values.get(content)) is None:
            value = make(content)
            if len(content) <= self._capacity:
                if self._length + len(content) > self._capacity:
                    self.clear()
                self._length += len(content)
                self._values[content] = value
        return value

    def clear(self) -> None:
        self._values, self._length = {}, 0
