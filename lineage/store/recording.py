"""Stores a report of any origin as claims, gaps and proposed edges. Every report enters the store here.

A reporter is an origin with a key, such as one argument set or one producer. A report affects only its own reporter's
claims. The origin's rules say which of two ways it is written:

- A complete report replaces the previous one in a single transaction.
- A cumulative report, such as a run's, is as large as its sender chooses, so it is written in short transactions.
  Each can be repeated and none removes anything, so nothing has to be undone if the process is killed.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from lineage.analysis.report import Report
from lineage.models import (
    IMPORTED,
    Accounts,
    Analysis,
    Claim,
    Dataset,
    Gap,
    Job,
    Origin,
    Relationship,
    Status,
    rules_of,
)
from lineage.signals import proposed
from lineage.store.analyses import earlier_analyses, has_new_analyser, save_analyses
from lineage.store.chunks import chunks
from lineage.store.claims import Identity, identity_of, relationships_like, save_claims
from lineage.store.datasets import add_endpoints, name_resources, save_accesses
from lineage.store.drafts import draft_accesses, draft_claims, ends_of, written_by
from lineage.store.drift import flag_lost_writes, writes_of
from lineage.store.gaps import JobGaps, replace_gaps
from lineage.store.identity import Names, node_id
from lineage.store.locks import lock_jobs
from lineage.store.provenance import Entry, Provenance
from lineage.store.purged_files import without_purged_files
from lineage.store.revisions import refresh_edges, refresh_job
from lineage.store.takeover import imported_claims, take_over
from lineage.store.withdrawing import Reported, withdraw_unreported

Claimed = dict[Identity, int]
"""The id of each relationship that a report claims."""


@dataclass(slots=True)
class Recorded:
    """What recording changed. Relationships are given by their ids."""

    analyses: list[Analysis] = field(default_factory=list)
    proposed: list[int] = field(default_factory=list)
    retired: list[int] = field(default_factory=list)
    claimed: Claimed = field(default_factory=dict)

    @property
    def analysis(self) -> Analysis:
        return self.analyses[0]


def record(
    job: Job,
    report: Report,
    provenance: Provenance | None = None,
    *,
    origin: str = Origin.STATIC,
    key: str = "",
    seen_at: datetime | None = None,
    closes: Gap | None = None,
    scope: Accounts = None,
    rematched: bool = False,
) -> Recorded:
    """Stores what one reporter says of the job.

    `seen_at` is when a run took place, `closes` is the gap that the report answers, and `scope` is the sender's.
    `rematched` marks an earlier run whose names have been matched again. Its evidence replaces that of later runs too,
    and the caller must `propose` its edges afterwards.
    """
    entry = _without_purged(Entry(report, key, provenance or Provenance()))
    if not rules_of(origin).cumulative:
        return _replace(job, origin, [entry], seen_at, closes, scope)
    names = add_endpoints(job, set(ends_of(report)), report.outputs, scope)
    _save_accesses(job, origin, [entry], names)
    with transaction.atomic():
        lock_jobs([job.pk])
        earlier, now = earlier_analyses(job, origin, [entry]), timezone.now()
        [analysis] = save_analyses(job, origin, [entry], earlier, now)
        replace_gaps(analysis, entry.report.gaps, names, _written(entry, names))
    claims = draft_claims(analysis, entry.report, names, seen_at or now, closes)
    return replace(add_claims(job, claims, rematched), analyses=[analysis])


def record_all(job: Job, entries: Sequence[Entry], origin: str = Origin.STATIC) -> Recorded:
    """Records the analyses of several argument sets together. Its cost hardly depends on the job's other sets."""
    return _replace(job, origin, [*map(_without_purged, entries)], None, None, None)


def _replace(
    job: Job, origin: str, entries: Sequence[Entry], seen_at: datetime | None, closes: Gap | None, scope: Accounts
) -> Recorded:
    ends = {end for entry in entries for end in ends_of(entry.report)}
    add_endpoints(job, ends, (output for entry in entries for output in entry.report.outputs), scope)
    defines = rules_of(origin).reads_definition
    was_imported = defines and not any(entry.key.startswith(IMPORTED) for entry in entries) and take_over(job, entries)
    with transaction.atomic():
        [job], now = lock_jobs([job.pk]), timezone.now()
        names = Names.of(ends, job.account, job.region, job)  # under the lock, which a merge waits for
        # A job that was never analysed may still have taken over the analyses of another.
        is_first = defines and not (job.analysed_at or was_imported or job.analyses.exists())
        was_deleted = bool(job.deleted_at)
        earlier = [] if is_first else earlier_analyses(job, origin, entries)
        # A new reporter only adds writes.
        written_before = writes_of(job) if defines and earlier and not was_imported else {}
        if not is_first:
            keys = [entry.key for entry in entries if not entry.report.failed]
            job.accesses.filter(origin=origin, key__among=keys, current=True).update(current=False)
        name_resources(job, (resource for entry in entries for resource in entry.report.resources), names)
        _save_accesses(job, origin, entries, names)
        analyses = save_analyses(job, origin, entries, earlier, now)
        claims, reported = _save_gaps_and_draft(job, zip(analyses, entries, strict=True), names, seen_at or now, closes)
        claimed, new = save_claims(job, claims, now)
        if was_imported:  # its other claims wait for the job's other argument sets
            imported_claims(job).filter(relationship__among=claimed.values()).delete()
        touched = {*claimed.values(), *(() if is_first else withdraw_unreported(job, origin, reported))}
        changes = refresh_job(job, now, None if was_imported or was_deleted else touched, new)
        if defines:  # a new analyser may name or read the same code differently, which is no change to the job
            upgraded = has_new_analyser(entries, earlier) and job.code_changed_at != now
            flag_lost_writes(job, {} if upgraded else written_before, changes.retired, now)
    return Recorded(analyses, changes.proposed, changes.retired, claimed)


