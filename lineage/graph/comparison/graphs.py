"""Builds the graph as it is now, and as it would be once all the jobs of a change are deployed."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from itertools import count
from typing import TYPE_CHECKING

from lineage.analysis.report import Endpoint
from lineage.graph.edges import Vertex
from lineage.graph.exits import Exit, Exits
from lineage.graph.impacts import Impact, impact_on
from lineage.graph.memory_store import InMemoryStore
from lineage.graph.possible_flows import uncertain_stores
from lineage.graph.questions import GraphStore
from lineage.graph.walk import Walk
from lineage.models import Accounts, Job
from lineage.store.identity import Names

if TYPE_CHECKING:
    from lineage.graph.comparison.versions import Versions

IMPACT_LIMIT = 200  # items for each column


class Graphs:
    then: Walk
    """The graph once the change is deployed, and its new edges are confirmed."""
    then_uncertain: list[GraphStore]
    rewritten: set[int]
    """The edges that someone has written or rewritten in this change."""
    written: set[int]

    def __init__(self, account: str, region: str, scope: Accounts, *, is_estate: bool = True) -> None:
        """Unless the store `is_estate`, it holds only one repository, so a place that nothing reads is no surprise."""
        self.account, self.region, self.scope, self._is_estate = account, region, scope, is_estate
        self.now = Walk.published(None, scope).unlimited()
        self.ids = count(-1, -1)
        """New jobs, datasets, edges and gaps get ids that no row has."""
        self._unsaved: dict[str, int] = {}

    def new_job(self, name: str) -> Job:
        job = Job(pk=next(self.ids), name=name, account=self.account, region=self.region)
        return self.now.proposed_jobs.setdefault(job.pk, job)

    def names(self, ends: Collection[Endpoint], job: Job) -> Names:
        names = Names.of(ends, self.account, self.region, job)
        for dataset in names.unsaved():
            dataset.pk = self._unsaved.setdefault(dataset.key, next(self.ids))
            self.now.datasets.setdefault(dataset.pk, dataset)
        self.now.load(names[end].pk for end in ends)
        return names

    def deploy(self, jobs: Sequence[Versions]) -> None:
        now = self.now
        now.nested.proposed = {
            True: {dataset for one in jobs for dataset in one.read_datasets},
            False: {dataset for one in jobs for dataset in one.written_datasets},
        }
        _hand_over(jobs)
        for one in jobs:
            one.compare()
        edges = [edge for one in jobs for edge in (*one.new_edges, *one.unstored_edges)]
        self.then = now.over([*now.stores, InMemoryStore(edge for edge in edges if edge.published)], None)
        self.then.ignored = {relationship for one in jobs for relationship in one.ended_edges}
        self.then_uncertain = [
            *uncertain_stores(now, {gap for one in jobs for gap in one.ended_gaps}),
            InMemoryStore(edge for edge in edges if not edge.published),
        ]
        self.rewritten = {relationship for one in jobs for relationship in one.rewritten_edges}
        self.written = {dataset for one in jobs for dataset in one.written}

    def users(self, starts: Sequence[Vertex], without: Iterable[int] = ()) -> Impact:
        """Returns who would use these parts of one dataset, leaving some edges out."""
        walk = self.then.over(self.then.stores, self.scope)
        walk.ignored = {*walk.ignored, *without} if without else walk.ignored
        impact = impact_on(walk, self.then_uncertain, starts, IMPACT_LIMIT)
        if impact.leaves_estate and not self._is_estate:
            exits = {item.leaves_estate for item in (*impact.items, *impact.possible)}
            exits.update(Exits().among([walk.datasets[starts[0].dataset]]).values())
            impact.leaves_estate = not exits <= {None, Exit.BUCKET, Exit.SYSTEM}
        return impact


def _hand_over(jobs: Sequence[Versions]) -> None:
    """Where one job stops writing a dataset and another starts, as when it is renamed, the two writes are compared."""
    writers = [one for one in jobs if not (one.is_table or one.report.failed)]
    gaining = [(one, gained) for one in writers if (gained := one.written - one.old.written)]
    for giver, lost in [(one, one.old.written - one.written) for one in writers]:
        for taker, gained in gaining:
            if moved := lost & gained:
                taker.take_over(giver.old.split_off(moved))
