"""Which edges a filter means, and how they add up by job."""

from typing import Any

import django_filters
from django.db.models import Count, Min, Q, QuerySet

from lineage import graph
from lineage.models import Relationship
from lineage.models.jobs import Origin
from lineage.models.relationships import Status
from review.web.access import caller
from review.web.filters import Flag, IdsFilter, OneOf, ShareFilter, Text
from review.web.lookups import find_dataset, names_of
from review.web.shapes import KINDS

Edges = QuerySet[Relationship]


class EdgeFilter(django_filters.FilterSet):  # type: ignore[misc]
    job = Text("job__name", help_text="A job's exact name.")
    job_id = IdsFilter("job")
    q = Text("job__name", "icontains", help_text="Part of a job's name.")
    status = OneOf(Status.values)
    kind = OneOf(KINDS)
    origin = OneOf(Origin.values)
    min_confidence = ShareFilter("confidence", "gte")
    max_confidence = ShareFilter("confidence", "lte")
    account = Text("job__account")
    region = Text("job__region")
    tag = Text(method="touching", help_text="Either end holds this tag, counting pending edges as if confirmed.")
    source = Text(method="ending_at", help_text="A dataset's name or id.")
    target = Text(method="ending_at", help_text="A dataset's name or id.")
    source_column = Text(lookup_expr="iexact")
    target_column = Text(lookup_expr="iexact")
    stale = Flag(method="changed", help_text="Confirmed before, and changed since.")

    def touching(self, edges: Edges, _: str, tag: str) -> Edges:
        return graph.touching_tag(edges, tag)

    def ending_at(self, edges: Edges, end: str, name: str) -> Edges:
        return edges.filter(**{f"{end}__in": names_of(find_dataset(caller(self.request), name))})

    def changed(self, edges: Edges, _: str, stale: bool) -> Edges:
        condition = Q(status=Status.PENDING, prior__isnull=False)
        return edges.filter(condition if stale else ~condition)


def by_job(edges: Edges) -> QuerySet[Any]:
    return edges.values("job_id", "job__name", "job__account", "job__region").annotate(
        edges=Count("pk"),
        changed=Count("pk", filter=Q(status=Status.PENDING, prior__isnull=False)),
        by_model=Count("pk", filter=Q(origin=Origin.MODEL)),
        least_confidence=Min("confidence"),
        since=Min("changed_at"),
    )


def by_status(edges: Edges) -> dict[str, int]:
    counted = dict(edges.order_by().values_list("status").annotate(Count("pk")))
    return {status: counted.get(status, 0) for status in Status.values}
