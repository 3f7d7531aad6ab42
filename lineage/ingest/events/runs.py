"""Stores steps, and joins those of all producers and scans into one run by Glue's run id and Spark's application id."""

import re
from collections.abc import Sequence
from dataclasses import replace

from django.db import transaction
from django.db.models import F, Max, Min, Q

from lineage.ingest.events.dataset_matching import partition_of
from lineage.ingest.events.observations import DatasetUse, Observation
from lineage.ingest.snapshots import tie_run
from lineage.models import Accounts, Dataset, Job, Run, RunStep, Transfer
from lineage.store.chunks import chunks
from lineage.store.locks import lock_jobs
from lineage.store.text import clipped, digest

MAX_PARTITIONS = 1000
StoredUse = tuple[DatasetUse, Dataset, bool]
"""A use, its dataset, and whether it is a write."""


def stored_run(observation: Observation, scope: Accounts) -> Run | None:
    """Returns the run in which the same producer has already reported this step or another step of its run."""
    if not observation.step:
        return None
    runs = Run.objects.within(scope).filter(steps__group=_group_key(observation, scope))
    return runs.select_related("job").order_by("pk").first()


def stored_step(observation: Observation, scope: Accounts) -> RunStep | None:
    steps = RunStep.objects.filter(key=_key(observation, observation.step, scope))
    return steps.defer("observation").first() if observation.step else None


def record_step(
    job: Job, observation: Observation, uses: Sequence[StoredUse], earlier: Run | None, scope: Accounts
) -> None:
    step = RunStep(
        key=_key(observation, observation.step, scope),
        group=_group_key(observation, scope),
        producer=observation.producer,
        name=clipped(observation.name, 512),
        state=observation.state,
        error=observation.error[:2000],
        started_at=observation.started_at or observation.at,
        ended_at=None if observation.state == Run.State.RUNNING else observation.at,
        observation=replace(observation, edges=(), gaps=(), sql="").to_json(scope),
    )
    transfers = _transfers(step, uses)
    remaining = chunks(transfers)
    with transaction.atomic():
        lock_jobs([job.pk])  # a scan may be storing the same run
        step.run = run = _find_or_create_run(job, observation, earlier)
        fields = ["run", "group", "producer", "name", "state", "error", "started_at", "ended_at", "observation"]
        RunStep.objects.bulk_create([step], update_conflicts=True, unique_fields=["key"], update_fields=fields)
        _save_transfers(next(remaining, []))
        # A step that only now names its run was taken for a run of its own.
        job.runs.filter(run_id=clipped(observation.step, 255), scanned=False, steps=None).delete()
        _update_run(run, observation)
        latest = job.runs.values("started_at", "state")[0]
        Job.objects.filter(pk=job.pk).update(last_run_at=latest["started_at"], last_run_state=latest["state"])
    for part in remaining:
        _save_transfers(part)
    for gone in chunks(step.transfers.exclude(pk__among=[one.pk for one in transfers]).values_list("pk", flat=True)):
        Transfer.objects.filter(pk__among=gone).delete()
    tie_run(run)


def _save_transfers(transfers: list[Transfer]) -> None:
    fields = ["at", "rows", "bytes", "partitions", "operation", "version"]
    same = ["step", "dataset", "writes"]
    Transfer.objects.bulk_create(transfers, update_conflicts=True, unique_fields=same, update_fields=fields)


def _key(observation: Observation, name: str, scope: Accounts) -> str:
    """Includes the job's normalised name, because some producers give all their runs one id.

    It also includes the sender's scope, so that no sender can change another's step or take its id first.
    """
    job = re.sub(r"[\W_]", "", observation.job.name.lower())
    key = digest(observation.producer.partition("/")[0], observation.job.namespace, job, name)
    return key if scope is None else digest(key, sorted(scope))


def _group_key(observation: Observation, scope: Accounts) -> str:
    return _key(observation, observation.run or observation.step, scope)


def _find_or_create_run(job: Job, observation: Observation, earlier: Run | None) -> Run:
    """If this step shows that several stored runs are the same run, they are merged."""
    names = [clipped(name, 255) for name in (observation.glue_run, observation.run or observation.step) if name]
    same = Q(run_id__in=names) | Q(pk=earlier.pk if earlier else 0)
    if observation.application:
        same |= Q(application_id=clipped(observation.application, 255))
    found = list(job.runs.filter(same))
    # Spark's ids are times, which two of Glue's runs may share.
    found = [run for run in found if not (observation.glue_run and _is_glue(run) and run.run_id != names[0])]
    found.sort(key=lambda run: (not run.scanned, not _is_glue(run), run.pk))
    if earlier and earlier.job_id != job.pk:
        found.append(earlier)
    if not found:
        started = observation.started_at or observation.at
        return Run.objects.create(job=job, run_id=names[0], scanned=False, state=observation.state, started_at=started)
    run = found[0]
    for other in found[1:]:
        if not other.scanned:
            _merge_runs(run, other)
    run.job = job
    if observation.glue_run and not _is_glue(run):
        run.run_id = names[0]
    return run


def _is_glue(run: Run) -> bool:
    return run.scanned or run.run_id.startswith("jr_")


def _merge_runs(run: Run, other: Run) -> None:
    for relation in Run._meta.related_objects:
        pointing = relation.related_model._default_manager.filter(**{relation.field.name: other})  # type: ignore[union-attr]
        pointing.update(**{relation.field.name: run})
    run.application_id, run.trigger = run.application_id or other.application_id, run.trigger or other.trigger
    if not run.scanned:
        run.arguments = other.arguments | run.arguments
    other.delete()


def _update_run(run: Run, observation: Observation) -> None:
    """Derives the run's state and times from its steps, unless Glue has already said how it ended."""
    run.application_id = run.application_id or clipped(observation.application, 255)
    # Once the top-level step has ended, a step that never reported its end does not keep the run open.
    ended = run.steps.exclude(ended_at=None)
    finished = ended.filter(key=F("group")).exists()
    if not run.scanned or (finished and run.ended_at is None):
        ends = dict((ended if finished else run.steps.all()).order_by().values_list("state").annotate(Max("ended_at")))
        order = (Run.State.FAILED, Run.State.STOPPED, Run.State.RUNNING, Run.State.SUCCEEDED)
        run.state = next(state.value for state in order if state in ends)
        run.ended_at = None if Run.State.RUNNING in ends else max(ends.values())
    if not run.scanned:
        run.arguments |= observation.arguments
        run.trigger = clipped(observation.trigger, 255) or run.trigger
        run.started_at = run.steps.aggregate(first=Min("started_at"))["first"]
    run.save()


def _transfers(step: RunStep, uses: Sequence[StoredUse]) -> list[Transfer]:
    """Several partitions or files of one dataset are one transfer."""
    transfers: dict[tuple[int, bool], Transfer] = {}
    for use, dataset, writes in uses:
        blank = Transfer(step=step, dataset=dataset, writes=writes, at=step.ended_at or step.started_at)
        one = transfers.setdefault((dataset.pk, writes), blank)
        one.rows, one.bytes = _sum(one.rows, use.rows), _sum(one.bytes, use.bytes)
        one.partitions += [clipped(name) for name in (*use.partitions, partition_of(use.data.uri)) if name]
        one.operation = one.operation or clipped(use.operation, 32)
        one.version = one.version or clipped(use.version, 255)
    for one in transfers.values():
        one.partitions = sorted(set(one.partitions))[:MAX_PARTITIONS]
    return list(transfers.values())


def _sum(one: int | None, other: int | None) -> int | None:
    return one if other is None or other < 0 else min((one or 0) + other, 2**63 - 1)
