"""Keeps a job's gaps from one analysis to the next, closes those that an edge answers, and rates its coverage."""

from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from datetime import datetime

from django.db.models import Case, Exists, OuterRef, Q, Value, When

from lineage.analysis import report
from lineage.models import Analysis, Claim, Gap, GapAcceptance, Job, Publication, origins_where, rules_of
from lineage.models.base import overwrite
from lineage.models.origins import GapsClosed
from lineage.models.relationships import end_json
from lineage.store.identity import Names, node_id
from lineage.store.summaries import invalidate_tags
from lineage.store.text import column_name, storable


def replace_gaps(
    analysis: Analysis,
    reported: Iterable[report.Gap],
    names: Names,
    written: Collection[int],
    answers: Mapping[str, int] = {},
) -> list[Gap]:
    """Makes these the reporter's gaps, and returns their rows. A gap that was there before keeps its row.

    `answers` give the hint that closes the gaps of a root cause.
    """
    job, reporter = analysis.job, [analysis.origin, analysis.key]
    current = list(job.gaps.filter(ended_at=None).select_related("target", "analysis").defer("analysis__lookups"))
    current.sort(key=lambda gap: reporter not in gap.reporters)
    own = {gap for gap in current if reporter in gap.reporters}
    if rules_of(analysis.origin).cumulative:  # one step of a run says nothing of the nodes that it has not written
        own = {gap for gap in own if _place(gap)[0] in written}
    # Two names of one dataset may each have been given the same gap.
    rows = (_draft(gap, analysis, names) for gap in reported)
    drafts = [*{(_place(row), row.root_cause, row.reason): row for row in rows}.values()]
    # A root cause may name a variable. The edge that closed the gap should outlive a change of that name.
    pairs = pair(
        [_keys(gap, by_cause=gap in own) for gap in current], [_keys(draft, by_cause=True) for draft in drafts]
    )
    for draft, old in ((drafts[new], current[old]) for new, old in pairs.items()):
        own.discard(old)
        draft.pk, draft.opened_at, draft.closed_at = old.pk, old.opened_at, old.closed_at
        draft.reporters = old.reporters if reporter in old.reporters else [*old.reporters, reporter]
        if draft.reporters != [reporter]:  # each argument set may bring other data to it
            draft.sources = _united(old.sources, draft.sources)
    # A gap was accepted for its cause, and one with another cause has not been looked at.
    if changed := [current[old].pk for new, old in pairs.items() if drafts[new].root_cause != current[old].root_cause]:
        GapAcceptance.objects.filter(gap__among=changed).delete()
    sources = {gap.pk: gap.sources for gap in current}
    if any(sources.get(draft.pk) != draft.sources for draft in drafts):
        invalidate_tags([job.pk])
    overwrite(Gap, drafts, ["analysis", "reporters", "code", "subject", "reason", "evidence", "sources"])
    _inherit_answers(job, [draft for draft in drafts if draft.opened_at == analysis.created_at])
    # A failed analysis leaves the earlier edges standing, so what was not known of them is still not known.
    _withdraw(
        [gap for gap in own if gap.analysis.failed or not analysis.failed], [reporter], analysis.created_at, answers
    )
    return drafts


def pair(old: Sequence[Sequence[Hashable]], new: Sequence[Sequence[Hashable]]) -> dict[int, int]:
    """Returns the index of the old gap that each new gap continues, if it continues one.

    Each gap is given as its keys, strictest first. Gaps with equal keys are paired in order, and None equals nothing.
    """
    pairs: dict[int, int] = {}
    for level in range(len(new[0]) if new else 0):
        taken, free = set(pairs.values()), defaultdict[Hashable, deque[int]](deque)
        for index, keys in enumerate(old):
            if index not in taken and keys[level] is not None:
                free[keys[level]].append(index)
        for index, keys in enumerate(new):
            if index not in pairs and free[keys[level]]:
                pairs[index] = free[keys[level]].popleft()
    return pairs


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
    returning = {(_place(gap), gap.cause): gap for gap in opened}
    lasting = origins_where(lambda rules: rules.outlives_job)
    answers = Claim.objects.filter(closes__job=job, closes__ended_at__isnull=False, origin__in=lasting)
    for claim in answers.select_related("closes__target") if returning else ():
        if claim.closes and (gap := returning.get((_place(claim.closes), claim.closes.cause))):
            Claim.objects.filter(pk=claim.pk).update(closes=gap)


def _withdraw(gaps: list[Gap], reporters: list[list[str]], now: datetime, answers: Mapping[str, int] = {}) -> None:
    for gap in gaps:
        gap.reporters = [reporter for reporter in gap.reporters if reporter not in reporters]
        gap.ended_at = None if gap.reporters else now
        gap.answered_by_id = None if gap.reporters else answers.get(gap.root_cause)
    overwrite(Gap, gaps, ["reporters", "ended_at", "answered_by"])
    invalidate_tags({gap.job_id for gap in gaps if gap.ended_at})


def _draft(gap: report.Gap, analysis: Analysis, names: Names) -> Gap:
    return Gap(
        job=analysis.job,
        analysis=analysis,
        reporters=[[analysis.origin, analysis.key]],
        target=names[gap.target] if gap.target else None,
        target_column=column_name(gap.target.column if gap.target else None),
        cause=gap.cause.value,
        code=gap.code.value,
        subject=storable(gap.subject),
        reason=storable(gap.reason),
        evidence=storable([item.to_json() for item in gap.evidence]),
        sources=[end_json(names[source].node, column_name(source.column), analysis.job) for source in gap.sources],
        opened_at=analysis.created_at,
    )


def _united(sources: list[report.Json], others: list[report.Json]) -> list[report.Json]:
    """An empty list stands for all that the job reads."""
    by_end = {(end["dataset_id"], end["column"]): end for end in (*sources, *others)}
    return list(by_end.values()) if sources and others else []


def _place(gap: Gap) -> tuple[int | None, str]:
    return node_id(gap.target) if gap.target else None, gap.target_column


def _keys(gap: Gap, by_cause: bool) -> tuple[Hashable, ...]:
    identity = _place(gap), gap.root_cause
    # The quoted code tells apart the gaps of one target that have the same root cause.
    quoted = tuple(item.get("snippet") for item in gap.evidence)
    return (identity, quoted), identity, (_place(gap), gap.cause) if by_cause else None
