"""Computes a gap's cost: the number of edges that read what it covers, and so cannot be traced past it.

A displayed cost is counted on request. To rank thousands of gaps, the worker also stores each cost as `Gap.weight`.
"""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Case, F, OuterRef, QuerySet, Value, When
from django.db.models.functions import Coalesce

from lineage import tasks
from lineage.models import Access, Accounts, Dataset, Gap, Relationship, Status
from review.web.filters import count_of


def with_cost(gaps: QuerySet[Gap], scope: Accounts) -> QuerySet[Gap]:
    return _with_node(gaps).annotate(cost=_cost(scope))


def ids_by_stored_cost(gaps: QuerySet[Gap], scope: Accounts) -> QuerySet[Any]:
    """Returns the gaps' ids by descending stored cost, to pass to `costliest_first`."""
    if gaps.filter(weight=None).exists():
        return _with_node(gaps).order_by(Coalesce("weight", _cost(scope)).desc(), "pk").values_list("pk", flat=True)
    return gaps.order_by("-weight", "pk").values_list("pk", flat=True)


def costliest_first(ids: Iterable[int], scope: Accounts) -> list[Gap]:
    return list(with_cost(Gap.objects.filter(pk__among=list(ids)).shown(), scope).order_by("-cost", "pk"))


def store_gap_costs() -> None:
    """The worker's task. A gap that a scan is writing is left for the next time."""
    moved: Any = with_cost(Gap.objects.open(), None).annotate(old=Coalesce("weight", Value(-1))).exclude(old=F("cost"))
    costs = dict(moved.values_list("pk", "cost"))
    with transaction.atomic():
        free = Gap.objects.filter(pk__among=costs).select_for_update(skip_locked=True, no_key=True)
        weighed = [Gap(pk=pk, weight=costs[pk]) for pk in free.values_list("pk", flat=True)]
        Gap.objects.bulk_update(weighed, ["weight"], batch_size=200)


def _with_node(gaps: QuerySet[Gap]) -> QuerySet[Gap]:
    return gaps.annotate(node=Coalesce("target__merged_into", "target"))


def _cost(scope: Accounts) -> Case:
    edges = Relationship.objects.within(scope).filter(status__in=[Status.PENDING, Status.CONFIRMED])
    aliases = Dataset.objects.filter(merged_into=OuterRef(OuterRef("node")))
    of_target = edges.filter(source=OuterRef("node")), edges.filter(source__in=aliases)
    of_column = [part.filter(source_column=OuterRef("target_column")) for part in of_target]
    written = Access.objects.filter(job=OuterRef(OuterRef("job")), writes=True, current=True).values("dataset")
    return Case(
        When(target=None, then=count_of(edges.filter(source__in=written))),
        When(target_column="", then=count_of(of_target[0]) + count_of(of_target[1])),
        default=count_of(of_column[0]) + count_of(of_column[1]),
    )


tasks.periodic("gap_weights", store_gap_costs)
