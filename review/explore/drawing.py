"""Which datasets a view of the graph holds, and all that is drawn on and between them. The browser lays them out."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from itertools import islice

from django.db.models import F

from lineage import graph
from lineage.analysis.report import Json
from lineage.graph import Vertex
from lineage.graph.edges import GraphEdge
from lineage.graph.gaps import gaps_after, gaps_at
from lineage.graph.walk import EVERY, Walk
from lineage.models import Access, Accounts, Category, Column, Dataset, Gap, Job, Revision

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
    """Drawn whenever a neighbour is."""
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
        self.crowded: dict[int, int] = {}
        """The hubs among the cards, each with the number of table edges that leave it."""
        self.path = graph.Lineage()
        if view.lit:
            options = {"as_of": view.as_of, "scope": scope, "pending": view.pending}
            self.path = graph.traverse(*view.lit, direction="both", **options)  # type: ignore[arg-type]
        self.on_path: dict[Side, dict[int, GraphEdge]] = defaultdict(dict)
        for edge in self.path.edges:
            job = edge.relationship.job
            arc = GraphEdge(
                edge.relationship.pk, edge.revision.pk, job.pk, job.account, "value", edge.source, edge.target
            )
            doubt = "" if edge.published else graph.Doubt.PENDING
            for downstream in SIDES:
                near, far = arc.ends(downstream)
                self.on_path[near.dataset, downstream].setdefault(far.dataset, arc._replace(doubt=doubt))
        self._choose_cards()

    def _choose_cards(self) -> None:
        """Outwards from the focus, through the sides that are open and along the lit path. Each dataset comes once."""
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
                # A fold that hid one or two would take as much room as they do.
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
        self._count_crowds([Vertex(card) for card in closed if (card, True) not in self.unfolded])
        self._find_neighbours(closed)

    def _count_crowds(self, cards: Collection[Vertex]) -> None:
        table = [Category.TABLE.value]
        every = self.walk.over(self.walk.stores, None).degrees(True, table, cards)
        hubs = [place for place, count in every.items() if count > HUB_EDGES]
        own = every if self.scope is None else self.walk.degrees(True, table, hubs)
        self.crowded = {place.dataset: own[place] for place in hubs}
        self.walk.hidden.update(place for place in hubs if own[place] < every[place])

    def _find_neighbours(self, datasets: Collection[int]) -> None:
        # Table edges say nearly all. The others add a neighbour of which only some columns are confirmed.
        others = [category for category in EVERY if category != Category.TABLE]
        for downstream in SIDES:
            starts = [one for one in datasets if not (downstream and one in self.crowded)]
            for categories, most in (([Category.TABLE.value], MAX_EDGES), (others, MAX_EDGES // 4)):
                arcs = list(islice(self.walk.step(downstream, categories, datasets=starts, enough=most), most))
                self.limited |= len(arcs) == MAX_EDGES
                for arc in arcs:
                    near, far = arc.ends(downstream)
                    self.neighbours[near.dataset, downstream].setdefault(far.dataset, arc)

    def _around(self, side: Side) -> dict[int, GraphEdge]:
        """The neighbours on a side, those on the lit path first."""
        lit = self.on_path[side]
        arcs = self.neighbours[side] | lit
        order = sorted(arcs, key=lambda one: (one not in lit, self.walk.datasets[one].name, one))
        return {one: arcs[one] for one in order}

    def to_json(self) -> Json:
        arriving = self.walk.step(False, EVERY, datasets=list(self.parents), enough=2 * MAX_EDGES)
        arcs = list(islice((arc for arc in arriving if arc.source.dataset in self.parents), MAX_EDGES))
        beyond = {
            side: {one: arc for one, arc in self._around(side).items() if one not in self.parents}
            for side in ((card, downstream) for card in self.parents for downstream in SIDES)
        }
        folded = [arc for side in self.unfolded for arc in beyond[side].values()]
        edges = self._edges([*arcs, *folded])
        # Tags are not kept by date, so a view of the past has none.
        tags = {} if self.view.as_of else graph.tags_on(list(self.parents), scope=self.scope)
        gaps = self._gaps()
        columns = self._columns(arcs, tags)
        hidden = {place.dataset for place in self.walk.hidden}

        def side_json(side: Side) -> Json:
            listed = beyond[side].items() if side in self.unfolded else ()
            folds = [{"id": one, "name": self.walk.datasets[one].name, "edge": edges[arc]} for one, arc in listed]
            if side[1] and side[0] in self.crowded:
                drawn = sum(arc.source == Vertex(side[0]) for arc in arcs)
                return {"more": self.crowded[side[0]] - drawn, "folded": []}
            return {"more": len(beyond[side]), "folded": folds}

        cards = [
            {
                **{name: getattr(self.walk.datasets[card], name) for name in CARD_FIELDS},
                "missing": bool(self.walk.datasets[card].missing_at) and not self.view.as_of,
                "hidden": card in hidden,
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
            "edges": [edges[arc] for arc in arcs],
            "gaps": gaps,
            "lit": self._lit(tags),
            "limited": self.limited or self.path.limited or len(arcs) == MAX_EDGES,
            "hidden": self.path.hidden or not hidden.isdisjoint(self.parents),
            "behind": self.walk.behind,
        }

    def _edges(self, arcs: Collection[GraphEdge]) -> dict[GraphEdge, Json]:
        # An asset's edges have a job only for the store's sake.
        jobs = dict(Job.objects.listed().filter(pk__among={arc.job for arc in arcs}).values_list("pk", "name"))
        revisions = Revision.objects.filter(pk__among=[arc.revision for arc in arcs])
        kinds = {pk: rest for pk, *rest in revisions.values_list("pk", "kind", "relationship__revision")}
        lit = {edge.relationship.pk for edge in self.path.edges}
        return {
            arc: {
                "id": arc.relationship,
                "job": jobs.get(arc.job),
                "job_id": arc.job,
                "kind": kinds[arc.revision][0],
                "source": {"dataset_id": arc.source.dataset, "column": arc.source.column or None},
                "target": {"dataset_id": arc.target.dataset, "column": arc.target.column or None},
                "pending": not arc.published,
                "stale": kinds[arc.revision][1] != arc.revision,
                "lit": arc.relationship in lit,
            }
            for arc in arcs
        }

    def _columns(
        self, arcs: Iterable[GraphEdge], tags: Mapping[Vertex, list[graph.ColumnTag]]
    ) -> dict[int, dict[str, Json]]:
        """The catalog's in their order, then those that only jobs name."""
        known = Column.objects.within(self.scope).filter(dataset__among=list(self.walk.names(self.parents)))
        ordered = known.order_by(F("position").asc(nulls_last=True), "name").values_list("dataset", "name", "type")
        ends = ((*end, "") for arc in arcs for end in arc.ends(True) if end.column)
        columns: dict[int, dict[str, Json]] = defaultdict(dict)
        for dataset, name, type in (*ordered, *ends):
            place = Vertex(self.walk.node(dataset), name)
            held = [tag.name for tag in tags.get(place, ())]
            columns[place.dataset].setdefault(name, {"name": name, "type": type, "tags": held})
        return columns

    def _gaps(self) -> list[Json]:
        """Each leads into a card or, where its target is unknown or out of view, out of those that its job reads."""
        walk, whole = self.walk, [Vertex(card) for card in self.parents]
        onward = gaps_after(walk, whole, self.scope)
        walk.load(gap.target_id for gap in onward if gap.target_id)
        # One whose target is a click away is drawn with that card. No edge leads to the others.
        near = {one for card in self.parents for one in self.neighbours[card, True]}
        if self.crowded:
            into = walk.step(False, EVERY, datasets={walk.node(gap.target_id) for gap in onward if gap.target_id})
            near |= {arc.target.dataset for arc in into if arc.source.dataset in self.crowded}
        astray = (gap for gap in onward if not gap.target_id or walk.node(gap.target_id) not in near)
        lit = set(self.path.gaps)
        gaps = sorted({*gaps_at(walk, whole, (), self.scope), *astray, *lit}, key=lambda gap: gap.pk)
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
        place = Vertex(start.dataset.pk, start.column or "")
        return {
            "dataset_id": start.dataset.pk,
            "dataset": start.dataset.name,
            "column": start.column,
            **{name: self._columns_beyond(place, downstream) for downstream, name in SIDES.items()},
            "tags": [asdict(tag) for tag in tags.get(place, ())],
        }

    def _columns_beyond(self, start: Vertex, downstream: bool) -> int:
        """Counted afresh, since a column on a cycle lies on both sides, and the traversal gives it one."""
        onwards = defaultdict(set)
        for edge in self.path.edges:
            near, far = (edge.source, edge.target) if downstream else (edge.target, edge.source)
            onwards[near].add(far)
        reached, frontier = {start}, {start}
        while frontier := {far for near in frontier for far in onwards[near]} - reached:
            reached |= frontier
        return len(reached) - 1
