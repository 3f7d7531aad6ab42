"""Makes every change to the stored lineage. `lineage.graph` reads what is published."""

from lineage.store.assets import retire_asset, save_asset
from lineage.store.catalog import mirror_catalog
from lineage.store.errors import Ambiguous, Changed, Refused, Unknown
from lineage.store.files import FileChange, code_changes
from lineage.store.identity import find_dataset
from lineage.store.manual import add_manual_edge, dataset_named, withdraw_manual_edge
from lineage.store.merges import link, merge, unmerge
from lineage.store.provenance import Provenance
from lineage.store.recording import Entry, Recorded, record, record_all
from lineage.store.report_json import report_from_json
from lineage.store.schemas import MirroredCatalog, shows_columns, written_schema
from lineage.store.tags import add_tag, remove_tagging, stop_tag
from lineage.store.verdicts import Decided, decide
from lineage.store.visibility import Visibility
from lineage.store.withdrawing import keep_argument_sets, retire_job

__all__ = [
    "Ambiguous",
    "Changed",
    "Decided",
    "Entry",
    "FileChange",
    "MirroredCatalog",
    "Provenance",
    "Recorded",
    "Refused",
    "Unknown",
    "Visibility",
    "add_manual_edge",
    "add_tag",
    "code_changes",
    "dataset_named",
    "decide",
    "find_dataset",
    "keep_argument_sets",
    "link",
    "merge",
    "mirror_catalog",
    "record",
    "record_all",
    "remove_tagging",
    "report_from_json",
    "retire_asset",
    "retire_job",
    "save_asset",
    "shows_columns",
    "stop_tag",
    "unmerge",
    "withdraw_manual_edge",
    "written_schema",
]
