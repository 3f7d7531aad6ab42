"""Lets a host's processes analyse ordinary jobs side by side, but large ones only in turn.

One analysis may take over 2 GB, so several at once would pass the worker's limit of memory. The turn is a lock on the
home folder, which the system frees when its holder dies.
"""

import fcntl
import os
import select
import subprocess
import time
from pathlib import Path

from django.conf import settings

from lineage.analysis import limits
from lineage.analysis.bundle import Bundle
from lineage.analysis.sandbox import Analyser, Analysis

LARGE_MB = 300
LOOK_SECONDS = 0.05


class _OutOfTurn(Exception):
    """The analysis has grown large while another large one runs."""


class TurnTakingAnalyser(Analyser):
    """Call `end_turn` once a job is stored, since a large report takes memory too."""

    def __init__(self) -> None:
        super().__init__()
        self._turn: int | None = None

    def __exit__(self, *_: object) -> None:
        self.close()
        self.end_turn()

    def analyse(self, bundle: Bundle) -> Analysis:
        try:
            return super().analyse(bundle)
        except _OutOfTurn:  # its process has been ended, so it waits without holding memory
            self._take_turn(fcntl.LOCK_EX)
        return super().analyse(bundle)

    @property
    def has_turn(self) -> bool:
        return self._turn is not None

    def end_turn(self) -> None:
        if self._turn is not None:
            self.close()  # a process does not give its memory back
            os.close(self._turn)
            self._turn = None

    def _wait_for(self, child: subprocess.Popen[bytes]) -> bool:
        assert child.stdout
        deadline = time.monotonic() + limits.WALL_SECONDS
        while time.monotonic() < deadline:
            if self._turn is None and _resident_mb(child.pid) > LARGE_MB:
                self._take_turn(fcntl.LOCK_EX | fcntl.LOCK_NB)
            if select.select([child.stdout], [], [], LOOK_SECONDS)[0]:
                return True
        return False

    def _take_turn(self, operation: int) -> None:
        folder = os.open(settings.HEADWATER_HOME, os.O_RDONLY)
        try:
            fcntl.flock(folder, operation)
            self._turn = folder
        except BlockingIOError:
            raise _OutOfTurn from None
        finally:
            if self._turn is None:
                os.close(folder)


def _resident_mb(pid: int) -> float:
    """Only Linux tells it, and only there does the worker have a limit."""
    try:
        return int(Path(f"/proc/{pid}/statm").read_bytes().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
    except FileNotFoundError:
        return 0
