"""Mutations of the tests' own cases. ROUNDS says how many to try, and SEED is the number of the first."""

import faulthandler
import os
import signal
import sys
import traceback
from contextlib import contextmanager
from random import Random

HANG_SECONDS = 20  # of processor time, so that a busy machine fails nothing


def rounds(default, times=1):
    """Each round's number and its own source of chance, so that `SEED=NUMBER ROUNDS=1` repeats it alone."""
    first = int(os.environ.get("SEED") or 0)
    return ((seed, Random(seed)) for seed in range(first, first + times * int(os.environ.get("ROUNDS") or default)))


class Hang(BaseException):
    pass


class Findings:
    """The first round to meet each fault."""

    def __init__(self):
        self._faults = {}

    def note(self, seed, error):
        frames = traceback.extract_tb(error.__traceback__)
        ours = [f"{frame.filename}:{frame.lineno}" for frame in frames if "site-packages" not in frame.filename]
        self._faults.setdefault((type(error), *ours[-1:]), f"SEED={seed}: {error!r:.300} at {' < '.join(ours[:-4:-1])}")

    @contextmanager
    def round(self, seed):
        def hang(*_):
            raise Hang

        signal.signal(signal.SIGVTALRM, hang)
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
        faulthandler.dump_traceback_later(600, exit=True, file=sys.__stderr__)  # code in C may never see the signal
        try:
            yield
        except (Exception, Hang) as error:
            self.note(seed, error)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            faulthandler.cancel_dump_traceback_later()

    def check(self):
        assert not self._faults, "\n".join(["", *self._faults.values()])
