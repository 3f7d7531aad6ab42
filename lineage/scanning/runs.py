"""A job's runs: which are remembered, the argument sets that they show, and when each edge last ran."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Subquery

from lineage.aws import jobs as glue
from lineage.models import Analysis, Claim, Job, Origin, Run
from lineage.scanning.arguments import key_of
from lineage.store.locks import lock_jobs

LATEST_KEPT = 20
# An argument set is in use until the job has run for this long without it, so a quarterly run keeps its lineage.
IN_USE = timedelta(days=100)
_FROM_GLUE = ["scanned", "key", "arguments", "trigger", "state", "started_at", "ended_at"]


def remember(job: Job, known: Sequence[Run], seen: Sequence[glue.Run]) -> list[Run]:
    """Brings the job's stored runs up to those just seen, and gives them, newest first."""
    runs = {run.run_id: run for run in known}
    for run in seen:
        fields = asdict(run)
        runs[run.id] = Run(job=job, run_id=fields.pop("id"), **fields)
    newest_first = sorted(runs.values(), key=lambda run: (run.started_at, run.run_id), reverse=True)
    kept: list[Run] = []
    keys, before = set(), _summary(known)
    for stored in newest_first:
        if stored.started_at < newest_first[0].started_at - IN_USE:
            break
        stored.key = key_of(job.definition, stored.arguments)
        if len(kept) < LATEST_KEPT or stored.key not in keys:
            kept.append(stored)
            keys.add(stored.key)
    unconfirmed = job.runs.filter(scanned=False, run_id__among=[*runs]) if len(runs) > len(kept) else []
    if not _summary(kept) <= before or unconfirmed:
        _store(job, kept, [runs[run.run_id] for run in unconfirmed])
    return kept


def _store(job: Job, kept: Sequence[Run], reported: Sequence[Run]) -> None:
    """A run that producers have reported is the same row, and stays for as long as their events do."""
    rows = {run.run_id: Run(job=job, run_id=run.run_id, **_from_glue(run)) for run in (*kept, *reported)}
    with transaction.atomic():
        lock_jobs([job.pk])
        job.runs.filter(steps=None).exclude(run_id__among=[*rows]).delete()
        Run.objects.bulk_create(
            rows.values(), update_conflicts=True, unique_fields=["job", "run_id"], update_fields=_FROM_GLUE
        )
        latest = job.runs.all()[0]
        Job.objects.filter(pk=job.pk).update(last_run_at=latest.started_at, last_run_state=latest.state)


def _from_glue(run: Run) -> dict[str, object]:
    return {name: getattr(run, name) for name in _FROM_GLUE}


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


def _summary(runs: Iterable[Run]) -> set[tuple[str, str, str]]:
    return {(run.run_id, run.state, run.key) for run in runs}
