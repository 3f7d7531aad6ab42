"""Loads the short lists on a dataset's page."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Count

from lineage.models import Accounts, Dataset, Drift, Gap, Job, Relationship, Status
from lineage.models.datasets import ids_of_names
from lineage.models.statements import compiled
from lineage.store.identity import node_id
from review.inventory.datasets_api import jobs_using, merges_for
from review.inventory.gap_costs import with_cost
from review.models import User


def panels_of(node: Dataset, user: User) -> dict[str, Any]:
    names, scope = ids_of_names(node_id(node)), user.scope
    merges = merges_for(user).filter(alias__in=names, until=None).order_by("alias__name")[:100] if names[1:] else ()
    return {
        "pending": sum(count for _, count in _pending(names, scope=scope)),
        "writers": _jobs(node_id(node), scope=scope, writes=True),
        "readers": _jobs(node_id(node), scope=scope, writes=False),
        "merges": merges,
        "gaps": _gaps(names, scope=scope),
        "drifts": _drifts(names, scope=scope),
    }


@compiled
def _pending(names: list[int], *, scope: Accounts) -> Iterable[tuple[int, int]]:
    edges = Relationship.objects.within(scope).filter(status=Status.PENDING, target__among=names)
    return edges.values_list("target").annotate(Count("pk"))


@compiled
def _jobs(node: int, *, scope: Accounts, writes: bool) -> Iterable[Job]:
    return jobs_using(node, scope, writes=writes).defer("definition")[:50]


@compiled
def _gaps(names: list[int], *, scope: Accounts) -> Iterable[Gap]:
    gaps = Gap.objects.within(scope).open().filter(target__among=names).shown()
    return with_cost(gaps, scope).order_by("-cost", "pk")[:100]


@compiled
def _drifts(names: list[int], *, scope: Accounts) -> Iterable[Drift]:
    drifts = Drift.objects.within(scope).filter(dataset__among=names, ended_at=None)
    return drifts.select_related("dataset__merged_into", "job").defer("job__definition")
