"""Records an observation: finds its job, stores its step in a run, and claims the edges that it shows."""

from typing import NamedTuple

from lineage.ingest.events import job_matching, latest_observations, runs
from lineage.ingest.events.dataset_matching import NameResolver
from lineage.ingest.events.datasets import store_datasets
from lineage.ingest.events.observations import Observation
from lineage.ingest.events.reports import report_of
from lineage.models import Accounts, Event, Job, Origin, Run, Transfer
from lineage.signals import run_reported
from lineage.store.recording import record
from lineage.store.withdrawing import discard_job


class Outcome(NamedTuple):
    job: Job | None
    note: str = ""


def record_observation(observation: Observation, scope: Accounts) -> Outcome:
    if not observation.job.name:
        store_datasets(observation, NameResolver(None, scope, exact=True), scope)
        return Outcome(None)
    earlier = runs.stored_run(observation, scope)
    previous_job, outcome = earlier and earlier.job, match_job(observation, scope, earlier)
    if outcome.job:
        names = record_on_job(outcome.job, observation, scope, earlier)
        if observation.proves_lineage and observation.step:
            uses = [(use, names.dataset(names.endpoint(use.data, writes=its)), its) for use, its in observation.uses]
            run_reported.send_robust(None, job=outcome.job, observation=observation, uses=uses, scope=scope)
        if previous_job and previous_job != outcome.job:
            drop_if_unused(previous_job, outcome.job)
    return outcome


def record_on_job(job: Job, observation: Observation, scope: Accounts, earlier: Run | None) -> NameResolver:
    names = store_step(job, observation, scope, earlier)
    if observation.proves_lineage and (observation.uses or observation.sql):
        _record_edges(job, observation, scope, names)
    return names


def match_job(observation: Observation, scope: Accounts, earlier: Run | None) -> Outcome:
    """A run's first events may name no dataset, which leaves open which of several jobs of that name it belongs to."""
    names_datasets = bool(observation.uses or observation.edges)
    if earlier and earlier.job.kind != Job.Kind.EXTERNAL:
        if earlier.scanned or not names_datasets or Transfer.objects.filter(step__run=earlier).exists():
            return Outcome(earlier.job)
    elif earlier and not names_datasets and Transfer.objects.filter(step__run=earlier).exists():
        return Outcome(earlier.job)
    if len(fitting := job_matching.glue_jobs(observation, scope)) == 1:
        return Outcome(fitting[0])
    # An orchestrator reports every task, also those that touch no data.
    job = job_matching.external_job(observation, scope, create=names_datasets or bool(observation.job.glue))
    if fitting:
        # Anyone who may see the event's job can read the note, so it names no job of another account.
        shown = [one for one in fitting if not job or job.account in ("", one.account)]
        ambiguous = [f"{one.name} ({one.account} {one.region})" for one in shown[:5]]
        if hidden := len(fitting) - len(shown):
            ambiguous.append(f"{hidden} in other accounts")
        return Outcome(job, f"The name fits several Glue jobs, so it is kept apart from them: {', '.join(ambiguous)}.")
    return Outcome(job, "" if job else "The event names no dataset and no known job.")


def store_step(job: Job, observation: Observation, scope: Accounts, earlier: Run | None) -> NameResolver:
    names = resolver_for(job, observation, scope)
    stored_uses = store_datasets(observation, names, scope)
    if observation.step:
        runs.record_step(job, observation, stored_uses, earlier, scope)
    return names


def resolver_for(job: Job, observation: Observation, scope: Accounts) -> NameResolver:
    return NameResolver(job, scope, exact=not observation.step)


def _record_edges(job: Job, observation: Observation, scope: Accounts, names: NameResolver) -> None:
    report = report_of(job, observation, names)
    new = latest_observations.draft(job, observation, scope, names, report)
    old = latest_observations.stored(new)
    if not old or old.seen_at < new.seen_at:
        record(job, report, origin=Origin.RUNTIME, key=observation.producer, seen_at=observation.at, scope=scope)
    latest_observations.save(latest_observations.merged(old, new))


def drop_if_unused(job: Job, successor: Job | None) -> None:
    """Removes an external job once all its runs have moved to Glue jobs. Edges with a decision stay, as retired."""
    if job.kind != Job.Kind.EXTERNAL or job.runs.exists() or job.latest_observations.exists():
        return
    Event.objects.filter(job=job).update(job=successor or job)
    discard_job(job)
