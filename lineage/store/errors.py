"""Defines the errors with which the store refuses a change."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Choice:
    """Something that a typed name may mean."""

    name: str
    value: str
    """What to type to get exactly this: its name, followed by its id if it has a namesake."""
    detail: str = ""


class Refused(Exception):
    """Nothing was changed. The message is for the user, and `field` names the input that is at fault."""

    def __init__(self, message: str, *, field: str = "", choices: Sequence[Choice] = ()) -> None:
        super().__init__(message)
        self.field, self.choices = field, choices


class Unknown(Refused):
    """It does not exist, or lies outside the caller's scope."""


class Ambiguous(Refused):
    def __init__(self, what: str, name: str, choices: Sequence[Choice]) -> None:
        listed = ", ".join(f"{one.value} ({one.detail})" for one in choices)
        super().__init__(f"Several {what} are called {name}. Give one of these: {listed}.", choices=choices)


class Changed(Refused):
    """The relationships are no longer what the caller saw."""

    def __init__(self, relationships: Sequence[int]) -> None:
        count = len(relationships)
        which = f"Relationship {relationships[0]} has" if count == 1 else f"{count:,} relationships have"
        super().__init__(f"{which} changed or been retired in the meantime, so nothing was decided.")
        self.relationships = relationships
