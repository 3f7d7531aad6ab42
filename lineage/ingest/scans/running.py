"""Does the work of a scan's steps: lists the source's jobs, refreshes each chosen job, and ends the scan."""

import logging
import time
from collections.abc import Callable, Sequence

from lineage import tasks
from lineage.aws.access import AwsError
from lineage.ingest.events import inbox
from lineage.ingest.jobs.refresh import SCHEMA_ROUNDS, Outcome
from lineage.ingest.large_analyses import TurnTakingAnalyser
from lineage.ingest.pipeline import Finish
from lineage.ingest.scans import job_selection
from lineage.ingest.scans.control import end, log_jobs, warn
from lineage.ingest.scans.scanner import OWN_FAULT, ScanFailed, SourceScanner
from lineage.ingest.scans.steps import CRASHES, STEPS, HeldSteps, Kind, State, add_steps
from lineage.models import Job, Scan, ScanStep
from lineage.outages import outage
from lineage.signals import batch, end_batch

logger = logging.getLogger(__name__)

STORE_SECONDS = 5
"""How long analysed jobs wait for the rest of their batch, with which they are stored."""


def work(scan: int, go_on: Callable[[], bool] = lambda: True) -> None:
    """Works on a scan in this process until it ends. `go_on` is asked between jobs, and may show the progress."""
    with tasks.Lease(STEPS, str(scan), go_on) as lease:
        _take_steps(lease, to_the_end=True)


@tasks.handles(STEPS)
def _take_steps(lease: tasks.Lease, *, to_the_end: bool = False) -> None:
    """With `to_the_end`, it waits for the steps that other workers hold, in case those have died."""
    assert lease.group, "A lease on steps is for one scan."
    active = Scan.objects.active().filter(pk=lease.group)
    if (scan := active.select_related("source").first()) is None:
        STEPS.cancel(lease.group)  # tasks are left over if the scan's source was deleted
        return
    held = HeldSteps(scan, lease, wake=not to_the_end)
    with batch(), TurnTakingAnalyser() as analyser:
        worker = Worker(scan, held, analyser, lease)
        while lease.go_on():
            if steps := held.claim():
                worker.take(steps)
                analyser.end_turn()
            elif to_the_end and active.exists():
                time.sleep(0.5)
            else:
                break


class Worker:
    def __init__(self, scan: Scan, steps: HeldSteps, analyser: TurnTakingAnalyser, lease: tasks.Lease) -> None:
        self._scan, self._steps, self._analyser, self._lease = scan, steps, analyser, lease
        self._scanner = SourceScanner(scan, analyser)

    def take(self, steps: Sequence[ScanStep]) -> None:
        first = steps[0]
        try:
            if self._steps.must_give_up(first):
                self._give_up(first)
            elif first.kind == Kind.DISCOVER:
                self._discover(first)
            elif first.kind == Kind.JOB:
                self._refresh(steps)
            else:
                self._settle(first)
        except (AwsError, ScanFailed) as error:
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
        with self._steps.completing(step) as held:
            if held:
                steps = [ScanStep(scan=self._scan, kind=Kind.JOB, job=job) for job in chosen]
                add_steps(self._scan, steps, wake=self._steps.wake)
                active.update(state=Scan.State.ANALYSING, found=len(found), total=len(chosen))

    def _refresh(self, steps: Sequence[ScanStep]) -> None:
        self._scanner.prepare([step.job for step in steps if step.job])
        begun: dict[ScanStep, Outcome | Finish] = {}
        due = time.monotonic() + STORE_SECONDS
        try:
            for step in steps:
                assert step.job
                begun[step] = self._scanner.begin(step.job)
                if self._analyser.has_turn or time.monotonic() > due:
                    self._finish(begun)
                    due = time.monotonic() + STORE_SECONDS
                elif begun[step] == Outcome():  # unchanged, which takes no time
                    continue
                if not self._lease.go_on() or not self._lease.held().exists():  # a cancelled scan has no tasks
                    break
        except (AwsError, ScanFailed):
            self._finish(begun)
            raise
        self._finish(begun)

    def _finish(self, begun: dict[ScanStep, Outcome | Finish]) -> None:
        """A step is finished only after its job is stored, so the jobs of a killed worker are taken up again."""
        outcomes = {step: self._scanner.finish(begun.pop(step)) for step in [*begun]}
        self._analyser.end_turn()
        log_jobs(self._scan, {step.job: outcome for step, outcome in outcomes.items() if step.job})
        for state in (State.ANALYSED, State.UNCHANGED, State.FAILED):
            if steps := [step for step, outcome in outcomes.items() if _state(step, outcome) == state]:
                self._steps.finish_jobs(steps, state)

    def _settle(self, step: ScanStep) -> None:
        """Repeats each job that read a path before the job that writes it was analysed, or else ends the scan."""
        scan = self._scan
        scan.refresh_from_db(fields=["analysed", "unchanged", "failed"])
        stale = self._stale_readers() if scan.analysed else []
        again = stale and step.round < SCHEMA_ROUNDS
        if not again:
            inbox.rematch()
            end_batch(scan.pk)  # first, so that a scan which is done has had its policies' verdicts
        with self._steps.completing(step) as held:
            if held and again:
                self._steps.repeat_jobs(stale, step.round + 1)
            elif held:
                if stale:
                    warn(scan, f"{len(stale)} jobs read data whose schema just changed. The next scan updates them.")
                summary = f"{scan.analysed} analysed, {scan.unchanged} unchanged, {scan.failed} failed."
                end(scan, Scan.State.DONE, summary)

    def _stale_readers(self) -> list[int]:
        done = self._scan.steps.filter(state__in=[State.ANALYSED, State.UNCHANGED])
        jobs = [*Job.objects.filter(pk__in=done.values("job")).defer("definition")]
        return [pk for at in range(0, len(jobs), 500) for pk in self._scanner.stale_readers(jobs[at : at + 500])]

    def _give_up(self, step: ScanStep) -> None:
        cause = f"{CRASHES} workers have died on it, perhaps for lack of memory."
        if step.job:
            self._finish({step: Outcome(failure=cause)})
        else:
            end(self._scan, Scan.State.FAILED, f"The scan was given up at its step '{step.kind}': {cause}")


def _state(step: ScanStep, outcome: Outcome) -> ScanStep.State:
    if outcome.failure:
        return State.FAILED
    return State.ANALYSED if outcome.reasons or step.round else State.UNCHANGED
