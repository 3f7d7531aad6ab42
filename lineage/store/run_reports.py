"""Stores the reports of many jobs' runs together. The statements are few unless a run changes an edge or has gaps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from lineage.analysis.report import Report
from lineage.models import Accounts, Analysis, Gap, Job, Origin
from lineage.store.analyses import earlier_analyses, save_analyses
from lineage.store.chunks import chunks
from lineage.store.claims import Draft, claim_of
from lineage.store.datasets import add_new_columns, save_accesses
from lineage.store.drafts import draft_accesses, ends_of, grouped_edges, written_by
from lineage.store.gap_matching import GapMatcher
from lineage.store.gaps import close_answered, rate_coverage, replace_gaps
from lineage.store.identity import Names, node_id
from lineage.store.locks import lock_jobs
from lineage.store.provenance import Entry
from lineage.store.recording import add_claims
from lineage.store.run_claims import save_plain_claims


class RunReport(NamedTuple):
    job: Job
    report: Report
    names: Names
    """All its datasets are stored."""
    producer: str
    seen_at: datetime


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
        for draft, claim in save_plain_claims(chunk, changed.keys()):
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
    fields: dict[str, Any] = {"origin": Origin.RUNTIME, "key": producer, "analysis_id": analysis.pk, "seen_at": seen_at}
    # Table edges go first, so that no column edge is left without one.
    groups = grouped_edges(report, names).values()
    for draft, edges in sorted(groups, key=lambda one: (one[0].target_column, one[0].target_id)):
        draft.job_id, closes = job.pk, gaps and gaps.gap_of(draft)
        yield draft, claim_of(edges, closes_id=closes and closes.pk, **fields)


@transaction.atomic
def _save_analyses(runs: Sequence[RunReport]) -> dict[int, Analysis]:
    lock_jobs([run.job.pk for run in runs])
    entries = {run.job: [Entry(run.report, run.producer)] for run in runs}
    saved = save_analyses(entries, Origin.RUNTIME, earlier_analyses(entries, Origin.RUNTIME), timezone.now())
    return {analysis.job_id: analysis for analysis, _ in saved}
