"""Withdraws claims that no longer hold, which retires the edges that nothing else claims."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import ProtectedError, Q, QuerySet, RestrictedError
from django.utils import timezone

from lineage.analysis.report import Endpoint, Report, hints_cited
from lineage.models import (
    IMPORTED,
    Access,
    Analysis,
    Claim,
    Dataset,
    Gap,
    Hint,
    Job,
    Origin,
    Publication,
    Relationship,
    Status,
    origins_where,
)
from lineage.models.base import overwrite
from lineage.store.chunks import chunks
from lineage.store.claims import Identity, identity_of
from lineage.store.drafts import read_by, written_by
from lineage.store.drift import flag_lost_writes, flag_removed_job, writes_of
from lineage.store.gaps import replace_gaps, withdraw_gaps
from lineage.store.identity import Names, node_id
from lineage.store.inherited_decisions import inherit_decisions
from lineage.store.locks import lock_jobs, lock_names
from lineage.store.revisions import refresh_edges, refresh_job


def keep_argument_sets(job: Job, keys: Collection[str]) -> list[int]:
    """Withdraws what the job's other argument sets claimed, and returns the relationships that this retires."""
    return keep_reporters(job, Origin.STATIC, keys)


def keep_reporters(job: Job, origin: str, keys: Collection[str]) -> list[int]:
    current = job.analyses.filter(origin=origin, current=True)
    if not current.exclude(key__among=keys).exists():
        return []
    with transaction.atomic():
        [job] = lock_jobs([job.pk])
        if current.filter(key__among=keys, failed=True).exists():
            return []
        before, now = writes_of(job), timezone.now()
        retired = _withdraw_reporters(job, Q(origin=origin) & ~Q(key__among=keys), now)
        flag_lost_writes(job, before, retired, now)
        return retired


def withdraw_import(job: Job) -> list[int]:
    """Withdraws what is left of the claims of a repository's import, once the job has been analysed as deployed."""
    imported = Q(key__startswith=IMPORTED)
    if not job.analyses.filter(imported, current=True).exists():
        return []
    with transaction.atomic():
        [job] = lock_jobs([job.pk])
        return _withdraw_reporters(job, imported, timezone.now())


def retire_job(job: Job, *, replaced: bool = False) -> list[int]:
    """Marks the job as deleted. Its decisions, and the edges that people added, are kept in case it comes back.

    That is drift, unless the job is `replaced` by another that does its work.
    """
    with transaction.atomic():
        [job] = lock_jobs([job.pk])
        now = timezone.now()
        if not (replaced or job.deleted_at):
            flag_removed_job(job, now)
        job.deleted_at = job.deleted_at or now
        job.save(update_fields=["deleted_at"])
        Dataset.objects.filter(job=job, missing_at=None).exclude(arn="").update(missing_at=now)
        return _withdraw_reporters(job, Q(origin__in=origins_where(lambda rules: not rules.outlives_job)), now)


def _withdraw_reporters(job: Job, reporters: Q, now: datetime) -> list[int]:
    _end_analyses(job, job.analyses.filter(reporters, current=True), now)
    job.accesses.filter(reporters).update(current=False)
    Claim.objects.filter(reporters, relationship__job=job).delete()
    return refresh_job(job, now).retired


def _end_analyses(job: Job, analyses: QuerySet[Analysis], now: datetime) -> None:
    withdraw_gaps(job, [list(reporter) for reporter in analyses.values_list("origin", "key")], now)
    analyses.update(current=False)


class Reported(NamedTuple):
    """What a new analysis says: its edges, its gaps, and the nodes that it writes."""

    analysis: Analysis
    edges: set[Identity]
    gaps: list[Gap]
    written: set[int]


def withdraw_unreported(job: Job, origin: str, reported: Iterable[Reported]) -> set[int]:
    """Drops each reporter's earlier claims that its report could have repeated, and did not.

    Returns the relationships whose claims have changed.
    """
    by_key = {one.analysis.key: one for one in reported}
    claims = Claim.objects.filter(relationship__job=job, origin=origin, key__among=by_key)
    claims = claims.exclude(analysis__in=[one.analysis for one in by_key.values()])
    kept, withdrawn = [], []
    for claim in claims.select_related("relationship__source", "relationship__target"):
        analysis, repeated, gaps, written = by_key[claim.key]
        if identity_of(claim.relationship) not in repeated and _may_be_hidden(claim, analysis, gaps, written):
            claim.unseen = True
            kept.append(claim)
        else:
            withdrawn.append(claim)
    overwrite(Claim, kept, ["unseen"])
    if withdrawn:
        Claim.objects.filter(pk__among=[claim.pk for claim in withdrawn]).delete()
    return {claim.relationship_id for claim in (*kept, *withdrawn)}


