"""django-q2's cluster, made to outlast the death of any of its processes and an outage of the database."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import socket
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db import Error, connection, connections
from django_q.cluster import Sentinel

from appliance.models import Heartbeat
from lineage import tasks

logger = logging.getLogger(__name__)

GRACE_SECONDS = 5


def run_cluster(take_up_work: Callable[[], None]) -> None:
    """`take_up_work` is called at the start and after each outage, which has cut short whatever was running."""
    connections.close_all()
    tasks.stopping = multiprocessing.Event()  # the supervisor's would stay set, or locked, from the last cluster
    stopping = multiprocessing.Event()
    sentinel = multiprocessing.get_context("fork").Process(
        target=_Sentinel, args=(stopping, multiprocessing.Event(), uuid.uuid4())
    )

    def stop(*_: object) -> None:
        tasks.stopping.set()
        stopping.set()

    sentinel.start()
    signal.signal(signal.SIGTERM, stop)
    interrupted, name, next_beat = True, f"{socket.gethostname()} {os.getpid()}", 0.0
    while sentinel.is_alive():
        try:
            if interrupted:
                take_up_work()
            with connection.cursor() as cursor:  # on one connection, so that no outage is too short to be noticed
                cursor.execute("SELECT 1")
            interrupted = False
            if time.monotonic() > next_beat:
                Heartbeat.beat(name)
                next_beat = time.monotonic() + Heartbeat.EVERY.total_seconds()
        except Error:
            interrupted = True
            connection.close()
        sentinel.join(1)
    with suppress(Error):
        Heartbeat.objects.filter(worker=name).delete()


class _Sentinel(Sentinel):  # type: ignore[misc]
    def reincarnate(self, process: Any) -> None:
        """A killed process may hold the lock of a queue, on which the others would hang. So all start anew."""
        if (process.exitcode or 0) >= 0:
            super().reincarnate(process)
            return
        logger.error("A process of the worker was ended by signal %s, so the worker starts anew.", -process.exitcode)
        tasks.stopping.set()
        deadline = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline and any(one.is_alive() and one.timer.value > 0 for one in self.pool):
            time.sleep(0.1)
        os._exit(1)
