"""Splits code into words, each in its brackets and strings. It needs no grammar, because the code may not parse.

The text of a string is split too, since it may be SQL or the name of a column.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

_TOKEN = re.compile(r"""\\[\s\S]|\"{3}|'{3}|[=!<>]=+|=!=|=>|[^\W\d]\w*|\d\w*|[][(){}"',;=\n]""")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CALLEE = re.compile(r"[\w.]*$")
_UNFINISHED = re.compile(r"[-+*/=>.&|]\s*$")
_CHAINED = re.compile(r"\s*\.")
_CLAUSES = {"select", "from", "join", "on", "where", "group", "having", "qualify", "order", "partition"}
NEAR = 80  # characters on each side of a word that can decide what it is
MAX_DEPTH = 50


@dataclass(eq=False)
class Group:
    """A pair of brackets, a string or a whole file."""

    opener: str
    start: int
    end: int
    parent: Part | None = None
    callee: str = ""
    """The dotted name before the bracket, in lower case."""
    quoted: bool = False
    """Whether it is a string, or is inside one."""
    parts: list[Part] = field(default_factory=list, repr=False)

    @property
    def is_string(self) -> bool:
        return self.opener.startswith(("'", '"'))

    @property
    def method(self) -> str:
        return self.callee.rpartition(".")[2]


@dataclass(eq=False)
class Part:
    """One statement, argument or item of a group."""

    group: Group
    start: int
    end: int
    index: int = 0
    clause: str = ""
    """In SQL, the keyword that its clause starts with."""
    equals: int | None = None
    """Where its assignment's sign is."""
    commas: list[int] = field(default_factory=list)
    """Of a statement: those that are in no brackets."""

    def __post_init__(self) -> None:
        self.group.parts.append(self)

    def outwards(self) -> Iterator[Part]:
        part: Part | None = self
        while part:
            yield part
            part = part.group.parent


@dataclass(eq=False)
class Word:
    code: str = field(repr=False)
    start: int
    end: int
    line: int
    part: Part

    @cached_property
    def text(self) -> str:
        return self.code[self.start : self.end].lower()

    @property
    def before(self) -> str:
        return self.code[max(self.start - NEAR, 0) : self.start]

    @property
    def after(self) -> str:
        return self.code[self.end : self.end + NEAR]

    @property
    def quoted(self) -> bool:
        return self.part.group.quoted

    @property
    def is_whole_string(self) -> bool:
        group = self.part.group
        return group.is_string and (group.start, group.end) == (self.start, self.end)

    @property
    def is_variable(self) -> bool:
        return self.before.endswith(("{", "$")) if self.quoted else not self.before.endswith((".", "'"))

    @property
    def call(self) -> Group | None:
        """The nearest round brackets around it."""
        return next((part.group for part in self.part.outwards() if part.group.opener == "("), None)


def words_of(code: str, language: str) -> list[Word]:
    """A file that is neither Python nor Scala is read as one string. Brackets and strings need not be closed."""
    part = Part(Group("", 0, len(code), quoted=language not in ("python", "scala")), 0, len(code))
    quotes = ('"', '"""') if language == "scala" else ('"', '"""', "'", "'''")
    words, line = [], 1
    for match in _TOKEN.finditer(code):
        token, (start, end), group = match[0], match.span(), part.group
        line += token.endswith("\n")
        string = next((one for one in part.outwards() if one.group.is_string), None) if group.quoted else None
        if string and (token == string.group.opener or (token == "\n" and len(string.group.opener) == 1)):
            part = _close(part, string.group, start)
        elif token in _CLOSERS or (token in quotes and not group.quoted):
            if sum(1 for _ in part.outwards()) < MAX_DEPTH:
                callee = _CALLEE.findall(code[max(start - NEAR, 0) : start])[0].lower() if token in _CLOSERS else ""
                part = Part(Group(token, end, len(code), part, callee, group.quoted or token in quotes), end, len(code))
        elif token == _CLOSERS.get(group.opener):
            part = _close(part, group, start)
        elif _separates(match, group, language):
            part.end, part = start, Part(group, end, len(code), part.index + 1, part.clause)
        elif group.quoted and token.lower() in _CLAUSES and code[end : end + 1].isspace():
            part.end, part = start, Part(group, end, len(code), part.index + 1, token.lower())
        elif token == "=" and not group.quoted and part.equals is None:
            part.equals = start
        elif token == ",":
            part.commas.append(start)
        elif token.isidentifier():
            words.append(Word(code, start, end, line, part))
    return words


def _close(part: Part, group: Group, at: int) -> Part:
    """Closes the group and all that is still open inside it, and returns the part around it."""
    for inner in part.outwards():
        inner.end = inner.group.end = at
        if inner.group is group:
            break
    assert group.parent
    return group.parent


def _separates(match: re.Match[str], group: Group, language: str) -> bool:
    holds_statements = not group.quoted and (not group.opener or (group.opener == "{" and language == "scala"))
    if match[0] == "\n" and holds_statements:
        code, at = match.string, match.start()
        return not _UNFINISHED.search(code, max(at - NEAR, 0), at) and not _CHAINED.match(code, at, at + 4 * NEAR)
    return match[0] == ";" or (match[0] == "," and not holds_statements)
