"""Follows each credential in a job's code back to the literals that it may be made of, by the syntax alone."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lineage.analysis.credentials import positions
from lineage.analysis.credentials.index import Binding, Index, Namespace, key_of, name_of
from lineage.analysis.credentials.positions import Key, Position, Wildcard, fits
from lineage.analysis.redaction import Secrecy, secrecy
from lineage.analysis.source import Source, Span
from lineage.analysis.text import Text, written
from lineage.analysis.value_uses import Credential

# A credential comes through these in another form. Any other library function may well be given only its name.
_OF_RECEIVER = re.compile(r"(?:en|de)code|[lr]?strip|lower|upper|replace|[lr]just|zfill|(?:hex)?digest|getBytes|copy")
_OF_ARGUMENT = re.compile(
    r"str|bytes|bytearray|lit|unhex|unbase64|\w*b\d\d(?:en|de)code|(?:en|de)code|fromhex|unhexlify|(?:un)?quote\w*"
    r"|dedent|sha\d+|md5|pad|SecretStr|tuple|list|dict|deepcopy"
)
_LOOK_UP = frozenset({"get", "getenv", "pop", "setdefault", "getOrElse"})
_FIELD = re.compile(r"\{(\w*)[^{}]*\}|%(?:\((\w+)\))?s")
_PLACEHOLDER = "zqxjvz"
"""Stands for a variable in a text, to ask the redactor whether a credential belongs there."""
_DEPTH = 5  # of keys, and of calls
_STEPS = 200_000


class _Candidate(NamedTuple):
    node: ast.expr
    scope: Namespace
    path: tuple[Key, ...]
    callers: tuple[tuple[ast.Call, Namespace], ...] = ()
    """The calls whose results were followed to get here. They say what the parameters are."""


class Written:
    def __init__(self, sources: Iterable[Source]) -> None:
        self.literals: list[Credential] = []
        self.keys: set[tuple[str, str]] = set()
        """The keys by which credentials are taken from arguments or configuration, each with its position's name."""
        self._index = Index(sources, _may_hold_credential)
        self._names: dict[str, ast.Name] = {}  # one node for each, so that modules which import each other end
        self._seen: set[tuple[_Candidate, str, bool]] = set()
        for file in self._index.sources:
            for node, scope in file.nodes:
                for position in _positions(node, scope, isinstance(node, ast.Call) and self._is_own(node.func, scope)):
                    self._follow(position, scope)

    def _is_own(self, function: ast.expr, scope: Namespace) -> bool:
        owner, _, name = name_of(function).rpartition(".")
        if isinstance(function, ast.Name) and (imported := _imported(name, scope)):
            owner, name = f".{imported}".split(".")[-2:]
        elif imported := _imported(owner, scope):
            owner = imported.rpartition(".")[2]
        is_ours = isinstance(function, ast.Name) and not imported
        defined = name in self._index.functions or name in self._index.fields
        return defined and (is_ours or owner in ("self", "cls") or owner in self._index.modules)

    def _follow(self, position: Position, scope: Namespace) -> None:
        waiting = [_Candidate(position.value, scope, position.path)]
        while waiting and len(self._seen) < _STEPS:
            candidate = waiting.pop()
            if len(candidate.path) > _DEPTH or (candidate, position.name, position.certain) in self._seen:
                continue
            self._seen.add((candidate, position.name, position.certain))
            if not candidate.path:
                texts = _literals(candidate, self._index.sources[candidate.scope.file])
                self.literals += (Credential(text, position.name, position.certain) for text in texts)
            elif isinstance(key := candidate.path[-1], str):
                self.keys.add((key, position.name))
            if not (position.name and _is_path(candidate)):  # such as a secret's name in Secrets Manager
                waiting += self._before(candidate)

    def _before(self, candidate: _Candidate) -> Iterator[_Candidate]:
        node, scope, path, callers = candidate

        def to(*nodes: ast.expr, path: tuple[Key, ...] = path) -> Iterator[_Candidate]:
            return (_Candidate(one, scope, path, callers) for one in nodes)

        match node:
            case ast.Name():
                yield from self._of_name(node.id, candidate)
            case ast.Attribute(attr="value"):  # of an enum's member, or of a broadcast
                yield from to(node.value)
            case ast.Attribute():
                yield from to(node.value, path=(node.attr, *path))
                yield from _of_bindings(self._index.attributes.get(node.attr, ()), path)
                yield from self._of_module(_imported(name_of(node.value).rpartition(".")[2], scope), node.attr, path)
                for function in self._index.functions.get(node.attr, ()):  # a property
                    yield from (_Candidate(value, function, path) for value in function.returns)
            case ast.Subscript():
                yield from to(node.value, path=path if type(node.slice) is ast.Slice else (self._key(candidate), *path))
            case ast.Dict() if path:
                for key, value in zip(node.keys, node.values, strict=True):
                    if key is None or fits(path[0], key_of(key)):
                        yield from to(value, path=path[key is not None :])
            case ast.Tuple() | ast.List() if path:
                for at, value in enumerate(node.elts):
                    if fits(path[0], at) or path[0] == at - len(node.elts):
                        yield from to(value, path=path[1:])
            case ast.IfExp():
                yield from to(node.body, node.orelse)
            case ast.BoolOp() | ast.JoinedStr():
                yield from to(*(value for value in node.values if type(node) is ast.BoolOp or not _text(value)))
            case ast.FormattedValue() | ast.NamedExpr() | ast.Await():
                yield from to(node.value)
            case ast.BinOp(op=ast.Mod()):
                yield from to(node.left, node.right)
                yield from to(node.right, path=(Wildcard.ANY,))
            case ast.BinOp():
                yield from to(node.left, node.right)
            case ast.Call():
                yield from self._of_call(node, candidate)

    def _key(self, candidate: _Candidate, key: ast.expr | None = None) -> Key:
        """A key as it is written, or as the one constant that a variable or a parameter holds."""
        key = key or getattr(candidate.node, "slice", None)
        if isinstance(key, ast.Name):
            values = [found.node for found in self._of_name(key.id, candidate._replace(path=())) if not found.path]
            key = values[0] if len(values) == 1 else None
        return key_of(key)

    def _of_name(self, name: str, candidate: _Candidate) -> Iterator[_Candidate]:
        scope: Namespace | None = candidate.scope
        while scope:
            yield from _of_bindings(scope.bindings.get(name, ()), candidate.path)
            signature = scope.function and scope.function.args
            if signature and name in (arg.arg for arg in ast.iter_child_nodes(signature) if isinstance(arg, ast.arg)):
                yield from self._of_parameter(name, scope, signature, candidate)
                return
            module, _, original = scope.imports.get(name, "").rpartition(".")
            if original:
                yield from self._of_module(module, original, candidate.path)
            elif "*" in scope.imports and name not in scope.bindings:
                for other in self._index.modules:
                    yield from self._of_module(other, name, candidate.path)
            if scope.bindings.get(name):
                return
            scope = scope.outer

    def _of_module(self, module: str, name: str, path: tuple[Key, ...]) -> Iterator[_Candidate]:
        for scope in self._index.modules.get(module.rpartition(".")[2], ()):
            yield from _of_bindings(scope.bindings.get(name, ()), path)
            if name in scope.imports:
                yield _Candidate(self._names.setdefault(name, ast.Name(name)), scope, path)

    def _of_parameter(
        self, name: str, scope: Namespace, signature: ast.arguments, candidate: _Candidate
    ) -> Iterator[_Candidate]:
        path, callers = candidate.path, candidate.callers if scope is candidate.scope else ()
        positional = [arg.arg for arg in (*signature.posonlyargs, *signature.args)]
        defaults = dict(zip(positional[::-1], signature.defaults[::-1], strict=False))
        defaults |= {
            arg.arg: node for arg, node in zip(signature.kwonlyargs, signature.kw_defaults, strict=True) if node
        }
        if name in defaults:
            yield _Candidate(defaults[name], scope.outer or scope, path)
        for call, caller in callers[-1:] or self._index.calls.get(scope.name, ()):
            given = dict(zip(scope.parameters, _spread(call.args), strict=False))
            given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
            if name in given:
                yield _Candidate(given[name], caller, path, callers[:-1])
            elif signature.kwarg and name == signature.kwarg.arg and path[:1] and path[0] in given:
                yield _Candidate(given[str(path[0])], caller, path[1:], callers[:-1])
            else:
                yield from (
                    _Candidate(k.value, caller, (name, *path), callers[:-1]) for k in call.keywords if not k.arg
                )

    def _of_call(self, call: ast.Call, candidate: _Candidate) -> Iterator[_Candidate]:
        _, scope, path, callers = candidate
        name = name_of(call.func).rpartition(".")[2]
        receiver = [call.func.value] if isinstance(call.func, ast.Attribute) else []
        named = {keyword.arg: keyword.value for keyword in call.keywords}
        found: list[tuple[ast.expr, tuple[Key, ...]]] = []
        if name in _LOOK_UP and call.args:
            key = self._key(candidate, call.args[0])
            found += ((owner, (key, *path)) for owner in receiver or [call.func])
            # The second argument of `ConfigParser.get` is a key too, and a default is a credential like any other.
            is_section = name == "get" and ("fallback" in named or re.search("(?i)parser|ini|conf", name_of(call.func)))
            is_key = is_section and len(call.args) > 1 and _text(call.args[1]).replace("_", "").isalpha()
            found += ((value, path) for value in call.args[1 + bool(is_key) :])
            found += ((named[word], path) for word in ("default", "fallback") if word in named)
        elif name in ("format", "join"):
            found += ((value, path) for value in (*receiver, *call.args, *named.values()))
            found += ((value, (Wildcard.ANY,)) for value in call.args if name == "join")
        elif name in ("split", "partition", "rsplit") and len(path) == 1:
            found += ((value, ()) for value in receiver)
        else:
            if _OF_RECEIVER.fullmatch(name):
                found += ((value, path) for value in receiver)
            if _OF_ARGUMENT.fullmatch(name) and not (name.endswith("code") and _is_encoding(call)):
                found += ((value, path) for value in call.args[:1])
            if name in ("dict", "SimpleNamespace", "Namespace") and path:
                found += ((value, path[key is not None :]) for key, value in named.items() if fits(path[0], key))
        yield from (_Candidate(node, scope, inner, callers) for node, inner in found)
        within = (*callers, (call, scope)) if len(callers) < _DEPTH else ()
        original = _imported(name, scope).rpartition(".")[2] or name
        for function in self._index.functions.get(original, ()) if original else ():
            yield from (_Candidate(value, function, path, within) for value in function.returns)


