"""Selects and calls the members of what is not known: a value of the data, a setting, or a class with no source."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING, Any

from lineage.analysis.evaluator import MISSING, JobFunction, JobObject, Model
from lineage.analysis.evaluator.operations import operators, unknown_objects
from lineage.analysis.frames.values import Value
from lineage.analysis.gap_codes import Cause
from lineage.analysis.languages.scala.classes import order_of, scope_of
from lineage.analysis.languages.scala.library import as_given
from lineage.analysis.languages.scala.syntax import nodes as n
from lineage.analysis.languages.scala.universal import converted
from lineage.analysis.languages.scala.values import Builtin, Function, Instance, Scope
from lineage.analysis.libraries import duck_typing
from lineage.analysis.libraries.spark.rows import Row, has_pieces, note_pieces, pieces_of
from lineage.analysis.unknown import OPAQUE, Unknown

if TYPE_CHECKING:
    from lineage.analysis.languages.scala.interpreter import Interpreter

_COMPUTING = re.compile(
    r"""(?x) java\.(?:lang|math|nio\.(?:charset|ByteBuffer)|security|text|time|util|sql\.(?:Date|Time))
    | java\.net\.URL..coder | java\.io\.(?:ByteArray|String) | javax\.(?:crypto|xml\.bind)
    | scala\.(?!sys|io) | org\.joda
    | org\.apache\.(?:commons\.(?:codec|lang|math|text)|spark\.(?:util|unsafe|ml\.linalg)) | com\.google\.common
    | com\.amazonaws\.(?:auth|retry) | software\.amazon\.awssdk\.(?:auth|http)"""
)
"""Packages that only compute a result from what they are given."""
_REACHING_DATA = re.compile(
    r"java\.(?:net(?!.+coder)|nio\.file|sql|lang\.(?:Process|Runtime))|javax\.(?!crypto|xml)|scala\.sys\.process"
)
_SAME = frozenset({"asJava", "asScala", "par", "toArray", "toBuffer", "toIterator", "toList", "toSeq", "toVector"})
_CONVERSIONS = frozenset({"doubleValue", "get", "intValue", "longValue", "toDouble", "toFloat", "toInt", "toLong"})
_PARSING = re.compile("decode|fromString|parse|to(?:Boolean|Byte|Double|Float|Int|Long|Short)$|valueOf")
_LOOPS = frozenset({"fold", "foldLeft", "foldRight", "foreach", "forEach", "zipWithIndex"})
_OF_COLLECTIONS = _LOOPS | {"collect", "filter", "filterNot", "flatMap", "map", "mkString", "withFilter"}
_SELECTING = frozenset({"collect", "filter", "filterNot", "flatMap", "withFilter"})
_OF_PIECES = frozenset({"distinct", "drop", "iterator", "map", "reverse", "sorted", "take", "toSet"})
_MUTATORS = frozenset({"+=", "++=", "add", "addAll", "append", "put", "putAll", "set", "update", "write"})


def member(run: Interpreter, of: Unknown, name: str, scope: Scope) -> Any:
    if name in operators.NAMES:
        return Builtin(partial(_operate, run, name, of), of)
    if name == "unary_!":
        return run.negation(of)
    if name in _SAME:
        return of
    is_rows = of.parts.each(of) is not None
    is_writer = name == "write" and run.site and not run.site.lists  # any other `write` takes arguments
    if not is_rows and (guessed := duck_typing.recognise(run, of, "writeTo" if is_writer else name)) is not MISSING:
        return run.select(guessed, name, scope)
    if is_rows or name in (_LOOPS if of.carried else _OF_COLLECTIONS):
        if of.library and of.carried:
            run.unmodelled(f"{of.label}.{name}", (), of)
        return run.select(run.items(of), name, scope)
    if re.fullmatch(r"_\d+", name) and of.parts.attribute(of, name) is None:
        return run.item(of, int(name[1:]) - 1)
    if name not in ("get", "size") and not callable(part := of.parts.attribute(of, name)) and part is not None:
        return run.hinted(part)
    if name == "getBytes" and of.carried and not of.library:
        return Builtin(lambda *_: converted(run, of), of)
    if name in ("length", "size") and not of.library:
        return Builtin(lambda: run.length(of), of)
    if name in ("isEmpty", "nonEmpty", "isDefined"):
        empty = run.operate("is", of, None) if of.is_copy else attribute(of, "isEmpty")
        return Builtin(lambda: empty if name == "isEmpty" else run.negation(empty), of)
    is_piecewise = name in _SELECTING or (name in _OF_PIECES and has_pieces(run, of))
    is_cell = bool(of.carried) and not of.library and all(isinstance(one, Value) for one in of.carried)
    return Builtin(as_given(partial(_send_to_pieces if is_piecewise and is_cell else _send, run, of, name)), of)


def _send_to_pieces(run: Interpreter, of: Unknown, name: str, /, *args: Any) -> Any:
    """A test of a cell's pieces is a part of the value, unless a `flatMap` makes rows of them. Then it is a filter."""

    def pieces() -> Any:
        given = [lambda one: pieces_of(run, run.call(args[0], one))] if name == "flatMap" else args
        return run.send(pieces_of(run, of), name, *given)

    note_pieces(run, made := _send(run, of, name, *args), pieces)
    return made


