"""Records a batch of observations in order, with a number of statements that hardly grows with the batch.

What it needs is loaded for all of them at the start, and what they show is written at the end. For the rare one that
moves a run to another job or withdraws a step, all before it are written first.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Q

from lineage.ingest.events import job_matching, recording, rematching, runs
from lineage.ingest.events.dataset_matching import look_ahead
from lineage.ingest.events.observations import InvalidEvent, Observation
from lineage.ingest.events.recording import Outcome
from lineage.ingest.events.stored_jobs import StoredJobs, external_name
from lineage.models import Accounts, Job, Run, RunStep
from lineage.store import Refused

LATE_FAILURE = timedelta(hours=1)
"""A failure this long after a success belongs to another run, from a producer that gives all its runs one id."""


class _Ending(NamedTuple):
    """How a step stands so far."""

    state: str
    error: str
    at: datetime | None


class Recorder:
    def __init__(self, observations: Collection[Observation], scope: Accounts) -> None:
        """Only these observations may be added."""
        self._observations, self._scope = observations, scope
        self.successors: dict[int, int] = {}
        """For each external job that has been dropped, the job that took its runs."""
        self._load()

    def add(self, observation: Observation) -> Outcome:
        """Raises `InvalidEvent`. Nothing is safely stored before `flush`."""
        observation.check_size()
        if not observation.job.name:
            self._writer.add_step(None, observation)
            return Outcome(None)
        if not observation.step:
            return self._add(observation, None)
        key, group = runs.step_key(observation, self._scope), runs.group_key(observation, self._scope)
        observation = self._heeding_failure(observation, key)
        if (earlier := self._job_of_group.get(group)) is None:
            outcome = self._add(observation, None)
        elif job := self._same_job(observation, earlier):
            self._writer.add(job, observation)
            outcome = Outcome(job)
        else:
            with self.after_all_before():
                outcome = self._add(observation, run := runs.stored_run(observation, self._scope))
                self.flush()
                if run and outcome.job and run.job != outcome.job and recording.drop_if_unused(run.job, outcome.job):
                    self.successors[earlier] = outcome.job.pk
        if outcome.job:
            ended_at = None if observation.state == Run.State.RUNNING else observation.at
            self._endings[key] = _Ending(observation.state, observation.error[:2000], ended_at)
            self._job_of_group[group] = outcome.job.pk
            if observation.glue_run:
                self._jobs.glue_runs.add((outcome.job.pk, observation.glue_run))
        return outcome

    def flush(self) -> None:
        self._writer.flush()

    @contextmanager
    def after_all_before(self) -> Iterator[None]:
        """For work that reads or changes the store itself."""
        self.flush()
        try:
            yield
        except (InvalidEvent, Refused):
            self._load()
            raise
        self._load()

    def _add(self, observation: Observation, earlier: Run | None) -> Outcome:
        outcome = recording.match_job(observation, self._jobs, earlier)
        if outcome.job:
            self._writer.add(outcome.job, observation, earlier)
        return outcome

    def _same_job(self, observation: Observation, earlier: int) -> Job | None:
        """Returns the job of the run's earlier steps if this one plainly fits it too, whatever is stored of the run."""
        with suppress(InvalidEvent):
            external = self._jobs.external.get(external_name(observation.job))
            fitting = job_matching.glue_jobs(observation, self._jobs) or ([external] if external else [])
            if [job.pk for job in fitting] == [earlier] and not fitting[0].deleted_at:
                return fitting[0]
        return None

    def _heeding_failure(self, observation: Observation, key: str) -> Observation:
        """A step that has failed stays failed, and is no evidence for an edge, in whatever order its events arrive."""
        if (step := self._endings.get(key)) and step.at:
            if step.state == Run.State.FAILED:
                return replace(observation, state=step.state, error=observation.error or step.error)
            failed = observation.state in (Run.State.FAILED, Run.State.STOPPED) and not observation.streaming
            if failed and step.state == Run.State.SUCCEEDED and observation.at <= step.at + LATE_FAILURE:
                with self.after_all_before():
                    rematching.withdraw_step(Job.objects.get(runs__steps__key=key), observation.step)
        return observation

    def _load(self) -> None:
        self._jobs = StoredJobs(self._observations, self._scope)
        look_ahead(self._jobs.datasets, self._observations, self._jobs.all())
        self._writer = recording.Writer(self._scope, self._jobs.datasets)
        ran = [one for one in self._observations if one.step]
        steps = RunStep.objects.filter(
            Q(key__among={runs.step_key(one, self._scope) for one in ran})
            | Q(group__among={runs.group_key(one, self._scope) for one in ran})
        )
        rows = list(steps.order_by("-run_id").values_list("key", "group", "run__job", "state", "error", "ended_at"))
        self._job_of_group = {group: job for _, group, job, *_ in rows}
        self._endings = {key: _Ending(state, error, at) for key, _, _, state, error, at in rows}
