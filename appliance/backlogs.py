"""What waits for a worker. A new queue adds a line, and is then in `doctor` and `/metrics`."""

from __future__ import annotations

from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Count, Min, QuerySet
from django.utils import timezone
from django_q.models import OrmQ

from lineage.assistant import client
from lineage.assistant.gaps import queue
from lineage.models import Delivery, Event, Gap, Outbox, ScanStep
from review.models import DecisionPart


class Backlog(NamedTuple):
    name: str
    size: int
    seconds: float | None
    """How long the oldest has waited. None where a long wait is no sign of trouble."""


def measure() -> list[Backlog]:
    now = timezone.now()

    def of(name: str, waiting: QuerySet[Any], since: str = "") -> Backlog:
        if not since:
            return Backlog(name, waiting.count(), None)
        found = waiting.aggregate(size=Count("*"), oldest=Min(since))
        return Backlog(name, found["size"], max((now - (found["oldest"] or now)).total_seconds(), 0))

    return [
        of("tasks", OrmQ.objects.filter(lock__lte=now), "lock"),
        of("scan_steps", ScanStep.objects.filter(state=ScanStep.State.WAITING)),
        of("decisions", DecisionPart.objects.all(), "decision__at"),
        of("events", Event.objects.waiting().filter(due_at__lte=now), "due_at"),
        of("export", Delivery.objects.filter(due_at__isnull=False, receiver__paused=False)),
        *([of("graph", Outbox.objects.all(), "created_at")] if settings.HEADWATER_NEO4J_URL else []),
        *([of("model", queue.waiting(Gap.objects.all()))] if client.is_configured() else []),
    ]
