"""Pure operations on known values, delegated to the real thing. Only what is listed can be reached."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from lineage.analysis import limits
from lineage.analysis.python.models import Model
from lineage.analysis.python.values import MISSING, Callee, Class, Generator, Instance, Raised, Stream, unwrapped
from lineage.analysis.report import Cause
from lineage.analysis.text import Text, derived, part_of
from lineage.analysis.unknown import Unknown, has_hole

if TYPE_CHECKING:
    from lineage.analysis.python.interpreter import Interpreter

CONTAINERS = (list, dict, set, deque)
# By module and name, so that none has to be imported. No public attribute of these touches the outside.
_TYPES = {
    "builtins": "bool bytes dict float frozenset int list range set slice str tuple dict_items dict_keys dict_values",
    "collections": "Counter OrderedDict defaultdict deque",
    "datetime": "date datetime time timedelta timezone",
    "decimal": "Decimal",
    "dateutil.relativedelta": "relativedelta",
    "re": "Match Pattern RegexFlag",
    "urllib.parse": "ParseResult SplitResult",
    "_hashlib": "HASH",
}
_SAFE = {(module, name) for module, names in _TYPES.items() for name in names.split()}
_CHANGES = {
    *("add", "append", "appendleft", "clear", "difference_update", "discard", "extend", "extendleft", "insert"),
    *("intersection_update", "move_to_end", "pop", "popitem", "popleft", "remove", "reverse", "rotate"),
    *("setdefault", "sort", "subtract", "symmetric_difference_update", "update"),
}
_KEEPS_UNKNOWN = frozenset(["add", "append", "appendleft", "insert", "setdefault", "fromkeys"])


@dataclass(eq=False)
class Pure(Callee):
    """A real function without effects. An unknown argument makes its result unknown; its strings keep their origins."""

    run: Interpreter
    function: Callable[..., Any]
    receiver: Any = MISSING
    opaque: bool = False
    """A hole does not come through it, as it does not through a hash."""

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", "function")


def is_safe(kind: type) -> bool:
    return issubclass(kind, (str, Stream)) or (kind.__module__, kind.__name__) in _SAFE


def attribute(run: Interpreter, of: Any, name: str) -> Any:
    """A public attribute of a listed type or of its instance."""
    kind = of if isinstance(of, type) else str if isinstance(of, str) else type(of)
    if name == "__name__" and of is kind:
        return kind.__name__
    if (kind, name) in run.importer.overrides:
        return run.importer.overrides[kind, name]
    if name.startswith("_") or not is_safe(kind) or name not in dir(kind):
        return MISSING
    found = getattr(of, name)
    return Pure(run, found, of) if callable(found) else adopted(run, found, texts_of(run, (of,)))


def call(run: Interpreter, pure: Pure, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    receiver, name = pure.receiver, pure.name
    holder = isinstance(receiver, (*CONTAINERS, tuple))
    if holder and name in _CHANGES:
        run.heap.touch(receiver)
    if not (holder and name in _KEEPS_UNKNOWN):
        args = tuple(_real(run, argument) for argument in args)
    inputs = (receiver, *args, *kwargs.values())
    if not (holder and name in _KEEPS_UNKNOWN) and any(isinstance(value, Unknown) for value in inputs):
        return _with_unknown(run, pure, inputs)
    if pure.opaque and any(run.unknowns((inputs, texts_of(run, inputs)))):
        return run.unknown_of(inputs, texts_of(run, inputs))
    try:
        result = pure.function(*args, **kwargs)
        if isinstance(result, Iterator) and not hasattr(result, "read"):
            result = Stream(islice(result, limits.LOOP_ROUNDS + 1))
    except (Raised, MemoryError, RecursionError):
        raise
    except Exception as error:
        if isinstance(error, TypeError) or any(run.unknowns(inputs)):
            return run.unknown_of(*inputs)
        return run.fail(error, run.unknown(f"`{name}` raises {type(error).__name__}"))
    if any(map(run.heap.is_uncertain, inputs)):
        run.heap.doubt(
            receiver if holder and name in ("extend", "update") else result if hasattr(result, "__len__") else []
        )
    if holder:
        return run.heap.born(result) if name == "copy" else result
    if any(isinstance(value, str) and has_hole(value) for value in inputs) and not _carries_holes(result):
        return run.unknown_of(*inputs)
    return sized(run, adopted(run, result, texts_of(run, inputs)))


def sized(run: Interpreter, value: Any) -> Any:
    if isinstance(value, str | bytes | list | tuple) and len(value) > limits.VALUE_SIZE:
        return too_large(run)
    return value


def too_large(run: Interpreter) -> Unknown:
    why = run.unknown(f"a value is larger than the limit of {limits.VALUE_SIZE:,} items or characters", Cause.LIMIT)
    run.workspace.gap(why)
    return why


def texts_of(run: Interpreter, inputs: tuple[Any, ...]) -> list[Text]:
    """The longest first: it is the one that the result is made from."""
    texts = [value for value in inputs if isinstance(value, Text)]
    if run.made_from:
        texts += (text for value in inputs for text in run.made_from.get(id(value), ((), ()))[1])
    return sorted(texts, key=len, reverse=True)


def adopted(run: Interpreter, result: Any, texts: list[Text]) -> Any:
    """A new value, with each plain string in it marked as made from `texts`."""
    cursor, seen = 0, set()

    def adopt(value: Any) -> Any:
        nonlocal cursor
        kind = type(value)
        if kind is str:
            at = texts[0].find(value, cursor, cursor + len(value) + 4000) if value else -1
            if at < 0:
                return derived(value, texts, cursor)
            cursor = at + len(value)
            return part_of(texts[0], at, cursor)
        if kind is tuple:
            return tuple(map(adopt, value))
        if kind in (list, Stream, dict) and id(value) not in seen:  # YAML's aliases can share and nest
            seen.add(id(value))
            if kind is dict:
                pairs = [(adopt(key), adopt(item)) for key, item in value.items()]
                value.clear()
                value.update(pairs)
            else:
                value[:] = map(adopt, value)
            run.heap.born(value)
        elif value is result and not isinstance(value, int | float | str | None | Unknown):
            run.made_from[id(value)] = value, texts
        return value

    if not texts:
        return run.heap.born(result) if isinstance(result, CONTAINERS) else result
    return adopt(result)


def _real(run: Interpreter, value: Any) -> Any:
    """An argument as real code can take it."""
    value = unwrapped(value)
    if isinstance(value, Generator) or (type(value) is Instance and run.special(value, "__iter__")):
        return run.items(value)
    if isinstance(value, Class) and "__iter__" in value.meta:
        return run.items(value)
    if isinstance(value, Model) and not callable(value) and (items := value.on_iterate()) is not MISSING:
        return items
    return value


def _with_unknown(run: Interpreter, pure: Pure, inputs: tuple[Any, ...]) -> Any:
    result, receiver = run.unknown_of(*inputs), pure.receiver
    if isinstance(receiver, CONTAINERS) and pure.name in _CHANGES:
        run.heap.doubt(receiver)
        if pure.name in ("extend", "update"):
            more = result.like(many=True)
            if isinstance(receiver, dict):
                receiver[more] = result
            else:
                pure.function([more])
    return result


def _carries_holes(result: Any) -> bool:
    """A truth, a number or a match would be about the hole's own character, not about what it stands for."""
    return not (result is None or isinstance(result, int | float) or type(result).__name__ == "Match")
