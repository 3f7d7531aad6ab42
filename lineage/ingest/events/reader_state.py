"""Stores what a connector must remember from one event to the next. Senders with different scopes share none of it."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.conf import settings
from django.db.models.functions import Left
from django.utils import timezone

from lineage import bounded_json
from lineage.ingest.events.observations import MAX_EXPANSION, InvalidEvent
from lineage.models import Event, ReaderState
from lineage.store.text import digest

_SMALL = 100_000


class Memory:
    """Holds the state during a batch. It is stored when the events are marked as read, so a repeat starts afresh."""

    def __init__(self) -> None:
        self._bodies: dict[str, str | None] = {}
        self._changed: set[str] = set()

    def load(self, wanted: Iterable[tuple[Event, tuple[str, ...]]]) -> None:
        """Fetches ahead what is small. Many short events may each have a large state."""
        keys = {digest(event.accounts, *name) for event, name in wanted if name}
        self._bodies |= dict.fromkeys(keys)
        stored = ReaderState.objects.filter(key__among=keys).values_list("key", Left("body", _SMALL))
        for key, body in stored:
            if len(body) < _SMALL:
                self._bodies[key] = body
            else:
                del self._bodies[key]

    def get(self, key: str) -> str | None:
        if key in self._bodies:
            return self._bodies[key]
        return ReaderState.objects.filter(key=key).values_list("body", flat=True).first()

    def put(self, key: str, body: str) -> None:
        self._bodies[key] = body
        self._changed.add(key)

    def store(self) -> None:
        now = timezone.now()
        rows = [ReaderState(key=key, body=self._bodies[key] or "", updated_at=now) for key in sorted(self._changed)]
        ReaderState.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["key"], update_fields=["body", "updated_at"]
        )

    @contextmanager
    def in_use(self) -> Iterator[None]:
        outside = _memory.set(self)
        try:
            yield
        finally:
            _memory.reset(outside)


_memory: ContextVar[Memory] = ContextVar("memory")


def load(event: Event, *name: str) -> Any:
    body = _memory.get().get(digest(event.accounts, *name))
    return None if body is None else json.loads(body)


def save(event: Event, *name: str, value: Any) -> None:
    body, megabytes = json.dumps(value, separators=(",", ":")), MAX_EXPANSION * settings.HEADWATER_EVENT_MEGABYTES
    try:
        bounded_json.check_values(body, megabytes)
    except bounded_json.BadJson as excess:
        raise InvalidEvent(f"The run's events add up to too much. {excess}") from None
    if len(body) > megabytes * 2**20:
        raise InvalidEvent(f"The run's events add up to more than the limit of {megabytes} MB.")
    _memory.get().put(digest(event.accounts, *name), body)
