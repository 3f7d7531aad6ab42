"""Keeps the store true to AWS accounts and to folders of bundles.

A scan is a list of steps in the database (`steps`), which any number of workers share (`running`): one to discover the
account (`discovery`), one for each chosen job (`refresh`), and a last one that lets schemas travel between jobs.
"""

from lineage.scanning.choice import is_chosen
from lineage.scanning.control import cancel, next_scan_at, start
from lineage.scanning.importing import NO_ACCOUNT, Importer
from lineage.scanning.lookups import stored_catalog
from lineage.scanning.order import order_around, workflows
from lineage.scanning.running import work
from lineage.scanning.runs import last_runs
from lineage.scanning.sources import add_source, change_source, connect, policies, try_connection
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
