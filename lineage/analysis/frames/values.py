"""Records which source columns a value comes from, and how it was transformed on the way."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from typing import TYPE_CHECKING, NamedTuple

from lineage.analysis.frames.field_links import MIXED, UNCHANGED, Links, mixed, united
from lineage.analysis.frames.hidden_inputs import NOTHING, HiddenInputs
from lineage.analysis.frames.types import Type
from lineage.analysis.naming import Dataset
from lineage.analysis.report import Via
from lineage.analysis.source import Span
from lineage.analysis.unknown import Unknown

if TYPE_CHECKING:
    from lineage.analysis.frames.frame import Rows


class TransformKind(IntEnum):
    """What happens to a value, weakest first."""

    NONE = 0
    CAST = 1
    CALCULATION = 2
    AGGREGATION = 3


class Caveat(Enum):
    """What an edge takes on trust: the share of its confidence that is left, and the reason as people read it."""

    SCHEMA = 0.95, "The source has no known schema: the column is known only because the code names it."
    BRANCH = 0.9, "It lies on a branch that the job's arguments do not decide."
    ROW_FUNCTION = 0.9, "It was followed through a function that runs on each row."
    POSITION = 0.8, "Columns are matched by position without a full schema, and their names are taken to agree."
    PARTITION = 0.8, "The schema that the job gives lacks the column, so it is taken for a partition folder's."
    RESPELLED = 0.8, "The job normalises the names of unknown columns, so the source may spell this one differently."
    SAVED_MODEL = 0.8, "A model that another job saved is taken to use the default names for its columns."
    SUBQUERY = 0.75, "A subquery names the column without its table, and it may belong to the outer query instead."
    OPAQUE = 0.7, "The data passes through code that is not modelled."
    REWRITTEN = 0.6, "The job rewrites columns by names that are not known, and this may be one of them."
    NAME = 0.5, "A part of a dataset's name is not known."


Assumptions = Mapping[object, int]
"""Which way each undecided branch is taken to have gone."""

Sides = tuple[Assumptions, Assumptions]
"""For each of the two results of a branch, the assumptions that lead to it."""


def agree(one: Assumptions, other: Assumptions) -> bool:
    """Whether no branch goes one way in one, and another way in the other."""
    return len(one.keys() & other.keys()) == len(one.items() & other.items())


@dataclass(eq=False, slots=True)
class Read:
    """One reading of a dataset."""

    dataset: Dataset
    span: Span
    assumed: Assumptions = field(default_factory=dict)
    named: dict[str, Span | None] = field(default_factory=dict)
    """The columns that the job names, if the source has no schema. Every read of the dataset shares this."""
    via: Via | None = None
    given_columns: frozenset[str] = frozenset()
    """The columns of a schema that the job gives to files. Spark adds those of their partition folders."""
    is_envelope: Callable[[str], bool] | None = None
    """Of a service's whole answer: whether a key only wraps the records, whose own keys are the columns."""
    request: HiddenInputs = NOTHING
    """Of a service's answer: the keys or conditions that chose its records."""


Origin = tuple[Read, str | frozenset[str]]
"""A source column. With a set in place of the name: each column of a source without a schema, other than those."""


class Note(NamedTuple):
    """One expression or operation on a value's way."""

    text: str
    """Free of positions, variable names and arguments' values. Empty where the value is only passed on."""
    span: Span | None
    names: tuple[str, ...] = ()
    """The column names that it uses. They may have been written elsewhere, as in a configuration file."""
    caveat: Caveat | None = None
    basis: HiddenInputs = NOTHING
    via: Via | None = None
    """It is set where the value leaves the query's plan."""


