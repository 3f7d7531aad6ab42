"""An event may come before its job or its tables are scanned. It is placed again once they are."""

from __future__ import annotations

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime

from django.db.models import F, Max, Q

from lineage.ingest.events import job_matching, latest_observations, recording, runs
from lineage.ingest.events.observations import Observation
from lineage.ingest.events.renamed_edges import RenamedEdges
from lineage.ingest.events.reports import report_of
from lineage.models import Claim, Dataset, Job, LatestObservation, Origin, RunStep
from lineage.outages import outage
from lineage.signals import batch
from lineage.store.chunks import chunks
from lineage.store.recording import propose, record
from lineage.store.withdrawing import by_relationship, withdraw_accesses, withdraw_claims

logger = logging.getLogger(__name__)

MAX_REMATCHED_STEPS = 200
"""How many of a job's latest steps get the names that a new analysis gives their datasets."""


class ChangeMonitor:
    """Catches up when jobs or tables have been added or analysed, in at most a fifth of the worker's time."""

    def __init__(self) -> None:
        self._seen: object = None
        self._next = 0.0

    def poll(self) -> None:
        if (started := time.monotonic()) < self._next:
            return
        known = Job.objects.exclude(kind=Job.Kind.EXTERNAL).aggregate(Max("pk"), Max("analysed_at"))
        mark = known, Dataset.objects.filter(catalogued=True).aggregate(Max("pk"))
        if mark != self._seen:
            rematch()
            self._seen = mark
        self._next = time.monotonic() + max(1.0, 4 * (time.monotonic() - started))


@batch()
def rematch() -> None:
    # Only a producer that may be Glue's offers names for it.
    nameless = LatestObservation.objects.filter(observation__seen__job__glue=[]).values("job")
    for job in Job.objects.filter(kind=Job.Kind.EXTERNAL, deleted_at=None).exclude(pk__in=nameless):
        _log_errors(_move_to_glue_jobs, job)
    analysed_since = LatestObservation.objects.filter(placed_at__lt=F("job__analysed_at"))
    for job in Job.objects.filter(
        Q(pk__in=analysed_since.values("job")) | Q(pk__among=set(_jobs_with_newly_listed_tables()))
    ):
        _log_errors(_match_names_again, job)


def _log_errors(work: Callable[[Job], None], job: Job) -> None:
    """One job's trouble keeps neither the others nor the inbox waiting."""
    try:
        work(job)
    except Exception as error:
        if outage(error):
            raise
        logger.exception("Could not place the runs of the job %s again.", job.pk)


def _move_to_glue_jobs(stand_in: Job) -> None:
    """Moves to Glue's jobs what is theirs. Each move is made before the original goes, so none is lost."""
    steps = RunStep.objects.filter(run__job=stand_in)
    sighted = stand_in.sightings.values_list("observation", flat=True)
    samples = sighted or steps.order_by("-pk").values_list("observation", flat=True)[:1]
    if not any(job_matching.glue_job(*Observation.from_json(sample)).job for sample in samples):
        return
    # Steps with datasets decide for their runs, so the others wait for them. All then get the new job's names.
    ordered = list(steps.annotate(last=Max("transfers")).order_by(F("last").asc(nulls_last=True)).values_list("pk"))
    heirs = set()
    for (pk,) in ordered:
        if step := RunStep.objects.select_related("run__job").filter(pk=pk).first():
            observation, scope = Observation.from_json(step.observation)
            job = recording.match_job(observation, scope, step.run).job
            if job and job != stand_in:
                recording.store_step(job, observation, scope, step.run)
                heirs.add(job)
    moving: dict[Job | None, list[LatestObservation]] = defaultdict(list)
    for sighting in stand_in.sightings.all():
        observation, scope = Observation.from_json(sighting.observation)
        run = runs.stored_run(observation, scope)
        job = run.job if run else job_matching.glue_job(observation, scope).job
        if job and job != stand_in:
            moving[job].append(sighting)
    if moving:
        _record_again(stand_in, list(stand_in.sightings.all()), moving)
    heirs.update(filter(None, moving))
    recording.drop_if_unused(stand_in, heirs.pop() if len(heirs) == 1 else None)


