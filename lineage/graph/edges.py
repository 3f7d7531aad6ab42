"""Defines vertices, edges, and the frontier at which a step starts."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from lineage.models import Accounts
from lineage.models.field_links import FieldLink

_OF_RELATIONSHIP = ("job", "job__account", "category", "source", "source_column", "target", "target_column")
EDGE_FIELDS = ("relationship", "revision", *(f"relationship__{field}" for field in _OF_RELATIONSHIP))
"""These fields of a publication are what `GraphEdge.of` takes."""


class GraphUnavailable(Exception):
    """The graph cannot answer now. The message is one sentence for the user."""


class Vertex(NamedTuple):
    """One end of an edge: a dataset, given by its id, one of its columns, or a field within that."""

    dataset: int
    column: str = ""
    field: str = ""
    """A graph store knows only columns. A walk finds the fields from each edge's links."""

    @property
    def whole_column(self) -> Vertex:
        return Vertex(self.dataset, self.column) if self.field else self


class Doubt(StrEnum):
    """Why data may take a step that no confirmed edge shows."""

    PENDING = "pending"
    TABLE_EDGE = "table_edge"
    UNLISTED_COLUMN = "unlisted_column"
    SHARED_FILES = "shared_files"
    COPIED_FILES = "copied_files"
    GAP = "gap"
    UNKNOWN_TARGET = "unknown_target"  # a gap without a target: its step ends where it starts

    @property
    def reason(self) -> str:
        """Returns a clause that can follow "because"."""
        return {
            Doubt.PENDING: "an edge on the way waits for review",
            Doubt.TABLE_EDGE: "an edge on the way names only its tables, so any column may pass",
            Doubt.UNLISTED_COLUMN: "the catalog does not list a column on the way, and Lake Formation may be hiding it",
            Doubt.SHARED_FILES: "a job on the way reads the same files from the bucket's root, or as plain text",
            Doubt.COPIED_FILES: "a job on the way copies the files, and they hold a column that it has no edge for",
        }.get(self, "a job on the way has a gap")


class GraphEdge(NamedTuple):
    """An edge, with only what a walk needs. With a `doubt`, it is a step that data may or may not take."""

    relationship: int
    """This and the revision are 0 for a gap, and for a step between nested paths."""
    revision: int
    job: int
    account: str
    category: str
    source: Vertex
    target: Vertex
    doubt: str = ""
    gap: int = 0
    links: tuple[FieldLink, ...] = ()
    """Without any, all of the source goes to all of the target."""
    is_unmasked: bool = False
    """Of an edge that computes some fields, this part copies the field that the walk is at as it is."""

    @classmethod
    def of(cls, row: Sequence[Any], doubt: str = "", gap: int = 0) -> GraphEdge:
        """Builds an edge from a row of its fields in order, in which each end takes two values."""
        new = tuple.__new__  # an answer has thousands, and a named tuple's own constructor takes twice as long
        source, target = new(Vertex, (row[5], row[6], "")), new(Vertex, (row[7], row[8], ""))
        return new(cls, (row[0], row[1], row[2], row[3], row[4], source, target, doubt, gap, (), False))

    @property
    def published(self) -> bool:
        return not self.doubt

    @property
    def is_explicit(self) -> bool:
        """Says whether it is a confirmed or pending edge. Otherwise an end without a column means any column."""
        return not self.doubt or self.doubt == Doubt.PENDING

    @property
    def is_nesting(self) -> bool:
        """Says whether it leads from a written path to one above or below it, by which the same files are read."""
        return not (self.relationship or self.doubt)

    def carrying(self, field: str, downstream: bool) -> Iterator[GraphEdge]:
        """Yields the parts of the edge that a field of its near end takes, each with the fields at its two ends."""
        if not self.links:
            if (near := self.source if downstream else self.target).field == field:
                yield self
            else:
                near = near._replace(field=field)
                yield self._replace(source=near) if downstream else self._replace(target=near)
            return
        computes_some = not all(link.keeps_fields for link in self.links)
        for link in self.links:
            if fields := (link if downstream else link.reversed()).carrying(field):
                source, target = fields if downstream else fields[::-1]
                ends = self.source._replace(field=source), self.target._replace(field=target)
                is_unmasked = bool(field) and downstream and computes_some and link.keeps_fields
                yield self._replace(source=ends[0], target=ends[1], links=(), is_unmasked=is_unmasked)

    def ends(self, downstream: bool) -> tuple[Vertex, Vertex]:
        """Returns the end that a walk comes from, and the end that it goes to."""
        return (self.source, self.target) if downstream else (self.target, self.source)


@dataclass(frozen=True, slots=True)
class Frontier:
    """Where a step starts: at these vertices, and at these datasets with all their columns."""

    downstream: bool
    categories: Collection[str]
    vertices: Collection[Vertex] = ()
    datasets: Collection[int] = ()
    at: datetime | None = None
    scope: Accounts = None
    """A store need return only one edge of other accounts' jobs for each vertex, to show that there are some."""
