"""A job's runs: which are remembered, the argument sets that they show, and when each edge last ran."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Subquery

from lineage.aws.jobs import Run
from lineage.models import Analysis, Claim, GlueRun, Job, Origin
from lineage.scanning.arguments import key_of

LATEST_KEPT = 20
# An argument set is in use until the job has run for this long without it, so a quarterly run keeps its lineage.
IN_USE = timedelta(days=100)


def remember(job: Job, known: Sequence[GlueRun], seen: Sequence[Run]) -> list[GlueRun]:
    """Brings the job's stored runs up to those just seen, and gives them, newest first."""
    runs = {run.run_id: run for run in known}
    for run in seen:
        fields = asdict(run)
        runs[run.id] = GlueRun(job=job, run_id=fields.pop("id"), **fields)
    newest_first = sorted(runs.values(), key=lambda run: (run.started_at, run.run_id), reverse=True)
    kept: list[GlueRun] = []
    keys, before = set(), _summary(known)
    for stored in newest_first:
        if stored.started_at < newest_first[0].started_at - IN_USE:
            break
        stored.key = key_of(job.definition, stored.arguments)
        if len(kept) < LATEST_KEPT or stored.key not in keys:
            kept.append(stored)
            keys.add(stored.key)
    if _summary(kept) != before:
        with transaction.atomic():
            Job.objects.filter(pk=job.pk).update(last_run_at=kept[0].started_at, last_run_state=kept[0].state)
            job.glue_runs.all().delete()
            GlueRun.objects.bulk_create(kept)
    return kept


def last_runs(relationships: Iterable[int]) -> dict[int, GlueRun]:
    """The last run with an argument set that claims the edge, unless that was before the edge's code changed."""
    latest = GlueRun.objects.filter(job=OuterRef("relationship__job"), key=OuterRef("key"))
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
    runs = {run.pk: run for run in GlueRun.objects.filter(pk__among={run for _, run, _, _ in claims if run})}
    found: dict[int, GlueRun] = {}
    for relationship, pk, changed, since in claims:
        run = runs.get(pk)
        if run and not (changed and run.started_at < since):
            found[relationship] = max(run, found.get(relationship, run), key=lambda run: run.started_at)
    return found


def _summary(runs: Iterable[GlueRun]) -> set[tuple[str, str, str]]:
    return {(run.run_id, run.state, run.key) for run in runs}
