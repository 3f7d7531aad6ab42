"""Derives each relationship's revision, status and confidence from its claims.

- If the fingerprint is that of the current revision or an earlier one, that revision's verdict holds, and its evidence
  follows the code. A table edge has only one revision.
- If the fingerprint is new, the edge is pending. What was published stays so, marked as stale, until the next verdict.
- If no claim is left that counts, the edge is retired. It gets its verdict back if it is claimed again.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import Q

from lineage.models import (
    Category,
    Claim,
    Job,
    Relationship,
    Revision,
    Status,
    TagStop,
    Verdict,
    origins_where,
    rules_of,
)
from lineage.models.base import overwrite, update_each
from lineage.models.field_links import links_of, stored_links
from lineage.signals import proposed, stops_lapsed
from lineage.store.claims import DETAIL_FIELDS, became_plain_copy
from lineage.store.gaps import close_answered, rate_coverage
from lineage.store.summaries import invalidate_tags, update_summaries
from lineage.store.verdicts import publish

_SUMMARY = ["kind", "origin", "confidence", "status", "unseen", "revision_id", "prior_id"]


@dataclass(slots=True)
class StatusChanges:
    proposed: list[int] = field(default_factory=list)
    retired: list[int] = field(default_factory=list)


class _Brief(NamedTuple):
    """A claim without its evidence. An edge may have thousands, of which few lend it theirs."""

    pk: int
    relationship_id: int
    origin: str
    key: str
    kind: str
    field_links: Any
    confidence: float
    transformation: str
    fingerprint: str
    seen_at: datetime
    unseen: bool


def refresh_job(job: Job, now: datetime) -> StatusChanges:
    """Recomputes all the relationships of a locked job, and announces those that enter the review queue."""
    return refresh_jobs([job], now, job.relationships.values_list("pk", flat=True))[job.pk]


def refresh_jobs(
    jobs: Collection[Job], now: datetime, touched: Iterable[int], new: Sequence[Claim] = ()
) -> dict[int, StatusChanges]:
    """Does so for the `touched` relationships of locked jobs, and for any whose claims have just expired."""
    with_gap = Q(origin__in=origins_where(lambda rules: rules.expires_with_gap), closes__ended_at__isnull=False)
    claims = Claim.objects.filter(with_gap, relationship__job__among=[job.pk for job in jobs])
    if expired := {*claims.values_list("relationship", flat=True)}:
        claims.delete()
    if edited := [job.pk for job in jobs if job.code_changed_at == now]:
        with_code = origins_where(lambda rules: rules.expires_with_code)
        claims = Claim.objects.filter(origin__in=with_code, relationship__job__among=edited)
        expired.update(claims.values_list("relationship", flat=True))
    changes = recompute(jobs, now, expired.union(touched), new)
    announce(changes.values())
    return changes


def announce(changes: Iterable[StatusChanges]) -> None:
    if queued := [pk for one in changes for pk in one.proposed]:
        proposed.send(Relationship, relationships=queued)


def refresh_edges(job: Job, now: datetime, only: Collection[int] | None = None) -> StatusChanges:
    """Recomputes a locked job's relationships, or `only` some of them, without announcing any."""
    return recompute([job], now, job.relationships.values_list("pk", flat=True) if only is None else only)[job.pk]


def recompute(
    jobs: Collection[Job], now: datetime, relationships: Iterable[int], new: Sequence[Claim] = ()
) -> dict[int, StatusChanges]:
    """Recomputes some relationships of locked jobs, and then the jobs' gaps and coverage. The result is by job.

    `new` are all the claims of relationships that have just been created, which need not be read again.
    """
    by_id = {job.pk: job for job in jobs}
    changes = _apply_claims(by_id, now, _Edges(relationships, new), new)
    close_answered(by_id, now)
    rate_coverage(by_id)
    return changes


