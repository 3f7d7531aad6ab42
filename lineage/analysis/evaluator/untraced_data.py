"""Finds the data that a job passes to a service or to other code that is not followed, and records it as a gap."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from lineage.analysis.evaluator.models import Model
from lineage.analysis.evaluator.values import Generator, JobFunction
from lineage.analysis.frames.frame import Frame
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.text import is_from_file
from lineage.analysis.unknown import DriverData, has_hole

if TYPE_CHECKING:
    from lineage.analysis.evaluator.interface import Evaluator

_DESTINATION = re.compile(r"(?P<scheme>(?:https?|s?ftp|s3)://)(?:[^/\s]*@)?(?P<place>[^/?#\s]+)|arn:aws[\w:./-]+")
_PLAIN_PATH = re.compile(r"(?:/(?:[a-z][a-z_.-]{0,23}|v\d+|\d{12})(?=[/?#]|$))*")
"""A path up to the first part that might be a token, as a webhook's is."""


def report(run: Evaluator, name: str, inputs: Any, place: str = "") -> tuple[Any, ...]:
    if data := run.data_in(inputs):
        place = " and ".join(dict.fromkeys(filter(None, (place, destination(run, inputs)))))
        reason = f"data is handed to `{name}`{f' for {place}' if place else ''}, and is not followed from there"
        run.workspace.gap(DriverData(reason, GapCode.UNTRACED_DATA, run.span, name, carried=data))
    return data


def reachable(run: Evaluator, parts: Iterable[Any]) -> list[Any]:
    """What other code can get out of the values that it is handed: a generator's items, the content of a local file
    that a text names, and the variables that a function uses."""
    return [found for part in parts if (found := _reachable(run, part))]


def _reachable(run: Evaluator, value: Any) -> Any:
    if isinstance(value, Generator):
        return run.items(value)
    if isinstance(value, JobFunction):
        return value.captured()
    path = value.on_text() if isinstance(value, Model) and hasattr(value, "__fspath__") else value
    return run.local_files.named_in(path) if isinstance(path, str) else None


def datasets_in(run: Evaluator, parts: Iterable[Any]) -> list[Frame] | None:
    """The datasets at the S3 paths among a call's arguments, which it may read. None if there is no such path."""
    paths = [part for part in parts if isinstance(part, str) and part.startswith("s3://")]
    found = (run.workspace.path(path) for path in paths)
    return [run.workspace.possible_read(one, run.span) for one in found if not one.unknown] if paths else None


def destination(run: Evaluator, inputs: Any) -> str:
    """The first address among a call's arguments, without credentials or a query."""
    for part in run.parts(inputs):
        if isinstance(part, str) and (found := _DESTINATION.match(part)) and not has_hole(found["place"] or ""):
            if not found["place"]:
                return found[0]
            path = None if is_from_file(part) else _PLAIN_PATH.match(part, found.end())
            return f"{found['scheme']}{found['place']}{path[0] if path else ''}"
    return ""
