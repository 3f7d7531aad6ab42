"""Subscripts and iteration."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

from lineage.analysis import limits
from lineage.analysis.python import native, strings
from lineage.analysis.python.models import Model
from lineage.analysis.python.values import MISSING, Class, Generator, OneOf, Option, Stream, unwrapped
from lineage.analysis.report import Cause
from lineage.analysis.text import Parameters, Text, rests_on
from lineage.analysis.unknown import Unknown, has_hole

if TYPE_CHECKING:
    from lineage.analysis.python.interpreter import Interpreter


class _Enough(BaseException):
    """Ends a generator that would go on for ever."""


def is_vague(key: Any) -> bool:
    return isinstance(key, Unknown) or (isinstance(key, str) and has_hole(key))


def get(run: Interpreter, of: Any, key: Any, default: Any = MISSING) -> Any:
    if type(of) is OneOf or type(key) is OneOf:
        return run.branches.each(lambda of, key: get(run, of, key, default), of, key)
    if method := run.special(of, "__getitem__"):
        return run.call(method, key)
    owner, of, key = of, unwrapped(of), unwrapped(key)
    if isinstance(of, Unknown):
        run.doubts += 1
        if not isinstance(key, str | int):
            return run.unknown_of(of, key)
        return of.derived.setdefault(("item", key), of.like(label=key if isinstance(key, str) else None))
    if isinstance(of, Model):
        found = run.call(of.on_item, key)
        return run.unknown_of(of, key) if found is MISSING else found
    if isinstance(of, Class) and "__getitem__" in of.meta:
        return of.meta["__getitem__"](key)
    if isinstance(of, Class | type):
        return of  # `list[str]`
    try:
        if isinstance(of, dict):
            return _value(run, of, key, default, run.special(owner, "__missing__"))
        if isinstance(of, list | tuple) and isinstance(key, Unknown):
            return any_of(run, key, of)
        if isinstance(of, str):
            return strings.sliced(run, of, key)
        return _element(run, of, key)
    except (KeyError, IndexError) as error:
        return run.fail(error, run.unknown(f"there is no item `{key}`", Cause.UNAVAILABLE, label=str(key)))
    except (TypeError, ValueError):
        return run.unknown_of(of, key.start, key.stop) if isinstance(key, slice) else run.unknown_of(of, key)


def _value(run: Interpreter, of: dict[Any, Any], key: Any, default: Any, on_missing: Any) -> Any:
    if key in of:
        if parameters := rests_on(key):
            run.consulted |= parameters
            _mark_chosen(of[key], parameters, depth=4)
        return of[key]
    if is_vague(key) and not isinstance(of, defaultdict):
        return any_of(run, key, [*of.values(), *([] if default is MISSING else [default])])
    if vague := next((known for known in of if is_vague(known)), None):
        return run.unknown_of(vague, of[vague])
    if default is not MISSING:
        return default
    if on_missing:
        return run.call(on_missing, key)
    run.heap.touch(of)  # a defaultdict adds the key
    return of[key]


def _element(run: Interpreter, of: Any, key: Any) -> Any:
    if not native.is_safe(type(of)):
        return run.unknown_of(of, key)
    if isinstance(of, list | tuple):
        if isinstance(key, slice):
            part = run.heap.born(of[key])
            return run.heap.doubt(part) if run.heap.is_uncertain(of) else part
        passed = of[: key + 1] if key >= 0 else of[key:]
        if several := next((item for item in passed if isinstance(item, Unknown) and item.many), None):
            return several.like()
        return of[key]
    return native.adopted(run, of[key], native.texts_of(run, (of,)))


def any_of(run: Interpreter, key: Any, values: Iterable[Any]) -> Any:
    """A look-up by an unknown key. The same key makes the same choice."""
    values = list(values)
    if not values or len(values) > limits.ALTERNATIVES:
        return run.unknown_of(key, values)
    unknown = key if isinstance(key, Unknown) else run.unknown_of(key)
    choice = unknown.derived.setdefault(("among", len(values)), unknown.like())
    return run.branches.join(Option(value, {choice: index}) for index, value in enumerate(values))


def _mark_chosen(value: Any, parameters: Parameters, depth: int) -> None:
    if isinstance(value, Text):
        value.chosen_by |= parameters
    elif depth and isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            _mark_chosen(item, parameters, depth - 1)


def put(run: Interpreter, of: Any, key: Any, value: Any) -> None:
    """With `MISSING` for `del`."""
    if type(of) is OneOf or type(key) is OneOf:
        run.branches.each(lambda of, key: put(run, of, key, value), of, key)
    elif method := run.special(of, "__delitem__" if value is MISSING else "__setitem__"):
        run.call(method, key, *([] if value is MISSING else [value]))
    elif isinstance(of, Model):
        run.call(of.on_set_item, key, value)
    elif isinstance(of := unwrapped(of), dict | list):
        run.heap.touch(of)
        with suppress(KeyError, IndexError, TypeError, ValueError):
            if value is MISSING:
                del of[key]
            else:
                of[key] = run.items(value) if isinstance(key, slice) else value
        if is_vague(key):
            run.heap.doubt(of)
    elif isinstance(of, Unknown):
        of.carried = run.carried((of, value))


def method(run: Interpreter, receiver: Any, name: str) -> Callable[..., Any] | None:
    """Our own version of a container's method, if it needs one."""

    def lookup(key: Any, default: Any = None) -> Any:
        return get(run, receiver, key, default)

    def pop(key: Any, default: Any = MISSING) -> Any:
        found = get(run, receiver, key, default)
        put(run, receiver, key, MISSING)
        return found

    return {"get": lookup, "pop": pop}.get(name) if isinstance(receiver, dict) else None


