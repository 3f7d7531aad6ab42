"""Gives the edges of a walk their field links, which the database holds with their revisions."""

from collections.abc import Collection, Iterable
from typing import Any

from lineage.graph.edges import GraphEdge
from lineage.models import Revision
from lineage.models.field_links import FieldLink, links_of
from lineage.models.statements import compiled


class Links:
    """The first edge that needs its links brings those of all the expected edges, in one statement."""

    def __init__(self, *, of_copies: bool) -> None:
        """Only edges that name fields get links, unless `of_copies`, which a walk needs once it is at a field."""
        self._of_copies = of_copies
        self._expected: set[int] = set()
        self._loaded: set[int] = set()
        self._links: dict[int, tuple[FieldLink, ...]] = {}

    def __len__(self) -> int:
        return len(self._loaded) + len(self._expected)

    def clear(self) -> None:
        for held in (self._expected, self._loaded, self._links):
            held.clear()

    def expect(self, edges: Iterable[GraphEdge]) -> None:
        self._expected |= _revisions_of(edges)

    def added_to(self, edges: list[GraphEdge]) -> list[GraphEdge]:
        if not (due := _revisions_of(edges)) <= self._loaded:
            new, self._expected = (due | self._expected) - self._loaded, set()
            rows = _stored_links(new, of_copies=self._of_copies)
            self._links.update((pk, links_of(stored, kind)) for pk, stored, kind in rows)
            self._loaded |= new
        if not (linked := due & self._links.keys()):
            return edges
        return [edge._replace(links=self._links[edge.revision]) if edge.revision in linked else edge for edge in edges]


def _revisions_of(edges: Iterable[GraphEdge]) -> set[int]:
    return {edge.revision for edge in edges if edge.source.column and not edge.links and edge.is_explicit}


@compiled
def _stored_links(revisions: Collection[int], *, of_copies: bool) -> Iterable[tuple[int, Any, str]]:
    rows = Revision.objects.filter(pk__among=revisions).values_list("pk", "field_links", "kind")
    return rows if of_copies else rows.filter(field_links__isnull=False)
