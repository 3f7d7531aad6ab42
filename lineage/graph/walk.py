"""Takes the steps of a walk through the stores' answers. It folds aliases in, and hides what is out of scope.

A walk takes an edge only if its job and both ends are in the caller's accounts.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any

from django.db.models import Q

from lineage.graph import rows
from lineage.graph.answers import Answers
from lineage.graph.edges import Doubt, Frontier, GraphEdge, Vertex
from lineage.graph.embedded_store import EmbeddedStore
from lineage.graph.links import Links
from lineage.graph.nested_paths import NestedPaths
from lineage.graph.outbox import published
from lineage.graph.questions import GraphStore, Question
from lineage.models import Accounts, Column, Dataset, Job, Merge
from lineage.models.base import standing
from lineage.store.fields import split_column
from lineage.store.text import column_name
from lineage.store.visibility import HIDDEN_NAME, best_name

MOST_LOADED = 3000  # datasets
MOST_HELD = 50_000  # edges
ANSWER_EDGES = 2000
"""The size of the answers that a walk without a limit asks for."""


class Walk:
    """One query's view of the graph at one moment. Each answer takes a fixed number of statements."""

    def __init__(self, stores: Sequence[GraphStore], at: datetime | None = None, scope: Accounts = None) -> None:
        self.stores, self.at, self.scope = stores, at, scope
        self.behind = False
        self.ignored: Collection[int] = ()
        """Relationships to treat as absent."""
        self.ignored_readers: Collection[int] = ()
        """Queries whose use is treated as absent."""
        self.proposed_jobs: dict[int, Job] = {}
        self.proposed_kinds: dict[int, str] = {}
        """The jobs, and the kinds of the edges, that a check adds. Their ids are negative, since they have no rows."""
        self.hidden: set[Vertex] = set()
        """The vertices at which an edge was left out for being out of scope."""
        self.datasets: dict[int, Dataset] = {}
        self.accounts: set[str] = set()
        """Those of all the datasets that the walk has come to."""
        self._met: set[int] = set()
        self._into: dict[int, int] = {}
        self._aliases: dict[int, set[int]] = defaultdict(set)
        self._reader = scope
        """The accounts whose names the datasets get, even where the walk goes outside them."""
        self._substitutes: dict[int, int] = {}
        """For a node outside the reader's accounts, their own name for it, which is its node in this walk."""
        self._nameless: set[int] = set()
        """The merged nodes for which the reader has no name."""
        self.nested = NestedPaths(scope)
        self._links = {at_field: Links(of_copies=at_field) for at_field in (False, True)}
        self._answers: dict[Question, Answers] = {}

    @classmethod
    def published(cls, at: datetime | None = None, scope: Accounts = None, *, pending: bool = False) -> Walk:
        store, behind = published()
        walk = cls([store, EmbeddedStore(pending=True)] if pending and at is None else [store], at, scope)
        walk.behind = behind
        return walk

    def over(self, stores: Sequence[GraphStore], scope: Accounts) -> Walk:
        """Returns a walk over other stores that shares this one's loaded datasets."""
        other = copy(self)
        other.stores, other.scope, other.hidden = stores, scope, set()
        return other

    def unlimited(self) -> Walk:
        """Returns a walk through every account that still names datasets as this one does."""
        return self.over(self.stores, None)

    def load(self, datasets: Iterable[int]) -> None:
        """Loads datasets that the walk has come to, and all that are merged with them."""
        if new := set(datasets) - self._met:
            self.preload(new)
            names = {*self.names({*map(self.root, new)})} & self.datasets.keys()
            names.update(filter(None, [self.datasets[name].merged_into_id for name in names]))
            self._met |= names
            self.accounts.update(filter(None, (self.datasets[name].account for name in names)))

    def preload(self, datasets: Iterable[int]) -> None:
        """Loads datasets that the walk may come to later."""
        new = set(datasets) - self.datasets.keys()
        every: list[Any] = []
        while new:
            loaded = _load(new)
            self.datasets.update((dataset.pk, dataset) for dataset in loaded)
            every += loaded
            met = {dataset.merged_into_id for dataset in loaded if dataset.merged_into_id}
            if merged := [dataset.pk for dataset in loaded if dataset.ever_merged]:
                merges = Merge.objects.filter(standing(self.at), Q(alias__among=merged) | Q(into__among=merged))
                for alias, into in merges.values_list("alias", "into"):
                    self._into[alias] = into
                    self._aliases[into].add(alias)
                    met |= {alias, into}
            new = met - self.datasets.keys()
        for dataset in every:
            if dataset.merged_into_id:
                dataset.merged_into = self.datasets[dataset.merged_into_id]
        if every and self._reader is not None:
            self._hide_names(every, self._reader)

    def stored(self, datasets: Collection[int]) -> Collection[Dataset]:
        """Returns datasets under their real names, which are not for the reader."""
        loaded = {pk: one for pk in datasets if (one := self.datasets.get(pk)) and one.name != HIDDEN_NAME and pk > 0}
        return (loaded | rows.by_id(Dataset, {*datasets} - loaded.keys())).values()

    def _hide_names(self, every: list[Any], reader: Collection[str]) -> None:
        """Renames the datasets outside the reader's accounts as they are loaded, so that no answer can name them."""
        roots = {self.root(dataset.pk) for dataset in every if dataset.ever_merged} & self._aliases.keys()
        doubtful = {root: [*self._tree(root)] for root in roots if self.datasets[root].account not in reader}
        among = Dataset.objects.within(reader).filter(pk__among=[pk for names in doubtful.values() for pk in names])
        seen = set(among.values_list("pk", flat=True)) if doubtful else set()
        for root in doubtful.keys() - seen:
            if own := best_name(self.datasets[pk] for pk in doubtful[root] if pk in seen):
                self._substitutes[root] = own.pk
            else:
                self._nameless.add(root)
        for dataset in every:
            if not self._names_to(dataset.pk, reader):
                dataset.name = HIDDEN_NAME

    def forget(self) -> None:
        """Drops loaded datasets to bound memory. It keeps merges, and the fact that something is hidden."""
        if len(self.datasets) > MOST_LOADED:
            self.datasets.clear()
            self._met.clear()
            self.nested.forget()
            self._answers.clear()
        for links in self._links.values():
            if len(links) > MOST_HELD:
                links.clear()
        self.hidden = set(islice(self.hidden, 1))

    def root(self, dataset: int) -> int:
        """Returns the dataset that a loaded dataset is finally merged into."""
        while dataset in self._into:
            dataset = self._into[dataset]
        return dataset

    def node(self, dataset: int) -> int:
        """Returns the root, or the reader's own name for it."""
        root = self.root(dataset)
        return self._substitutes.get(root, root)

    def names(self, nodes: Iterable[int]) -> Iterator[int]:
        """Yields these nodes and their aliases."""
        for node in nodes:
            if node in self._into or node in self._aliases:
                yield from self._tree(self.root(node))
            else:
                yield node

    def vertex(self, vertex: Vertex) -> Vertex:
        return vertex._replace(dataset=self.node(vertex.dataset)) if self._is_alias(vertex.dataset) else vertex

    def fold(self, edge: GraphEdge) -> GraphEdge:
        """Returns the edge with each alias replaced by its node."""
        if self._is_alias(edge.source.dataset) or self._is_alias(edge.target.dataset):
            return edge._replace(source=self.vertex(edge.source), target=self.vertex(edge.target))
        return edge

    def start(self, dataset: Dataset, column: str | None) -> Vertex:
        """`column` may name a field, as `home.zip` does."""
        self.load([dataset.pk])
        node, name = self.node(dataset.pk), column_name(column)
        if "." not in name:
            return Vertex(node, *split_column(name, ()))
        columns = Column.objects.filter(dataset__among=[*self.names([node])]).values_list("name", flat=True)
        return Vertex(node, *split_column(name, set(columns)))

    def ask(
        self, question: Question, vertices: Collection[Vertex], enough: int | None = None, depth: int | None = None
    ) -> dict[GraphStore, list[GraphEdge] | None]:
        """Has each store answer the question from these vertices, for `depth` steps and about `enough` edges.

        Returns its edges one step away, or None if they are too many. No store is asked for what it has answered.
        """
        question = self._own(question)
        if question not in self._answers or self._answers[question].size > MOST_HELD:
            self._answers[question] = Answers(question)
        most = ANSWER_EDGES if enough is None else enough + enough // 4 + 100  # the level that passes the limit too
        answers, frontier = self._answers[question], self._frontier_of(question, vertices)
        prepare = partial(self._prepare, question)
        # The store of pending edges looks beyond confirmed ones too, so after it the others know all their starts.
        in_turn = sorted(self.stores, key=lambda store: not (isinstance(store, EmbeddedStore) and store.pending))
        return {store: answers.edges(store, frontier, depth, most, prepare) for store in in_turn}

    def follow(
        self, question: Question, vertices: Collection[Vertex], enough: int | None = None, depth: int | None = None
    ) -> Iterator[GraphEdge]:
        """Yields the edges one step from these vertices, in order, from the stores' answers to the question."""
        answered, question = self.ask(question, vertices, enough, depth), self._own(question)

        def edges_of(store: GraphStore, limit: int | None) -> list[GraphEdge]:
            edges = answered[store]
            return store.edges(self._frontier_of(question, vertices), limit) if edges is None else edges

        links = self._links[any(vertex.field for vertex in vertices)]
        for edges in self._batches(edges_of, enough):
            ends = {far.dataset for far in question.far_ends(question.in_scope(edges))}
            self.nested.load(self, map(self.node, ends), question.downstream)
            yield from self._shown(links.added_to(edges) if question.tracks_fields else edges, question.downstream)

    def step(
        self,
        downstream: bool,
        categories: Collection[str],
        vertices: Collection[Vertex] = (),
        datasets: Collection[int] = (),
        enough: int | None = None,
    ) -> Iterator[GraphEdge]:
        """Yields the edges one step away, in order, for a caller that goes no further."""
        frontier = self._frontier(downstream, categories, vertices, datasets)
        for edges in self._batches(lambda store, limit: store.edges(frontier, limit), enough):
            yield from self._shown(edges, downstream)

    def _batches(
        self, edges_of: Callable[[GraphStore, int | None], list[GraphEdge]], enough: int | None
    ) -> Iterator[list[GraphEdge]]:
        """Yields the stores' edges in order, and loads their ends. More than `enough` come only if asked for."""
        given = 0
        for limit in (None,) if enough is None else (enough + 1, None):
            edges = sorted([edge for store in self.stores for edge in edges_of(store, limit)])[:limit]
            # What only other accounts' jobs lead to need not be known, and beyond a hub that is thousands.
            own = [edge for edge in edges[given:] if self.scope is None or edge.account in self.scope]
            self.load(_datasets_of(own))
            yield edges[given:]
            if limit is None or (given := len(edges)) < limit:
                return

    def _shown(self, edges: list[GraphEdge], downstream: bool) -> Iterator[GraphEdge]:
        for edge in map(self.fold, edges) if self._into else edges:
            if edge.relationship in self.ignored:
                continue
            if self.shows(edge, self.scope):
                yield edge
            else:
                self.hidden.add(edge.ends(downstream)[0])

    def _prepare(self, question: Question, starts: Collection[Vertex], edges: Collection[GraphEdge]) -> list[Vertex]:
        """Loads at once what the steps through an answer will need. Returns the vertices that they may lead to."""
        own, downstream = question.in_scope(edges), question.downstream
        self.preload(_datasets_of(own))
        for links in self._links.values() if question.tracks_fields else ():
            links.expect(own)
        nodes = {pk: self.node(pk) for pk in {end.dataset for end in (*starts, *question.far_ends(own))}}
        self.nested.preload(self, nodes.values(), downstream)
        names = {pk: [*self.names([node, *self.nested.across(node, downstream)])] for pk, node in nodes.items()}
        taken = [edge for edge in question.leading_on(own) if edge.is_explicit or _may_take(edge, starts, downstream)]
        ends = dict.fromkeys(question.far_ends(taken))
        return [Vertex(name, end.column) for end in ends for name in names[end.dataset]]

    def nestings(self, vertices: Collection[Vertex], downstream: bool) -> list[GraphEdge]:
        """Returns the steps to the paths above and below these vertices, leaving out those that are out of scope."""
        steps = self.nested.steps(self, vertices, downstream)
        self.hidden.update(step.ends(downstream)[0] for step in steps if not self.shows(step, self.scope))
        return [step for step in steps if self.shows(step, self.scope)]

    def degrees(self, downstream: bool, categories: Collection[str], vertices: Collection[Vertex]) -> Counter[Vertex]:
        counts: Counter[Vertex] = Counter()
        for store in self.stores if vertices else ():
            for vertex, count in store.degrees(
                self._frontier(downstream, categories, vertices, ()), self.scope
            ).items():
                counts[self.vertex(vertex)] += count
        return counts

    def shows(self, edge: GraphEdge, scope: Accounts) -> bool:
        """Says whether the edge's job and both ends are in scope. A URI has no account, and goes with its job."""
        if scope is None:
            return True
        ends = edge.source.dataset, edge.target.dataset
        is_own = self.nested.unseen.isdisjoint(ends) if edge.is_nesting else edge.account in scope
        return is_own and all(self._names_to(end, scope) for end in ends)

    def unseen_columns(self, vertices: Iterable[Vertex]) -> set[Vertex]:
        """Returns those that are columns of shared data which only other accounts' jobs and catalogs name."""
        shared = {
            vertex
            for vertex in vertices
            if self._reader is not None and vertex.column and self.datasets[vertex.dataset].account not in self._reader
        }
        if not shared:
            return set()
        names = [*self.names({vertex.dataset for vertex in shared})]
        seen = Column.objects.within(self._reader).filter(dataset__among=names).values_list("dataset", "name")
        columns = {self.vertex(Vertex(*column)) for column in seen}
        return {vertex for vertex in shared if vertex.whole_column not in columns}

    def _names_to(self, dataset: int, scope: Collection[str]) -> bool:
        account = self.datasets[dataset].account
        return (not account or account in scope) and dataset not in self._nameless

    def _is_alias(self, dataset: int) -> bool:
        return dataset in self._into or dataset in self._substitutes

    def _tree(self, dataset: int) -> Iterator[int]:
        yield dataset
        for alias in self._aliases.get(dataset, ()):
            yield from self._tree(alias)

    def _own(self, question: Question) -> Question:
        if self.at is None and self.scope is None:
            return question
        return replace(question, at=self.at, scope=None if self.scope is None else frozenset(self.scope))

    def _frontier_of(self, question: Question, vertices: Collection[Vertex]) -> Frontier:
        whole = [vertex.dataset for vertex in vertices if question.whole_datasets and not vertex.column]
        return self._frontier(question.downstream, question.categories, vertices, whole)

    def _frontier(
        self, downstream: bool, categories: Collection[str], vertices: Collection[Vertex], datasets: Collection[int]
    ) -> Frontier:
        whole = set(datasets)
        named = [
            Vertex(name, column)
            for dataset, column in dict.fromkeys(vertex[:2] for vertex in vertices)
            if dataset not in whole
            for name in self.names([dataset])
        ]
        return Frontier(downstream, categories, named, list(self.names(whole)), self.at, self.scope)


def _may_take(step: GraphEdge, starts: Collection[Vertex], downstream: bool) -> bool:
    """An answer has the uncertain steps of whole datasets. What lies beyond the other columns' may be far larger."""
    near = step.ends(downstream)[0]
    if downstream and step.doubt == Doubt.UNKNOWN_TARGET:
        return False
    return not near.column or near in starts or Vertex(near.dataset) in starts


def _datasets_of(edges: Collection[GraphEdge]) -> set[int]:
    return {edge.source.dataset for edge in edges} | {edge.target.dataset for edge in edges}


def _load(ids: Collection[int]) -> list[Any]:
    merged = " OR ".join(f"EXISTS (SELECT 1 FROM lineage_merge WHERE {end}_id = t.id)" for end in ("alias", "into"))
    return list(rows.by_id(Dataset, ids, ever_merged=merged).values())