def items(run: Interpreter, of: Any) -> list[Any]:
    if type(of) is OneOf:
        options = run.branches.options(of)
        if len(options) == 1:
            return items(run, options[0].value)
        lists = (items(run, value) for value, _ in options if value is not None)
        every = {item if isinstance(item, str) else id(item): item for found in lists for item in found}
        return _uncertain(run, every.values())
    if iterator := run.special(of, "__iter__"):
        made = run.call(iterator)
        return items(run, run.unknown("an iterator class is not followed") if made is of else made)
    of = unwrapped(of)
    if isinstance(of, Generator):
        return list(of.rest) if of.rest is not None else _generated(run, of)
    if isinstance(of, Class) and "__iter__" in of.meta:
        of = of.meta["__iter__"]()
    elif isinstance(of, Model) and (listed := run.call(of.on_iterate)) is not MISSING:
        of = listed
    if not native.is_safe(type(of)) or not isinstance(of, Iterable) or (isinstance(of, str) and has_hole(of)):
        unknown = of if isinstance(of, Unknown) else run.unknown_of(of)
        return _uncertain(run, [unknown.derived.setdefault("items", unknown.like(many=True))])
    found = list(islice(of, limits.LOOP_ROUNDS + 1))
    if len(found) > limits.LOOP_ROUNDS:
        return _cut_short(run, found)
    if isinstance(of, set | frozenset) and all(isinstance(item, str) for item in found):
        found.sort()
    if run.made_from.get(id(of)):
        native.adopted(run, found, native.texts_of(run, (of,)))
    run.step(len(found) // 10)
    vague = run.heap.is_uncertain(of) or any(type(item) is Unknown and item.many for item in found)
    return _uncertain(run, found) if vague else found


def stream(run: Interpreter, of: Any) -> Stream:
    """What `iter` gives."""
    if isinstance(of, Stream):
        return of
    if isinstance(of, Generator):
        of.rest = stream(run, items(run, of)) if of.rest is None else of.rest
        return of.rest
    found = items(run, of)
    made: Stream = run.heap.born(Stream(found))
    return run.heap.doubt(made) if run.heap.is_uncertain(found) else made


def consumed(run: Interpreter, of: Any) -> list[Any]:
    return items(run, of)


def collected(run: Interpreter, kind: Any, found: Iterable[Any], source: Any) -> Any:
    made = run.heap.born(kind(found))
    return run.heap.doubt(made) if made and run.heap.is_uncertain(source) else made


def update(run: Interpreter, of: dict[Any, Any], source: Any = (), /, **named: Any) -> None:
    of.update(source if isinstance(source, dict) else items(run, source), **named)


def spread(run: Interpreter, of: Any) -> dict[Any, Any]:
    return dict(of)


def perhaps(run: Interpreter, found: Any, item: Any, present: Callable[[], Any], absent: Callable[[], Any]) -> Any:
    return present()


def length(run: Interpreter, of: Any) -> Any:
    found = items(run, of)
    return run.unknown_of(found) if run.heap.is_uncertain(found) else len(found)


def advance(run: Interpreter, iterator: Any, default: Any) -> Any:
    rest = stream(run, iterator)
    return rest.pop(0) if rest else default


def positions(run: Interpreter, found: list[Any]) -> Iterable[Any]:
    return range(len(found))


def zipped(run: Interpreter, lists: list[list[Any]]) -> Any:
    return Stream(zip(*lists, strict=False))


def selected(run: Interpreter, of: Any, test: Callable[[Any], Any]) -> Any:
    return Stream(item for item in items(run, of) if run.truth(test(item)) is not False)


def ordered(run: Interpreter, of: Any, key: Any, reverse: Any) -> Any:
    return sorted(items(run, of), key=key, reverse=reverse)


def over_limit(run: Interpreter) -> Unknown:
    why = run.unknown(f"a loop goes on past the limit of {limits.LOOP_ROUNDS:,} rounds", Cause.LIMIT, many=True)
    run.workspace.gap(why)
    return why


def _generated(run: Interpreter, generator: Generator) -> list[Any]:
    found: list[Any] = []
    depth, certain = run.branches.depth, True

    def take(item: Any) -> None:
        nonlocal certain
        certain = certain and run.branches.depth == depth
        found.append(item)
        if len(found) > limits.LOOP_ROUNDS:
            raise _Enough

    try:
        generator.drive(take)
    except _Enough:
        return _cut_short(run, found)
    return found if certain else _uncertain(run, found)


def _cut_short(run: Interpreter, found: list[Any]) -> list[Any]:
    """Whoever takes only the first items, as from `itertools.count`, loses nothing, so this alone is no gap."""
    reason = f"a sequence is longer than the limit of {limits.LOOP_ROUNDS:,} items"
    return [*found[: limits.LOOP_ROUNDS], run.unknown(reason, Cause.LIMIT, many=True)]


def _uncertain(run: Interpreter, found: Iterable[Any]) -> list[Any]:
    listed = list(found)
    run.heap.doubt(listed)
    return listed