def _may_hold_credential(node: ast.AST, scope: Namespace) -> bool:
    """In any job: a call has no more of them if its function turns out to be the job's own."""
    return next(_positions(node, scope, is_own=False), None) is not None


def _positions(node: ast.AST, scope: Namespace, is_own: bool) -> Iterator[Position]:
    """Where a node has credentials. `is_own` says of a call that its function is no library's."""
    match node:
        case ast.Call():
            named = {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
            function = "" if is_own else name_of(node.func)
            function = _imported(function, scope) or function
            yield from positions.in_call(function, _spread(node.args), named, _text(*node.args[:1]))
            if function.endswith("headers.update"):
                yield from (Position(value, (Wildcard.HEADER,)) for value in node.args)
        case ast.Assign() | ast.AnnAssign() if node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                yield from _assigned(target, node.value)
        case ast.Return(value=ast.expr() as value) if secrecy(scope.name) is Secrecy.CERTAIN:
            yield Position(value, name=scope.name)
        case ast.Dict():
            for key, value in zip(node.keys, node.values, strict=True):
                yield from positions.under_name(_text(key), value)
        case ast.Tuple(elts=[ast.Constant(value=str(name)), value]) if "." in name:
            yield from positions.under_name(name, value)
    if isinstance(node, ast.expr) and (parts := _parts(node, scope)):
        yield from map(Position, _in_text(parts))


def _of_bindings(bindings: Iterable[Binding], path: tuple[Key, ...]) -> Iterator[_Candidate]:
    for value, scope, into, taken in bindings:
        if len(into) <= len(path) and all(map(fits, path, into)):
            yield _Candidate(value, scope, (*taken, *path[len(into) :]))


def _assigned(target: ast.expr, value: ast.expr) -> Iterator[Position]:
    match target:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(value=str(name))):
            is_header = type(target) is ast.Subscript and name_of(target.value).endswith(".headers")
            if is_header and fits(Wildcard.HEADER, name):
                yield Position(value)
            # A variable called `headers` is as often the names of a file's columns.
            found = positions.under_name(name, value)
            yield from (one for one in found if type(target) is not ast.Name or Wildcard.HEADER not in one.path)
        case ast.Tuple() | ast.List():
            for at, element in enumerate(target.elts):
                yield from (found._replace(path=(at, *found.path)) for found in _assigned(element, value))


