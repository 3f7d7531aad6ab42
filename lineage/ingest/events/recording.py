"""Records observations: finds each one's job, stores its step in a run, and claims the edges that it shows."""

from collections import defaultdict
from typing import NamedTuple

from lineage.ingest.events import job_matching, latest_observations, runs
from lineage.ingest.events.dataset_matching import NameResolver
from lineage.ingest.events.datasets import store_columns, store_datasets, store_ends
from lineage.ingest.events.observations import Observation
from lineage.ingest.events.reports import report_of
from lineage.ingest.events.stored_datasets import StoredDatasets
from lineage.ingest.events.stored_jobs import StoredJobs
from lineage.ingest.events.transfers import StoredUse
from lineage.models import Accounts, Event, Job, LatestObservation, Run, Transfer
from lineage.signals import runs_reported
from lineage.store.run_reports import RunReport, record_runs
from lineage.store.withdrawing import discard_job


class Outcome(NamedTuple):
    job: Job | None
    note: str = ""


class Writer:
    """Stores the datasets of observations at once, and keeps their steps and edges until `flush`."""

    def __init__(self, scope: Accounts, stored: StoredDatasets | None = None) -> None:
        self._scope, self._stored = scope, stored
        self._uses: list[StoredUse] = []
        self._steps: list[runs.Step] = []
        self._reports: dict[Job, list[tuple[RunReport, LatestObservation]]] = defaultdict(list)
        self._proven: list[runs.Step] = []

    def add_step(self, job: Job | None, observation: Observation, earlier: Run | None = None) -> NameResolver:
        """Without a job, only its datasets are stored."""
        names = NameResolver(job, self._scope, self._stored, exact=not (job and observation.step))
        self._uses += (uses := store_datasets(observation, names, self._scope))
        if job and observation.step:
            self._steps.append(runs.Step(job, observation, uses, self._scope, earlier))
        return names

    def add(self, job: Job, observation: Observation, earlier: Run | None = None) -> None:
        names = self.add_step(job, observation, earlier)
        if observation.proves_lineage and observation.step:
            self._proven.append(self._steps[-1])
        if observation.proves_lineage and (observation.uses or observation.sql):
            report = report_of(job, observation, names)
            run = RunReport(job, report, store_ends(job, report, names.stored), observation.producer, observation.at)
            self._reports[job].append((run, latest_observations.draft(job, observation, self._scope, names, report)))

    def flush(self) -> None:
        store_columns(self._uses, self._scope)
        runs.record_steps(self._steps)
        self._record_edges()
        if self._proven:
            runs_reported.send_robust(None, steps=self._proven)
        self._uses, self._steps, self._proven = [], [], []
        self._reports.clear()

    def _record_edges(self) -> None:
        if not self._reports:
            return
        latest = latest_observations.stored_like([new for theirs in self._reports.values() for _, new in theirs])
        turns: dict[int, list[RunReport]] = defaultdict(list)
        for theirs in self._reports.values():
            due = []
            for run, new in theirs:
                old = latest.get(key := latest_observations.key_of(new))
                if not old or old.seen_at < new.seen_at:
                    due.append(run)
                latest[key] = latest_observations.merged(old, new)
            for turn, run in enumerate(due):
                turns[turn].append(run)
        for reports in turns.values():
            record_runs(reports, self._scope)
        latest_observations.save(*latest.values())


def match_job(observation: Observation, stored: StoredJobs, earlier: Run | None) -> Outcome:
    """A run's first events may name no dataset, which leaves open which of several jobs of that name it belongs to."""
    names_datasets = bool(observation.uses or observation.edges)
    if earlier and earlier.job.kind != Job.Kind.EXTERNAL:
        if earlier.scanned or not names_datasets or Transfer.objects.filter(step__run=earlier).exists():
            return Outcome(earlier.job)
    elif earlier and not names_datasets and Transfer.objects.filter(step__run=earlier).exists():
        return Outcome(earlier.job)
    if len(fitting := job_matching.glue_jobs(observation, stored)) == 1:
        return Outcome(fitting[0])
    # An orchestrator reports every task, also those that touch no data.
    job = job_matching.external_job(observation, stored, create=names_datasets or bool(observation.job.glue))
    if fitting:
        # Anyone who may see the event's job can read the note, so it names no job of another account.
        shown = [one for one in fitting if not job or job.account in ("", one.account)]
        ambiguous = [f"{one.name} ({one.account} {one.region})" for one in shown[:5]]
        if hidden := len(fitting) - len(shown):
            ambiguous.append(f"{hidden} in other accounts")
        return Outcome(job, f"The name fits several Glue jobs, so it is kept apart from them: {', '.join(ambiguous)}.")
    return Outcome(job, "" if job else "The event names no dataset and no known job.")


def store_step(job: Job, observation: Observation, scope: Accounts, earlier: Run | None) -> None:
    writer = Writer(scope)
    writer.add_step(job, observation, earlier)
    writer.flush()


def resolver_for(job: Job, observation: Observation, scope: Accounts) -> NameResolver:
    return NameResolver(job, scope, exact=not observation.step)


def drop_if_unused(job: Job, successor: Job | None) -> bool:
    """Removes an external job once all its runs have moved to Glue jobs. Edges with a decision stay, as retired."""
    if job.kind != Job.Kind.EXTERNAL or job.runs.exists() or job.latest_observations.exists():
        return False
    Event.objects.filter(job=job).update(job=successor or job)
    discard_job(job)
    return True
