"""Indexes by name what a job's code assigns, defines and calls. It ignores branches and the order of statements."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from lineage.analysis import python_parser
from lineage.analysis.credentials.positions import Key, Wildcard
from lineage.analysis.source import Source, Span, is_scala

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_Placed = tuple[ast.AST, Definition | None, str]
"""A node, the function that it is in, and the name of the class within that function that it is in."""
_OUTSIDE_STATEMENT = re.compile(r"\breturn |^\s*\.")
_STATEMENT_LINES = 12
_PARTS = frozenset(
    {ast.Name, ast.Constant, ast.Attribute, ast.FormattedValue, ast.Expr, ast.Load, ast.Store}
    | {ast.Module, ast.alias, ast.arg, ast.arguments, ast.keyword}
)
"""Most nodes are of these kinds, which matter only as parts of others."""


@dataclass(eq=False)
class Namespace:
    """A module or a function."""

    source: Source
    outer: Namespace | None = None
    function: Definition | None = None
    name: str = ""
    """The name by which it is called."""
    is_method: bool = False
    shift: tuple[int, int] = (0, 0)
    """The lines and the characters of the first line that precede what was parsed."""
    bindings: dict[str, list[Binding]] = field(default_factory=lambda: defaultdict(list))
    imports: dict[str, str] = field(default_factory=dict)
    returns: list[ast.expr] = field(default_factory=list)

    @property
    def parameters(self) -> list[str]:
        """The parameters that a caller can give by position."""
        signature = self.function and self.function.args
        return [arg.arg for arg in (*signature.posonlyargs, *signature.args)][self.is_method :] if signature else []

    def span(self, node: ast.expr) -> Span:
        def offset(line: int, column: int) -> int:
            _, start, end = self.source.line_span(line + self.shift[0])
            start += self.shift[1] * (line == 1)
            text = self.source.text[start : min(end, start + column)]  # the parser counts bytes
            return start + len(text.encode(errors="replace")[:column].decode(errors="ignore"))

        end = offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return Span(self.source, offset(node.lineno, node.col_offset), end)


class Binding(NamedTuple):
    """`name[into...] = value[taken...]`"""

    value: ast.expr
    scope: Namespace
    into: tuple[Key, ...] = ()
    taken: tuple[Key, ...] = ()


class Index:
    def __init__(self, sources: Iterable[Source]) -> None:
        self.nodes: list[tuple[ast.AST, Namespace]] = []
        self.modules: dict[str, list[Namespace]] = defaultdict(list)
        """By the last part of a module's name, and by that of each package that it is in."""
        self.functions: dict[str, list[Namespace]] = defaultdict(list)
        """A class's name stands for its `__init__`."""
        self.fields: dict[str, list[str]] = {}
        """The fields of each class, in the order in which a dataclass or a named tuple takes them."""
        self.attributes: dict[str, list[Binding]] = defaultdict(list)
        self.calls: dict[str, list[tuple[ast.Call, Namespace]]] = defaultdict(list)
        for source in sources:
            module = Namespace(source)
            for name in re.split("[/!]", source.uri.removesuffix(".py"))[3:]:
                self.modules[name].append(module)
            for tree, shift in _trees(source):
                self._add(tree, Namespace(source, shift=shift, bindings=module.bindings, imports=module.imports))
        for name, names in self.fields.items():
            for call, scope in self.calls.get(name, ()):
                given = (*zip(names, call.args, strict=False), *((k.arg or "", k.value) for k in call.keywords))
                for attribute, value in given:
                    self.attributes[attribute].append(Binding(value, scope))

    def _add(self, tree: ast.AST, top: Namespace) -> None:
        scopes: dict[Definition | None, Namespace] = {None: top}
        for node, function, in_class in _listed(tree):
            scope = scopes[function]
            self.nodes.append((node, scope))
            if isinstance(node, Definition):
                scopes[node] = self._define(node, scope, in_class)
            elif isinstance(node, ast.ClassDef):
                self.fields[node.name] = [name_of(item.target) for item in node.body if isinstance(item, ast.AnnAssign)]
            else:
                self._note(node, scope, bool(in_class))

    def _define(self, node: Definition, outer: Namespace, in_class: str) -> Namespace:
        is_static = "staticmethod" in map(name_of, getattr(node, "decorator_list", ()))
        name = getattr(node, "name", "<lambda>").replace("__init__", in_class)
        scope = Namespace(outer.source, outer, node, name, bool(in_class) and not is_static, outer.shift)
        self.functions[name].append(scope)
        if isinstance(node, ast.Lambda):
            scope.returns.append(node.body)
        return scope

    def _note(self, node: ast.AST, scope: Namespace, in_class: bool) -> None:
        match node:
            case ast.Assign():
                for target in node.targets:
                    self._bind(target, Binding(node.value, scope), in_class)
            case ast.AnnAssign() | ast.AugAssign() | ast.NamedExpr() if node.value:
                self._bind(node.target, Binding(node.value, scope), in_class)
            case ast.For() | ast.comprehension():
                self._bind(node.target, Binding(node.iter, scope, taken=(Wildcard.ANY,)), False)
            case ast.Return(value=ast.expr() as value):
                scope.returns.append(value)
            case ast.Global():
                module = scope
                while module.outer:
                    module = module.outer
                scope.bindings.update({name: module.bindings[name] for name in node.names})
            case ast.Import() | ast.ImportFrom():
                package = f"{node.module or ''}." if isinstance(node, ast.ImportFrom) else ""
                scope.imports.update({alias.asname or alias.name: package + alias.name for alias in node.names})
            case ast.Call():
                self.calls[name_of(node.func).rpartition(".")[2]].append((node, scope))
                match node:
                    case ast.Call(func=ast.Attribute(attr="update", value=owner), args=[value]):
                        self._bind(owner, Binding(value, scope), False)
                    case ast.Call(func=ast.Attribute(attr="append", value=owner), args=[value]):
                        self._bind(owner, Binding(value, scope, (Wildcard.ANY,)), False)

    def _bind(self, target: ast.expr, binding: Binding, in_class: bool) -> None:
        match target:
            case ast.Name():
                (self.attributes if in_class else binding.scope.bindings)[target.id].append(binding)
            case ast.Attribute():
                self.attributes[target.attr].append(binding)
            case ast.Subscript():
                self._bind(target.value, binding._replace(into=(key_of(target.slice), *binding.into)), in_class)
            case ast.Tuple() | ast.List():
                for at, element in enumerate(target.elts):
                    self._bind(element, binding._replace(taken=(*binding.taken, at)), in_class)