def _may_be_hidden(claim: Claim, analysis: Analysis, gaps: list[Gap], written: set[int]) -> bool:
    """Says whether an edge may still exist although the analysis does not report it."""
    relationship, changed_at = claim.relationship, analysis.job.code_changed_at
    if (
        not analysis.failed
        and (hints_cited(claim.evidence) or _has_placeholder(relationship))
        and _hints_differ(claim, analysis)
    ):
        return False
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


def _has_placeholder(relationship: Relationship) -> bool:
    return Dataset.Kind.PLACEHOLDER in (relationship.source.kind, relationship.target.kind)


def _hints_differ(claim: Claim, analysis: Analysis) -> bool:
    """Then a hint has named the placeholder, or the edge has lost the hint that it rested on."""
    return {*analysis.hints.all()} != {*Hint.objects.filter(analyses=claim.analysis_id or 0)}


def withdraw_claims(
    job: Job, claims: Mapping[int, Collection[int]], successors: Mapping[int, Collection[int]] = {}
) -> None:
    """Deletes the claims, and passes each edge's decisions to its successors. Both are given by relationship.

    An edge leaves the graph in the transaction in which its successor enters it.
    """
    for chunk in chunks(sorted({*claims, *successors})):
        moves = {old: successors[old] for old in chunk if old in successors}
        edges = Relationship.objects.filter(pk__among=[new for news in moves.values() for new in news])
        with transaction.atomic():
            [locked] = [one for one in lock_jobs([job.pk, *set(edges.values_list("job", flat=True))]) if one == job]
            now = timezone.now()
            inherit_decisions(moves, now)
            Claim.objects.filter(pk__among=[claim for old in chunk for claim in claims.get(old, ())]).delete()
            refresh_edges(locked, now, chunk)


def by_relationship(claims: QuerySet[Claim], kept: Collection[tuple[str, int]] = ()) -> dict[int, list[int]]:
    """Groups the claims' ids by relationship, without those whose key and relationship are in `kept`."""
    found = defaultdict(list)
    for pk, key, relationship in claims.values_list("pk", "key", "relationship"):
        if (key, relationship) not in kept:
            found[relationship].append(pk)
    return dict(found)


def withdraw_accesses(job: Job, producers: Collection[str], reports: Iterable[Report]) -> None:
    """Withdraws the producers' reads and writes that none of the reports has, with the gaps on those writes."""
    ends: set[Endpoint] = {end for report in reports for end in (*read_by(report), *written_by(report))}
    names = Names.of(ends, job.account, job.region, job)
    theirs = {"origin": Origin.RUNTIME, "key__in": producers, "current": True}
    unused = job.accesses.filter(**theirs).exclude(dataset__among=[names[end].pk for end in ends])
    nodes = {node_id(names[end]) for end in ends}
    for chunk in chunks(unused.select_related("dataset").defer("columns", "evidence")):
        with transaction.atomic():
            lock_jobs([job.pk])
            Access.objects.filter(pk__among=[one.pk for one in chunk]).update(current=False)
            for analysis in job.analyses.filter(**theirs):
                analysis.created_at = timezone.now()  # when its gaps end
                replace_gaps(analysis, (), names, {node_id(one.dataset) for one in chunk} - nodes)


def discard_job(job: Job) -> None:
    """Deletes a job that turned out to be another job, or only retires it if any of its edges was ever decided on."""
    if Claim.objects.filter(relationship__job=job).exists():
        return
    with suppress(ProtectedError, RestrictedError):
        if not Publication.objects.filter(relationship__job=job).exists():
            for chunk in chunks(job.relationships.values_list("pk", flat=True)):
                with transaction.atomic():
                    lock_jobs([job.pk])
                    Relationship.objects.filter(pk__among=chunk, status=Status.RETIRED).delete()
            with lock_names():
                lock_jobs([job.pk])
                if not job.relationships.exists():
                    job.gaps.all().delete()
                    job.delete()
                    return
    with transaction.atomic():  # its edges are retired already
        lock_jobs([job.pk])
        Job.objects.filter(pk=job.pk, deleted_at=None).update(deleted_at=(now := timezone.now()))
        _end_analyses(job, job.analyses.all(), now)
