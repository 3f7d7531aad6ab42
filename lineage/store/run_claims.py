"""Saves the claims of many jobs' runs together, where an edge is new or a run only shows it again.

Each claim is compared with the stored one while its job is locked. Nothing is remembered between calls, so no change to
the catalog, the code or a decision has to be announced here.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from lineage.analysis.report import Json
from lineage.models import Claim, Dataset, Job, Origin, Relationship, Revision, Status
from lineage.models.base import update_each
from lineage.models.datasets import node_of
from lineage.store.claims import Draft, Identity, identity_of, save_claims
from lineage.store.locks import lock_jobs
from lineage.store.recording import refresh_ends
from lineage.store.revisions import announce, recompute

_Edge = tuple[int, Identity]
"""A job's id, and an identity within it."""
_COMPARED = (
    *("analysis_id", "closes_id", "unseen", "kind", "via", "field_links"),
    *("fingerprint", "confidence", "reasons", "transformation"),
)


class _Stored(NamedTuple):
    """A producer's claim on a live edge."""

    pk: int
    seen_at: datetime
    evidence: list[Json]
    compared: Sequence[Any]
    revision: int
    all_evidence: list[Json]


@transaction.atomic
def save_plain_claims(drafts: Sequence[Draft], unsettled: Collection[int]) -> list[Draft]:
    """Returns the claims that are neither, which need `add_claims`. All of a job's are from one producer.

    A job that has such claims, as the `unsettled` do, gets no new edge here: that may need its table's edge first.
    """
    jobs = {job.pk: job for job in lock_jobs(list({draft.job_id for draft, _ in drafts}))}
    refresh_ends([draft for draft, _ in drafts])  # under the lock, which a merge waits for
    by_edge = {(draft.job_id, identity_of(draft)): (draft, claim) for draft, claim in drafts}
    rows = _relationships(by_edge.keys())
    # Where a merge has given an edge two rows, `add_claims` chooses between them.
    stored = _claims({ids[0]: by_edge[edge][1].key for edge, ids in rows.items() if len(ids) == 1})
    new, others, claims, revisions = [], [], [], []
    for edge, (draft, claim) in by_edge.items():
        job = jobs[draft.job_id]
        if edge not in rows and _counts(claim.seen_at, job):
            new.append((draft, claim))
        elif edge in rows and (old := stored.get(rows[edge][0])) and _repeats(claim, old, job):
            claims.append((old.pk, claim.seen_at, claim.evidence))
            evidence = [claim.evidence[0] if item == old.evidence[0] else item for item in old.all_evidence]
            revisions.append((old.revision, evidence))
        else:
            others.append((draft, claim))
    update_each(Claim, ["seen_at", "evidence"], claims)
    update_each(Revision, ["evidence"], revisions)
    waiting = {*unsettled, *(draft.job_id for draft, _ in others)}
    if first := [one for one in new if one[0].job_id not in waiting]:
        now, growing = timezone.now(), {jobs[draft.job_id] for draft, _ in first}
        announce(recompute(growing, now, (), save_claims(first, now)).values())
    return [*others, *(one for one in new if one[0].job_id in waiting)]


def _counts(seen_at: datetime, job: Job) -> bool:
    return not job.deleted_at and (job.code_changed_at or seen_at) <= seen_at


def _repeats(claim: Claim, old: _Stored, job: Job) -> bool:
    """A run gives one item of evidence, which the revision lists among those of the edge's other claims."""
    return (
        old.compared == [getattr(claim, name) for name in _COMPARED]
        and old.seen_at <= claim.seen_at
        and _counts(old.seen_at, job)
        and len(old.evidence) == len(claim.evidence) == old.all_evidence.count(old.evidence[0]) == 1
    )


def _relationships(edges: Collection[_Edge]) -> dict[_Edge, list[int]]:
    """Returns the ids of those that are stored, under any of their datasets' names."""
    targets = {identity.target for _, identity in edges}
    targets.update(Dataset.objects.filter(merged_into__among=list(targets)).values_list("pk", flat=True))
    similar = Relationship.objects.filter(job__among={job for job, _ in edges}, target__among=targets)
    ends = node_of("source"), "source_column", node_of("target"), "target_column"
    rows = defaultdict(list)
    for pk, job, *identity in similar.values_list("pk", "job", *ends, "category"):
        if (edge := (job, Identity(*identity))) in edges:
            rows[edge].append(pk)
    return rows


def _claims(producers: Mapping[int, str]) -> dict[int, _Stored]:
    """Takes and gives them by relationship."""
    claims = Claim.objects.filter(relationship__among=producers, origin=Origin.RUNTIME, key__in={*producers.values()})
    found = claims.exclude(relationship__status=Status.RETIRED).values_list(
        *("relationship", "key", "pk", "seen_at", "evidence"),
        *("relationship__revision", "relationship__revision__evidence", *_COMPARED),
    )
    return {
        edge: _Stored(pk, seen_at, evidence, compared, revision, all_evidence)
        for edge, key, pk, seen_at, evidence, revision, all_evidence, *compared in found
        if key == producers[edge]
    }
