"""The interpreter's own values. Constants and containers are Python's; anything else that a job can hold is here."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from lineage.analysis.frames.values import Assumptions
from lineage.analysis.source import Source, Span
from lineage.analysis.unknown import Unknown, has_hole

if TYPE_CHECKING:
    from lineage.analysis.evaluator.branches import State
    from lineage.analysis.languages.python.interpreter import Interpreter

MISSING: Any = object()


class Option(NamedTuple):
    value: Any
    assumed: Assumptions


class OneOf:
    """A value that an undecided branch left, with what each of its options assumes."""

    __slots__ = ("options",)

    def __init__(self, options: Iterable[Option]) -> None:
        self.options = tuple(options)


class Stream(list[Any]):
    """An iterator, already run to its end. `next` takes from its front."""


class Raised(Exception):
    """The job raised an exception."""

    def __init__(self, value: Any) -> None:
        self.value = value


class Handler(NamedTuple):
    """An `except` clause that the running code is inside."""

    types: Any
    swallows: bool = True
    """It does not end by raising again."""
    depth: int | None = None
    """Of a short `try`: the depth of calls at which it stands."""
    caught: list[State] | None = None
    """The ways that have raised while others went on."""


class Activation(NamedTuple):
    """A running call of one of the job's functions."""

    node: ast.AST
    arguments: dict[str, Any]
    way: tuple[int, Assumptions]
    """How deep in undecided branches it was made, and what was assumed."""


class Exit(NamedTuple):
    """How a block ended, if not by running to its end."""

    kind: str
    value: Any = None


BREAK, CONTINUE = Exit("break"), Exit("continue")
DEAD = Exit("dead")
"""Every way through has left by an exit of its own, and is parked until that exit's target."""


@dataclass(eq=False, slots=True)
class Module:
    name: str
    names: dict[str, Any]
    package: str = ""
    roots: tuple[str, ...] = ()
    """Of a package: the folders or archives that hold its modules."""


class Env:
    """The variables of a module, or of one call, class body or comprehension."""

    def __init__(
        self, run: Interpreter, module: Module, source: Source, names: dict[str, Any], closure: Env | None
    ) -> None:
        self.run, self.module, self.source, self.names, self.closure = run, module, source, names, closure
        self.function: Function | None = None
        self.is_class = False
        self.is_comprehension = False
        self.outer_names: dict[str, dict[str, Any]] = {}
        """Where the names declared `global` or `nonlocal` live."""
        self.parked: list[State] = []
        self.on_yield: Callable[[Any], None] | None = None
        run.heap.born(names)

    def inner(self, names: dict[str, Any] | None = None) -> Env:
        return Env(self.run, self.module, self.source, names or {}, self)

    def get(self, name: str) -> Any:
        env: Env | None = self
        while env is not None:
            if (value := env.outer_names.get(name, env.names).get(name, MISSING)) is not MISSING:
                return value
            env = env.closure
        return MISSING

    def set(self, name: str, value: Any) -> None:
        names = self.outer_names.get(name, self.names)
        self.run.heap.touch(names)
        if value is MISSING:
            names.pop(name, None)
        else:
            names[name] = value

    def offset(self, line: int, column: int) -> int:
        """The syntax tree counts columns in bytes."""
        source = self.source
        start = source.line_starts[min(line, len(source.line_starts)) - 1]
        if source.text.isascii():
            return start + column
        return start + len(source.text[start : start + column].encode()[:column].decode(errors="ignore"))

    def span(self, node: Any) -> Span:
        span: Span | None = vars(node).get("span")
        if span is None:
            start, end = self.offset(node.lineno, node.col_offset), self.offset(node.end_lineno, node.end_col_offset)
            span = node.span = Span(self.source, start, end)
        return span


class Callee:
    """A callable of the job's that real functions, such as `sorted` and `reduce`, can be handed."""

    run: Interpreter

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.run.call(self, *args, **kwargs)


