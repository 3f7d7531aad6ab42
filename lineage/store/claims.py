"""Builds claims from a report's edges, and saves each on the relationship that it belongs to."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from lineage.analysis.report import COPY_KINDS, Edge, Kind
from lineage.models import Claim, Dataset, Job, Relationship, Status
from lineage.models.field_links import FieldLink, stored_links
from lineage.store.identity import node_id
from lineage.store.text import column_name, digest, storable

DETAIL_FIELDS = [
    "origin",
    "kind",
    "via",
    "field_links",
    "confidence",
    "reasons",
    "transformation",
    "evidence",
    "analysis",
]
_STRENGTH = list(Kind)
Draft = tuple[Relationship, Claim]
"""An unsaved claim, with an unsaved relationship that has its identity."""


class Identity(NamedTuple):
    """What identifies a relationship within its job. Each dataset is given as its node, after merges."""

    source: int
    source_column: str
    target: int
    target_column: str
    category: str


def identity_of(relationship: Relationship) -> Identity:
    return Identity(
        node_id(relationship.source),
        relationship.source_column,
        node_id(relationship.target),
        relationship.target_column,
        relationship.category,
    )


def claim_of(edges: Sequence[Edge], digests: Mapping[str, str] | None = None, **fields: Any) -> Claim:
    """Builds one claim from a report's edges that have the same identity, as two writes to one table do.

    `digests` are the keyed digests of the job's arguments. Those that the edges depend on enter the fingerprint.
    """
    edges = sorted(edges, key=lambda edge: -_STRENGTH.index(edge.kind))
    computations = sorted({(edge.kind.value, "" if edge.kind is Kind.TABLE else edge.fingerprint) for edge in edges})
    used = [(name, (digests or {}).get(name)) for name in sorted({name for edge in edges for name in edge.arguments})]
    return Claim(
        kind=edges[0].kind.value,
        via=edges[0].via.value if edges[0].via else "",
        field_links=stored_links(map(_link, edges), edges[0].kind),
        fingerprint=digest(computations, *used),
        confidence=max(edge.confidence for edge in edges),
        reasons=storable(_distinct(reason for edge in edges for reason in edge.reasons)),
        transformation=storable("\n".join(_distinct(edge.transformation for edge in edges if edge.transformation))),
        evidence=storable([item.to_json() for item in _distinct(item for edge in edges for item in edge.evidence)]),
        **fields,
    )


def _link(edge: Edge) -> FieldLink:
    keeps_fields = edge.kind in COPY_KINDS if edge.keeps_fields is None else edge.keeps_fields
    return FieldLink(column_name(edge.source.field), column_name(edge.target.field), keeps_fields)


def relationships_of(job: Job) -> list[Relationship]:
    return list(job.relationships.select_related("source", "target").order_by("pk"))


def relationships_like(drafts: Collection[Relationship]) -> list[Relationship]:
    """Returns the drafts' jobs' relationships with these identities, under any name, and perhaps a few more."""
    stored = Relationship.objects.filter(job__among={draft.job_id for draft in drafts})
    if not stored.exists():
        return []
    identities = [identity_of(draft) for draft in drafts]
    sources, source_columns, targets, target_columns = ({one[at] for one in identities} for at in range(4))
    for alias, node in Dataset.objects.filter(merged_into__among=sources | targets).values_list("pk", "merged_into"):
        for ends in (sources, targets):
            if node in ends:
                ends.add(alias)
    # Compared here: the database would look up every combination of them.
    rows = stored.filter(target__among=targets).values_list("pk", "source", "source_column", "target_column")
    ids = [
        pk
        for pk, source, read, written in rows
        if source in sources and read in source_columns and written in target_columns
    ]
    return list(Relationship.objects.filter(pk__among=ids).select_related("source", "target").order_by("pk"))


def upsert_claims(job: Job, claims: Sequence[Draft], now: datetime) -> dict[Identity, int]:
    """Saves one job's claims, and returns the ids of their relationships."""
    for draft, _ in claims:
        draft.job_id = job.pk
    save_claims(claims, now)
    return claimed(claims)


def claimed(saved: Iterable[Draft]) -> dict[Identity, int]:
    return {identity_of(draft): claim.relationship_id for draft, claim in saved}


def save_claims(claims: Sequence[Draft], now: datetime) -> list[Claim]:
    """Saves each claim on the relationship that matches its draft, or else on the draft, which must name its job.

    Returns the claims whose relationships are new. Those have no other claims, and no revision yet.
    """
    # After a merge a job may have one edge under two names. The one that has been decided on lives on.
    preference = [Status.RETIRED, Status.PENDING, Status.REJECTED, Status.CONFIRMED]
    similar = relationships_like([draft for draft, _ in claims])
    ranked = sorted(similar, key=lambda one: preference.index(Status(one.status)))
    known = {(one.job_id, identity_of(one)): one for one in ranked}
    new = []
    for draft, claim in claims:
        claim.relationship = known.setdefault((draft.job_id, identity_of(draft)), draft)
        if claim.relationship is draft:
            draft.created_at = draft.changed_at = now
            draft.kind, draft.origin, draft.confidence = claim.kind, claim.origin, claim.confidence
            new.append(draft)
    Relationship.objects.bulk_create(new, batch_size=2000)
    Claim.objects.bulk_create(
        [claim for _, claim in claims],
        batch_size=2000,
        update_conflicts=True,
        unique_fields=["relationship", "origin", "key"],
        update_fields=[*DETAIL_FIELDS[1:], "fingerprint", "seen_at", "unseen", "closes", "automatic"],
    )
    created = {one.pk for one in new}
    return [claim for _, claim in claims if claim.relationship_id in created]


def became_plain_copy(before: str, after: str) -> bool:
    """Says whether an edge of the first kind has turned out to be a plain copy, at which no tag can stop."""
    return after in COPY_KINDS and before not in COPY_KINDS


def _distinct(items: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(items))
