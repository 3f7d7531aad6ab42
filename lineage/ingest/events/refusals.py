"""Keeps count of the events that were refused on arrival, because producers rarely show the answer to anyone."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from django.db import DatabaseError
from django.db.models import F
from django.utils import timezone

from lineage.analysis.redaction import redact
from lineage.models import Refusal
from lineage.store.text import clipped, digest

KEPT = 200


def note_refusals(sender: str, reasons: Iterable[str]) -> None:
    """Reasons that differ only in their numbers, such as a position in the body, are counted together."""
    counts = Counter(clipped(redact(reason), 300) for reason in reasons)
    with suppress(DatabaseError):  # the sender still needs its answer
        for reason, count in counts.most_common(10):
            key = digest(sender, re.sub(r"\d+", "", reason))
            row, new = Refusal.objects.get_or_create(key=key, defaults={"sender": sender, "reason": reason})
            Refusal.objects.filter(pk=row.pk).update(count=F("count") + count, reason=reason, last_at=timezone.now())
            if new:
                oldest = Refusal.objects.order_by("-last_at").values_list("pk", flat=True)[KEPT:]
                Refusal.objects.filter(pk__in=list(oldest)).delete()
