"""Records the inputs of an expression that its text does not show, such as a UDF's code or a job argument."""

from __future__ import annotations

import hashlib
from typing import NamedTuple

from lineage.analysis.text import cut
from lineage.analysis.unknown import HOLE, Unknown, unknowns_in


class HiddenInputs(NamedTuple):
    """These go into an edge's fingerprint, together with the expression's text."""

    digests: tuple[str, ...] = ()
    """The digests of the functions that it calls, and of the values that it shows as `?`."""
    arguments: frozenset[str] = frozenset()
    """The job arguments that it is computed with. Their values may be secret, so they are only named."""
    names: frozenset[str] = frozenset()
    """The names in the text that the job chose for its functions. A digest stands for each, so it may be renamed."""

    def __bool__(self) -> bool:
        return bool(self.digests or self.arguments or self.names)

    def plus(self, other: HiddenInputs) -> HiddenInputs:
        if other is NOTHING:
            return self
        if not (self and other):
            return self or other
        return HiddenInputs(self.digests + other.digests, self.arguments | other.arguments, self.names | other.names)


NOTHING = HiddenInputs()


def of_text(text: str) -> HiddenInputs:
    parts = ["?" if arguments_in(part) else HOLE.sub("?", part) for part in cut(text, 0, len(text))]
    return HiddenInputs(() if parts == ["?"] else (digest(*parts),), frozenset(arguments_in(text)))


def arguments_in(value: object) -> set[str]:
    """The names of the job arguments that a string, a number or an unknown is made of."""
    unknowns = [value] if isinstance(value, Unknown) else unknowns_in(value) if isinstance(value, str) else []
    named = {given.parameter for given in getattr(value, "parameters", ())}
    return named.union(*(unknown.arguments for unknown in unknowns))


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]
