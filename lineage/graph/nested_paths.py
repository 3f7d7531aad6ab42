"""Connects what is read from a folder with what is written above and below it.

These steps are derived from the datasets' names, so they are the same with either graph store and need no review. A
walk never takes two in a row, which would lead from one folder to its sibling.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from django.db.models import Exists, OuterRef, Q

from lineage.graph.edges import GraphEdge, Vertex
from lineage.models import Access, Accounts, Category, Column, Dataset, Publication, Relationship, Tag
from lineage.store.folders import folder_of, nested_pairs

if TYPE_CHECKING:
    from lineage.graph.walk import Walk


class NestedPaths:
    """What one walk has looked up. Where nothing is nested, a batch of datasets costs one statement."""

    def __init__(self, reader: Accounts) -> None:
        self._reader = reader
        self.proposed: dict[bool, Collection[Dataset]] = {True: (), False: ()}
        """What a job that is not deployed yet would read (downstream of a step) and write (upstream of it)."""
        self.unseen: set[int] = set()
        """The ends of steps that are outside the reader's accounts."""
        self._across: dict[tuple[int, bool], dict[int, Collection[str] | None]] = {}
        """For a node and a direction, the nodes one step away, each with its columns if those are all known."""
        self._around: dict[int, set[int]] = defaultdict(set)
        """For a node, all the datasets above and below it."""

    def steps(self, walk: Walk, vertices: Collection[Vertex], downstream: bool) -> list[GraphEdge]:
        """Returns the steps from these vertices to the paths that read their files, or from those that write them."""
        if all((one.dataset, downstream) in self._across and one.dataset not in self._around for one in vertices):
            return []
        self.load(walk, (vertex.dataset for vertex in vertices), downstream)
        pairs = [
            (near, near._replace(dataset=other))
            for near in vertices
            for other, columns in self._across[near.dataset, downstream].items()
            if not near.column or columns is None or near.column in columns
        ]
        walk.load(far.dataset for _, far in pairs)
        return [GraphEdge(0, 0, 0, "", Category.VALUE.value, *(pair if downstream else pair[::-1])) for pair in pairs]

    def across(self, node: int, downstream: bool) -> Collection[int]:
        """Returns the nodes one step from a node that has been looked up."""
        return self._across[node, downstream].keys()

    def load(self, walk: Walk, nodes: Iterable[int], downstream: bool) -> None:
        """Looks up nodes that the walk has come to. Whoever reads the datasets around them may read their files."""
        self.preload(walk, nodes := set(nodes), downstream)
        walk.load(nodes.union(*(self._around[node] for node in nodes & self._around.keys())))

    def preload(self, walk: Walk, nodes: Iterable[int], downstream: bool) -> None:
        if not (new := {node for node in nodes if (node, downstream) not in self._across}):
            return
        self._across |= {(node, downstream): {} for node in new}
        walk.preload(names := [*walk.names(new)])
        at = defaultdict(set)
        for name in filter(walk.datasets.__contains__, names):  # a drawing's link may hold the id of no dataset
            if folder := folder_of(walk.datasets[name]):
                at[folder].add(walk.node(name))
        found = list(nested_pairs(at, self.proposed[downstream]))
        walk.preload(other.pk for _, other in found)
        pairs = sorted({(node, other.pk) for folder, other in found for node in at[folder]})
        for node, other in pairs:
            self._around[node].add(other)
        if not (pairs := [(node, other) for node, other in pairs if walk.node(other) != node]):
            return
        used = self._used(walk, {other for _, other in pairs}, downstream)
        columns = self._all_columns(walk, {*map(walk.node, used)}, downstream)
        for node, other in ((node, walk.node(other)) for node, other in pairs if other in used):
            self._across[node, downstream][other] = columns.get(other)
        if self._reader is not None:
            ends = {walk.node(end) for pair in pairs for end in pair}
            seen = Dataset.objects.within(self._reader).filter(pk__among=ends).values_list("pk", flat=True)
            self.unseen |= ends - {*seen, *(one.pk for side in self.proposed.values() for one in side)}

    def forget(self) -> None:
        self._across.clear()
        self._around.clear()

    def _used(self, walk: Walk, datasets: Collection[int], downstream: bool) -> set[int]:
        """Keeps the datasets that are read, or upstream those that hold data of their own."""
        end = "source" if downstream else "target"
        if walk.at:
            used = Q(Exists(Publication.objects.at(walk.at).filter(**{f"relationship__{end}": OuterRef("pk")})))
        else:
            accesses = Access.objects.filter(dataset=OuterRef("pk"), current=True, writes=not downstream)
            used = Q(Exists(accesses)) | Q(Exists(Relationship.objects.live().filter(**{end: OuterRef("pk")})))
        if not downstream:
            used |= Q(kind=Dataset.Kind.TABLE) | Q(Exists(Tag.objects.filter(dataset=OuterRef("pk"))))
        stored = Dataset.objects.filter(used, pk__among=datasets).values_list("pk", flat=True)
        return {*stored, *(one.pk for one in self.proposed[downstream])}

    def _all_columns(self, walk: Walk, nodes: set[int], downstream: bool) -> dict[int, set[str]]:
        """Returns the columns of the nodes that can have no others: by the catalog, or upstream by their writers."""
        known = {node for node in nodes if walk.datasets[walk.root(node)].catalogued}
        if not downstream:
            writes = Access.objects.filter(dataset__among=[*walk.names(nodes)], writes=True, current=True)
            written = [(walk.node(pk), complete) for pk, complete in writes.values_list("dataset", "complete")]
            known = (known | {node for node, _ in written}) - {node for node, complete in written if not complete}
        known -= {walk.node(one.pk) for one in self.proposed[downstream]}
        columns = defaultdict(set)
        for pk, name in Column.objects.filter(dataset__among=[*walk.names(known)]).values_list("dataset", "name"):
            columns[walk.node(pk)].add(name)
        return columns