def _literals(candidate: _Candidate, source: Source) -> Iterator[Text]:
    node, scope = candidate.node, candidate.scope
    if isinstance(node, ast.Constant) and type(node.value) in (str, bytes, int):
        value = node.value
        if not isinstance(value, int) or 10**5 <= value < 10**100:  # a smaller number is a port or a limit
            text = value.decode("latin-1") if isinstance(value, bytes) else str(value)
            yield written(text, scope.span(node, source))
    elif isinstance(node, ast.JoinedStr) and not _is_path(candidate):
        _, start, end = scope.span(node, source)
        for fixed in filter(None, map(_text, node.values)):
            if (at := source.text.find(fixed, start + 2, end)) >= 0:
                yield written(fixed, Span(source, at, at + len(fixed)))


def _parts(node: ast.expr, scope: Namespace) -> Sequence[str | ast.expr]:
    """Splits a text that the code builds into its fixed parts and the expressions between them."""
    match node:
        case ast.JoinedStr():
            return [part.value if isinstance(part, ast.FormattedValue) else _text(part) for part in node.values]
        case ast.BinOp(op=ast.Add()):
            parts: list[str | ast.expr] = []
            while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add) and len(parts) < 8:
                parts.insert(0, _text(node.right) or node.right)
                node = node.left
            return [_text(node) or node, *parts]
        case ast.BinOp(left=ast.Constant(value=str(template)), op=ast.Mod(), right=ast.Dict(keys=keys, values=values)):
            return _filled(template, (), dict(zip(map(_text, keys), values, strict=True)))
        case ast.BinOp(left=ast.Constant(value=str(template)), op=ast.Mod(), right=right):
            return _filled(template, right.elts if isinstance(right, ast.Tuple) else [right], {})
        case ast.Call(func=ast.Attribute(attr="format", value=ast.Constant(value=str(template)))):
            return _filled(template, node.args, {keyword.arg or "": keyword.value for keyword in node.keywords})
        case ast.List() if any(_text(word).startswith("-") for word in node.elts):  # a command
            return [part for word in node.elts for part in (*(_parts(word, scope) or [_text(word) or word]), " ")]
    return ()


