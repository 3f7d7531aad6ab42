"""Stores each runtime event before its request is answered, and has the events read later, one at a time and in order.

Reading takes many short transactions, so that it holds up neither senders nor scans. Each of them can be repeated, and
an event is marked as done only after the last, so a worker may be killed at any point. There is one task for all
events, and only the process that holds it may read events or match them to jobs.
"""

import json
import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import Error, connection
from django.db.models import Max, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from lineage import tasks
from lineage.ingest.events import processing, recording, rematching, runs
from lineage.ingest.events.needed_arguments import NeededArguments
from lineage.ingest.events.observations import InvalidEvent, MissingPrerequisite, Observation
from lineage.ingest.events.redaction import redacted
from lineage.models import Accounts, Event, Job, LatestObservation, Task
from lineage.outages import outage
from lineage.signals import batch
from lineage.store import Refused

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.25
ATTEMPTS = 5
LONGEST_DELAY = timedelta(days=1)  # for an event that needs another, which has not come


def _due() -> QuerySet[Event]:
    return Event.objects.waiting().filter(due_at__lte=tasks.now())


READING = tasks.Kind("events", own_process=True, first_wait=timedelta(seconds=1), backlog=_due)


def accept(kind: str, documents: Iterable[Any], sender: str = "", scope: Accounts = None) -> list[Event]:
    """Stores all of them, or raises `InvalidEvent` and stores none."""
    return store(draft(kind, document, sender, scope) for document in documents)


def draft(kind: str, document: Any, sender: str = "", scope: Accounts = None) -> Event:
    body = json.dumps(redacted(document, NeededArguments(scope).keeps), separators=(",", ":"))
    return Event(kind=kind, body=body, sender=sender, accounts=None if scope is None else sorted(scope))


def store(drafts: Iterable[Event]) -> list[Event]:
    events = list(drafts)
    if len(events) == 1:  # one statement, where bulk_create would add two for its transaction
        events[0].save()
        return events
    return Event.objects.bulk_create(events, batch_size=200)


def drain() -> None:
    """Reads all due events, in this process."""
    with _as_only_reader() as (lease, task):
        rematching.rematch()
        while _read_some(lease, task):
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
        for observation in observations:
            observation.check_size()
            recording.record_on_job(job, observation, None, runs.stored_run(observation, None))


class Reader:
    """The worker's reader. Readers on several hosts take turns."""

    def __init__(self) -> None:
        self._monitor = rematching.ChangeMonitor(_rematch)

    def step(self) -> float:
        """Reads for a moment, and returns the seconds to pause for. It writes nothing while there is nothing to do."""
        self._monitor.poll()
        if not _due().exists():
            return POLL_SECONDS
        READING.enqueue("")
        newest, until = _newest(), time.monotonic() + POLL_SECONDS
        read = tasks.run(READING, go_on=lambda: time.monotonic() < until)
        if not read or READING.tasks.exists():  # another process reads, or has asked to
            return POLL_SECONDS
        # Senders time out and reading can wait, so it gives way to a burst of events.
        return 4 * POLL_SECONDS if _newest() - newest > 3 * read else 0


@tasks.handles(READING)
def _read_for_a_turn(lease: tasks.Lease) -> int:
    read = 0
    for task in lease.claim():
        read = _read_some(lease, task)
        lease.finish(task)
    return read


def _newest() -> int:
    return int(Event.objects.aggregate(newest=Max("pk", default=0))["newest"])


def retry(event: Event) -> None:
    Event.objects.filter(pk=event.pk).update(state=Event.State.WAITING, attempts=0, delays=0, note="", due_at=Now())


@contextmanager
def _as_only_reader() -> Iterator[tuple[tasks.Lease, Task]]:
    """Waits until this process holds the task."""
    with tasks.Lease(READING) as lease:
        READING.run_soon()
        while not (claimed := lease.claim()):
            time.sleep(0.1)
            READING.run_soon()
        yield lease, claimed[0]
        lease.finish(*claimed)


def _read_some(lease: tasks.Lease, task: Task) -> int:
    """Reads at least one event, if any is due, and returns how many it read."""
    due = list(_due().defer("body").order_by("pk")[:50])
    if not due:
        return 0
    with batch():
        for count, event in enumerate(due, 1):
            row = Event.objects.filter(pk=event.pk)
            with lease.progress(task):
                row.update(attempts=event.attempts + 1)  # first, in case reading it kills the worker
            try:
                row.update(**_read(event))
            except Error:
                connection.close()
                row.update(attempts=event.attempts)
                raise
            if not lease.go_on():
                return count
    return len(due)


def _read(event: Event) -> dict[str, Any]:
    """Reads one event, and returns the new values of its row."""
    try:
        if event.attempts >= ATTEMPTS:
            raise InvalidEvent(f"The worker stopped {ATTEMPTS} times while it read this event.")
        outcome = processing.process(event)
    except (InvalidEvent, Refused) as refusal:
        return {"state": Event.State.FAILED, "note": str(refusal)}
    except MissingPrerequisite as delay:
        return _put_off(event, str(delay))
    except Exception as error:
        if outage(error):  # not the event's fault
            raise
        logger.exception("Could not read the event %s.", event.pk)
        return {"state": Event.State.FAILED, "note": f"Headwater had an internal error ({type(error).__name__})."}
    return {"state": Event.State.DONE, "job": outcome.job, "note": outcome.note}


def _put_off(event: Event, why: str) -> dict[str, Any]:
    if timezone.now() - event.received_at > LONGEST_DELAY:
        return {"state": Event.State.FAILED, "note": why}
    wait = tasks.backoff(event.delays + 1, READING.first_wait)
    return {"attempts": 0, "delays": event.delays + 1, "note": why, "due_at": tasks.now() + wait}
