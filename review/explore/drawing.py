"""Chooses the datasets, edges and gaps that the Graph page draws. Each dataset is a card; the browser places it."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from itertools import islice

from django.db.models import F

from lineage import graph
from lineage.analysis.field_paths import overlap
from lineage.analysis.report import Json
from lineage.graph import Vertex
from lineage.graph.edges import GraphEdge
from lineage.graph.exits import Exits, exit_json
from lineage.graph.gaps import gaps_after, gaps_at
from lineage.graph.questions import EVERY
from lineage.graph.walk import Walk
from lineage.models import Access, Accounts, Category, Column, Dataset, Gap, Job, Revision
from lineage.models.systems import title_of
from lineage.store.fields import fields_of

DEFAULT_NEIGHBOURS = 6
"""The neighbours that one side of a card shows until more are asked for."""
HUB_EDGES = 200
"""Past this many table edges, a closed side counts them and does not fetch its neighbours."""
MAX_CARDS = 400
MAX_EDGES = 20_000
CARD_FIELDS = ("id", "name", "kind", "account", "region")
SIDES = {False: "upstream", True: "downstream"}

Side = tuple[int, bool]
"""A dataset, and whether it is its downstream side."""


@dataclass(frozen=True)
class View:
    focus: Dataset
    opened: Mapping[Side, int] = field(default_factory=dict)
    """How many neighbours each side shows. Those of the focus are open unless this says 0."""
    pinned: Collection[int] = ()
    """These datasets are drawn whenever one of their neighbours is."""
    lit: tuple[Dataset, str] | None = None
    pending: bool = False
    as_of: datetime | None = None


class Drawing:
    def __init__(self, view: View, scope: Accounts) -> None:
        self.view, self.scope = view, scope
        self.walk = Walk.published(view.as_of, scope, pending=view.pending)
        self.limited = False
        self.neighbours: dict[Side, dict[int, GraphEdge]] = defaultdict(dict)
        self.parents: dict[int, Side | None] = {}
        """The cards, each with the side that brought it into view."""
        self.unfolded: set[Side] = set()
        self.hubs: dict[int, int] = {}
        """The hubs among the cards, each with the number of table edges that leave it."""
        self.path = graph.Lineage()
        if view.lit:
            options = {"as_of": view.as_of, "scope": scope, "pending": view.pending}
            self.path = graph.traverse(*view.lit, direction="both", **options)  # type: ignore[arg-type]
        self.on_path: dict[Side, dict[int, GraphEdge]] = defaultdict(dict)
        for step in self.path.edges:
            stored, job = step.relationship, step.relationship.job
            edge = GraphEdge(stored.pk, step.revision.pk, job.pk, job.account, "value", step.source, step.target)
            doubt = "" if step.published else graph.Doubt.PENDING
            for downstream in SIDES:
                near, far = edge.ends(downstream)
                self.on_path[near.dataset, downstream].setdefault(far.dataset, edge._replace(doubt=doubt))
        for nesting in self.path.nestings:
            for downstream in SIDES:
                near, far = nesting.ends(downstream)
                self.on_path[near.dataset, downstream].setdefault(far.dataset, nesting)
        self._choose_cards()

    def _choose_cards(self) -> None:
        """Walks outwards from the focus, through open sides and the highlighted path, adding each dataset once."""
        walk, view = self.walk, self.view
        walk.load([view.focus.pk, *view.pinned, *(dataset for dataset, _ in view.opened)])
        walk.load(node.dataset.pk for node in self.path.nodes)
        self.focus = walk.node(view.focus.pk)
        opened = {(self.focus, downstream): DEFAULT_NEIGHBOURS for downstream in SIDES}
        opened |= {(walk.node(dataset), downstream): count for (dataset, downstream), count in view.opened.items()}
        pinned = {walk.node(dataset) for dataset in view.pinned}
        asked = pinned | {dataset for dataset, _ in opened}
        self._find_neighbours(asked)

        self.parents[self.focus] = None
        waiting = deque([self.focus])
        while waiting:
            card = waiting.popleft()
            for side in ((card, downstream) for downstream in SIDES):
                lit, count = self.on_path[side], opened.get(side, 0)
                fresh = [one for one in self._around(side) if one not in self.parents]
                offered = [one for one in fresh if count or one in lit]
                room = count or DEFAULT_NEIGHBOURS
                # Collapsing only one or two neighbours would save no room.
                shown = set(offered if len(offered) <= room + 2 else offered[:room]) | pinned
                if count or not shown.issuperset(offered):
                    self.unfolded.add(side)
                for one in (one for one in fresh if one in shown):
                    if len(self.parents) < MAX_CARDS:
                        self.parents[one] = side
                        waiting.append(one)
                    else:
                        self.limited = True
        closed = self.parents.keys() - asked
        self._count_hub_edges([Vertex(card) for card in closed if (card, True) not in self.unfolded])
        self._find_neighbours(closed)

    def _count_hub_edges(self, cards: Collection[Vertex]) -> None:
        table = [Category.TABLE.value]
        every = self.walk.over(self.walk.stores, None).degrees(True, table, cards)
        hubs = [vertex for vertex, count in every.items() if count > HUB_EDGES]
        own = every if self.scope is None else self.walk.degrees(True, table, hubs)
        self.hubs = {vertex.dataset: own[vertex] for vertex in hubs}
        self.walk.hidden.update(vertex for vertex in hubs if own[vertex] < every[vertex])

    def _find_neighbours(self, datasets: Collection[int]) -> None:
        # Table edges say nearly all. The others add a neighbour of which only some columns are confirmed.
        others = [category for category in EVERY if category != Category.TABLE]
        for downstream in SIDES:
            starts = [one for one in datasets if not (downstream and one in self.hubs)]
            for categories, most in (([Category.TABLE.value], MAX_EDGES), (others, MAX_EDGES // 4)):
                edges = list(islice(self.walk.step(downstream, categories, datasets=starts, enough=most), most))
                self.limited |= len(edges) == MAX_EDGES
                for edge in edges:
                    near, far = edge.ends(downstream)
                    self.neighbours[near.dataset, downstream].setdefault(far.dataset, edge)
            for nesting in self._nestings(datasets, downstream):
                near, far = nesting.ends(downstream)
                self.neighbours[near.dataset, downstream].setdefault(far.dataset, nesting)

    def _nestings(self, datasets: Collection[int], downstream: bool) -> list[GraphEdge]:
        """Returns the steps from a written path to one that is read. Two paths that are only read get no line."""
        walk, whole = self.walk, [Vertex(dataset) for dataset in datasets]
        steps = walk.nestings(whole, downstream)
        return sorted({*steps} & {*walk.nestings({step.ends(downstream)[1] for step in steps}, not downstream)})

    def _around(self, side: Side) -> dict[int, GraphEdge]:
        """Returns the neighbours on a side, with those on the highlighted path first."""
        lit = self.on_path[side]
        edges = self.neighbours[side] | lit
        order = sorted(edges, key=lambda one: (one not in lit, self.walk.datasets[one].name, one))
        return {one: edges[one] for one in order}

    def to_json(self) -> Json:
        arriving = self.walk.step(False, EVERY, datasets=list(self.parents), enough=2 * MAX_EDGES)
        edges = list(islice((edge for edge in arriving if edge.source.dataset in self.parents), MAX_EDGES))
        nestings = [*self._nestings(self.parents, False), *self.path.nestings]
        edges += (one for one in nestings if one.source.dataset in self.parents and one.target.dataset in self.parents)
        beyond = {
            side: {one: edge for one, edge in self._around(side).items() if one not in self.parents}
            for side in ((card, downstream) for card in self.parents for downstream in SIDES)
        }
        folded = [edge for side in self.unfolded for edge in beyond[side].values()]
        as_json = self._edges([*edges, *folded])
        # Tags are not kept by date, so a view of the past has none.
        tags = {} if self.view.as_of else graph.tags_on(list(self.parents), scope=self.scope)
        gaps = self._gaps()
        columns = self._columns(edges, tags)
        hidden = {vertex.dataset for vertex in self.walk.hidden}
        exits = Exits().among(self.walk.datasets[card] for card in self.parents)

        def side_json(side: Side) -> Json:
            listed = beyond[side].items() if side in self.unfolded else ()
            folds = [{"id": one, "name": self.walk.datasets[one].name, "edge": as_json[edge]} for one, edge in listed]
            if side[1] and side[0] in self.hubs:
                drawn = sum(edge.source == Vertex(side[0]) for edge in edges)
                return {"more": self.hubs[side[0]] - drawn, "folded": []}
            return {"more": len(beyond[side]), "folded": folds}

        cards = [
            {
                **{name: getattr(self.walk.datasets[card], name) for name in CARD_FIELDS},
                "system": title_of(self.walk.datasets[card].system),
                "missing": bool(self.walk.datasets[card].missing_at) and not self.view.as_of,
                "hidden": card in hidden,
                **exit_json(exits.get(card)),
                "parent": parent and parent[0],
                "side": parent and SIDES[parent[1]],
                "columns": list(columns[card].values()),
                **{name: side_json((card, downstream)) for downstream, name in SIDES.items()},
            }
            for card, parent in self.parents.items()
        ]
        return {
            "focus": self.focus,
            "cards": cards,
            "edges": [as_json[edge] for edge in edges],
            "gaps": gaps,
            "lit": self._lit(tags),
            "limited": self.limited or self.path.limited or len(edges) == MAX_EDGES,
            "hidden": self.path.hidden or not hidden.isdisjoint(self.parents),
            "behind": self.walk.behind,
        }

    def _edges(self, edges: Collection[GraphEdge]) -> dict[GraphEdge, Json]:
        # An asset's edges belong to a placeholder job, whose name is not shown.
        listed = Job.objects.listed().filter(pk__among={edge.job for edge in edges}).values_list("pk", "name", "kind")
        jobs = {pk: {"job": name, "job_system": title_of(kind)} for pk, name, kind in listed}
        revisions = Revision.objects.filter(pk__among=[edge.revision for edge in edges])
        kinds = {pk: rest for pk, *rest in revisions.values_list("pk", "kind", "relationship__revision")}
        kinds[0] = [graph.NESTED_PATH, 0]
        lit = {edge.relationship.pk for edge in self.path.edges}
        lit_fields = defaultdict(list)
        for step in self.path.edges:
            if step.source.field or step.target.field:
                lit_fields[step.relationship.pk].append(
                    {"source": step.source.field or None, "target": step.target.field or None}
                )
        nested = {*self.path.nestings}
        return {
            edge: {
                "id": edge.relationship,
                **jobs.get(edge.job, {"job": None, "job_system": None}),
                "job_id": edge.job,
                "kind": kinds[edge.revision][0],
                "source": {"dataset_id": edge.source.dataset, "column": edge.source.column or None},
                "target": {"dataset_id": edge.target.dataset, "column": edge.target.column or None},
                "pending": not edge.published,
                "stale": kinds[edge.revision][1] != edge.revision,
                "lit": edge.relationship in lit or edge in nested,
                "field_pairs": lit_fields.get(edge.relationship, []),
            }
            for edge in edges
        }

    def _columns(
        self, edges: Iterable[GraphEdge], tags: Mapping[Vertex, list[graph.ColumnTag]]
    ) -> dict[int, dict[str, Json]]:
        """Returns each card's columns: the catalog's in their order, then those that only jobs name."""
        known = Column.objects.within(self.scope).filter(dataset__among=list(self.walk.names(self.parents)))
        ordered = known.order_by(F("position").asc(nulls_last=True), "name").values_list("dataset", "name", "type")
        ends = ((end.dataset, end.column, "") for edge in edges for end in edge.ends(True) if end.column)
        columns: dict[int, dict[str, Json]] = defaultdict(dict)
        for dataset, name, type in (*ordered, *ends):
            vertex = Vertex(self.walk.node(dataset), name)
            held = list(dict.fromkeys(tag.name for tag in tags.get(vertex, ())))
            columns[vertex.dataset].setdefault(name, {"name": name, "type": type, "tags": held})
        return columns

    def _gaps(self) -> list[Json]:
        """Attaches each gap to its target's card or, if that is unknown or not drawn, to the cards its job reads."""
        walk, whole = self.walk, [Vertex(card) for card in self.parents]
        onward = gaps_after(walk, whole, self.scope)
        walk.load(gap.target_id for gap in onward if gap.target_id)
        # One whose target is a click away is drawn with that card. No edge leads to the others.
        near = {one for card in self.parents for one in self.neighbours[card, True]}
        if self.hubs:
            into = walk.step(False, EVERY, datasets={walk.node(gap.target_id) for gap in onward if gap.target_id})
            near |= {edge.target.dataset for edge in into if edge.source.dataset in self.hubs}
        unattached = (gap for gap in onward if not gap.target_id or walk.node(gap.target_id) not in near)
        lit = set(self.path.gaps)
        gaps = sorted({*gaps_at(walk, whole, (), self.scope), *unattached, *lit}, key=lambda gap: gap.pk)
        accesses = Access.objects.filter(job__among={gap.job_id for gap in gaps}, current=True)
        used = defaultdict(set)
        for job, writes, dataset in accesses.values_list("job", "writes", "dataset"):
            if (card := walk.node(dataset)) in self.parents:
                used[job, writes].add(card)

        def placed(gap: Gap) -> Json:
            if gap.target_id and (card := walk.node(gap.target_id)) in self.parents:
                return {"into": card, "out_of": []}
            named = {walk.node(end["dataset_id"]) for end in gap.sources} & self.parents.keys()
            out_of = sorted(named or used[gap.job_id, False])
            return {"into": None if out_of else min(used[gap.job_id, True], default=None), "out_of": out_of}

        return [gap.to_json() | placed(gap) | {"lit": gap in lit} for gap in gaps]

    def _lit(self, tags: Mapping[Vertex, list[graph.ColumnTag]]) -> Json | None:
        if not self.path.nodes:
            return None
        start = self.path.nodes[0]
        vertex, own = Vertex(start.dataset.pk, start.column or ""), start.field or ""
        held = (tag for tag in tags.get(vertex, ()) if overlap(own, tag.field or ""))
        return {
            "dataset_id": start.dataset.pk,
            "dataset": start.dataset.name,
            "column": start.column,
            "field": start.field,
            "field_names": list(fields_of(start.dataset, self.scope).get(vertex.column, ())),
            **{name: self._columns_beyond(vertex, downstream) for downstream, name in SIDES.items()},
            "tags": [asdict(tag) for tag in held],
        }

    def _columns_beyond(self, start: Vertex, downstream: bool) -> int:
        """Counted afresh, since a column on a cycle lies on both sides, and the traversal gives it one."""
        onwards = defaultdict(set)
        for near, far in self.path.steps(downstream):
            onwards[near].add(far)
        reached, frontier = {start}, {start}
        while frontier := {far for near in frontier for far in onwards[near]} - reached:
            reached |= frontier
        return len(reached) - 1