def _filled(template: str, args: Sequence[ast.expr], named: dict[str, ast.expr]) -> Sequence[str | ast.expr]:
    values, waiting = {str(at): value for at, value in enumerate(args)} | named, iter(args)
    parts, start = list[str | ast.expr](), 0
    for field in _FIELD.finditer(template):
        name = field[1] or field[2]
        parts += template[start : field.start()], (values.get(name) if name else next(waiting, None)) or field[0]
        start = field.end()
    return [*parts, template[start:]]


def _in_text(parts: Sequence[str | ast.expr]) -> Iterator[ast.expr]:
    """The expressions that stand where the text has a credential."""
    text, starts = "", list[tuple[int, ast.expr]]()
    for part in parts:
        if isinstance(part, ast.expr):
            starts.append((len(text), part))
        text += part if isinstance(part, str) else _PLACEHOLDER + "".join("bcdfghjmnr"[int(d)] for d in str(len(text)))
    for start, end in positions.in_text(text) if starts else ():
        yield from (node for at, node in starts if start <= at < end)


def _spread(args: Sequence[ast.expr]) -> list[ast.expr]:
    """Replaces each `*sequence` among the arguments by its first few items."""
    spread: list[ast.expr] = []
    for value in args:
        if isinstance(value, ast.Starred):
            spread += vars(value).setdefault("items", [ast.Subscript(value.value, ast.Constant(at)) for at in range(4)])
        else:
            spread.append(value)
    return spread


def _imported(name: str, scope: Namespace | None) -> str:
    while scope and name not in scope.imports:
        scope = scope.outer
    return scope.imports[name] if scope else ""


def _text(node: ast.AST | None = None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _is_path(candidate: _Candidate) -> bool:
    return any(isinstance(part, str) and "/" in part for part in _parts(candidate.node, candidate.scope))


def _is_encoding(call: ast.Call) -> bool:
    """`text.encode("utf-8")`, and not `codecs.encode(text, "rot13")`."""
    return name_of(call.func).rpartition(".")[2] in ("encode", "decode") and not name_of(call.func).startswith("codecs")
