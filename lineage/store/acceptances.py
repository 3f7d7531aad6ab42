"""Records that stewards accept gaps, and takes that back."""

from collections.abc import Collection

from django.utils import timezone

from lineage.models import GapAcceptance
from lineage.store.text import storable


def accept_gaps(gaps: Collection[int], *, author: str, reason: str) -> None:
    now = timezone.now()
    rows = (GapAcceptance(gap_id=gap, author=author, reason=storable(reason), at=now) for gap in gaps)
    GapAcceptance.objects.bulk_create(rows, batch_size=2000, ignore_conflicts=True)


def withdraw_acceptances(gaps: Collection[int]) -> None:
    GapAcceptance.objects.filter(gap__among=gaps).delete()
