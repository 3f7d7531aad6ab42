"""Registers the function that handles each kind of task, and runs it: in django-q2, in a polling loop, or at once."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from importlib import import_module
from typing import Any, TypeVar

from django.conf import settings
from django.db import Error, connection

from lineage.outages import outage
from lineage.tasks import process
from lineage.tasks.kinds import Kind
from lineage.tasks.leases import Lease

logger = logging.getLogger(__name__)

SLICE_SECONDS = 30
"""How long one group of tasks may keep a django-q2 worker before the others have their turn."""

Handler = TypeVar("Handler", bound=Callable[[Lease], object])
_kinds: dict[str, Kind] = {}
_handlers: dict[str, Callable[[Lease], object]] = {}


def handles(kind: Kind) -> Callable[[Handler], Handler]:
    """Registers a kind with the function that claims its tasks from a lease and does their work."""

    def register(handler: Handler) -> Handler:
        _kinds[kind.name], _handlers[kind.name] = kind, handler
        return handler

    return register


def periodic(name: str, function: Callable[[], object], *, minutes: int = 1) -> Kind:
    """Registers a function that one worker runs at this interval, and also whenever a worker starts."""
    kind = Kind(name, every=timedelta(minutes=minutes), backlog=lambda: None)

    @handles(kind)
    def call(lease: Lease) -> None:
        for _ in lease:
            function()

    return kind


def registered_kinds() -> list[Kind]:
    for module in settings.TASK_MODULES:
        import_module(module)
    return sorted(_kinds.values(), key=lambda kind: kind.name)


def run(kind: Kind, group: str | None = None, go_on: Callable[[], bool] = lambda: True) -> Any:
    """Works on a kind's due tasks in this process, and returns what its handler does."""
    with Lease(kind, group, go_on) as lease:
        return _handlers[kind.name](lease)
    return None


def work(name: str, group: str) -> None:
    """The one function that django-q2 calls."""
    [kind] = (kind for kind in registered_kinds() if kind.name == name)
    deadline = time.monotonic() + SLICE_SECONDS
    try:
        if not process.stopping.is_set():
            run(kind, group, lambda: time.monotonic() < deadline)
    except Error as error:
        if not outage(error):
            raise
        logger.warning("Work of the kind '%s' waits for the database.", name)


def poll(step: Callable[[], float], stop: threading.Event) -> None:
    """The loop of a kind that has its own process. `step` does some work, and returns the seconds to pause for."""
    last_error: type | None = None
    while not stop.is_set():
        try:
            pause, last_error = step(), None
        except Exception as error:
            if type(error) is not last_error:
                logger.exception("Background work has failed, and is tried again.")
            pause, last_error = 1, type(error)
            connection.close()
        stop.wait(pause)
    connection.close()
