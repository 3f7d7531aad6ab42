"""Imports modules: the job's own from its files, and all others from the library models."""

from __future__ import annotations

import posixpath
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from lineage.analysis import python_parser
from lineage.analysis.bundle import Unavailable, s3_uri
from lineage.analysis.evaluator import MISSING, Inert, Model, Raised
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.languages.python import ipython, statements
from lineage.analysis.languages.python.modules import model_of
from lineage.analysis.languages.python.values import Env, Module
from lineage.analysis.source import Source
from lineage.analysis.unknown import Unknown, has_hole

if TYPE_CHECKING:
    from lineage.analysis.languages.python.interpreter import Interpreter

_ABSENT = object()


class Importer:
    def __init__(self, run: Interpreter) -> None:
        self._run = run
        self.modules: dict[str, Any] = {}
        self.path: list[str] = []
        """Folders and archives that the job has added, by URI."""
        self.constructors: dict[type, Any] = {}
        """What to call in place of a real type, such as `str`."""
        self.overrides: dict[tuple[type, str], Any] = {}
        """What to give in place of a real type's attribute, such as `datetime.now`."""
        self.at_exit: list[Callable[[], Any]] = []
        self._starred: dict[Module, Unknown] = {}
        self._executed: set[str] = set()

    def run_main(self, source: Source) -> None:
        """Raises `SyntaxError`, or `Raised` if the job does."""
        self.modules["__main__"] = Module("__main__", {})
        self.library("builtins")
        if source.cells:
            self.modules["__main__"].names.update(ipython.predefined(self._run))
        try:
            self._execute(self.modules["__main__"], source)
        finally:
            for function in reversed(self.at_exit):
                function()

    def load(self, name: str) -> Any:
        """A module by its full name, or `Unknown`."""
        if name not in self.modules:
            found = self._find(name)
            if found is MISSING:
                return self._absent(name)
            self.modules[name] = found
        return self.modules[name]

    def library(self, name: str) -> Any:
        """A modelled module, or `MISSING`."""
        if name not in self.modules and (model := model_of(self._run, name)) is not MISSING:
            self.modules[name] = model
        return self.modules.get(name, MISSING)

    def submodule(self, package: Module, name: str) -> Any:
        full = f"{package.name}.{name}"
        found = self.modules[full] if full in self.modules else self._among(full, package.roots)
        return self._starred.get(package, MISSING) if found is MISSING else found

    def member(self, module: Any, module_name: str, name: str) -> Any:
        """What `from module import name` gives."""
        if isinstance(module, Unknown):
            return module.like(label=name)
        found = self._run.attribute(module, name, _ABSENT)
        if found is _ABSENT:
            found = self.library(f"{module_name}.{name}")
        return self._run.unmodelled_name(f"{module_name}.{name}", name) if found is MISSING else found

    def import_all(self, module: Any, env: Env) -> None:
        if isinstance(module, Model):
            names = list(module.on_star_import())
        elif isinstance(module, Module):
            public = [name for name in module.names if not name.startswith("_")]
            names = [name for name in self._run.items(module.names.get("__all__", public)) if isinstance(name, str)]
        else:
            names = []
        for name in names:
            env.set(str(name), self._run.attribute(module, name))
        if unknown := module if isinstance(module, Unknown) else self._starred.get(module):
            self._starred[env.module] = unknown

    def builtin(self, name: str, env: Env) -> Any:
        """What a name that the job has not bound means."""
        run = self._run
        if (found := run.attribute(self.library("builtins"), name, _ABSENT)) is not _ABSENT:
            return found
        if (found := self.starred(name, env)) is not MISSING:
            return found
        why = run.unknown(f"the name `{name}` is not defined", GapCode.CODE_ERROR, name, label=name)
        return run.fail(NameError(name), why)

    def starred(self, name: str, env: Env) -> Any:
        """A name that `import *` may have taken from a module that we cannot see, or `MISSING`."""
        starred = self._starred.get(env.module)
        return starred.derived.setdefault(name, starred.like(label=name)) if starred else MISSING

    def absolute(self, name: str, level: int, package: str) -> str:
        parts = package.split(".")
        return ".".join(filter(None, (*parts[: len(parts) - level + 1], name))) if level else name

    def _find(self, name: str) -> Any:
        if has_hole(name):
            return self._run.unknown_of(name)
        parent_name = name.rpartition(".")[0]
        if not parent_name:
            model = self.library(name)
            return self._among(name, self._roots()) if model is MISSING else model
        parent = self.load(parent_name)
        if name in self.modules:
            return self.modules[name]
        if isinstance(parent, Module):
            return self._among(name, parent.roots)
        if isinstance(parent, Unknown | Inert):
            return parent.like(label=name) if isinstance(parent, Unknown) else parent
        model = self.library(name)
        return self._run.unmodelled_name(name, name) if model is MISSING else model

    def _absent(self, name: str) -> Unknown:
        run = self._run
        if name.partition(".")[0] in sys.stdlib_module_names:
            reason = f"the module `{name}` is not modelled"
            return run.unknown(reason, GapCode.NOT_MODELLED, name, label=name, library=name)
        reason = f"the module `{name}` is neither among the job's files nor modelled"
        why = run.unknown(reason, GapCode.MISSING_MODULE, name, label=name, library=name)
        expected = (kind for h in run.handlers for kind in (h.types if type(h.types) is tuple else (h.types,)))
        if any(kind is ImportError or kind is ModuleNotFoundError for kind in expected):
            run.fail(ModuleNotFoundError(name))
        run.missing_modules.append(why)
        self.modules[name] = why
        return why

    def _roots(self) -> list[str]:
        return [*self.path, *(uri if uri.endswith(".py") else s3_uri(uri) for uri in self._run.files.libraries)]

    def _among(self, name: str, roots: Any) -> Any:
        """Loads a module or package from the first root that has it."""
        last, folders = name.rpartition(".")[2], []
        for root, members in self._listings(roots):
            within = self._run.files.within
            if root.endswith(".py"):
                if posixpath.basename(root) == f"{last}.py":
                    return self._module(name, root, ())
            elif f"{last}/__init__.py" in members:
                return self._module(name, within(root, f"{last}/__init__.py"), (within(root, last),))
            elif f"{last}.py" in members:
                return self._module(name, within(root, f"{last}.py"), ())
            elif any(member.startswith(f"{last}/") and member.endswith(".py") for member in members):
                folders.append(within(root, last))
            elif root in self._run.files.folders and posixpath.basename(root) == last and "." not in name:
                folders.append(root)  # the package itself was given, and not the folder around it
                if "__init__.py" in members:
                    return self._module(name, within(root, "__init__.py"), (root,))
        if folders:
            names = {"__name__": name, "__path__": [*map(self._run.files.path_of, folders)]}
            self.modules[name] = Module(name, names, name, tuple(folders))
        return self.modules[name] if folders else MISSING

    def _listings(self, roots: Any) -> Iterator[tuple[str, list[str]]]:
        for root in roots:
            try:
                yield root, [] if root.endswith(".py") else self._run.files.members(root)
                yield from self._listings(self._run.files.wheels(root))
            except Unavailable as refusal:
                why = self._run.unknown(f"a library cannot be read: {refusal}", GapCode.MISSING_FILE, root)
                self._run.workspace.gap(why)

    def _module(self, name: str, uri: str, roots: tuple[str, ...]) -> Any:
        module = self.modules[name] = Module(name, {}, name if roots else name.rpartition(".")[0], roots)
        module.names["__path__"] = [self._run.files.path_of(root) for root in roots]
        if why := self.run_file(module, uri):
            self.modules[name] = why
        return self.modules[name]

    def run_file(self, module: Module, uri: str) -> Unknown | None:
        """Fills a module, or says why it cannot be read."""
        run, why = self._run, None
        outer = run.span, run.whole_span, run.env, run.chosen_by
        try:
            with suppress(Raised):
                self._execute(module, run.files.source(uri))
        except (Unavailable, SyntaxError) as error:
            run.workspace.gap(why := unreadable(run, uri, error).like(label=module.name))
        run.span, run.whole_span, run.env, run.chosen_by = outer
        return why

    def _execute(self, module: Module, source: Source) -> None:
        # Recursion is known by a function's node, so code that runs a second time gets a tree of its own.
        tree = python_parser.parse(source.text) if source.text in self._executed else python_parser.tree_of(source)
        self._executed.add(source.text)
        module.names.update(__name__=module.name, __package__=module.package, __doc__=None)
        module.names["__file__"] = self._run.files.path_of(source.uri)
        env = self._run.env = Env(self._run, module, source, module.names, None)
        statements.execute(tree.body, env)


def unreadable(run: Interpreter, uri: str, error: Unavailable | SyntaxError) -> Unknown:
    if isinstance(error, Unavailable):
        return run.unknown(f"a module cannot be read: {error}", GapCode.MISSING_FILE, uri)
    source, version = run.files.sources.get(uri), ".".join(map(str, sys.version_info[:2]))
    reason = f"{uri} cannot be parsed as Python {version}: {error.msg}, at line {error.lineno or 1}"
    return Unknown(reason, GapCode.SYNTAX_ERROR, source.line_span(error.lineno or 1) if source else None, uri)
