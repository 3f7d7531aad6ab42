"""Derives each relationship's revision, status and confidence from its claims.

- If the fingerprint is that of the current revision or an earlier one, that revision's verdict holds, and its evidence
  follows the code. A table edge has only one revision.
- If the fingerprint is new, the edge is pending. What was published stays so, marked as stale, until the next verdict.
- If no claim is left that counts, the edge is retired. It gets its verdict back if it is claimed again.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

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
from lineage.models.base import overwrite
from lineage.models.field_links import stored_links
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


def refresh_job(job: Job, now: datetime) -> StatusChanges:
    """Recomputes all the relationships of a locked job, and announces those that enter the review queue."""
    expiring = origins_where(lambda rules: rules.expires_with_gap)
    Claim.objects.filter(relationship__job=job, origin__in=expiring, closes__ended_at__isnull=False).delete()
    changes = refresh_edges(job, now)
    if changes.proposed:
        proposed.send(Relationship, job=job, relationships=changes.proposed)
    return changes


def refresh_edges(job: Job, now: datetime, only: Collection[int] | None = None) -> StatusChanges:
    """Recomputes a locked job's relationships, or `only` some of them, and then the job's gaps and coverage."""
    changes = _apply_claims(job, now, only)
    close_answered([job.pk], now)
    rate_coverage([job.pk])
    return changes


def _apply_claims(job: Job, now: datetime, only: Collection[int] | None) -> StatusChanges:
    chosen = job.relationships.all() if only is None else Relationship.objects.filter(pk__among=only)
    theirs: dict[str, Any] = {"relationship__job": job} if only is None else {"relationship__among": only}
    claims: dict[int, list[Claim]] = defaultdict(list)
    for claim in sorted(Claim.objects.filter(**theirs), key=_precedence):
        claims[claim.relationship_id].append(claim)
    history: dict[int, list[Revision]] = defaultdict(list)
    for old in Revision.objects.filter(**theirs).order_by("-pk"):
        history[old.relationship_id].append(old)

    stopped = set(TagStop.objects.filter(**theirs).values_list("revision", flat=True))

    relationships = list(chosen.order_by("pk"))
    due: dict[int, Revision] = {}
    edited, relinked = [], False
    for relationship in relationships:
        # A run may be reported only after its code has changed. Its new edge is retired, yet needs a revision.
        valid = _valid_claims(claims[relationship.pk], job)
        if basis := valid or (claims[relationship.pk] if relationship.revision_id is None else []):
            earlier = history[relationship.pk]
            revision = _first_seen_in_code(basis, earlier, stopped) or _revision_for(relationship, basis, earlier, now)
            due[relationship.pk] = revision
            links = revision.links
            if _copy_details(revision, basis):
                edited.append(revision)
                relinked |= revision.pk is not None and revision.links != links
    overwrite(Revision, edited, [*DETAIL_FIELDS, "fingerprints"])

    changes, updated, moved, lapsed = StatusChanges(), [], [], []
    for relationship in relationships:
        before, old_state = _summary(relationship), (relationship.revision_id, relationship.status)
        earlier_origin = relationship.origin
        _summarise(relationship, due.get(relationship.pk), _valid_claims(claims[relationship.pk], job))
        if (relationship.revision_id, relationship.status) != old_state:
            relationship.changed_at = now
            if old_state[0] is not None:  # a new one has nothing published
                moved.append(relationship.pk)
            if relationship.status == Status.RETIRED:
                changes.retired.append(relationship.pk)
            elif relationship.status == Status.PENDING:
                changes.proposed.append(relationship.pk)
        elif _explains(relationship.origin, earlier_origin) and relationship.status == Status.PENDING:
            changes.proposed.append(relationship.pk)  # other policies may match it now
        if old_state[0] in stopped and old_state[0] != relationship.revision_id:
            lapsed.append(old_state[0])
        if _summary(relationship) != before:
            updated.append(relationship)
    overwrite(Relationship, updated, [*_SUMMARY, "changed_at"])
    if updated:
        update_summaries([job.pk])
    if moved or changes.proposed or relinked:
        invalidate_tags([job.pk])
    if lapsed:
        stops_lapsed.send(TagStop, revisions=lapsed)
    publish(moved, now)
    return changes


def _precedence(claim: Claim) -> tuple[int, bool, float, str]:
    return rules_of(claim.origin).rank, claim.unseen, -claim.confidence, claim.key


def _valid_claims(claims: list[Claim], job: Job) -> list[Claim]:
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


def _first_seen_in_code(claims: list[Claim], history: list[Revision], stopped: Collection[int]) -> Revision | None:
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


def _revision_for(relationship: Relationship, claims: list[Claim], history: list[Revision], now: datetime) -> Revision:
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


def _copy_details(revision: Revision, claims: list[Claim]) -> bool:
    """Copies the leading claim to the revision, with the others' evidence. Returns whether the revision changed."""
    leader = claims[0]
    # Argument sets only repeat each other's evidence, but each producer has its own.
    others = (one for one in claims[1:] if one.origin != leader.origin or rules_of(one.origin).cumulative)
    support = [one for one in others if not rules_of(one.origin).speculative]
    wordings = (claim.transformation for claim in claims if claim.origin == leader.origin and claim.transformation)
    links = (link for claim in claims if claim.origin == leader.origin for link in claim.links)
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


def _summarise(relationship: Relationship, revision: Revision | None, claims: list[Claim]) -> None:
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
