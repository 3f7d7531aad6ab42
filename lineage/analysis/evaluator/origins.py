"""Computes the source columns of the values that the job's own code makes of data: look-ups, sums and choices."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Any

from lineage.analysis.evaluator.heap import identity
from lineage.analysis.evaluator.models import Model
from lineage.analysis.evaluator.values import MISSING, Constant, JobObject, OneOf, Option, is_many
from lineage.analysis.frames.collected import aggregate_of, counted, deciding, from_look_up, has_columns, is_copy
from lineage.analysis.frames.values import Value
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.report import Kind
from lineage.analysis.text import joined, part_of
from lineage.analysis.unknown import OPAQUE, Unknown, unknowns_in

if TYPE_CHECKING:
    from lineage.analysis.evaluator.interpreter import BaseInterpreter

Change = Callable[[Any], Any]
_DEPTH = 6
_COLLECTIONS = (deque, dict, list, set, frozenset, tuple)


def holds_columns(run: BaseInterpreter, value: Any) -> bool:
    return any(map(has_columns, run.data_in(value)))


def each_cell(run: BaseInterpreter, value: Any, change: Change, depth: int = _DEPTH) -> Any:
    """A copy of a value, in which each single value has gone through a function. A record keeps its keys."""
    run.step()
    inner = partial(each_cell, run, change=change, depth=depth - 1)
    if not depth:
        return value
    if type(value) is OneOf:
        return OneOf(Option(inner(option), assumed) for option, assumed in value.options)
    if isinstance(value, _COLLECTIONS):
        return _rebuilt(run, value, inner)
    if isinstance(value, JobObject):
        made = copy(value)
        made.attributes, made.primitive = inner(value.attributes), inner(value.primitive)
        return made
    if isinstance(value, Model):
        return value.on_cells(inner)
    if isinstance(value, Unknown):
        changed = value.parts.changed(value, inner) or change(value)
        changed.many = value.many
        return changed
    return change(value) if isinstance(value, Constant) and value is not None else value


def _rebuilt(run: BaseInterpreter, collection: Any, change: Change) -> Any:
    if isinstance(collection, dict):
        keys = [change(key) if run.data_in(key) else key for key in collection]
        made: Any = defaultdict(collection.default_factory) if isinstance(collection, defaultdict) else {}
        made.update(zip(keys, map(change, collection.values()), strict=True))
    else:
        keys = [*map(change, collection)]
        made = type(collection)(keys)
    if type(made) is not tuple:
        run.heap.add(made)
    if (optional := run.heap.optional_items(collection)) is None:
        return made
    pairs = zip(map(identity, collection), map(identity, keys), strict=True)
    return run.heap.mark_uncertain(made, {new: optional[old] for old, new in pairs if old in optional})


def with_data(run: BaseInterpreter, cell: Any, data: Sequence[Any]) -> Any:
    """A single value that also depends on some data. It stays what it is where that data only decides rows."""
    computed = any(map(has_columns, data))
    if not data or not (computed or run.data_in(cell)):
        return cell
    if isinstance(cell, str) and not computed and not is_copy(cell):  # its fixed parts may be SQL or JSON
        hole = next(why for why in unknowns_in(cell) if run.data_in(why))
        return run.call(run.attribute(cell, "replace"), repr(hole), repr(with_data(run, hole, data)))
    made = _of_data(run, cell, run.carried(cell) + tuple(data))
    made.is_copy = is_copy(cell) and not computed
    if made.is_copy and isinstance(cell, Unknown) and cell.parts is not OPAQUE:  # a struct keeps its fields
        made.parts = run.cell(run.value_of(made)).parts
    return made


def _of_data(run: BaseInterpreter, like: Any, carried: tuple[Any, ...]) -> Unknown:
    if isinstance(like, Unknown):
        return like.like(label=like.label, carried=carried)
    return run.unknown("it is a value of the data", GapCode.DATA_VALUE, label="value", carried=carried)


def depending_on(run: BaseInterpreter, value: Any, data: Sequence[Any]) -> Any:
    """`with_data`, for each single value in any value."""
    return each_cell(run, value, partial(with_data, run, data=data)) if data else value


def renewed(run: BaseInterpreter, row: Any) -> Any:
    """Another row of the same columns, of which nothing is assumed yet."""
    return each_cell(run, row, lambda cell: with_data(run, cell, (counted(()),)))


# Sums and counts


def count(run: BaseInterpreter, collection: Any) -> tuple[Any, ...]:
    """What the length of a collection depends on. That of a set or a dict counts the different values in it."""
    loops = run.row_loops
    if not (data := [*run.data_in(collection)]):
        return ()
    if chosen := loops.decided(collection).values if loops.is_open else ():
        return chosen
    whens = (run.heap.optional_items(collection) or {}).values()
    rows = counted((*data, *loops.filters(choice for when in whens for choice in when)))
    distinct = run.data_in([*collection]) if isinstance(collection, set | frozenset) else ()
    return (rows, aggregate_of(distinct, run.span)) if distinct else (rows,)


def aggregated(run: BaseInterpreter, value: Any, *rows: Value) -> Unknown:
    """One value that is computed from this value in each of many rows."""
    made = _of_data(run, value, (aggregate_of((*run.data_in(value), *rows), run.span),))
    made.is_copy = True
    return made


def accumulated(run: BaseInterpreter, value: Any, outer: int = 0) -> Any:
    """The new value of a running total, a counter or the like, in a loop over rows."""
    options = [option for option, _ in run.branches.options(value)]
    if not all(isinstance(option, Unknown | int | float) or _is_text_of_data(run, option) for option in options):
        return value
    if any(isinstance(option, Unknown) and option.parts is not OPAQUE for option in options):
        return value
    rounds = run.row_loops.count()
    return _total(
        run, value, *((counted(rounds),) if holds_columns(run, value) else rounds), *run.row_loops.adding(outer)
    )


def _total(run: BaseInterpreter, value: Any, *rows: Value) -> Unknown:
    made = aggregated(run, value, *rows)
    made.derived["total"] = True
    return made


def as_one_total(run: BaseInterpreter, first: Any, second: Any) -> Unknown | None:
    """A running total after a branch that added to it on one side. It has that condition as a filter already."""
    if not (is_total(first) or is_total(second)) or not (_is_single(first) and _is_single(second)):
        return None
    return _total(run, first if is_total(first) else second, *run.data_in((first, second)))


def as_one_text(run: BaseInterpreter, first: Option, second: Option) -> str | None:
    """A text after a branch that added a row's line to it on one side. The condition is a filter on those rows."""
    if not (isinstance(first.value, str) and isinstance(second.value, str)):
        return None
    (before, _), (after, assumed) = sorted((first, second), key=lambda option: len(option.value))
    if not (run.row_loops.is_gathering(after) and after.startswith(before)):
        return None
    line = part_of(after, len(before), len(after))
    if not holds_columns(run, line):
        return None
    made = joined((before, run.text(with_data(run, line, run.row_loops.filters(assumed)))))
    run.row_loops.note_text(made)
    return made


