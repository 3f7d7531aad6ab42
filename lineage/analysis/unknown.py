"""Not knowing, as an ordinary value with a reason and a place."""

from __future__ import annotations

import re
from contextvars import ContextVar
from enum import Enum
from typing import Any

from lineage.analysis.report import Cause
from lineage.analysis.source import Span

# Within a string an unknown stands as one private-use character, a hole. A hole goes unharmed through `format`,
# `replace`, JSON, Jinja and the SQL parser, so none of those needs to know of it.
_FIRST_HOLE, _LAST_HOLE = 0xF0000, 0x10FFFD
HOLE = re.compile(f"[{chr(_FIRST_HOLE)}-{chr(_LAST_HOLE)}]")
holes: ContextVar[list[Unknown]] = ContextVar("holes")
"""The unknowns that have a hole, in the order of their characters. Each analysis sets its own."""


class Varies(Enum):
    """How a value differs from run to run. Such a part of a path names a batch of a dataset, not a dataset."""

    CLOCK = "clock"  # or a run's id, or a random number
    LISTING = "listing"


class Unknown:
    __slots__ = ("_hole", "arguments", "carried", "cause", "derived", "label", "many", "reason", "span", "varies")

    def __init__(
        self,
        reason: str,
        cause: Cause,
        span: Span | None,
        *,
        label: str = "unknown",
        varies: Varies | None = None,
        carried: tuple[Any, ...] = (),
        many: bool = False,
        arguments: frozenset[str] = frozenset(),
    ) -> None:
        self.reason = reason
        """A clause that can follow "because", such as "the argument --DB is not set"."""
        self.cause, self.span, self.varies = cause, span, varies
        self.label = label
        """What a name's placeholder shows."""
        self.carried = carried
        """The frames and column values that went into it."""
        self.many = many
        """As an item of a collection, it stands for any number of items."""
        self.arguments = arguments
        """The names of the withheld job arguments that went into it."""
        self.derived: dict[Any, Any] = {}
        """The results of operations on it, so that the same question twice gets the same answer."""
        self._hole = ""

    def like(self, *, label: str | None = None, carried: tuple[Any, ...] | None = None, many: bool = False) -> Unknown:
        """Another value, unknown for the same reason."""
        held = self.carried if carried is None else carried
        label = label or self.label
        made = Unknown(self.reason, self.cause, self.span, label=label, varies=self.varies, carried=held, many=many)
        made.arguments = self.arguments
        return made

    def __repr__(self) -> str:
        if not self._hole:
            known = holes.get()
            self._hole = chr(min(_FIRST_HOLE + len(known), _LAST_HOLE))
            known.append(self)
        return self._hole

    def __format__(self, _: str) -> str:
        return repr(self)


class Withheld(Unknown):
    """The value of an argument that is set, and not given to the analysis. It is not empty, and is no `--FLAG`."""

    __slots__ = ()


def is_withheld(text: str) -> bool:
    return len(text) == 1 and has_hole(text) and isinstance(_behind(text), Withheld)


def has_hole(text: str) -> bool:
    return not text.isascii() and HOLE.search(text) is not None


def unknowns_in(text: str) -> list[Unknown]:
    return [] if text.isascii() else [_behind(hole) for hole in HOLE.findall(text)]


def with_placeholders(text: str) -> str:
    """The text as people see it: `s3://{bucket}/orders`."""
    return text if text.isascii() else HOLE.sub(lambda hole: f"{{{_behind(hole[0]).label}}}", text)


def _behind(hole: str) -> Unknown:
    known, index = holes.get(), ord(hole) - _FIRST_HOLE
    if index < len(known):
        return known[index]
    return Unknown("the text holds a private-use character", Cause.UNREADABLE, None)


class Stopped(BaseException):
    """Ends the reading of a job. It is no `Exception`, so that nothing on the way takes it for the job's own error."""

    def __init__(self, why: Unknown) -> None:
        self.why = why
