"""Gets, sets and deletes the items of containers, as in `value[key]`."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import TYPE_CHECKING, Any, cast

from lineage.analysis import limits
from lineage.analysis.evaluator import hinted, iteration, native, origins
from lineage.analysis.evaluator.branches import choice
from lineage.analysis.evaluator.heap import identity
from lineage.analysis.evaluator.models import Model
from lineage.analysis.evaluator.operations import strings, unknown_objects
from lineage.analysis.evaluator.values import (
    MISSING,
    JobClass,
    JobObject,
    OneOf,
    Option,
    is_many,
    is_unresolved,
    unwrapped,
    without_none,
)
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.text import Parameters, Text, note_test, part_of, rests_on
from lineage.analysis.unknown import Unknown

if TYPE_CHECKING:
    from lineage.analysis.evaluator.interpreter import BaseInterpreter


def get(run: BaseInterpreter, of: Any, key: Any, default: Any = MISSING) -> Any:
    if type(of) is OneOf or type(key) is OneOf:
        return run.branches.each(lambda of, key: get(run, of, key, default), without_none(of), key)
    if method := run.special(of, "__getitem__"):
        return run.call(method, key)
    owner, of, key = of, unwrapped(of), unwrapped(key)
    if isinstance(of, Unknown):
        run.may_fail()
        if not isinstance(key, str | int):
            return (of.parts.item(of, key) or run.unknown_of(of, key)).within(of)
        if ("item", key) not in of.derived:
            label = key if isinstance(key, str) else None
            item = of.parts.item(of, key) or of.settings.item(of, key)
            item = item or of.like(label=label, carried=run.carried((of, key)))
            of.derived["item", key] = item.within(of)
        return run.hinted(of.derived["item", key])
    if type(of) is hinted.Cell and key in ("S", "N"):
        return of
    if isinstance(of, Model):
        found = run.call(of.on_item, key)
        return run.unknown_of(of, key) if found is MISSING else run.hinted(found)
    if isinstance(of, JobClass) and "__getitem__" in of.meta:
        return of.meta["__getitem__"](key)
    if isinstance(of, JobClass | type):
        return of  # `list[str]`
    try:
        if isinstance(of, dict):
            return _value(run, of, key, default, run.special(owner, "__missing__"))
        if isinstance(of, list | tuple) and isinstance(key, Unknown):
            if run.is_uncertain(of) and origins.holds_columns(run, of):
                return run.depending_on(iteration.at_index(run, of, of, 0), run.data_in(key))
            return any_of(run, key, dict(enumerate(of)))
        return strings.sliced(run, of, key) if isinstance(of, str) else _element(run, of, key)
    except (KeyError, IndexError) as error:
        shown = part_of(run.text(key), 0, 80)
        data = run.data_in([of[known] for known in of if is_unresolved(known)]) if isinstance(of, dict) else ()
        why = run.unknown(f"there is no item `{shown}`", GapCode.MISSING_INPUT, label=shown, carried=data)
        return run.fail(error, why)
    except (TypeError, ValueError):
        return run.unknown_of(of, key.start, key.stop) if isinstance(key, slice) else run.unknown_of(of, key)


def _value(run: BaseInterpreter, of: dict[Any, Any], key: Any, default: Any, on_missing: Any) -> Any:
    if parameters := rests_on(key):
        run.consulted |= parameters
        note_test(key)
    if (found := _entry_of_data(run, of, key, default)) is not MISSING:
        return found
    if key in of:
        if parameters:
            _mark_chosen(of[key], parameters, depth=4)
        if (when := run.heap.presence(of, key)) is None or is_unresolved(key):
            return of[key]
        run.may_fail()
        if default is MISSING:
            return of[key]
        found = [Option(of[key], when)] if run.branches.allows(when) else []
        return run.branches.join([*found, Option(default, {})])
    if isinstance(of, Counter) and default is MISSING and run.data_in(key):
        return 0
    if not isinstance(of, defaultdict):
        if is_unresolved(key) or (type(key) is tuple and any(map(is_unresolved, key))):
            run.may_fail()
            fitting = {k: v for k, v in of.items() if run.operate("==", key, k) is not False}
            return any_of(run, key, fitting if default is MISSING else {**fitting, MISSING: default})
        for known in of if iteration.is_open(run, of) else ():
            if is_unresolved(known) and run.operate("==", key, known) is not False:
                why = run.unknown_of(known, of[known]).like(label=key if isinstance(key, str) else None)
                if isinstance(other := of[known], Unknown) and not other.carried:
                    why = other.parts.item(other, key) or other.settings.item(other, key) or why
                return run.hinted(run.branches.subject(known).derived.setdefault(("item", key), why))
    if default is not MISSING:
        return default
    if on_missing:
        return run.call(on_missing, key)
    if isinstance(of, defaultdict) and of.default_factory:
        put(run, of, key, run.call(of.default_factory))
    return of[key]


def _entry_of_data(run: BaseInterpreter, of: dict[Any, Any], key: Any, default: Any) -> Any:
    """Reads a dict whose keys are data. Gives `MISSING` for any other."""
    if not run.is_uncertain(of) or (key in of and not run.data_in(key)):
        return MISSING
    if not (keys := [known for known in of if origins.holds_columns(run, known)]):
        return MISSING
    is_own_group = key in of and any(choice in run.assumptions() for choice in run.row_loops.grouping(key))
    if not (is_own_group or run.row_loops.is_filling(of)):
        fixed = [known for known in of if known not in keys] if run.data_in(key) else []
        return origins.looked_up(run, of, keys + fixed, key, default)
    if key in of:
        return of[key]
    if isinstance(of, defaultdict | Counter):
        return MISSING
    return run.one_of([*(of[known] for known in keys), *([] if default is MISSING else [default])])


def _element(run: BaseInterpreter, of: Any, key: Any) -> Any:
    if not native.is_safe(type(of)):
        return run.unknown_of(of, key)
    if not isinstance(of, list | tuple | deque):
        return run.with_origins(of[key], run.texts_of(of))
    if not iteration.is_open(run, of):
        found = cast(Sequence[Any], of)[key]
        return run.new_collection(found) if isinstance(key, slice) else found
    if isinstance(key, slice) and any(run.unknowns((key.start, key.stop))) and origins.holds_columns(run, of):
        return run.heap.copy_uncertainty(run.new_collection([*of]), of)  # a batch of rows
    if isinstance(key, slice):
        return _slice(run, of, key)
    return iteration.at_index(run, list(of) if key >= 0 else list(reversed(of)), of, key if key >= 0 else -key - 1)


def _slice(run: BaseInterpreter, of: Any, part: slice) -> Any:
    """The items of an uncertain sequence that may be within the bounds. Each is optional unless it must be."""
    whens = [run.heap.presence(of, item) for item in of]
    # How few and how many items may stand before each, and after it.
    fewest = list(accumulate((when is None for when in whens), initial=0))
    most = list(
        accumulate((limits.VALUE_SIZE if iteration.stands_for_many(run, of, item) else 1 for item in of), initial=0)
    )

    def reached(at: int, bound: int) -> set[bool]:
        if bound >= 0:
            return {fewest[at] >= bound, most[at + 1] - 1 >= bound}
        return {fewest[-1] - fewest[at + 1] < -bound, most[-1] - most[at] - 1 < -bound}

    found, optional = [], dict(run.heap.optional_items(of) or {})
    for at, item in enumerate(of):
        started, stopped = reached(at, part.start or 0), {False} if part.stop is None else reached(at, part.stop)
        if part.step not in (None, 1) and part != slice(None, None, -1):
            started = stopped = {True, False}
        if True in started and False in stopped:
            found.append(item)
            if False in started or True in stopped:
                optional.setdefault(identity(item), {})
    return run.heap.mark_uncertain(run.new_collection(type(of)(found[::-1] if part.step == -1 else found)), optional)


def any_of(run: BaseInterpreter, key: Any, among: Mapping[Any, Any]) -> Any:
    """A look-up by a key that is not known. The same key makes the same choice."""
    if not among or len(among) > limits.ALTERNATIVES or any(map(is_many, among.values())):
        return run.unknown_of(key, list(among.values()))
    if run.data_in(list(among)) and all(isinstance(value, Unknown | str | None) for value in among.values()):
        return run.unknown_of(key, among)  # a look-up in collected rows uses their keys too
    subject = run.branches.subject(key)
    questions = {known: run.branches.equals(subject, known) for known in among if known is not MISSING}
    for question in questions.values():
        run.row_loops.note(question)
    options = [Option(among[known], choice(question, True)) for known, question in questions.items()]
    if MISSING in among:  # the default is for a key that is none of the others
        options.append(Option(among[MISSING], dict.fromkeys(questions.values(), False)))
    return run.branches.join([option for option in options if run.branches.allows(option.assumed)] or options)


def _mark_chosen(value: Any, parameters: Parameters, depth: int) -> None:
    if isinstance(value, Text):
        value.chosen_by |= parameters
    elif depth and isinstance(value, dict | list | tuple) and len(value) < 1000:
        for item in value.values() if isinstance(value, dict) else value:
            _mark_chosen(item, parameters, depth - 1)


def put(run: BaseInterpreter, of: Any, key: Any, value: Any) -> None:
    """A value of `MISSING` deletes."""
    if type(of) is OneOf or type(key) is OneOf:
        run.branches.each(lambda of, key: put(run, of, key, value), of, key)
    elif method := run.special(of, "__delitem__" if value is MISSING else "__setitem__"):
        run.call(method, key, *([] if value is MISSING else [value]))
    elif isinstance(of := unwrapped(of), Model):
        run.call(of.on_set_item, key, value)
    elif isinstance(of, dict | list | deque):
        run.will_change(of)
        if value is MISSING and origins.holds_columns(run, key):
            origins.remove(run, of, key)
            return
        with suppress(KeyError, IndexError, TypeError, ValueError):
            if value is MISSING:
                del of[key]
            else:
                of[key] = run.items(value) if isinstance(key, slice) else value
        if (entry := origins.entry_behind(run, of)) is not None:
            put(run, entry, key, value)
        if (
            isinstance(of, dict)
            and value is not MISSING
            and isinstance(key, Unknown | str | tuple)
            and run.data_in(key)
        ):
            _note_entry(run, of, key, value)
        elif is_unresolved(key):
            run.heap.mark_uncertain(of, None if value is MISSING else run.heap.optional_items(of) or {})
        elif isinstance(of, dict):
            run.heap.mark_certain(of, key)
    elif isinstance(of, Unknown):
        if value is MISSING or not of.parts.stored(of, key, value):
            unknown_objects.stored_in(run, of, (key, value))
            of.carried = run.carried((of, value))
        if isinstance(key, str | int) and value is not MISSING:
            run.will_change(of.derived)
            of.derived["item", key] = value


def _note_entry(run: BaseInterpreter, of: dict[Any, Any], key: Any, value: Any) -> None:
    """An entry whose key is data stands for any number. One that gathers the rows with its key is a group."""
    loops, optional = run.row_loops, run.heap.optional_items(of) or {}
    loops.note_filled(of)
    is_empty = not isinstance(value, str | bool | None) and not run.data_in(value)
    gathers = loops.is_updating or is_empty or origins.is_total(value) or _starts_group(run, value)
    when = loops.grouping(key) if gathers else {}
    run.heap.mark_uncertain(of, {**optional, identity(key): when})
    if when:
        loops.note_gathering(value)


def _starts_group(run: BaseInterpreter, value: Any) -> bool:
    """Whether a new entry has a counter, or a list that was written out for this row, for later rows to add to."""
    fields = value.attributes if isinstance(value, JobObject) else value
    parts = fields.values() if isinstance(fields, dict) else [fields]
    return any(
        part == 0 and part is not False if isinstance(part, int | float) else run.row_loops.is_new(part)
        for part in parts
    )


def pairs(run: BaseInterpreter, of: Any) -> Any:
    """The keys and values of a mapping, or of anything else that `dict` takes."""
    if run.special(of, "keys"):
        keys = run.call(run.special(of, "keys"))
    elif isinstance(unwrapped(of), dict):
        keys = of = unwrapped(of)
        return iteration.mapped(run, keys, lambda key: (key, of[key]), list)
    elif isinstance(of, Unknown) and (record := of.parts.mapping(of)):
        return pairs(run, record)
    elif isinstance(of, Unknown) and of.parts.each(of):  # rows of two columns
        return iteration.mapped(run, of, lambda item: _pair(run, item), list)
    elif isinstance(of, Model | Unknown) or (run.special(of, "__getitem__") and run.special(of, "__iter__")):
        keys = of
    else:
        return iteration.mapped(run, of, lambda item: _pair(run, item), list)
    return iteration.mapped(run, keys, lambda key: key if type(key) is tuple else (key, run.item(of, key)), list)


def _pair(run: BaseInterpreter, item: Any) -> tuple[Any, ...]:
    if isinstance(item, Unknown) and (both := item.parts.unpacked(item, 2)):
        return tuple(both)
    found = tuple(run.items(item))
    return found if len(found) == 2 else (item, run.unknown_of(item))


def spread(run: BaseInterpreter, of: Any) -> dict[Any, Any]:
    """A new dict from a mapping, as `**` makes it."""
    made: dict[Any, Any] = run.new_collection({})
    update(run, made, of)
    return made


def update(run: BaseInterpreter, of: dict[Any, Any], source: Any = (), /, **named: Any) -> None:
    if type(source) is OneOf:
        run.branches.each(lambda option: update(run, of, option, **named), without_none(source))
        return
    if type(source) is dict and not iteration.is_open(run, source) and not run.is_uncertain(of):
        run.will_change(of)
        of.update(source)
    else:
        iteration.for_each(run, pairs(run, source), lambda pair: put(run, of, *pair))
    for name, value in named.items():
        put(run, of, name, value)
