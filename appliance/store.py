"""Sets Django up for a command, and turns a store that cannot be used into a refusal."""

from __future__ import annotations

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from appliance.commands import Refusal

MIGRATION_LOCK = 0x48656164  # any number that nothing else in the database locks


@contextmanager
def open_store(*, upgrade: bool = False) -> Iterator[None]:
    """Within this, models can be imported and the tables are up to date.

    An embedded or empty store is always migrated. One that other hosts may be using is migrated only on `upgrade`.
    """
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError, IntegrityError

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "appliance.settings")
    try:
        django.setup()
        _migrate(upgrade)
        with _refusals():
            yield
    except ImproperlyConfigured as error:
        raise Refusal(str(error)) from None
    except IntegrityError:
        raise  # a fault of ours, not of the store
    except DatabaseError as error:
        cause = str(error).strip().partition("\n")[0]
        raise Refusal(f"The database cannot be used: {cause}") from None


def publish() -> None:
    """Brings the graph up to date before a command exits, since no worker may be running."""
    from lineage import graph

    try:
        graph.drain()
    except graph.GraphUnavailable as error:
        print(f"headwater: {error} All is stored, and a worker will publish it.", file=sys.stderr)


@contextmanager
def _refusals() -> Iterator[None]:
    from lineage.store import Refused

    try:
        yield
    except Refused as refusal:
        raise Refusal(str(refusal)) from None


def _migrate(upgrade: bool) -> None:
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    with _one_at_a_time():
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if connection.vendor != "sqlite" and executor.loader.applied_migrations and not upgrade:
            raise Refusal("The database is of an older version. Back it up, then run `headwater migrate`.")
        call_command("migrate", verbosity=0, skip_checks=True)


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    from django.conf import settings
    from django.db import connection

    if connection.vendor == "sqlite":
        with open(settings.HEADWATER_HOME / "migration.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
