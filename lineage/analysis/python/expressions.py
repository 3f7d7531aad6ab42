"""Evaluates expressions, and assigns to targets."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from lineage.analysis.python import attributes, containers, operators, strings
from lineage.analysis.python.models import Model
from lineage.analysis.python.values import MISSING, Env, Function, OneOf, Option, Stream, Super, unwrapped
from lineage.analysis.report import Cause
from lineage.analysis.source import Span
from lineage.analysis.text import NONE, written
from lineage.analysis.unknown import Unknown

SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.Is: "is", ast.IsNot: "is", ast.In: "in", ast.NotIn: "in", ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "~",
}  # fmt: skip
_SHORT_RECEIVER = 80


def evaluate(node: ast.expr, env: Env) -> Any:
    return _EVALUATORS.get(type(node), _unsupported)(node, env)


def at(node: ast.AST, env: Env) -> None:
    """Says which code the next operation is."""
    run = env.run
    run.span = run.whole_span = env.span(node)
    run.env = env


def branch(test: ast.expr, env: Env, yes: Callable[[], Any], no: Callable[[], Any]) -> Any:
    """Goes the way that a test decides, or both. Strings written on that way rest on the arguments that it tested."""
    run = env.run
    outer, run.consulted = run.chosen_by, NONE
    outcome = run.truth(evaluate(test, env))
    run.chosen_by = outer | run.consulted
    try:
        return run.branches.decide(outcome, yes, no, env.parked)
    finally:
        run.chosen_by = outer


def assign(target: ast.expr, value: Any, env: Env) -> None:
    """With `MISSING` for `del`."""
    run = env.run
    match target:
        case ast.Name():
            env.set(target.id, run.unknown(f"`{target.id}` was deleted") if value is MISSING else value)
        case ast.Attribute():
            owner = evaluate(target.value, env)
            attributes.put(run, owner, target.attr, value)
        case ast.Subscript():
            statement = run.span
            owner, key = evaluate(target.value, env), evaluate(target.slice, env)
            run.span = run.whole_span = statement
            containers.put(run, owner, key, value)
        case ast.Tuple() | ast.List() if type(value) is OneOf:
            run.branches.each(lambda option: assign(target, option, env), value)
        case ast.Tuple() | ast.List():
            parts = [MISSING] * len(target.elts) if value is MISSING else _unpacked(target.elts, value, env)
            for element, part in zip(target.elts, parts, strict=True):
                assign(element.value if isinstance(element, ast.Starred) else element, part, env)


def _unpacked(targets: Sequence[ast.expr], value: Any, env: Env) -> list[Any]:
    items = env.run.items(value)
    star = next((index for index, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
    several = any(isinstance(item, Unknown) and item.many for item in items)
    if star is not None and len(items) >= len(targets) - 1 and not several:
        end = len(items) - (len(targets) - star - 1)
        return [*items[:star], items[star:end], *items[end:]]
    if len(items) == len(targets) and not (several and isinstance(value, Unknown)):
        return items
    unknown = env.run.unknown_of(value)
    return [unknown.like(label=target.id if isinstance(target, ast.Name) else None) for target in targets]


def function(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, env: Env) -> Function:
    signature = node.args
    positional = [*signature.posonlyargs, *signature.args]
    pairs = (
        *zip(positional[len(positional) - len(signature.defaults) :], signature.defaults, strict=True),
        *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
    )
    defaults = {parameter.arg: evaluate(default, env) for parameter, default in pairs if default}
    name = getattr(node, "name", "<lambda>")
    known = {"__name__": name, "__qualname__": name, "__module__": env.module.name, "__doc__": None}
    closure = env.closure if env.is_class and env.closure else env  # a method does not see its class's names
    return Function(env.run, node, closure, defaults, env.run.heap.born(known))


def arguments(args: Sequence[ast.expr], keywords: Sequence[ast.keyword], env: Env) -> tuple[list[Any], dict[str, Any]]:
    named: dict[str, Any] = {}
    positional = _elements(args, env)
    for keyword in keywords:
        value = evaluate(keyword.value, env)
        if keyword.arg:  # a keyword can be a column's name, as in `agg(total=...)`
            named[written(keyword.arg, env.span(keyword))] = value
        else:
            named.update((env.run.text(key), item) for key, item in _mapping(value, env).items())
    return positional, named


def _elements(nodes: Sequence[ast.expr], env: Env) -> list[Any]:
    found = []
    for node in nodes:
        if type(node) is ast.Starred:
            items = env.run.items(evaluate(node.value, env))
            found += items
            if env.run.heap.is_uncertain(items):
                env.run.heap.doubt(found)
        else:
            found.append(evaluate(node, env))
    return found


def _mapping(value: Any, env: Env) -> dict[Any, Any]:
    """What `**` spreads."""
    run = env.run
    if isinstance(unwrapped(value), dict):
        return dict(unwrapped(value))
    if type(value) is OneOf:
        mappings = [(_mapping(option, env), assumed) for option, assumed in run.branches.options(value)]
        every = {key: None for mapping, _ in mappings for key in mapping}
        return {key: run.branches.join(Option(m[key], assumed) for m, assumed in mappings if key in m) for key in every}
    keys = run.items(value if isinstance(value, Model | Unknown) else run.unknown_of(value))
    return {key: run.item(value, key) for key in keys}


def _constant(node: ast.Constant, env: Env) -> Any:
    value = node.value
    return written(value, env.span(node), env.run.chosen_by) if type(value) is str else value


def _name(node: ast.Name, env: Env) -> Any:
    value = env.get(node.id)
    if value is MISSING:
        at(node, env)
        return env.run.importer.builtin(node.id, env)
    return value


def _attribute(node: ast.Attribute, env: Env) -> Any:
    owner = evaluate(node.value, env)
    at(node, env)
    return attributes.get(env.run, owner, node.attr)


def _subscript(node: ast.Subscript, env: Env) -> Any:
    owner, key = evaluate(node.value, env), evaluate(node.slice, env)
    at(node, env)
    return containers.get(env.run, owner, key)


def _call(node: ast.Call, env: Env) -> Any:
    run, head = env.run, node.func
    if type(head) is ast.Name and head.id == "super" and (found := _super(node, env)):
        return found
    callee = evaluate(head, env)
    args, kwargs = arguments(node.args, node.keywords, env)
    at(node, env)
    if type(head) is ast.Attribute and head.end_lineno and head.end_col_offset:
        start = env.offset(head.end_lineno, head.end_col_offset) - len(head.attr)
        if head.end_lineno != node.lineno or start - run.span.start > _SHORT_RECEIVER:
            run.span = Span(env.source, start - (env.source.text[start - 1] == "."), run.span.end)
    return run.call(callee, *args, **kwargs)


def _super(node: ast.Call, env: Env) -> Super | None:
    if node.args:
        return Super(*(evaluate(argument, env) for argument in node.args))
    inner: Env | None = env
    while inner and not (inner.function and inner.function.owner):
        inner = inner.closure
    if not (inner and inner.function and inner.function.owner and inner.function.node.args.args):
        return None
    return Super(inner.function.owner, inner.names[inner.function.node.args.args[0].arg])


def _binary(node: ast.BinOp, env: Env) -> Any:
    left, right = evaluate(node.left, env), evaluate(node.right, env)
    at(node, env)
    return operators.binary(env.run, SYMBOLS[type(node.op)], left, right)


def _unary(node: ast.UnaryOp, env: Env) -> Any:
    value = evaluate(node.operand, env)
    at(node, env)
    if isinstance(node.op, ast.Not):
        return operators.negation(env.run, value)
    return operators.unary(env.run, SYMBOLS[type(node.op)], value)


def _comparison(node: ast.Compare, env: Env, index: int = 0, left: Any = MISSING) -> Any:
    run, operator = env.run, node.ops[index]
    left = evaluate(node.left, env) if left is MISSING else left
    right = evaluate(node.comparators[index], env)
    at(node, env)
    result = operators.binary(run, SYMBOLS[type(operator)], left, right)
    if isinstance(operator, ast.IsNot | ast.NotIn):
        result = operators.negation(run, result)
    if index + 1 == len(node.ops):
        return result
    return run.branches.decide(run.truth(result), partial(_comparison, node, env, index + 1, right), lambda: False)


def _boolean(node: ast.BoolOp, env: Env, index: int = 0) -> Any:
    value = evaluate(node.values[index], env)
    if index + 1 == len(node.values):
        return value
    further, stop = partial(_boolean, node, env, index + 1), lambda: value
    yes, no = (further, stop) if isinstance(node.op, ast.And) else (stop, further)
    return env.run.branches.decide(env.run.truth(value), yes, no)


def _formatted(node: ast.JoinedStr, env: Env) -> Any:
    run, span = env.run, env.span(node)
    values = [
        (evaluate(part.value, env), part.format_spec and evaluate(part.format_spec, env))
        if isinstance(part, ast.FormattedValue)
        else None
        for part in node.values
    ]
    # Before Python 3.12 the fixed parts have no positions of their own, so each is looked for in the whole literal.
    source = env.source.text[span.start : span.end]

    def build(chosen: list[Any]) -> Any:
        parts: list[str] = []
        cursor = 0
        for part, value in zip(node.values, chosen, strict=True):
            if isinstance(part, ast.Constant):
                fixed = str(part.value)
                if (found := source.find(fixed, cursor)) >= 0:
                    cursor = found + len(fixed)
                    parts.append(
                        written(fixed, Span(env.source, span.start + found, span.start + cursor), run.chosen_by)
                    )
                else:
                    parts.append(written(fixed, Span(env.source, span.start + cursor, span.end), run.chosen_by))
            elif isinstance(part, ast.FormattedValue):
                shown = strings.quoted(run, value[0]) if part.conversion in (ord("r"), ord("a")) else value[0]
                parts.append(run.text(shown, value[1] if isinstance(value[1], str) else ""))
        return strings.concatenate(run, parts)

    at(node, env)
    return run.branches.each(build, values, depth=2)


def _display(node: ast.List | ast.Tuple | ast.Set, env: Env) -> Any:
    items = _elements(node.elts, env)
    return _collected({ast.List: list, ast.Tuple: tuple, ast.Set: set}[type(node)], items, env)


def _dictionary(node: ast.Dict, env: Env) -> Any:
    pairs: list[Any] = []
    for key, value in zip(node.keys, node.values, strict=True):
        pairs += [(evaluate(key, env), evaluate(value, env))] if key else _mapping(evaluate(value, env), env).items()
    return _collected(dict, pairs, env)


def _comprehension(node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp, env: Env) -> Any:
    run, inner = env.run, env.inner()
    found: list[Any] = []

    def loop(index: int) -> None:
        if index == len(node.generators):
            if isinstance(node, ast.DictComp):
                found.append((evaluate(node.key, inner), evaluate(node.value, inner)))
            else:
                found.append(evaluate(node.elt, inner))
            return
        clause = node.generators[index]
        items = run.items(evaluate(clause.iter, inner))
        if run.heap.is_uncertain(items):
            run.heap.doubt(found)
        for item in items:
            run.step()
            assign(clause.target, item, inner)
            if all(passes(test) for test in clause.ifs):
                loop(index + 1)

    def passes(test: ast.expr) -> bool:
        outcomes = [value for value, _ in run.branches.options(run.truth(evaluate(test, inner)))]
        if any(outcome is not True for outcome in outcomes) and any(outcome is not False for outcome in outcomes):
            run.heap.doubt(found)
        return any(outcome is not False for outcome in outcomes)

    loop(0)
    return _collected({ast.ListComp: list, ast.SetComp: set, ast.DictComp: dict}.get(type(node), Stream), found, env)


def _collected(kind: Callable[[Any], Any], items: list[Any], env: Env) -> Any:
    heap = env.run.heap
    try:
        made = kind(items) if kind is tuple else heap.born(kind(items))
    except TypeError:
        return env.run.unknown_of(items)
    return heap.doubt(made) if items and heap.is_uncertain(items) else made


def _named(node: ast.NamedExpr, env: Env) -> Any:
    value = evaluate(node.value, env)
    assign(node.target, value, env)
    return value


def _yield(node: ast.Yield | ast.YieldFrom, env: Env) -> None:
    value = node.value and evaluate(node.value, env)
    for item in env.run.items(value) if isinstance(node, ast.YieldFrom) else (value,):
        if env.on_yield:
            env.on_yield(item)


def _unsupported(node: ast.expr, env: Env) -> Unknown:
    at(node, env)
    return env.run.unknown(f"the Python construct {type(node).__name__} is not followed", Cause.CODE)


_EVALUATORS: dict[type, Callable[[Any, Env], Any]] = {
    ast.Attribute: _attribute,
    ast.Await: lambda node, env: evaluate(node.value, env),
    ast.BinOp: _binary,
    ast.BoolOp: _boolean,
    ast.Call: _call,
    ast.Compare: _comparison,
    ast.Constant: _constant,
    ast.Dict: _dictionary,
    ast.IfExp: lambda node, env: branch(
        node.test, env, partial(evaluate, node.body, env), partial(evaluate, node.orelse, env)
    ),
    ast.JoinedStr: _formatted,
    ast.Lambda: function,
    ast.Name: _name,
    ast.NamedExpr: _named,
    ast.Slice: lambda node, env: slice(*(part and evaluate(part, env) for part in (node.lower, node.upper, node.step))),
    ast.Subscript: _subscript,
    ast.UnaryOp: _unary,
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), _display),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), _comprehension),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), _yield),
}
