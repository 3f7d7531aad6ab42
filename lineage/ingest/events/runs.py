"""Stores steps, and joins those of all producers and scans into one run by Glue's run id and Spark's application id.

Any number of steps are applied in order to rows in memory, while their jobs are locked. Each row is then written once.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import OuterRef, Q, Subquery

from lineage.ingest.events.observations import Observation
from lineage.ingest.events.transfers import StoredUse, delete_others, save_transfers, transfers_of
from lineage.ingest.snapshots import tie_runs
from lineage.models import Accounts, Job, Run, RunStep
from lineage.models.base import overwrite
from lineage.store.chunks import chunks, chunks_by_size
from lineage.store.locks import lock_jobs
from lineage.store.text import clipped, digest

_RUN_FIELDS = ["job", "run_id", "application_id", "arguments", "trigger", "state", "started_at", "ended_at"]
_STEP_FIELDS = ["run", "group", "producer", "name", "state", "error", "started_at", "ended_at", "observation"]
_WORST_FIRST = (Run.State.FAILED, Run.State.STOPPED, Run.State.RUNNING, Run.State.SUCCEEDED)


@dataclass(frozen=True, slots=True)
class Step:
    """A step that is to be stored."""

    job: Job
    observation: Observation
    uses: Sequence[StoredUse]
    scope: Accounts
    earlier: Run | None = None
    """The run that it belongs to, if that is not the first in which its producer reported a step of its run."""


def step_key(observation: Observation, scope: Accounts) -> str:
    return _key(observation, observation.step, scope)


def group_key(observation: Observation, scope: Accounts) -> str:
    return _key(observation, observation.run or observation.step, scope)


def stored_run(observation: Observation, scope: Accounts) -> Run | None:
    """Returns the run in which the same producer has already reported this step or another step of its run."""
    if not observation.step:
        return None
    runs = Run.objects.within(scope).filter(steps__group=group_key(observation, scope))
    return runs.select_related("job").order_by("pk").first()


def record_steps(steps: Sequence[Step]) -> None:
    for part in chunks_by_size(steps, lambda step: 1 + len(step.uses)):
        rows = [(step, _row_of(step)) for step in part]
        latest_rows = {row.key: (row, step.uses) for step, row in rows}.values()
        transfers = [one for row, uses in latest_rows for one in transfers_of(row, uses)]
        remaining = chunks(transfers)
        with transaction.atomic():
            jobs = [job.pk for job in lock_jobs([step.job.pk for step in part])]  # a scan may be storing the same run
            runs = _Runs(part)
            for step, row in rows:
                runs.add(step, row)
            saved = runs.save()
            save_transfers(next(remaining, []))
            latest = Run.objects.filter(job=OuterRef("pk"))[:1]
            Job.objects.filter(pk__among=jobs).update(
                last_run_at=Subquery(latest.values("started_at")), last_run_state=Subquery(latest.values("state"))
            )
        for more in remaining:
            save_transfers(more)
        delete_others([row.pk for row, _ in saved], transfers)
        tie_runs({row.run for row, _ in saved})


def _row_of(step: Step) -> RunStep:
    observation = step.observation
    return RunStep(
        key=step_key(observation, step.scope),
        group=group_key(observation, step.scope),
        producer=observation.producer,
        name=clipped(observation.name, 512),
        state=observation.state,
        error=observation.error[:2000],
        started_at=observation.started_at or observation.at,
        ended_at=None if observation.state == Run.State.RUNNING else observation.at,
    )


@dataclass(eq=False, slots=True)
class _Held:
    """A run in memory, which may have no id yet, with all its steps by their keys."""

    run: Run
    steps: dict[str, RunStep]
    changed: bool = False


class _Runs:
    """The runs that some steps may belong to."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self._wanted = steps
        self._reported: dict[str, tuple[RunStep, Step]] = {}
        self._load()

    def add(self, step: Step, row: RunStep) -> None:
        observation = step.observation
        held = self._find_or_create(step, row.group)
        if previous := self._of_step.get(row.key):
            del previous.steps[row.key]
        held.steps[row.key], held.changed = row, True
        self._of_step[row.key], self._reported[row.key] = held, (row, step)
        self._of_group[row.group].add(held)
        _update_run(held.run, held.steps.values(), observation)
        for other in [one for one in self._of_job[step.job.pk] if not (one.steps or one.run.scanned)]:
            if other.run.run_id == clipped(observation.step, 255):  # the step had been taken for a run of its own
                self.save()
                self._of_job[step.job.pk].remove(other)
                self._by_id.pop(other.run.pk, None)
                other.run.delete()

    def save(self) -> list[tuple[RunStep, Step]]:
        """Returns each step's row, with the last report of it."""
        self._write_runs()
        for key, (row, step) in self._reported.items():
            row.pk, row.run = None, self._of_step[key].run
            row.observation = replace(step.observation, edges=(), gaps=(), sql="").to_json(step.scope)
        rows = [row for row, _ in self._reported.values()]
        RunStep.objects.bulk_create(rows, update_conflicts=True, unique_fields=["key"], update_fields=_STEP_FIELDS)
        return list(self._reported.values())

    def _write_runs(self) -> None:
        changed = [held.run for theirs in self._of_job.values() for held in theirs if held.changed]
        overwrite(Run, [run for run in changed if run.pk], _RUN_FIELDS)
        Run.objects.bulk_create([run for run in changed if not run.pk])

    def _load(self) -> None:
        seen = [(step.observation, step.scope) for step in self._wanted]
        reported = RunStep.objects.filter(
            Q(key__among={step_key(*one) for one in seen}) | Q(group__among={group_key(*one) for one in seen})
        )
        ids: set[object] = {*reported.order_by().values_list("run", flat=True)}
        ids.update(step.earlier.pk for step in self._wanted if step.earlier)
        names = {clipped(name, 255) for one, _ in seen for name in (one.glue_run, one.run, one.step) if name}
        applications = {clipped(one.application, 255) for one, _ in seen if one.application}
        named = Q(run_id__among=names) | Q(application_id__among=applications)
        runs = Run.objects.filter(Q(pk__among=ids) | Q(named, job__among={step.job.pk for step in self._wanted}))
        self._by_id = {run.pk: _Held(run, {}) for run in runs.order_by("pk")}
        self._of_job: dict[int, list[_Held]] = defaultdict(list)
        self._of_step: dict[str, _Held] = {}
        self._of_group: dict[str, set[_Held]] = defaultdict(set)
        for held in self._by_id.values():
            self._of_job[held.run.job_id].append(held)
        rows = RunStep.objects.filter(run__among=self._by_id).defer("observation", "error").order_by()
        for row in rows if self._by_id else ():
            held = self._of_step[row.key] = self._by_id[row.run_id]
            held.steps[row.key] = row
            self._of_group[row.group].add(held)

    def _age(self, held: _Held) -> tuple[bool, int]:
        return not held.run.pk, held.run.pk or self._of_job[held.run.job_id].index(held)

    def _earlier(self, step: Step, group: str) -> _Held | None:
        if step.earlier and step.earlier.pk in self._by_id:
            return self._by_id[step.earlier.pk]
        having = (held for held in self._of_group[group] if any(row.group == group for row in held.steps.values()))
        return min(having, key=self._age, default=None)

    def _find_or_create(self, step: Step, group: str) -> _Held:
        """If this step shows that several runs are the same run, they are merged."""
        job, observation, earlier = step.job, step.observation, self._earlier(step, group)
        names = [clipped(name, 255) for name in (observation.glue_run, observation.run or observation.step) if name]
        application = clipped(observation.application, 255) or None
        found = [
            held
            for held in self._of_job[job.pk]
            if held is earlier or held.run.run_id in names or held.run.application_id == application
            # Spark's ids are times, which two of Glue's runs may share.
            if not (observation.glue_run and _is_glue(held.run) and held.run.run_id != names[0])
        ]
        found.sort(key=lambda held: (not held.run.scanned, not _is_glue(held.run), self._age(held)))
        if earlier and earlier.run.job_id != job.pk:
            found.append(earlier)
        if not found:
            self._of_job[job.pk].append(held := _Held(Run(job=job, run_id=names[0], scanned=False), {}))
            return held
        held = found[0]
        if others := [other.run for other in found[1:] if not other.run.scanned]:
            self.save()
            for other in others:
                _merge_runs(held.run, other)
            held.run.save()
            self._load()
            held = self._by_id[held.run.pk]
        if held.run.job_id != job.pk:
            self._of_job[held.run.job_id].remove(held)
            self._of_job[job.pk].append(held)
            held.run.job = job
        if observation.glue_run and not _is_glue(held.run):
            held.run.run_id = names[0]
        return held


