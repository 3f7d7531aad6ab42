"""Finds the members of packages: in the job's script, in the sources beside its jars, and in the library models."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from lineage.analysis import limits
from lineage.analysis.bundle import Unavailable, s3_uri
from lineage.analysis.evaluator import MISSING
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.languages.scala import classes, library
from lineage.analysis.languages.scala.syntax import nodes as n
from lineage.analysis.languages.scala.syntax.parser import Unparsable, tree_of
from lineage.analysis.languages.scala.values import Class, Imported, Package, Scope, type_key
from lineage.analysis.source import Source
from lineage.analysis.text_cache import TextCache
from lineage.analysis.unknown import Unknown

if TYPE_CHECKING:
    from lineage.analysis.languages.scala.interpreter import Interpreter

_PLATFORM = re.compile(r"(?:javax?|scala|org\.apache\.(?:spark|hadoop)|com\.amazonaws\.services\.glue)\.")
"""What every job has, and no jar needs to supply."""
_ROOTS = frozenset({"com", "io", "java", "javax", "net", "org", "scala", "software"})
_PACKAGE = re.compile(r"(?m)^\s*package[ \t]+(?:object[ \t]+)?([\w.`]+)")
_DEFINED = re.compile(r"\b(?:(package)\s+object|class|object|trait)\s+`?(\w+)")
_libraries = TextCache[str, tuple[str, ...]](limits.CACHED_CHARACTERS)


class Classpath:
    def __init__(self, run: Interpreter) -> None:
        self._run = run
        self.root = Scope(run, None)
        self._defined: dict[str, dict[str, Any]] = {}
        self._modelled: dict[str, dict[str, Any]] = {}
        self._packages: dict[str, Package] = {}
        self._own_packages: set[str] = set()
        self._loaded: dict[str, Unknown | None] = {}
        self._absent: dict[str, Unknown] = {}
        script = run.workspace.bundle.job.script
        given = [run.arguments.get(name, "") for name in ("--extra-jars", "--extra-files")]
        listed = ",".join([script * script.lower().endswith(".jar"), *given])
        self._entries = [entry for part in listed.split(",") if (entry := part.strip())]
        self.jars = [entry for entry in self._entries if entry.lower().endswith(".jar")]
        run.files.folders.update(s3_uri(entry) for entry in self._entries if entry.endswith("/"))

    def package(self, name: str) -> Package:
        return self._packages.setdefault(name, Package(name))

    def load(self, source: Source) -> tuple[Scope, list[n.Node]]:
        """Defines what a file has. Gives the statements outside any class, with their scope. Raises `Unparsable`."""
        self._loaded[source.uri] = None
        return self._enter(tree_of(source), self.root, "")

    def unparsable(self) -> Unknown | None:
        """Why a file that the job uses was lost to a syntax error."""
        return next((why for why in self._loaded.values() if why and why.code is GapCode.SYNTAX_ERROR), None)

    def objects(self) -> Iterator[tuple[str, Class]]:
        for package, members in [*self._defined.items()]:
            for name, found in [*members.items()]:
                if isinstance(found, Class) and found.node.kind == "object":
                    yield self.package(package).within(name), found

    def defined(self, package: Package, key: str) -> Any:
        """What the job's files define under a name: a `Class`, unknown if its file cannot be read, or `MISSING`."""
        if key not in self._defined.get(package.name, ()) and not self.is_platform(package.name):
            for uri in self._index.get(package.within(key.removeprefix(type_key(""))), ()):
                if why := self._read(uri):
                    return why
        return self._defined.get(package.name, {}).get(key, MISSING)

    def modelled(self, package: str) -> dict[str, Any]:
        if package not in self._modelled:
            self._modelled[package] = {}
            for make in library.packages().get(package, ()):
                self._modelled[package].update(make(self._run))
        return self._modelled[package]

    def has_package(self, name: str) -> bool:
        return name in _ROOTS or name in _modelled_packages() or self.has_sources(name)

    def has_sources(self, package: str) -> bool:
        """Whether the job's files define anything in a package, or in one below it."""
        return package in self._own_packages or (not self.is_platform(package) and package in self._listed_packages)

    def is_platform(self, name: str) -> bool:
        return _PLATFORM.match(f"{name}.") is not None

    def absent(self, name: str) -> Unknown:
        """A class or an object, by its full name, of which there is neither source nor a model."""
        if name not in self._absent:
            run, label = self._run, name.rpartition(".")[2]
            if _PLATFORM.match(name):
                why = run.unknown(f"`{name}` is not modelled", GapCode.NOT_MODELLED, name, label=label, library=name)
            else:
                jars = " or ".join(map(posixpath.basename, self.jars))
                where = f"has no source among the job's files, and may be in {jars}"
                reason = f"the class `{name}` {where if jars else 'is neither among the files of the job nor modelled'}"
                why = run.unknown(reason, GapCode.MISSING_MODULE, name, label=label, library=name)
                run.missing_modules.append(why)
            self._absent[name] = why
        return self._absent[name]

    def resource(self, name: str) -> Source:
        """A file on the class path. Raises `Unavailable`."""
        files, name = self._run.files, name.lstrip("/")
        if files.exists(name):
            return files.open(name)
        for entry in self._entries:
            for container in self._containers(entry, with_classes=True):
                with suppress(Unavailable):
                    members = files.members(container)
                    for member in (one for one in members if one == name or one.endswith(f"resources/{name}")):
                        return files.open(files.within(container, member))
        raise Unavailable(f"{name} is neither among the job's files nor in its jars")

    def _enter(self, node: n.Package, outer: Scope, within: str) -> tuple[Scope, list[n.Node]]:
        scope = outer.inner()
        scope.package = self.package(".".join(filter(None, (within, *node.path))))
        self._own_packages.update(_with_outer(scope.package.name))
        found = scope, list[n.Node]()
        for statement in node.body:
            if isinstance(statement, n.Import):
                scope.imports.append(Imported(statement, scope))
            elif isinstance(statement, n.Package):
                inner = self._enter(statement, scope, scope.package.name)
                found = inner if inner[1] else found
            elif isinstance(statement, n.Template):
                classes.define(statement, scope, self._defined.setdefault(scope.package.name, {}))
            else:
                found[1].append(statement)
        return found

    def _read(self, uri: str) -> Unknown | None:
        if uri not in self._loaded:
            try:
                self.load(self._run.files.source(uri))
            except (Unavailable, Unparsable) as error:
                why = self._loaded[uri] = unreadable(self._run, uri, error)
                why.library = uri
                self._run.workspace.gap(why)
        return self._loaded[uri]

    @cached_property
    def _listed_packages(self) -> set[str]:
        return {outer for name in self._index for outer in _with_outer(name.rpartition(".")[0])}

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        """The files that may define each full name. Only those that the job uses are parsed, and kept."""
        run, found = self._run, dict[str, list[str]]()
        for uri in self._sources():
            run.step(limits.STEPS_TO_LIST_FILE)
            try:
                text = run.files.peek(uri)
            except Unavailable as refusal:
                run.workspace.gap(unreadable(run, uri, refusal))
                continue
            for name in _libraries.get(text, _names_in):
                found.setdefault(name, []).append(uri)
        return found

    def _sources(self) -> Iterator[str]:
        files = self._run.files
        for entry in self._entries:
            if entry.lower().endswith(".scala"):
                yield s3_uri(entry)
            for container in self._containers(entry):
                with suppress(Unavailable):  # most jars have no sources, and each class that is missed says so
                    yield from (
                        files.within(container, one) for one in files.members(container) if one.endswith(".scala")
                    )
                    break

    def _containers(self, entry: str, with_classes: bool = False) -> list[str]:
        """The folders and archives that may hold the sources of an entry."""
        uri = s3_uri(entry)
        if entry.endswith("/") or uri.lower().endswith(("-sources.jar", ".zip")):
            return [uri]
        if not uri.lower().endswith(".jar"):
            return []
        stems = dict.fromkeys((uri[:-4], re.sub(r"-(?:assembly|all|shaded|jar-with-dependencies)", "", uri[:-4])))
        return [*(f"{stem}-sources.jar" for stem in stems), *([uri] if with_classes else [])]


def _names_in(text: str) -> tuple[str, ...]:
    """The full names that a file may define."""
    clauses = [clause.replace("`", "") for clause in _PACKAGE.findall(text)]
    packages = {".".join(clauses[: at + 1]) for at in range(len(clauses))} or {""}
    names = [is_package or name for is_package, name in dict.fromkeys(_DEFINED.findall(text))]
    return tuple(Package(package).within(name) for package in packages for name in names)


@cache
def _modelled_packages() -> frozenset[str]:
    return frozenset(outer for name in library.packages() for outer in _with_outer(name))


def _with_outer(package: str) -> Iterator[str]:
    return accumulate(package.split("."), "{}.{}".format)


def unreadable(run: Interpreter, uri: str, error: Unavailable | Unparsable) -> Unknown:
    if isinstance(error, Unavailable):
        return run.unknown(f"a source file cannot be read: {error}", GapCode.MISSING_FILE, uri)
    reason = f"{uri} cannot be parsed as Scala: there is a syntax error at line {error.line}"
    return Unknown(reason, GapCode.SYNTAX_ERROR, run.files.sources[uri].line_span(error.line), uri)
