"""Tells the graph's outbox of names that have changed, so that Neo4j shows the new ones."""

from collections.abc import Iterable

from django.utils import timezone

from lineage.models import Outbox


def republish(*, datasets: Iterable[int] = (), jobs: Iterable[int] = ()) -> None:
    """Call it in the transaction that renames or merges them. No read waits, since answers take names from here."""
    subjects = [*({"dataset_id": pk} for pk in datasets), *({"job_id": pk} for pk in jobs)]
    Outbox.objects.bulk_create(Outbox(**subject, created_at=timezone.now(), awaited=False) for subject in subjects)
