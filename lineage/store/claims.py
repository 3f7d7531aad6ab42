"""From claims to relationships: which one an edge lands on, and what its claims make of its revision and status."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from lineage.analysis.report import Edge, Kind
from lineage.models import Category, Claim, Dataset, Job, Origin, Relationship, Revision, Status, TagStop, Verdict
from lineage.models.base import overwrite
from lineage.store.identity import node_id
from lineage.store.summaries import disturb, tally
from lineage.store.text import digest, storable
from lineage.store.verdicts import publish

TESTIMONY = ["origin", "kind", "confidence", "reasons", "transformation", "evidence", "analysis"]
_SUMMARY = ["kind", "origin", "confidence", "status", "unseen", "revision_id", "prior_id"]
_STRENGTH = list(Kind)
_COPIES = (Kind.DIRECT, Kind.RENAME)


class Identity(NamedTuple):
    """Of a relationship within its job, with each dataset as its node."""

    source: int
    source_column: str
    target: int
    target_column: str
    category: str


@dataclass(slots=True)
class Settled:
    proposed: list[int] = field(default_factory=list)
    retired: list[int] = field(default_factory=list)


def identity_of(relationship: Relationship) -> Identity:
    return Identity(
        node_id(relationship.source),
        relationship.source_column,
        node_id(relationship.target),
        relationship.target_column,
        relationship.category,
    )


def claim_of(edges: Sequence[Edge], digests: Mapping[str, str] | None = None, **fields: Any) -> Claim:
    """One claim for the edges of a report that have the same identity, as two writes to one table give.

    `digests` are the keyed digests of the job's arguments, by name. Those that the edges are computed with enter the
    claim's fingerprint.
    """
    edges = sorted(edges, key=lambda edge: -_STRENGTH.index(edge.kind))
    ways = sorted({(edge.kind.value, "" if edge.kind is Kind.TABLE else edge.fingerprint) for edge in edges})
    used = [(name, (digests or {}).get(name)) for name in sorted({name for edge in edges for name in edge.arguments})]
    return Claim(
        kind=edges[0].kind.value,
        fingerprint=digest(ways, *used),
        confidence=max(edge.confidence for edge in edges),
        reasons=storable(_distinct(reason for edge in edges for reason in edge.reasons)),
        transformation=storable("\n".join(_distinct(edge.transformation for edge in edges if edge.transformation))),
        evidence=storable([item.to_json() for item in _distinct(item for edge in edges for item in edge.evidence)]),
        **fields,
    )


def relationships_of(job: Job) -> list[Relationship]:
    return list(job.relationships.select_related("source", "target").order_by("pk"))


def relationships_like(job: Job, drafts: Iterable[Relationship]) -> list[Relationship]:
    """The job's relationships with these identities, under any name, and perhaps a few more."""
    identities = [identity_of(draft) for draft in drafts]
    sources, source_columns, targets, target_columns = ({one[at] for one in identities} for at in range(4))
    for alias, node in Dataset.objects.filter(merged_into__among=sources | targets).values_list("pk", "merged_into"):
        for ends in (sources, targets):
            if node in ends:
                ends.add(alias)
    found = job.relationships.filter(target__among=targets, target_column__among=target_columns)
    # Compared here: the database would look up every combination of the four.
    rows = found.values_list("pk", "source", "source_column")
    ids = [pk for pk, source, column in rows if source in sources and column in source_columns]
    return list(Relationship.objects.filter(pk__among=ids).select_related("source", "target").order_by("pk"))


def upsert_claims(job: Job, claims: Sequence[tuple[Relationship, Claim]], now: datetime) -> None:
    """Saves each claim on the job's relationship with the identity of its draft, which is saved if there is none."""
    # After a merge a job may have one edge under two names. The one that has been decided on lives on.
    preference = [Status.RETIRED, Status.PENDING, Status.REJECTED, Status.CONFIRMED]
    similar = relationships_like(job, (draft for draft, _ in claims))
    ranked = sorted(similar, key=lambda one: preference.index(Status(one.status)))
    known = {identity_of(relationship): relationship for relationship in ranked}
    new = []
    for draft, claim in claims:
        claim.relationship = known.setdefault(identity_of(draft), draft)
        if claim.relationship is draft:
            draft.job, draft.created_at, draft.changed_at = job, now, now
            draft.kind, draft.origin, draft.confidence = claim.kind, claim.origin, claim.confidence
            new.append(draft)
    Relationship.objects.bulk_create(new, batch_size=2000)
    Claim.objects.bulk_create(
        [claim for _, claim in claims],
        batch_size=2000,
        update_conflicts=True,
        unique_fields=["relationship", "origin", "key"],
        update_fields=[*TESTIMONY[1:], "fingerprint", "seen_at", "unseen", "closes", "automatic"],
    )


