"""Stores a report of any origin as claims, gaps and proposed edges. Every report enters the store here.

A reporter is an origin with a key, such as one argument set or one producer. A report affects only its own reporter's
claims. The origin's rules say which of two ways it is written:

- A complete report replaces the previous one in a single transaction.
- A cumulative report, such as a run's, is as large as its sender chooses, so it is written in short transactions.
  Each can be repeated and none removes anything, so nothing has to be undone if the process is killed.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from lineage.analysis.report import Report
from lineage.models import (
    IMPORTED,
    Access,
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
from lineage.store.chunks import chunks
from lineage.store.claims import Identity, identity_of, relationships_like, upsert_claims
from lineage.store.datasets import add_endpoints, name_resources, save_accesses
from lineage.store.digests import keyed_digests
from lineage.store.drafts import draft_accesses, draft_claims, ends_of, written_by
from lineage.store.drift import flag_lost_writes, writes_of
from lineage.store.files import attach_files, code_of
from lineage.store.gaps import replace_gaps
from lineage.store.identity import Names, node_id
from lineage.store.locks import lock_jobs
from lineage.store.provenance import Entry, Provenance
from lineage.store.purged_files import without_purged_files
from lineage.store.revisions import refresh_edges, refresh_job
from lineage.store.takeover import imported_claims, take_over
from lineage.store.text import storable
from lineage.store.withdrawing import withdraw_unreported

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
    _save_accesses(job, origin, entry, names)
    with transaction.atomic():
        lock_jobs([job.pk])
        analysis, _, _ = _save_analysis(job, origin, entry, names, now := timezone.now())
    claims = draft_claims(analysis, entry.report, names, seen_at or now, closes)
    return replace(add_claims(job, claims, rematched), analyses=[analysis])


def record_all(job: Job, entries: Sequence[Entry], origin: str = Origin.STATIC) -> Recorded:
    """Records the analyses of several argument sets, and recomputes the job's relationships only once."""
    return _replace(job, origin, [*map(_without_purged, entries)], None, None, None)


def _replace(
    job: Job, origin: str, entries: Sequence[Entry], seen_at: datetime | None, closes: Gap | None, scope: Accounts
) -> Recorded:
    ends = {end for entry in entries for end in ends_of(entry.report)}
    add_endpoints(job, ends, (output for entry in entries for output in entry.report.outputs), scope)
    is_successor = rules_of(origin).reads_definition and not any(entry.key.startswith(IMPORTED) for entry in entries)
    was_imported = is_successor and take_over(job, entries)
    with transaction.atomic():
        [job], now, saved = lock_jobs([job.pk]), timezone.now(), []
        names = Names.of(ends, job.account, job.region, job)  # under the lock, which a merge waits for
        defines = rules_of(origin).reads_definition
        written_before = writes_of(job) if defines and not was_imported else {}
        upgraded = bool(written_before) and _has_new_analyser(job, entries)
        for entry in entries:
            name_resources(job, entry.report.resources, names)
            _save_accesses(job, origin, entry, names)
            analysis, gaps, written = _save_analysis(job, origin, entry, names, now)
            saved.append((analysis, draft_claims(analysis, entry.report, names, seen_at or now, closes), gaps, written))
        claimed = upsert_claims(job, [claim for _, claims, _, _ in saved for claim in claims], now)
        if was_imported:  # its other claims wait for the job's other argument sets
            imported_claims(job).filter(relationship__among=claimed.values()).delete()
        for analysis, claims, gaps, written in saved:
            withdraw_unreported(analysis, {identity_of(draft) for draft, _ in claims}, gaps, written)
        changes = refresh_job(job, now)
        if defines:  # a new analyser may name or read the same code differently, which is no change to the job
            flag_lost_writes(
                job, {} if upgraded and job.code_changed_at != now else written_before, changes.retired, now
            )
    return Recorded([analysis for analysis, *_ in saved], changes.proposed, changes.retired, claimed)


def add_claims(job: Job, claims: Sequence[tuple[Relationship, Claim]], rematched: bool = False) -> Recorded:
    """Adds one reporter's claims in short transactions. Table edges go first, so no column edge is left without one."""
    recorded = Recorded()
    for chunk in chunks(sorted(claims, key=lambda one: (one[0].target_column, one[0].target_id))):
        with transaction.atomic():
            [locked], now = lock_jobs([job.pk]), timezone.now()
            _refresh_ends([draft for draft, _ in chunk])  # under the lock, which a merge waits for
            due = {identity_of(draft): (draft, claim) for draft, claim in chunk}
            for later in () if rematched else _seen_later(locked, chunk):  # runs may be reported out of order
                due.pop(identity_of(later), None)
            claimed = upsert_claims(locked, list(due.values()), now)
            new = refresh_edges(locked, now, list(claimed.values())).proposed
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


def _has_new_analyser(job: Job, entries: Sequence[Entry]) -> bool:
    versions = {entry.key: entry.provenance.inputs.get("analyser") for entry in entries}
    earlier = job.analyses.filter(current=True, key__among=versions).values_list("key", "inputs")
    return any(inputs.get("analyser") != versions[key] for key, inputs in earlier)


def _without_purged(entry: Entry) -> Entry:
    report, provenance = without_purged_files(entry.report, entry.provenance)
    return Entry(report, entry.key, provenance)


def _save_accesses(job: Job, origin: str, entry: Entry, names: Names) -> None:
    rules, reporter = rules_of(origin), {"job": job, "origin": origin, "key": entry.key}
    if not (rules.cumulative or entry.report.failed):
        Access.objects.filter(**reporter, current=True).update(current=False)
    accesses = draft_accesses(entry.report, names, **reporter, current=not rules.speculative)
    save_accesses(accesses, keep_details=entry.report.failed)


def _save_analysis(
    job: Job, origin: str, entry: Entry, names: Names, now: datetime
) -> tuple[Analysis, list[Gap], set[int]]:
    """Returns the new row, its gaps, and the nodes that the report writes. The caller has locked the job."""
    report, key, provenance = entry
    rules, previous = rules_of(origin), job.analyses.filter(origin=origin, key=key, current=True)
    # A producer reports every run, and has no files to keep, so all its reports share one row.
    shared = previous.values_list("pk", flat=True).first() if rules.cumulative else None
    if not rules.cumulative:
        previous.update(current=False)
    analysis = Analysis(
        pk=shared,
        job=job,
        origin=origin,
        key=key,
        arguments=storable(provenance.stored_arguments(job, report.failed)),
        digests=storable(keyed_digests(provenance.arguments) | dict(provenance.digests)),
        inputs=storable(provenance.inputs),
        lookups=storable([(lookup.method, lookup.arguments, lookup.digest) for lookup in provenance.lookups]),
        removals=storable([*map(str, report.removals)]),
        failed=report.failed,
        created_at=now,
    )
    analysis.save()
    if provenance.hints:
        analysis.hints.set(provenance.hints)
    attach_files(analysis, report, provenance.files, provenance.borrowed)
    if rules.reads_definition:
        _note_analysed(job, analysis)
    written = {node_id(names[end]) for end in written_by(report)}
    return analysis, replace_gaps(analysis, report.gaps, names, written, provenance.answers), written


def _note_analysed(job: Job, analysis: Analysis) -> None:
    earlier = job.analyses.filter(origin=analysis.origin, key=analysis.key, failed=False, pk__lt=analysis.pk)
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


def _refresh_ends(drafts: list[Relationship]) -> None:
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
