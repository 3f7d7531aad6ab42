"""Matches earlier runs again after a job or a table is scanned, so that the order of events and scans does not matter.

A scan or an import does this before policies judge the edges that it proposed.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime

from django.db.models import F, Max, Q, QuerySet
from django.db.models.fields.json import KT
from django.utils import timezone

from lineage.ingest.events import job_matching, latest_observations, recording, runs
from lineage.ingest.events.observations import JobName, Observation
from lineage.ingest.events.renamed_edges import RenamedEdges
from lineage.ingest.events.reports import report_of
from lineage.ingest.events.stored_jobs import StoredJobs
from lineage.models import Accounts, Claim, Dataset, Job, LatestObservation, Origin, RunStep
from lineage.outages import outage
from lineage.signals import batch
from lineage.store.chunks import chunks
from lineage.store.recording import propose, record
from lineage.store.withdrawing import by_relationship, withdraw_accesses, withdraw_claims

logger = logging.getLogger(__name__)

MAX_REMATCHED_STEPS = 200
"""How many of a job's latest steps get the names that a new analysis gives their datasets."""


class ChangeMonitor:
    """Calls `rematch` when jobs or tables have been added or analysed, using at most a fifth of the worker's time."""

    def __init__(self, rematch: Callable[[], None]) -> None:
        self._rematch = rematch
        self._seen: object = None
        self._next = 0.0

    def poll(self) -> None:
        if (started := time.monotonic()) < self._next:
            return
        known = Job.objects.exclude(kind=Job.Kind.EXTERNAL).aggregate(Max("pk"), Max("analysed_at"))
        mark = known, Dataset.objects.filter(catalogued=True).aggregate(Max("pk"))
        if mark != self._seen:
            self._rematch()
            self._seen = mark
        self._next = time.monotonic() + max(1.0, 4 * (time.monotonic() - started))


@batch()
def rematch() -> None:
    # An observation without possible Glue names cannot belong to a Glue job.
    never_glue = LatestObservation.objects.filter(observation__seen__job__glue=[]).values("job")
    external = Job.objects.filter(kind=Job.Kind.EXTERNAL, deleted_at=None).exclude(pk__in=never_glue)
    for job in external.exclude(pk__among=_unlike_any_scanned(external)):
        _log_errors(_move_to_glue_jobs, job)
    analysed_since = LatestObservation.objects.filter(matched_at__lt=F("job__analysed_at"))
    outdated = Q(pk__in=analysed_since.values("job")) | Q(pk__among=set(_jobs_with_newly_listed_tables()))
    for job in Job.objects.filter(outdated):
        _log_errors(_match_names_again, job)


def _unlike_any_scanned(external: QuerySet[Job]) -> set[int]:
    """Most external jobs stay so, and this rules them out together."""
    observed = LatestObservation.objects.filter(job__in=external)
    rows = list(observed.values_list("job", "observation__seen__job__glue", KT("observation__seen__application")))
    named = [
        (job, Observation("", JobName("", glue=tuple(names)), timezone.now(), application=str(application)))
        for job, names, application in rows
    ]
    stored = StoredJobs([one for _, one in named], None)
    alike = {job for job, one in named if one.application in stored.emr or any(map(stored.similar, one.job.glue))}
    return {job for job, _ in named} - alike


def _log_errors(work: Callable[[Job], None], job: Job) -> None:
    """A failure on one job must not hold up the other jobs or the inbox."""
    try:
        work(job)
    except Exception as error:
        if outage(error):
            raise
        logger.exception("Could not match the runs of the job %s again.", job.pk)


def _move_to_glue_jobs(external: Job) -> None:
    """Moves an external job's runs to the Glue jobs that now match them. It copies first, so a crash loses nothing."""
    steps = RunStep.objects.filter(run__job=external)
    observed = external.latest_observations.values_list("observation", flat=True)
    samples = observed or steps.order_by("-pk").values_list("observation", flat=True)[:1]
    if not any(len(_glue_jobs(*Observation.from_json(sample))) == 1 for sample in samples):
        return
    # Steps that name datasets decide their run's job, so they go first. Each then gets that job's dataset names.
    ordered = list(steps.annotate(last=Max("transfers")).order_by(F("last").asc(nulls_last=True)).values_list("pk"))
    successors = set()
    for (pk,) in ordered:
        if step := RunStep.objects.select_related("run__job").filter(pk=pk).first():
            observation, scope = Observation.from_json(step.observation)
            job = recording.match_job(observation, StoredJobs([observation], scope), step.run).job
            if job and job != external:
                recording.store_step(job, observation, scope, step.run)
                successors.add(job)
    moving: dict[Job | None, list[LatestObservation]] = defaultdict(list)
    for latest in external.latest_observations.all():
        observation, scope = Observation.from_json(latest.observation)
        run = runs.stored_run(observation, scope)
        fitting = [run.job] if run else _glue_jobs(observation, scope)
        if len(fitting) == 1 and fitting[0] != external:
            moving[fitting[0]].append(latest)
    if moving:
        _record_again(external, list(external.latest_observations.all()), moving)
    successors.update(filter(None, moving))
    recording.drop_if_unused(external, successors.pop() if len(successors) == 1 else None)


