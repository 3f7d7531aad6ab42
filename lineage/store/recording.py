"""Stores a report of any origin as claims, gaps and proposed edges. Every report enters the store here.

A reporter is an origin with a key, such as one argument set or one producer. A report affects only its own reporter's
claims. The origin's rules say which of two ways it is written:

- A complete report replaces the previous one in a single transaction, which several jobs' reports may share.
- A cumulative report, such as a run's, is as large as its sender chooses, so it is written in short transactions.
  Each can be repeated and none removes anything, so nothing has to be undone if the process is killed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from lineage.analysis.report import Report
from lineage.models import (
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
from lineage.store.analyses import Entries, earlier_analyses, has_new_analyser, save_analyses
from lineage.store.chunks import chunks
from lineage.store.claims import Draft, Identity, claimed, identity_of, relationships_like, save_claims
from lineage.store.datasets import add_endpoints, name_resources, save_accesses
from lineage.store.drafts import draft_accesses, draft_claims, ends_of, written_by
from lineage.store.drift import flag_lost_writes, with_open_drift, writes_of
from lineage.store.gaps import JobGaps, replace_gaps
from lineage.store.identity import Names, node_id
from lineage.store.locks import lock_jobs
from lineage.store.provenance import Entry, Provenance
from lineage.store.purged_files import without_purged_files
from lineage.store.revisions import announce, recompute, refresh_jobs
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
        return _replace({job: [entry]}, origin, seen_at, closes, scope)[job]
    names = add_endpoints({job: set(ends_of(report))}, {job: report.outputs}, scope)
    _save_accesses({job: [entry]}, origin, names)
    with transaction.atomic():
        lock_jobs([job.pk])
        earlier, now = earlier_analyses({job: [entry]}, origin), timezone.now()
        [(analysis, _)] = save_analyses({job: [entry]}, origin, earlier, now)
        replace_gaps(analysis, entry.report.gaps, names[job], _written(entry, names[job]))
    claims = draft_claims(analysis, entry.report, names[job], seen_at or now, closes)
    return replace(add_claims(job, claims, rematched), analyses=[analysis])


def record_all(job: Job, entries: Sequence[Entry], origin: str = Origin.STATIC) -> Recorded:
    """Records the analyses of several argument sets together. Its cost hardly depends on the job's other sets."""
    return record_jobs({job: entries}, origin)[job]


def record_jobs(entries: Entries, origin: str = Origin.STATIC) -> dict[Job, Recorded]:
    """Records all these jobs' complete reports or none. New jobs take no more statements together than one does."""
    return _replace({job: [*map(_without_purged, own)] for job, own in entries.items()}, origin, None, None, None)


def _replace(
    entries: Entries, origin: str, seen_at: datetime | None, closes: Gap | None, scope: Accounts
) -> dict[Job, Recorded]:
    ends = {job: {end for entry in own for end in ends_of(entry.report)} for job, own in entries.items()}
    outputs = {job: [output for entry in own for output in entry.report.outputs] for job, own in entries.items()}
    add_endpoints(ends, outputs, scope)
    defines = rules_of(origin).reads_definition
    imported = take_over(entries) if defines else set()
    with transaction.atomic():
        jobs, now = lock_jobs([job.pk for job in entries]), timezone.now()
        entries = {job: entries[job] for job in jobs}
        names = Names.of_jobs({job: ends[job] for job in jobs})  # under the lock, which a merge waits for
        returning = {job for job in jobs if job.deleted_at}
        earlier = earlier_analyses(entries, origin)
        # A new reporter only adds writes.
        written_before = {job: writes_of(job) for job in jobs if defines and job.pk in earlier and job not in imported}
        # A job may have taken over the claims of another without their analyses.
        repeated = [job for job in jobs if job.pk in earlier or job in imported or job.analysed_at or not defines]
        for job in repeated:
            keys = [entry.key for entry in entries[job] if not entry.report.failed]
            job.accesses.filter(origin=origin, key__among=keys, current=True).update(current=False)
        for job, own in entries.items():
            name_resources(job, (resource for entry in own for resource in entry.report.resources), names[job])
        _save_accesses(entries, origin, names)
        analyses = save_analyses(entries, origin, earlier, now)
        claims, reported = _save_gaps_and_draft(analyses, names, seen_at or now, closes)
        new = save_claims([claim for job in jobs for claim in claims[job]], now)
        edges = {job: claimed(claims[job]) for job in jobs}
        touched = {pk for own in edges.values() for pk in own.values()}
        for job in imported:  # its other claims wait for the job's other argument sets
            imported_claims(job).filter(relationship__among=edges[job].values()).delete()
        for job in repeated:
            touched |= withdraw_unreported(job, origin, reported[job])
        for job in imported | returning:
            touched.update(job.relationships.values_list("pk", flat=True))
        changes = refresh_jobs(jobs, now, touched, new)
        for job in with_open_drift(jobs) | written_before.keys() if defines else ():
            # A new analyser may name or read the same code differently, which is no change to the job.
            upgraded = has_new_analyser(entries[job], earlier[job.pk]) and job.code_changed_at != now
            flag_lost_writes(job, {} if upgraded else written_before.get(job, {}), changes[job.pk].retired, now)
    return {
        job: Recorded(
            [one.analysis for one in reported[job]], changes[job.pk].proposed, changes[job.pk].retired, edges[job]
        )
        for job in jobs
    }


