"""Implements iteration: what iterating over a value gives, and `iter`, `next` and `len`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sized
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from lineage.analysis import limits
from lineage.analysis.evaluator import hinted, iteration, native, origins
from lineage.analysis.evaluator.heap import Version, united
from lineage.analysis.evaluator.models import Model
from lineage.analysis.evaluator.values import (
    MISSING,
    Generator,
    Handler,
    JobClass,
    JobObject,
    ListIterator,
    OneOf,
    Raised,
    is_many,
    is_unresolved,
    unwrapped,
)
from lineage.analysis.frames.collected import counted
from lineage.analysis.frames.values import Value
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.unknown import Unknown

if TYPE_CHECKING:
    from lineage.analysis.evaluator.interpreter import BaseInterpreter


class _Enough(BaseException):
    """Ends a generator that would go on for ever."""


def items(run: BaseInterpreter, of: Any) -> list[Any]:
    """What iterating gives, as a new list."""
    if type(of) is OneOf:
        lists = [(assumed, items(run, value)) for value, assumed in run.branches.options(of) if value is not None]
        found, optional = united([(assumed, Version(one, run.heap.optional_items(one))) for assumed, one in lists])
        made: list[Any] = run.new_collection(found)
        return made if optional is None else run.heap.mark_uncertain(made, optional)
    of = _iterable(run, of)
    if isinstance(of, Generator):
        return _generated(run, of)
    if type(of) is OneOf:
        return items(run, of)
    if not native.is_safe(type(of)) or not isinstance(of, Iterable) or is_unresolved(of):
        unknown = of if isinstance(of, Unknown) else run.unknown_of(of)
        if (cells := unknown.parts.cells(unknown)) is not None:
            return run.new_collection([*map(run.hinted, cells)])
        if "items" not in unknown.derived:
            item = unknown.parts.each(unknown) or unknown.settings.each(unknown)
            item = unknown.derived["items"] = item or unknown.like(carried=unknown.carried)
            item.many, item.owner = True, unknown
        if rows := hinted.in_place_of(run, unknown.derived["items"]):
            return run.new_collection(rows)
        return run.uncertain_collection([unknown.derived["items"]])
    found = run.new_collection(list(islice(of, limits.ITEMS + 1)))
    if len(found) == 1 and run.is_uncertain(of) and (rows := hinted.in_place_of(run, found[0])):
        return run.new_collection(rows)
    if len(found) > limits.ITEMS:
        found[limits.LOOP_ROUNDS :] = [_rest(run, limits.ITEMS)]
    elif isinstance(of, set | frozenset) and all(isinstance(item, str) for item in found):
        found.sort()
    run.step(len(found) // 10)
    if Unknown in map(type, found) and any(map(is_many, found)):
        return run.heap.mark_uncertain(found, run.heap.optional_items(of) or {})
    return run.heap.copy_uncertainty(found, of)


def _iterable(run: BaseInterpreter, of: Any) -> Any:
    if opener := run.special(of, "__iter__"):
        of = run.call(opener)
        if run.special(of, "__next__"):
            return Generator(partial(_step_through, run, run.special(of, "__next__"), StopIteration))
    elif isinstance(of, JobObject) and of.primitive is MISSING and (getter := run.special(of, "__getitem__")):
        places = iter(range(limits.STEPS))
        return Generator(partial(_step_through, run, lambda: run.call(getter, next(places)), IndexError))
    of = unwrapped(of)
    if isinstance(of, JobClass) and "__iter__" in of.meta:
        return of.meta["__iter__"]()
    if isinstance(of, Model) and (listed := run.call(of.on_iterate)) is not MISSING:
        return listed
    return of.rest if isinstance(of, Generator) and of.rest is not None else of


def _step_through(run: BaseInterpreter, step: Any, end: type[Exception], take: Callable[[Any], None]) -> None:
    """Calls a function until it raises. Once it is not known whether it does, one more item stands for the rest."""
    while True:
        assumed = run.branches.assumed
        try:
            with run.catching(Handler(end)):
                item = run.call(step)
        except Raised as raised:
            if isinstance(unwrapped(raised.value), end):
                return
            raise
        if isinstance(item, Model) and item.on_none():
            iteration.for_each(run, run.uncertain_collection([item]), take)
            return
        if run.branches.assumed != assumed or isinstance(item, Unknown):
            run.branches.fork([({}, partial(take, item)), ({}, lambda: None)])
            return
        take(item)


def until(run: BaseInterpreter, function: Any, sentinel: Any) -> Generator:
    """`iter` with two arguments."""

    def step() -> Any:
        item = run.call(function)
        if run.operate("==", item, sentinel) is True:
            raise Raised(StopIteration())
        return item

    return Generator(partial(_step_through, run, step, StopIteration))


def _generated(run: BaseInterpreter, generator: Generator) -> list[Any]:
    found = iteration.Builder(run)

    def take(item: Any) -> None:
        found.add(item)
        if len(found) >= generator.limit:
            found.add(_rest(run, generator.limit))
            raise _Enough

    with suppress(_Enough):
        generator.drive(take)
    return items(run, found.build())


def _rest(run: BaseInterpreter, limit: int) -> Unknown:
    """Whoever takes only the first items, as from `itertools.count`, loses nothing, so this alone is no gap."""
    reason = f"a sequence is longer than the limit of {limit:,} items"
    return run.unknown(reason, GapCode.ANALYSIS_LIMIT, many=True)


def length(run: BaseInterpreter, of: Any) -> Any:
    if method := run.special(of, "__len__"):
        return run.call(method)
    of = unwrapped(of)
    if isinstance(of, Model) and (own := of.on_length()) is not MISSING:
        return own
    if isinstance(of, Unknown):  # a count of rows names no column, and the length of one value is a calculation
        data = run.data_in(of)
        is_one_value = all(isinstance(item, Value) for item in data)
        return of.derived.setdefault("length", of.like(carried=data if is_one_value else (counted(data),)))
    if isinstance(of, str) and run.data_in(of):
        return run.unknown_of(of)
    found = of if isinstance(of, Sized) and not is_unresolved(of) else items(run, of)
    if not iteration.is_open(run, found):
        return len(found)
    return iteration.undecided_size(run, found).like(carried=origins.count(run, found))


def stream(run: BaseInterpreter, of: Any) -> Any:
    """What `iter` gives."""
    if isinstance(of, Generator):
        of.rest = iteration.chained(run, [items(run, of)], ListIterator) if of.rest is None else of.rest
        return of.rest
    return of if isinstance(of, ListIterator) else iteration.chained(run, [items(run, of)], ListIterator)


def advance(run: BaseInterpreter, iterator: Any, default: Any = MISSING) -> Any:
    """`next`."""
    if method := run.special(iterator, "__next__"):
        return run.call(method)
    if isinstance(iterator, Model) and (line := run.attribute(iterator, "readline", None)):
        return run.call(line)
    rest = stream(run, iterator)
    if not rest:
        return run.fail(StopIteration()) if default is MISSING else default
    found = iteration.at_index(run, rest, rest, 0, default) if iteration.is_open(run, rest) else rest[0]
    if not iteration.stands_for_many(run, rest, rest[0]):
        run.will_change(rest)
        del rest[0]
    return found
