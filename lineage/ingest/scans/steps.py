"""How workers on any host share a scan's steps: each is claimed by a conditional update, and held on a lease.

A thread renews the lease, so a step may take any time, and is free again soon after its worker dies. Times are the
database's, so the hosts' clocks need not agree.
"""

from __future__ import annotations

import secrets
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Self

from django.db import Error, connection, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from lineage.models import Scan, ScanStep
from lineage.outages import AWAY, outage

LEASE = timedelta(seconds=20)
BATCH = 16
Kind, State = ScanStep.Kind, ScanStep.State


class Lease:
    """One worker's hold on steps of one scan. Leaving it frees those that are not finished."""

    def __init__(self, scan: Scan) -> None:
        self._scan, self._holder = scan, secrets.token_hex(16)
        self._ended = threading.Event()
        self._renewing = threading.Thread(target=self._renew, daemon=True)

    def __enter__(self) -> Self:
        self._renewing.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._renewing.join()
        # It waits for the database, since a lease that runs out instead is counted as a crash against its steps.
        deadline = time.monotonic() + LEASE.total_seconds()
        while time.monotonic() < deadline:
            try:
                self.held().update(state=State.WAITING)
                return
            except Error as error:
                if outage(error) != AWAY:
                    return
                connection.close()
                time.sleep(0.5)

    def held(self) -> QuerySet[ScanStep]:
        return self._scan.steps.filter(state=State.HELD, holder=self._holder)

    def claim(self) -> list[ScanStep]:
        """Some steps of one kind; none if all that can start now are held by others."""
        steps = self._scan.steps
        with self._scan_locked():
            steps.filter(state=State.HELD, held_until__lt=Now()).update(state=State.WAITING, crashes=F("crashes") + 1)
            waiting = [*steps.filter(state=State.WAITING).order_by("pk")[:BATCH]]
            jobs = [step for step in waiting if step.kind == Kind.JOB]
            if jobs and jobs[0].crashes:  # alone, so that it cannot take others down with it again
                chosen = jobs[:1]
            elif jobs:
                chosen = [step for step in jobs if not step.crashes]
            else:
                chosen = [] if steps.filter(state=State.HELD).exists() else waiting[:1]
            claimed = steps.filter(pk__in=[step.pk for step in chosen])
            claimed.update(state=State.HELD, holder=self._holder, held_until=Now() + LEASE)
        return [*self.held().select_related("job").order_by("pk")]

    def finish(self, steps: Sequence[ScanStep], state: ScanStep.State) -> None:
        """Of jobs. A step whose lease was lost is counted by whoever holds it now."""
        with self._scan_locked():
            count = self.held().filter(pk__in=[step.pk for step in steps]).update(state=state)
            Scan.objects.filter(pk=self._scan.pk).update(**{state.value: F(state.value) + count})

    @contextmanager
    def completing(self, step: ScanStep) -> Iterator[bool]:
        """Ends a step together with what the block adds. False if the step is no longer this worker's."""
        with self._scan_locked():
            yield bool(self.held().filter(pk=step.pk).delete()[0])

    def send_round_again(self, jobs: Sequence[int], round: int) -> None:
        steps = self._scan.steps.filter(job__among=jobs)
        counts = Counter(steps.values_list("state", flat=True))
        steps.update(state=State.WAITING, round=round)
        Scan.objects.filter(pk=self._scan.pk).update(**{state: F(state) - count for state, count in counts.items()})

    @contextmanager
    def _scan_locked(self) -> Iterator[None]:
        """Always the scan's row first, and then its steps, so that no two workers wait for each other."""
        with transaction.atomic():
            Scan.objects.select_for_update(no_key=True).filter(pk=self._scan.pk).values("pk").first()
            yield

    def _renew(self) -> None:
        while not self._ended.wait(LEASE.total_seconds() / 5):
            with suppress(Error), self._scan_locked():
                self.held().update(held_until=Now() + LEASE)
            connection.close()
