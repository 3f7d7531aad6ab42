"""Finds the gap that an edge from a run or from the model answers."""

import re
from functools import cached_property

from lineage.analysis.gap_codes import Cause
from lineage.models import Analysis, Category, Dataset, Gap, Relationship, origins_where, rules_of
from lineage.models.origins import GapsClosed
from lineage.store.claims import Identity, identity_of
from lineage.store.identity import node_id


class GapMatcher:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._closes = analysis, rules_of(analysis.origin).closes
        self._gaps: list[Gap] = []
        if self._closes is not GapsClosed.NONE:
            current = analysis.job.gaps.filter(ended_at=None).exclude(target=None)
            self._gaps += current.select_related("target").order_by("pk")
        self._on_columns = {
            (node_id(gap.target), gap.target_column): gap for gap in self._gaps if gap.target and gap.target_column
        }

    def gap_of(self, edge: Relationship) -> Gap | None:
        """Returns the gap on the edge's column or, if the code does not show the edge, a gap on its dataset."""
        target = node_id(edge.target)
        if gap := self._on_columns.get((target, edge.target_column)):
            return gap
        on_datasets = [gap for gap in self._gaps if not gap.target_column] if self._closes is GapsClosed.ANY else []
        if not on_datasets or identity_of(edge) in self._in_code:
            return None
        for gap in on_datasets:
            assert gap.target
            if gap.target.kind == Dataset.Kind.PLACEHOLDER:
                unseen = all(one.target != target for one in self._in_code)
                if unseen and edge.category == Category.TABLE and _fits(gap.target.name, edge.target):
                    return gap
            # A name that only a run knows is answered by a table's edge, and unknown columns by a column's.
            elif node_id(gap.target) == target and edge.category == (
                Category.TABLE if gap.cause in (Cause.RUNTIME, Cause.UNAVAILABLE) else Category.VALUE
            ):
                return gap
        return None

    @cached_property
    def _in_code(self) -> set[Identity]:
        coded = self._analysis.job.relationships.filter(
            claims__origin__in=origins_where(lambda rules: rules.reads_definition)
        )
        return {identity_of(one) for one in coded.select_related("source", "target")}


def _fits(pattern: str, dataset: Dataset) -> bool:
    """Says whether the placeholders can be filled in so as to give the dataset's name or location."""
    first, *others = re.split(r"\{[^{}]*\}", pattern)
    for name in filter(None, (dataset.name, dataset.location)):
        at = len(first) if name.startswith(first) else -1
        for part in others[:-1]:
            at = found + len(part) if at >= 0 and (found := name.find(part, at)) >= 0 else -1
        if others and at >= 0 and name[at:].endswith(others[-1]):
            return True
    return False
