"""Calling whatever a job can call."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import TYPE_CHECKING, Any

from lineage.analysis import limits
from lineage.analysis.evaluator import leaks, native
from lineage.analysis.evaluator.calls import is_declined
from lineage.analysis.evaluator.models import Model
from lineage.analysis.evaluator.values import (
    DEAD,
    Activation,
    Class,
    Descriptor,
    Env,
    Function,
    Generator,
    Instance,
    OneOf,
    Partial,
    Raised,
    Shallow,
    is_many,
    is_vague,
    unwrapped,
)
from lineage.analysis.languages.python import classes, statements, strings
from lineage.analysis.languages.python.expressions import evaluate
from lineage.analysis.report import Cause
from lineage.analysis.unknown import Unknown

if TYPE_CHECKING:
    from lineage.analysis.languages.python.interpreter import Interpreter

_OPTION_DEPTH = 4  # an alternative may stand as deep as `connection_options={"paths": [here]}`
_SAME_AGAIN = frozenset({
    "casefold", "decode", "encode", "endswith", "get", "lower", "lstrip", "removeprefix", "removesuffix", "replace",
    "rsplit", "rstrip", "split", "startswith", "strip", "title", "upper",
})  # fmt: skip
"""Methods that give the same result whenever they are asked the same."""
_WRITING = re.compile("(?i)write|save|sql|insert|sink|put_|upload|copy|to_(csv|json|parquet)|execut")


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
        own = function.function
        return call(run, Shallow(own) if type(own) is FunctionType else own, args, kwargs)
    if kind is Instance:
        return call(run, run.special(function, "__call__") or run.unknown_of(function), args, kwargs)
    if kind is Unknown:
        return _call_unknown(run, function, args, kwargs)
    if kind is native.Pure:
        return run.branches.each(lambda a, k: native.call(run, function, a, k), args, kwargs, depth=2)
    if isinstance(function, type):
        if issubclass(function, BaseException):
            return _error(function, args)
        made = run.importer.constructors.get(function)
        return call(
            run,
            Shallow(made, 1) if made else native.Pure(run, function) if native.is_safe(function) else None,
            args,
            kwargs,
        )
    if not callable(function):
        return run.unmodelled(
            "a call", (function, args, kwargs), run.unknown("the job calls something that is not a function")
        )
    owner = getattr(function, "__self__", function)
    depth = function.depth if kind is Shallow else _OPTION_DEPTH
    if isinstance(owner, Model):
        depth = 0 if owner.takes_alternatives else 1 if owner.is_of_python else depth
    if not depth:
        return _call_model(run, function, False, args, kwargs)
    return run.branches.each(partial(_call_model, run, function, depth > 1), args, kwargs, depth=depth)


def _call_model(run: Interpreter, function: Any, unwrap: bool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if unwrap:
        args, kwargs = tuple(map(_plain, args)), {name: _plain(value) for name, value in kwargs.items()}
    try:
        result = function(*args, **kwargs)
    except (Raised, MemoryError, RecursionError):
        raise
    except Exception as error:
        owner = getattr(function, "__self__", function)
        name = getattr(function, "__name__", None) or (owner.describe() if isinstance(owner, Model) else "a call")
        if is_declined(run, error, function, args, kwargs):
            why = next(run.unknowns((args, kwargs)), None) or run.unknown(f"this use of `{name}` is not modelled")
        else:
            why = run.workspace.fault(error, run.span)
        return run.unmodelled(name, (owner, args, kwargs), why)
    run.doubts += isinstance(result, Unknown)
    return result


def _error(kind: type[BaseException], args: tuple[Any, ...]) -> BaseException:
    """Whatever its constructor would make of the arguments, only they are kept."""
    error = kind.__new__(kind) if not issubclass(kind, BaseExceptionGroup) else Exception()
    error.args = args
    return error


def _plain(value: Any) -> Any:
    """A member of a string enum is a string to a library, and an instance of a subclass of a model is that model."""
    inner = unwrapped(value)
    return inner if isinstance(inner, str | Model) else value


def _call_unknown(run: Interpreter, function: Unknown, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    name = function.label.rpartition(".")[2]
    leaks.note_change(run, function, (args, kwargs))
    if function.carried and not leaks.may_leak(function):  # such as `series.apply(f)` in a user-defined function
        args = tuple(_applied(run, given, function) if type(given) is Function else given for given in args)
    if name == "strftime" and args and isinstance(args[0], str):
        return strings.dated(run, function, args[0])
    if name in _SAME_AGAIN and not kwargs and all(value is None or isinstance(value, str | int) for value in args):
        if ("call", args) not in function.derived:
            function.derived["call", args] = _unknown_result(run, function, args, kwargs)
        return function.derived["call", args]
    return _unknown_result(run, function, args, kwargs)


def _applied(run: Interpreter, function: Function, data: Unknown) -> Any:
    try:
        return run.branches.fork([({}, lambda: call(run, function, (data.like(label="value"),), {}))])
    except Raised:
        return None


def _unknown_result(run: Interpreter, function: Unknown, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Unknown:
    textual = function.label.rpartition(".")[2] in _SAME_AGAIN - {"get"}  # `path.startswith("s3://")` reads nothing
    may_leak = leaks.may_leak(function)
    if (place := leaks.place_of(run, function, args, kwargs)) != function.place:
        if function.owner and function.label.endswith(".connect"):
            function.owner.place = place
        function = function.like(label=function.label)
        function.place = place
    textual = textual and not (function.library and run.data_in((args, kwargs)))
    result = function.like() if textual else run.unmodelled(function.label, (args, kwargs), function, may_leak)
    if function.cause is Cause.RUNTIME and function.label.endswith((".json", ".read")):
        result.library = ""  # the content of an answer is a plain value
    if function.label.endswith((".get", ".setdefault")):
        result.owner = function.owner
    if textual:
        result.carried = run.carried((function, args, kwargs))
    if function.label.rpartition(".")[2] in ("get", "getenv") and args and isinstance(args[0], str):
        result.label = str(args[0])
    elif function.cause is not Cause.CODE:
        result.label = function.label.rpartition(".")[0] or function.label
    return result


def _invoke(run: Interpreter, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    names = _arguments(run, function, args, kwargs)

    def start(on_yield: Callable[[Any], None] | None = None) -> Any:
        env = function.closure.inner(dict(names))
        env.function, env.on_yield = function, on_yield
        return _run_body(run, function, env)

    return Generator(start) if _is_generator(function.node) else start()


def may_write(function: Function, depth: int = 2) -> bool:
    """A guess from its text, for a function that is handed to code which we cannot follow."""
    for node in ast.walk(function.node):
        if isinstance(node, ast.Attribute) and _WRITING.search(node.attr):
            return True
        called = function.closure.get(node.id) if depth and isinstance(node, ast.Name) else None
        if type(called) is Function and may_write(called, depth - 1):
            return True
    return False


def _run_body(run: Interpreter, function: Function, env: Env) -> Any:
    if len(run.active) >= limits.CALL_DEPTH:
        why = run.unknown(f"calls nest deeper than the limit of {limits.CALL_DEPTH}", Cause.LIMIT)
        run.workspace.gap(why)
        return why.like(carried=run.carried(env.names))
    activation = Activation(function.node, dict(env.names), (run.branches.depth, run.branches.assumed))
    if run.branches.is_undecided and _recurs_in_vain(run, activation):
        return run.unknown_of(env.names, list(run.branches.assumed)[-1:])
    body = function.node.body
    caller = run.span, run.whole_span, run.env
    run.active.append(activation)
    try:
        if not isinstance(body, list):
            return evaluate(body, env)
        end = run.branches.region(env.parked, "return", lambda: statements.execute(body, env))
        if end is DEAD:
            raise Raised(run.unknown("a function never returns"))
        return end and end.value
    finally:
        for state in env.parked:
            run.heap.release(state.snapshot)
        run.active.pop()
        run.span, run.whole_span, run.env = caller


def _recurs_in_vain(run: Interpreter, call: Activation) -> bool:
    """Whether a function calls itself on an undecided way, with nothing known that would ever end that."""
    earlier = [before for before in run.active if before.node is call.node]
    if not earlier or earlier[-1].way == call.way:
        return False
    changed = [
        (value, old) for name, value in call.arguments.items() if value is not (old := earlier[-1].arguments[name])
    ]
    if any(all(is_vague(value) or type(value) is OneOf for value in pair) for pair in changed):
        return True
    progress = any(not isinstance(value, Model) and value != old for value, old in changed)
    if progress and len(earlier) >= limits.UNDECIDED_ROUNDS:
        reason = f"a function calls itself on undecided ways past the limit of {limits.UNDECIDED_ROUNDS} times"
        run.workspace.gap(run.unknown(reason, Cause.LIMIT))
    return len(earlier) >= (limits.UNDECIDED_ROUNDS if progress else limits.UNDECIDED_RECURSION)


def _arguments(run: Interpreter, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """The parameters' values. One that is not given is unknown: it may be behind a `*` or `**` that is."""
    signature = function.node.args
    positional = [parameter.arg for parameter in (*signature.posonlyargs, *signature.args)]
    names = dict(zip(positional, args, strict=False))
    named = [*positional, *(parameter.arg for parameter in signature.kwonlyargs)]
    others: dict[str, Any] = {}
    for name, value in kwargs.items():
        (names if name in named[len(signature.posonlyargs) :] else others)[name] = value
    if len(names) < len(named):
        hidden = [*filter(is_vague, others), *filter(is_many, args[-1:])]
        for name in (name for name in named if name not in names):
            if name in function.defaults and not hidden:
                names[name] = function.defaults[name]
            else:
                why = run.unknown_of(hidden) if hidden else run.unknown(f"the parameter `{name}` is not given")
                names[name] = why.like(label=name)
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
