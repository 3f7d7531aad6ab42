"""Runs the `match` statement."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from lineage.analysis.evaluator import OneOf, unwrapped
from lineage.analysis.evaluator.values import Exit
from lineage.analysis.languages.python import classes
from lineage.analysis.languages.python.expressions import branch, evaluate
from lineage.analysis.languages.python.try_and_with import Execute
from lineage.analysis.languages.python.values import Env
from lineage.analysis.text import rests_on
from lineage.analysis.unknown import Unknown


def match(execute: Execute, node: ast.Match, env: Env) -> Exit | None:
    run = env.run

    def cases(subject: Any, remaining: Sequence[ast.match_case]) -> Any:
        if not remaining:
            return None
        case, others = remaining[0], partial(cases, subject, remaining[1:])
        body: Any = partial(execute, case.body, env)
        chosen = partial(branch, case.guard, env, body, others) if case.guard else body
        return run.branches.decide(_matches(case.pattern, subject, env), chosen, others, env.parked)

    subject, outer = evaluate(node.subject, env), run.chosen_by
    run.chosen_by = outer | rests_on(subject)
    try:
        if type(subject) is not OneOf:
            end: Exit | None = cases(subject, node.cases)
        else:
            options = run.branches.options(subject)
            arms = ((assumed, partial(cases, value, node.cases)) for value, assumed in options)
            end = run.branches.fork(arms, env.parked)
    finally:
        run.chosen_by = outer
    return end


def _matches(pattern: ast.pattern, subject: Any, env: Env) -> Any:
    """A truth. The pattern's names are bound on the way."""
    run, value = env.run, unwrapped(subject)
    match pattern:
        case ast.MatchValue():
            return run.truth(run.operate("==", subject, evaluate(pattern.value, env)))
        case ast.MatchSingleton():
            return run.operate("is", subject, pattern.value)
        case ast.MatchAs() | ast.MatchStar():
            if pattern.name:
                env.set(pattern.name, subject)
            return _matches(inner, subject, env) if (inner := getattr(pattern, "pattern", None)) else True
        case ast.MatchOr():
            return _first_not(False, (_matches(option, subject, env) for option in pattern.patterns))
        case ast.MatchSequence():
            return _sequence(pattern.patterns, value, env)
        case ast.MatchMapping() if isinstance(value, dict | Unknown):
            keys = [evaluate(key, env) for key in pattern.keys]
            if isinstance(value, dict) and not all(key in value for key in keys):
                return False
            if pattern.rest:
                rest = {k: v for k, v in value.items() if k not in keys} if isinstance(value, dict) else value
                env.set(pattern.rest, rest)
            may_match = value.like() if isinstance(value, Unknown) else True
            return _all(pattern.patterns, [run.item(value, key) for key in keys], env, may_match)
        case ast.MatchClass():
            kind = evaluate(pattern.cls, env)
            if (belongs := classes.is_instance(run, subject, kind)) is False:
                return False
            names = () if isinstance(kind, type) else run.items(run.attribute(kind, "__match_args__", ()))
            fields = [subject] if isinstance(kind, type) else [run.attribute(subject, name) for name in names]
            parts = [*fields[: len(pattern.patterns)], *(run.attribute(subject, name) for name in pattern.kwd_attrs)]
            return _all([*pattern.patterns, *pattern.kwd_patterns], parts, env, belongs)
    return False


def _sequence(patterns: Sequence[ast.pattern], value: Any, env: Env) -> Any:
    if isinstance(value, Unknown):
        return _all(patterns, [value.like() for _ in patterns], env, value.like())
    if not isinstance(value, list | tuple):
        return False
    parts: list[Any] = list(value)
    star = next((index for index, pattern in enumerate(patterns) if isinstance(pattern, ast.MatchStar)), None)
    if star is not None and len(parts) >= len(patterns) - 1:
        end = len(parts) - (len(patterns) - star - 1)
        parts = [*parts[:star], parts[star:end], *parts[end:]]
    return len(parts) == len(patterns) and _all(patterns, parts, env, True)


def _all(patterns: Sequence[ast.pattern], parts: Sequence[Any], env: Env, so_far: Any) -> Any:
    return _first_not(True, (so_far, *(_matches(p, part, env) for p, part in zip(patterns, parts, strict=False))))


def _first_not(neutral: bool, answers: Iterable[Any]) -> Any:
    """`all` or `any` of truths."""
    undecided: Any = neutral
    for answer in answers:
        if answer is (not neutral):
            return answer
        if answer is not neutral:
            undecided = answer if undecided is neutral or not isinstance(answer, Unknown) else answer.like()
    return undecided
