"""An observation takes its place in the record: on a job, in a run, and as claims on relationships."""

from __future__ import annotations

from dataclasses import dataclass

from lineage.ingest.events import job_matching, latest_observations, runs
from lineage.ingest.events.datasets import store_datasets
from lineage.ingest.events.name_matching import NameResolver
from lineage.ingest.events.observations import Observation
from lineage.ingest.events.reports import report_of
from lineage.models import Event, Job, Origin, Run, Scope, Transfer
from lineage.store.recording import record
from lineage.store.withdrawing import discard_job


@dataclass(frozen=True, slots=True)
class Outcome:
    job: Job | None
    note: str = ""


def record_observation(observation: Observation, scope: Scope) -> Outcome:
    if not observation.job.name:
        store_datasets(observation, NameResolver(None, scope, exact=True), scope)
        return Outcome(None)
    earlier = runs.stored_run(observation, scope)
    previous_job, outcome = earlier and earlier.job, match_job(observation, scope, earlier)
    if outcome.job:
        record_on_job(outcome.job, observation, scope, earlier)
        if previous_job and previous_job != outcome.job:
            drop_if_unused(previous_job, outcome.job)
    return outcome


def record_on_job(job: Job, observation: Observation, scope: Scope, earlier: Run | None) -> None:
    names = store_step(job, observation, scope, earlier)
    if observation.proves_lineage and (observation.uses or observation.sql):
        _record_edges(job, observation, scope, names)


def match_job(observation: Observation, scope: Scope, earlier: Run | None) -> Outcome:
    """A run's first events may name no dataset, and so leave open which of several namesakes it is."""
    telling = bool(observation.reads or observation.writes or observation.links)
    if earlier and earlier.job.kind != Job.Kind.EXTERNAL:
        if earlier.scanned or not telling or Transfer.objects.filter(step__run=earlier).exists():
            return Outcome(earlier.job)
    elif earlier and not telling and Transfer.objects.filter(step__run=earlier).exists():
        return Outcome(earlier.job)
    match = job_matching.glue_job(observation, scope)
    if match.job:
        return Outcome(match.job)
    # An orchestrator reports every task, also those that touch no data.
    job = job_matching.external_job(observation, scope, create=telling or bool(observation.job.glue))
    if match.rivals:
        # Whoever has the account of the event's job reads the note.
        shown = [one for one in match.rivals if not job or job.account in ("", one.account)]
        rivals = [f"{one.name} ({one.account} {one.region})" for one in shown[:5]]
        rivals += [f"{len(match.rivals) - len(shown)} in other accounts"] if len(shown) < len(match.rivals) else []
        return Outcome(job, f"The name fits several Glue jobs, so it is kept apart from them: {', '.join(rivals)}.")
    return Outcome(job, "" if job else "It names no dataset, and no job that is known.")


def store_step(job: Job, observation: Observation, scope: Scope, earlier: Run | None) -> NameResolver:
    names = resolver_for(job, observation, scope)
    moved = store_datasets(observation, names, scope)
    if observation.step:
        runs.record_step(job, observation, moved, earlier, scope)
    return names


def resolver_for(job: Job, observation: Observation, scope: Scope) -> NameResolver:
    return NameResolver(job, scope, exact=not observation.step)


def _record_edges(job: Job, observation: Observation, scope: Scope, names: NameResolver) -> None:
    report = report_of(job, observation, names)
    new = latest_observations.draft(job, observation, scope, names, report)
    old = latest_observations.stored(new)
    if not old or old.seen_at < new.seen_at:
        record(job, report, origin=Origin.RUNTIME, key=observation.producer, seen_at=observation.at, scope=scope)
    latest_observations.save(latest_observations.merged(old, new))


def drop_if_unused(job: Job, heir: Job | None) -> None:
    """A job that only stood in for one of Glue's goes once all has moved there. What was decided on stays, retired."""
    if job.kind != Job.Kind.EXTERNAL or job.runs.exists() or job.sightings.exists():
        return
    Event.objects.filter(job=job).update(job=heir or job)
    discard_job(job)