def name_of(node: ast.AST) -> str:
    """The last two parts of a dotted name."""
    if isinstance(node, ast.Attribute):
        return f"{getattr(node.value, 'id', None) or getattr(node.value, 'attr', '')}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def key_of(node: ast.AST | None) -> Key:
    value = node.value if isinstance(node, ast.Constant) else None
    return value if isinstance(value, str | int) else Wildcard.ANY


def _listed(tree: ast.AST) -> list[_Placed]:
    """The nodes in the order of the code. The list is kept with the tree, which many jobs may share."""
    if "listed" not in vars(tree):
        found: list[_Placed] = []
        waiting: list[_Placed] = [(tree, None, "")]
        while waiting:
            node, function, in_class = placed = waiting.pop()
            if type(node) not in _PARTS:
                found.append(placed)
                if isinstance(node, Definition):
                    function, in_class = node, ""
                elif isinstance(node, ast.ClassDef):
                    in_class = node.name
            if not isinstance(node, (ast.Name, ast.Constant)):
                waiting += [(child, function, in_class) for child in ast.iter_child_nodes(node)][::-1]
        vars(tree)["listed"] = found
    listed: list[_Placed] = vars(tree)["listed"]
    return listed


def _trees(source: Source) -> Iterator[tuple[ast.AST, tuple[int, int]]]:
    """Yields a file's tree. For broken Python, it yields each statement that parses alone."""
    if is_scala(source.uri, source.text):
        from lineage.analysis.credentials import scala_syntax

        yield scala_syntax.parse(source.text), (0, 0)
        return
    with suppress(SyntaxError, RecursionError, MemoryError):
        yield python_parser.tree_of(source), (0, 0)
        return
    lines = [_OUTSIDE_STATEMENT.sub(lambda found: " " * len(found[0]), line) for line in source.text.split("\n")]
    for number, line in enumerate(lines):
        text = line.lstrip()
        for following in lines[number + 1 : number + _STATEMENT_LINES]:
            if sum(map(text.count, "([")) <= sum(map(text.count, ")]")):
                break
            text += f"\n{following}"
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            yield ast.parse(text), (number, len(line) - len(line.lstrip()))
