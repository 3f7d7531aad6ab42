"""Stores what producers report. A sender chooses the size, so every transaction here has a bounded number of rows.

Each can be repeated, and a run that did not take an edge disproves nothing, so none need be undone after a kill.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import ProtectedError, QuerySet, RestrictedError
from django.utils import timezone

from lineage.analysis.report import Endpoint, Report
from lineage.models import (
    Access,
    Analysis,
    Claim,
    Column,
    Dataset,
    Job,
    Origin,
    Publication,
    Relationship,
    Scope,
    Status,
)
from lineage.signals import proposed
from lineage.store.answers import Answers
from lineage.store.claims import Identity, claim_of, identity_of, relationships_like, settle, upsert_claims
from lineage.store.gaps import close_answered, rate_coverage, replace_gaps, withdraw_gaps
from lineage.store.identity import Names, add_columns, add_missing, node_id
from lineage.store.inheriting import inherit
from lineage.store.locks import lock_jobs, naming
from lineage.store.merges import place_paths
from lineage.store.parts import parts
from lineage.store.recording import draft_of, read_by, written_by
from lineage.store.text import column_name, storable

Claimed = dict[Identity, int]
"""The id of each relationship."""


def record_run(
    job: Job, report: Report, producer: str, seen_at: datetime, scope: Scope = None, *, again: bool = False
) -> Claimed:
    """`scope` is the sender's. With `again` it replaces later runs' evidence too, and the caller must `propose`."""
    read, written = read_by(report), written_by(report)
    add_datasets(Names.of([*read, *written], job.account, job.region, job).unsaved())
    names = Names.of([*read, *written], job.account, job.region, job)
    ends = [end for edge in report.edges for end in (edge.source, edge.target)]
    describe([(names[end], end.column or "") for end in ends], scope)
    describe([(names[one.dataset], name) for one in report.outputs for name, _ in one.columns], scope)

    reporter: dict[str, Any] = {"job": job, "origin": Origin.RUNTIME, "key": producer}
    accesses = {
        (names[end].pk, writes): Access(**reporter, dataset=names[end], writes=writes)
        for writes, used in ((False, read), (True, written))
        for end in used
    }
    for output in report.outputs:
        access = accesses[names[output.dataset].pk, True]
        access.columns, access.evidence = storable(output.columns), storable([one.to_json() for one in output.evidence])
    keep_accesses(accesses.values())
    with transaction.atomic():
        lock_jobs([job.pk])
        # A producer reports every run, and its reports have no files to keep: they all share one row.
        analysis, _ = Analysis.objects.update_or_create(
            **reporter, current=True, defaults={"created_at": timezone.now()}
        )
        replace_gaps(analysis, report.gaps, names, {node_id(names[end]) for end in written})

    drafts: dict[Identity, Relationship] = {}
    edges = defaultdict(list)
    for edge in report.edges:
        draft = draft_of(edge, names)
        drafts.setdefault(identity := identity_of(draft), draft)
        edges[identity].append(edge)
    answers = Answers(analysis)
    fields: dict[str, Any] = {"origin": Origin.RUNTIME, "key": producer, "analysis": analysis, "seen_at": seen_at}
    claims = [(draft, claim_of(edges[one], closes=answers.gap_of(draft), **fields)) for one, draft in drafts.items()]
    return add_claims(job, claims, again=again)


def add_datasets(drafts: Iterable[Dataset]) -> None:
    for part in parts(drafts):
        with naming():
            place_paths([added for added in add_missing(part) if added.kind == Dataset.Kind.PATH])


def may_describe(dataset: Dataset, scope: Scope) -> bool:
    """A sender says nothing of another account's table, under any of its names."""
    return scope is None or all(not one.account or one.account in scope for one in (dataset, dataset.node))


def describe(columns: Iterable[tuple[Dataset, str]], scope: Scope) -> None:
    """Makes columns known to search."""
    named = {(dataset.pk, column_name(name)) for dataset, name in columns if name and may_describe(dataset, scope)}
    known = Column.objects.filter(dataset__among={dataset for dataset, _ in named}).values_list("dataset", "name")
    for part in parts(named.difference(known) if named else ()):
        with naming():
            add_columns(part)


def keep_accesses(accesses: Iterable[Access]) -> None:
    for part in parts(accesses):
        Access.objects.bulk_create(
            part,
            update_conflicts=True,
            unique_fields=["job", "origin", "key", "dataset", "writes"],
            update_fields=["current", "columns", "evidence"],
        )


