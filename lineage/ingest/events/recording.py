"""An observation takes its place in the record: on a job, in a run, and as claims on relationships."""

from __future__ import annotations

from dataclasses import dataclass

from lineage.ingest.events import job_matching, latest_observations, runs
from lineage.ingest.events.datasets import store_datasets
from lineage.ingest.events.name_matching import Resolver
from lineage.ingest.events.observations import Observation
from lineage.ingest.events.reports import report_of
from lineage.models import Event, Job, Run, Scope, Transfer
from lineage.store.observed import discard_job, record_run


@dataclass(frozen=True, slots=True)
class Placed:
    job: Job | None
    note: str = ""


def place(observation: Observation, scope: Scope) -> Placed:
    if not observation.job.name:
        store_datasets(observation, Resolver(None, scope, exact=True), scope)
        return Placed(None)
    earlier = runs.run_so_far(observation, scope)
    before, placed = earlier and earlier.job, job_of(observation, scope, earlier)
    if job := placed.job:
        record_on_job(job, observation, scope, earlier)
        if before and before != job:
            drop_if_empty(before, job)
    return placed


def record_on_job(job: Job, observation: Observation, scope: Scope, earlier: Run | None) -> None:
    names = place_step(job, observation, scope, earlier)
    if observation.proves_lineage and (observation.reads or observation.writes or observation.sql):
        sight(job, observation, scope, names)


def job_of(observation: Observation, scope: Scope, earlier: Run | None) -> Placed:
    """A run's first events may name no dataset, and so leave open which of several namesakes it is."""
    telling = bool(observation.reads or observation.writes or observation.links)
    if earlier and earlier.job.kind != Job.Kind.EXTERNAL:
        if earlier.scanned or not telling or Transfer.objects.filter(step__run=earlier).exists():
            return Placed(earlier.job)
    elif earlier and not telling and Transfer.objects.filter(step__run=earlier).exists():
        return Placed(earlier.job)
    match = job_matching.glue_job(observation, scope)
    if match.job:
        return Placed(match.job)
    # An orchestrator reports every task, also those that touch no data.
    job = job_matching.external_job(observation, scope, create=telling or bool(observation.job.glue))
    if match.rivals:
        # Whoever has the account of the event's job reads the note.
        shown = [one for one in match.rivals if not job or job.account in ("", one.account)]
        rivals = [f"{one.name} ({one.account} {one.region})" for one in shown[:5]]
        rivals += [f"{len(match.rivals) - len(shown)} in other accounts"] if len(shown) < len(match.rivals) else []
        return Placed(job, f"The name fits several Glue jobs, so it is kept apart from them: {', '.join(rivals)}.")
    return Placed(job, "" if job else "It names no dataset, and no job that is known.")


def place_step(job: Job, observation: Observation, scope: Scope, earlier: Run | None) -> Resolver:
    names = resolver(job, observation, scope)
    moved = store_datasets(observation, names, scope)
    if observation.step:
        runs.record_step(job, observation, moved, earlier, scope)
    return names


def resolver(job: Job, observation: Observation, scope: Scope) -> Resolver:
    return Resolver(job, scope, exact=not observation.step)


def sight(job: Job, observation: Observation, scope: Scope, names: Resolver) -> None:
    report = report_of(job, observation, names)
    new = latest_observations.draft(job, observation, scope, names, report)
    old = latest_observations.stored(new)
    if not old or old.seen_at < new.seen_at:
        record_run(job, report, observation.producer, observation.at, scope)
    latest_observations.keep(latest_observations.joined(old, new))


def drop_if_empty(job: Job, heir: Job | None) -> None:
    """A job that only stood in for one of Glue's goes once all has moved there. What was decided on stays, retired."""
    if job.kind != Job.Kind.EXTERNAL or job.runs.exists() or job.sightings.exists():
        return
    Event.objects.filter(job=job).update(job=heir or job)
    discard_job(job)
