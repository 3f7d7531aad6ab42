"""Check every component, and say how to fix what is wrong.

It changes nothing. The exit status is 1 if a check has failed, and otherwise 0.
"""

import argparse
import json
from typing import Any

from appliance.store import open_store_without_migrating
from lineage.analysis.report import Json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print what GET /api/v1/status/ gives")


def run(options: argparse.Namespace) -> int:
    from appliance import environment

    environment.read_only = True
    with open_store_without_migrating():
        from django.db.backends.signals import connection_created

        from appliance.doctor.checks import run_checks

        connection_created.connect(_only_read)
        report = run_checks()
    print(json.dumps(report, indent=2) if options.json else _as_text(report))
    return 1 if report["state"] == "failed" else 0


def _only_read(connection: Any, **_: object) -> None:
    """Makes the connection read-only, and limits how long it waits for a locked table."""
    postgresql = "SET default_transaction_read_only = on; SET statement_timeout = '5s'"
    connection.connection.execute("PRAGMA query_only = ON" if connection.vendor == "sqlite" else postgresql)


def _as_text(report: Json) -> str:
    width, lines = max(len(found["check"]) for found in report["checks"]), []
    for found in report["checks"]:
        state = "FAILED" if found["state"] == "failed" else found["state"]
        lines.append(f"{state:8} {found['check']:{width}}  {found['detail']}")
        if found["remedy"]:
            lines.append(f"{'':{width + 9}}  -> {found['remedy']}")
    return "\n".join(lines)
