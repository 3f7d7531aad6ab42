"""Stores what a connector must remember from one event to the next. Senders with different scopes share none of it."""

import json
from typing import Any

from django.conf import settings
from django.utils import timezone

from lineage import bounded_json
from lineage.ingest.events.observations import MAX_EXPANSION, InvalidEvent
from lineage.models import Event, ReaderState
from lineage.store.text import digest


def load(event: Event, *name: str) -> Any:
    body = ReaderState.objects.filter(key=digest(event.accounts, *name)).values_list("body", flat=True).first()
    return None if body is None else json.loads(body)


def save(event: Event, *name: str, value: Any) -> None:
    body, megabytes = json.dumps(value, separators=(",", ":")), MAX_EXPANSION * settings.HEADWATER_EVENT_MEGABYTES
    try:
        bounded_json.check_values(body, megabytes)
    except bounded_json.BadJson as excess:
        raise InvalidEvent(f"The run's events add up to too much. {excess}") from None
    if len(body) > megabytes * 2**20:
        raise InvalidEvent(f"The run's events add up to more than the limit of {megabytes} MB.")
    ReaderState.objects.bulk_create(
        [ReaderState(key=digest(event.accounts, *name), body=body, updated_at=timezone.now())],
        update_conflicts=True,
        unique_fields=["key"],
        update_fields=["body", "updated_at"],
    )
