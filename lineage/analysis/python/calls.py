"""Calling whatever a job can call."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from lineage.analysis import limits
from lineage.analysis.python import classes, native, statements
from lineage.analysis.python.expressions import evaluate
from lineage.analysis.python.models import Model
from lineage.analysis.python.values import (
    DEAD,
    Class,
    Descriptor,
    Env,
    Function,
    Generator,
    Instance,
    OneOf,
    Partial,
    Raised,
    unwrapped,
)
from lineage.analysis.report import Cause
from lineage.analysis.unknown import Unknown, Varies

if TYPE_CHECKING:
    from lineage.analysis.python.interpreter import Interpreter

_OPTION_DEPTH = 4  # an alternative may stand as deep as `connection_options={"paths": [here]}`


def call(run: Interpreter, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    run.step()
    kind = type(function)
    if kind is Function:
        return _invoke(run, function, args, kwargs)
    if kind is Partial:
        return call(run, function.function, function.args + args, {**function.kwargs, **kwargs})
    if kind is OneOf:
        return run.branches.each(lambda option: call(run, option, args, kwargs), function)
    if kind is Class:
        return classes.instantiate(run, function, args, kwargs)
    if kind is Descriptor:
        if function.as_given:
            return function.function(*args, **kwargs)
        return call(run, function.function, args, kwargs)
    if kind is Instance:
        return call(run, run.special(function, "__call__") or run.unknown_of(function), args, kwargs)
    if kind is Unknown:
        return _call_unknown(run, function, args, kwargs)
    if isinstance(function, type):
        if issubclass(function, BaseException):
            return function(*args)
        function = run.importer.constructors.get(function) or (
            native.Pure(run, function) if native.is_safe(function) else None
        )
    if isinstance(function, native.Pure):
        if isinstance(function.receiver, native.CONTAINERS) and function.name in (
            "append",
            "add",
            "insert",
            "setdefault",
        ):
            return native.call(run, function, args, kwargs)
        return run.branches.each(lambda a, k: native.call(run, function, a, k), args, kwargs, depth=1)
    if not callable(function):
        return run.unmodelled("a call", (args, kwargs), run.unknown("the job calls something that is not a function"))
    owner = getattr(function, "__self__", function)
    if isinstance(owner, Model) and owner.takes_alternatives:
        return _call_model(run, function, args, kwargs)
    return run.branches.each(lambda a, k: _call_model(run, function, a, k), args, kwargs, depth=_OPTION_DEPTH)


def _call_model(run: Interpreter, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    owner = getattr(function, "__self__", function)
    if not (isinstance(owner, Model) and owner.takes_alternatives):
        args, kwargs = tuple(map(_plain, args)), {name: _plain(value) for name, value in kwargs.items()}
    try:
        result = function(*args, **kwargs)
    except (Raised, MemoryError, RecursionError):
        raise
    except Exception as error:
        # Usually an argument is unknown, or of a kind that the model does not take.
        name = getattr(function, "__name__", None) or (owner.describe() if isinstance(owner, Model) else "a call")
        run.mishaps.append(f"{name}: {error!r}")
        vague = next(run.unknowns((args, kwargs)), None)
        return run.unmodelled(
            name, (owner, args, kwargs), vague or run.unknown(f"this use of `{name}` is not modelled")
        )
    run.doubts += isinstance(result, Unknown)
    return result


def _plain(value: Any) -> Any:
    """A member of a string enum is a string to a library, and an instance of a subclass of a model is that model."""
    inner = unwrapped(value)
    return inner if isinstance(inner, str | Model) else value


def _call_unknown(run: Interpreter, function: Unknown, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if function.varies is Varies.CLOCK and function.label.endswith("strftime") and args and isinstance(args[0], str):
        moment = function.like(label="date")
        return native.adopted(run, re.sub(r"%-?\w", repr(moment), args[0]), native.texts_of(run, args))
    result = run.unmodelled(function.label, (args, kwargs), function)
    if function.label.rpartition(".")[2] in ("get", "getenv") and args and isinstance(args[0], str):
        result.label = str(args[0])
    elif function.cause is not Cause.CODE:
        result.label = function.label.rpartition(".")[0] or function.label
    return result


def _invoke(run: Interpreter, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    env = function.closure.inner(_arguments(run, function, args, kwargs))
    env.function = function
    if not _is_generator(function.node):
        return _run_body(run, function, env)

    def drive(on_yield: Callable[[Any], None]) -> Any:
        env.on_yield = on_yield
        return _run_body(run, function, env)

    return Generator(drive)


def _run_body(run: Interpreter, function: Function, env: Env) -> Any:
    if len(run.active) >= limits.CALL_DEPTH:
        why = run.unknown(f"calls nest deeper than the limit of {limits.CALL_DEPTH}", Cause.LIMIT)
        run.workspace.gap(why)
        return why.like(carried=run.carried(env.names))
    if (
        run.branches.depth
        and run.active.count(function.node) >= limits.UNDECIDED_RECURSION
        and any(run.unknowns(env.names))
    ):
        return run.unknown_of(env.names)  # nothing known would ever end this recursion
    body = function.node.body
    caller = run.span, run.whole_span, run.env
    run.active.append(function.node)
    try:
        if not isinstance(body, list):
            return evaluate(body, env)
        end = run.branches.region(env.parked, "return", lambda: statements.execute(body, env))
        if end is DEAD:
            raise Raised(run.unknown("a function never returns"))
        return end and end.value
    finally:
        run.active.pop()
        run.span, run.whole_span, run.env = caller


def _arguments(run: Interpreter, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """The parameters' values. One that is not given is unknown: it may be behind a `*` or `**` that is."""
    signature = function.node.args
    positional = [parameter.arg for parameter in (*signature.posonlyargs, *signature.args)]
    names = dict(zip(positional, args, strict=False))
    named = {*positional, *(parameter.arg for parameter in signature.kwonlyargs)}
    others: dict[str, Any] = {}
    for name, value in kwargs.items():
        (names if name in named else others)[name] = value
    for name in named - names.keys():
        given = name in function.defaults
        names[name] = function.defaults[name] if given else run.unknown_of(args[-1:], others).like(label=name)
    if signature.vararg:
        names[signature.vararg.arg] = args[len(positional) :]
    if signature.kwarg:
        names[signature.kwarg.arg] = run.heap.born(others)
    return names


def _is_generator(node: ast.AST) -> bool:
    if not hasattr(node, "yields"):
        waiting, found = list(ast.iter_child_nodes(node)), False
        while waiting and not found:
            child = waiting.pop()
            found = isinstance(child, ast.Yield | ast.YieldFrom)
            if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
                waiting += ast.iter_child_nodes(child)
        vars(node)["yields"] = found
    return bool(vars(node)["yields"])