def _jobs_with_newly_listed_tables() -> Iterator[int]:
    """The jobs that named a table before the catalog that lists it was scanned."""
    guesses = list(LatestObservation.objects.exclude(guessed=[]).values_list("job", "guessed"))
    named = Dataset.objects.filter(name__among={name for _, names in guesses for name in names}, catalogued=True)
    listed = set(named.values_list("name", flat=True))
    return (job for job, names in guesses if listed.intersection(names))


def _match_names_again(job: Job) -> None:
    for step in (
        RunStep.objects.filter(run__job=job).select_related("run").order_by("-started_at")[:MAX_REMATCHED_STEPS]
    ):
        observation, scope = Observation.from_json(step.observation)
        if (observation.reads or observation.writes) and _ran_current_code(job, observation.at):
            recording.store_step(job, observation, scope, step.run)
    _record_again(job, [one for one in job.sightings.all() if _ran_current_code(job, one.seen_at)])
    job.sightings.update(placed_at=job.analysed_at or job.discovered_at)


def _ran_current_code(job: Job, at: datetime) -> bool:
    return job.code_changed_at is None or at >= job.code_changed_at


def withdraw_step(job: Job, step: str) -> None:
    """Takes back what a step showed, which has proved to have failed. The run before it is the evidence again."""
    current = [one for one in job.sightings.all() if _ran_current_code(job, one.seen_at)]
    void = []
    affected = [one for one in current if any(witness["step"] == step for witness in latest_observations.steps_of(one))]
    for sighting in affected:
        others = [witness for witness in latest_observations.steps_of(sighting) if witness["step"] != step]
        if others and _ran_current_code(job, at := datetime.fromisoformat(others[0]["at"])):
            sighting.observation["seen"] |= others[0]
            sighting.observation["earlier"], sighting.seen_at = others[1:], at
        else:
            void.append(sighting)
    if affected:
        _record_again(job, current, {None: void})


def _record_again(
    job: Job, current: list[LatestObservation], leaving: Mapping[Job | None, list[LatestObservation]] = {}
) -> None:
    """Makes the job's runtime edges those of its `current` sightings, but for those `leaving` for another job, or none.

    The new edges are stored first and the sightings changed last, so after a kill it can all be done again.
    """
    renaming = RenamedEdges(job)
    homes = {sighting.pk: home for home, theirs in leaving.items() for sighting in theirs}
    placed: dict[tuple[Job, str, str], LatestObservation] = {}
    claimed: dict[Job, set[tuple[str, int]]] = defaultdict(set)
    reports = []
    for sighting in sorted(current, key=lambda one: one.seen_at):
        if (home := homes.get(sighting.pk, job)) is None:
            continue
        observation, scope = Observation.from_json(sighting.observation)
        names = recording.resolver_for(home, observation, scope)
        report = report_of(home, observation, names)
        edges = record(
            home,
            report,
            origin=Origin.RUNTIME,
            key=sighting.producer,
            seen_at=sighting.seen_at,
            scope=scope,
            rematched=True,
        ).claimed
        renaming.add(observation, scope, names, edges)
        claimed[home].update((sighting.producer, edge) for edge in edges.values())
        reports += [report] if home == job else []
        new = latest_observations.draft(home, observation, scope, names, report)
        new.observation = sighting.observation
        key = home, new.producer, new.digest
        placed[key] = latest_observations.merged(new, placed.get(key))  # under their new names, two may be one

    producers = {sighting.producer for sighting in current}
    claims = Claim.objects.filter(relationship__job=job, origin=Origin.RUNTIME, key__in=producers)
    claims = claims.filter(seen_at__gte=job.code_changed_at) if job.code_changed_at else claims
    own = {edge for _, edge in claimed[job]}
    # An edge that a run still shows under its old name has not been renamed.
    heirs = {old: news - own if old in own else news for old, news in renaming.heirs.items()}
    withdraw_claims(job, by_relationship(claims, claimed[job]), heirs)
    withdraw_accesses(job, producers, reports)
    for home, theirs in claimed.items():
        propose(home, {edge for _, edge in theirs})

    for (home, _, _), sighting in placed.items():
        latest_observations.save(
            sighting if home == job else latest_observations.merged(latest_observations.stored(sighting), sighting)
        )
    for part in chunks(one.pk for one in current if (job, one.producer, one.digest) not in placed):
        LatestObservation.objects.filter(pk__among=part).delete()
