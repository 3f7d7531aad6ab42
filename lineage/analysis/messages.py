"""Writes the messages between the sandbox and its parent."""

import pickle
from collections.abc import Callable
from dataclasses import fields
from operator import attrgetter
from typing import IO, Any

from lineage.analysis.bundle import Table
from lineage.analysis.report import Edge, Endpoint, Quote


def _by_constructor(kind: type) -> Callable[[Any], tuple[type, tuple[Any, ...]]]:
    """Left to itself, a frozen dataclass looks up its fields for each object, which takes several times as long."""
    values = attrgetter(*(field.name for field in fields(kind)))
    return lambda record: (kind, values(record))


class _Pickler(pickle.Pickler):
    dispatch_table = {kind: _by_constructor(kind) for kind in (Edge, Endpoint, Quote, Table)}


def send(message: object, pipe: IO[bytes]) -> None:
    _Pickler(pipe).dump(message)
    pipe.flush()