def _is_text_of_data(run: BaseInterpreter, value: Any) -> bool:
    return isinstance(value, str) and is_copy(value)


def is_total(value: Any) -> bool:
    return isinstance(value, Unknown) and "total" in value.derived


def summed(run: BaseInterpreter, items: list[Any], *others: Any) -> Unknown | None:
    """The result of a function such as `sum` or `max`, if its items stand for rows."""
    loops = run.row_loops
    if not (rows := [found for item in items if (found := loops.rows_of(items, item))]):
        return None
    whens = (run.heap.presence(items, item) or {} for item in items)
    filters = loops.filters(choice for when in whens for choice in when if choice not in run.branches.assumed)
    decided = loops.decided(items).values if holds_columns(run, [*items]) or not filters else ()
    return aggregated(run, ([*items], others), *rows, *(decided or filters), *loops.decided(items).rows)


def extreme(run: BaseInterpreter, items: list[Any], key: Any, default: Any) -> Any:
    """The least or the greatest of some items of data."""
    if not key and all(_is_single(option) for item in items for option, _ in run.branches.options(item)):
        return summed(run, items, default) or run.unknown_of(items)
    compared = run.data_in([run.call(key, item) if key else run.item(item, 0) for item in items])
    return depending_on(
        run,
        run.one_of(item.like() if is_many(item) else item for item in items),
        compared + run.row_loops.decided(items).rows,
    )


# Look-ups


def looked_up(run: BaseInterpreter, among: Any, keys: Sequence[Any], key: Any, default: Any = MISSING) -> Any:
    """The entry of a dict of data for a key. It is a calculation of the dict's keys, its values and the key given."""
    used = run.data_in((key, [*keys]))
    data = (*used, *run.row_loops.decided(among).rows)
    entries = [option for known in keys for option, _ in run.branches.options(among[known])]
    mark = partial(_mark_looked_up, run, run.data_in((key, default)))
    if all(_is_single(value) for value in (*entries, default)):
        why = next(run.unknowns((key, [*keys])))
        return mark(why.like(carried=(*data, *run.carried(([among[known] for known in keys], default)))))
    copies = [depending_on(run, entry, data) for entry in entries]
    if not any(map(run.is_uncertain, run.parts(entries))):  # a loop over an entry's items does multiply the rows
        copies = [each_cell(run, made, mark) for made in copies]
    for entry, made in zip(entries, copies, strict=True):
        _link(run, entry, made)
    found = run.one_of(copies)
    if default is MISSING:
        return found
    is_there = _of_data(run, None, used)
    return run.branches.join([Option(found, {is_there: True}), Option(default, {is_there: False})])


