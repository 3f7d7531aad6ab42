"""Defines an answer, with all that may make it incomplete."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from lineage import graph
from lineage.analysis.field_paths import dotted
from lineage.analysis.report import Json
from lineage.assistant.questions.prose import counted, listed
from lineage.graph import Item
from lineage.models import Gap

T = TypeVar("T")


@dataclass(slots=True)
class Answer:
    sentences: list[str]
    citations: list[Json] = field(default_factory=list)
    gaps: Sequence[Gap] = ()
    truncated: bool = False
    hidden: bool = False
    unreviewed: bool = False
    behind: bool = False
    possible: Sequence[Item] = ()
    unscanned: str = ""
    suggested: Sequence[str] = ()
    """Sentences on suggested tags that nobody has reviewed."""

    @property
    def text(self) -> str:
        return "\n".join([*self.sentences, *self._onward(), *self.caveats])

    @property
    def caveats(self) -> list[str]:
        """Returns all that may make the answer incomplete."""
        caveats = {
            f"{counted(len(self.gaps), 'gap')} in the analysis may hide more.": bool(self.gaps),
            "Edges that wait for review are not counted as confirmed.": self.unreviewed,
            "There is more than is listed here.": self.truncated,
            "Some of it lies in accounts that you cannot see.": self.hidden,
            "The latest decisions have not been copied to the graph yet.": self.behind,
            **dict.fromkeys(self.suggested, True),
            self.unscanned: bool(self.unscanned),
        }
        return [text for text, holds in caveats.items() if holds]

    def add(self, other: Answer) -> None:
        """Appends the answer about another subject."""
        self.sentences += other.sentences
        self.citations = list({edge["id"]: edge for edge in (*self.citations, *other.citations)}.values())
        self.gaps, self.possible = list(dict.fromkeys([*self.gaps, *other.gaps])), [*self.possible, *other.possible]
        for flag in ("truncated", "hidden", "unreviewed", "behind"):
            setattr(self, flag, getattr(self, flag) or getattr(other, flag))
        self.unscanned = self.unscanned or other.unscanned

    def _onward(self) -> Iterator[str]:
        for doubt, items in by_doubt((item.doubt, item) for item in self.possible if item.type != "job").items():
            with_columns = {item.name for item in items if item.column}
            names = (
                dotted(item.name, item.full_column) for item in items if item.column or item.name not in with_columns
            )
            yield f"It may go on to {listed(names)}, because {doubt}."


def by_doubt(pairs: Iterable[tuple[str | None, T]]) -> dict[str, list[T]]:
    """Groups the values by the reason of their doubt."""
    groups: dict[str, list[T]] = {}
    for doubt, one in pairs:
        groups.setdefault(graph.Doubt(doubt or "").reason, []).append(one)
    return groups
