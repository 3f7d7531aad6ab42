"""Lists the lineage on one side of a dataset for its page."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import quote

from lineage import graph
from lineage.analysis.field_paths import dotted
from lineage.models import Revision
from lineage.models.statements import compiled
from review.web.addresses import url_of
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
    """It lacks its edges."""


def side_of(walk: graph.Walk, start: graph.Vertex, direction: str) -> Side:
    """Lists the edges by their far end, with the nearest first."""
    lineage, edges = graph.outline_on(walk, start, direction, None, SIDE_EDGES)
    revisions = {pk: rest for pk, *rest in _revisions({edge.revision for edge in edges})}
    depths = {(one.dataset.pk, one.column or ""): abs(one.depth) for one in reversed(lineage.nodes)}

    @cache
    def shown(vertex: graph.Vertex) -> str:
        return end({"dataset": walk.datasets[vertex.dataset].name, "column": vertex.column, "field": vertex.field})

    def listed(edge: graph.GraphEdge) -> tuple[int, str, Row]:
        near, far = edge.ends(direction == "downstream")
        depth = depths.get(near[:2], 0)
        hops, column = (
            depth + (not edge.is_nesting),
            far.column and f"?column={quote(dotted(far.column, far.field), safe='')}",
        )
        through = shown(near) if near.dataset != start.dataset or depth else ""
        row = Row(str(hops), url_of("dataset", far.dataset) + column, shown(far), through)
        if not edge.is_nesting:
            kind, job, latest = revisions[edge.revision]
            edge_url = f"{url_of('review-job', edge.job)}?edge={edge.relationship}"
            row = Row(*row[:4], kind, job, edge_url, latest != edge.revision)
        return hops, walk.datasets[far.dataset].name, row

    rows = map(listed, [*edges, *lineage.nestings])
    return Side([row for _, _, row in sorted(rows, key=lambda one: one[:2])], lineage)


@compiled
def _revisions(ids: set[int]) -> Iterable[Any]:
    rows = Revision.objects.filter(pk__among=ids)
    return rows.values_list("pk", "kind", "relationship__job__name", "relationship__revision")
