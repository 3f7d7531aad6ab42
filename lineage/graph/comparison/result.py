"""Holds what a check found, and decides whether the change is safe, unsafe or unknown."""

from dataclasses import dataclass, field
from enum import StrEnum

from lineage.analysis import VERSION
from lineage.analysis.report import Gap, Json
from lineage.graph.edges import Doubt
from lineage.graph.impacts import Impact
from lineage.graph.reach import NESTED_PATH, Item, PathStep
from lineage.graph.tag_stops import Stop
from lineage.models import Analysis


class Breakage(StrEnum):
    """What a change does to the users of a column or a dataset."""

    REMOVED = "removed"
    RETYPED = "retyped"
    NO_SOURCES = "no_sources"
    UNSEEN = "unseen"
    UNKNOWN_TYPE = "unknown_type"


_CERTAIN = {
    Breakage.REMOVED: "it removes what {} used downstream",
    Breakage.RETYPED: "it gives an incompatible type to what {} used downstream",
    Breakage.NO_SOURCES: "it takes the sources from what {} used downstream",
}
_UNCERTAIN = {
    Breakage.UNSEEN: "a gap hides what {} used downstream",
    Breakage.UNKNOWN_TYPE: "it may change the type of what {} used downstream",
}


def _is_use(item: Item) -> bool:
    """A column is also in the paths above and below its own, whether or not their readers take it."""
    return bool(item.recent_use) or not item.path or item.path[-1].kind != NESTED_PATH


@dataclass(frozen=True, slots=True)
class Change:
    """A change to a column or a whole dataset: whether it is written, from what, and which rows reach it."""

    dataset: str
    column: str | None
    detail: str
    breakage: Breakage | None = None
    impact: Impact | None = None
    """Who uses it. This is only looked up if it is broken or retyped."""

    @property
    def used(self) -> bool | None:
        """Says whether a query or a confirmed or pending edge uses it, or None if that is not known."""
        if not (impact := self.impact):
            return False
        is_queried = impact.recent_use and impact.recent_use.is_certain
        if is_queried or any(map(_is_use, impact.items)) or impact.unreviewed or impact.hidden:
            return True
        doubts = impact.recent_use, impact.gaps, impact.behind, impact.leaves_estate
        return None if any(doubts) or any(map(_is_use, impact.possible)) else False

    def to_json(self) -> Json:
        fields: Json = {"dataset": self.dataset, "column": self.column, "detail": self.detail, "harm": self.breakage}
        return fields | {"used": self.used, "impact": self.impact and self.impact.to_json()}


@dataclass(frozen=True, slots=True)
class TagExposure:
    """Tagged data would reach a new place. Without a dataset, the place is not known."""

    tag: str
    dataset: str | None
    column: str | None
    path: list[PathStep]
    doubt: str | None
    field: str | None = None

    @property
    def by_edges(self) -> bool:
        return self.doubt in (None, Doubt.PENDING)

    def to_json(self) -> Json:
        fields = {
            "tag": self.tag,
            "dataset": self.dataset,
            "column": self.column,
            "field": self.field,
            "doubt": self.doubt,
        }
        reason = self.doubt and Doubt(self.doubt).reason
        return fields | {"reason": reason, "path": [step.json for step in self.path]}


@dataclass(slots=True)
class Check:
    job: str
    analysis: Analysis | None
    """The analysis of the deployed version."""
    failed: bool
    gaps: list[Gap]
    """The gaps that the deployed version does not have."""
    added: list[Change] = field(default_factory=list)
    changed: list[Change] = field(default_factory=list)
    removed: list[Change] = field(default_factory=list)
    unverified: list[Change] = field(default_factory=list)
    """The columns that are no longer seen, but that a gap may hide."""
    exposures: list[TagExposure] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    """The tag stops that lapse because their code changes."""
    hidden: bool = False
    """Tagged data would reach a new place outside the caller's scope."""
    behind: bool = False
    unnamed_source: bool = False
    """It passes on data from a new source whose name is not known, so that may be a tagged one."""
    unnamed_target: bool = False
    """It breaks something in a dataset that the graph may know by another name."""

    @property
    def known(self) -> bool:
        return self.analysis is not None

    @property
    def unsafe(self) -> list[str]:
        """Lists the reasons why the change is not safe."""
        causes = {
            **{text.format("is"): self._breaks(breakage, True) for breakage, text in _CERTAIN.items()},
            "tagged data reaches a new place": self.hidden or any(one.by_edges for one in self.exposures),
            "the code behind a tag's stop changes": bool(self.stops),
        }
        return [cause for cause, holds in causes.items() if holds]

    @property
    def unknown(self) -> list[str]:
        """Lists the reasons why the change may not be safe."""
        causes = {
            "it cannot be read": self.failed,
            **{text.format("is"): self._breaks(breakage, True) for breakage, text in _UNCERTAIN.items()},
            **{
                text.format("may be"): self._breaks(breakage, None)
                for breakage, text in (_CERTAIN | _UNCERTAIN).items()
            },
            "tagged data may reach a new place": not all(one.by_edges for one in self.exposures),
            "it reads a new source whose name is not known, and which may hold tagged data": self.unnamed_source,
            "it changes a dataset that the server may know by another name": self.unnamed_target,
            "a large decision has not been copied to the graph yet": self.behind,
        }
        return [cause for cause, holds in causes.items() if holds]

    @property
    def safe(self) -> bool:
        return not (self.unsafe or self.unknown)

    def to_json(self) -> Json:
        lists = {"added": self.added, "changed": self.changed, "removed": self.removed, "unverified": self.unverified}
        return {
            "job": self.job,
            "safe": self.safe,
            "unsafe": self.unsafe,
            "unknown": self.unknown,
            "known": self.known,
            "outdated": self.analysis is not None and self.analysis.inputs.get("analyser", VERSION) != VERSION,
            "failed": self.failed,
            **{name: [change.to_json() for change in changes] for name, changes in lists.items()},
            "spreads": [one.to_json() for one in self.exposures],
            "stops": [stop.to_json() for stop in self.stops],
            "gaps": [gap.to_json() for gap in self.gaps],
            "hidden": self.hidden,
            "unnamed_source": self.unnamed_source,
            "unnamed_target": self.unnamed_target,
        }

    def _breaks(self, breakage: Breakage, used: bool | None) -> bool:
        return any(
            one.breakage is breakage and one.used is used for one in (*self.removed, *self.unverified, *self.changed)
        )
