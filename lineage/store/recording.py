"""The one way in: a report of any origin becomes claims, gaps and proposals."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from lineage.analysis import sandbox
from lineage.analysis.report import Edge, Endpoint, Json, Report
from lineage.models import Access, Analysis, Category, Claim, Dataset, Gap, Job, Origin, Relationship
from lineage.models.base import overwrite
from lineage.signals import proposed
from lineage.store.answers import Answers
from lineage.store.arguments import kept_arguments
from lineage.store.claims import Identity, Settled, claim_of, identity_of, settle, upsert_claims
from lineage.store.digests import keyed_digests
from lineage.store.files import attach_files, code_of
from lineage.store.gaps import close_answered, rate_coverage, replace_gaps, withdraw_gaps
from lineage.store.identity import Names, add_columns, node_id
from lineage.store.locks import lock_jobs, naming
from lineage.store.merges import place_paths
from lineage.store.purged_files import without_purged_files
from lineage.store.text import clipped, column_name, storable


@dataclass(frozen=True, slots=True)
class Recorded:
    analyses: list[Analysis]
    proposed: list[int]
    retired: list[int]
    claimed: list[int]

    @property
    def analysis(self) -> Analysis:
        return self.analyses[0]


@dataclass(frozen=True, slots=True)
class Entry:
    """One reporter's analysis, and what it was made with."""

    analysis: sandbox.Analysis
    key: str = ""
    arguments: Mapping[str, str] = field(default_factory=dict)
    """The real values. Only those that the analysis keeps are stored."""
    digests: Mapping[str, str] = field(default_factory=dict)
    """They replace the arguments' own, as for a run's date or a value that the caller does not have."""
    inputs: Json = field(default_factory=dict)


def record(
    job: Job,
    analysis: sandbox.Analysis,
    *,
    key: str = "",
    arguments: Mapping[str, str] | None = None,
    inputs: Json | None = None,
    origin: str = Origin.STATIC,
    seen_at: datetime | None = None,
    closes: Gap | None = None,
) -> Recorded:
    """Replaces what one reporter, named by `origin` and `key`, says of the job.

    `seen_at` is when a run took place, and `closes` the gap that the report answers.
    """
    entry = Entry(analysis, key, arguments or {}, inputs=inputs or {})
    return record_all(job, [entry], origin=origin, seen_at=seen_at, closes=closes)


def record_all(
    job: Job,
    entries: Sequence[Entry],
    *,
    origin: str = Origin.STATIC,
    seen_at: datetime | None = None,
    closes: Gap | None = None,
) -> Recorded:
    """`record` for several keys. The job's relationships are settled once, which costs as much as it has of them."""
    entries = [replace(entry, analysis=without_purged_files(entry.analysis)) for entry in entries]
    reports = [entry.analysis.report for entry in entries]
    ends = {end for report in reports for end in ends_of(report)}
    _add_datasets(job, reports, ends)
    with transaction.atomic():
        [job] = lock_jobs([job.pk])
        names = Names.of(ends, job.account, job.region, job)  # under the lock, which a merge waits for
        now = timezone.now()
        made = []
        for entry, report in zip(entries, reports, strict=True):
            row = _replace_analysis(job, origin, entry, now)
            _replace_accesses(row, report, names)
            attach_files(row, entry.analysis)
            if origin == Origin.STATIC:
                _note_analysed(job, row)
            written = {node_id(names[end]) for end in written_by(report)}
            gaps = replace_gaps(row, report.gaps, names, written)
            made.append((row, _claims(row, report, names, seen_at or now, closes), gaps, written))
        upsert_claims(job, claims := [claim for _, own, _, _ in made for claim in own], now)
        if origin != Origin.RUNTIME:  # a run that did not take an edge disproves nothing
            for row, own, gaps, written in made:
                _withdraw_unreported(row, {identity_of(draft) for draft, _ in own}, gaps, written)
        settled = _conclude(job, now)
    rows = [row for row, _, _, _ in made]
    return Recorded(rows, settled.proposed, settled.retired, [claim.relationship.pk for _, claim in claims])


def keep_argument_sets(job: Job, keys: Collection[str]) -> list[int]:
    """Withdraws what the job's other argument sets said, and returns the relationships that this retires."""
    current = job.analyses.filter(origin=Origin.STATIC, current=True)
    if not current.exclude(key__among=keys).exists():
        return []
    with transaction.atomic():
        [job] = lock_jobs([job.pk])
        if current.filter(key__among=keys, failed=True).exists():
            return []
        now = timezone.now()
        _withdraw(job, Q(origin=Origin.STATIC) & ~Q(key__among=keys), now)
        return _conclude(job, now).retired


