"""What all the leases of one worker process, and of the processes that it forks, have in common."""

import multiprocessing
from contextlib import suppress

from django.db import Error

from lineage.models import Task
from lineage.tasks.clock_and_backoff import now

name = "command"

stopping = multiprocessing.Event()
"""Set when the worker is told to stop, so that long tasks end at their next safe point."""


def begin(unique_name: str) -> None:
    """Names this process. An earlier one of that name is known to be dead, so its leases are ended at once."""
    global name, stopping
    name, stopping = unique_name, multiprocessing.Event()  # the inherited event may have been left set or locked
    with suppress(Error):  # if the database is away, they run out by themselves
        Task.objects.filter(holder__startswith=f"{name} ").update(due_at=now())
