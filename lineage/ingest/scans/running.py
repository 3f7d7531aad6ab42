"""Takes a scan's steps, one batch after another, for as long as its caller wishes."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Sequence

from lineage.analysis.sandbox import Analyser
from lineage.aws.access import AwsError, NoAccess
from lineage.ingest.events import inbox
from lineage.ingest.jobs.refresh import SCHEMA_ROUNDS
from lineage.ingest.scans import job_selection
from lineage.ingest.scans.control import end, log, warn
from lineage.ingest.scans.scanner import SourceScanner
from lineage.ingest.scans.steps import Kind, Lease, State
from lineage.models import Job, Scan, ScanLogLine, ScanStep
from lineage.outages import outage
from lineage.signals import batch, end_batch

logger = logging.getLogger(__name__)

CRASHES = 6  # a step that has taken this many workers down with it is given up; a few may be none of its doing
FAILURES_IN_A_ROW = 5  # then it is AWS that is failing, and not one job
OWN_FAULT = "Headwater met a fault of its own. The worker's log has the details."


def work(scan: int, go_on: Callable[[], bool] = lambda: True, *, patient: bool = True) -> bool:
    """Whether it took any step. `go_on` is asked between jobs, and is where a caller can show progress.

    A `patient` worker waits for steps that others hold, in case those have died, so it returns when the scan has ended.
    """
    active = Scan.objects.active().filter(pk=scan)
    if (row := active.select_related("source").first()) is None:
        return False
    worked = False
    with batch(), Lease(row) as lease, Analyser() as analyser:
        worker = Worker(row, lease, analyser, go_on)
        while go_on():
            if steps := lease.claim():
                worked = True
                worker.take(steps)
            elif patient and active.exists():
                time.sleep(0.5)
            else:
                break
    return worked


class Worker:
    def __init__(self, scan: Scan, lease: Lease, analyser: Analyser, go_on: Callable[[], bool]) -> None:
        self._scan, self._lease, self._go_on = scan, lease, go_on
        self._scanner = SourceScanner(scan, analyser)
        self._failures = 0

    def take(self, steps: Sequence[ScanStep]) -> None:
        first = steps[0]
        try:
            if first.crashes >= CRASHES:
                self._give_up(first)
            elif first.kind == Kind.DISCOVER:
                self._discover(first)
            elif first.kind == Kind.JOB:
                self._refresh(steps)
            else:
                self._settle(first)
        except AwsError as error:
            end(self._scan, Scan.State.FAILED, str(error))
        except Exception as error:
            if outage(error):
                raise  # the steps are taken up again when the database is back
            if Scan.objects.filter(pk=self._scan.pk).exists():  # else its source was deleted meanwhile
                logger.exception("Scan %s failed", self._scan.pk)
                end(self._scan, Scan.State.FAILED, OWN_FAULT)

    def _discover(self, step: ScanStep) -> None:
        active = Scan.objects.active().filter(pk=self._scan.pk)
        active.update(state=Scan.State.DISCOVERING)
        found = self._scanner.discover()
        chosen = job_selection.chosen_for(self._scan, found)
        with self._lease.completing(step) as held:
            if held:
                steps = [ScanStep(scan=self._scan, kind=Kind.JOB, job=job) for job in chosen]
                ScanStep.objects.bulk_create([*steps, ScanStep(scan=self._scan, kind=Kind.SETTLE)], batch_size=500)
                active.update(state=Scan.State.ANALYSING, found=len(found), total=len(chosen))

    def _refresh(self, steps: Sequence[ScanStep]) -> None:
        self._scanner.prepare([step.job for step in steps if step.job])
        unchanged = []
        for step in steps:
            assert step.job
            state = self._refresh_job(step.job)
            if state == State.UNCHANGED and not step.round:
                unchanged.append(step)
                continue
            self._lease.finish([step], State.ANALYSED if state == State.UNCHANGED else state)
            if not self._go_on() or not self._lease.held().exists():  # a cancelled scan has no steps
                break
        self._lease.finish(unchanged, State.UNCHANGED)

    def _refresh_job(self, job: Job) -> ScanStep.State:
        try:
            outcome = self._scanner.refresh(job)
        except NoAccess:
            raise
        except AwsError as error:
            self._failures += 1
            if self._failures == FAILURES_IN_A_ROW:
                raise
            return self._failed(job, str(error))
        except Exception as error:
            if outage(error):
                raise
            logger.exception("Job %s could not be refreshed", job.pk)
            return self._failed(job, OWN_FAULT)
        self._failures = 0
        if outcome.failure:
            return self._failed(job, outcome.failure)
        if outcome.reasons:
            log(self._scan, f"{job.name}: {outcome}", job)
        return State.ANALYSED if outcome.reasons else State.UNCHANGED

    def _failed(self, job: Job, cause: str) -> ScanStep.State:
        log(self._scan, f"{job.name}: {cause}", job, ScanLogLine.Level.ERROR)
        return State.FAILED

    def _settle(self, step: ScanStep) -> None:
        """Sends round again each job that read a path before the job that writes it was analysed."""
        scan = self._scan
        scan.refresh_from_db(fields=["analysed", "unchanged", "failed"])
        stale = self._stale_readers() if scan.analysed else []
        again = stale and step.round < SCHEMA_ROUNDS
        if not again:
            inbox.rematch()
            end_batch(scan.pk)  # first, so that a scan which is done has had its policies' verdicts
        with self._lease.completing(step) as held:
            if held and again:
                self._lease.send_round_again(stale, step.round + 1)
                ScanStep.objects.create(scan=scan, kind=Kind.SETTLE, round=step.round + 1)
            elif held:
                if stale:
                    warn(scan, f"Schemas are still travelling to {len(stale)} jobs. The next scan goes on with them.")
                summary = f"{scan.analysed} analysed, {scan.unchanged} unchanged, {scan.failed} failed."
                end(scan, Scan.State.DONE, summary)

    def _stale_readers(self) -> list[int]:
        done = self._scan.steps.filter(state__in=[State.ANALYSED, State.UNCHANGED])
        jobs = [*Job.objects.filter(pk__in=done.values("job")).defer("definition")]
        return [pk for at in range(0, len(jobs), 500) for pk in self._scanner.stale_readers(jobs[at : at + 500])]

    def _give_up(self, step: ScanStep) -> None:
        cause = f"{CRASHES} workers have died on it, perhaps for lack of memory."
        if step.job:
            self._lease.finish([step], self._failed(step.job, cause))
        else:
            end(self._scan, Scan.State.FAILED, f"The scan was given up at its step '{step.kind}': {cause}")
