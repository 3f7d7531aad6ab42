"""Data that the job hands to a service, or to other code that is not followed. Each such place is a gap."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from lineage.analysis.evaluator.models import Inert, Model
from lineage.analysis.evaluator.values import Function, Generator
from lineage.analysis.frames.frame import Frame
from lineage.analysis.report import Cause
from lineage.analysis.source import Span
from lineage.analysis.text import is_from_file
from lineage.analysis.unknown import DriverData, Unknown, has_hole, with_placeholders

if TYPE_CHECKING:
    from lineage.analysis.languages.python.interpreter import Interpreter

_METHODS = frozenset(name for kind in (str, list, dict, set, datetime, Decimal) for name in dir(kind))
_MUTATORS = frozenset({"add", "append", "appendleft", "extend", "insert", "setdefault", "update", "write"})
_COMPUTING = frozenset(
    """array binascii bisect bz2 cmath colorsys difflib fractions heapq hmac ipaddress lzma numbers struct zlib
    """.split()  # noqa: SIM905
)
"""Modules of the standard library that are not modelled, and that only compute."""
_MOUNTS = ("/mnt/", "/media/", "/net/", "/efs/", "/nfs/")
_CONNECTS = re.compile(r"(?i)connect|ftp|transport|producer|client|session")
_HOST = re.compile(r"[a-z][a-z0-9-]{0,62}(?:\.[a-z0-9-]{1,63})+(?=:\d+$|$)|\d+(?:\.\d+){3}")
_HOST_PARAMETERS = ("base_url", "bootstrap_servers", "endpoint_url", "host", "hostname")
_DESTINATION = re.compile(r"(?P<scheme>(?:https?|s?ftp|s3)://)(?:[^/\s]*@)?(?P<place>[^/?#\s]+)|arn:aws[\w:./-]+")
_PLAIN_PATH = re.compile(r"(?:/(?:[a-z][a-z_.-]{0,23}|v\d+|\d{12})(?=[/?#]|$))*")
"""A path up to the first part that might be a token, as a webhook's is."""


def hand_over(run: Interpreter, name: str, inputs: Any, place: str = "") -> tuple[Any, ...]:
    """The gap for whatever data can be reached from a call's arguments. Gives that data."""
    return report(run, name, (inputs, reachable(run, [*run.parts(inputs)])), place)


def report(run: Interpreter, name: str, inputs: Any, place: str = "") -> tuple[Any, ...]:
    if data := run.data_in(inputs):
        place = " and ".join(dict.fromkeys(filter(None, (place, _destination(run, inputs)))))
        reason = f"data is handed to `{name}`{f' for {place}' if place else ''}, and is not followed from there"
        run.workspace.gap(DriverData(reason, Cause.CODE, run.span, carried=data))
    return data


def reachable(run: Interpreter, parts: Iterable[Any]) -> list[Any]:
    """What other code can get out of the values that it is handed: a generator's items, the content of a local file
    that a text names, and the variables that a function uses."""
    return [found for part in parts if (found := _reachable(run, part))]


def _reachable(run: Interpreter, value: Any) -> Any:
    if isinstance(value, Generator):
        return run.items(value)
    if type(value) is Function:
        used = (value.closure.get(node.id) for node in ast.walk(value.node) if isinstance(node, ast.Name))
        return [*used, value.defaults]
    path = value.on_text() if isinstance(value, Model) and hasattr(value, "__fspath__") else value
    if not isinstance(path, str) or not run.local_files:
        return None
    words = {posixpath.normpath(word.partition("*")[0]) for word in re.findall(r"[^\s'\"@<=;|]+", path)}
    named = [name for name in run.local_files if words & {name, *map(str, PurePosixPath(name).parents[:-1])}]
    for name in named:
        run.shared(LeftFiles).read(name)
    return [run.local_files[name] for name in named]


