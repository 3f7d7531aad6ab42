"""Run only the worker, for example on another host that shares the databases."""

import argparse

from appliance.store import open_store
from appliance.supervisor import supervise


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tasks-only", action="store_true", help="leave Neo4j and the model to a worker that can reach them"
    )


def run(options: argparse.Namespace) -> int:
    with open_store():
        from django.conf import settings
        from django.db import connections

        from appliance import worker
        from appliance.preload import preload

        preload(pages=False)
        connections.close_all()
    print(f"The worker runs up to {settings.HEADWATER_WORKERS} tasks at once.")
    supervise([worker.cluster] if options.tasks_only else worker.parts())
    return 0
