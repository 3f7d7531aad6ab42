"""Everything that changes the record of lineage."""

from lineage.store.catalog import mirror_catalog
from lineage.store.errors import Ambiguous, Changed, Refused, Unknown
from lineage.store.files import FileChange, code_changes
from lineage.store.identity import find_dataset
from lineage.store.merges import link, merge, unmerge
from lineage.store.recording import Recorded, keep_argument_sets, record, retire_job
from lineage.store.verdicts import Decided, decide

__all__ = [
    "Ambiguous",
    "Changed",
    "Decided",
    "FileChange",
    "Recorded",
    "Refused",
    "Unknown",
    "code_changes",
    "decide",
    "find_dataset",
    "keep_argument_sets",
    "link",
    "merge",
    "mirror_catalog",
    "record",
    "retire_job",
    "unmerge",
]
