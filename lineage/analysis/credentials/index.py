"""Indexes by name what a job's code assigns, defines and calls. It ignores branches and the order of statements."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from lineage.analysis import python_parser
from lineage.analysis.credentials.positions import Key, Wildcard
from lineage.analysis.source import Source, Span, is_scala

T = TypeVar("T")
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Shift = tuple[int, int]
"""The lines and the characters of the first line that precede what was parsed."""
_OUTSIDE_STATEMENT = re.compile(r"\breturn |^\s*\.")
_STATEMENT_LINES = 12
_PARTS = frozenset(
    {ast.Attribute, ast.FormattedValue, ast.Expr, ast.Module, ast.alias, ast.arg, ast.arguments, ast.keyword}
)
"""Nodes of these kinds matter only as parts of others."""
_LEAVES = frozenset({ast.Name, ast.Constant, ast.Load, ast.Store})
"""So do these, and they hold no other."""


@dataclass(eq=False)
class Namespace:
    """A module or a function."""

    file: FileIndex
    outer: Namespace | None = None
    function: Definition | None = None
    name: str = ""
    """The name by which it is called."""
    is_method: bool = False
    shift: Shift = (0, 0)
    bindings: dict[str, list[Binding]] = field(default_factory=lambda: defaultdict(list))
    imports: dict[str, str] = field(default_factory=dict)
    returns: list[ast.expr] = field(default_factory=list)

    @property
    def parameters(self) -> list[str]:
        """The parameters that a caller can give by position."""
        signature = self.function and self.function.args
        return [arg.arg for arg in (*signature.posonlyargs, *signature.args)][self.is_method :] if signature else []

    def span(self, node: ast.expr, source: Source) -> Span:
        def offset(line: int, column: int) -> int:
            _, start, end = source.line_span(line + self.shift[0])
            start += self.shift[1] * (line == 1)
            text = source.text[start : min(end, start + column)]  # the parser counts bytes
            return start + len(text.encode(errors="replace")[:column].decode(errors="ignore"))

        end = offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return Span(source, offset(node.lineno, node.col_offset), end)


Test = Callable[[ast.AST, Namespace], bool]


class Binding(NamedTuple):
    """`name[into...] = value[taken...]`"""

    value: ast.expr
    scope: Namespace
    into: tuple[Key, ...] = ()
    taken: tuple[Key, ...] = ()


class _Names:
    def __init__(self) -> None:
        self.functions: dict[str, list[Namespace]] = defaultdict(list)
        """A class's name stands for its `__init__`."""
        self.fields: dict[str, list[str]] = {}
        """The fields of each class, in the order in which a dataclass or a named tuple takes them."""
        self.attributes: dict[str, list[Binding]] = defaultdict(list)
        self.calls: dict[str, list[tuple[ast.Call, Namespace]]] = defaultdict(list)


class Index(_Names):
    """Of all the files of one job."""

    def __init__(self, sources: Iterable[Source], is_wanted: Test) -> None:
        """`is_wanted` chooses the nodes to list. It looks only at their own file, and is the same for all jobs."""
        super().__init__()
        self.sources: dict[FileIndex, Source] = {}
        self.modules: dict[str, list[Namespace]] = defaultdict(list)
        """By the last part of a module's name, and by that of each package that it is in."""
        for source in sources:
            self._add(source, self._file_of(source, is_wanted))
        for name, names in self.fields.items():
            for call, scope in self.calls.get(name, ()):
                given = (*zip(names, call.args, strict=False), *((k.arg or "", k.value) for k in call.keywords))
                for attribute, value in given:
                    self.attributes[attribute].append(Binding(value, scope))

    def _file_of(self, source: Source, is_wanted: Test) -> FileIndex:
        if (tree := _tree(source)) is None:
            return FileIndex(_statements(source.text), is_wanted)
        shared: FileIndex | None = vars(tree).get("index")  # kept with the tree, which many jobs may share
        if shared is None or shared in self.sources:  # two files with the same text need one each
            shared = vars(tree)["index"] = FileIndex([(tree, (0, 0))], is_wanted)
        return shared

    def _add(self, source: Source, file: FileIndex) -> None:
        self.sources[file] = source
        for name in re.split("[/!]", source.uri.removesuffix(".py"))[3:]:
            self.modules[name].append(file.module)
        self.fields |= file.fields
        _extend(self.functions, file.functions)
        _extend(self.attributes, file.attributes)
        _extend(self.calls, file.calls)


class FileIndex(_Names):
    """Of one file. It depends on the text alone, and does not change once it is made."""

    def __init__(self, trees: Iterable[tuple[ast.AST, Shift]], is_wanted: Test) -> None:
        super().__init__()
        self.module = module = Namespace(self)
        found: list[tuple[ast.AST, Namespace]] = []
        for tree, shift in trees:
            found += self._walk(tree, Namespace(self, shift=shift, bindings=module.bindings, imports=module.imports))
        self.nodes = [(node, scope) for node, scope in found if is_wanted(node, scope)]

    def _walk(self, tree: ast.AST, top: Namespace) -> Iterator[tuple[ast.AST, Namespace]]:
        """Notes and yields the nodes in the order of the code."""
        waiting = [(tree, top, "")]  # with the name of the class within its scope that a node is in
        while waiting:
            node, scope, in_class = waiting.pop()
            if type(node) not in _PARTS:
                yield node, scope
                if isinstance(node, Definition):
                    scope, in_class = self._define(node, scope, in_class), ""
                elif isinstance(node, ast.ClassDef):
                    in_class, annotated = node.name, (item for item in node.body if isinstance(item, ast.AnnAssign))
                    self.fields[in_class] = [name_of(item.target) for item in annotated]
                else:
                    self._note(node, scope, bool(in_class))
            for name in reversed(node._fields):  # `ast.iter_child_nodes` takes twice as long
                value = getattr(node, name, None)
                for child in reversed(value) if type(value) is list else (value,):
                    if type(child) not in _LEAVES and isinstance(child, ast.AST):
                        waiting.append((child, scope, in_class))

    def _define(self, node: Definition, outer: Namespace, in_class: str) -> Namespace:
        is_static = "staticmethod" in map(name_of, getattr(node, "decorator_list", ()))
        name = getattr(node, "name", "<lambda>").replace("__init__", in_class)
        scope = Namespace(self, outer, node, name, bool(in_class) and not is_static, outer.shift)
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


def _extend(lists: dict[str, list[T]], more: Mapping[str, list[T]]) -> None:
    for name, items in more.items():
        lists[name] += items


def _tree(source: Source) -> ast.AST | None:
    """None for broken Python."""
    if is_scala(source.uri, source.text):
        from lineage.analysis.credentials import scala_syntax

        return scala_syntax.tree_of(source)
    with suppress(SyntaxError, RecursionError, MemoryError):
        return python_parser.tree_of(source)
    return None


def _statements(text: str) -> Iterator[tuple[ast.AST, Shift]]:
    """Yields each statement of broken Python that parses alone."""
    lines = [_OUTSIDE_STATEMENT.sub(lambda found: " " * len(found[0]), line) for line in text.split("\n")]
    for number, line in enumerate(lines):
        statement = line.lstrip()
        for following in lines[number + 1 : number + _STATEMENT_LINES]:
            if sum(map(statement.count, "([")) <= sum(map(statement.count, ")]")):
                break
            statement += f"\n{following}"
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            yield ast.parse(statement), (number, len(line) - len(line.lstrip()))
