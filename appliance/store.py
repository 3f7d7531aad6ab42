"""Sets up Django and opens the database for a command. A database error becomes a one-line message."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from appliance.errors import Refusal, print_error


@contextmanager
def open_store(*, upgrade: bool = False) -> Iterator[None]:
    """Within this, models can be imported and the tables are up to date.

    An embedded or empty store is always migrated. One that other hosts may be using is migrated only on `upgrade`.
    """
    with open_store_without_migrating():
        _migrate(upgrade)
        yield


@contextmanager
def open_store_without_migrating() -> Iterator[None]:
    """Within this, models can be imported, though the tables may be of another version or missing."""
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError, IntegrityError

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "appliance.settings")
    try:
        django.setup()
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
        print_error(f"{error} Everything is saved, and a worker will publish it.")


def suggest_tags() -> None:
    """Searches what a command has stored for personal data, since no worker may be running."""
    from lineage.suggested_tags import background

    background.refresh_now()


@contextmanager
def _refusals() -> Iterator[None]:
    from lineage.store import Refused

    try:
        yield
    except Refused as refusal:
        raise Refusal(str(refusal)) from None


def _migrate(upgrade: bool) -> None:
    from django.db import connection

    from appliance import schema
    from appliance.upgrade import needs_compaction

    if schema.unknown(schema.applied()):
        raise Refusal("The database is from a newer version. Run that version, or restore a backup of this one.")
    # First without the lock, which a backup holds for as long as it takes.
    if not schema.is_older() and not (upgrade and needs_compaction()):
        return
    with schema.lock():
        if upgrade:
            schema.migrate()
        elif schema.is_older():
            if connection.vendor != "sqlite" and schema.applied():
                raise Refusal("The database is from an older version. Run `headwater migrate --backup FOLDER`.")
            schema.migrate()