def retire_job(job: Job) -> list[int]:
    """The job is gone. Its decisions, and the edges that people added, are kept in case it comes back."""
    with transaction.atomic():
        [job] = lock_jobs([job.pk])
        now = timezone.now()
        job.deleted_at = job.deleted_at or now
        job.save(update_fields=["deleted_at"])
        _withdraw(job, ~Q(origin=Origin.MANUAL), now)
        return _conclude(job, now).retired


def ends_of(report: Report) -> Iterator[Endpoint]:
    yield from read_by(report)
    yield from written_by(report)
    for edge in report.edges:
        yield from (edge.source, edge.target)
    for gap in report.gaps:
        yield from filter(None, (gap.target, *gap.sources))
    for output in report.outputs:
        for name, _ in output.columns:
            yield Endpoint(output.dataset.dataset, name, output.dataset.account, output.dataset.region)


def draft_of(edge: Edge, names: Names) -> Relationship:
    return Relationship(
        source=names[edge.source],
        source_column=column_name(edge.source.column),
        target=names[edge.target],
        target_column=column_name(edge.target.column),
        category=Category.of(edge.kind).value,
    )


def read_by(report: Report) -> list[Endpoint]:
    sources = [edge.source for edge in report.edges] + [source for gap in report.gaps for source in gap.sources]
    return _placed(report.reads, sources)


def written_by(report: Report) -> list[Endpoint]:
    targets = [edge.target for edge in report.edges] + [output.dataset for output in report.outputs]
    return _placed(report.writes, targets + [gap.target for gap in report.gaps if gap.target])


def _placed(listed: Collection[str], ends: list[Endpoint]) -> list[Endpoint]:
    """The lists of a report hold short names. Only its ends say where one lies in another account."""
    placed = {(end.dataset, end.account, end.region): None for end in ends}
    named = {name for name, _, _ in placed}
    others = [Endpoint(name) for name in listed if name not in named]
    return [*(Endpoint(name, None, account, region) for name, account, region in placed), *others]


def _add_datasets(job: Job, reports: Sequence[Report], ends: set[Endpoint]) -> None:
    """In a transaction of its own, which other workers wait for, and so a short one."""
    with naming():
        names = Names.of(ends, job.account, job.region, job)
        added = Dataset.objects.bulk_create(names.unsaved(), batch_size=2000)
        moved: list[str] = []
        for output in (output for report in reports for output in report.outputs):
            table, location = names[output.dataset], clipped(output.location or "")
            if location and table.kind == Dataset.Kind.TABLE and not table.catalogued and table.location != location:
                moved += (table.location, location)
                Dataset.objects.filter(pk=table.pk).update(location=location)
        place_paths([dataset for dataset in added if dataset.kind == Dataset.Kind.PATH], under=moved)
        add_columns((names[end].pk, column_name(end.column)) for end in ends)


def _replace_analysis(job: Job, origin: str, entry: Entry, now: datetime) -> Analysis:
    analysis, reporter = entry.analysis, {"job": job, "origin": origin, "key": entry.key}
    previous = Analysis.objects.filter(**reporter, current=True)
    # A producer reports every run, and its reports have no files to keep: they all share one row.
    shared = previous.values_list("pk", flat=True).first() if origin == Origin.RUNTIME else None
    previous.update(current=False)
    row = Analysis(
        pk=shared,
        **reporter,
        arguments=storable(kept_arguments(job, analysis, entry.arguments)),
        digests=storable(keyed_digests(entry.arguments) | dict(entry.digests)),
        inputs=storable(entry.inputs),
        lookups=storable([(lookup.method, lookup.arguments, lookup.digest) for lookup in analysis.lookups]),
        failed=analysis.report.failed,
        removals=storable([*map(str, analysis.report.removals)]),
        created_at=now,
    )
    row.save()
    return row


def _note_analysed(job: Job, analysis: Analysis) -> None:
    earlier = job.analyses.filter(origin=Origin.STATIC, key=analysis.key, failed=False, pk__lt=analysis.pk)
    if not analysis.failed and (previous := earlier.order_by("pk").last()) and _is_edited(previous, analysis):
        job.code_changed_at = analysis.created_at
    job.analysed_at, job.deleted_at = analysis.created_at, None
    job.save(update_fields=["analysed_at", "code_changed_at", "deleted_at"])


def _is_edited(previous: Analysis, analysis: Analysis) -> bool:
    before, after = code_of(previous), code_of(analysis)
    if previous.inputs.get("analyser") != analysis.inputs.get("analyser") and (both := before.keys() & after.keys()):
        # Another version of the analyser may read more of the same job's files, or fewer.
        replaced = before.keys() - both and after.keys() - both
        return bool(replaced) or any(before[uri] != after[uri] for uri in both)
    return before != after