def add_claims(job: Job, claims: Sequence[tuple[Relationship, Claim]], *, again: bool = False) -> Claimed:
    """The claims are of one reporter and one moment. Table edges come first, as no column's edge stands alone."""
    claimed: Claimed = {}
    for part in parts(sorted(claims, key=lambda one: (one[0].target_column, one[0].target_id))):
        with transaction.atomic():
            [locked], now = lock_jobs([job.pk]), timezone.now()
            _refresh_ends([draft for draft, _ in part])  # under the lock, which a merge waits for
            due = {identity_of(draft): (draft, claim) for draft, claim in part}
            for later in () if again else _seen_later(locked, part):  # runs may be reported out of order
                due.pop(identity_of(later), None)
            upsert_claims(locked, list(due.values()), now)
            lodged = {identity: claim.relationship.pk for identity, (_, claim) in due.items()}
            new = _conclude(locked, lodged.values(), now)
            if new and not again:
                proposed.send(Relationship, job=locked, relationships=new)
        claimed |= lodged
    return claimed


def propose(job: Job, relationships: Collection[int]) -> None:
    """Has policies judge those of them that are pending."""
    pending = Relationship.objects.filter(pk__among=relationships, status=Status.PENDING).values_list("pk", flat=True)
    for part in parts(pending):
        with transaction.atomic():
            proposed.send(Relationship, job=job, relationships=part)


def withdraw_claims(job: Job, claims: Mapping[int, Collection[int]], heirs: Mapping[int, Collection[int]] = {}) -> None:
    """`claims` go, and `heirs` take over the verdicts. Both are by relationship.

    An edge leaves the graph in the moment in which its heir enters it.
    """
    for part in parts(sorted({*claims, *heirs})):
        moves = {old: heirs[old] for old in part if old in heirs}
        edges = Relationship.objects.filter(pk__among=[new for news in moves.values() for new in news])
        with transaction.atomic():
            [locked] = [one for one in lock_jobs([job.pk, *set(edges.values_list("job", flat=True))]) if one == job]
            now = timezone.now()
            inherit(moves, now)
            Claim.objects.filter(pk__among=[claim for old in part for claim in claims.get(old, ())]).delete()
            _conclude(locked, part, now)


def by_relationship(claims: QuerySet[Claim], kept: Collection[tuple[str, int]] = ()) -> dict[int, list[int]]:
    """The claims' ids, but for those with a `kept` reporter's key and relationship."""
    found = defaultdict(list)
    for pk, key, relationship in claims.values_list("pk", "key", "relationship"):
        if (key, relationship) not in kept:
            found[relationship].append(pk)
    return dict(found)


def withdraw_accesses(job: Job, producers: Collection[str], reports: Iterable[Report]) -> None:
    """Those of these producers that none of the reports has. A gap goes with the write that it is on."""
    ends: set[Endpoint] = {end for report in reports for end in (*read_by(report), *written_by(report))}
    names = Names.of(ends, job.account, job.region, job)
    theirs = {"origin": Origin.RUNTIME, "key__in": producers, "current": True}
    unused = job.accesses.filter(**theirs).exclude(dataset__among=[names[end].pk for end in ends])
    nodes = {node_id(names[end]) for end in ends}
    for part in parts(unused.select_related("dataset").defer("columns", "evidence")):
        with transaction.atomic():
            lock_jobs([job.pk])
            Access.objects.filter(pk__among=[one.pk for one in part]).update(current=False)
            for analysis in job.analyses.filter(**theirs):
                analysis.created_at = timezone.now()  # when its gaps end
                replace_gaps(analysis, (), names, {node_id(one.dataset) for one in part} - nodes)


def discard_job(job: Job) -> None:
    """For a job that proves to be another. It is retired if any of its edges was ever decided on, else deleted."""
    if Claim.objects.filter(relationship__job=job).exists():
        return
    with suppress(ProtectedError, RestrictedError):
        if not Publication.objects.filter(relationship__job=job).exists():
            for part in parts(job.relationships.values_list("pk", flat=True)):
                with transaction.atomic():
                    lock_jobs([job.pk])
                    Relationship.objects.filter(pk__among=part, status=Status.RETIRED).delete()
            with naming():
                lock_jobs([job.pk])
                if not job.relationships.exists():
                    job.gaps.all().delete()
                    job.delete()
                    return
    with transaction.atomic():  # its edges are retired already
        lock_jobs([job.pk])
        Job.objects.filter(pk=job.pk, deleted_at=None).update(deleted_at=(now := timezone.now()))
        withdraw_gaps(job, [list(reporter) for reporter in job.analyses.values_list("origin", "key")], now)
        job.analyses.update(current=False)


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


def _conclude(job: Job, relationships: Iterable[int], now: datetime) -> list[int]:
    """Returns those that enter the queue."""
    settled = settle(job, now, list(relationships))
    close_answered([job.pk], now)
    rate_coverage([job.pk])
    return settled.proposed
