"""Declares all that a library model may ask of the interpreter, whichever language the job is written in."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, Self, TypeVar

from lineage.analysis.evaluator.local_files import LocalFiles
from lineage.analysis.evaluator.struct_cells import StructCell
from lineage.analysis.evaluator.values import MISSING, JobValue, OneOf, Option
from lineage.analysis.files import Files
from lineage.analysis.frames import types
from lineage.analysis.frames.collected import is_copy, row_count, value_of_data
from lineage.analysis.frames.frame import Frame
from lineage.analysis.frames.hidden_inputs import HiddenInputs
from lineage.analysis.frames.values import Assumptions, Value
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.source import Span
from lineage.analysis.text import Parameters, Text
from lineage.analysis.unknown import Unknown, Varies
from lineage.analysis.value_uses import Credential, value_uses
from lineage.analysis.workspace import Workspace

T = TypeVar("T")


class Evaluator(Protocol):
    """One analysis of one job. Models call it `run`."""

    workspace: Workspace
    files: Files
    local_files: LocalFiles
    arguments: Mapping[str, str]
    """What the job is started with, keyed as in Glue: `--SOURCE_DB`."""
    span: Span
    """The call or operation that is running. In a chain of calls, from the method's name on."""
    whole_span: Span
    """The same with its receiver."""
    chosen_by: Parameters
    """The arguments that decided the branches that the running code is in."""
    missing_modules: list[Unknown]
    """The modules that the job imports and that are neither modelled nor given."""

    def shared(self, make: Callable[[Self], T]) -> T:
        """The one object of its kind in this analysis, such as the Spark session."""

    def step(self, count: int = 1) -> None:
        """Counts work against the limit of the analysis."""

    # Operations that the job's language defines

    def call(self, function: JobValue, /, *args: object, **kwargs: object) -> Any:
        """Calls anything that the job can call. The result of what cannot be followed is unknown."""

    def attribute(self, of: JobValue, name: str, default: object = MISSING) -> Any:
        """A field or a method."""

    def item(self, of: JobValue, key: JobValue) -> Any:
        """The value at an index, a slice or a key."""

    def items(self, of: JobValue) -> list[Any]:
        """What iterating gives. An item that is `Unknown` and `many` stands for any number of them."""

    def operate(self, symbol: str, left: JobValue, right: JobValue) -> Any:
        """A binary operator, such as `+`, `==` or `in`."""

    def truth(self, value: JobValue) -> bool | Unknown | OneOf:
        """What the value means as a condition."""

    def text(self, value: JobValue, spec: str = "") -> str:
        """The value as formatted text, with a hole for what is not known."""

    def variable(self, name: str) -> JobValue:
        """A variable of the code that made the running call, or `MISSING`."""

    def library(self, name: str) -> Any:
        """The model of a module, or `MISSING`."""

    def has_imported(self, name: str) -> bool:
        """Whether the job has imported a module so far."""

    def fingerprint_function(self, function: JobValue) -> tuple[str, HiddenInputs]:
        """A short label for people, and the digest. No string enters the label, since one may be a secret."""

    def fingerprint_value(self, value: object) -> HiddenInputs:
        """The digest of a literal that an expression shows as `?`."""

    # Unknown values

    def unknown(
        self,
        reason: str,
        code: GapCode = GapCode.NOT_MODELLED,
        subject: str = "",
        *,
        label: str = "unknown",
        varies: Varies | None = None,
        carried: tuple[Any, ...] = (),
        many: bool = False,
        library: str = "",
    ) -> Unknown:
        """A new unknown at the running call. `Unknown` explains the parameters."""
        return Unknown(
            reason, code, self.span, subject, label=label, varies=varies, carried=carried, many=many, library=library
        )

    def unmodelled_name(self, name: str, label: str, carried: tuple[Any, ...] = ()) -> Unknown:
        """The value of a module or a member, by its full name, for which there is no model."""
        return self.unknown(f"`{name}` is not modelled", GapCode.NOT_MODELLED, name, label=label, carried=carried)

    def unknown_of(self, *inputs: object) -> Unknown:
        """The result of an operation on values that are not all known, for the same reason as they."""
        found = list(self.unknowns(inputs))
        if not found:
            return self.unknown("an operation is not modelled", carried=self.carried(inputs))
        made = next((unknown for unknown in found if not unknown.varies), found[0]).like(carried=self.carried(inputs))
        made.arguments = made.arguments.union(*(unknown.arguments for unknown in found))
        return made

    def unknowns(self, value: object) -> Iterator[Unknown]:
        """The unknowns that are anywhere in a value."""
        return (part for part in self.parts(value) if isinstance(part, Unknown))

    def parts(self, value: object, limit: int = ...) -> Iterator[Any]:
        """A value and all that it holds."""

    def carried(self, value: object) -> tuple[Any, ...]:
        """The frames, sessions, column expressions and column values that are anywhere in a value."""

    def data_in(self, value: object) -> tuple[Any, ...]:
        """The frames and column values that are anywhere in a value, however large it is."""

    def cell(self, value: Value, label: str = "value") -> Unknown:
        """What the job's code sees of one value of a column."""
        made = self.unknown("it is a value of the data", GapCode.DATA_VALUE, label=label, carried=(value,))
        made.is_copy = True
        if types.family(value.type) == "struct":
            made.parts = StructCell(self, value)
        return made

    def hinted(self, value: JobValue) -> Any:
        """The value, or what a hint gives for it if it is a cell of a control table."""

    def hinted_rows(self, frame: Frame) -> list[Frame] | None:
        """A frame for each row, if a hint gives the rows of this one."""

    def value_of(self, value: object) -> Value:
        """The source columns of any value of the job's, with the rows that it was taken from."""
        return value_of_data(self.data_in(value), self.span, unchanged=is_copy(value))

    def count_of(self, frame: Frame, name: str = "count") -> Unknown:
        """The number of a frame's rows, or any other fact that depends on them and names none of their columns."""
        reason = f"`{name}()` depends on the data"
        return self.unknown(reason, GapCode.DATA_VALUE, label=name, carried=(row_count(frame.rows),))

    def each_cell(self, value: JobValue, change: Callable[[Any], Any]) -> Any:
        """A copy of a value, in which each single value has gone through a function."""

    def depending_on(self, value: JobValue, data: Sequence[object]) -> Any:
        """A copy of a value, in which each single value is also computed from some column values."""

    def changed_frame(self, frame: Frame, change: Callable[[Any], Any]) -> Frame:
        """`each_cell`, for a row that stands for those of a frame."""
        values = (self.value_of(change(self.cell(column.value))) for column in frame.columns)
        return Frame((c.holding(v.typed(c.type)) for c, v in zip(frame.columns, values, strict=True)), frame.rows)

    def settled(self, value: JobValue) -> Any:
        """A value with the conditions on rows that went into it moved into its cells. A model's arguments are."""

    def row_conditions(self) -> list[Unknown]:
        """The tests on each row that the running code is under."""

    def row_filters(self) -> tuple[Value, ...]:
        """The same as filters, in values that have no source columns."""

    def is_in_row_loop(self) -> bool:
        """Whether the running code stands for the rounds of a loop over rows."""

    def note_gathered(self, text: JobValue) -> None:
        """A loop over rows may just have added to this text, which was begun before it."""

    def computing_value(self) -> AbstractContextManager[None]:
        """Runs a function that gives one value for each row, so that its conditions filter nothing."""

    def for_each_row(self, frame: Frame) -> AbstractContextManager[None]:
        """Runs a function as the body of a loop over a frame's rows, so that its conditions are filters."""

    def unmodelled(self, name: str, inputs: object) -> Unknown:
        """The result of a call that we cannot follow. If it was handed data or a session, it may have written."""

    def report_unfollowed(self, name: str, inputs: object, place: str = "") -> tuple[Any, ...]:
        """Records the gap for whatever data other code can reach from a call's arguments, and gives that data."""

    # Lists, dicts and sets that the job holds

    def new_collection(self, collection: T, *made_from: object) -> T:
        """Registers one that the job may change. It is uncertain if any collection that it was made from is."""

    def uncertain_collection(self, collection: T) -> T:
        """Registers one whose length is not known, so that its items may be absent or stand for many."""

    def in_place_of(self, made: list[Any], items: list[Any]) -> list[Any]:
        """Marks each item of a new list as there where the item at its place in another is."""

    def is_uncertain(self, collection: object) -> bool:
        """Whether its length is not known."""

    def will_change(self, collection: object) -> None:
        """Call this before changing one, so that the other side of an undecided branch sees it as it was."""

    # Undecided branches

    def assumptions(self) -> Assumptions:
        """The side of each undecided condition that the running code is on."""

    def branch_depth(self) -> int:
        """How many undecided branches the running code is inside."""

    def options(self, value: JobValue) -> Sequence[Option]:
        """The options of a `OneOf` that agree with what is assumed now. Any other value is its own one option."""

    def one_of(self, values: Iterable[JobValue]) -> Any:
        """One value that stands for any of several."""

    def for_each_option(self, function: Callable[..., Any], *values: object, depth: int = 0) -> Any:
        """Calls a function once for each combination of options, looking `depth` levels into collections."""

    def call_if_reached(self, function: JobValue, /, *args: JobValue, **kwargs: JobValue) -> Any:
        """Calls a function that runs only if there is data. If it raises, the job goes on and this gives `MISSING`."""

    def isolated(self) -> AbstractContextManager[None]:
        """Undoes all that the code within changes, and hides the job's exception handlers from it."""

    # The origins of text

    def texts_of(self, *values: object) -> list[Text]:
        """The texts that these values are or were made from, longest first."""

    def with_origins(self, value: JobValue, texts: list[Text]) -> Any:
        """A new value, with each plain string and number in it marked as made from `texts`."""

    def has_origin(self, value: JobValue) -> bool:
        """Whether a real object, such as a date, was made from a text of the job's."""

    def conceal(self, secret: JobValue) -> None:
        """A value is in use as a password or key, so it is redacted in the file where it is written."""
        if isinstance(secret, Text):
            value_uses.get().credentials.append(Credential(secret, certain=True))

    # Errors

    def may_fail(self) -> None:
        """Notes that the running call can raise in a real run, so that the job's exception handlers are read too."""

    def fail(self, error: BaseException, why: Unknown | None = None) -> Unknown:
        """An operation would raise. It does where the job expects that; elsewhere the fault may be in our model of
        the job, so the result is only unknown, and the rest of the job is still read."""