class Trail:
    """The ways from one source column to a value: the latest note, and the trails before it."""

    __slots__ = ("before", "links", "note", "step")

    def __init__(
        self, step: TransformKind, note: Note | None, before: tuple[Trail, ...], links: Links | None = None
    ) -> None:
        self.step, self.note, self.before = step, note, before
        self.links = links
        """Which of the column's fields are where in the value. It is None until a step deals with fields."""

    @property
    def field_links(self) -> Links:
        return self.links or (MIXED if self.step else UNCHANGED)


class BranchTrail(Trail):
    """A trail that exists only where undecided branches went a certain way."""

    __slots__ = ("assumed",)

    def __init__(self, trail: Trail, assumed: Assumptions) -> None:
        super().__init__(trail.step, None, (trail,), trail.links)
        self.assumed = assumed


START = Trail(TransformKind.NONE, None, ())


@dataclass(eq=False, slots=True)
class Value:
    """The sources and the type of a column's values. It is immutable."""

    origins: dict[Origin, Trail]
    type: Type = None
    gaps: tuple[Unknown, ...] = ()
    """Why it may have other origins."""
    collected: tuple[Rows, ...] = ()
    """The rows that the job's code took it from, or counted. What decides them reaches wherever the value goes."""

    def typed(self, kind: Type) -> Value:
        return Value(self.origins, kind, self.gaps, self.collected)

    def on_side(self, assumed: Assumptions) -> Value:
        """The same, for writes that agree with these assumptions alone."""
        if not assumed or not self.origins:
            return self
        origins: dict[Origin, Trail] = {origin: BranchTrail(trail, assumed) for origin, trail in self.origins.items()}
        return Value(origins, self.type, self.gaps, self.collected)


@dataclass(eq=False, slots=True)
class Choice(Value):
    """A value that is always one of a few strings in the job's code, as the topic of a Kafka record may be."""

    texts: tuple[str, ...] = ()

    @classmethod
    def of(cls, value: Value, texts: Iterable[str]) -> Choice:
        return cls(value.origins, value.type, value.gaps, value.collected, tuple(texts))


def constant(kind: Type = None) -> Value:
    return Value({}, kind)


def undetermined(why: Unknown, kind: Type = None) -> Value:
    return Value({}, kind, (why,))


def derive(uses: Iterable[tuple[Value, TransformKind]], note: Note | None, kind: Type = None) -> Value:
    """The value of an expression that puts each of `uses` through a step."""
    origins: dict[Origin, Trail] = {}
    gaps: dict[Unknown, None] = {}
    collected: dict[Rows, None] = {}
    for value, step in uses:
        for origin, trail in value.origins.items():
            strongest = trail.step if trail.step > step else step
            links = trail.links and (mixed(trail.links) if step else trail.links)
            if (known := origins.get(origin)) is None:
                origins[origin] = Trail(strongest, note, (trail,), links)
            elif links or known.links:
                links = united(known.field_links, links or (MIXED if strongest else UNCHANGED))
                before = known.before if trail in known.before else (*known.before, trail)
                origins[origin] = Trail(max(strongest, known.step), note, before, links)
            elif strongest > known.step or trail not in known.before:
                origins[origin] = Trail(max(strongest, known.step), note, (*known.before, trail))
        if value.gaps:
            gaps.update(dict.fromkeys(value.gaps))
        if value.collected:
            collected.update(dict.fromkeys(value.collected))
    return Value(origins, kind, tuple(gaps), tuple(collected))


def combine(values: Iterable[Value], step: TransformKind, note: Note | None, kind: Type = None) -> Value:
    """`derive`, where every value takes the same step."""
    return derive(((value, step) for value in values), note, kind)


def passed_on(values: Iterable[Value], note: Note | None, kind: Type = None) -> Value:
    """Returns a value that is any one of these, unchanged."""
    values = [*values]
    value = combine(values, TransformKind.NONE, note, kind)
    if values and type(values[0]) is Choice and len(choices := [v for v in values if type(v) is Choice]) == len(values):
        return Choice.of(value, dict.fromkeys(text for choice in choices for text in choice.texts))
    return value
