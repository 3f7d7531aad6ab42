"""Discover an AWS account's jobs, and analyse the chosen ones."""

from __future__ import annotations

import argparse
import gc
import sys
import time
from typing import TYPE_CHECKING

from appliance.errors import Refusal
from appliance.scan_processes import ScanProcesses
from appliance.store import open_store, publish, suggest_tags

if TYPE_CHECKING:
    from lineage.models import Scan, Source

OPERATOR = "command line"
SHOW_SECONDS = 0.5


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--region", required=True, metavar="R")
    parser.add_argument("--role-arn", default="", metavar="A", help="a role to assume; default: boto3's credentials")
    parser.add_argument("--external-id", default="", metavar="X", help="as in the role's trust policy")
    parser.add_argument(
        "--jobs",
        action="append",
        metavar="GLOB",
        help="a pattern of names, or tag:KEY=VALUE; may be repeated; default: the jobs chosen so far, at first all",
    )
    parser.add_argument(
        "--service",
        action="append",
        metavar="NAME",
        help="a service to scan this time, such as glue, athena or all; may be repeated; default: the account's own "
        "choice, at first glue",
    )
    parser.add_argument(
        "--location",
        action="append",
        default=[],
        metavar="S3_FOLDER",
        help="add a folder of SQL or configuration to those that this and later scans may fetch from; may be repeated",
    )


def run(options: argparse.Namespace) -> int:
    if options.external_id and not options.role_arn:
        raise Refusal("--external-id needs --role-arn.")
    with open_store():
        from lineage.ingest import scans
        from lineage.ingest.events import inbox
        from lineage.models import Scan

        services = options.service and scans.named_services(options.service)
        source = scans.connect(options.region, options.role_arn, options.external_id)
        _add_locations(source, options.location)
        while earlier := source.scans.active().first():
            print(f"Finishing {earlier}, which {earlier.started_by} started.")
            _follow(earlier)
        rules = options.jobs and scans.separate_rules(options.jobs, source.jobs.all())
        scan = scans.start(source, OPERATOR, include=rules, services=services, queue=False)
        print(f"Scanning {source}.")
        try:
            _follow(scan)
        except KeyboardInterrupt:
            scans.cancel(scan, OPERATOR)
            raise
        if "datazone" in (services or source.connectors):  # there may be no worker to read its events
            inbox.drain()
        publish()
        suggest_tags()
        if scan.state != Scan.State.DONE:
            raise Refusal(scan.error or "The scan was cancelled.")
        if scan.found and not scan.total:
            print("No job matches --jobs." if options.jobs else "No job is chosen.", file=sys.stderr)
    return 0


def _add_locations(source: Source, folders: list[str]) -> None:
    from django.db import transaction

    from lineage.ingest import scans
    from review.models import AuditEvent

    before = source.locations
    with transaction.atomic():
        if folders and scans.change_source(source, locations=[*before, *folders]).locations != before:
            AuditEvent.record(OPERATOR, "account.changed", source, account=source.account, locations=source.locations)


def _follow(scan: Scan) -> None:
    """Works on the scan to its end, and prints its log, with the lines of any other worker that helps."""
    from django.conf import settings

    from lineage.ingest import scans

    shown: set[int] = set()
    others = ScanProcesses(scan.pk, settings.HEADWATER_WORKERS)
    due = 0.0

    def show() -> None:
        scan.refresh_from_db(fields=["state", "error", "found", "total", "analysed", "unchanged", "failed"])
        recent = scan.lines.filter(pk__gt=max(shown, default=0) - 200)  # workers may commit out of order
        lines = [*recent.exclude(pk__among=sorted(shown)[-200:]).exclude(text=scan.error)]
        finished = scan.finished - sum(bool(line.job_id) for line in lines)  # jobs are finished in batches
        for line in lines:
            finished += bool(line.job_id)
            progress = f"[{max(finished, 0)}/{scan.total}] " if line.job_id and scan.total else ""
            print(progress + line.text, file=sys.stdout if line.level == "info" else sys.stderr, flush=True)
            shown.add(line.pk)
        others.start_for(scan.total - scan.finished if scan.active else 0)

    def show_if_due() -> bool:
        nonlocal due
        if time.monotonic() > due or not scan.total:
            show()
            due = time.monotonic() + SHOW_SECONDS
        return True

    gc.freeze()  # or else each full collection would go through every module again
    try:
        with others:
            scans.work(scan.pk, show_if_due)
        show()
    except scan.DoesNotExist:
        raise Refusal("The account was removed from Headwater during the scan.") from None
