"""Defines a word with its role, and finds patterns of roles in a sentence."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from lineage.assistant.questions.plans import Kind, NoPlan, Outcome, Plan, Subject
from lineage.assistant.questions.reading import vocabulary
from lineage.assistant.questions.reading.times import Period

_FOUND_ROLES = (
    "NAME",  # of datasets, columns, jobs or a tag
    "PLACE",  # a database, folder, account, Region or service
    "PERSON",  # an owner
    "PERIOD",
    "DOT",  # within a name
    "ED",  # follows a verb that is a past participle
    "UNKNOWN",
)
_GROUPS = {
    "PREP": "IN|OF|FROM|TO|BY|FOR|WITH|ABOUT",
    "HELPER": "BE|DO|HAVE|WILL|CAN|GET",
    "VERB": "FEED|SEND|DERIVE|DEPEND|READ|WRITE|CALCULATE|AFFECT",
    "NOUN": "UP|DOWN|SOURCES|OUTPUTS|READERS|WRITERS|FORMULA|LINEAGE|IMPACT",
    "THING": "KIND|KINDS",
    "PAUSE": "COMMA|STOP",
}
_LETTERS = {role: chr(0x4E00 + number) for number, role in enumerate((*vocabulary.ROLES, *_FOUND_ROLES))}


class Unread(Exception):
    """This way of reading the words makes no plan."""

    def __init__(self, reason: str, outcome: Outcome = Outcome.OUT_OF_SCOPE, choices: Sequence[Plan] = ()) -> None:
        self.refusal = NoPlan(outcome, reason, choices)


@dataclass(frozen=True, slots=True)
class Match:
    subject: Subject
    closeness: int
    """2 for an identifier that is typed as it is stored, 1 for other separators, and 0 for another number."""


@dataclass(frozen=True, slots=True)
class Name:
    """What one name may mean."""

    text: str
    matches: tuple[Match, ...]
    guessed: bool = False
    """The matches only resemble the text, so they can be offered but not assumed."""
    qualified: bool = False
    """It is a column, and its dataset was named."""


@dataclass(frozen=True, slots=True, eq=False)
class Token:
    role: str
    text: str
    value: str = ""
    """The vocabulary's spelling of the word, or the stored name of a place or a person."""
    names: tuple[Name, ...] = ()
    tags: tuple[str, ...] = ()
    """The tags that it may mean."""
    period: Period | None = None
    by_column: bool = False
    """It is "the columns of" its names."""
    is_last_resort: bool = False
    """Any other reading of its words is tried first."""

    @property
    def kind(self) -> Kind:
        return vocabulary.KIND_OF[self.value]


@dataclass(frozen=True, slots=True)
class Found:
    match: re.Match[str]
    sentence: Sequence[Token]

    def all(self, group: str | int = 0) -> list[Token]:
        given = group == 0 or self.match.groupdict().get(str(group))
        return list(self.sentence[slice(*self.match.span(group))]) if given else []

    def get(self, group: str) -> Token | None:
        return next(iter(self.all(group)), None)

    def __getitem__(self, group: str) -> Token:
        return self.all(group)[0]


class Sentence:
    """Patterns are regular expressions over roles, in which `<name: ...>` is a named group."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self.tokens = list(tokens)

    def find(self, pattern: str) -> Iterator[Found]:
        """Yields the match at each position where there is one."""
        tokens, compiled = tuple(self.tokens), _compiled(pattern)
        letters, position = "".join(_LETTERS[token.role] for token in tokens), 0
        while position <= len(letters) and (match := compiled.search(letters, position)):
            yield Found(match, tokens)
            position = match.start() + 1

    def first(self, pattern: str) -> Found | None:
        return next(self.find(pattern), None)

    def rewrite(self, pattern: str, rule: Callable[[Found], Sequence[Token] | None]) -> None:
        """Replaces each match by what the rule makes of it, unless that is None."""
        position = 0
        while found := next((one for one in self.find(pattern) if one.match.start() >= position), None):
            start, end = found.match.span()
            made = rule(found)
            if made is not None:
                self.tokens[start:end] = made
            position = start if made is not None and len(made) < end - start else start + 1

    def take(self, pattern: str) -> list[Token]:
        """Removes and returns the matches, or only their group `it`."""
        taken = [token for found in self.find(pattern) for token in found.all("it" if "<it:" in pattern else 0)]
        return self.take_all(taken)

    def take_all(self, taken: Sequence[Token]) -> list[Token]:
        self.tokens = [token for token in self.tokens if token not in taken]
        return list(dict.fromkeys(taken))

    def recast(self, pattern: str, role: str) -> None:
        """Makes one token with this role of each match's group `it`."""
        for found in list(self.find(pattern)):
            old = found.all("it")
            if all(token in self.tokens for token in old):
                at = self.tokens.index(old[0])
                self.tokens[at : at + len(old)] = [Token(role, text_of(old), old[0].value)]


def text_of(tokens: Iterable[Token]) -> str:
    return re.sub(r" ?\. ?| (?=,|'s)", lambda mark: mark[0].strip(), " ".join(one.text for one in tokens if one.text))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    def letters(role: re.Match[str]) -> str:
        return f"[{''.join(_LETTERS[one] for one in _GROUPS.get(role[0], role[0]).split('|'))}]"

    roles = re.sub(r"[A-Z]{2,}", letters, pattern)
    return re.compile(re.sub(r"<(\w+):", r"(?P<\1>", roles.replace(">", ")")).replace(" ", ""))