def _replace_accesses(analysis: Analysis, report: Report, names: Names) -> None:
    reporter = {"job": analysis.job, "origin": analysis.origin, "key": analysis.key}
    accesses = {
        (names[end].pk, writes): Access(**reporter, dataset=names[end], writes=writes)
        for writes, ends in ((False, read_by(report)), (True, written_by(report)))
        for end in ends
    }
    for output in report.outputs:
        access = accesses[names[output.dataset].pk, True]
        access.columns, access.complete = storable(output.columns), output.complete
        access.absent = storable(output.absent)
        access.evidence = storable([item.to_json() for item in output.evidence])
    if not report.failed and analysis.origin != Origin.RUNTIME:
        Access.objects.filter(**reporter, current=True).update(current=False)
    Access.objects.bulk_create(
        accesses.values(),
        update_conflicts=True,
        unique_fields=["job", "origin", "key", "dataset", "writes"],
        update_fields=["current"] if report.failed else ["current", "columns", "complete", "absent", "evidence"],
    )


def _claims(
    analysis: Analysis, report: Report, names: Names, seen_at: datetime, closes: Gap | None
) -> list[tuple[Relationship, Claim]]:
    drafts: dict[Identity, Relationship] = {}
    edges = defaultdict(list)
    for edge in report.edges:
        draft = draft_of(edge, names)
        drafts.setdefault(identity := identity_of(draft), draft)
        edges[identity].append(edge)
    answers = Answers(analysis)
    later = _own_claims(analysis).filter(seen_at__gt=seen_at) if analysis.origin == Origin.RUNTIME else []
    for claim in later:  # runs may be reported out of order
        drafts.pop(identity_of(claim.relationship), None)
    fields: dict[str, Any] = {"origin": analysis.origin, "key": analysis.key, "analysis": analysis, "seen_at": seen_at}
    return [
        (draft, claim_of(edges[one], analysis.digests, closes=closes or answers.gap_of(draft), **fields))
        for one, draft in drafts.items()
    ]


def _own_claims(analysis: Analysis) -> QuerySet[Claim]:
    claims = Claim.objects.filter(relationship__job=analysis.job, origin=analysis.origin, key=analysis.key)
    return claims.select_related("relationship__source", "relationship__target")


def _withdraw_unreported(analysis: Analysis, repeated: set[Identity], gaps: list[Gap], written: set[int]) -> None:
    """Drops the reporter's earlier claims that this report could have repeated, and did not."""
    kept, withdrawn = [], []
    for claim in _own_claims(analysis).exclude(analysis=analysis):
        if identity_of(claim.relationship) not in repeated and _out_of_sight(claim, analysis, gaps, written):
            claim.unseen = True
            kept.append(claim)
        else:
            withdrawn.append(claim.pk)
    overwrite(Claim, kept, ["unseen"])
    Claim.objects.filter(pk__among=withdrawn).delete()


def _out_of_sight(claim: Claim, analysis: Analysis, gaps: list[Gap], written: set[int]) -> bool:
    """Whether an edge may still be there although the analysis does not report it."""
    relationship, changed_at = claim.relationship, analysis.job.code_changed_at
    hidden = relationship.source.missing_at or relationship.target.missing_at
    if analysis.failed or (hidden and (changed_at is None or changed_at <= claim.seen_at)):
        return True
    target = node_id(relationship.target)
    for gap in gaps:
        if gap.target and node_id(gap.target) == target:
            if gap.target_column in ("", relationship.target_column):
                return True
        # A gap without a known target may hide any write, but not an edge that was seen in spite of it.
        elif gap.opened_at > claim.seen_at and (
            gap.target is None or (gap.target.kind == Dataset.Kind.PLACEHOLDER and target not in written)
        ):
            return True
    return False


def _withdraw(job: Job, reporters: Q, now: datetime) -> None:
    analyses = job.analyses.filter(reporters, current=True)
    withdraw_gaps(job, [list(reporter) for reporter in analyses.values_list("origin", "key")], now)
    analyses.update(current=False)
    job.accesses.filter(reporters).update(current=False)
    Claim.objects.filter(reporters, relationship__job=job).delete()


def _conclude(job: Job, now: datetime) -> Settled:
    # The model speaks only where the analyser cannot, so its claim goes with the gap.
    Claim.objects.filter(relationship__job=job, origin=Origin.MODEL, closes__ended_at__isnull=False).delete()
    settled = settle(job, now)
    close_answered([job.pk], now)
    rate_coverage([job.pk])
    if settled.proposed:
        proposed.send(Relationship, job=job, relationships=settled.proposed)
    return settled
