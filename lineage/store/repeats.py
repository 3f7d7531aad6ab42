"""Stores the reports of many runs together, and does little for an edge that a run only shows again.

Each claim is compared with the stored one while its job is locked. Nothing is remembered between calls, so no change to
the catalog, the code or a decision has to be announced here.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from lineage.analysis.report import Json, Report
from lineage.models import Accounts, Analysis, Claim, Dataset, Gap, Job, Origin, Relationship, Revision, Status
from lineage.models.base import update_each
from lineage.models.datasets import node_of
from lineage.store.chunks import chunks
from lineage.store.claims import Identity, claim_of, identity_of
from lineage.store.datasets import add_new_columns, save_accesses
from lineage.store.drafts import draft_accesses, ends_of, grouped_edges, written_by
from lineage.store.gap_matching import GapMatcher
from lineage.store.gaps import close_answered, rate_coverage, replace_gaps
from lineage.store.identity import Names, node_id
from lineage.store.locks import lock_jobs
from lineage.store.recording import add_claims

Draft = tuple[Relationship, Claim]
_COMPARED = (
    *("analysis_id", "closes_id", "unseen", "kind", "via", "field_links"),
    *("fingerprint", "confidence", "reasons", "transformation"),
)


class RunReport(NamedTuple):
    job: Job
    report: Report
    names: Names
    """All its datasets are stored."""
    producer: str
    seen_at: datetime


class _Stored(NamedTuple):
    """A producer's claim on a live edge."""

    pk: int
    seen_at: datetime
    evidence: list[Json]
    compared: Sequence[Any]
    revision: int
    all_evidence: list[Json]


def record_runs(runs: Sequence[RunReport], scope: Accounts) -> None:
    """Has the effect of `record` for each of them, in short transactions. No two may be of the same job."""
    add_new_columns([(run.names[end], end.column or "") for run in runs for end in set(ends_of(run.report))], scope)
    save_accesses(
        access
        for run in runs
        for access in draft_accesses(run.report, run.names, job=run.job, origin=Origin.RUNTIME, key=run.producer)
    )
    analyses = _save_analyses(runs)
    with_gaps = {run.job.pk for run in runs if run.report.gaps}
    with_gaps.update(Gap.objects.filter(job__among=analyses, ended_at=None).values_list("job", flat=True))
    drafts = [draft for run in runs for draft in _drafts(run, analyses[run.job.pk], run.job.pk in with_gaps)]
    changed: dict[int, list[Draft]] = defaultdict(list)
    for chunk in chunks(drafts):
        for draft, claim in _renew(chunk):
            changed[draft.job_id].append((draft, claim))
    for run in runs:
        add_claims(run.job, changed[run.job.pk])
    if with_gaps:
        with transaction.atomic():
            lock_jobs(list(with_gaps))
            close_answered(with_gaps, timezone.now())
            rate_coverage(with_gaps)


def _drafts(run: RunReport, analysis: Analysis, has_gaps: bool) -> Iterator[Draft]:
    job, report, names, producer, seen_at = run
    if has_gaps:
        with transaction.atomic():
            lock_jobs([job.pk])
            replace_gaps(analysis, report.gaps, names, {node_id(names[end]) for end in written_by(report)})
    gaps = GapMatcher(analysis) if has_gaps else None
    fields = {"origin": Origin.RUNTIME, "key": producer, "analysis_id": analysis.pk, "seen_at": seen_at}
    for draft, edges in grouped_edges(report, names).values():
        draft.job_id, closes = job.pk, gaps and gaps.gap_of(draft)
        yield draft, claim_of(edges, closes_id=closes and closes.pk, **fields)


@transaction.atomic
def _save_analyses(runs: Sequence[RunReport]) -> dict[int, Analysis]:
    """All the reports of a producer on a job share one row."""
    lock_jobs(ids := [run.job.pk for run in runs])
    current = Analysis.objects.filter(job__among=ids, origin=Origin.RUNTIME, current=True)
    stored, now = {(job, key): pk for job, key, pk in current.values_list("job", "key", "pk")}, timezone.now()
    rows = [
        Analysis(pk=stored.get((job.pk, key)), job=job, origin=Origin.RUNTIME, key=key, created_at=now)
        for job, _, _, key, _ in runs
    ]
    Analysis.objects.filter(pk__among=[row.pk for row in rows if row.pk]).update(created_at=now)
    for new in (row for row in rows if not row.pk):
        new.save()
    return {row.job_id: row for row in rows}


@transaction.atomic
def _renew(drafts: Sequence[Draft]) -> list[Draft]:
    """Gives the claims that are otherwise unchanged their new time and evidence, and returns the others."""
    jobs = {job.pk: job for job in lock_jobs(list({draft.job_id for draft, _ in drafts}))}
    stored, changed, claims, revisions = _stored_claims(drafts), [], [], []
    for draft, claim in drafts:
        old, code_changed_at = stored.get((draft.job_id, identity_of(draft))), jobs[draft.job_id].code_changed_at
        if (
            old
            and old.compared == [getattr(claim, name) for name in _COMPARED]
            and (code_changed_at or old.seen_at) <= old.seen_at <= claim.seen_at
            and (evidence := _replaced(old.all_evidence, old.evidence, claim.evidence))
        ):
            claims.append((old.pk, claim.seen_at, claim.evidence))
            revisions.append((old.revision, evidence))
        else:
            changed.append((draft, claim))
    update_each(Claim, ["seen_at", "evidence"], claims)
    update_each(Revision, ["evidence"], revisions)
    return changed


def _stored_claims(drafts: Sequence[Draft]) -> dict[tuple[int, Identity], _Stored | None]:
    """By job and identity. An edge that a merge has given two rows has none: `add_claims` chooses between them."""
    producers = {draft.job_id: claim.key for draft, claim in drafts}
    targets = {node_id(draft.target) for draft, _ in drafts}
    targets.update(Dataset.objects.filter(merged_into__among=list(targets)).values_list("pk", flat=True))
    edges = Relationship.objects.filter(job__among=producers, target__among=targets)
    identities = edges.values_list(
        "pk", "job", node_of("source"), "source_column", node_of("target"), "target_column", "category"
    )
    wanted = {(draft.job_id, identity_of(draft)) for draft, _ in drafts}
    rows = defaultdict(list)
    for pk, job, *identity in identities:
        rows[job, Identity(*identity)].append(pk)
    single = {ids[0]: edge for edge, ids in rows.items() if len(ids) == 1 and edge in wanted}
    claims = Claim.objects.filter(relationship__among=single, origin=Origin.RUNTIME, key__in={*producers.values()})
    found = claims.exclude(relationship__status=Status.RETIRED).values_list(
        *("relationship", "key", "pk", "seen_at", "evidence"),
        *("relationship__revision", "relationship__revision__evidence", *_COMPARED),
    )
    return {
        single[edge]: _Stored(pk, seen_at, evidence, compared, revision, all_evidence)
        for edge, key, pk, seen_at, evidence, revision, all_evidence, *compared in (found if single else ())
        if key == producers[single[edge][0]]
    }


def _replaced(items: list[Json], old: list[Json], new: list[Json]) -> list[Json] | None:
    """A run gives one item of evidence, which its revision lists among those of the other claims."""
    if len(old) != 1 or items.count(old[0]) != 1:
        return None
    at = items.index(old[0])
    return [*items[:at], *new, *items[at + 1 :]]
