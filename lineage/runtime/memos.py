"""What a reader keeps between events. Senders with different scopes share none of it."""

from __future__ import annotations

import json
from typing import Any

from django.utils import timezone

from lineage.models import Event, Memo
from lineage.store.text import digest


def recall(event: Event, *name: str) -> Any:
    body = Memo.objects.filter(key=digest(event.accounts, *name)).values_list("body", flat=True).first()
    return None if body is None else json.loads(body)


def keep(event: Event, *name: str, value: Any) -> None:
    Memo.objects.bulk_create(
        [Memo(key=digest(event.accounts, *name), body=json.dumps(value), updated_at=timezone.now())],
        update_conflicts=True,
        unique_fields=["key"],
        update_fields=["body", "updated_at"],
    )
