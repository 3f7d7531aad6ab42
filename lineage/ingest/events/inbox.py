"""Stores each runtime event before its request is answered, and has the events read later, in batches.

Reading takes many short transactions, so that it holds up neither senders nor scans. Each of them can be repeated, and
a batch is marked as done only after the last, so a worker may be killed at any point. There is a task for each lane of
events, and only the process that holds it may read them. Matching earlier runs again needs all the lanes.
"""

import json
import logging
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.db.models import F, Max
from django.db.models.functions import Now

from lineage import tasks
from lineage.ingest.events import processing, recording, rematching, turns
from lineage.ingest.events.connector import connectors_by_kind
from lineage.ingest.events.needed_arguments import NeededArguments
from lineage.ingest.events.observations import Observation
from lineage.ingest.events.reader_state import Memory
from lineage.ingest.events.redaction import redacted
from lineage.models import Accounts, Event, Job, LatestObservation, Task
from lineage.models.base import update_each
from lineage.outages import outage
from lineage.signals import batch

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.25
ATTEMPTS = 5

READING = tasks.Kind("events", own_process=True, first_wait=processing.FIRST_WAIT, backlog=turns.due)
_LANES, _ALL = "lanes", ""
"""The groups of its tasks. While a process holds the one task for all lanes, no other takes a lane."""


def accept(kind: str, documents: Iterable[Any], sender: str = "", scope: Accounts = None) -> list[Event]:
    """Stores all of them, or raises `InvalidEvent` and stores none."""
    return store(draft(kind, document, sender, scope) for document in documents)


def draft(kind: str, document: Any, sender: str = "", scope: Accounts = None) -> Event:
    document = redacted(document, NeededArguments(scope).keeps)
    body, accounts = json.dumps(document, separators=(",", ":")), None if scope is None else sorted(scope)
    stream = stream_of(kind, document, sender)
    return Event(kind=kind, body=body, size=len(body), stream=stream, sender=sender, accounts=accounts)


def stream_of(kind: str, document: Any, sender: str) -> int:
    connector = connectors_by_kind().get(kind)
    return turns.stream_of((connector and connector.job_of(document)) or sender)


def store(drafts: Iterable[Event]) -> list[Event]:
    events = list(drafts)
    if len(events) == 1:  # one statement, where bulk_create would add two for its transaction
        events[0].save()
        return events
    return Event.objects.bulk_create(events, batch_size=200)


def drain() -> None:
    """Reads all due events, in this process."""
    with _as_only_reader() as (lease, lanes):
        rematching.rematch()
        while _read_round(lease, lanes):
            pass


def rematch() -> None:
    """Matches earlier runs again, after a scan or an import and before policies judge what that has proposed."""
    if LatestObservation.objects.exists():
        _rematch()


def _rematch() -> None:
    with _as_only_reader():
        rematching.rematch()


def record_observations(job: Job, observations: Iterable[Observation]) -> None:
    """Stores observations that a scan fetched for this job."""
    with _as_only_reader():
        writer = recording.Writer(None)
        for observation in observations:
            observation.check_size()
            writer.add(job, observation)
        writer.flush()


def readers() -> int:
    """How many a worker runs. SQLite has one writer at a time, so a second would only wait."""
    return 1 if connection.vendor == "sqlite" else max(1, min(settings.HEADWATER_WORKERS, turns.LANES))


class Reader:
    """One of the worker's readers. Those of all hosts share the lanes."""

    def __init__(self, *, rematches: bool = True) -> None:
        self._monitor = rematching.ChangeMonitor(_rematch) if rematches else None

    def step(self) -> float:
        """Reads for a moment, and returns the seconds to pause for. It writes nothing while there is nothing to do."""
        if self._monitor:
            self._monitor.poll()
        if not turns.due().exists():
            return POLL_SECONDS
        newest, until = _newest(), time.monotonic() + POLL_SECONDS
        if not (read := tasks.run(READING, _LANES, lambda: time.monotonic() < until)):
            return POLL_SECONDS
        arrived = _newest() - newest
        # Senders time out and reading can wait, so it gives way to a burst of events.
        if arrived > 3 * readers() * read:
            return 4 * POLL_SECONDS
        # A small batch takes as many statements as a full one, so a reader that keeps up lets the next one fill.
        keeps_up = arrived and not turns.due()[readers() * turns.BATCH :].exists()
        return 2 * POLL_SECONDS if keeps_up else 0


@tasks.handles(READING)
def _read_for_a_turn(lease: tasks.Lease) -> int:
    if READING.tasks.filter(group=_ALL, due_at__gt=Now()).exclude(holder="").exists():
        return 0
    READING.enqueue(*(busy := turns.busy_lanes()), group=_LANES)
    if not (lanes := lease.claim(math.ceil(len(busy) / readers()))):
        return 0
    read = _read_round(lease, lanes)
    lease.finish(*lanes)
    return read


def _newest() -> int:
    return int(Event.objects.aggregate(newest=Max("pk", default=0))["newest"])


def retry(event: Event) -> None:
    Event.objects.filter(pk=event.pk).update(state=Event.State.WAITING, attempts=0, delays=0, note="", due_at=Now())


@contextmanager
def _as_only_reader() -> Iterator[tuple[tasks.Lease, list[Task]]]:
    """Waits until this process holds all the lanes."""
    with tasks.Lease(READING, _ALL) as first, tasks.Lease(READING, _LANES) as lease:
        [gate], lanes = _claim(first, {""}), _claim(lease, {*map(str, range(turns.LANES))})
        yield lease, lanes
        lease.finish(*lanes)
        first.finish(gate)


def _claim(lease: tasks.Lease, keys: set[str]) -> list[Task]:
    held: list[Task] = []
    while missing := sorted(keys - {task.key for task in held}):
        READING.enqueue(*missing, group=lease.group)
        READING.tasks.filter(key__in=missing, holder="", due_at__gt=Now()).update(due_at=Now())  # after a crash
        if not (claimed := lease.claim(len(missing))):
            time.sleep(0.1)
        held += claimed
    return held


def _read_round(lease: tasks.Lease, lanes: Sequence[Task]) -> int:
    """Reads a batch of each sender's, and returns how many events that was."""
    read = 0
    for events in turns.one_round([int(task.key) for task in lanes]):
        rows = Event.objects.waiting().filter(pk__among=[event.pk for event in events])
        with batch():
            with lease.progress(*lanes):
                rows.update(attempts=F("attempts") + 1)  # first, in case reading them kills the worker
            try:
                _read(events, lease, lanes)
            except Error:
                connection.close()
                rows.update(attempts=events[0].attempts)
                raise
        read += len(events)
    return read


def _read(events: Sequence[Event], lease: tasks.Lease, lanes: Sequence[Task]) -> None:
    """After an internal error each half is read again, until the event that caused it fails alone."""
    memory = Memory()
    try:
        if events[0].attempts >= ATTEMPTS:
            processing.fail(events[0], f"The worker stopped {ATTEMPTS} times while it read this event.")
        else:
            processing.process(events, memory)
    except Exception as error:
        if outage(error):  # not the events' fault
            raise
        if half := len(events) // 2:
            _read(events[:half], lease, lanes)
            _read(events[half:], lease, lanes)
            return
        logger.exception("Could not read the event %s.", events[0].pk)
        processing.fail(events[0], f"Headwater had an internal error ({type(error).__name__}).")
    ended = [(one.pk, one.state, one.note, one.job_id) for one in events if one.state != Event.State.WAITING]
    with lease.progress(*lanes):
        memory.store()
        update_each(Event, ["state", "note", "job"], ended)
