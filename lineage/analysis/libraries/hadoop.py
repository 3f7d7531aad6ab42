"""Models the objects behind `spark._jvm` that matter to lineage: file systems, which move files, and loggers."""

from __future__ import annotations

from typing import Any

from lineage.analysis.evaluator import MISSING, Evaluator, Inert, JobValue, Namespace
from lineage.analysis.frames.frame import Frame, Rows
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.libraries.storage import is_remote, storage
from lineage.analysis.unknown import DriverData, Unknown

_MOVES = ("copy", "copyFromLocalFile", "copyMerge", "copyToLocalFile", "moveFromLocalFile", "moveToLocalFile", "rename")


class FileSystem:
    """Hadoop's. Its objects stay unknown, and only the paths that the job spells out are remembered."""

    def __init__(self, run: Evaluator) -> None:
        self._run = run
        self._paths: dict[Unknown, str] = {}

    def path(self, first: JobValue, *more: JobValue) -> Unknown:
        run = self._run
        made = run.unknown("it is in the JVM", GapCode.RUN_VALUE, label="path", library="py4j")
        if not isinstance(first, Unknown) or first in self._paths or not first.library:
            head = self._paths.get(first) if isinstance(first, Unknown) else None
            self._paths[made] = head or run.text(first)
            for child in more:
                self._paths[made] = run.operate("+", run.operate("+", self._paths[made], "/"), run.text(child))
        return made

    def move(self, *args: JobValue) -> Unknown:
        """The source comes before the target. `FileUtil.copy` has a file system before each."""
        run, files = self._run, storage(self._run)
        paths = [self._paths.get(arg) if isinstance(arg, Unknown) else None for arg in args]
        known = [path for path in paths if path]
        if len(known) == 2 and is_remote(known[1]):
            files.put(files.at(known[0]), known[1])
        elif len(known) == 2:
            files.download(*known)
        else:  # a path comes from a listing, so it is under any of those that the job has named
            source = 1 if len(args) > 4 else 0  # its place in `FileUtil.copy`, or in `rename(a, b)`
            target = run.workspace.path(known[0]) if known and not paths[source] else None
            named = (run.workspace.path(path) for path in self._paths.values() if is_remote(path))
            sources = [run.workspace.possible_read(dataset, run.span) for dataset in named if dataset != target]
            if target:
                run.workspace.write(target, Frame((), Rows()), run.span, whole=False)
            reason = "Hadoop's file system moves files, and a path is known only in a run"
            run.workspace.gap(DriverData(reason, GapCode.RUN_VALUE, run.span, carried=tuple(sources)), target)
        return run.unknown("it is in the JVM", GapCode.RUN_VALUE)


def recognise(run: Evaluator, attribute: str) -> Any:
    if attribute in ("log4j", "slf4j"):
        return Inert(run)
    system = run.shared(FileSystem)
    if attribute == "Path" or attribute in _MOVES:
        return Namespace(run, "hadoop", {attribute: system.path if attribute == "Path" else system.move})
    return MISSING
