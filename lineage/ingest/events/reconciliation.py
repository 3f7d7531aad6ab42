"""Compares the edges in a job's code with the edges that its runs showed."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db.models import Case, Count, Exists, OuterRef, QuerySet, Value, When

from lineage.models import Claim, Job, Origin, Relationship
from lineage.models.relationships import DECLARERS

SEEN = ("runtime", "code", "both")


def edges_of(job: Job) -> QuerySet[Relationship, Any]:
    """Returns the edges that the job's code or runs show. Each has `seen`, which says where."""
    in_code = Exists(Claim.objects.filter(relationship=OuterRef("pk"), origin=Origin.STATIC))
    ran = Exists(_runtime_claims(job).filter(relationship=OuterRef("pk")))
    seen = Case(When(in_code & ran, then=Value("both")), When(in_code, then=Value("code")), default=Value("runtime"))
    return job.relationships.live().filter(in_code | ran).annotate(seen=seen)


def counts(job: Job) -> dict[str, int]:
    found = dict(edges_of(job).order_by().values_list("seen").annotate(Count("pk")))  # type: ignore[misc]
    return {seen: found.get(seen, 0) for seen in SEEN}


def has_run(job: Job) -> bool:
    """Tells whether a producer has reported a run of the current code. Until then there is nothing to compare."""
    return _runtime_claims(job).filter(relationship__job=job).exists()


def producers_by_edge(job: Job, edges: Iterable[Relationship]) -> dict[int, list[tuple[str, datetime]]]:
    """Maps each edge to the producers that reported it, each with the time of its latest report."""
    claims = _runtime_claims(job).filter(relationship__among=[edge.pk for edge in edges]).order_by("key")
    found = defaultdict(list)
    for edge, producer, seen_at in claims.values_list("relationship", "key", "seen_at"):
        found[edge].append((producer, seen_at))
    return found


def _runtime_claims(job: Job) -> QuerySet[Claim]:
    claims = Claim.objects.filter(origin=Origin.RUNTIME).exclude(key__in=DECLARERS)
    return claims.filter(seen_at__gte=job.code_changed_at) if job.code_changed_at else claims
