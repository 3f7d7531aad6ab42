"""Keeps what the job writes to local files. Data that it leaves there and never reads again is a gap."""

from __future__ import annotations

import posixpath
import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from lineage.analysis.evaluator.values import MISSING, JobValue
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.source import Span
from lineage.analysis.unknown import DriverData, with_placeholders

if TYPE_CHECKING:
    from lineage.analysis.evaluator.interface import Evaluator


_MOUNTS = ("/mnt/", "/media/", "/net/", "/efs/", "/nfs/")
"""Other machines may read a file here, even if the job reads it too."""


class LocalFiles:
    def __init__(self, run: Evaluator) -> None:
        self._run = run
        self.contents: dict[str, Any] = {}
        """By path: text, `Unknown` or a model's object."""
        self._unread: dict[str, tuple[Any, Span]] = {}

    def save(self, path: JobValue, content: JobValue) -> None:
        self._run.will_change(self.contents)
        name = posixpath.normpath(self._run.text(path))
        self.contents[name], self._unread[name] = content, (content, self._run.span)

    def read(self, path: JobValue) -> Any:
        """Gives `MISSING` if the job has left nothing there."""
        name = posixpath.normpath(self._run.text(path))
        if not name.startswith(_MOUNTS):
            self._unread.pop(name, None)
        return self.contents.get(name, MISSING)

    def named_in(self, text: str) -> list[Any]:
        """Reads each file that a text, such as a shell command, names by its path or by a folder above it."""
        found = re.findall(r"[^\s'\"@<=;|]+", text) if self.contents else ()
        words = {posixpath.normpath(word.partition("*")[0]) for word in found}
        named = (name for name in self.contents if words & {name, *map(str, PurePosixPath(name).parents[:-1])})
        return [self.read(name) for name in named]

    def report_unread(self) -> None:
        for name, (content, span) in self._unread.items():
            if data := self._run.data_in(content):
                reason = f"data is written to the local file {with_placeholders(name)}, and is not followed from there"
                why = DriverData(reason, GapCode.UNTRACED_DATA, span, with_placeholders(name), carried=data)
                self._run.workspace.gap(why)
