"""What django-q2 runs. A task may be delivered twice or lost with its worker, so the state is never in the queue."""

import logging
import multiprocessing
import time

from django.db import Error
from django_q.brokers import get_broker

from lineage import graph
from lineage.ingest.scans import control, work
from lineage.models import Scan, ScanStep
from lineage.outages import outage

logger = logging.getLogger(__name__)

SLICE_SECONDS = 30  # after which a scan lets other tasks have the worker

stopping = multiprocessing.Event()
"""Set when the cluster is told to stop, for long tasks to end at their next safe point."""


def work_on_scan(scan: int, patient: bool = False) -> None:
    deadline = time.monotonic() + SLICE_SECONDS
    waiting = ScanStep.objects.filter(scan=scan, kind=ScanStep.Kind.JOB, state=ScanStep.State.WAITING)

    def go_on() -> bool:
        if stopping.is_set() or time.monotonic() > deadline:
            return False
        # While a task for the scan is always on offer, every idle worker on every host joins in.
        if not get_broker().queue_size() and waiting.exists():
            control.call_worker(scan)
        return True

    try:
        if work(scan, go_on, patient=patient) and not go_on():
            control.call_worker(scan)
    except Error as error:
        if not outage(error):
            raise
        logger.warning("Scan %s waits for the database.", scan)  # until `tend_scans` takes it up again


def propagate_tags() -> None:
    graph.propagate_tags(stopping.is_set)


def tend_scans() -> None:
    """Takes up the scans whose workers may have died, and starts those that are due."""
    for scan in Scan.objects.active().values_list("pk", flat=True):
        control.call_worker(scan, patient=True)
    control.start_due()
