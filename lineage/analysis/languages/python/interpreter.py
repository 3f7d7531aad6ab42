"""The state of one run through a job, and the operations that the library models call."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, MappingView
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar, cast

from lineage.analysis import limits
from lineage.analysis.evaluator import iteration, leaks
from lineage.analysis.evaluator.branches import Branches
from lineage.analysis.evaluator.heap import Heap
from lineage.analysis.evaluator.models import Model
from lineage.analysis.evaluator.values import (
    MISSING,
    Activation,
    Env,
    Function,
    Handler,
    Instance,
    OneOf,
    Partial,
    Raised,
)
from lineage.analysis.files import Files
from lineage.analysis.frames.expressions import Expr
from lineage.analysis.frames.frame import Frame
from lineage.analysis.frames.values import Value
from lineage.analysis.languages.python import attributes, calls, classes, containers, fingerprints, operators, strings
from lineage.analysis.languages.python.derivations import Derivations
from lineage.analysis.languages.python.imports import Importer
from lineage.analysis.report import Cause
from lineage.analysis.source import Span
from lineage.analysis.text import NONE, Parameters, Text, arguments_of
from lineage.analysis.unknown import Stopped, Unknown, Varies, unknowns_in
from lineage.analysis.usage import Credential, usage
from lineage.analysis.workspace import Workspace

T = TypeVar("T")
_PARTS = 2000


class Interpreter:
    def __init__(
        self,
        workspace: Workspace,
        files: Files,
        library: Callable[[Interpreter, str], Any],
        guess: Callable[[Interpreter, Unknown, str], Any],
        span: Span,
    ) -> None:
        """`library` gives the model of a module. `guess` gives that of an unknown, by an attribute asked of it."""
        self.workspace, self.files, self.guess = workspace, files, guess
        self.arguments = arguments_of(workspace.bundle.job)
        """What the job is started with, keyed as in Glue: `--SOURCE_DB`."""
        self.derivations = Derivations(self.arguments.values())
        self.heap = Heap()
        self.branches = Branches(self, self.heap)
        self.importer = Importer(self, library)
        self.span = span
        """The call or operation that is running. In a chain of calls, from the method's name on."""
        self.whole_span = span
        """The same with its receiver."""
        self.env: Env
        """Of the code that made the running call."""
        self.steps = 0
        self.active: list[Activation] = []
        """The job's functions that are running."""
        self.doubts = 0
        """Counts the operations that might have raised."""
        self.handlers: list[Handler] = []
        self.handling: list[Any] = []
        self.chosen_by: Parameters = NONE
        """The arguments that decided the branches that the running code is in."""
        self.consulted: Parameters = NONE
        """The arguments that the test of a branch has looked at."""
        self.patches: dict[tuple[int, str], tuple[Any, Any]] = {}
        """Attributes that the job has set on a model or its class."""
        self.made_from: dict[int, tuple[Any, list[Text]]] = {}
        """The texts behind real objects, such as a path or a match."""
        self.local_files: dict[str, Any] = {}
        """What the job has left at local paths."""
        self._shared: dict[Any, Any] = {}
        workspace.branch = lambda: (self.branches.assumed, self.branches.depth > 0)
        workspace.basis_of = partial(fingerprints.of_value, self)

    def shared(self, make: Callable[[Interpreter], T]) -> T:
        """The one object of its kind in this run, such as the Spark session."""
        if make not in self._shared:
            self._shared[make] = make(self)
        found: T = self._shared[make]
        return found

    def step(self, count: int = 1) -> None:
        self.steps += count
        if self.steps > limits.STEPS:
            raise Stopped(self.unknown(f"the analysis reached its limit of {limits.STEPS:,} steps", Cause.LIMIT))

    # Not knowing

    def unknown(
        self,
        reason: str,
        cause: Cause = Cause.CODE,
        *,
        label: str = "unknown",
        varies: Varies | None = None,
        carried: tuple[Any, ...] = (),
        many: bool = False,
        library: str = "",
    ) -> Unknown:
        return Unknown(
            reason, cause, self.span, label=label, varies=varies, carried=carried, many=many, library=library
        )

    def unknown_of(self, *inputs: Any) -> Unknown:
        """The result of an operation on values that are not all known, for the same reason as they."""
        found = list(self.unknowns(inputs))
        if not found:
            return self.unknown("an operation is not modelled", carried=self.carried(inputs))
        made = next((unknown for unknown in found if not unknown.varies), found[0]).like(carried=self.carried(inputs))
        made.arguments = made.arguments.union(*(unknown.arguments for unknown in found))
        return made

    def unknowns(self, value: Any) -> Iterator[Unknown]:
        return (part for part in self.parts(value) if isinstance(part, Unknown))

    def data_in(self, value: Any) -> tuple[Any, ...]:
        """The frames and column values that are anywhere in a value, however large it is."""
        return tuple(item for item in self.carried(value, limits.STEPS) if isinstance(item, Frame | Value))

    def carried(self, value: Any, limit: int = _PARTS) -> tuple[Any, ...]:
        """The frames, sessions, column expressions and column values that are anywhere in a value."""
        held: list[Any] = []
        for part in self.parts(value, limit):
            if isinstance(part, Unknown):
                held += part.carried
            elif isinstance(part, Model):
                held += part.carries()
            elif isinstance(part, OneOf):  # what decided among its options went into it too
                choices = (choice for option in part.options for choice in option.assumed)
                own = (c for c in choices if isinstance(c, Unknown) and c not in self.branches.assumed)
                held += (item for choice in own for item in choice.carried if isinstance(item, Value))
        return tuple({id(item): item for item in held}.values())

    def parts(self, value: Any, limit: int = _PARTS) -> Iterator[Any]:
        """A value and all that it holds."""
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
            elif isinstance(part, list | tuple | set | frozenset | deque | MappingView):
                inside = cast(Iterable[Any], part)
            elif isinstance(part, OneOf):
                inside = [option.value for option in part.options]
            elif isinstance(part, Instance):
                inside = (part.attributes, part.primitive)
            elif isinstance(part, Partial):
                inside = (part.args, part.kwargs, part.function)
            elif isinstance(part, BaseException):
                inside = part.args
            elif isinstance(part, Model):
                inside = part.holds()
            waiting += reversed(list(islice(inside, limit)))

    def unmodelled(self, name: str, inputs: Any, why: Unknown | None = None, leaks_data: bool = True) -> Unknown:
        """The result of a call that we cannot follow. If it was handed data or a session, it may have written."""
        self.doubts += 1
        parts = list(self.parts(inputs))
        inputs = inputs, leaks.reachable(self, parts) if leaks_data else ()
        carried = self.carried((why, inputs))
        if any(isinstance(part, str) for part in parts):  # it may be any column's name
            carried = tuple(item for item in carried if not isinstance(item, Expr))
        result = (why or self.unknown(f"`{name}` is not modelled")).like(carried=carried)
        result.span = self.span if result.cause is not Cause.RUNTIME else result.span
        held = [
            i for part in parts if isinstance(part, Model) for i in part.carries() if not isinstance(i, Expr | Value)
        ]
        paths = leaks.datasets_in(self, parts) if result.cause is not Cause.RUNTIME else None
        code = any(type(part) is Function and calls.may_write(part) for part in parts)
        sent = result.library and result.cause is Cause.RUNTIME and all(isinstance(item, Frame) for item in held)
        if (held and not sent) or code or paths is not None:
            reason = f"`{name}` may read or write data, and cannot be followed because {result.reason}"
            data = (*held, *self.data_in((inputs, why)), *(paths or ()), *([self] if code else []))
            self.workspace.gap(self.unknown(reason, result.cause, carried=data))
        elif leaks_data or held:
            leaks.report(self, result.library or name, inputs, result.place)
        return result

    def conceal(self, secret: Any) -> None:
        """A value is in use as a password or key, so it is redacted in the file where it is written."""
        if isinstance(secret, Text):
            usage.get().credentials.append(Credential(secret, certain=True))

    # Failing

    @contextmanager
    def catching(self, *handlers: Handler) -> Iterator[None]:
        self.handlers += handlers
        try:
            yield
        finally:
            del self.handlers[len(self.handlers) - len(handlers) :]

    def handler_of(self, error: Any) -> Handler | None:
        fitting = (h for h in reversed(self.handlers) if classes.is_instance(self, error, h.types) is not False)
        return next(fitting, None)

    def fail(self, error: BaseException, why: Unknown | None = None) -> Unknown:
        """An operation would raise. It does where the job expects that; elsewhere the fault may be in our model of
        the job, so the result is only unknown, and the rest of the job is still read."""
        if (handler := self.handler_of(error)) and handler.swallows:
            broad = classes.is_instance(self, Exception(), handler.types) is True
            if not broad or handler.depth == len(self.active):
                raise Raised(error)
        self.doubts += 1
        return why or self.unknown(f"an operation raises {type(error).__name__}")

    def throw(self, error: Any) -> None:
        """The job raises. Where that would end it for certain, say so and read on: lineage is what a good run does."""
        caught = (h.swallows and classes.is_instance(self, error, h.types) is not False for h in self.handlers)
        if self.branches.is_undecided or self.handling or any(caught):
            raise Raised(error)
        reason = "with these arguments the job would stop here; what follows is read as if it went on"
        self.workspace.gap(self.unknown(reason, Cause.UNAVAILABLE))

    # Operations

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return calls.call(self, function, args, kwargs)

    def attribute(self, of: Any, name: str, default: Any = MISSING) -> Any:
        return attributes.get(self, of, name, default)

    def set_attribute(self, of: Any, name: str, value: Any) -> None:
        attributes.put(self, of, name, value)

    def item(self, of: Any, key: Any) -> Any:
        return containers.get(self, of, key)

    def set_item(self, of: Any, key: Any, value: Any) -> None:
        containers.put(self, of, key, value)

    def items(self, of: Any) -> list[Any]:
        """What iterating gives. An item that is `Unknown` and `many` stands for any number of them."""
        return iteration.items(self, of)

    def operate(self, symbol: str, left: Any, right: Any) -> Any:
        return operators.binary(self, symbol, left, right)

    def truth(self, value: Any) -> Any:
        """A bool, `Unknown`, or a `OneOf` of those."""
        return operators.truth(self, value)

    def negation(self, value: Any) -> Any:
        return operators.negation(self, value)

    def text(self, value: Any, spec: str = "") -> str:
        """As `format` gives it, with a hole for what is not known."""
        return strings.text(self, value, spec)

    def special(self, of: Any, name: str) -> Any:
        """A method such as `__len__` of an instance of the job's own class, bound; or None."""
        if type(of) is not Instance:
            return None
        found = classes.lookup(of.cls.order, name)
        return None if found is MISSING else classes.bind(self, found, of)
