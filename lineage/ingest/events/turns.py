"""Chooses the events to read next. Senders are served in turn, and the events of one job keep their order."""

import zlib
from collections.abc import Collection, Iterator

from django.db.models import F, QuerySet

from lineage import tasks
from lineage.models import Event
from lineage.models.base import distinct

LANES = 8
"""Each job's events are in one lane, and one reader at a time reads a lane."""
BATCH, BATCH_CHARACTERS = 200, 4 * 2**20


def stream_of(job: str) -> int:
    """Two jobs may share a stream, which only keeps their events in order too."""
    return zlib.crc32(job.encode(errors="replace")) >> 1


def due() -> QuerySet[Event]:
    return Event.objects.waiting().filter(due_at__lte=tasks.now())


def busy_lanes() -> list[int]:
    return sorted(due().values_list(F("stream") % LANES, flat=True).distinct())


def one_round(lanes: Collection[int]) -> Iterator[list[Event]]:
    """Yields a batch for each sender that has due events in these lanes. Read each before asking for the next."""
    waiting = due().alias(lane=F("stream") % LANES).filter(lane__in=lanes).order_by("pk")
    senders = distinct(waiting, "sender")
    for sender in senders:
        if oldest := dict(waiting.filter(sender=sender).values_list("pk", "stream")[:BATCH]):
            # Another sender's earlier events of the same jobs go first.
            chosen = waiting.filter(stream__among={*oldest.values()}, pk__lte=max(oldest))
            if batch := _first_batch(chosen if len(senders) > 1 else waiting.filter(pk__among=oldest)):
                yield batch


def _first_batch(events: QuerySet[Event]) -> list[Event]:
    """A batch has one scope. An event that a worker has stopped on comes alone, so that it takes no other with it."""
    rows, ids, characters = list(events.values_list("pk", "accounts", "attempts", "size")[:BATCH]), list[int](), 0
    for pk, scope, attempts, size in rows:
        characters += size
        if ids and (attempts or scope != rows[0][1] or characters > BATCH_CHARACTERS):
            break
        ids.append(pk)
        if attempts:
            break
    return list(Event.objects.filter(pk__among=ids).order_by("pk"))
