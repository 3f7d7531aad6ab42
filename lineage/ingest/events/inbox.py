"""Events are stored and answered at once, and read later, one at a time.

Reading takes many short transactions, so that it holds up neither senders nor scans. Each of them can be repeated, and
an event is marked as done only after the last, so a worker may be killed at any point.
"""

from __future__ import annotations

import fcntl
import json
import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.db.models import Max
from django.utils import timezone

from lineage.ingest.events import processing, recording, rematching, runs
from lineage.ingest.events.observations import InvalidEvent, MissingPrerequisite, Observation
from lineage.ingest.events.redaction import redacted
from lineage.models import Event, Job, LatestObservation, Scope
from lineage.outages import outage
from lineage.signals import batch
from lineage.store import Refused

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.25
ATTEMPTS = 5
PATIENCE = timedelta(days=1)
_LOCK = int.from_bytes(b"events")


def accept(kind: str, documents: Iterable[Any], sender: str = "", scope: Scope = None) -> list[Event]:
    """Stores all of them, or raises `InvalidEvent` and stores none."""
    return store(draft(kind, document, sender, scope) for document in documents)


def draft(kind: str, document: Any, sender: str = "", scope: Scope = None) -> Event:
    body = json.dumps(redacted(document), separators=(",", ":"))
    return Event(kind=kind, body=body, sender=sender, accounts=None if scope is None else sorted(scope))


def store(drafts: Iterable[Event]) -> list[Event]:
    events = list(drafts)
    if len(events) == 1:  # one statement, where bulk_create would add two for its transaction
        events[0].save()
        return events
    return Event.objects.bulk_create(events, batch_size=200)


def drain() -> None:
    """Reads all that is due, in this process."""
    with _turn(wait=True):
        rematching.rematch()
        while _read_some(lambda: True):
            pass


def rematch() -> None:
    """Places earlier runs again, after a scan or an import and before policies judge what that has proposed."""
    if LatestObservation.objects.exists():
        with _turn(wait=True):
            rematching.rematch()


def record_observations(job: Job, observations: Iterable[Observation]) -> None:
    """Stores observations that a scan fetched for this job."""
    with _turn(wait=True):
        for observation in observations:
            observation.check_size()
            recording.record_on_job(job, observation, None, runs.stored_run(observation, None))


def run(stop: threading.Event) -> None:
    """The worker's loop. Workers on several hosts take turns."""
    monitor = rematching.ChangeMonitor()
    trouble: type | None = None
    while not stop.is_set():
        pause = POLL_SECONDS
        try:
            with _turn(wait=False) as ours:
                if ours:
                    monitor.poll()
                    pause = _read_a_while()
        except Exception as error:
            if trouble is not (trouble := type(error)):
                logger.exception("Runtime events wait, and are tried again.")
            connection.close()
            stop.wait(1)
        else:
            trouble = None
        stop.wait(pause)
    connection.close()


def _read_a_while() -> float:
    """Gives the pause that is due. Senders time out and reading can wait, so it gives way to a burst of events."""
    newest, until = _newest(), time.monotonic() + POLL_SECONDS
    if not (read := _read_some(lambda: time.monotonic() < until)):
        return POLL_SECONDS
    return 4 * POLL_SECONDS if _newest() - newest > 3 * read else 0


def _newest() -> int:
    return int(Event.objects.aggregate(newest=Max("pk", default=0))["newest"])


def retry(event: Event) -> None:
    Event.objects.filter(pk=event.pk).update(state=Event.State.WAITING, attempts=0, note="", due_at=timezone.now())


@contextmanager
def _turn(*, wait: bool) -> Iterator[bool]:
    """Whether this is the only reader. Either lock goes with its process, however that ends."""
    if connection.vendor != "postgresql":
        with (settings.HEADWATER_HOME / "events.lock").open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except BlockingIOError:
                yield False
            else:
                yield True
        return
    ours = _advisory("pg_advisory_lock" if wait else "pg_try_advisory_lock")
    try:
        yield ours
    finally:
        if ours:
            with suppress(Error):  # a lost connection has let go already
                _advisory("pg_advisory_unlock")


def _advisory(function: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s)", [_LOCK])
        return cursor.fetchone()[0] is not False  # the one that waits gives nothing


def _read_some(go_on: Callable[[], bool]) -> int:
    """At least one, if any is due. Gives their number."""
    due = list(Event.objects.waiting().filter(due_at__lte=timezone.now()).defer("body").order_by("pk")[:50])
    return _read_batch(due, go_on) if due else 0


@batch()
def _read_batch(due: list[Event], go_on: Callable[[], bool]) -> int:
    for count, event in enumerate(due):
        if count and not go_on():
            return count
        row = Event.objects.filter(pk=event.pk)
        row.update(attempts=event.attempts + 1)  # first, in case it is fatal
        try:
            row.update(**_read(event))
        except Error:
            connection.close()
            row.update(attempts=event.attempts)
            raise
    return len(due)


def _read(event: Event) -> dict[str, Any]:
    """What becomes of the event's row."""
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
        return {"state": Event.State.FAILED, "note": f"Headwater failed on it with {type(error).__name__}."}
    return {"state": Event.State.DONE, "job": outcome.job, "note": outcome.note}


def _put_off(event: Event, why: str) -> dict[str, Any]:
    now = timezone.now()
    age = now - event.received_at
    if age > PATIENCE:
        return {"state": Event.State.FAILED, "note": why}
    return {"attempts": 0, "note": why, "due_at": now + min(max(age, timedelta(seconds=1)), timedelta(hours=1))}