def _save_gaps_and_draft(
    job: Job, analyses: Iterable[tuple[Analysis, Entry]], names: Names, seen_at: datetime, closes: Gap | None
) -> tuple[list[tuple[Relationship, Claim]], list[Reported]]:
    """Returns the unsaved claims of all the analyses, and what each has reported."""
    job_gaps, saved = JobGaps(job), []
    for analysis, entry in analyses:
        written = _written(entry, names)
        gaps = job_gaps.replace(analysis, entry.report.gaps, names, written, entry.provenance.answers)
        saved.append((analysis, entry, gaps, written))
    job_gaps.save()  # first, since a claim may close one of them
    claims, reported = [], []
    for analysis, entry, gaps, written in saved:
        claims += (own := draft_claims(analysis, entry.report, names, seen_at, closes))
        reported.append(Reported(analysis, {identity_of(draft) for draft, _ in own}, gaps, written))
    return claims, reported


def add_claims(job: Job, claims: Sequence[tuple[Relationship, Claim]], rematched: bool = False) -> Recorded:
    """Adds one reporter's claims in short transactions. Table edges go first, so no column edge is left without one."""
    recorded = Recorded()
    for chunk in chunks(sorted(claims, key=lambda one: (one[0].target_column, one[0].target_id))):
        with transaction.atomic():
            [locked], now = lock_jobs([job.pk]), timezone.now()
            refresh_ends([draft for draft, _ in chunk])  # under the lock, which a merge waits for
            due = {identity_of(draft): (draft, claim) for draft, claim in chunk}
            for later in () if rematched else _seen_later(locked, chunk):  # runs may be reported out of order
                due.pop(identity_of(later), None)
            claimed, created = save_claims(locked, list(due.values()), now)
            new = refresh_edges(locked, now, list(claimed.values()), created).proposed
            if new and not rematched:
                proposed.send(Relationship, job=locked, relationships=new)
        recorded.proposed += new
        recorded.claimed |= claimed
    return recorded


def propose(job: Job, relationships: Collection[int]) -> None:
    """Asks the policies to judge those of the relationships that are pending."""
    pending = Relationship.objects.filter(pk__among=relationships, status=Status.PENDING).values_list("pk", flat=True)
    for chunk in chunks(pending):
        with transaction.atomic():
            proposed.send(Relationship, job=job, relationships=chunk)


def _without_purged(entry: Entry) -> Entry:
    report, provenance = without_purged_files(entry.report, entry.provenance)
    return Entry(report, entry.key, provenance)


def _save_accesses(job: Job, origin: str, entries: Sequence[Entry], names: Names) -> None:
    fields = {"job": job, "origin": origin, "current": not rules_of(origin).speculative}
    for failed in (False, True):
        reports = ((report, key) for report, key, _ in entries if report.failed == failed)
        accesses = (one for report, key in reports for one in draft_accesses(report, names, **fields, key=key))
        save_accesses(accesses, keep_details=failed)


def _written(entry: Entry, names: Names) -> set[int]:
    return {node_id(names[end]) for end in written_by(entry.report)}


def refresh_ends(drafts: list[Relationship]) -> None:
    ends = Dataset.objects.filter(pk__among={end for draft in drafts for end in (draft.source_id, draft.target_id)})
    found = {dataset.pk: dataset for dataset in ends.only("merged_into")}
    for draft in drafts:
        draft.source, draft.target = found[draft.source_id], found[draft.target_id]


def _seen_later(job: Job, claims: Sequence[tuple[Relationship, Claim]]) -> list[Relationship]:
    _, claim = claims[0]
    known = {one.pk: one for one in relationships_like(job, (draft for draft, _ in claims))}
    later = Claim.objects.filter(
        relationship__among=known, origin=claim.origin, key=claim.key, seen_at__gt=claim.seen_at
    )
    return [known[pk] for pk in later.values_list("relationship", flat=True)] if known else []
