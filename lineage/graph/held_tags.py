"""Finds the tags that some datasets hold, by looking upstream of them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from lineage.graph.edges import Vertex
from lineage.graph.possible_flows import uncertain_stores
from lineage.graph.reach import NESTED_PATH, PathStep, paths_of
from lineage.graph.tags import Upstream
from lineage.graph.walk import Walk
from lineage.models import Accounts, Dataset, Tag


@dataclass(frozen=True, slots=True)
class ColumnTag:
    name: str
    path: list[PathStep]
    """Empty where the column itself is tagged, or where the tag comes from outside the scope."""
    direct: bool
    doubt: str | None = None
    field: str | None = None
    """Set where only this field of the column has the tag."""


class HeldTags:
    """It looks upstream once, and only if there are tags to look for."""

    def __init__(self, datasets: Collection[int], scope: Accounts, *, possible: bool, walk: Walk | None = None) -> None:
        """With `possible`, it adds the tags that they may have. `walk` is one of the published graph, to share."""
        self._datasets, self._scope, self._possible, self._shared = datasets, scope, possible, walk

    def among(self, tags: QuerySet[Any]) -> dict[Vertex, list[ColumnTag]]:
        """Returns these tags, or suggestions of tags, by node and column. No column means that it may be in any."""
        if not tags.exists():
            return {}
        walk, found = self._upstream.walk, defaultdict(list)
        for name, routes in self._upstream.routes(tags).items():
            for route, path in zip(routes.values(), paths_of(walk, routes.values(), self._scope), strict=True):
                tag = ColumnTag(name, path, route.edge is None, route.doubt or None, route.vertex.field or None)
                found[route.vertex.whole_column].append(tag)
        unseen = walk.unseen_columns(
            vertex
            for vertex, held in found.items()
            if not any(tag.path and tag.path[-1].kind != NESTED_PATH for tag in held)
        )
        return {vertex: held for vertex, held in found.items() if vertex not in unseen}

    @cached_property
    def _upstream(self) -> Upstream:
        walk = (self._shared or Walk.published(None, self._scope)).unlimited()
        visible = Dataset.objects.within(self._scope).filter(pk__among=self._datasets).values_list("pk", flat=True)
        walk.load(visible)
        nodes = [Vertex(walk.node(dataset)) for dataset in visible]
        return Upstream(walk, uncertain_stores(walk) if self._possible else [], nodes)


def tags_on(
    datasets: Collection[int], *, scope: Accounts = None, possible: bool = False
) -> dict[Vertex, list[ColumnTag]]:
    return HeldTags(datasets, scope, possible=possible).among(Tag.objects.all())
