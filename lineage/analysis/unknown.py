"""Defines the value that stands for something that the analyser cannot know. It has a reason, a code and a place."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from enum import Enum
from typing import Any

from lineage.analysis.gap_codes import Cause, GapCode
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


class Parts:
    """What is known of an unknown's insides. Each method gives None where it knows nothing."""

    def item(self, of: Unknown, key: Any) -> Any:
        return None

    def attribute(self, of: Unknown, name: str) -> Any:
        return None

    def each(self, of: Unknown) -> Unknown | None:
        """Returns the value that a loop over it gives."""
        return None

    def given_to(self, of: Unknown, function: str, arguments: Sequence[Any]) -> Unknown | None:
        """Returns the result of a real function, such as `re.sub`, that has it among its arguments."""
        return None

    def unpacked(self, of: Unknown, count: int) -> list[Any] | None:
        return None

    def cells(self, of: Unknown) -> list[Any] | None:
        """Returns all the values that a loop over it gives, if their number is known."""
        return None

    def mapping(self, of: Unknown) -> dict[Any, Any] | None:
        """Returns its keys and values, if it is a record. One key may stand for all that are not known."""
        return None

    def stored(self, of: Unknown, key: Any, value: Any) -> bool:
        """The job sets one of its items. Returns whether the other items are still known."""
        return False

    def in_frame(self, of: Unknown, frame: Any) -> Unknown | None:
        """Returns a row of another frame, if it is a row."""
        return None

    def changed(self, of: Unknown, change: Callable[[Any], Any]) -> Unknown | None:
        """Returns the same with each single value in it put through a function."""
        return None


OPAQUE = Parts()


class Unknown:
    __slots__ = (
        "_hole", "arguments", "carried", "code", "derived", "is_copy", "label", "library", "many", "owner", "parts",
        "place", "reason", "settings", "span", "subject", "varies",
    )  # fmt: skip

    def __init__(
        self,
        reason: str,
        code: GapCode,
        span: Span | None,
        subject: str = "",
        *,
        label: str = "unknown",
        varies: Varies | None = None,
        carried: tuple[Any, ...] = (),
        many: bool = False,
        arguments: frozenset[str] = frozenset(),
        library: str = "",
    ) -> None:
        self.reason = reason
        """A clause that can follow "because", such as "the argument --DB is not set"."""
        self.code, self.span, self.varies = code, span, varies
        self.subject = subject
        """The name of what causes it, such as a dataset or an argument. With the code it makes the root cause."""
        self.label = label
        """What a name's placeholder shows."""
        self.carried = carried
        """The frames and column values that went into it."""
        self.is_copy = False
        """It is the one column value that it carries, unchanged. Otherwise it is a calculation of what it carries."""
        self.many = many
        """As an item of a collection, it stands for any number of items."""
        self.arguments = arguments
        """The names of the withheld job arguments that went into it."""
        self.library = library
        """The module or service that it is an object of, where that is not followed."""
        self.place = ""
        """The host or topic that it is a client of."""
        self.parts = OPAQUE
        self.settings = OPAQUE
        """Its parts that a hint can give, where it is configuration. `parts` are those of data."""
        self.owner: Unknown | None = None
        """What it is an item or an attribute of."""
        self.derived: dict[Any, Any] = {}
        """The results of operations on it, so that the same question twice gets the same answer."""
        self._hole = ""

    @property
    def cause(self) -> Cause:
        return self.code.cause

    def leads_to(self, reason: str, span: Span | None, carried: tuple[Any, ...] = ()) -> Unknown:
        """Something else that is unknown because this is, and so has the same root cause."""
        return Unknown(reason, self.code, span, self.subject, carried=carried)

    def like(self, *, label: str | None = None, carried: tuple[Any, ...] | None = None, many: bool = False) -> Unknown:
        """Another value, unknown for the same reason."""
        held = self.carried if carried is None else carried
        made = Unknown(self.reason, self.code, self.span, self.subject, varies=self.varies, carried=held, many=many)
        made.label, made.library, made.arguments = label or self.label, self.library, self.arguments
        made.place = self.place
        if self.many and label is None and carried is None:  # one of the many
            made.parts, made.is_copy = self.parts, self.is_copy
        return made

    def within(self, owner: Unknown) -> Unknown:
        self.owner = owner
        return self

    def absorb(self, carried: tuple[Any, ...]) -> None:
        """The job has put data in it. So whatever is taken from it may hold that data, and so does what holds it."""
        waiting = [self]
        while waiting:
            if (unknown := waiting.pop())._add(carried):
                waiting += (part for part in unknown.derived.values() if isinstance(part, Unknown))
        owner = self.owner
        while owner and owner._add(carried):
            owner = owner.owner
        changed = self if carried else None
        while changed:  # also if the data was its own, as when one field of a struct is set from another
            changed.is_copy, changed = False, changed.owner

    def _add(self, carried: tuple[Any, ...]) -> bool:
        if new := [item for item in carried if not any(item is held for held in self.carried)]:
            self.carried, self.parts, self.is_copy = (*self.carried, *new), OPAQUE, False
        return bool(new)

    def __repr__(self) -> str:
        if not self._hole:
            known = holes.get()
            self._hole = chr(min(_FIRST_HOLE + len(known), _LAST_HOLE))
            known.append(self)
        return self._hole

    def __format__(self, _: str) -> str:
        return repr(self)


class DriverData(Unknown):
    """The reason for a gap that exists only if source columns are behind what it carries. A count has none."""

    __slots__ = ()


class Argument(DriverData):
    """Stands for an argument of a user-defined function. It carries the columns that the function is applied to."""

    __slots__ = ()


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
    return Unknown("the text holds a private-use character", GapCode.SYNTAX_ERROR, None)


class Stopped(BaseException):
    """Ends the reading of a job. It is no `Exception`, so that nothing on the way takes it for the job's own error."""

    def __init__(self, why: Unknown) -> None:
        self.why = why
