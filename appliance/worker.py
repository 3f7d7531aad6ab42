"""The parts that work in the background: django-q2's cluster, and the loops that feed the graph and the model."""

from __future__ import annotations

import signal
import threading

from django.conf import settings
from django_q.models import Schedule
from django_q.tasks import async_task

from appliance.cluster import run_cluster
from appliance.supervisor import Part
from lineage import graph

PERIODIC = {
    "lineage.export.delivery.push": 1,
    "lineage.tasks.propagate_tags": 1,
    "lineage.tasks.tend_scans": 1,
    "review.inventory.costs.weigh_gaps": 1,
    "lineage.ingest.events.retention.prune": 60,
    "lineage.connectors.spline.pulls.work": 1,
    "review.policies.judging.judge": 1,
    "review.workbench.deciding.apply_instalments": 1,
}
"""Each function, with the minutes between its runs. Each also runs when a worker starts, and after an outage."""


def parts() -> list[Part]:
    return [cluster, publisher, event_reader, *([model_queue] if settings.HEADWATER_MODEL_URL else [])]


def cluster() -> None:
    run_cluster(_take_up_work)


def _take_up_work() -> None:
    for function, minutes in PERIODIC.items():
        every = {"func": function, "schedule_type": Schedule.MINUTES, "minutes": minutes}
        if not Schedule.objects.filter(name=function).update(**every):
            Schedule.objects.create(name=function, **every)
        async_task(function)


def publisher() -> None:
    """Not a task, since a decision must reach the graph in seconds whatever the queue holds."""
    graph.run_outbox(_set_by_sigterm())


def event_reader() -> None:
    """Not a task either: a run's events are read within seconds, also during a scan."""
    from lineage.ingest.events import inbox

    inbox.run(_set_by_sigterm())


def model_queue() -> None:
    """Apart from the cluster, so that a slow model delays nothing else. Its leases make it safe to kill."""
    from lineage.assistant.gaps import queue

    queue.run(threading.Event())


def _set_by_sigterm() -> threading.Event:
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    return stop
