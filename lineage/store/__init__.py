"""Makes every change to the stored lineage. `lineage.graph` reads what is published."""

from lineage.store.assets import retire_asset, save_asset
from lineage.store.catalog import mirror_catalog
from lineage.store.errors import Ambiguous, Changed, Choice, Refused, Unknown
from lineage.store.files import FileChange, code_changes
from lineage.store.manual import add_manual_edge, dataset_named, withdraw_manual_edge
from lineage.store.merges import link, merge, unmerge
from lineage.store.names import Place, find_column, find_dataset, find_job, find_place
from lineage.store.provenance import Entry, Provenance
from lineage.store.recording import Recorded, record, record_all, record_jobs
from lineage.store.report_json import report_from_json
from lineage.store.schemas import MirroredCatalog, shows_columns, written_schema
from lineage.store.servers import ServerCatalog, drop_databases, save_schemas
from lineage.store.tags import add_tag, remove_tagging, stop_tag
from lineage.store.verdicts import decide
from lineage.store.visibility import Visibility
from lineage.store.withdrawing import keep_argument_sets, retire_job, withdraw_import
