"""Lists the tag stops that a tag's report meets, with the stewards' reasons."""

from collections.abc import Collection
from dataclasses import dataclass

from lineage.analysis.report import Json
from lineage.graph.edges import GraphEdge
from lineage.graph.reach import ITEM_HEADER, PathStep, path_text, steps_of
from lineage.graph.walk import Walk
from lineage.models import Accounts, Dataset, TagStop


@dataclass(frozen=True, slots=True)
class Stop:
    stop: TagStop
    step: PathStep
    dataset: Dataset
    column: str

    def to_json(self) -> Json:
        fields = {"reason": self.stop.reason, "author": self.stop.author, "holds": self.stop.holds}
        return {"id": self.stop.pk, "tag": self.stop.name, **self.step.json, **fields}

    def row(self) -> list[str]:
        """Returns the CSV cells that go under `ITEM_HEADER`."""
        cells = {
            "type": "stop" if self.stop.holds else "lapsed_stop",
            **{"name": self.dataset.name, "column": self.column, "job": self.step.job},
            **{"account": self.dataset.account, "region": self.dataset.region},
            "path": f"{path_text([self.step])}: {self.stop.reason} ({self.stop.author})",
        }
        return [cells.get(name, "") for name in ITEM_HEADER]


def stops_at(walk: Walk, name: str, edges: Collection[GraphEdge], scope: Accounts) -> list[Stop]:
    """Returns, for each of these edges, the stop that holds, or else the latest."""
    if not edges:
        return []
    walk.load(end.dataset for edge in edges for end in edge.ends(True))
    columns = {edge._replace(source=edge.source.whole_column, target=edge.target.whole_column) for edge in edges}
    steps = steps_of(walk, [edge for edge in sorted(columns) if walk.shows(edge, scope)])
    stops = TagStop.objects.filter(name=name, relationship__among=[edge.relationship for edge in steps])
    last = {stop.relationship_id: stop for stop in stops.with_status().order_by("holds", "pk")}
    return [
        Stop(last[edge.relationship], steps[edge], walk.datasets[edge.target.dataset], edge.target.column)
        for edge in steps
        if edge.relationship in last
    ]
