"""Stores a service's query history: statements that write as jobs with runs, and the others as readers.

In `list_jobs`, a connector makes a `History`, calls `record` with the executions that have ended, and yields what
`finish` returns. Its `fetch` returns `bundle_of`. Recording is idempotent, so listings may overlap.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from lineage import store
from lineage.analysis.report import Json
from lineage.connectors.statements.readers import Readers
from lineage.connectors.statements.seen import Seen
from lineage.connectors.statements.statement import Statement, job_of
from lineage.ingest.connector import JobBundle, JobList, ScanConnector
from lineage.ingest.jobs.argument_keys import DEFAULTS
from lineage.ingest.jobs.lookups import InMemoryFiles
from lineage.ingest.scans.control import log
from lineage.models import Job, Run
from lineage.store.locks import lock_jobs

RUNS_KEPT = 100
_AT_ONCE = 2000


@dataclass(frozen=True, slots=True)
class Execution:
    id: str
    statement: Statement
    state: str
    """`SUCCEEDED`, `FAILED` or `STOPPED`."""
    started_at: datetime
    ended_at: datetime | None = None
    trigger: str = ""
    """Where it ran, such as its workgroup."""


def bundle_of(connector: ScanConnector, job: Job) -> JobBundle:
    code, files = job_of(job.name, job.definition, f"{job.kind}://{job.account}/{job.region}")
    return JobBundle(code, connector.lookups(job, InMemoryFiles(files)))


class History:
    def __init__(self, connector: ScanConnector, kind: str) -> None:
        source = connector.source
        self._scan, self._kind, self._readers = connector.scan, kind, Readers(source, kind)
        self.seen = Seen(source, kind)
        """A connector may add each execution that it has recorded or passed over, so as not to fetch it again."""
        self._place = {"account": source.account, "region": source.region, "kind": kind}
        self._jobs = Job.objects.filter(**self._place, definition__has_key="Title")
        views = Job.objects.filter(**self._place | {"kind": Job.Kind.VIEW}, deleted_at=None)
        self._views = set(views.values_list("name", flat=True) if source.views else ())
        """The catalog's views are jobs already, and their text there is the current one."""
        self._runs: dict[str, list[Execution]] = defaultdict(list)
        """By the job's name, the latest executions that are not stored yet."""

    def record(self, executions: Iterable[Execution]) -> None:
        """A statement that has only failed is not stored: it wrote nothing, and its quotes may be out of step."""
        remaining = iter(executions)
        while batch := [*islice(remaining, _AT_ONCE)]:
            reads = (one for one in batch if not one.statement.writes and one.state == Run.State.SUCCEEDED)
            self._readers.count([(one.id, one.statement, one.started_at) for one in reads])
            for one in (one for one in batch if one.statement.writes):
                runs = self._runs[one.statement.name]
                runs.append(one)
                if len(runs) > 2 * RUNS_KEPT:
                    runs[:] = _latest(runs)
        self._store_runs()

    def finish(
        self,
        saved: Sequence[tuple[str, Statement]] = (),
        all_saved: bool = True,
        amend: Callable[[Json], Json] = lambda same: same,
    ) -> JobList:
        """`saved` are statements that the service keeps under a name. `amend` brings a stored definition up to date."""
        self._add_jobs(statement for _, statement in saved if statement.writes)
        self._readers.add({statement.key: statement for _, statement in saved if not statement.writes})
        names = defaultdict(set)
        for name, statement in saved:
            names[statement.name if statement.writes else statement.key].add(name)

        def current(key: str, definition: Json) -> Json:
            rest = dict(definition)
            earlier = rest.pop("SavedAs", ())
            now = sorted(names[key].union(() if all_saved else earlier))
            return amend(rest | ({"SavedAs": now} if now else {}))

        for pk, key, definition in self._readers.rows.values_list("pk", "key", "definition"):
            if (changed := current(key, definition)) != definition:
                self._readers.rows.filter(pk=pk).update(definition=changed)
        self.seen.forget_old()
        self._readers.forget_unused()
        self._readers.analyse()
        return JobList(self._kind, self._retire_outdated(current), complete=False)

    def _add_jobs(self, statements: Iterable[Statement]) -> None:
        """A job that is stored already keeps its text, so that its evidence stays the same."""
        wanted = {one.name: one for one in statements if one.creates not in self._views}
        known = set(self._jobs.filter(name__among=[*wanted]).values_list("name", flat=True))
        place = self._place | {"source": self._scan.source}
        new = (Job(**place, name=name, definition=one.definition) for name, one in wanted.items() if name not in known)
        Job.objects.bulk_create(new, batch_size=200, ignore_conflicts=True)

    def _store_runs(self) -> None:
        succeeded = (one for runs in self._runs.values() for one in runs if one.state == Run.State.SUCCEEDED)
        self._add_jobs(one.statement for one in succeeded)
        for pk, name in self._jobs.filter(name__among=[*self._runs]).values_list("pk", "name"):
            with transaction.atomic():
                [job] = lock_jobs([pk])
                Run.objects.bulk_create(
                    (_run(job, one) for one in _latest(self._runs.pop(name))), ignore_conflicts=True
                )
                kept = [*job.runs.all()[:RUNS_KEPT]]
                kept += job.runs.filter(state=Run.State.SUCCEEDED)[:1] if len(kept) == RUNS_KEPT else ()
                job.runs.filter(steps=None).exclude(pk__among=[run.pk for run in kept]).delete()
                job.last_run_at, job.last_run_state = kept[0].started_at, kept[0].state
                job.save(update_fields=["last_run_at", "last_run_state"])

    def _retire_outdated(self, current: Callable[[str, Json], Json]) -> dict[str, Json]:
        """Returns the definitions of the jobs that stay. That a statement no longer runs does not outdate it."""
        jobs, successes = [*self._jobs], Run.objects.filter(job__in=self._jobs, state=Run.State.SUCCEEDED)
        succeeded: dict[int, datetime] = dict(successes.order_by().values_list("job").annotate(Max("started_at")))
        created = dict.fromkeys(self._views, timezone.now())
        for job in jobs:
            if (at := succeeded.get(job.pk)) and (target := job.definition.get("Creates")):
                created[target] = max(at, created.get(target, at))
        staying = {}
        for job in jobs:
            definition, target = current(job.name, job.definition), job.definition.get("Creates", "")
            is_current = (at := succeeded.get(job.pk)) and at == created.get(target, at)
            if is_current or "SavedAs" in definition or "StateMachines" in definition:
                staying[job.name] = definition
            elif not job.deleted_at:
                Job.objects.filter(pk=job.pk).update(definition=definition)
                store.retire_job(job, replaced=bool(at))
                cause = f"Another statement has created {target} since" if at else "It is no longer saved"
                log(self._scan, f"{job.name}: {cause}, so its lineage is retired.", job)
        return staying


def _latest(executions: Sequence[Execution]) -> list[Execution]:
    """Keeps the latest success too, however many failures have followed it."""
    ordered = sorted(executions, key=lambda one: one.started_at, reverse=True)
    return ordered[:RUNS_KEPT] + [one for one in ordered[RUNS_KEPT:] if one.state == Run.State.SUCCEEDED][:1]


def _run(job: Job, one: Execution) -> Run:
    times = {"started_at": one.started_at, "ended_at": one.ended_at}
    return Run(job=job, run_id=one.id, key=DEFAULTS, trigger=one.trigger, state=one.state, **times)