def _operate(run: Interpreter, symbol: str, left: Unknown, right: Any) -> Any:
    return run.operate(symbol, left, right)


def _send(run: Interpreter, of: Unknown, name: str, /, *args: Any, **kwargs: Any) -> Any:
    if _PARSING.match(name):
        run.may_reject((of, args))
    if not (args or kwargs):
        if name in _CONVERSIONS and not of.library:
            return converted(run, of)
        if not (run.site and (run.site.lists or run.site.is_discarded)):  # it may be a field
            return attribute(of, name)
    if name in ("apply", "get") and len(args) == 1 and not of.library:
        return run.item(of, args[0])
    return call(run, attribute(of, name), args, kwargs)


def attribute(of: Unknown, name: str) -> Any:
    if (".", name) not in of.derived:
        part = of.parts.attribute(of, name)
        label = f"{of.label}.{name}"[-100:] if of.library or of.cause is Cause.CODE else of.label
        of.derived[".", name] = part or of.like(label=label, carried=of.carried).within(of)
        if not part:
            of.derived[".", name].derived["member"] = name
    return of.derived[".", name]


def call(run: Interpreter, function: Unknown, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    name = function.derived.get("member", "apply")
    if name == "apply" and len(args) == 1 and function.parts is not OPAQUE:
        return run.item(function, args[0])
    if not _only_computes(run, function, (args, kwargs)):
        return _unfollowed(run, function, name, args, kwargs)
    if any(map(_is_writing_callback, args)):
        reason = f"`{function.label}` may run code of the job's that writes, and is not followed"
        run.workspace.gap_without_sources(function.leads_to(reason, run.span))
    if function.owner and name in _MUTATORS:
        function.owner.absorb(run.data_in((args, kwargs)))
    given = [_applied(run, one, function) if isinstance(one, JobFunction) else one for one in (*args, *kwargs.values())]
    run.may_fail()
    if name == "map" and given and isinstance(given[0], JobObject | Row | tuple):  # each item keeps its fields apart
        return run.uncertain_collection(given[:1])
    if not all(one is None or isinstance(one, str | int) for one in given):
        made = run.unknown_of(function, given)
        if function.library and (clock := next((one for one in run.unknowns(given) if one.varies), None)):
            return clock.like(carried=made.carried)
        return made
    return function.derived.setdefault(("call", *given), run.unknown_of(function, given))


def _is_writing_callback(value: Any) -> bool:
    """Such as a `TimerTask`."""
    if not (isinstance(value, Instance) and value.bases and not value.cls.is_case):
        return False
    methods = (node for cls in order_of(value.cls) for node in cls.node.body if isinstance(node, n.Def))
    return any(Function(value.run, node, scope_of(value, value.cls)).may_write() for node in methods)


def _unfollowed(run: Interpreter, function: Unknown, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if any(isinstance(one, Model) and hasattr(one, "expr") for one in args) and not function.library:
        return run.unmodelled(function.label, (args, kwargs), function)
    for given in args:  # such as the body of a retry
        if isinstance(given, JobFunction) and given.may_write():
            _applied(run, given, function)
    if _REACHING_DATA.match(function.library) and unknown_objects.may_move_data_in_jvm(name):
        reason = f"`{function.label}` may read or write data, and cannot be followed because {function.reason}"
        run.workspace.gap_without_sources(function.leads_to(reason, run.span))
    return unknown_objects.call(run, function, args, kwargs)


def is_computed(value: Unknown) -> bool:
    """Whether it comes from a package that knows nothing of rows or datasets."""
    return bool(_COMPUTING.match(value.library)) and not _REACHING_DATA.match(value.library)


def _only_computes(run: Interpreter, function: Unknown, given: Any) -> bool:
    if function.library:
        computes = is_computed(function)
    else:
        computes = function.cause is not Cause.CODE or all(isinstance(one, Value) for one in function.carried)
    handed = (one for part in run.parts(given) if isinstance(part, Model) for one in part.carries())
    return computes and all(isinstance(one, Value) for one in handed)


def _applied(run: Interpreter, function: JobFunction, data: Unknown) -> Any:
    values = [data.like(label="value", carried=data.carried) for _ in range(function.header().parameters)]
    return None if (result := run.call_if_reached(function, *values)) is MISSING else result


def construct(run: Interpreter, cls: Unknown, given: list[tuple[list[Any], dict[str, Any]]]) -> Any:
    """A constructor that is handed no data and no path moves none. The methods that are called next may."""
    if _only_computes(run, cls, given):
        return run.unknown_of(cls, given)
    is_handed = any(
        isinstance(part, JobFunction) or "://" in str(part)
        for part in run.parts(given)
        if isinstance(part, str | JobFunction)
    )
    if is_handed or run.carried(given):
        return unknown_objects.call(run, cls, (*given[0][0], *given[1:]), given[0][1])
    return cls.like()
