"""Defines the values that only Python has: modules, scopes, and the job's own functions, classes and instances."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from lineage.analysis.evaluator import MISSING, JobFunction, JobObject, Model, unwrapped
from lineage.analysis.evaluator.branches import BranchState
from lineage.analysis.evaluator.values import FunctionHeader, JobClass, JobConstruct, JobModule
from lineage.analysis.source import Source, Span
from lineage.analysis.unknown import Unknown

if TYPE_CHECKING:
    from lineage.analysis.languages.python.interpreter import Interpreter


_WRITING = re.compile("(?i)write|save|sql|insert|sink|put_|upload|copy|to_(csv|json|parquet)|execut")


@dataclass(eq=False, slots=True)
class Module(JobModule):
    name: str
    names: dict[str, Any]
    package: str = ""
    roots: tuple[str, ...] = ()
    """The folders or archives that hold a package's modules."""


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
        self.parked: list[BranchState] = []
        self.kept: frozenset[str] | None = None
        """In a loop over rows of this scope: the names that keep their value from one row to the next."""
        self.outer_loops = 0
        """How many loops over rows were running when the first of this scope began."""
        self.on_yield: Callable[[Any], None] | None = None
        run.new_collection(names)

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
        self.run.will_change(names)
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
        """The nodes of code that is given to `eval` or `exec` hold their own."""
        span: Span | None = self.source.spans.get(node) or vars(node).get("span")
        if span is None:
            start, end = self.offset(node.lineno, node.col_offset), self.offset(node.end_lineno, node.end_col_offset)
            span = self.source.spans[node] = Span(self.source, start, end)
        return span


@dataclass(eq=False, repr=False)
class Function(JobFunction):
    run: Interpreter
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    closure: Env
    defaults: dict[str, Any]
    attributes: dict[str, Any]
    owner: Class | None = None
    unseen_decorators: tuple[Unknown, ...] = ()

    def header(self) -> FunctionHeader:
        returns = getattr(self.node, "returns", None)
        return FunctionHeader(len(self.node.args.args), len(self.defaults), ast.unparse(returns) if returns else "")

    def span(self) -> Span:
        return self.closure.span(self.node)

    def captured(self) -> list[Any]:
        used = (self.closure.get(node.id) for node in ast.walk(self.node) if isinstance(node, ast.Name))
        return [*used, self.defaults]

    def may_write(self, depth: int = 2) -> bool:
        for node in ast.walk(self.node):
            if isinstance(node, ast.Attribute) and _WRITING.search(node.attr):
                return True
            called = self.closure.get(node.id) if depth and isinstance(node, ast.Name) else None
            if type(called) is Function and called.may_write(depth - 1):
                return True
        return False


@dataclass(eq=False)
class Descriptor(JobConstruct):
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
        return self.node.id if isinstance(self.node, ast.Name) else ast.unparse(self.node)

    def value(self) -> Any:
        return self.evaluate(self.node)

    def classes(self) -> list[Any]:
        """The types that it names, from the outside in."""
        tree = ast.parse(self.text.replace("'", ""), mode="eval") if "Literal" not in self.text else self.node
        found = (self.evaluate(node) for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute))
        return [kind for kind in found if isinstance(kind, Class | type)]


@dataclass(eq=False, repr=False)
class Class(JobClass):
    run: Interpreter
    name: str
    bases: tuple[Any, ...]
    attributes: dict[str, Any]
    order: list[Any] = field(default_factory=list)
    """Itself and its bases, as methods are resolved. Those may be real types, models or unknown."""
    annotations: dict[str, Annotation] = field(default_factory=dict)
    subclasses: list[Class] = field(default_factory=list)
    meta: dict[str, Callable[..., Any]] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class Instance(JobObject):
    run: Interpreter
    cls: Class
    attributes: dict[str, Any]
    primitive: Any = MISSING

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
class Super(JobConstruct):
    after: Class
    of: Instance | Class


class PythonModel(Model):
    """A model that works on Python's own classes and containers, and so needs more than `Evaluator` offers."""

    run: Interpreter

    def on_subclass(self, cls: Class) -> None:
        """The job has defined a class with this among its bases."""