def _save_gaps_and_draft(
    analyses: Iterable[tuple[Analysis, Entry]], names: Mapping[Job, Names], seen_at: datetime, closes: Gap | None
) -> tuple[dict[Job, list[Draft]], dict[Job, list[Reported]]]:
    """Returns the unsaved claims of each job's analyses, and what each analysis has reported."""
    job_gaps, saved = JobGaps([job.pk for job in names]), []
    for analysis, entry in analyses:
        written = _written(entry, names[analysis.job])
        gaps = job_gaps.replace(analysis, entry.report.gaps, names[analysis.job], written, entry.provenance.answers)
        saved.append((analysis, entry, gaps, written))
    job_gaps.save()  # first, since a claim may close one of them
    claims, reported = defaultdict[Job, list[Draft]](list), defaultdict(list)
    for analysis, entry, gaps, written in saved:
        claims[analysis.job] += (own := draft_claims(analysis, entry.report, names[analysis.job], seen_at, closes))
        reported[analysis.job].append(Reported(analysis, {identity_of(draft) for draft, _ in own}, gaps, written))
    return claims, reported


def add_claims(job: Job, claims: Sequence[Draft], rematched: bool = False) -> Recorded:
    """Adds one reporter's claims in short transactions. Table edges go first, so no column edge is left without one."""
    recorded = Recorded()
    for chunk in chunks(sorted(claims, key=lambda one: (one[0].target_column, one[0].target_id))):
        for draft, _ in chunk:
            draft.job_id = job.pk
        with transaction.atomic():
            locked, now = lock_jobs([job.pk]), timezone.now()
            refresh_ends([draft for draft, _ in chunk])  # under the lock, which a merge waits for
            due = {identity_of(draft): (draft, claim) for draft, claim in chunk}
            for later in () if rematched else _seen_later(chunk):  # runs may be reported out of order
                due.pop(identity_of(later), None)
            created, edges = save_claims([*due.values()], now), claimed(due.values())
            changes = recompute(locked, now, edges.values(), created)
            announce(() if rematched else changes.values())
        recorded.proposed += changes[job.pk].proposed
        recorded.claimed |= edges
    return recorded


def propose(relationships: Collection[int]) -> None:
    """Asks the policies to judge those of the relationships that are pending."""
    pending = Relationship.objects.filter(pk__among=relationships, status=Status.PENDING).values_list("pk", flat=True)
    for chunk in chunks(pending):
        with transaction.atomic():
            proposed.send(Relationship, relationships=chunk)


def _without_purged(entry: Entry) -> Entry:
    report, provenance = without_purged_files(entry.report, entry.provenance)
    return Entry(report, entry.key, provenance)


def _save_accesses(entries: Entries, origin: str, names: Mapping[Job, Names]) -> None:
    fields = {"origin": origin, "current": not rules_of(origin).speculative}
    for failed in (False, True):
        accesses = (
            access
            for job, own in entries.items()
            for report, key, _ in own
            if report.failed == failed
            for access in draft_accesses(report, names[job], **fields, job=job, key=key)
        )
        save_accesses(accesses, keep_details=failed)


def _written(entry: Entry, names: Names) -> set[int]:
    return {node_id(names[end]) for end in written_by(entry.report)}


def refresh_ends(drafts: list[Relationship]) -> None:
    ends = Dataset.objects.filter(pk__among={end for draft in drafts for end in (draft.source_id, draft.target_id)})
    found = {dataset.pk: dataset for dataset in ends.only("merged_into")}
    for draft in drafts:
        draft.source, draft.target = found[draft.source_id], found[draft.target_id]


def _seen_later(claims: Sequence[Draft]) -> list[Relationship]:
    _, claim = claims[0]
    known = {one.pk: one for one in relationships_like([draft for draft, _ in claims])}
    later = Claim.objects.filter(
        relationship__among=known, origin=claim.origin, key=claim.key, seen_at__gt=claim.seen_at
    )
    return [known[pk] for pk in later.values_list("relationship", flat=True)] if known else []
