"""django-q2's cluster, made to outlast the death of any of its processes and an outage of the database."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import socket
import time
import uuid
from contextlib import suppress
from typing import Any

from django.db import Error, connection, connections
from django_q.cluster import Sentinel

from appliance.models import Heartbeat
from lineage import tasks
from lineage.tasks import process

logger = logging.getLogger(__name__)

GRACE_SECONDS = 5


def run_cluster() -> None:
    """Runs the cluster until it stops. Meanwhile it wakes its workers for due tasks, and reports that it is alive."""
    not_started = [kind for kind in tasks.registered_kinds() if kind.every]
    connections.close_all()
    stopping = multiprocessing.Event()
    sentinel = multiprocessing.get_context("fork").Process(
        target=_Sentinel, args=(stopping, multiprocessing.Event(), uuid.uuid4())
    )

    def stop(*_: object) -> None:
        process.stopping.set()
        stopping.set()

    sentinel.start()
    signal.signal(signal.SIGTERM, stop)
    name, next_beat = f"{socket.gethostname()} {os.getpid()}", 0.0
    while sentinel.is_alive():
        try:
            while not_started:
                not_started[-1].run_soon()
                not_started.pop()
            tasks.wake_workers()
            if time.monotonic() > next_beat:
                Heartbeat.beat(name)
                next_beat = time.monotonic() + Heartbeat.EVERY.total_seconds()
        except Error:
            connection.close()
        sentinel.join(0.5)
    with suppress(Error):
        Heartbeat.objects.filter(worker=name).delete()


class _Sentinel(Sentinel):  # type: ignore[misc]
    def reincarnate(self, ended: Any) -> None:
        """A killed process may hold the lock of a queue, on which the others would hang. So all start anew."""
        if (ended.exitcode or 0) >= 0:
            super().reincarnate(ended)
            return
        logger.error("A process of the worker was ended by signal %s, so the worker starts anew.", -ended.exitcode)
        process.stopping.set()
        deadline = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline and any(one.is_alive() and one.timer.value > 0 for one in self.pool):
            time.sleep(0.1)
        os._exit(1)
