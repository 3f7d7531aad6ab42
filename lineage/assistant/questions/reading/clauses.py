"""Defines what the grammar finds in a sentence, and keeps track of the words that it has explained."""

from dataclasses import dataclass, field
from enum import Enum, auto

from lineage.assistant.questions.plans import Kind
from lineage.assistant.questions.reading.times import Period
from lineage.assistant.questions.reading.tokens import Found, Sentence, Token


class Ask(Enum):
    """What a clause asks. The first six go from a source to a target, of which one may be what is asked for."""

    FLOW = auto()
    READ = auto()
    WRITE = auto()
    CALCULATE = auto()
    DEPEND = auto()
    TRACE = auto()  # "the lineage of", which gives way to any other clause
    EVENT = auto()  # "if the source is dropped"
    HOLD = auto()
    CHANGES = auto()
    RUNS = auto()
    FAILURES = auto()
    ENTRIES = auto()
    GAPS = auto()
    OWNERS = auto()
    OWNED = auto()
    AGAIN = auto()  # the previous question, with a limit: "only dashboards"


@dataclass(frozen=True, slots=True)
class Clause:
    ask: Ask
    source: Token | None = None
    target: Token | None = None


@dataclass(slots=True)
class Parse:
    sentence: Sentence
    clauses: list[Clause] = field(default_factory=list)
    roles: set[str] = field(default_factory=set)
    """Of all the sentence's words."""
    kinds: list[Kind] = field(default_factory=list)
    within: str | None = None
    period: Period | None = None
    is_later: bool = False
    """It names a time to come, which only a change or a failure can have."""
    with_owners: bool = False
    either_way: bool = False
    """It asks for a link between two names, and not which way the data goes."""
    of_output: bool = False
    """It asks about what a job writes, and not about the job."""
    is_open: bool = False
    """It gives a name and does not say what it wants to know."""
    explained: set[Token] = field(default_factory=set)

    def add(self, ask: Ask, source: Token | None, target: Token | None, *words: Token) -> None:
        self.clauses.append(Clause(ask, source, target))
        self.explained.update(token for token in (source, target, *words) if token)

    def has(self, pattern: str) -> bool:
        return bool(self.sentence.first(pattern))

    def open(self, *patterns: str) -> list[Found]:
        """Returns the first match for each word in the group `cue` that nothing has explained yet."""
        first: dict[Token, Found] = {}
        for found in (found for pattern in patterns for found in self.sentence.find(pattern)):
            if found["cue"] not in self.explained:
                first.setdefault(found["cue"], found)
        return list(first.values())

    def cues(self, *patterns: str) -> list[Token]:
        return [found["cue"] for found in self.open(*patterns)]

    @property
    def names(self) -> list[Token]:
        return list(dict.fromkeys(token for token in self.sentence.tokens if token.role == "NAME"))

    @property
    def only_name(self) -> Token | None:
        return self.names[0] if len(self.names) == 1 else None
