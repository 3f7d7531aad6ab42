"""An observation takes its place in the record: on a job, in a run, and as claims on relationships."""

from __future__ import annotations

from dataclasses import dataclass

from lineage import store
from lineage.analysis import sandbox
from lineage.analysis.bundle import s3_uri
from lineage.analysis.naming import prefix_of
from lineage.analysis.report import Report
from lineage.models import Dataset, Event, Job, Origin, Run, Scope, Sighting, Transfer
from lineage.runtime import jobs, runs
from lineage.runtime.names import Resolver
from lineage.runtime.observations import Observation
from lineage.runtime.reports import report_of
from lineage.store.identity import add_columns, add_missing
from lineage.store.locks import naming
from lineage.store.merges import place_paths
from lineage.store.text import clipped, column_name, digest


@dataclass(frozen=True, slots=True)
class Placed:
    job: Job | None
    note: str = ""


def place(observation: Observation, scope: Scope) -> Placed:
    if not observation.job.name:
        _datasets(observation, Resolver(None, scope, exact=True), scope)
        return Placed(None)
    earlier = runs.run_so_far(observation)
    earlier = earlier if earlier and (scope is None or earlier.job.account in scope) else None
    before, placed = earlier and earlier.job, job_of(observation, scope, earlier)
    if job := placed.job:
        names = place_step(job, observation, scope, earlier)
        if observation.proves_lineage and (observation.reads or observation.writes or observation.sql):
            sight(job, observation, scope, names)
        if before and before != job:
            drop_if_empty(before, job)
    return placed


def job_of(observation: Observation, scope: Scope, earlier: Run | None) -> Placed:
    """A run's first events may name no dataset, and so leave open which of several namesakes it is."""
    telling = bool(observation.reads or observation.writes or observation.links)
    if earlier and earlier.job.kind != Job.Kind.EXTERNAL:
        if earlier.scanned or not telling or Transfer.objects.filter(step__run=earlier).exists():
            return Placed(earlier.job)
    elif earlier and not telling and Transfer.objects.filter(step__run=earlier).exists():
        return Placed(earlier.job)
    match = jobs.glue_job(observation, scope)
    if match.job:
        return Placed(match.job)
    # An orchestrator reports every task, also those that touch no data.
    job = jobs.external_job(observation, scope, create=telling or bool(observation.job.glue))
    if match.rivals:
        rivals = ", ".join(f"{one.name} ({one.account} {one.region})" for one in match.rivals[:5])
        return Placed(job, f"The name fits several Glue jobs, so it is kept apart from them: {rivals}.")
    return Placed(job, "" if job else "It names no dataset, and no job that is known.")


def place_step(job: Job, observation: Observation, scope: Scope, earlier: Run | None) -> Resolver:
    names = resolver(job, observation, scope)
    moved = _datasets(observation, names, scope)
    if observation.step:
        runs.record_step(job, observation, moved, earlier, scope)
    return names


def resolver(job: Job, observation: Observation, scope: Scope) -> Resolver:
    return Resolver(job, scope, exact=not observation.step)


def sight(job: Job, observation: Observation, scope: Scope, names: Resolver) -> None:
    report, known = report_of(job, observation, names), job.analysed_at or job.discovered_at
    same = {"job": job, "producer": observation.producer, "digest": digest_of(report)}
    if Sighting.objects.filter(**same, seen_at__gte=observation.at).exists():
        return
    store.record(job, sandbox.Analysis(report), origin=Origin.RUNTIME, key=observation.producer, seen_at=observation.at)
    kept = observation.to_json(scope)
    sighting = Sighting(
        **same, observation=kept, seen_at=observation.at, placed_at=known, guessed=sorted(names.guessed)
    )
    keep_sightings([sighting])


def keep_sightings(sightings: list[Sighting]) -> None:
    Sighting.objects.bulk_create(
        sightings,
        update_conflicts=True,
        unique_fields=["job", "producer", "digest"],
        update_fields=["observation", "seen_at", "guessed"],
    )


def digest_of(report: Report) -> str:
    edges = sorted({repr((edge.source, edge.target, edge.kind.value)) for edge in report.edges})
    return digest(edges, sorted(report.reads), sorted({repr(output.dataset) for output in report.outputs}))


def drop_if_empty(job: Job, heir: Job | None) -> None:
    """A job that only stood in for one of Glue's goes once all has moved there. What was decided on stays, retired."""
    if job.kind != Job.Kind.EXTERNAL or job.runs.exists() or job.sightings.exists():
        return
    Event.objects.filter(job=job).update(job=heir or job)
    store.discard_job(job)


def _datasets(observation: Observation, names: Resolver, scope: Scope) -> list[runs.Moved]:
    """Stores those that are new. A table that no catalog has listed gets the location that the producer gives it."""
    uses = [*((use, False) for use in observation.reads), *((use, True) for use in observation.writes)]
    ends = [(use, names.end(use.data, writes=writes), writes) for use, writes in uses]
    datasets = {end: names.dataset(end) for end in {end for _, end, _ in ends}}
    unlocated = {
        end: clipped(prefix_of(use.data.uri))
        for use, end, _ in ends
        if s3_uri(use.data.uri).startswith("s3://") and _wants_location(datasets[end], scope)
    }
    if unlocated or any(dataset.pk is None for dataset in datasets.values()) or not observation.job.name:
        with naming():
            added = add_missing(dataset for dataset in datasets.values() if dataset.pk is None)
            datasets = {end: names.dataset(end) for end in datasets}
            for end, location in unlocated.items():
                Dataset.objects.filter(pk=datasets[end].pk, catalogued=False, location="").update(location=location)
            place_paths([one for one in added if one.kind == Dataset.Kind.PATH], under=unlocated.values())
            add_columns(
                (datasets[end].pk, column_name(name))
                for use, end, _ in ends
                if not datasets[end].catalogued and _may_describe(datasets[end], scope)
                for name, _ in use.columns
            )
    return [(use, datasets[end], writes) for use, end, writes in ends]


def _wants_location(dataset: Dataset, scope: Scope) -> bool:
    unlisted = dataset.kind == Dataset.Kind.TABLE and not dataset.catalogued and not dataset.location
    return unlisted and _may_describe(dataset, scope)


def _may_describe(dataset: Dataset, scope: Scope) -> bool:
    return scope is None or not dataset.account or dataset.account in scope