def _glue_jobs(observation: Observation, scope: Accounts) -> list[Job]:
    return job_matching.glue_jobs(observation, StoredJobs([observation], scope))


def _jobs_with_newly_listed_tables() -> Iterator[int]:
    """Yields the jobs that named a table before the catalog that lists it was scanned."""
    guesses = list(LatestObservation.objects.exclude(guessed=[]).values_list("job", "guessed"))
    named = Dataset.objects.filter(name__among={name for _, names in guesses for name in names}, catalogued=True)
    listed = set(named.values_list("name", flat=True))
    return (job for job, names in guesses if listed.intersection(names))


def _match_names_again(job: Job) -> None:
    steps = RunStep.objects.filter(run__job=job).select_related("run").order_by("-started_at")
    for step in steps[:MAX_REMATCHED_STEPS]:
        observation, scope = Observation.from_json(step.observation)
        if observation.uses and _ran_current_code(job, observation.at):
            recording.store_step(job, observation, scope, step.run)
    _record_again(job, [one for one in job.latest_observations.all() if _ran_current_code(job, one.seen_at)])
    job.latest_observations.update(matched_at=job.analysed_at or job.discovered_at)


def _ran_current_code(job: Job, at: datetime) -> bool:
    return job.code_changed_at is None or at >= job.code_changed_at


def withdraw_step(job: Job, step: str) -> None:
    """Withdraws the edges of a step that turned out to have failed. The run before it becomes the evidence again."""
    current = [one for one in job.latest_observations.all() if _ran_current_code(job, one.seen_at)]
    withdrawn = []
    affected = [one for one in current if any(other["step"] == step for other in latest_observations.steps_of(one))]
    for latest in affected:
        others = [other for other in latest_observations.steps_of(latest) if other["step"] != step]
        if others and _ran_current_code(job, at := datetime.fromisoformat(others[0]["at"])):
            latest.observation["seen"] |= others[0]
            latest.observation["earlier"], latest.seen_at = others[1:], at
        else:
            withdrawn.append(latest)
    if affected:
        _record_again(job, current, {None: withdrawn})


def _record_again(
    job: Job, current: list[LatestObservation], leaving: Mapping[Job | None, list[LatestObservation]] = {}
) -> None:
    """Rebuilds the job's runtime edges from `current`. Those in `leaving` move to another job, or under None to no job.

    The new edges are stored first and the observations changed last, so after a crash it can all be repeated.
    """
    renamed = RenamedEdges(job)
    owners = {latest.pk: owner for owner, theirs in leaving.items() for latest in theirs}
    rematched: dict[tuple[Job, str, str], LatestObservation] = {}
    claimed: dict[Job, set[tuple[str, int]]] = defaultdict(set)
    reports = []
    for latest in sorted(current, key=lambda one: one.seen_at):
        if (owner := owners.get(latest.pk, job)) is None:
            continue
        observation, scope = Observation.from_json(latest.observation)
        names = recording.resolver_for(owner, observation, scope)
        report = report_of(owner, observation, names)
        edges = record(
            owner,
            report,
            origin=Origin.RUNTIME,
            key=latest.producer,
            seen_at=latest.seen_at,
            scope=scope,
            rematched=True,
        ).claimed
        renamed.add(observation, scope, names, edges)
        claimed[owner].update((latest.producer, edge) for edge in edges.values())
        reports += [report] if owner == job else []
        new = latest_observations.draft(owner, observation, scope, names, report)
        new.observation = latest.observation
        key = owner, new.producer, new.digest
        rematched[key] = latest_observations.merged(new, rematched.get(key))  # two may now have the same edges

    producers = {latest.producer for latest in current}
    claims = Claim.objects.filter(relationship__job=job, origin=Origin.RUNTIME, key__in=producers)
    claims = claims.filter(seen_at__gte=job.code_changed_at) if job.code_changed_at else claims
    own = {edge for _, edge in claimed[job]}
    # An edge that a run still shows under its old name has not been renamed.
    successors = {old: new - own if old in own else new for old, new in renamed.successors.items()}
    withdraw_claims(job, by_relationship(claims, claimed[job]), successors)
    withdraw_accesses(job, producers, reports)
    for theirs in claimed.values():
        propose({edge for _, edge in theirs})

    for (owner, _, _), latest in rematched.items():
        existing = None if owner == job else latest_observations.stored(latest)
        latest_observations.save(latest_observations.merged(existing, latest))
    for part in chunks(one.pk for one in current if (job, one.producer, one.digest) not in rematched):
        LatestObservation.objects.filter(pk__among=part).delete()