def datasets_in(run: Interpreter, parts: Iterable[Any]) -> list[Frame] | None:
    """The datasets at the S3 paths among a call's arguments, which it may read. None if there is no such path."""
    paths = [part for part in parts if isinstance(part, str) and part.startswith("s3://")]
    found = (run.workspace.path(path) for path in paths)
    return [run.workspace.glance(one, run.span) for one in found if not one.unknown] if paths else None


def may_leak(function: Unknown) -> bool:
    """Whether calling an unknown may take data elsewhere, as a method of a string or of a collected row cannot."""
    if function.library:
        return function.library.partition(".")[0] not in _COMPUTING
    return function.cause is Cause.CODE or not (function.carried or _name(function) in _METHODS)


def note_change(run: Interpreter, method: Unknown, inputs: Any) -> None:
    """After `rows.append(value)` on an unknown, that unknown holds the value too."""
    if method.owner and _name(method) in _MUTATORS:
        method.owner.absorb(run.data_in(inputs))


def stored_in(run: Interpreter, owner: Unknown, value: Any) -> None:
    """The job sets an item or an attribute of an unknown."""
    owner.absorb(run.data_in(value))
    if (owner.library or owner.cause is Cause.CODE) and may_leak(owner):
        hand_over(run, owner.library or owner.label, value, owner.place)


def place_of(run: Interpreter, function: Unknown, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    """Where a call of another library sends data: the host that it connects to, its topic, or else its client's."""
    if "kafka" in function.library and _name(function) in ("send", "produce"):
        topic = kwargs.get("topic", args[0] if args else None)
        return f"the topic {with_placeholders(topic)}" if isinstance(topic, str) else function.place
    if may_leak(function) and (function.label == "response" or _CONNECTS.search(_name(function))):
        given = [*args[:1], *(kwargs.get(name) for name in _HOST_PARAMETERS)]
        hosts = (found[0] for part in run.parts(given) if isinstance(part, str) and (found := _HOST.match(part)))
        return _destination(run, given) or next(hosts, function.place)
    return function.place


class LeftFiles:
    """Local files that the job writes and does not read again. Anything else on that machine or mount may."""

    def __init__(self, run: Interpreter) -> None:
        self._run = run
        self._left: dict[str, tuple[Any, Span]] = {}

    def written(self, name: str, content: Any) -> None:
        self._left[name] = content, self._run.span

    def read(self, name: str) -> None:
        if not name.startswith(_MOUNTS):
            self._left.pop(name, None)

    def report(self) -> None:
        for name, (content, span) in self._left.items():
            if data := self._run.data_in(content):
                reason = f"data is written to the local file {with_placeholders(name)}, and is not followed from there"
                self._run.workspace.gap(DriverData(reason, Cause.CODE, span, carried=data))


class Outlet(Inert):
    """A library whose only bearing on lineage is that data leaves through it, such as a client of mail."""

    def __init__(self, run: Interpreter, name: str, server: str = "") -> None:
        super().__init__(run)
        self._name, self._server = name, server

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        hand_over(self.run, self._name, (args, kwargs), self._server)
        return self

    def on_attribute(self, name: str) -> Any:
        if name.startswith("SMTP") and name.isupper():
            return lambda host="", *_, **__: Outlet(self.run, self._name, with_placeholders(self.run.text(host)))
        return self

    def on_set_attribute(self, name: str, value: Any) -> None:
        self(value)

    def on_set_item(self, key: Any, value: Any) -> None:
        self(value)


def _name(function: Unknown) -> str:
    return function.label.rpartition(".")[2]


def _destination(run: Interpreter, inputs: Any) -> str:
    """The first address among a call's arguments, without credentials or a query."""
    for part in run.parts(inputs):
        if isinstance(part, str) and (found := _DESTINATION.match(part)) and not has_hole(found["place"] or ""):
            if not found["place"]:
                return found[0]
            path = None if is_from_file(part) else _PLAIN_PATH.match(part, found.end())
            return f"{found['scheme']}{found['place']}{path[0] if path else ''}"
    return ""
