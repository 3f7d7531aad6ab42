"""Which edges a filter means, and how they add up by job."""

from collections.abc import Iterable, Mapping
from typing import Any

import django_filters
from django.db.models import Exists, OuterRef, Q, QuerySet, Sum
from django.http import HttpRequest
from rest_framework.request import Request

from lineage import graph
from lineage.models import Job, Relationship, Tally
from lineage.models.jobs import Origin
from lineage.models.relationships import Status
from lineage.store.summaries import summed
from review.web.access import caller
from review.web.filters import Flag, IdsFilter, OneOf, ShareFilter, Text, filtered
from review.web.lookups import find_dataset, names_of
from review.web.shapes import KINDS

Edges = QuerySet[Relationship]

COUNTED_EDGES = 2000
OF_JOB = ("job_id", "job__name", "job__account", "job__region")
TALLIED = ("job", "job_id", "q", "status", "account", "region")
"""The filters that mean the same for a tally."""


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


class Selection:
    """The edges that some filters match. Wherever the jobs' tallies can answer, the edges themselves are not read."""

    def __init__(self, request: HttpRequest | Request, conditions: Mapping[str, str]) -> None:
        scope = caller(request).scope
        given = {name: value for name, value in conditions.items() if value and name in EdgeFilter.base_filters}
        self.edges: Edges = filtered(EdgeFilter, request, Relationship.objects.within(scope), given)
        tallied = {name: value for name, value in given.items() if name in TALLIED}
        self._tallies = filtered(EdgeFilter, request, Tally.objects.within(scope), tallied)
        self._whole = given == tallied
        if given.get("stale", "").lower() == "true":
            self._tallies = self._tallies.filter(changed__gt=0)
        if given.get("origin") == Origin.MODEL:
            self._tallies = self._tallies.filter(by_model__gt=0)
        if given.get("max_confidence", "").strip():
            self._tallies = self._tallies.filter(least_confidence__lte=float(given["max_confidence"]))

    def jobs(self) -> QuerySet[Job]:
        jobs = Job.objects.filter(pk__in=self._tallies.values("job")).only("name")
        return jobs if self._whole else jobs.filter(Exists(self.edges.filter(job=OuterRef("pk"))))

    def by_job(self, jobs: Iterable[Job]) -> list[dict[str, Any]]:
        """In the order of these jobs."""
        ids = [job.pk for job in jobs]
        rows = {row["job_id"]: row for row in summed(self.edges.filter(job__among=ids), *OF_JOB)}
        return [rows[pk] for pk in ids if pk in rows]

    def count(self) -> tuple[int, bool]:
        """And whether there may be more than were counted."""
        if self._whole:
            return self._tallies.aggregate(total=Sum("edges"))["total"] or 0, False
        total = self.edges.filter(job__in=self._tallies.values("job"))[:COUNTED_EDGES].count()
        return total, total == COUNTED_EDGES


def by_status(tallies: QuerySet[Tally]) -> dict[str, int]:
    counted = dict(tallies.values_list("status").annotate(Sum("edges")))
    return {status: counted.get(status, 0) for status in Status.values}
