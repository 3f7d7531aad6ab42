"""The order of locks is names first, then jobs by id, so that two writers never wait for each other.

SQLite needs neither: it has one writer at a time.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

from lineage.models import Job

_NAMES = int.from_bytes(b"datasets")


@contextmanager
def naming() -> Iterator[None]:
    """A transaction in which nobody else adds, moves or merges a dataset."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_NAMES])
        yield


def lock_jobs(ids: QuerySet[Any, Any] | list[int]) -> list[Job]:
    """Holds these jobs' relationships still until the transaction ends."""
    return list(Job.objects.filter(pk__in=ids).defer("definition").order_by("pk").select_for_update(no_key=True))
