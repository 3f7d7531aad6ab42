"""Runs the processes of `headwater serve` and `worker`, restarts any that ends, and stops them with the command."""

from __future__ import annotations

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from appliance import logs

logger = logging.getLogger(__name__)

GRACE_SECONDS = 8
STOP_SIGNALS = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM}
Part = Callable[[], None]


def supervise(parts: Sequence[Part]) -> None:
    """Forks each part as a process group, and again whenever it ends, until this process is told to stop."""
    signals = STOP_SIGNALS - {signal.SIGHUP} if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else STOP_SIGNALS
    received: list[int] = []
    for number in signals:
        signal.signal(number, lambda number, _: received.append(number))
    parent_pipe = os.pipe()
    running = {_fork(part, parent_pipe): part for part in parts}
    while not received:
        time.sleep(0.2)
        for pid in [pid for pid in running if _has_ended(pid)]:
            part = running.pop(pid)
            logger.error("The process '%s' has ended, and is being restarted.", part.__name__)
            time.sleep(1)
            running[_fork(part, parent_pipe)] = part
    for pid in running:
        os.kill(pid, signal.SIGTERM)
    deadline = time.monotonic() + GRACE_SECONDS
    while running := {pid: part for pid, part in running.items() if not _has_ended(pid)}:
        if time.monotonic() > deadline:
            for pid in running:
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.05)


def _fork(part: Part, parent_pipe: tuple[int, int]) -> int:
    sys.stdout.flush()
    return os.fork() or _run_part(part, parent_pipe)


def _run_part(part: Part, parent_pipe: tuple[int, int]) -> NoReturn:
    def end_with_the_supervisor() -> None:
        os.read(parent_pipe[0], 1)  # returns when the other end closes, which even SIGKILL brings about
        os.killpg(0, signal.SIGKILL)

    try:
        os.setsid()
        os.close(parent_pipe[1])
        with suppress(OSError):  # as `top` and the kernel's log will call it, on Linux
            Path("/proc/self/comm").write_text(part.__name__)
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=end_with_the_supervisor, daemon=True).start()
        logs.capture_stderr()
        part()
    except SystemExit as leaving:  # gunicorn's workers end so, and their master reads the status
        os._exit(leaving.code if isinstance(leaving.code, int) else 0)
    except BaseException:
        logger.exception("The process '%s' failed", part.__name__)
    os._exit(0)


def _has_ended(pid: int) -> bool:
    """Tells whether the process has ended. If it has, this also kills the rest of its process group."""
    if not os.waitpid(pid, os.WNOHANG)[0]:
        return False
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
    return True
