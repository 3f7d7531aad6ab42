"""Scans a source with its connectors.

A scan is a list of steps in the database, which any number of workers share. The first lists the jobs, then each chosen
job has one, and the last repeats the jobs that read a path before the job that writes it was analysed.
"""

from lineage.ingest.scans.control import cancel, next_scan_at, start
from lineage.ingest.scans.job_selection import is_chosen, separate_rules
from lineage.ingest.scans.removal import remove_source, retire_some
from lineage.ingest.scans.running import work
from lineage.ingest.scans.services import Unscanned, named_services, unscanned, unscanned_note
from lineage.ingest.scans.sources import add_source, change_source, connect, is_known_region, policies, try_connection
