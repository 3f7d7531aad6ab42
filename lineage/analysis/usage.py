"""What a job does with the values that it is given. That decides which of them may leave the analysis."""

from __future__ import annotations

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lineage.analysis.text import Text


@dataclass(slots=True)
class Usage:
    names: set[str] = field(default_factory=set)
    """Of the datasets, columns and files that the job meets."""
    naming: list[Text] = field(default_factory=list)
    """The texts that name a dataset, a file or an attribute."""
    sql: dict[int, Text] = field(default_factory=dict)
    """By id, the values from arguments and files that are SQL."""
    tested: dict[int, Text] = field(default_factory=dict)
    """By id, the values from arguments that are compared with something, or looked up."""
    credentials: list[Text] = field(default_factory=list)
    logins: list[Text] = field(default_factory=list)
    """What a login or a connection is given by position. Each is a credential, unless it names a dataset."""
    secret_keys: set[str] = field(default_factory=set)
    """The keys by which code that was not run gets a credential from its arguments or its configuration."""
    formatted: dict[str, Text] = field(default_factory=dict)
    """The values from arguments and files that the analyser has put into a text of its own, such as a gap's reason."""


usage: ContextVar[Usage] = ContextVar("usage")
"""Each reading of a job sets its own."""
