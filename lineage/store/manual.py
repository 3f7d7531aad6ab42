"""Adds and withdraws the edges that people enter by hand."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from lineage.analysis.report import INFLUENCE_KINDS, VALUE_KINDS, Endpoint, Kind
from lineage.models import (
    Access,
    Claim,
    Dataset,
    Gap,
    Job,
    Origin,
    Relationship,
    Revision,
    Status,
    Verdict,
)
from lineage.store.claims import identity_of, relationships_of, upsert_claims
from lineage.store.datasets import add_datasets, save_accesses
from lineage.store.errors import Refused
from lineage.store.identity import add_columns, identify, node_id, stored
from lineage.store.locks import lock_jobs, lock_names
from lineage.store.revisions import refresh_edges
from lineage.store.text import column_name, digest, storable


def dataset_named(name: str, job: Job) -> Dataset:
    """Returns the node that this name would have in the job's report, and adds it if it is new."""
    if not name.strip():
        raise Refused("A dataset needs a name.")
    dataset = identify(Endpoint(name), job.account, job.region, job)
    add_datasets([dataset])
    return stored([dataset.key])[dataset.key].node


def add_manual_edge(
    job: Job,
    source: Dataset,
    source_column: str | None,
    target: Dataset,
    target_column: str | None,
    kind: str,
    *,
    author: str,
    reason: str,
    closes: Gap | None = None,
) -> list[Relationship]:
    """Adds a person's claim. Returns the edge, and its table edge if that is new, for the caller to decide on."""
    draft = draft_edge(source, source_column, target, target_column, kind)
    if not reason.strip():
        raise Refused("A manual edge needs a reason.")
    if closes and closes.job_id != job.pk:
        raise Refused("The gap is another job's.")
    if closes and closes.target and closes.target.kind != Dataset.Kind.PLACEHOLDER:
        gap = Endpoint(closes.target.node.name, closes.target_column)
        if node_id(closes.target) != node_id(target) or closes.target_column not in ("", draft.target_column):
            raise Refused(f"The gap is on {gap}, so an edge that closes it has to end there.", field="target")
    with lock_names():
        add_columns([(source.pk, draft.source_column), (target.pk, draft.target_column)])
        [job] = lock_jobs([job.pk])
        if job.deleted_at:
            raise Refused(f"The job {job} has been deleted.")
        now = timezone.now()
        claims = [(draft, manual_claim(kind, author, reason, now, closes))]
        table = draft_edge(source, None, target, None, Kind.TABLE)
        live = {identity_of(one) for one in relationships_of(job) if one.status != Status.RETIRED}
        if identity_of(table) not in live | {identity_of(draft)}:
            claims.append((table, manual_claim(Kind.TABLE, author, reason, now, automatic=True)))
        upsert_claims(job, claims, now)
        refresh_manual_edges(job, now)
        return [Relationship.objects.shown().get(pk=claim.relationship.pk) for _, claim in claims]


def withdraw_manual_edge(relationship: Relationship) -> list[Relationship]:
    """Withdraws a person's claim. Returns the edge, and its automatic table edge if no other manual edge needs it.

    Each is retired, unless another reporter claims it too.
    """
    with transaction.atomic():
        [job] = lock_jobs([relationship.job_id])
        if not relationship.claims.filter(origin=Origin.MANUAL).delete()[0]:
            raise Refused("Nobody added this edge by hand. Reject it instead.")
        manual = Claim.objects.filter(relationship__job=job, origin=Origin.MANUAL)
        ends = node_id(relationship.source), node_id(relationship.target)
        alongside = [
            claim
            for claim in manual.select_related("relationship__source", "relationship__target")
            if (node_id(claim.relationship.source), node_id(claim.relationship.target)) == ends
        ]
        needed = any(not claim.automatic and claim.relationship.status != Status.REJECTED for claim in alongside)
        automatic = [] if needed else [claim for claim in alongside if claim.automatic]
        manual.filter(pk__in=[claim.pk for claim in automatic]).delete()
        refresh_manual_edges(job, timezone.now())
        withdrawn = [relationship, *(claim.relationship for claim in automatic)]
        # If a scan, a run or the model proposes one of them later, it needs a new decision.
        Revision.objects.filter(
            relationship__in=withdrawn,
            relationship__status=Status.RETIRED,
            origin=Origin.MANUAL,
            verdict=Verdict.CONFIRMED,
        ).update(verdict=Verdict.PENDING)
        return withdrawn


def draft_edge(
    source: Dataset, source_column: str | None, target: Dataset, target_column: str | None, kind: str
) -> Relationship:
    columns = column_name(source_column), column_name(target_column)
    if kind not in list(Kind):
        raise Refused(f"An edge's kind is one of {', '.join(Kind)}.")
    if (bool(columns[0]), bool(columns[1])) != (kind != Kind.TABLE, kind in VALUE_KINDS):
        needs = "no columns" if kind == Kind.TABLE else "a source column and "
        needs += "no target column" if kind in INFLUENCE_KINDS else "a target column" if kind in VALUE_KINDS else ""
        raise Refused(f"An edge of the kind {kind} has {needs}.", field="kind")
    return Relationship.draft(source, columns[0], target, columns[1], kind)


def manual_claim(
    kind: str, author: str, reason: str, now: datetime, closes: Gap | None = None, automatic: bool = False
) -> Claim:
    return Claim(
        origin=Origin.MANUAL,
        automatic=automatic,
        kind=str(kind),
        fingerprint=digest(Origin.MANUAL, kind),
        confidence=Origin.MANUAL.rules.confidence,
        reasons=["A person added it."],
        evidence=storable([{"person": author, "reason": reason}]),
        seen_at=now,
        closes=closes,
    )


def refresh_manual_edges(job: Job, now: datetime) -> None:
    refresh_edges(job, now)
    claimed = job.relationships.live().filter(claims__origin=Origin.MANUAL).values_list("source", "target")
    used = {(dataset, writes) for ends in claimed for dataset, writes in zip(ends, (False, True), strict=True)}
    job.accesses.filter(origin=Origin.MANUAL).update(current=False)
    accesses = (Access(job=job, origin=Origin.MANUAL, dataset_id=pk, writes=writes) for pk, writes in sorted(used))
    save_accesses(accesses, keep_details=True)
