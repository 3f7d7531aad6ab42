"""Gives what a run's events show that bears on hints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lineage.analysis.redaction import REDACTED
from lineage.ingest.events.observations import Observation
from lineage.ingest.events.transfers import StoredUse
from lineage.models import Accounts, Dataset, Job, Origin
from lineage.store.identity import node_id


@dataclass
class SeenRun:
    job: Job
    observation: Observation
    uses: Sequence[StoredUse]
    scope: Accounts
    """The sender's."""

    def argument(self, name: str) -> str:
        given = {key.lstrip("-"): value for key, value in self.observation.arguments.items()}
        return "" if REDACTED in (value := given.get(name.lstrip("-"), "")) else value

    def schemas(self) -> Iterator[tuple[Dataset, tuple[tuple[str, str | None], ...]]]:
        return ((dataset, use.columns) for use, dataset, _ in self.uses if use.columns)

    @cached_property
    def unexpected(self) -> list[tuple[str, bool]]:
        """The names of the datasets that the job's code does not show it to use, each with whether it is written."""
        accesses = self.job.accesses.filter(origin=Origin.STATIC, current=True).select_related("dataset")
        known = {(node_id(access.dataset), access.writes) for access in accesses}
        others = ((dataset, writes) for _, dataset, writes in self.uses if (node_id(dataset), writes) not in known)
        own = ((one, writes) for one, writes in others if one.account in ("", self.job.account))
        return [(name, writes) for one, writes in own for name in (one.name, one.location) if name]
