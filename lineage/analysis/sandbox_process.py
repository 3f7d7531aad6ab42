"""Runs as the sandbox's child process. It asks its parent for files and tables, and sends back each analysis."""

from __future__ import annotations

import gc
import logging
import os
import pickle
import resource
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import count
from typing import Any, BinaryIO, NoReturn, cast

from lineage.analysis import limits, messages
from lineage.analysis.bundle import Bundle, Lookups, Unavailable
from lineage.analysis.engine import analyse
from lineage.analysis.gap_codes import TIME, GapCode
from lineage.analysis.report import Gap, Report
from lineage.analysis.sandbox import CROWDED, Analysis
from lineage.analysis.unknown import Stopped, Unknown
from lineage.analysis.work import Work

# Once the child is ready, it needs none of these. Whatever a script, template or YAML file holds, they stay refused.
_REFUSED = ("socket.", "subprocess.", "os.exec", "os.fork", "os.posix_spawn", "os.system", "ctypes.")
_CODE_FOLDERS = tuple(
    os.path.join(os.path.normpath(folder), "") for folder in (*sys.path, os.path.dirname(os.path.dirname(__file__)))
)


class _Parent:
    """`Lookups`, answered at the other end of the pipes."""

    def __init__(self) -> None:
        self._ask = cache(self._ask_once)

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def ask(*arguments: Any) -> Any:
            found = self._ask(method, tuple(str(item) if isinstance(item, str) else item for item in arguments))
            if isinstance(found, Unavailable):
                raise found
            return found

        return ask

    def _ask_once(self, method: str, arguments: tuple[Any, ...]) -> Any:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPROF])  # an answer left unread would be taken for a job
        try:
            messages.send((method, arguments), _to_parent())
            return pickle.load(sys.stdin.buffer)
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])


@cache
def _to_parent() -> BinaryIO:
    """The pipe, taken away from the standard output: nothing that a library prints may be read as a message."""
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return pipe


@contextmanager
def _guard(work: Work, megabytes: int, *, is_first: bool = True) -> Iterator[None]:
    """Looks at the work after each second of processor time."""
    seconds, steps, seconds_in_call = 0, -1, 0

    def look(*_: object) -> None:
        nonlocal seconds, steps, seconds_in_call
        _allow_more_time()
        seconds_in_call = seconds_in_call + 1 if work.in_real_call and work.steps == steps else 0
        seconds, steps = seconds + 1, work.steps
        if seconds_in_call >= limits.CALL_SECONDS - 1:
            _stop(f"one call of a library reached the limit of {limits.CALL_SECONDS} s")
        if seconds > limits.BASE_SECONDS + limits.STEP_SECONDS * steps:
            _stop("the analysis reached its limit of time")

    _limit(resource.RLIMIT_AS, megabytes * 2**20)
    _allow_more_time()
    signal.signal(signal.SIGPROF, look)
    signal.setitimer(signal.ITIMER_PROF, 1, 1)
    try:
        yield
    except MemoryError:
        _leave_if_crowded(is_first)
        raise
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        _limit(resource.RLIMIT_AS, limits.MEMORY_MB * 2**20)


def _leave_if_crowded(is_first: bool) -> None:
    """What is kept for other jobs must not count against this one, so the parent gives it a new process."""
    if not is_first:
        os._exit(CROWDED)


def _stop(reason: str) -> NoReturn:
    raise Stopped(Unknown(reason, GapCode.ANALYSIS_LIMIT, None, TIME))


def _allow_more_time() -> None:
    """Code in C may never look at the timer. At this limit the kernel ends the process."""
    _limit(resource.RLIMIT_CPU, round(time.process_time()) + limits.STUCK_SECONDS)


def _limit(kind: int, value: int) -> None:
    with suppress(ValueError):  # the system's own limit is lower, or it has no such limit
        resource.setrlimit(kind, (value, resource.getrlimit(kind)[1]))


def _refuse(event: str, details: tuple[Any, ...]) -> None:
    if event.startswith(_REFUSED) or (event == "open" and not _is_our_code(details[0])):
        raise PermissionError(f"{event} is refused during an analysis")


def _is_our_code(path: Any) -> bool:
    """Only what Python itself loads is ever opened. The job's files come from the parent."""
    return isinstance(path, int) or os.path.normpath(os.fsdecode(path)).startswith(_CODE_FOLDERS)


def main() -> None:
    logging.disable()  # what a library would log may quote the job
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    _limit(resource.RLIMIT_AS, limits.MEMORY_MB * 2**20)
    _limit(resource.RLIMIT_STACK, 128 * 2**20)
    _limit(resource.RLIMIT_CORE, 0)
    sys.setrecursionlimit(limits.NESTING)
    _to_parent()
    sys.addaudithook(_refuse)
    gc.freeze()  # no collection need look at the analyser's own code
    gc.set_threshold(limits.YOUNG_OBJECTS)
    has_collected = False
    with suppress(EOFError, BrokenPipeError):
        for number in count(1):
            job, *rest = pickle.load(sys.stdin.buffer)
            is_first = number == 1
            _allow_more_time()
            try:
                analysis = analyse(Bundle(job, cast(Lookups, _Parent()), *rest), partial(_guard, is_first=is_first))
            except MemoryError:
                _leave_if_crowded(is_first)
                return
            except (EOFError, BrokenPipeError, Stopped):
                return
            except Exception as error:
                reason = f"The analyser failed on this job with an internal {type(error).__name__}."
                gap = Gap(None, reason, GapCode.INTERNAL_ERROR, subject=type(error).__name__)
                analysis = Analysis(Report(job.name, gaps=(gap,), failed=True))
            messages.send(analysis, _to_parent())
            # A short run ends before it has to free anything. In a longer one, a job's objects are cheapest to free at
            # once, while they are in the processor's cache.
            if has_collected := has_collected or gc.get_count()[1] > 0:
                gc.collect(1 if number % limits.JOBS_PER_FULL_COLLECTION else 2)


if __name__ == "__main__":
    main()
