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

_DETAILS = ("analysis", "code", "subject", "reason", "evidence")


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
    gaps = JobGaps([analysis.job_id])
    rows = gaps.replace(analysis, reported, names, written, answers)
    gaps.save()
    return rows


class JobGaps:
    """Some locked jobs' gaps, which are read once and written once however many reporters replace theirs."""

    def __init__(self, jobs: Collection[int]) -> None:
        # Gaps are known by their place in this list, since a new one has no id until it is saved.
        self._gaps: list[Gap] = []
        self._by_reporter: dict[Hashable, set[int]] = defaultdict(set)
        self._by_identity: dict[Hashable, set[int]] = defaultdict(set)
        self._edited: set[int] = set()
        self._with_new_cause: set[int] = set()
        self._moving_tags: set[int] = set()
        """The jobs through which tags may now flow differently."""
        stored = Gap.objects.filter(job__among=jobs, ended_at=None).select_related("target", "analysis")
        for gap in stored.defer("analysis__lookups").order_by("pk"):
            self._add(gap)

    def replace(
        self,
        analysis: Analysis,
        reported: Iterable[report.Gap],
        names: Names,
        written: Collection[int],
        answers: Mapping[str, int],
    ) -> list[Gap]:
        """Is called once for each reporter."""
        gaps, reporter = self._gaps, [analysis.origin, analysis.key]
        own = reported_before = self._by_reporter[analysis.job_id, analysis.origin, analysis.key]
        if rules_of(analysis.origin).cumulative:  # one step of a run says nothing of the nodes that it has not written
            own = {at for at in own if _place(gaps[at])[0] in written}
        # Two names of one dataset may each have been given the same gap.
        rows = (_draft(gap, analysis, names) for gap in reported)
        drafts = [*{(_identity(row), row.reason): row for row in rows}.values()]
        similar = own.union(*(self._by_identity[identity] for identity in {*map(_identity, drafts)}))
        current = sorted(similar, key=lambda at: (at not in reported_before, at))
        # A root cause may name a variable. The edge that closed the gap should outlive a change of that name.
        pairs = pair(
            [_keys(gaps[at], by_cause=at in own) for at in current], [_keys(one, by_cause=True) for one in drafts]
        )
        places = [
            self._continue(current[pairs[new]], draft, current[pairs[new]] in reported_before)
            if new in pairs
            else self._add(draft)
            for new, draft in enumerate(drafts)
        ]
        # A failed analysis leaves the earlier edges standing, so what was not known of them is still not known.
        withdrawn = [at for at in own.difference(places) if gaps[at].analysis.failed or not analysis.failed]
        for at in withdrawn:
            gaps[at].reporters = [other for other in gaps[at].reporters if other != reporter]
            if not gaps[at].reporters:
                gaps[at].ended_at = analysis.created_at
                self._moving_tags.add(analysis.job_id)
                gaps[at].answered_by_id = answers.get(gaps[at].root_cause)
                self._by_identity[_identity(gaps[at])].discard(at)
        self._edited.update(places, withdrawn)
        return [gaps[at] for at in places]

    def save(self) -> None:
        edited = [self._gaps[at] for at in sorted(self._edited)]
        opened = [gap for gap in edited if gap.pk is None]
        if self._with_new_cause:  # a gap was accepted for its cause, and one with another cause has not been looked at
            GapAcceptance.objects.filter(gap__among=self._with_new_cause).delete()
        invalidate_tags(self._moving_tags.union(gap.job_id for gap in opened))
        overwrite(Gap, edited, ["reporters", "ended_at", "answered_by", "sources", *_DETAILS])
        if opened:
            _inherit_answers(opened)

    def _add(self, gap: Gap) -> int:
        at = len(self._gaps)
        self._gaps.append(gap)
        self._by_identity[_identity(gap)].add(at)
        for reporter in gap.reporters if gap.pk else ():
            self._by_reporter[gap.job_id, *reporter].add(at)
        return at

    def _continue(self, at: int, draft: Gap, is_own: bool) -> int:
        gap = self._gaps[at]
        if gap.root_cause != draft.root_cause:
            self._with_new_cause.add(gap.pk)
            self._by_identity[_identity(gap)].discard(at)
            self._by_identity[_identity(draft)].add(at)
        if not is_own:
            gap.reporters += draft.reporters
        # Each argument set may bring other data to it.
        sources = _united(gap.sources, draft.sources) if len(gap.reporters) > 1 else draft.sources
        if sources != gap.sources:
            self._moving_tags.add(gap.job_id)
        gap.sources = sources
        for name in _DETAILS:
            setattr(gap, name, getattr(draft, name))
        return at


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
    gaps, withdrawn = list(job.gaps.filter(ended_at=None)), {*map(tuple, reporters)}
    for gap in gaps:
        gap.reporters = [reporter for reporter in gap.reporters if tuple(reporter) not in withdrawn]
        gap.ended_at = None if gap.reporters else now
    overwrite(Gap, gaps, ["reporters", "ended_at"])
    invalidate_tags({gap.job_id for gap in gaps if gap.ended_at})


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


def _inherit_answers(opened: list[Gap]) -> None:
    """A gap that comes back, as with a job that does, is still answered by the edge that a person gave for it."""
    returning = {(gap.job_id, _place(gap), gap.cause): gap for gap in opened}
    lasting = origins_where(lambda rules: rules.outlives_job)
    jobs = {gap.job_id for gap in opened}
    answers = Claim.objects.filter(closes__job__among=jobs, closes__ended_at__isnull=False, origin__in=lasting)
    for claim in answers.select_related("closes__target"):
        if claim.closes and (gap := returning.get((claim.closes.job_id, _place(claim.closes), claim.closes.cause))):
            Claim.objects.filter(pk=claim.pk).update(closes=gap)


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


def _identity(gap: Gap) -> Hashable:
    return gap.job_id, _place(gap), gap.root_cause


def _keys(gap: Gap, by_cause: bool) -> tuple[Hashable, ...]:
    identity = _identity(gap)
    # The quoted code tells apart the gaps of one target that have the same root cause.
    quoted = tuple(item.get("snippet") for item in gap.evidence)
    return (identity, quoted), identity, (_place(gap), gap.cause) if by_cause else None
