"""Finds the columns that a new version of a job adds, changes and removes, and who uses them."""

from __future__ import annotations

from collections.abc import Iterable

from lineage.analysis.frames import types
from lineage.graph.comparison.result import Breakage, Change, Check
from lineage.graph.comparison.versions import EdgeKey, Versions
from lineage.graph.edges import Vertex
from lineage.graph.impacts import impact_on
from lineage.models import Column, Scope

IMPACT_LIMIT = 200  # items for each column


class ColumnComparison:
    def __init__(self, versions: Versions, result: Check, scope: Scope) -> None:
        self._versions, self._old, self._new, self._result = versions, versions.old, versions.new, result
        self._walk = versions.then.over(versions.then.stores, scope)
        targets = {place.dataset for place in self._old.types}
        known = Column.objects.filter(dataset__among=[*self._walk.names(targets)]).order_by("type")
        self._known = {
            self._walk.place(Vertex(dataset, name)): types.parse(type)
            for dataset, name, type in known.values_list("dataset", "name", "type")
        }
        """The columns that the catalog lists or any job names, with the catalog's types."""

    def compare(self) -> None:
        old, new, versions, result = self._old, self._new, self._versions, self._result
        # Where the deployed version passes on columns without naming them, it may write any that the target has.
        unnamed = {place for place in self._known if place.dataset not in old.complete} - old.types.keys() - old.absent
        for place in sorted(old.types.keys() | new.types.keys() | unnamed, key=versions.name):
            if place in new.types and (place in old.types or place in unnamed):
                self._compare(place, named=place in old.types)
            elif place in new.types:
                result.added.append(self._change(place, self._sources("From", new.ways_into[place]) or "Written."))
            elif place.column and place.dataset not in versions.written:
                continue  # it goes with its dataset
            elif place.column and (place.dataset in new.complete or place in new.absent):
                result.removed.append(self._change(place, "No longer written.", Breakage.REMOVED))
            elif versions.hides(versions.new_gaps if place in unnamed else versions.report.gaps, place):
                result.unverified.append(self._change(place, "A gap may hide it.", Breakage.UNSEEN))
            elif place not in unnamed:
                result.removed.append(self._change(place, "No longer written.", Breakage.REMOVED))

    def _compare(self, place: Vertex, named: bool) -> None:
        versions = self._versions
        before, after = self._old.ways_into[place], self._new.ways_into[place]
        reworked = set(filter(versions.reworked, before & after))
        under_new_gap = versions.hides(versions.new_gaps, place)
        recomputed = bool(before != after or reworked or under_new_gap or not named)
        old_type, new_type = self._old.types.get(place), self._new.types[place]
        old_type = old_type or (self._known.get(place) if recomputed else None)
        retyped = bool(old_type and new_type and old_type != new_type)
        details = [
            f"Its type changes from {old_type} to {new_type}." if retyped else "",
            self._sources("Now also from" if before & after else "Now from", after - before),
            "" if under_new_gap else self._sources("No longer from", before - after),
            self._sources("Computed differently from", reworked),
        ]
        harm = None
        has_gap = any(gap.target and versions.place(gap.target) == place for gap in versions.report.gaps)
        if place.column and recomputed and not after and (under_new_gap or not has_gap):
            if not under_new_gap:
                harm = Breakage.NO_SOURCES
                details.append("It has no source any more.")
            elif before or has_gap or not named:
                harm = Breakage.UNSEEN
                details.append("A gap hides where it comes from.")
        if retyped and not types.widens(old_type, new_type):
            harm = harm if harm is Breakage.NO_SOURCES else Breakage.RETYPED
        elif place.column and not harm and (before != after or reworked) and bool(old_type) != bool(new_type):
            harm = Breakage.UNKNOWN_TYPE
            details.append(f"Its type was {old_type or 'not known'}, and is {new_type or 'not known'} now.")
        if detail := " ".join(filter(None, details)):
            self._result.changed.append(self._change(place, detail, harm, with_users=retyped))

    def _change(self, place: Vertex, detail: str, harm: Breakage | None = None, with_users: bool = False) -> Change:
        walk = self._walk.over(self._walk.stores, self._walk.scope)
        users = impact_on(walk, self._versions.then_uncertain, place, IMPACT_LIMIT) if harm or with_users else None
        return Change(self._versions.name(place)[0], place.column or None, detail, harm, users)

    def _sources(self, lead: str, ways: Iterable[EdgeKey]) -> str:
        names = sorted(
            ".".join(filter(None, self._versions.name(source)))
            + ("" if source.column == "" or target.column else f" ({category})")
            for source, target, category in ways
        )
        return f"{lead} {', '.join(names)}." if names else ""
