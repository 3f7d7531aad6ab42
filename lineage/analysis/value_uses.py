"""Records how a job uses its arguments and files. `privacy` decides from this which of them may be stored."""

from __future__ import annotations

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from lineage.analysis.text import Text


class Credential(NamedTuple):
    """A text that stands where code takes a credential."""

    text: Text
    name: str = ""
    """The name that it stands under, if only that name suggests a credential. Then its text is judged too."""
    certain: bool = False
    """It is a credential even if it also names a dataset or a column."""


@dataclass(slots=True)
class ValueUses:
    names: set[str] = field(default_factory=set)
    """The names of the datasets, columns and files that the job uses."""
    naming: list[Text] = field(default_factory=list)
    """The texts that name a dataset, a file or an attribute."""
    sql: dict[int, Text] = field(default_factory=dict)
    """By id, the values from arguments and files that are SQL."""
    tested: dict[int, Text] = field(default_factory=dict)
    """By id, the values from arguments that are compared with something, or looked up."""
    credentials: list[Credential] = field(default_factory=list)
    passed: dict[int, Text] = field(default_factory=dict)
    """By id, the texts that the job has put together and handed on. A part of one may be a credential."""
    unread: dict[str, str] = field(default_factory=dict)
    """The files that the job opens and that were not fetched, by the reason that their unknown content gives."""
    formatted: dict[str, Text] = field(default_factory=dict)
    """The values from arguments and files that the analyser has put into a text of its own, such as a gap's reason."""


value_uses: ContextVar[ValueUses] = ContextVar("value_uses")
"""Each reading of a job sets its own."""
