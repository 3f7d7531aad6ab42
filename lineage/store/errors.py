"""Defines the errors with which the store refuses a change."""

from collections.abc import Sequence

from lineage.models import Dataset


class Refused(Exception):
    """Nothing was changed. The message is one sentence for the user, and `field` names the input that is at fault."""

    def __init__(self, message: str, *, field: str = "") -> None:
        super().__init__(message)
        self.field = field


class Unknown(Refused):
    """It does not exist, or lies outside the caller's scope."""


class Ambiguous(Refused):
    def __init__(self, name: str, candidates: Sequence[Dataset]) -> None:
        places = ", ".join(
            f"{one.pk} ({one.account or 'any account'} {one.region}".rstrip() + ")" for one in candidates
        )
        super().__init__(f"Several datasets are called {name}. Give the id of one: {places}.")
        self.candidates = candidates


class Changed(Refused):
    """The relationships are no longer what the caller saw."""

    def __init__(self, relationships: Sequence[int]) -> None:
        count = len(relationships)
        which = f"Relationship {relationships[0]} has" if count == 1 else f"{count:,} relationships have"
        super().__init__(f"{which} changed or been retired in the meantime, so nothing was decided.")
        self.relationships = relationships
