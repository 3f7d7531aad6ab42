"""Arithmetic, comparison and truth."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sized
from typing import TYPE_CHECKING, Any

from lineage.analysis import limits
from lineage.analysis.python import native, strings
from lineage.analysis.python.containers import is_vague
from lineage.analysis.python.models import Model
from lineage.analysis.python.values import MISSING, Instance, OneOf, Stream, unwrapped
from lineage.analysis.report import Cause
from lineage.analysis.text import rests_on
from lineage.analysis.unknown import HOLE, Unknown, has_hole

if TYPE_CHECKING:
    from lineage.analysis.python.interpreter import Interpreter

NAMES = {
    "+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow", "@": "matmul",
    "&": "and", "|": "or", "^": "xor", "<<": "lshift", ">>": "rshift",
    "==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge",
}  # fmt: skip
_REAL: dict[str, Callable[[Any, Any], Any]] = {sign: getattr(operator, f"__{name}__") for sign, name in NAMES.items()}
_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">=", "in", "is"})


def binary(run: Interpreter, symbol: str, left: Any, right: Any) -> Any:
    """`symbol` may also be `in` or `is`."""
    if type(left) is OneOf or type(right) is OneOf:
        return run.branches.each(lambda a, b: binary(run, symbol, a, b), left, right)
    if symbol in _COMPARISONS:
        run.consulted |= rests_on(left, right)
    if symbol == "is":
        return _identical(run, left, right)
    if symbol == "in":
        return _contains(run, right, left)
    for own, other, reflected in ((left, right, False), (right, left, True)):
        if isinstance(own, Model) and (result := run.call(own.on_operator, symbol, other, reflected)) is not MISSING:
            return result
        if method := run.special(own, f"__{'r' * reflected}{NAMES[symbol]}__"):
            return run.call(method, other)
    if symbol == "!=":
        return negation(run, binary(run, "==", left, right))
    left, right = unwrapped(left), unwrapped(right)
    if isinstance(left, str) and symbol == "%":
        return run.branches.each(lambda values: strings.percent(run, left, values), right, depth=1)
    if symbol == "+" and (isinstance(left, str) or isinstance(right, str)):
        return strings.concatenate(run, (run.text(left), run.text(right)))
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return _with_unknown(run, symbol, left, right)
    if symbol == "==":
        return _equal(run, left, right)
    if symbol in _COMPARISONS and (is_vague(left) or is_vague(right)):
        return run.unknown_of(left, right)
    if _explodes(symbol, left, right):
        return native.too_large(run)
    if not (native.is_safe(type(left)) and native.is_safe(type(right))):
        return run.unknown_of(left, right)
    return native.call(run, native.Pure(run, _REAL[symbol]), (left, right), {})


def unary(run: Interpreter, symbol: str, value: Any) -> Any:
    """`neg`, `pos` or `~`."""
    if type(value) is OneOf:
        return run.branches.each(lambda option: unary(run, symbol, option), value)
    if isinstance(value, Model) and (result := value.on_operator(symbol, MISSING, False)) is not MISSING:
        return result
    return native.Pure(run, getattr(operator, symbol.replace("~", "invert")))(value)


def negation(run: Interpreter, value: Any) -> Any:
    test = truth(run, value)
    if type(test) is OneOf:
        return run.branches.each(lambda option: negation(run, option), test)
    if not isinstance(test, Unknown):
        return not test
    if "negates" in test.derived:
        return test.derived["negates"]
    opposite = test.derived.setdefault("not", test.like())
    opposite.derived["negates"] = test
    return opposite


def truth(run: Interpreter, value: Any) -> Any:
    if type(value) is bool or isinstance(value, Unknown):
        return value
    if type(value) is OneOf:
        return run.branches.each(lambda option: truth(run, option), value)
    if isinstance(value, str):
        run.consulted |= rests_on(value)
        return run.unknown_of(value) if has_hole(value) and not HOLE.sub("", value) else bool(value)
    if isinstance(value, Model):
        return value.on_truth()
    if method := run.special(value, "__bool__") or run.special(value, "__len__"):
        return truth(run, run.call(method))
    value = unwrapped(value)
    if isinstance(value, Sized) and not isinstance(value, Stream) and len(value):
        vague = isinstance(value, list) and all(type(item) is Unknown and item.many for item in value)
        return undecided_size(run, value) if vague or run.heap.is_uncertain(value) else True
    return isinstance(value, Stream) or bool(value)


def undecided_size(run: Interpreter, container: Any) -> Unknown:
    several = next((item for item in container if type(item) is Unknown and item.many), None)
    return (
        several.like()
        if several
        else run.unknown("a collection is filled on a branch that is not decided", Cause.RUNTIME)
    )


def _identical(run: Interpreter, left: Any, right: Any) -> Any:
    if left is not right and (isinstance(left, Unknown) or isinstance(right, Unknown)):
        return _with_unknown(run, "is", left, right)
    return left is right or (isinstance(left, str) and isinstance(right, str) and left == right)


def _equal(run: Interpreter, left: Any, right: Any) -> Any:
    if isinstance(left, str) and isinstance(right, str):
        return strings.equal(run, left, right) if has_hole(left) or has_hole(right) else left == right
    if isinstance(left, list | tuple | set | dict) and type(left) is type(right):
        vague = any(map(run.heap.is_uncertain, (left, right))) or any(run.unknowns((left, right)))
        if vague and left is not right:
            return run.unknown_of(left, right)
    if type(left) is Instance and type(right) is Instance and "__dataclass_fields__" in left.cls.attributes:
        return left.cls is right.cls and left.attributes == right.attributes
    return bool(left == right)


def _contains(run: Interpreter, container: Any, item: Any) -> Any:
    if isinstance(container, Model) and (found := run.call(container.on_operator, "in", item, True)) is not MISSING:
        return found
    if method := run.special(container, "__contains__"):
        return truth(run, run.call(method, item))
    container, item = unwrapped(container), unwrapped(item)
    if isinstance(container, Unknown):
        return _with_unknown(run, "in", item, container)
    if isinstance(container, str):
        if isinstance(item, str) and item in container:
            return True
        return (
            run.unknown_of(container, item)
            if is_vague(container) or not isinstance(item, str) or is_vague(item)
            else False
        )
    keyed = isinstance(container, dict | set | frozenset) and isinstance(item, str | int)
    members = container if keyed or isinstance(container, list | tuple | range) else run.items(container)
    if item in members:
        return undecided_size(run, members) if run.heap.is_uncertain(members) and not _is_open(members) else True
    if isinstance(members, range):
        return run.unknown_of(item) if isinstance(item, Unknown) else False
    if vague := next((member for member in members if is_vague(member) or type(member) is OneOf), None):
        return _with_unknown(run, "in", item, vague if isinstance(vague, Unknown) else run.unknown_of(vague))
    return run.unknown_of(item) if is_vague(item) and members else False


def _is_open(members: Any) -> bool:
    """Its doubt is about further members, not about those that it lists."""
    return any(type(member) is Unknown and member.many for member in members)


def _with_unknown(run: Interpreter, symbol: str, left: Any, right: Any) -> Any:
    unknown, other = (left, right) if isinstance(left, Unknown) else (right, left)
    if symbol == "+" and isinstance(other, list | tuple):
        more: Any = type(other)(run.items(unknown))
        return more + other if unknown is left else other + more
    if not (other is None or isinstance(other, str | int)) or is_vague(other):
        return run.unknown_of(left, right)
    return unknown.derived.setdefault((symbol, unknown is left, other), unknown.like())


def _explodes(symbol: str, left: Any, right: Any) -> bool:
    if symbol == "*":
        sequence, count = (left, right) if isinstance(left, Sized) else (right, left)
        if isinstance(sequence, Sized) and isinstance(count, int):
            return len(sequence) * count > limits.VALUE_SIZE
    if symbol in ("*", "**", "<<") and isinstance(left, int) and isinstance(right, int):
        bits = {"*": right.bit_length(), "**": left.bit_length() * right, "<<": right}[symbol]
        return left.bit_length() + bits > 100_000
    return False
