"""Updates what is derived from a job's edges: their counts, and the stored results of tag propagation."""

from collections.abc import Collection
from typing import Any

from django.db.models import Count, F, Min, Q, QuerySet

from lineage.models import EdgeSummary, Origin, Relationship, Status, TagInvalidation, TagSuggestionState
from lineage.models.relationships import changed_since_rejected
from lineage.signals import tags_invalidated


def summed(edges: QuerySet[Relationship], *by: str) -> QuerySet[Any]:
    """Computes the figures of an `EdgeSummary` for any edges."""
    rows: QuerySet[Any] = edges.values(*by).annotate(
        edges=Count("pk"),
        changed=Count("pk", filter=Q(status=Status.PENDING, prior__isnull=False)),
        was_rejected=Count("pk", filter=changed_since_rejected()),
        by_model=Count("pk", filter=Q(origin=Origin.MODEL)),
        least_confidence=Min("confidence"),
        since=Min("changed_at"),
    )
    return rows


def update_summaries(jobs: Collection[int]) -> None:
    """Counts the jobs' edges afresh, so that no error can build up. The caller has locked the jobs."""
    EdgeSummary.objects.filter(job__among=jobs).delete()
    rows = summed(Relationship.objects.filter(job__among=jobs), "job_id", "status").annotate(first=Min("pk"))
    EdgeSummary.objects.bulk_create((EdgeSummary(**row) for row in rows.order_by("job_id", "status")), batch_size=2000)


def invalidate_tags(jobs: Collection[int]) -> None:
    """Notes that tags may now flow differently through these jobs. It only adds rows, so writers never wait."""
    TagInvalidation.objects.bulk_create((TagInvalidation(job_id=job) for job in sorted(jobs)), batch_size=2000)
    if jobs:
        tags_invalidated.send(TagInvalidation)


def note_catalog_change() -> None:
    """Marks the suggested tags as out of date. The caller holds the lock on names."""
    TagSuggestionState.objects.update(catalog_changes=F("catalog_changes") + 1)
