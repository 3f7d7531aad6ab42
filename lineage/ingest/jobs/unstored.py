"""Holds back the analyses of a few jobs, because storing them together costs little more than storing one."""

import logging

from lineage.analysis.naming import prefix_of
from lineage.ingest.jobs.refresh import Refresh, store_together
from lineage.outages import outage
from lineage.store.chunks import ROWS
from lineage.store.identity import prefixes

logger = logging.getLogger(__name__)


class UnstoredJobs:
    def __init__(self) -> None:
        self._refreshes: list[Refresh] = []
        self._written: set[str] = set()

    def add(self, refresh: Refresh) -> None:
        self._refreshes.append(refresh)
        self._written.update(prefix_of(name) for entry in refresh.unstored.values() for name in entry.report.writes)
        if sum(one.unstored_edges for one in self._refreshes) >= ROWS:
            self.store()

    def store_writers(self, path: str) -> None:
        """A job that reads what another one writes learns the schema from the store."""
        read = prefix_of(path)
        if not self._written.isdisjoint(prefixes(read)) or any(one.startswith(f"{read}/") for one in self._written):
            self.store()

    def store(self) -> None:
        """If this fails, each job stores its own analyses when it is finished, so only the one at fault fails."""
        refreshes, self._refreshes, self._written = self._refreshes, [], set()
        try:
            store_together(refreshes)
        except Exception as error:
            if outage(error):
                raise
            logger.warning("%d jobs are stored one by one, after a %s.", len(refreshes), type(error).__name__)