@dataclass(eq=False, repr=False)
class Function(Callee):
    run: Interpreter
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    closure: Env
    defaults: dict[str, Any]
    attributes: dict[str, Any]
    owner: Class | None = None
    unseen_decorators: tuple[Unknown, ...] = ()


@dataclass(eq=False)
class Partial(Callee):
    """A function with its first arguments given: a bound method, or what `functools.partial` makes."""

    run: Interpreter
    function: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any] = field(default_factory=dict)
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(eq=False)
class Shallow:
    """A function of ours that takes the job's values as they are. Any other is called for each option of a `OneOf`."""

    function: Callable[..., Any]
    depth: int = 0
    """With 1, it is called for each option of an argument that is itself a `OneOf`."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)


@dataclass(eq=False)
class Descriptor:
    """A class attribute that binds in its own way."""

    kind: str
    """`method` (for a function of ours), `property`, `classmethod` or `staticmethod`."""
    function: Any
    setter: Any = None


class Annotation(NamedTuple):
    """The type of a class's variable. It is evaluated only if a library asks for it."""

    node: ast.expr
    evaluate: Callable[[ast.expr], Any]

    @property
    def text(self) -> str:
        return ast.unparse(self.node)

    def value(self) -> Any:
        return self.evaluate(self.node)

    def classes(self) -> list[Any]:
        """The types that it names, from the outside in."""
        tree = ast.parse(self.text.replace("'", ""), mode="eval") if "Literal" not in self.text else self.node
        found = (self.evaluate(node) for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute))
        return [kind for kind in found if isinstance(kind, Class | type)]


@dataclass(eq=False, repr=False)
class Class(Callee):
    run: Interpreter
    name: str
    bases: tuple[Any, ...]
    attributes: dict[str, Any]
    order: list[Any] = field(default_factory=list)
    """Itself and its bases, as methods are resolved. Those may be real types, models or unknown."""
    annotations: dict[str, Annotation] = field(default_factory=dict)
    subclasses: list[Class] = field(default_factory=list)
    meta: dict[str, Callable[..., Any]] = field(default_factory=dict)
    """What a library's metaclass gives the class itself: `__call__`, `__iter__`, `__getitem__`."""


@dataclass(eq=False, repr=False)
class Instance(Callee):
    run: Interpreter
    cls: Class
    attributes: dict[str, Any]
    primitive: Any = MISSING
    """The real value behind an instance of a subclass of `str`, `dict` or the like."""

    def __eq__(self, other: object) -> bool:
        if self is not other and (method := self.run.special(self, "__eq__")):
            return self.run.call(method, other) is True
        return self is other or (self.primitive is not MISSING and self.primitive == unwrapped(other))

    def __lt__(self, other: object) -> bool:
        if not isinstance(answer := self.run.operate("<", self, other), bool):
            raise TypeError
        return answer

    def __hash__(self) -> int:
        if isinstance(self.primitive, str | int | tuple):
            return hash(self.primitive)
        return id(self.cls) if self.run.special(self, "__eq__") else id(self)

    def __str__(self) -> str:
        return self.run.text(self)


@dataclass(eq=False)
class Super:
    after: Class
    of: Instance | Class


@dataclass(eq=False)
class Generator:
    """A call of a generator function. It runs when it is iterated, and hands each item to whoever iterates."""

    drive: Callable[[Callable[[Any], None]], Any]
    rest: Stream | None = None
    """Once `next` has asked for an item."""


def is_many(item: Any) -> bool:
    """Whether an item of a collection stands for any number of items."""
    return type(item) is Unknown and item.many


def is_vague(value: Any) -> bool:
    return isinstance(value, Unknown) or (isinstance(value, str) and has_hole(value))


def without_none(value: Any) -> Any:
    """For an operation that would raise on None: the job has ruled that option out, in a way that we did not follow."""
    options = [option for option in value.options if option.value is not None] if type(value) is OneOf else ()
    return OneOf(options) if options else value


def unwrapped(value: Any) -> Any:
    return value.primitive if type(value) is Instance and value.primitive is not MISSING else value
