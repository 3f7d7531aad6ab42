"""Reads a job's runs, stores those whose argument sets are still in use, and finds when each edge last ran."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Subquery

from lineage.ingest.jobs.stored_arguments import stored_arguments
from lineage.models import Analysis, Claim, Job, Origin, Run
from lineage.store.locks import lock_jobs

RUNS = 50_000
LIMIT_REACHED = "The job has more recent runs than the limit of {:,}. Older ones may have had other arguments."
LATEST_KEPT = 20
# An argument set is in use until the job has run for this long without it, so a quarterly run keeps its lineage.
IN_USE = timedelta(days=100)
_FAILED = ("FAILED", "ERROR", "TIMEOUT", "STOPPED", "EXPIRED")
_UNFINISHED = ("STARTING", "WAITING", "RUNNING", "STOPPING")
_EARLIEST = datetime.min.replace(tzinfo=UTC)
_LISTED_FIELDS = ["scanned", "key", "arguments", "trigger", "state", "started_at", "ended_at"]


@dataclass(frozen=True, slots=True)
class ListedRun:
    """A run as a connector lists it, with the real values of its arguments."""

    id: str
    state: str
    started_at: datetime
    ended_at: datetime | None
    arguments: dict[str, str]
    trigger: str
    application: str = ""
    """Spark's id, by which the run's events are known."""


@dataclass(frozen=True, slots=True)
class History:
    """The runs that were just read, with their arguments' real values."""

    runs: Sequence[ListedRun] = ()
    partial: bool = False
    """The older runs were left out, because earlier scans have read them."""
    limited: bool = False
    """The older runs were left out, because there are more than the limit."""


def read(pages: Iterable[tuple[Sequence[ListedRun], bool]], known: Sequence[Run] = ()) -> History:
    """Reads the runs that may be in use, back to the `known` ones that have ended.

    `pages` gives the newest runs first, and says of each page whether it is the last.
    """
    unfinished = [run.started_at for run in known if run.state in _UNFINISHED]
    since = min(unfinished, default=None) or max((run.started_at for run in known), default=None)
    found: list[ListedRun] = []
    for page, last in pages:
        found += page
        if last or not page:
            continue
        if page[-1].started_at < in_use_from(found):
            break
        if since and page[-1].started_at < since:
            return History(found, partial=True)
        if len(found) >= RUNS:
            return History(found, limited=True)
    return History(found)


def has_failed(run: Run | ListedRun) -> bool:
    return run.state in _FAILED


def in_use(
    job: Job, known: Sequence[Run], seen: Sequence[ListedRun], key: Callable[[Mapping[str, str], datetime], str]
) -> list[Run]:
    """The latest runs, the latest of each argument set, and those that only producers have reported so far.

    They come newest first. Those just seen have their arguments' real values.
    """
    runs: dict[str, Run | ListedRun] = {run.run_id: run for run in known} | {run.id: run for run in seen}
    since = in_use_from(runs.values())
    reported = job.runs.filter(scanned=False, run_id__among=[*runs]).values_list("run_id", flat=True)
    unconfirmed = set(reported if len(runs) > LATEST_KEPT else ())
    kept: list[Run] = []
    keys = set()
    for name, run in sorted(runs.items(), key=lambda item: (item[1].started_at, item[0]), reverse=True):
        if run.started_at < since:
            break
        run_key = run.key if isinstance(run, Run) else key(run.arguments, run.started_at)
        if len(kept) < LATEST_KEPT or run_key not in keys or name in unconfirmed:
            kept.append(run if isinstance(run, Run) else _row(job, run, run_key))
            keys.add(run_key)
    return kept


def remember(job: Job, known: Sequence[Run], kept: Sequence[Run], analyses: Mapping[str, Analysis]) -> None:
    """Makes `kept` the job's stored runs, each with the values that the analysis of its argument set keeps."""
    before = _summary(known)
    for run in kept:
        run.arguments = stored_arguments(run.arguments, analyses.get(run.key), run.started_at)
    if not _summary(kept) <= before:
        _store(job, kept)


def in_use_from(runs: Iterable[Run | ListedRun]) -> datetime:
    """Runs that failed do not show that the job has gone on without an argument set."""
    latest = max((run.started_at for run in runs if not has_failed(run)), default=None)
    return latest - IN_USE if latest else _EARLIEST


def _row(job: Job, run: ListedRun, key: str) -> Run:
    times = {"started_at": run.started_at, "ended_at": run.ended_at}
    names = {"run_id": run.id, "application_id": run.application, "trigger": run.trigger}
    return Run(job=job, key=key, arguments=run.arguments, state=run.state, **names, **times)


def _store(job: Job, kept: Sequence[Run]) -> None:
    """A run that producers have reported is the same row, and stays for as long as their events do."""
    rows = [Run(job=job, run_id=run.run_id, **{name: getattr(run, name) for name in _LISTED_FIELDS}) for run in kept]
    with transaction.atomic():
        had_runs = any(locked.last_run_at for locked in lock_jobs([job.pk]))
        if had_runs:
            job.runs.filter(steps=None).exclude(run_id__among=[run.run_id for run in kept]).delete()
        Run.objects.bulk_create(
            rows, batch_size=2000, update_conflicts=True, unique_fields=["job", "run_id"], update_fields=_LISTED_FIELDS
        )
        for run in (run for run in kept if run.application_id and not run.pk):  # else events may have given one
            job.runs.filter(run_id=run.run_id).update(application_id=run.application_id)
        latest = job.runs.all()[0] if had_runs else kept[0]
        Job.objects.filter(pk=job.pk).update(last_run_at=latest.started_at, last_run_state=latest.state)


def last_runs(relationships: Iterable[int]) -> dict[int, Run]:
    """The last run with an argument set that claims the edge, unless that was before the edge's code changed."""
    latest = Run.objects.filter(job=OuterRef("relationship__job"), key=OuterRef("key"), scanned=True)
    earlier = Analysis.objects.filter(
        job=OuterRef("relationship__job"),
        origin=Origin.STATIC,
        key=OuterRef("key"),
        failed=False,
        created_at__lt=OuterRef("relationship__revision__created_at"),
    )
    claims = [
        *Claim.objects.filter(relationship__among=[*relationships], origin=Origin.STATIC)
        .annotate(run=Subquery(latest.values("pk")[:1]), changed=Exists(earlier))
        .values_list("relationship", "run", "changed", "relationship__revision__created_at")
    ]
    runs = {run.pk: run for run in Run.objects.filter(pk__among={run for _, run, _, _ in claims if run})}
    found: dict[int, Run] = {}
    for relationship, pk, changed, since in claims:
        run = runs.get(pk)
        if run and not (changed and run.started_at < since):
            found[relationship] = max(run, found.get(relationship, run), key=lambda run: run.started_at)
    return found


def _summary(runs: Iterable[Run]) -> set[tuple[object, ...]]:
    return {(run.run_id, run.state, run.key, frozenset(run.arguments.items())) for run in runs}