def _mark_looked_up(run: BaseInterpreter, given: tuple[Any, ...], cell: Any) -> Any:
    """Sets apart what a cell has from a look-up table, and not from the data that the job has given as the key."""
    if not given or not isinstance(cell, Unknown):
        return cell
    marked = run.shared(_marked)
    own = (item for item in cell.carried if isinstance(item, Value) and item not in given)
    changed = {id(item): marked.setdefault(item, from_look_up(item)) for item in own}
    return cell.like(label=cell.label, carried=tuple(changed.get(id(item), item) for item in cell.carried))


def _marked(_: BaseInterpreter) -> dict[Value, Value]:
    """The same look-up twice gives the same values, so that it is one key of a group."""
    return {}


def remove(run: BaseInterpreter, collection: Any, key: Any) -> None:
    """The job takes the item that some data names out of a collection. Any item may be left, as that data decides."""
    chosen = run.value_of(key)
    data = deciding(Kind.FILTER, chosen) if holds_columns(run, collection) else chosen
    run.heap.assign(collection, depending_on(run, collection, (data,)))
    run.heap.mark_uncertain(collection, run.heap.optional_items(collection))


def _is_single(value: Any) -> bool:
    return value is MISSING or isinstance(value, Constant) or (isinstance(value, Unknown) and value.parts is OPAQUE)


def _link(run: BaseInterpreter, entry: Any, made: Any) -> None:
    if isinstance(entry, JobObject):
        entry, made = entry.attributes, made.attributes
    if isinstance(entry, deque | dict | list | set):
        run.shared(_entries)[id(made)] = made, entry
    if isinstance(entry, dict):
        for inner, own in zip(entry.values(), made.values(), strict=False):
            _link(run, inner, own)


def entry_behind(run: BaseInterpreter, collection: Any) -> Any:
    """A look-up gives a copy of the entry. This is the entry itself, which a change of the copy must reach too."""
    return run.shared(_entries).get(id(collection), (None, None))[1]


def _entries(_: BaseInterpreter) -> dict[int, tuple[Any, Any]]:
    return {}


# Values that are handed to a library


def settled(run: BaseInterpreter, value: Any, depth: int = _DEPTH, *, are_cells: bool = True) -> Any:
    """A value with the conditions that went into it moved into its cells, where every library finds them.

    Unless its parts `are_cells`, they may be names, and then only the conditions on rows are moved.
    """
    if type(value) is OneOf:
        return _chosen(run, value, depth, are_cells)
    if not depth or not isinstance(value, _COLLECTIONS):
        return value
    inside = [*(value.values() if isinstance(value, dict) else value)]
    run.step(len(inside) // 10)
    changed = {id(item): settled(run, item, depth - 1, are_cells=are_cells) for item in inside}
    if any(changed[id(item)] is not item for item in inside):
        value = _rebuilt(run, value, lambda item: changed.get(id(item), item))
    decided = run.row_loops.decided(value)
    if isinstance(value, dict) and not run.data_in([*value]):  # a record, with fields that only some rows have
        return _with_optional_fields(run, value) if any(decided) else value
    if decided.values:
        value = _rebuilt(run, value, _differences(run, [*value], decided.values))
    return depending_on(run, value, decided.rows)


def _chosen(run: BaseInterpreter, value: OneOf, depth: int, are_cells: bool) -> Any:
    options = run.branches.options(value)
    choices = run.branches.choices(options)
    conditions = run.row_loops.values(choices)
    if are_cells and not conditions:
        conditions = tuple(item for item in run.data_in(choices) if isinstance(item, Value) and has_columns(item))
    if len(options) == 1 or not conditions:
        return options[0].value if len(options) == 1 and run.row_loops.is_open else value
    values = [settled(run, option, depth - 1, are_cells=are_cells) for option, _ in options]
    if any(isinstance(one, str) and "://" in one for one in values):  # a place is no cell
        return value
    if all(map(_is_single, values)):
        return _of_data(run, None, (*run.carried(value), *conditions))
    several = sum(one is not None for one in values) > 1
    change = _differences(run, values, conditions) if several else lambda one: one
    return OneOf(Option(change(one), when) for one, (_, when) in zip(values, options, strict=True))


def _differences(run: BaseInterpreter, rows: list[Any], conditions: Sequence[Value]) -> Change:
    """Gives a function that adds conditions to those cells of a row that the other rows have not."""
    rows = [row for row in rows if row is not None]
    cells = [{identity(part) for part in run.parts(row)} for row in rows]
    shared = set.intersection(*cells) if len(cells) > 1 else set()

    def change(cell: Any) -> Any:
        return cell if identity(cell) in shared else with_data(run, cell, conditions)

    return partial(each_cell, run, change=change)


def _with_optional_fields(run: BaseInterpreter, record: dict[Any, Any]) -> dict[Any, Any]:
    made = run.heap.copy_uncertainty(run.heap.add(dict(record)), record)
    for key, cell in record.items():
        choices = (choice for choice in run.heap.presence(record, key) or {} if choice not in run.branches.assumed)
        if not is_many(key) and (conditions := run.row_loops.values(choices)):
            made[key] = depending_on(run, cell, conditions)
    return made
