"""Runs `try` and `with` statements. A handler is also read where the body only might raise."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from lineage.analysis.evaluator import Model, Raised
from lineage.analysis.evaluator.branches import Arm, BranchState
from lineage.analysis.evaluator.values import ALL_EXITED, Exit, Handler
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.languages.python import classes
from lineage.analysis.languages.python.expressions import assign, at, evaluate
from lineage.analysis.languages.python.values import Env

Execute = Callable[[Sequence[ast.stmt], Env], Exit | None]
_SHORT_TRY = 3
_UNLIKELY = (ImportError, ModuleNotFoundError, KeyboardInterrupt, NameError, SystemExit)
"""Errors that are seen where they happen, or that no run is expected to meet."""


def attempt(execute: Execute, node: ast.Try | ast.TryStar, env: Env) -> Exit | None:
    mark = len(env.parked)
    try:
        end = _guarded(execute, node, env) if node.handlers else execute(node.body, env)
    except Raised:
        if last := execute(node.finalbody, env):
            return last
        raise
    if node.finalbody and (states := env.parked[mark:]):  # it runs on each way out
        del env.parked[mark:]
        branches = env.run.branches
        start = branches.here(None)
        for state in states:
            branches.resume([state])
            branches.fork([({}, partial(_leave, execute, node, env, state.value))], env.parked)
        branches.resume([start])
    return end if end is ALL_EXITED else _leave(execute, node, env, end)


def _leave(execute: Execute, node: ast.Try | ast.TryStar, env: Env, end: Exit | None) -> Exit | None:
    return execute(node.finalbody, env) or end


def _guarded(execute: Execute, node: ast.Try | ast.TryStar, env: Env) -> Exit | None:
    """A handler runs where the body raises. Where the body only might, it runs too, as another way through."""
    run, branches = env.run, env.run.branches
    depth = len(run.active) if len(node.body) <= _SHORT_TRY else None
    clauses = [(clause, evaluate(clause.type, env) if clause.type else BaseException) for clause in node.handlers]

    caught: list[BranchState] = []

    def clause_of(error: Any) -> ast.ExceptHandler | None:
        return next((clause for clause, kinds in clauses if classes.is_instance(run, error, kinds) is not False), None)

    def handle(clause: ast.ExceptHandler, error: Any) -> Exit | None:
        if clause.name:
            env.set(clause.name, error)
        run.handling.append(error)
        try:
            return execute(clause.body, env)
        finally:
            run.handling.pop()

    def handle_waiting(clause: ast.ExceptHandler, states: list[BranchState]) -> Exit | None:
        return handle(clause, branches.resume(states))

    def handle_any(clause: ast.ExceptHandler, error: Any, bound: dict[str, Any]) -> Exit | None:
        for name, value in bound.items():  # the body may have got far enough to bind these
            env.set(name, value)
        return handle(clause, error)

    before, risks, in_body = branches.here(None), run.possible_errors + run.workspace.risks, True
    try:
        try:
            with run.catching(*(Handler(kinds, _swallows(clause), depth, caught) for clause, kinds in clauses[::-1])):
                end = execute(node.body, env)
            risky, in_body = risks != run.possible_errors + run.workspace.risks, False
            end = end or execute(node.orelse, env)
        except Raised as raised:
            own = clause_of(raised.value) if in_body else None
            if not caught and not own:
                raise
            if not caught and own:
                return handle(own, raised.value)
            (caught.append if own else branches.divert)(branches.here(raised.value))
            end, risky = ALL_EXITED, False
        if not risky and not caught:
            return end
        changed = before.snapshot.changed.get(id(env.names))
        bound = {name: env.names[name] for name in env.names.keys() - changed[1].content.keys()} if changed else {}
        passed = branches.here(end)
        run.heap.restore(before.snapshot)
        branches.assumed = before.assumed
    finally:
        run.heap.release(before.snapshot)
    at(node.handlers[0].type or node.handlers[0].body[0], env)
    error = run.unknown("it is an error that may happen in a run", GapCode.RUN_VALUE, label="error")
    arms: list[Arm] = []
    for index, (clause, kinds) in enumerate(clauses):
        states = [state for state in caught if clause_of(state.value) is clause]
        if states:
            arms.append(({}, partial(handle_waiting, clause, [_assuming(state, error, index) for state in states])))
        if risky and not _is_unlikely(kinds):
            arms.append(({error: index}, partial(handle_any, clause, error, bound)))
    return _rejoin(arms, _assuming(passed, error, -1) if arms else passed, env)


def _assuming(state: BranchState, choice: object, way: int) -> BranchState:
    return state._replace(assumed={**state.assumed, choice: way})


def _is_unlikely(kinds: Any) -> bool:
    return all(any(kind is known for known in _UNLIKELY) for kind in (kinds if type(kinds) is tuple else (kinds,)))


def _rejoin(arms: list[Arm], passed: BranchState, env: Env) -> Exit | None:
    branches = env.run.branches
    if passed.value is ALL_EXITED:
        env.run.heap.release(passed.snapshot)
    elif passed.value:
        env.parked.append(passed)
    try:
        end: Exit | None = branches.fork(arms, env.parked, [] if passed.value else [passed])
    except Raised as raised:
        if passed.value is ALL_EXITED and not branches.is_undecided:
            raise
        branches.divert(branches.here(raised.value))
        end = ALL_EXITED
    if end is ALL_EXITED and env.parked and env.parked[-1] is passed:  # only the body's own exit is left
        end = branches.resume([env.parked.pop()])
    return end


def _swallows(clause: ast.ExceptHandler) -> bool:
    last = clause.body[-1]
    called = last.value.func if isinstance(last, ast.Expr) and isinstance(last.value, ast.Call) else None
    return not (isinstance(last, ast.Raise) or (called and ast.unparse(called).endswith("exit")))


def _may_swallow(closer: Any) -> bool:
    """Whether an `__exit__` ever returns something true."""
    returned = (node.value for node in ast.walk(closer.function.node) if isinstance(node, ast.Return))
    return any(value and not (isinstance(value, ast.Constant) and not value.value) for value in returned)


def enter(execute: Execute, node: ast.With | ast.AsyncWith, env: Env, index: int = 0) -> Exit | None:
    if index == len(node.items):
        return execute(node.body, env)
    run, item = env.run, node.items[index]
    depth, ends, kind = run.branches.depth, [], "a" * isinstance(node, ast.AsyncWith)

    def body(value: Any) -> None:
        if item.optional_vars:
            assign(item.optional_vars, value, env)
        ends.append(enter(execute, node, env, index + 1))
        if ends[-1] not in (None, ALL_EXITED) and run.branches.depth > depth:
            env.parked.append(run.branches.here(ends.pop()))
            ends.append(ALL_EXITED)

    def within(manager: Any) -> None:
        if isinstance(manager, Model):
            manager.on_with(body)
        elif (opener := run.special(manager, f"__{kind}enter__")) and (
            closer := run.special(manager, f"__{kind}exit__")
        ):
            try:
                with run.catching(*([Handler(Exception)] if _may_swallow(closer) else [])):
                    body(run.call(opener))
            except Raised as raised:
                if run.truth(run.call(closer, classes.type_of(run, raised.value), raised.value, None)) is not True:
                    raise
            else:
                run.call(closer, None, None, None)
        else:
            body(manager)

    manager = evaluate(item.context_expr, env)
    at(item.context_expr, env)
    run.branches.each(within, manager)
    return ends[-1] if ends and None not in ends else None
