"""Keeps a job's gaps from one analysis to the next, closes those that an edge answers, and rates its coverage."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from datetime import datetime

from django.db.models import Case, Exists, OuterRef, Q, Value, When

from lineage.analysis import report
from lineage.models import Analysis, Claim, Gap, Job, Publication, origins_where, rules_of
from lineage.models.base import overwrite
from lineage.models.origins import GapsClosed
from lineage.models.relationships import end_json
from lineage.store.identity import Names, node_id
from lineage.store.summaries import invalidate_tags
from lineage.store.text import column_name, storable


def replace_gaps(
    analysis: Analysis, reported: Iterable[report.Gap], names: Names, written: Collection[int]
) -> list[Gap]:
    """Makes these the reporter's gaps, and returns their rows. A gap that was there before keeps its row."""
    job, reporter = analysis.job, [analysis.origin, analysis.key]
    current = list(job.gaps.filter(ended_at=None).select_related("target", "analysis").defer("analysis__lookups"))
    drafts = {_identity(draft): draft for draft in (_draft(gap, analysis, names) for gap in reported)}
    same = {_identity(gap): gap for gap in current if _identity(gap) in drafts}
    left = [gap for gap in current if reporter in gap.reporters and same.get(_identity(gap)) is not gap]
    if rules_of(
        analysis.origin
    ).cumulative:  # one step of a run says something only about the nodes that it has written
        left = [gap for gap in left if _identity(gap)[0] in written]
    for identity, draft in drafts.items():
        old = same.get(identity)
        # A reason may hold a line number or a variable's name. The edge that closed the gap should outlive those.
        if old is None and (old := next((gap for gap in left if _identity(gap)[:-1] == identity[:-1]), None)):
            left.remove(old)
        if old:
            draft.pk, draft.opened_at, draft.closed_at = old.pk, old.opened_at, old.closed_at
            draft.reporters = old.reporters if reporter in old.reporters else [*old.reporters, reporter]
            if draft.reporters != [reporter]:  # each argument set may bring other data to it
                draft.sources = _united(old.sources, draft.sources)
    sources = {gap.pk: gap.sources for gap in current}
    if any(sources.get(draft.pk) != draft.sources for draft in drafts.values()):
        invalidate_tags([job.pk])
    overwrite(Gap, drafts.values(), ["analysis", "reporters", "reason", "evidence", "sources"])
    _inherit_answers(job, [draft for draft in drafts.values() if draft.opened_at == analysis.created_at])
    # A failed analysis leaves the earlier edges standing, so what was not known of them is still not known.
    _withdraw([gap for gap in left if gap.analysis.failed or not analysis.failed], [reporter], analysis.created_at)
    return list(drafts.values())


def withdraw_gaps(job: Job, reporters: list[list[str]], now: datetime) -> None:
    _withdraw(list(job.gaps.filter(ended_at=None)), reporters, now)


def close_answered(jobs: Collection[int], now: datetime) -> None:
    """A gap is closed for as long as an edge that answers it is published."""
    gaps = Gap.objects.filter(job__among=jobs, ended_at=None)
    if not gaps.exists():
        return
    published = Publication.objects.filter(relationship=OuterRef("relationship"), until=None)
    # One edge of the model's says nothing of a whole dataset's or job's other edges. A person may vouch for that.
    closing_any = origins_where(lambda rules: rules.closes is GapsClosed.ANY)
    answers = Claim.objects.filter(Q(origin__in=closing_any) | Q(closes__target_column__gt=""), closes=OuterRef("pk"))
    answered = Exists(answers.filter(Exists(published)))
    closed = gaps.filter(answered, closed_at=None).update(closed_at=now)
    reopened = gaps.filter(~answered, closed_at__isnull=False).update(closed_at=None)
    if closed or reopened:
        rate_coverage(jobs)
        invalidate_tags(jobs)


def rate_coverage(jobs: Collection[int]) -> None:
    defining = origins_where(lambda rules: rules.reads_definition)
    failed = Analysis.objects.filter(job=OuterRef("pk"), origin__in=defining, current=True, failed=True)
    Job.objects.filter(pk__among=jobs, analysed_at__isnull=False).update(
        coverage=Case(
            When(Exists(failed), then=Value(Job.Coverage.FAILED)),
            When(Exists(Gap.objects.open().filter(job=OuterRef("pk"))), then=Value(Job.Coverage.PARTIAL)),
            default=Value(Job.Coverage.COMPLETE),
        )
    )


def _inherit_answers(job: Job, opened: list[Gap]) -> None:
    """A gap that comes back, as with a job that does, is still answered by the edge that a person gave for it."""
    returning = {_identity(gap)[:-1]: gap for gap in opened}
    lasting = origins_where(lambda rules: rules.outlives_job)
    answers = Claim.objects.filter(closes__job=job, closes__ended_at__isnull=False, origin__in=lasting)
    for claim in answers.select_related("closes__target") if returning else ():
        if claim.closes and (gap := returning.get(_identity(claim.closes)[:-1])):
            Claim.objects.filter(pk=claim.pk).update(closes=gap)


def _withdraw(gaps: list[Gap], reporters: list[list[str]], now: datetime) -> None:
    for gap in gaps:
        gap.reporters = [reporter for reporter in gap.reporters if reporter not in reporters]
        gap.ended_at = None if gap.reporters else now
    overwrite(Gap, gaps, ["reporters", "ended_at"])
    invalidate_tags({gap.job_id for gap in gaps if gap.ended_at})


def _draft(gap: report.Gap, analysis: Analysis, names: Names) -> Gap:
    return Gap(
        job=analysis.job,
        analysis=analysis,
        reporters=[[analysis.origin, analysis.key]],
        target=names[gap.target] if gap.target else None,
        target_column=column_name(gap.target.column if gap.target else None),
        cause=gap.cause.value,
        reason=storable(gap.reason),
        evidence=storable([item.to_json() for item in gap.evidence]),
        sources=[end_json(names[source].node, column_name(source.column), analysis.job) for source in gap.sources],
        opened_at=analysis.created_at,
    )


def _united(sources: list[report.Json], others: list[report.Json]) -> list[report.Json]:
    """An empty list stands for all that the job reads."""
    by_end = {(end["dataset_id"], end["column"]): end for end in (*sources, *others)}
    return list(by_end.values()) if sources and others else []


def _identity(gap: Gap) -> tuple[int | None, str, str, str]:
    return node_id(gap.target) if gap.target else None, gap.target_column, gap.cause, gap.reason
