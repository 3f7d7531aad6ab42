"""Implements the string operations that must keep each piece's origin, or allow for unknown pieces."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from string import Formatter
from typing import TYPE_CHECKING, Any

from lineage.analysis import limits
from lineage.analysis.evaluator import native, origins
from lineage.analysis.evaluator.models import Declined, Model
from lineage.analysis.evaluator.native import Pure
from lineage.analysis.evaluator.values import MISSING, JobObject, OneOf, Shallow, unwrapped
from lineage.analysis.frames.collected import is_copy
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.text import derived, joined, part_of
from lineage.analysis.unknown import HOLE, Unknown, Varies, has_hole, is_withheld, unknowns_in

if TYPE_CHECKING:
    from lineage.analysis.evaluator.interpreter import BaseInterpreter

_PERCENT = re.compile(r"%(?:\((?P<key>[^)]*)\))?(?P<spec>[-#0 +]*\d*(?:\.\d+)?[a-zA-Z%])")
_LONG = re.compile(r"\d{7,}")
_BRACKETS: dict[type, tuple[str, str]] = {list: ("[", "]"), tuple: ("(", ")"), set: ("{", "}"), dict: ("{", "}")}


def text(run: BaseInterpreter, value: Any, spec: str = "") -> str:
    if isinstance(value, str) and not spec:
        return value
    if isinstance(value, JobObject):
        method = run.special(value, "__str__") or run.special(value, "__repr__")
        value = run.call(method) if method else unwrapped(value)
    if isinstance(value, Model) and (shown := value.on_text()) is not MISSING:
        value = shown
    if type(value) is OneOf and len(options := run.branches.options(value)) == 1:
        return text(run, options[0].value, spec)
    if isinstance(value, Unknown) and isinstance(value := run.branches.known(value), Unknown):
        return dated(run, value, spec) if "%" in spec[:-1] else repr(value)
    if value is None:  # `s3://None/orders` is never the name that was meant
        return repr(run.unknown("a value that the job expects is not set", GapCode.MISSING_INPUT, label="None"))
    if isinstance(value, BaseException) and len(value.args) < 2:
        return (quoted if isinstance(value, KeyError) else text)(run, value.args[0]) if value.args else ""
    if isinstance(value, str) and (not spec or has_hole(value)):
        return value
    if type(value) in _BRACKETS and value:
        return _listed(run, value)
    if not native.is_safe(type(value)) or (spec and any(int(n) > limits.VALUE_SIZE for n in _LONG.findall(spec))):
        return repr(run.unknown_of(value))
    try:
        return run.derivations.note(derived(format(value, spec), run.texts_of(value)), "text", value, spec)
    except (TypeError, ValueError):
        return repr(run.unknown_of(value))


def field(run: BaseInterpreter, value: Any, conversion: str | None, spec: str) -> str:
    """A replacement field of an f-string, or of `str.format`."""
    if conversion in ("r", "a", "s"):
        value = text(run, value) if conversion == "s" else quoted(run, value)
    elif method := run.special(value, "__format__"):
        return text(run, run.call(method, spec))
    return text(run, value, spec)


def _listed(run: BaseInterpreter, value: Any) -> str:
    """A container as Python shows it. Jobs put such text into SQL."""
    run.step(len(value))
    opening, closing = _BRACKETS[type(value)]
    parts = [opening]
    for item in run.items(value):
        parts += (quoted(run, item), *((": ", quoted(run, value.get(item))) if type(value) is dict else ()), ", ")
    parts[-1] = ",)" if type(value) is tuple and len(value) == 1 else closing
    return text(run, concatenate(run, parts))


def dated(run: BaseInterpreter, moment: Unknown, pattern: str) -> Any:
    """`strftime` of a moment that is not known: a hole for each field."""
    hole = repr(moment.like(label="date"))
    return derived(re.sub(r"%-?\w", hole, pattern), (pattern,))


def concatenate(run: BaseInterpreter, parts: Sequence[str]) -> Any:
    return joined(parts) if sum(map(len, parts)) <= limits.VALUE_SIZE else native.too_large(run)


def percent(run: BaseInterpreter, template: str, values: Any) -> Any:
    waiting = iter(values if isinstance(values, tuple) else (values,))
    parts: list[str] = []
    start = 0
    for found in _PERCENT.finditer(template):
        parts.append(part_of(template, start, found.start()))
        start, spec = found.end(), found["spec"]
        if spec == "%":
            parts.append("%")
            continue
        value = run.item(values, found["key"]) if found["key"] else next(waiting, run.unknown_of(values))
        plain = spec not in "rs" and isinstance(value, int | float | str) and len(spec) < 8
        parts.append(field(run, Pure(run, f"%{spec}".__mod__)(value) if plain else value, "r" * (spec == "r"), ""))
    return concatenate(run, [*parts, part_of(template, start, len(template))])


def format_fields(run: BaseInterpreter, template: str, args: Sequence[Any], names: Any) -> Any:
    """`str.format`. The real one would follow `{0.attribute}` into our own objects."""
    automatic = count()

    def value_of(name: str) -> Any:
        head, *path = re.split(r"(?=[.\[])", name)
        head = head or str(next(automatic))
        value = run.item(args, int(head)) if head.isdigit() else run.item(names, head)
        for step in path:
            key = step[1:].removesuffix("]")
            value = run.attribute(value, key) if step[0] == "." else run.item(value, int(key) if key.isdigit() else key)
        return value

    def build(chosen: list[tuple[Any, Any]]) -> Any:
        parts, cursor = list[str](), 0
        for (literal, name, _, conversion), (value, spec) in zip(pieces, chosen, strict=True):
            at = template.find(literal, cursor)
            parts.append(part_of(template, at, at + len(literal)))
            parts.append("" if name is None else field(run, value, conversion, spec))
            cursor = at + len(literal) + len(name or "")
        return concatenate(run, parts)

    def filled(spec: str | None) -> str:
        return re.sub(r"\{([^{}]*)\}", lambda inner: text(run, value_of(inner[1])), spec) if spec else ""

    try:
        pieces = list(Formatter().parse(template))
    except ValueError as error:  # its braces do not match
        raise Declined from error
    values = [(None, "") if name is None else (value_of(name), filled(spec)) for _, name, spec, _ in pieces]
    return run.branches.each(build, values, depth=2)


def quoted(run: BaseInterpreter, value: Any) -> str:
    """`repr`, which would escape a hole."""
    if isinstance(value, str):
        return joined(("'", value, "'")) if has_hole(value) else derived(repr(str(value)), (value,))
    if method := run.special(value, "__repr__"):
        return text(run, run.call(method))
    return "None" if value is None else text(run, value)


def sliced(run: BaseInterpreter, value: str, key: Any) -> Any:
    if has_hole(value):
        holes = [found.start() for found in HOLE.finditer(value)]
        bounds = (key.start, key.stop) if isinstance(key, slice) else (key, key + 1 or None)
        if not all(at is None or 0 <= at <= holes[0] or holes[-1] - len(value) < at < 0 for at in bounds):
            return run.unknown_of(value)
    if isinstance(key, slice) and key.step is None:
        start, stop, _ = key.indices(len(value))
        return part_of(value, start, max(start, stop))
    return derived(value[key], (value,))


def equal(run: BaseInterpreter, left: str, right: str) -> Any:
    """Compares two strings, of which at least one has a hole."""
    if left == right:
        return True
    for partial, whole in ((left, right), (right, left)):
        if is_withheld(partial) and (not whole or whole.startswith("--")):
            return False
        known = HOLE.split(partial)
        if not has_hole(whole) and not (whole.startswith(known[0]) and whole.endswith(known[-1])):
            return False
    vague, other = (left, right) if has_hole(left) else (right, left)
    return run.operate("==", run.branches.subject(vague), other)


def with_folder(key: str) -> str:
    """A key from a listing of S3 has a folder even if none of it is known, so it splits into two unknown parts."""
    listed = [part for part in unknowns_in(key) if part.varies is Varies.LISTING] if "/" not in key else []
    return joined((part_of(key, 0, key.index(repr(listed[0])) + 1), "/", key)) if listed else key


def method(run: BaseInterpreter, receiver: str, name: str) -> Callable[..., Any] | None:
    """Our own version of a string's method, if it needs one."""

    def join(items: Any) -> Any:
        def build(chosen: list[Any]) -> Any:
            return concatenate(run, [part for item in chosen for part in (receiver, run.text(item))][1:])

        listed = run.items(items)
        # Outside a loop over rows, the parts may be clauses of SQL, whose fixed text must stay.
        if run.row_loops.has_conditions and (run.row_loops.is_open or run.is_uncertain(listed)):
            listed = run.items(origins.settled(run, listed, are_cells=run.row_loops.is_open))
        if run.is_uncertain(listed) and all(map(is_copy, listed)):
            listed = [run.unknown_of(item) for item in listed]  # several values are no longer one
        return run.branches.each(build, listed, depth=1)

    def replace(old: Any, new: Any, count: int = -1) -> Any:
        if not isinstance(old, str) or not old or (has_hole(old) and old not in receiver):
            return run.unknown_of(receiver, old, new)
        if len(receiver) + receiver.count(old) * max(len(text(run, new)), 50) > limits.VALUE_SIZE:
            return native.too_large(run)
        parts: list[str] = []
        start = 0
        while count and (at := receiver.find(old, start)) >= 0:
            parts += (part_of(receiver, start, at), text(run, new))
            start, count = at + len(old), count - 1
        return concatenate(run, [*parts, part_of(receiver, start, len(receiver))]) if parts else receiver

    def has_end(affix: Any) -> Any:
        affixes = affix if isinstance(affix, tuple) else (affix,)
        known = HOLE.split(receiver)[0 if name == "startswith" else -1]
        if not all(isinstance(item, str) for item in affixes):
            return run.unknown_of(receiver, affix)
        if getattr(known, name)(affixes):
            return True
        if name == "startswith" and is_withheld(receiver) and all(item.startswith("--") for item in affixes):
            return False
        answer = run.branches.subject(receiver)
        answer = answer.derived.setdefault((name, affixes), answer.like())
        return answer if any(getattr(item, name)(known) for item in affixes) else False

    def format_map(names: Mapping[str, Any]) -> Any:
        return format_fields(run, receiver, (), names)

    def split(*args: Any, **options: Any) -> Any:
        given = with_folder(receiver) if args[:1] == ("/",) else receiver
        return run.call(Pure(run, getattr(given, name), given), *args, **options)

    if name in ("split", "rsplit", "rpartition") and with_folder(receiver) is not receiver:
        return split
    if name in ("startswith", "endswith"):
        return has_end if has_hole(receiver) else None
    own: dict[str, Callable[..., Any]] = {
        "format": lambda *args, **names: format_fields(run, receiver, args, names),
        "format_map": format_map,
        "decode": lambda *_, **__: receiver,  # a model may give text where a run gives bytes
        "join": join,
        "replace": replace,
    }
    return Shallow(own[name], int(name != "format")) if name in own else None
