"""Loops, `try` and `with`."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from lineage.analysis import limits
from lineage.analysis.python import classes, containers
from lineage.analysis.python.branches import Arm, State
from lineage.analysis.python.expressions import assign, at, evaluate
from lineage.analysis.python.models import Model
from lineage.analysis.python.values import BREAK, DEAD, Env, Exit, Generator, Handler, OneOf, Raised
from lineage.analysis.report import Cause
from lineage.analysis.unknown import Unknown

Execute = Callable[[Sequence[ast.stmt], Env], Exit | None]
_SHORT_TRY = 3


class _Left(BaseException):
    """Unwinds a generator whose loop has been left."""

    def __init__(self, end: Exit) -> None:
        self.end = end


def iterate(execute: Execute, node: ast.For | ast.AsyncFor, env: Env) -> Exit | None:
    run, mark = env.run, len(env.parked)
    iterable = evaluate(node.iter, env)

    def once(item: Any) -> Exit | None:
        assign(node.target, item, env)
        return _round(execute, node.body, env)

    def over(items: list[Any], counts: bool) -> Exit | None:
        for item in items:
            if isinstance(item, Unknown) and item.cause is Cause.LIMIT and item.many:
                at(node.iter, env)
                containers.over_limit(run)
            if end := once(item):
                return end
            if counts and len(env.parked) - mark >= limits.UNDECIDED_ROUNDS:
                break
        return None

    def rounds(iterable: Any) -> Any:
        if isinstance(iterable, Generator) and iterable.rest is None:
            return _drive(iterable, once, env)
        at(node.iter, env)
        items = run.items(iterable)
        if run.heap.is_uncertain(items):  # it may have no round at all
            return run.branches.fork([({}, partial(over, items, False)), ({}, lambda: None)], env.parked)
        return over(items, isinstance(iterable, range))

    if type(iterable) is OneOf:
        arms = [
            (assumed, partial(rounds, value)) for value, assumed in run.branches.options(iterable) if value is not None
        ]
        return _loop(execute, node.orelse, env, lambda: run.branches.fork(arms, env.parked))
    return _loop(execute, node.orelse, env, partial(rounds, iterable))


def repeat(execute: Execute, node: ast.While, env: Env) -> Exit | None:
    run, mark = env.run, len(env.parked)
    patience = 2 if isinstance(node.test, ast.Constant) else limits.UNDECIDED_ROUNDS

    def rounds() -> Any:
        for _ in range(limits.LOOP_ROUNDS):
            test = run.truth(evaluate(node.test, env))
            if test is not True:  # once more at most: a further round would find nothing new
                return run.branches.decide(test, partial(_round, execute, node.body, env), lambda: None, env.parked)
            if end := _round(execute, node.body, env):
                return end
            if len(env.parked) - mark >= patience:
                return DEAD if isinstance(node.test, ast.Constant) else None
        at(node.test, env)
        containers.over_limit(run)
        return None

    return _loop(execute, node.orelse, env, rounds)


def _round(execute: Execute, body: Sequence[ast.stmt], env: Env) -> Exit | None:
    end = env.run.branches.region(env.parked, "continue", partial(execute, body, env))
    return None if end and end.kind == "continue" else end


def _loop(execute: Execute, orelse: Sequence[ast.stmt], env: Env, rounds: Callable[[], Exit | None]) -> Exit | None:
    own: list[Exit] = []  # an exit from the `else` block is not this loop's

    def whole() -> Exit | None:
        if (end := rounds()) is None and (end := execute(orelse, env)) is BREAK:
            own.append(end)
        return end

    end = env.run.branches.region(env.parked, "break", whole)
    return None if end and end.kind == "break" and not (own and end is BREAK) else end


def _drive(generator: Generator, once: Callable[[Any], Exit | None], env: Env) -> Exit | None:
    """Runs a loop's body at each `yield`, so that the generator's effects and the body's keep their order."""
    branches, count = env.run.branches, 0
    depth = branches.depth

    def take(item: Any) -> None:
        nonlocal count
        end, count = once(item), count + 1
        if end and branches.depth == depth:
            raise _Left(end)
        if end and end is not DEAD:
            env.parked.append(branches.here(end))
        if count > limits.LOOP_ROUNDS:
            containers.over_limit(env.run)
            raise _Left(BREAK)

    try:
        generator.drive(take)
    except _Left as left:
        return left.end
    return None


