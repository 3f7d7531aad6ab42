"""Further processes that share a large scan with `headwater scan`, as the worker's processes share theirs."""

import gc
import select
import subprocess
import sys
from contextlib import suppress
from typing import Self

from appliance.errors import Refusal
from appliance.store import open_store_without_migrating

JOBS_FOR_EACH = 40
"""Fewer jobs than this do not repay starting a process."""


class ScanProcesses:
    def __init__(self, scan: int, most: int) -> None:
        self._scan, self._most = scan, most
        self._started: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        for process in self._started:
            with process:  # which closes its input and waits for it
                if error:
                    process.kill()

    def start_for(self, waiting_jobs: int) -> None:
        """The command's own process is one of those that the jobs call for."""
        while len(self._started) + 1 < min(self._most, waiting_jobs // JOBS_FOR_EACH):
            command = [sys.executable, "-P", "-m", __name__, str(self._scan)]
            # In a session of its own, Ctrl-C reaches only the command, which cancels the scan.
            self._started.append(subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True))


def _command_is_running() -> bool:
    """The input ends when the command does, even if that is killed."""
    return not select.select([sys.stdin], [], [], 0)[0]


def main() -> None:
    with suppress(Refusal), open_store_without_migrating():  # the command meets the same trouble, and reports it
        from lineage.ingest import scans

        gc.freeze()  # or else each full collection would go through every module again
        scans.work(int(sys.argv[1]), _command_is_running)


if __name__ == "__main__":
    main()
