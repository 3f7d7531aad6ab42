"""The processes that work in the background: django-q2's cluster, and the loops for the graph, events and the model."""

import secrets
import signal
import threading

from django.conf import settings

from appliance.cluster import run_cluster
from appliance.supervisor import Part
from lineage import graph, tasks
from lineage.assistant.gaps import queue
from lineage.ingest.events import inbox
from lineage.tasks import process

_SUPERVISOR = secrets.token_hex(8)
"""Made before the parts are forked, so that a part which is started again knows the leases of the one that died."""


def parts() -> list[Part]:
    readers = [_event_reader(number) for number in range(1, inbox.readers() + 1)]
    return [cluster, publisher, *readers, *([model_queue] if settings.HEADWATER_MODEL_URL else [])]


def cluster() -> None:
    process.begin(f"{_SUPERVISOR} cluster")
    run_cluster()


def publisher() -> None:
    """Copies the outbox to Neo4j, apart from the cluster, since a decision must reach the graph within seconds."""
    graph.run_outbox(_set_by_sigterm())


def _event_reader(number: int) -> Part:
    def event_reader() -> None:
        """Works apart from the cluster, so that a run's events are read within seconds, also during a scan."""
        process.begin(f"{_SUPERVISOR} events-{number}")
        tasks.poll(inbox.Reader(rematches=number == 1).step, _set_by_sigterm())

    event_reader.__name__ += f"_{number}" if number > 1 else ""
    return event_reader


def model_queue() -> None:
    """Works apart from the cluster, so that a slow model delays nothing else. SIGTERM ends it without waiting."""
    process.begin(f"{_SUPERVISOR} model")
    tasks.poll(lambda: 0 if queue.work() else queue.POLL_SECONDS, threading.Event())


def _set_by_sigterm() -> threading.Event:
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    return stop
