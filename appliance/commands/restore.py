"""Load a backup of SQLite or PostgreSQL into an empty store, migrate it, and rebuild the graph."""

import argparse
import signal
from pathlib import Path

from appliance.store import open_store_without_migrating, publish


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="written by `headwater backup`")


def run(options: argparse.Namespace) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that what was unpacked is cleared away
    with open_store_without_migrating():
        from django.utils import timezone
        from django_q.models import OrmQ

        from appliance import schema
        from appliance.backup import archive
        from lineage.models import GraphState

        with schema.lock():
            taken = archive.restore(options.file)
            schema.migrate()
        OrmQ.objects.update(lock=timezone.now())  # the workers that held these tasks are gone
        GraphState.objects.update(mark="", whole=False, rebuilt_to=None)  # whatever Neo4j holds, it is copied anew
        print(f"Restored the backup taken at {taken}.", flush=True)
        publish()
    return 0
