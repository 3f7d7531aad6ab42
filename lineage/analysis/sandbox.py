"""Runs analyses in a reusable child process, under limits of memory and time, and answers the child's look-ups.

The look-ups are recorded, so that a later scan can tell whether anything that the analysis used has changed.
"""

import hashlib
import os
import pickle
import select
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self

from lineage.analysis import limits, messages
from lineage.analysis.bundle import Bundle, Lookups, Table, Unavailable
from lineage.analysis.gap_codes import TIME, GapCode
from lineage.analysis.report import Gap, Report

CROWDED = 75
"""The exit status of a child that ran out of memory, some of which earlier jobs may have taken."""


@dataclass(frozen=True, slots=True)
class SourceFile:
    """A file that the analyser read. A member of an archive is named `s3://bucket/lib.zip!pkg/mod.py`."""

    uri: str
    sha256: str
    """The digest of the file's original bytes."""
    text: str
    """Redacted, line for line. Of a file that is not code or SQL, only what names a dataset or a column is left."""
    is_excerpt: bool = False
    """It is such a file, so another job may keep other parts of it."""

    @classmethod
    def of(cls, uri: str, text: str) -> Self:
        """A text that holds no secret."""
        return cls(uri, hashlib.sha256(text.encode()).hexdigest(), text)


@dataclass(frozen=True, slots=True)
class Lookup:
    """One question of the analyser's, as a method of `Lookups` with its arguments, and a digest of the answer."""

    method: str
    arguments: tuple[Any, ...]
    digest: str


@dataclass(frozen=True, slots=True)
class Analysis:
    report: Report
    files: tuple[SourceFile, ...] = ()
    lookups: tuple[Lookup, ...] = ()
    """Misses too. While every one gets the same answer, the same job gets the same report."""
    kept_arguments: frozenset[str] = frozenset()
    """The arguments whose values may be stored: a name, a column or a branch rests on each, and no credential does."""
    partial_arguments: Mapping[str, str] = field(default_factory=dict)
    """What may be stored of an argument of which only a part is needed, as of JSON or a URL. The rest is redacted."""
    hints: frozenset[int] = frozenset()
    """The ids of the hints that the report rests on."""
    answers: Mapping[str, int] = field(default_factory=dict)
    """The root causes of the gaps that hints have closed, each with its hint's id."""


def answer(lookups: Lookups, method: str, arguments: tuple[Any, ...]) -> Any:
    """The answer to one look-up, with a refusal as a value."""
    try:
        if method == "read" and (table := lookups.table_at(arguments[0])) and table.database:
            raise Unavailable(f"{arguments[0]} is data of the table {table.dataset}, and data is never read")
        return getattr(lookups, method)(*arguments)
    except Unavailable as refusal:
        return refusal


def digest(found: Any) -> str:
    """Returns the digest of a look-up's answer. For a file that is the SHA-256 of its content."""
    if isinstance(found, Table):
        return _digest_of_table(found)
    return hashlib.sha256(found if isinstance(found, bytes) else repr(found).encode()).hexdigest()


@lru_cache(maxsize=256)
def _digest_of_table(table: Table) -> str:
    """Many jobs read the same tables."""
    return digest(repr(table).encode())


class Analyser:
    """One child process, started on first use and again after it dies. Not for use from two threads."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def analyse(self, bundle: Bundle) -> Analysis:
        """Whatever the job holds, this returns a report. Only an error of `bundle.lookups` is raised."""
        return self._analyse(bundle, again=True)

    def _analyse(self, bundle: Bundle, again: bool) -> Analysis:
        asked: list[Lookup] = []
        try:
            message = self._exchange((bundle.job, bundle.account, bundle.region, bundle.hints))
            while isinstance(message, tuple):
                method, arguments = message
                found = answer(bundle.lookups, method, arguments)
                asked.append(Lookup(method, arguments, digest(found)))
                message = self._exchange(found)
        except BaseException:
            self.close()
            raise
        if message is None:
            blameless = self._may_be_blameless()
            self.close()
            if blameless and again:
                return self._analyse(bundle, again=False)
            reason = f"The analysis was stopped at its limit of time, or of {limits.MEMORY_MB:,} MB."
            gap = Gap(None, reason, GapCode.ANALYSIS_LIMIT, subject=TIME)
            return Analysis(Report(bundle.job.name, gaps=(gap,), failed=True), lookups=tuple(asked))
        assert isinstance(message, Analysis)
        return replace(message, lookups=tuple(asked))

    def close(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()
            with suppress(BrokenPipeError), child:
                pass

    def _may_be_blameless(self) -> bool:
        """Whether the child was crowded, or killed from outside, as when the host is short of memory."""
        with suppress(subprocess.TimeoutExpired):
            return self._child is not None and self._child.wait(1) in (CROWDED, -signal.SIGKILL)
        return False

    def _exchange(self, message: object) -> Any:
        """The child's next message, or None if it died or hangs."""
        if self._child is None:
            command = [sys.executable, "-P", "-m", "lineage.analysis.sandbox_process"]
            # The child gets no credentials. A fixed hash seed gives sets, and so reports, a fixed order.
            environment = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "PYTHONHASHSEED": "0"}
            pipe = subprocess.PIPE
            self._child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)
        assert self._child.stdin and self._child.stdout
        try:
            messages.send(message, self._child.stdin)
            return pickle.load(self._child.stdout) if self._wait_for(self._child) else None
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            return None

    def _wait_for(self, child: subprocess.Popen[bytes]) -> bool:
        assert child.stdout
        return bool(select.select([child.stdout], [], [], limits.WALL_SECONDS)[0])
