"""Iterating over collections, and making new ones, where some items may not be there."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from lineage.analysis import limits
from lineage.analysis.evaluator import native
from lineage.analysis.evaluator.heap import Version, common, identity, united
from lineage.analysis.evaluator.models import Model
from lineage.analysis.evaluator.values import (
    MISSING,
    Class,
    Generator,
    Handler,
    Instance,
    OneOf,
    Option,
    Raised,
    Stream,
    is_many,
    is_vague,
    unwrapped,
)
from lineage.analysis.frames.values import Assumptions
from lineage.analysis.report import Cause
from lineage.analysis.unknown import Unknown

if TYPE_CHECKING:
    from lineage.analysis.evaluator.branches import State
    from lineage.analysis.languages.python.interpreter import Interpreter


class _Enough(BaseException):
    """Ends a generator that would go on for ever."""


class Gathering:
    """A collection in the making. An item that is added on an undecided way may not be there."""

    def __init__(self, run: Interpreter, *sources: Any) -> None:
        self._run, self._depth, self._before = run, run.branches.depth, run.branches.assumed
        self._found: list[tuple[Any, Assumptions | None, bool]] = []
        self._uncertain = any(map(run.heap.is_uncertain, sources))

    def __len__(self) -> int:
        return len(self._found)

    def add(self, item: Any) -> None:
        branches = self._run.branches
        branched = branches.depth > self._depth
        self._found.append(
            (item, branches.assumed if branched or branches.assumed is not self._before else None, branched)
        )

    def made(self, kind: Any = list) -> Any:
        """For a dict, the items are pairs."""
        run, now = self._run, self._run.branches.assumed
        try:
            made = run.heap.born(kind(item for item, _, _ in self._found))
        except TypeError:
            return run.unknown_of([item for item, _, _ in self._found])
        doubts: dict[Any, Assumptions] = {}
        certain = []
        for item, when, branched in self._found:
            member = item[0] if kind is dict else item
            if when is None or not (branched or when.items() - now.items()):
                certain.append(member)
            else:
                key = identity(member)
                doubts[key] = common((doubts.get(key, when), when))
        for key in map(identity, certain) if doubts else ():
            if key in doubts:
                doubts[key] = {}
        vague = kind is not list and isinstance(made, dict | set | frozenset) and any(map(is_vague, made))
        return run.heap.doubt(made, doubts) if doubts or (made and self._uncertain) or vague else made


def items(run: Interpreter, of: Any) -> list[Any]:
    """What iterating gives, as a new list."""
    if type(of) is OneOf:
        lists = [(assumed, items(run, value)) for value, assumed in run.branches.options(of) if value is not None]
        found, doubts = united([(assumed, Version(one, run.heap.doubts(one))) for assumed, one in lists])
        return run.heap.born(found) if doubts is None else run.heap.doubt(run.heap.born(found), doubts)  # type: ignore[no-any-return]
    of = _iterable(run, of)
    if isinstance(of, Generator):
        return _generated(run, of)
    if type(of) is OneOf:
        return items(run, of)
    if not native.is_safe(type(of)) or not isinstance(of, Iterable) or is_vague(of):
        unknown = of if isinstance(of, Unknown) else run.unknown_of(of)
        if "items" not in unknown.derived:
            item = unknown.derived["items"] = unknown.parts.each(unknown) or unknown.like(carried=unknown.carried)
            item.many, item.owner = True, unknown
        return run.heap.doubt(run.heap.born([unknown.derived["items"]]))
    found = run.heap.born(list(islice(of, limits.LOOP_ROUNDS + 1)))
    if len(found) > limits.LOOP_ROUNDS:
        found[-1] = _rest(run)
    elif isinstance(of, set | frozenset) and all(isinstance(item, str) for item in found):
        found.sort()
    run.step(len(found) // 10)
    if Unknown in map(type, found) and any(map(is_many, found)):
        return run.heap.doubt(found, run.heap.doubts(of) or {})
    return run.heap.doubt_as(found, of)


def consumed(run: Interpreter, of: Any) -> list[Any]:
    """The same, leaving an iterator empty."""
    found = items(run, of)
    if isinstance(of, Stream):
        run.heap.touch(of)
        of.clear()
    return found


def _iterable(run: Interpreter, of: Any) -> Any:
    if opener := run.special(of, "__iter__"):
        of = run.call(opener)
        if run.special(of, "__next__"):
            return Generator(partial(_step_through, run, run.special(of, "__next__"), StopIteration))
    elif type(of) is Instance and of.primitive is MISSING and (getter := run.special(of, "__getitem__")):
        places = iter(range(limits.STEPS))
        return Generator(partial(_step_through, run, lambda: run.call(getter, next(places)), IndexError))
    of = unwrapped(of)
    if isinstance(of, Class) and "__iter__" in of.meta:
        return of.meta["__iter__"]()
    if isinstance(of, Model) and (listed := run.call(of.on_iterate)) is not MISSING:
        return listed
    return of.rest if isinstance(of, Generator) and of.rest is not None else of


def _step_through(run: Interpreter, step: Any, end: type[Exception], take: Callable[[Any], None]) -> None:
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
        if run.branches.assumed != assumed or isinstance(item, Unknown):
            run.branches.fork([({}, partial(take, item)), ({}, lambda: None)])
            return
        take(item)


def until(run: Interpreter, function: Any, sentinel: Any) -> Generator:
    """`iter` with two arguments."""

    def step() -> Any:
        item = run.call(function)
        if run.operate("==", item, sentinel) is True:
            raise Raised(StopIteration())
        return item

    return Generator(partial(_step_through, run, step, StopIteration))


def _generated(run: Interpreter, generator: Generator) -> list[Any]:
    found = Gathering(run)

    def take(item: Any) -> None:
        found.add(item)
        if len(found) >= limits.LOOP_ROUNDS:
            found.add(_rest(run))
            raise _Enough

    with suppress(_Enough):
        generator.drive(take)
    return items(run, found.made())


def _rest(run: Interpreter) -> Unknown:
    """Whoever takes only the first items, as from `itertools.count`, loses nothing, so this alone is no gap."""
    return run.unknown(f"a sequence is longer than the limit of {limits.LOOP_ROUNDS:,} items", Cause.LIMIT, many=True)


def over_limit(run: Interpreter) -> None:
    run.workspace.gap(run.unknown(f"a loop goes on past the limit of {limits.LOOP_ROUNDS:,} rounds", Cause.LIMIT))


def perhaps(
    run: Interpreter,
    among: Any,
    item: Any,
    present: Callable[[], Any],
    absent: Callable[[], Any] = lambda: None,
    parked: list[State] | None = None,
) -> Any:
    """Does one thing where a container has an item, and another where it turns out not to."""
    when = run.heap.presence(among, item)
    if when is None:
        return present()
    return run.branches.fork([(when, present), ({}, absent)], parked) if run.branches.allows(when) else absent()


def for_each(run: Interpreter, found: list[Any], body: Callable[[Any], Any]) -> None:
    """`found` is what `items` gave."""
    for item in found:
        run.step()
        perhaps(run, found, item, partial(body, item))


def mapped(run: Interpreter, of: Any, function: Callable[[Any], Any], kind: Any = Stream) -> Any:
    found = items(run, of)
    made = Gathering(run, found)
    for_each(run, found, lambda item: made.add(function(item)))
    return made.made(kind)


def selected(run: Interpreter, of: Any, test: Callable[[Any], Any], kind: Any = Stream) -> Any:
    found = items(run, of)
    made = Gathering(run, found)
    for_each(run, found, lambda item: run.branches.decide(run.truth(test(item)), partial(made.add, item), lambda: None))
    return made.made(kind)


def chained(run: Interpreter, lists: Sequence[Sequence[Any]], kind: Any = list) -> Any:
    """Of lists that `items` gave."""
    if sum(map(len, lists)) > limits.VALUE_SIZE:
        return native.too_large(run)
    try:
        made = run.heap.born(kind(item for found in lists for item in found))
    except TypeError:
        return run.unknown_of(lists)
    uncertain = [doubts for found in lists if (doubts := run.heap.doubts(found)) is not None]
    if not uncertain or not made:
        return made
    doubts = {key: when for own in uncertain for key, when in own.items()}
    for found in lists:  # an item that stands twice is there if either is
        for key in doubts.keys() & map(identity, found):
            doubts[key] = common((doubts[key], (run.heap.doubts(found) or {}).get(key, {})))
    return run.heap.doubt(made, doubts)


def zipped(run: Interpreter, lists: Sequence[list[Any]]) -> Any:
    """Past an item that may not be there, the items are paired as if it were; past an open end, with that end."""
    closed = [len(found) for found in lists if not (found and is_many(found[-1]))]
    made = Gathering(run, *lists)
    for at in range(min(closed) if closed else max(map(len, lists), default=0)):
        row = tuple(found[min(at, len(found) - 1)] for found in lists)
        unsure = (pair for pair in zip(lists, row, strict=True) if run.heap.presence(*pair) is not None)
        among, doubtful = next(unsure, ([], None))
        one_each = tuple(item.like() if is_many(item) and closed else item for item in row)
        perhaps(run, among, doubtful, partial(made.add, one_each))
    return made.made(Stream)


def positions(run: Interpreter, found: list[Any]) -> Iterator[Any]:
    """The index of each item, which is not known at or after one that stands for any number."""
    known = True
    for at, item in enumerate(found):
        known = known and run.heap.presence(found, item) != {}
        yield at if known else undecided_size(run, found).like(label="index", carried=())


def ordered(run: Interpreter, of: Any, key: Any, reverse: Any) -> list[Any]:
    """`sorted`. Where the order is not known, any item may be at any place."""
    found = items(run, of)
    keys = [run.call(key, item) for item in found] if key else found
    try:
        if len(found) > 1 and any(type(k) is OneOf or (not isinstance(k, str) and any(run.unknowns(k))) for k in keys):
            raise TypeError
        order = sorted(range(len(found)), key=keys.__getitem__, reverse=reverse is True)
    except TypeError:
        return found if any(map(is_many, found)) else run.heap.doubt(found)
    return run.heap.doubt_as(run.heap.born([found[at] for at in order]), found)


def length(run: Interpreter, of: Any) -> Any:
    if method := run.special(of, "__len__"):
        return run.call(method)
    of = unwrapped(of)
    if isinstance(of, Unknown):
        return of.derived.setdefault("length", of.like(carried=()))  # a count names no column
    found = of if isinstance(of, Sized) and not is_vague(of) else items(run, of)
    return undecided_size(run, found).like(carried=()) if is_open(run, found) else len(found)


def is_open(run: Interpreter, container: Any) -> bool:
    """Whether it is in doubt what a container holds."""
    if run.heap.is_uncertain(container):
        return True
    listed = isinstance(container, list | tuple) or (isinstance(container, dict | set) and len(container) < 100)
    return listed and Unknown in map(type, container) and any(map(is_many, container))


def undecided_size(run: Interpreter, container: Any) -> Unknown:
    choices = (choice for when in (run.heap.doubts(container) or {}).values() for choice in when)
    reasons = chain(filter(is_many, container), run.unknowns(container), choices)
    if why := next((reason for reason in reasons if isinstance(reason, Unknown)), None):
        return why.like(carried=why.carried)
    return run.unknown("a collection is filled on a branch that is not decided", Cause.RUNTIME)


def at_index(run: Interpreter, found: Sequence[Any], among: Any, index: int, beyond: Any = MISSING) -> Any:
    """The item at an index from the front, of a container that is open. `beyond` is for one that is too short."""
    options, certain = [], 0
    for at, item in enumerate(found):
        when = run.heap.presence(among, item)
        if when is not None and not run.branches.allows(when):
            continue
        if at >= index or is_many(item):
            options.append(Option(item.like() if is_many(item) else item, when or {}))
        certain += when is None
        if certain > index:
            break
    else:
        options += [] if beyond is MISSING else [Option(beyond, {})]
    if not options or len(options) > limits.ALTERNATIVES:
        return run.unknown_of(undecided_size(run, found), found)
    choice = object()
    return run.branches.join(Option(value, {**when, choice: way}) for way, (value, when) in enumerate(options))


def stream(run: Interpreter, of: Any) -> Any:
    """What `iter` gives."""
    if isinstance(of, Generator):
        of.rest = chained(run, [items(run, of)], Stream) if of.rest is None else of.rest
        return of.rest
    return of if isinstance(of, Stream) else chained(run, [items(run, of)], Stream)


def advance(run: Interpreter, iterator: Any, default: Any = MISSING) -> Any:
    """`next`."""
    if method := run.special(iterator, "__next__"):
        return run.call(method)
    if isinstance(iterator, Model) and (line := run.attribute(iterator, "readline", None)):
        return run.call(line)
    rest = stream(run, iterator)
    if not rest:
        return run.fail(StopIteration()) if default is MISSING else default
    found = at_index(run, rest, rest, 0, default) if is_open(run, rest) else rest[0]
    if not is_many(rest[0]):
        run.heap.touch(rest)
        del rest[0]
    return found