class _Edges:
    """Some relationships, with what their state is derived from."""

    def __init__(self, ids: Iterable[int], new: Sequence[Claim]) -> None:
        self.relationships = {claim.relationship_id: claim.relationship for claim in new}
        self.claims: dict[int, list[_Brief]] = defaultdict(list)
        self.history: dict[int, list[Revision]] = defaultdict(list)
        self.stopped: set[int] = set()
        briefs = [_Brief(*attrgetter(*_Brief._fields)(claim)) for claim in new]
        if stored := {*ids} - self.relationships.keys():
            self.relationships |= {one.pk: one for one in Relationship.objects.filter(pk__among=stored)}
            briefs += map(_Brief._make, Claim.objects.filter(relationship__among=stored).values_list(*_Brief._fields))
            for old in Revision.objects.filter(relationship__among=stored).order_by("-pk"):
                self.history[old.relationship_id].append(old)
            self.stopped.update(TagStop.objects.filter(relationship__among=stored).values_list("revision", flat=True))
        for claim in sorted(briefs, key=_precedence):
            self.claims[claim.relationship_id].append(claim)


def _apply_claims(
    jobs: Mapping[int, Job], now: datetime, edges: _Edges, new: Sequence[Claim]
) -> dict[int, StatusChanges]:
    relationships = [one for _, one in sorted(edges.relationships.items())]
    valid = {one.pk: _valid_claims(edges.claims[one.pk], jobs[one.job_id]) for one in relationships}
    # A run may be reported only after its code has changed. Its new edge is retired, yet needs a revision.
    bases = {
        one.pk: valid[one.pk] or (edges.claims[one.pk] if one.revision_id is None else []) for one in relationships
    }
    whole = {claim.pk: claim for claim in new}
    if unread := {claim.pk for basis in bases.values() for claim in _with_evidence(basis)} - whole.keys():
        whole |= {claim.pk: claim for claim in Claim.objects.filter(pk__among=unread)}

    due: dict[int, Revision] = {}
    edited, moving_tags = [], set()
    for relationship in relationships:
        if basis := bases[relationship.pk]:
            earlier = edges.history[relationship.pk]
            revision = _first_seen_in_code(basis, earlier, edges.stopped)
            revision = revision or _revision_for(relationship, basis, earlier, now)
            due[relationship.pk] = revision
            links = revision.links
            if _copy_details(revision, basis, whole):
                edited.append(revision)
                if revision.pk is not None and revision.links != links:
                    moving_tags.add(relationship.job_id)
    overwrite(Revision, edited, [*DETAIL_FIELDS, "fingerprints"])

    by_job, updated, moved, lapsed = {job: StatusChanges() for job in jobs}, [], [], []
    for relationship in relationships:
        changes = by_job[relationship.job_id]
        before, old_state = _summary(relationship), (relationship.revision_id, relationship.status)
        earlier_origin = relationship.origin
        _summarise(relationship, due.get(relationship.pk), valid[relationship.pk])
        if (relationship.revision_id, relationship.status) != old_state:
            relationship.changed_at = now
            if old_state[0] is not None:  # a new one has nothing published
                moved.append(relationship.pk)
                moving_tags.add(relationship.job_id)
            if relationship.status == Status.RETIRED:
                changes.retired.append(relationship.pk)
            elif relationship.status == Status.PENDING:
                changes.proposed.append(relationship.pk)
        elif _explains(relationship.origin, earlier_origin) and relationship.status == Status.PENDING:
            changes.proposed.append(relationship.pk)  # other policies may match it now
        if old_state[0] in edges.stopped and old_state[0] != relationship.revision_id:
            lapsed.append(old_state[0])
        if _summary(relationship) != before:
            updated.append(relationship)
    if updated:
        update_each(
            Relationship, [*_SUMMARY, "changed_at"], [(one.pk, *_summary(one), one.changed_at) for one in updated]
        )
        update_summaries({one.job_id for one in updated})
    invalidate_tags(moving_tags.union(job for job, changes in by_job.items() if changes.proposed))
    if lapsed:
        stops_lapsed.send(TagStop, revisions=lapsed)
    publish(moved, now)
    return by_job


def _precedence(claim: _Brief) -> tuple[int, bool, float, str]:
    return rules_of(claim.origin).rank, claim.unseen, -claim.confidence, claim.key


def _valid_claims(claims: list[_Brief], job: Job) -> list[_Brief]:
    """Leaves out runs of code that has changed since, which say nothing about the job as it is now."""
    if job.deleted_at:
        return []
    changed_at = job.code_changed_at
    return [
        one
        for one in claims
        if not (changed_at and one.seen_at < changed_at and rules_of(one.origin).expires_with_code)
    ]


def _explains(origin: str, earlier: str) -> bool:
    """Says whether the job's definition now shows an edge that had only been observed."""
    return rules_of(origin).reads_definition and rules_of(earlier).cumulative


