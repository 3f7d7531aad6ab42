"""Lists the lineage on one side of a dataset for its page."""

from functools import cache
from typing import NamedTuple
from urllib.parse import quote

from django.urls import reverse

from lineage import graph
from lineage.analysis.field_paths import dotted
from review.web.template_tags import end

SIDE_EDGES = 200
"""The most edges that a dataset's page lists upstream, and downstream."""


class Row(NamedTuple):
    """Its texts are ready to print, since a template takes several times as long to make them."""

    hops: str
    url: str
    end: str
    through: str
    kind: str = ""
    job: str = ""
    edge_url: str = ""
    """Empty for a step between nested paths."""
    stale: bool = False


class Side(NamedTuple):
    rows: list[Row]
    lineage: graph.Lineage


def side_of(walk: graph.Walk, start: graph.Vertex, direction: str) -> Side:
    """Lists the edges by their far end, with the nearest first."""
    lineage = graph.traverse_on(walk, start, direction, None, SIDE_EDGES)
    depths = {(one.dataset.pk, one.column or ""): abs(one.depth) for one in reversed(lineage.nodes)}

    @cache
    def url(route: str, pk: int) -> str:
        return reverse(route, args=[pk])

    @cache
    def shown(vertex: graph.Vertex) -> str:
        return end({"dataset": walk.datasets[vertex.dataset].name, "column": vertex.column, "field": vertex.field})

    def listed(source: graph.Vertex, target: graph.Vertex, edge: graph.TraversedEdge | None) -> tuple[int, str, Row]:
        near, far = (target, source) if direction == "upstream" else (source, target)
        depth = depths.get(near[:2], 0)
        hops, column = depth + bool(edge), far.column and f"?column={quote(dotted(far.column, far.field), safe='')}"
        through = shown(near) if near.dataset != start.dataset or depth else ""
        row = Row(str(hops), url("dataset", far.dataset) + column, shown(far), through)
        if edge:
            job = edge.relationship.job
            edge_url = f"{url('review-job', job.pk)}?edge={edge.relationship.pk}"
            row = Row(*row[:4], edge.revision.kind, job.name, edge_url, edge.stale)
        return hops, walk.datasets[far.dataset].name, row

    rows = [listed(edge.source, edge.target, edge) for edge in lineage.edges]
    rows += (listed(step.source, step.target, None) for step in lineage.nestings)
    return Side([row for _, _, row in sorted(rows, key=lambda one: one[:2])], lineage)
