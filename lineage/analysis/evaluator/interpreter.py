"""Implements the half of an interpreter that all languages share: the state of an analysis, and its operations."""

from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any, Self, TypeVar, cast

from lineage.analysis import limits
from lineage.analysis.evaluator import calls, harmless_calls, hinted, native, origins, untraced_data
from lineage.analysis.evaluator.branches import Branches
from lineage.analysis.evaluator.derivations import Derivations
from lineage.analysis.evaluator.fingerprints import BaseFingerprinter
from lineage.analysis.evaluator.heap import Heap, identity
from lineage.analysis.evaluator.interface import Evaluator
from lineage.analysis.evaluator.local_files import LocalFiles
from lineage.analysis.evaluator.models import Model
from lineage.analysis.evaluator.operations import containers, iterators, operators, strings
from lineage.analysis.evaluator.row_loops import RowLoops
from lineage.analysis.evaluator.values import (
    ALL_EXITED,
    MISSING,
    Activation,
    Handler,
    JobFunction,
    JobObject,
    JobValue,
    OneOf,
    Option,
    Partial,
    Raised,
)
from lineage.analysis.files import Files
from lineage.analysis.frames.collected import has_columns, row_count
from lineage.analysis.frames.expressions import Expr
from lineage.analysis.frames.frame import Frame
from lineage.analysis.frames.hidden_inputs import NOTHING, HiddenInputs, digest
from lineage.analysis.frames.values import Assumptions, Value
from lineage.analysis.gap_codes import Cause, GapCode
from lineage.analysis.source import Span
from lineage.analysis.text import NONE, Number, Parameters, Text, arguments_of
from lineage.analysis.unknown import Unknown, unknowns_in
from lineage.analysis.workspace import Workspace

T = TypeVar("T")
_PARTS = 2000
_COLLECTIONS = (list, tuple, set, frozenset, deque, MappingView)