def attempt(execute: Execute, node: ast.Try | ast.TryStar, env: Env) -> Exit | None:
    try:
        end = _guarded(execute, node, env) if node.handlers else execute(node.body, env)
    except Raised:
        if last := execute(node.finalbody, env):
            return last
        raise
    return execute(node.finalbody, env) or end


def _guarded(execute: Execute, node: ast.Try | ast.TryStar, env: Env) -> Exit | None:
    """A handler runs where the body raises. Where the body only might, it runs too, as another way through."""
    run, branches = env.run, env.run.branches
    depth = len(run.active) if len(node.body) <= _SHORT_TRY else None
    clauses = [(clause, evaluate(clause.type, env) if clause.type else BaseException) for clause in node.handlers]

    def handle(clause: ast.ExceptHandler, error: Any, bound: dict[str, Any]) -> Exit | None:
        for name, value in {**bound, clause.name or "": error}.items():
            if name and (value is error or name not in env.names):
                env.set(name, value)
        run.handling.append(error)
        try:
            return execute(clause.body, env)
        finally:
            run.handling.pop()

    before, risks = branches.here(None), run.doubts + run.workspace.risks
    try:
        try:
            with run.catching(*(Handler(kinds, _swallows(clause), depth) for clause, kinds in reversed(clauses))):
                end = execute(node.body, env)
        except Raised as raised:
            for clause, kinds in clauses:
                if classes.is_instance(run, raised.value, kinds) is not False:
                    return handle(clause, raised.value, {})
            raise
        risky = risks != run.doubts + run.workspace.risks
        end = end or execute(node.orelse, env)
        if not risky:
            return end
        bound, passed = dict(env.names), branches.here(end)
        run.heap.restore(before.snapshot)
        branches.assumed = before.assumed
    finally:
        run.heap.release(before.snapshot)
    at(node.handlers[0].type or node.handlers[0].body[0], env)
    error = run.unknown("it is an error that may happen in a run", Cause.RUNTIME, label="error")
    likely = [clause for clause, kinds in clauses if kinds not in (ImportError, ModuleNotFoundError, KeyboardInterrupt)]
    arms: list[Arm] = [({error: index}, partial(handle, clause, error, bound)) for index, clause in enumerate(likely)]
    return _rejoin(arms, passed, env)


def _rejoin(arms: list[Arm], passed: State, env: Env) -> Exit | None:
    branches = env.run.branches
    if passed.value is DEAD:
        env.run.heap.release(passed.snapshot)
    elif passed.value:
        env.parked.append(passed)
    try:
        end: Exit | None = branches.fork(arms, env.parked, [] if passed.value else [passed])
    except Raised:
        end = DEAD
    if end is DEAD and env.parked and env.parked[-1] is passed:  # only the body's own exit is left
        end = branches.resume([env.parked.pop()])
    return end


def _swallows(clause: ast.ExceptHandler) -> bool:
    last = clause.body[-1]
    exits = (
        isinstance(last, ast.Expr)
        and isinstance(last.value, ast.Call)
        and ast.unparse(last.value.func).endswith("exit")
    )
    return not (isinstance(last, ast.Raise) or exits)


def enter(execute: Execute, node: ast.With | ast.AsyncWith, env: Env, index: int = 0) -> Exit | None:
    if index == len(node.items):
        return execute(node.body, env)
    run, item = env.run, node.items[index]
    depth, ends = run.branches.depth, []

    def body(value: Any) -> None:
        if item.optional_vars:
            assign(item.optional_vars, value, env)
        ends.append(enter(execute, node, env, index + 1))
        if ends[-1] not in (None, DEAD) and run.branches.depth > depth:
            env.parked.append(run.branches.here(ends.pop()))
            ends.append(DEAD)

    def within(manager: Any) -> None:
        if isinstance(manager, Model):
            manager.on_with(body)
        elif (opener := run.special(manager, "__enter__")) and (closer := run.special(manager, "__exit__")):
            try:
                body(run.call(opener))
            except Raised as raised:
                if run.truth(run.call(closer, type(raised.value), raised.value, None)) is not True:
                    raise
            else:
                run.call(closer, None, None, None)
        else:
            body(manager)

    manager = evaluate(item.context_expr, env)
    at(item.context_expr, env)
    run.branches.each(within, manager)
    return ends[-1] if ends and None not in ends else None