def _key(observation: Observation, name: str, scope: Accounts) -> str:
    """Includes the job's normalised name, because some producers give all their runs one id.

    It also includes the sender's scope, so that no sender can change another's step or take its id first.
    """
    job = re.sub(r"[\W_]", "", observation.job.name.lower())
    key = digest(observation.producer.partition("/")[0], observation.job.namespace, job, name)
    return key if scope is None else digest(key, sorted(scope))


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


def _update_run(run: Run, steps: Collection[RunStep], observation: Observation) -> None:
    """Derives the run's state and times from its steps, unless Glue has already said how it ended."""
    run.application_id = run.application_id or clipped(observation.application, 255)
    # Once the top-level step has ended, a step that never reported its end does not keep the run open.
    ended = [step for step in steps if step.ended_at]
    finished = any(step.key == step.group for step in ended)
    if not run.scanned or (finished and run.ended_at is None):
        states = {step.state for step in (ended if finished else steps)}
        run.state = next(state.value for state in _WORST_FIRST if state in states)
        run.ended_at = None if Run.State.RUNNING in states else max(step.ended_at for step in ended if step.ended_at)
    if not run.scanned:
        run.arguments |= observation.arguments
        run.trigger = clipped(observation.trigger, 255) or run.trigger
        run.started_at = min(step.started_at for step in steps)