class BaseInterpreter(Evaluator):
    """A language subclasses it and supplies what is abstract. Unlike a library model, it uses `heap` and `branches`."""

    callers: Mapping[type, Callable[..., Any]]
    """How to call the language's own kinds of value. Each gets the interpreter, the callee, `args` and `kwargs`."""

    item, set_item = containers.get, containers.put
    items = iterators.items
    operate, truth, negation = operators.binary, operators.truth, operators.negation
    text = strings.text
    hinted, hinted_rows = hinted.known, hinted.row_frames

    def __init__(self, workspace: Workspace, files: Files, span: Span) -> None:
        self.workspace, self.files, self.arguments = workspace, files, arguments_of(workspace.bundle.job)
        self.span = self.whole_span = span
        self.derivations = Derivations(self.arguments.values())
        self.heap = Heap()
        self.branches = Branches(self, self.heap)
        self.row_loops = RowLoops(self)
        self.local_files = LocalFiles(self)
        self.missing_modules: list[Unknown] = []
        self.active: list[Activation] = []
        """The job's functions that are running."""
        self.possible_errors = 0
        self.parsed_cells: list[Any] = []
        """The data that operations have parsed, and so may have refused. It decides whether their handler runs."""
        """Counts the operations that might have raised."""
        self.handlers: list[Handler] = []
        self.handling: list[Any] = []
        """The exceptions whose handlers are running."""
        self.chosen_by: Parameters = NONE
        self.consulted: Parameters = NONE
        """The arguments that the test of a branch has looked at."""
        self.made_from: dict[int, tuple[Any, list[Text]]] = {}
        """The texts behind real objects, such as a path or a match."""
        self._shared: dict[Any, Any] = {}
        workspace.branch = lambda: (self.branches.assumed, self.branches.depth > 0)
        workspace.conditions = self.row_filters
        workspace.basis_of = self.fingerprint_value

    @abstractmethod
    def is_instance(self, value: Any, kinds: Any) -> Any:
        """Whether a value, such as an exception, is of these types: a bool, or `Unknown`."""

    def special(self, of: Any, name: str) -> Any:
        """The method by which an instance of the job's own class takes part in an operation, bound; or None.

        Operations go by the names that Python has for them, such as `__len__`.
        """
        return None

    @abstractmethod
    def to_native(self, value: Any) -> Any:
        """An argument as a real function can take it."""

    @abstractmethod
    def fingerprinter(self, value: object, loads: bool = True) -> BaseFingerprinter:
        """`loads` says whether it may read files that the job has not."""

    def fingerprint_function(self, function: JobValue) -> tuple[str, HiddenInputs]:
        found = self.fingerprinter(function)
        return digest(*found.shape)[:6], found.basis()

    def fingerprint_value(self, value: object) -> HiddenInputs:
        found = self.fingerprinter(value)
        if found.shape == ["argument"]:  # the name says it all
            return HiddenInputs(arguments=frozenset(found.arguments))
        return NOTHING if found.shape == ["varies"] else found.basis()

    def fingerprint_condition(self, test: Unknown) -> HiddenInputs:
        """It is asked for when the job has been read to its end, so it may load nothing more."""
        return self.fingerprinter(test, loads=False).basis()

    def shared(self, make: Callable[[Self], T]) -> T:
        if make not in self._shared:
            self._shared[make] = make(self)
        made: T = self._shared[make]
        return made

    def step(self, count: int = 1) -> None:
        self.workspace.work.spend(count, self.span)

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return calls.call(self, function, args, kwargs)

    def choose(self, test: Callable[[], Any], yes: Callable[[], Any], no: Callable[[], Any], parked: Any = None) -> Any:
        """Goes the way that a test decides, or both. Strings written on that way rest on the arguments it tested."""
        outer, earlier, self.consulted = self.chosen_by, self.consulted, NONE
        outcome = self.truth(test())
        self.chosen_by = outer | self.consulted
        self.consulted |= earlier
        try:
            return self.branches.decide(outcome, yes, no, parked)
        finally:
            self.chosen_by = outer

    # Unknown values

    def data_in(self, value: Any) -> tuple[Any, ...]:
        return tuple(item for item in self.carried(value, limits.STEPS) if isinstance(item, Frame | Value))

    def carried(self, value: Any, limit: int = _PARTS) -> tuple[Any, ...]:
        if isinstance(value, str) and value.isascii():
            return ()
        held: list[Any] = []
        for part in self.parts(value, limit):
            if isinstance(part, Unknown):
                held += part.carried
            elif isinstance(part, Model):
                held += part.carries()
            elif isinstance(part, OneOf):
                held += self._deciding(part)
            elif self.row_loops.has_conditions and self.heap.is_uncertain(part):
                held += chain(*self.row_loops.decided(part))
        return tuple({id(item): item for item in held}.values())

    def _deciding(self, value: OneOf) -> list[Value]:
        """What decided among a value's options went into it too."""
        choices = self.branches.choices(value.options)
        tested = (item for choice in choices if isinstance(choice, Unknown) for item in choice.carried)
        compound = self.row_loops.values(choice for choice in choices if type(choice) is OneOf)
        return [*compound, *(item for item in tested if isinstance(item, Value) and has_columns(item))]

    each_cell, depending_on, settled = origins.each_cell, origins.depending_on, origins.settled

    def row_conditions(self) -> list[Unknown]:
        return [*map(self.cell, self.row_loops.values(self.branches.assumed))]

    def row_filters(self) -> tuple[Value, ...]:
        return self.row_loops.filters(self.branches.assumed)

    def is_in_row_loop(self) -> bool:
        return self.row_loops.is_open

    def note_gathered(self, text: Any) -> None:
        self.row_loops.note_text(text)

    def computing_value(self) -> AbstractContextManager[None]:
        return self.row_loops.computing_value()

    def for_each_row(self, frame: Frame) -> AbstractContextManager[None]:
        return self.row_loops.over(row_count(frame.rows))

    def parts(self, value: Any, limit: int = _PARTS) -> Iterator[Any]:
        waiting, seen = [value], dict[int, Any]()
        while waiting and len(seen) < limit:
            part = waiting.pop()
            if id(part) in seen:
                continue
            seen[id(part)] = part
            yield part
            inside: Iterable[Any] = ()
            if isinstance(part, str):
                inside = unknowns_in(part)
            elif isinstance(part, bytes):
                inside = () if part.isascii() else unknowns_in(part.decode(errors="ignore"))
            elif isinstance(part, dict):
                inside = chain(part, part.values())
            elif isinstance(part, _COLLECTIONS):
                inside = cast("Iterable[Any]", part)
            elif isinstance(part, OneOf):
                inside = [option.value for option in part.options]
            elif isinstance(part, JobObject):
                inside = (part.attributes, part.primitive)
            elif isinstance(part, Partial):
                inside = (part.args, part.kwargs, part.function)
            elif isinstance(part, BaseException):
                inside = part.args
            elif isinstance(part, Model):
                inside = part.holds()
            if inside:
                waiting += reversed(list(islice(inside, limit)))

    def unmodelled(self, name: str, inputs: Any, why: Unknown | None = None, leaks_data: bool = True) -> Unknown:
        self.possible_errors += 1
        parts = list(self.parts(inputs))
        inputs = inputs, untraced_data.reachable(self, parts) if leaks_data else ()
        carried = self.carried((why, inputs))
        if any(isinstance(part, str) for part in parts):  # it may be any column's name
            carried = tuple(item for item in carried if not isinstance(item, Expr))
        result = (why or self.unmodelled_name(name, "unknown")).like(carried=carried)
        result.span = self.span if result.cause is not Cause.RUNTIME else result.span
        carriers = (part for part in parts if isinstance(part, Model))
        held = [item for part in carriers for item in part.carries() if not isinstance(item, Expr | Value)]
        paths = untraced_data.datasets_in(self, parts) if result.cause is not Cause.RUNTIME else None
        code = any(isinstance(part, JobFunction) and part.may_write() for part in parts)
        sent = result.library and result.cause is Cause.RUNTIME and all(isinstance(item, Frame) for item in held)
        if (held and not sent) or code or paths is not None:
            reason = f"`{name}` may read or write data, and cannot be followed because {result.reason}"
            data = (*held, *self.data_in((inputs, why)), *(paths or ()), *([self] if code else []))
            self.workspace.gap(self.unknown(reason, result.code, result.subject, carried=data))
        elif leaks_data or held:
            has_gap = untraced_data.report(self, result.library or name, inputs, result.place)
            makes_column = any(isinstance(item, Expr | Value) for item in carried)  # its gap is where that is written
            if not (has_gap or makes_column) and harmless_calls.may_move_data(name, result):
                reason = f"a call may read or write data, and cannot be followed because {result.reason}"
                self.workspace.gap_without_sources(result.leads_to(reason, self.span))
        return result

    def report_unfollowed(self, name: str, inputs: object, place: str = "") -> tuple[Any, ...]:
        return untraced_data.report(self, name, (inputs, untraced_data.reachable(self, [*self.parts(inputs)])), place)

    # Collections

    def new_collection(self, collection: T, *made_from: object) -> T:
        self.heap.add(collection)
        self.row_loops.note_made(collection)
        return self.heap.mark_uncertain(collection) if any(map(self.heap.is_uncertain, made_from)) else collection

    def uncertain_collection(self, collection: T) -> T:
        return self.heap.mark_uncertain(self.heap.add(collection))

    def in_place_of(self, made: list[Any], items: list[Any]) -> list[Any]:
        if not self.heap.is_uncertain(items):
            return made
        whens = zip(made, (self.heap.presence(items, item) for item in items), strict=True)
        return self.heap.mark_uncertain(made, {identity(one): when for one, when in whens if when is not None})

    def is_uncertain(self, collection: object) -> bool:
        return self.heap.is_uncertain(collection)

    def will_change(self, collection: object) -> None:
        self.heap.will_change(collection)

    # Undecided branches

    def assumptions(self) -> Assumptions:
        return self.branches.assumed

    def branch_depth(self) -> int:
        return self.branches.depth

    def options(self, value: JobValue) -> Sequence[Option]:
        return self.branches.options(value)

    def one_of(self, values: Iterable[JobValue]) -> Any:
        return self.branches.join(Option(value, {}) for value in values)

    def for_each_option(self, function: Callable[..., Any], *values: object, depth: int = 0) -> Any:
        return self.branches.each(function, *values, depth=depth)

    def call_if_reached(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        try:
            result = self.branches.fork([({}, partial(calls.call, self, function, args, kwargs))])
        except Raised:
            return MISSING
        return MISSING if result is ALL_EXITED else result

    @contextmanager
    def isolated(self) -> Iterator[None]:
        start, before = self.heap.snapshot(), (self.branches.assumed, self.possible_errors, self.handlers)
        self.handlers = []
        try:
            yield
        finally:
            self.heap.restore(start)
            self.heap.release(start)
            self.branches.assumed, self.possible_errors, self.handlers = before

    # The origins of text

    def texts_of(self, *values: object) -> list[Text]:
        texts = [value for value in values if isinstance(value, Text)]
        texts += (value.origin for value in values if isinstance(value, Number))
        if self.made_from:
            texts += (text for value in values for text in self.made_from.get(id(value), ((), ()))[1])
        return sorted(texts, key=len, reverse=True)

    def with_origins(self, value: JobValue, texts: list[Text]) -> Any:
        return native.with_origins(self, value, texts)

    def has_origin(self, value: JobValue) -> bool:
        return id(value) in self.made_from

    # Errors

    def may_fail(self) -> None:
        self.possible_errors += 1

    @contextmanager
    def catching(self, *handlers: Handler) -> Iterator[None]:
        self.handlers += handlers
        try:
            yield
        finally:
            del self.handlers[len(self.handlers) - len(handlers) :]

    def handler_of(self, error: Any) -> Handler | None:
        fitting = (h for h in reversed(self.handlers) if self.is_instance(error, h.types) is not False)
        return next(fitting, None)

    def fail(self, error: BaseException, why: Unknown | None = None) -> Unknown:
        if (handler := self.handler_of(error)) and handler.swallows:
            broad = self.is_instance(Exception(), handler.types) is True
            if not broad or handler.depth == len(self.active):
                raise Raised(error)
        self.possible_errors += 1
        return why or self.unknown(f"an operation raises {type(error).__name__}", GapCode.CODE_ERROR)

    def throw(self, error: Any) -> None:
        """The job raises. Where that would end it for certain, say so and read on: lineage is what a good run does."""
        caught = (h.swallows and self.is_instance(error, h.types) is not False for h in self.handlers)
        if self.branches.is_undecided or self.handling or any(caught):
            raise Raised(error)
        reason = "with these arguments the job would stop here; what follows is read as if it went on"
        self.workspace.gap(self.unknown(reason, GapCode.MISSING_INPUT))
