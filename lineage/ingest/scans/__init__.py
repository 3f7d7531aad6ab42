"""Keeps the store true to AWS accounts and to folders of bundles.

A scan is a list of steps in the database (`steps`), which any number of workers share (`running`): one to discover the
account (`discovery`), one for each chosen job (`refresh`), and a last one that lets schemas travel between jobs.
"""

from lineage.connectors.folder.importer import NO_ACCOUNT, Importer
from lineage.connectors.glue.workflows import order_around, workflows
from lineage.ingest.jobs.lookups import stored_catalog
from lineage.ingest.jobs.run_history import last_runs
from lineage.ingest.scans.control import cancel, next_scan_at, start
from lineage.ingest.scans.job_selection import is_chosen
from lineage.ingest.scans.running import work
from lineage.ingest.scans.sources import add_source, change_source, connect, policies, try_connection
from lineage.store import Refused

__all__ = [
    "NO_ACCOUNT",
    "Importer",
    "Refused",
    "add_source",
    "cancel",
    "change_source",
    "connect",
    "is_chosen",
    "last_runs",
    "next_scan_at",
    "order_around",
    "policies",
    "start",
    "stored_catalog",
    "try_connection",
    "work",
    "workflows",
]
