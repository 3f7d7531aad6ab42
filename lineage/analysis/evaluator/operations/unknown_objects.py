"""Calls methods of an unknown object and stores values in it. A method's name tells whether it may send data away."""

from __future__ import annotations

import re
from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from lineage.analysis.evaluator import harmless_calls, hinted, untraced_data
from lineage.analysis.evaluator.operations import strings
from lineage.analysis.evaluator.values import MISSING, JobFunction
from lineage.analysis.gap_codes import Cause, GapCode
from lineage.analysis.unknown import Unknown, with_placeholders

if TYPE_CHECKING:
    from lineage.analysis.evaluator.interpreter import BaseInterpreter


_METHODS = frozenset(name for kind in (str, list, dict, set, datetime, Decimal) for name in dir(kind))
_MUTATORS = frozenset({
    "add", "append", "appendleft", "extend", "fit", "fit_predict", "fit_transform", "insert", "partial_fit",
    "setdefault", "update", "write",
})  # fmt: skip
_CONNECTS = re.compile(r"(?i)connect|ftp|transport|producer|client|session")
_HOST = re.compile(r"[a-z][a-z0-9-]{0,62}(?:\.[a-z0-9-]{1,63})+(?=:\d+$|$)|\d+(?:\.\d+){3}")
_HARMLESS_IN_JVM = re.compile(
    r"""(?x) [A-Z]\w* | (?:get|set|unset|is|has|to|as|list|add|register|current|clear|with|enable|disable)(?:[A-Z]\w*)?
    | \w*[cC]onf\w*
    | builder | build | close | contains\w* | exists | forName | gc | id | iterator | keySet | length | loadClass
    | mkString | name | newInstance | next | of | println | put | sc | sessionState | sharedState | size | sparkContext
    | statusTracker | stop | valueOf | version | applicationId | debug | info | warn | error | \w+Memory
    | \w+_callback_server | shutdown | detach | new_array | flush | printStackTrace | exit | sleep | keys"""
)
"""Constructors, accessors and the like. Any other method of a Java object may move data."""
_HOST_PARAMETERS = ("base_url", "bootstrap_servers", "endpoint_url", "host", "hostname")
_SAME_AGAIN = frozenset({
    "casefold", "decode", "encode", "endswith", "get", "lower", "lstrip", "removeprefix", "removesuffix", "replace",
    "rsplit", "rstrip", "split", "startswith", "strip", "title", "upper",
})  # fmt: skip
"""Methods that give the same result whenever they are asked the same."""


def call(run: BaseInterpreter, function: Unknown, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if (result := hinted.result_of(run, function, (args, kwargs))) is not MISSING:
        return result
    name = _name(function)
    if function.owner and name in _MUTATORS:  # after `rows.append(value)`, the unknown `rows` holds the value too
        function.owner.absorb(run.data_in((args, kwargs)))
    if function.carried and not _may_leak(function):  # such as `series.apply(f)` in a user-defined function
        args = tuple(_applied(run, given, function) if isinstance(given, JobFunction) else given for given in args)
    if name == "strftime" and args and isinstance(args[0], str):
        return strings.dated(run, function, args[0])
    if name in _SAME_AGAIN and not kwargs and all(value is None or isinstance(value, str | int) for value in args):
        if ("call", args) not in function.derived:
            function.derived["call", args] = _unknown_result(run, function, args, kwargs)
        return function.derived["call", args]
    return _unknown_result(run, function, args, kwargs)


def _unknown_result(run: BaseInterpreter, function: Unknown, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Unknown:
    textual = _name(function) in _SAME_AGAIN - {"get"}  # `path.startswith("s3://")` reads nothing
    may_send = _may_leak(function)
    if (place := _place_of(run, function, args, kwargs)) != function.place:
        if function.owner and function.label.endswith(".connect"):
            function.owner.place = place
        function = function.like(label=function.label)
        function.place = place
    if function.library == "py4j" and not textual and may_move_data_in_jvm(_name(function)):
        reason = f"the JVM method `{_name(function)}` may read or write data, and its code is not in the job"
        if not run.carried((function, args, kwargs)):  # what it is handed has a gap of its own
            run.workspace.gap(run.unknown(reason, GapCode.NOT_MODELLED, _name(function)))
    textual = textual and not (function.library and run.data_in((args, kwargs)))
    result = function.like() if textual else run.unmodelled(function.label, (args, kwargs), function, may_send)
    if function.cause is Cause.RUNTIME and function.label.endswith((".json", ".read")):
        result.library = ""  # the content of an answer is a plain value
    if function.label.endswith((".get", ".setdefault")):
        result.owner = function.owner
    if textual:
        result.carried = run.carried((function, args, kwargs))
    if _name(function) in ("get", "getenv") and args and isinstance(args[0], str):
        result.label = str(args[0])
    elif function.cause is not Cause.CODE:
        result.label = function.label.rpartition(".")[0] or function.label
    return result


def may_move_data_in_jvm(method: str) -> bool:
    return method not in _METHODS and not _HARMLESS_IN_JVM.fullmatch(method)


def _may_leak(function: Unknown) -> bool:
    """Whether calling an unknown may take data elsewhere, as a method of a string or of a collected row cannot."""
    if function.library:
        return not harmless_calls.only_computes(function.library)
    return function.cause is Cause.CODE or not (function.carried or _name(function) in _METHODS)


def stored_in(run: BaseInterpreter, owner: Unknown, value: Any) -> None:
    """The job sets an item or an attribute of an unknown."""
    owner.absorb(run.data_in(value))
    if (owner.library or owner.cause is Cause.CODE) and _may_leak(owner):
        run.report_unfollowed(owner.library or owner.label, value, owner.place)


def _place_of(run: BaseInterpreter, function: Unknown, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    """Where a call of another library sends data: the host that it connects to, its topic, or else its client's."""
    if "kafka" in function.library and _name(function) in ("send", "produce"):
        topic = kwargs.get("topic", args[0] if args else None)
        return f"the topic {with_placeholders(topic)}" if isinstance(topic, str) else function.place
    if _may_leak(function) and (function.label == "response" or _CONNECTS.search(_name(function))):
        given = [*args[:1], *(kwargs.get(name) for name in _HOST_PARAMETERS)]
        hosts = (found[0] for part in run.parts(given) if isinstance(part, str) and (found := _HOST.match(part)))
        return untraced_data.destination(run, given) or next(hosts, function.place)
    return function.place


def _name(function: Unknown) -> str:
    return function.label.rpartition(".")[2]


def _applied(run: BaseInterpreter, function: JobFunction, data: Unknown) -> Any:
    return None if (result := run.call_if_reached(function, data.like(label="value"))) is MISSING else result