def _first_seen_in_code(claims: list[_Brief], history: list[Revision], stopped: Collection[int]) -> Revision | None:
    """Keeps the revision of an edge that only runs had shown when the code shows it too, since nothing has changed."""
    if len(history) != 1 or not _explains(claims[0].origin, history[0].origin):
        return None
    [revision] = history
    if not any(claim.origin == revision.origin and claim.fingerprint in revision.fingerprints for claim in claims):
        return None
    if revision.pk in stopped and became_plain_copy(revision.kind, claims[0].kind):
        return None
    revision.fingerprints = sorted({claim.fingerprint for claim in claims if claim.origin == claims[0].origin})
    return revision


def _revision_for(relationship: Relationship, claims: list[_Brief], history: list[Revision], now: datetime) -> Revision:
    """Returns the revision that the claims describe: the current one, an earlier one, or a new one."""
    history = sorted(history, key=lambda revision: revision.pk != relationship.revision_id)
    origin = claims[0].origin
    if history and relationship.category == Category.TABLE:
        return history[0]  # it has no transformation
    if history and not rules_of(origin).sees_transformation:
        return history[0]
    fingerprints = {claim.fingerprint for claim in claims if claim.origin == origin}
    for revision in history:
        known = set(revision.fingerprints)
        # A verdict on several argument sets still holds when one of them falls out of use.
        if fingerprints == known or (fingerprints < known and revision.verdict != Verdict.PENDING):
            return revision
    return Revision(relationship=relationship, fingerprints=sorted(fingerprints), created_at=now)


def _with_evidence(claims: list[_Brief]) -> list[_Brief]:
    """The leading claim and its support. Argument sets only repeat each other's evidence, but producers do not."""
    others = (one for one in claims[1:] if one.origin != claims[0].origin or rules_of(one.origin).cumulative)
    return [*claims[:1], *(one for one in others if not rules_of(one.origin).speculative)]


def _copy_details(revision: Revision, claims: list[_Brief], whole: Mapping[int, Claim]) -> bool:
    """Copies the leading claim to the revision, with the others' evidence. Returns whether the revision changed."""
    leader, *support = (whole[claim.pk] for claim in _with_evidence(claims))
    wordings = (claim.transformation for claim in claims if claim.origin == leader.origin and claim.transformation)
    links = (link for one in claims if one.origin == leader.origin for link in links_of(one.field_links, one.kind))
    details: dict[str, Any] = {
        "origin": leader.origin,
        "kind": leader.kind,
        "via": leader.via,
        "field_links": stored_links(links, leader.kind),
        "confidence": leader.confidence,
        "reasons": leader.reasons,
        "transformation": "\n".join(dict.fromkeys(wordings)),
        "evidence": [item for claim in (leader, *support) for item in claim.evidence],
        "analysis_id": leader.analysis_id,
    }
    gains = [(one.confidence_gain, one.origin) for one in support if one.origin != leader.origin]
    gain, origin = max(gains, default=(0, ""))
    if gain:
        details["confidence"] = round(gain + (1 - gain) * leader.confidence, 4)
        details["reasons"] = [*leader.reasons, rules_of(origin).gain_reason]
    changed = revision.pk is None or any(getattr(revision, name) != value for name, value in details.items())
    for name, value in details.items():
        setattr(revision, name, value)
    return changed


def _summarise(relationship: Relationship, revision: Revision | None, claims: list[_Brief]) -> None:
    if revision is None or not claims:
        relationship.revision_id = revision.pk if revision else relationship.revision_id
        relationship.status, relationship.prior_id, relationship.unseen = Status.RETIRED, None, False
        return
    if revision.pk != relationship.revision_id:
        if relationship.status == Status.CONFIRMED:
            relationship.prior_id = relationship.revision_id
        elif relationship.status != Status.PENDING or relationship.prior_id == revision.pk:
            relationship.prior_id = None
    relationship.revision_id, relationship.status = revision.pk, revision.verdict
    relationship.kind, relationship.origin = revision.kind, revision.origin
    relationship.confidence = revision.confidence
    relationship.unseen = all(claim.unseen for claim in claims)


def _summary(relationship: Relationship) -> list[Any]:
    return [getattr(relationship, name) for name in _SUMMARY]