def settle(job: Job, now: datetime, only: Collection[int] | None = None) -> Settled:
    """Derives the revision, status and publication of a locked job's relationships, or `only` some, from the claims."""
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
    reworded = []
    for relationship in relationships:
        # A run may be reported only after its code has changed. Its edge is born retired, yet needs a revision.
        standing = _standing(claims[relationship.pk], job)
        if said := standing or (claims[relationship.pk] if relationship.revision_id is None else []):
            earlier = history[relationship.pk]
            revision = _first_seen_in_code(said, earlier, stopped) or _revision_for(relationship, said, earlier, now)
            due[relationship.pk] = revision
            if _restate(revision, said):
                reworded.append(revision)
    overwrite(Revision, reworded, [*TESTIMONY, "fingerprints"])

    settled, updated, moved = Settled(), [], []
    for relationship in relationships:
        before, stood = _summary(relationship), (relationship.revision_id, relationship.status)
        from_runs = relationship.origin == Origin.RUNTIME
        _sum_up(relationship, due.get(relationship.pk), _standing(claims[relationship.pk], job))
        if (relationship.revision_id, relationship.status) != stood:
            relationship.changed_at = now
            if stood[0] is not None:  # a new one has nothing published
                moved.append(relationship.pk)
            if relationship.status == Status.RETIRED:
                settled.retired.append(relationship.pk)
            elif relationship.status == Status.PENDING:
                settled.proposed.append(relationship.pk)
        elif from_runs and relationship.origin == Origin.STATIC and relationship.status == Status.PENDING:
            settled.proposed.append(relationship.pk)  # other policies may match it now
        if _summary(relationship) != before:
            updated.append(relationship)
    overwrite(Relationship, updated, [*_SUMMARY, "changed_at"])
    if updated:
        tally([job.pk])
    if moved or settled.proposed:
        disturb([job.pk])
    publish(moved, now)
    return settled


def _precedence(claim: Claim) -> tuple[int, bool, float, str]:
    return Origin.values.index(claim.origin), claim.unseen, -claim.confidence, claim.key


def _outdated(claim: Claim, job: Job) -> bool:
    """A run of code that has changed since says nothing of the job as it is."""
    return claim.origin == Origin.RUNTIME and job.code_changed_at is not None and claim.seen_at < job.code_changed_at


def _standing(claims: list[Claim], job: Job) -> list[Claim]:
    return [] if job.deleted_at else [claim for claim in claims if not _outdated(claim, job)]


def unmasks(before: str, after: str) -> bool:
    """Whether an edge of the first kind has turned out to be a plain copy, at which no tag can stop."""
    return after in _COPIES and before not in _COPIES


def _first_seen_in_code(claims: list[Claim], history: list[Revision], stopped: Collection[int]) -> Revision | None:
    """The code explains an edge that only its runs had shown. Nothing has changed, so the revision stays."""
    if len(history) != 1 or history[0].origin != Origin.RUNTIME or claims[0].origin != Origin.STATIC:
        return None
    [revision] = history
    if not any(claim.origin == Origin.RUNTIME and claim.fingerprint in revision.fingerprints for claim in claims):
        return None
    if revision.pk in stopped and unmasks(revision.kind, claims[0].kind):
        return None
    revision.fingerprints = sorted({claim.fingerprint for claim in claims if claim.origin == Origin.STATIC})
    return revision


def _revision_for(relationship: Relationship, claims: list[Claim], history: list[Revision], now: datetime) -> Revision:
    """The revision that these claims describe: the current one, an earlier one with its verdict, or a new one."""
    history = sorted(history, key=lambda revision: revision.pk != relationship.revision_id)
    origin = claims[0].origin
    if history and relationship.category == Category.TABLE:
        return history[0]  # it has no transformation
    if history and origin in (Origin.RUNTIME, Origin.MODEL):
        return history[0]  # neither sees the transformation well enough to say that it has changed
    ways = {claim.fingerprint for claim in claims if claim.origin == origin}
    for revision in history:
        known = set(revision.fingerprints)
        # A verdict on several argument sets still holds when one of them falls out of use.
        if ways == known or (ways < known and revision.verdict != Verdict.PENDING):
            return revision
    return Revision(relationship=relationship, fingerprints=sorted(ways), created_at=now)


def _restate(revision: Revision, claims: list[Claim]) -> bool:
    """Gives the revision the words of its leading claim, with the others in support. Says whether that changed it."""
    leader = claims[0]
    # Argument sets repeat each other. Producers are witnesses in their own right.
    support = [
        one for one in claims[1:] if one.origin == Origin.RUNTIME or one.origin not in (leader.origin, Origin.MODEL)
    ]
    wordings = (claim.transformation for claim in claims if claim.origin == leader.origin and claim.transformation)
    said: dict[str, Any] = {
        "origin": leader.origin,
        "kind": leader.kind,
        "confidence": leader.confidence,
        "reasons": leader.reasons,
        "transformation": "\n".join(_distinct(wordings)),
        "evidence": [item for claim in (leader, *support) for item in claim.evidence],
        "analysis_id": leader.analysis_id,
    }
    if leader.origin != Origin.RUNTIME and any(claim.ran for claim in support):
        said["confidence"] = round((1 + leader.confidence) / 2, 4)  # half the doubt is gone
        said["reasons"] = [*leader.reasons, "It was also seen at run time."]
    changed = revision.pk is None or any(getattr(revision, name) != value for name, value in said.items())
    for name, value in said.items():
        setattr(revision, name, value)
    return changed


def _sum_up(relationship: Relationship, revision: Revision | None, claims: list[Claim]) -> None:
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


def _distinct(items: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(items))
