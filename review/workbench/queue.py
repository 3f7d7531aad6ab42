"""Filters the edges of the review queue, and counts them by job."""

from collections.abc import Iterable, Mapping
from typing import Any, cast

import django_filters
from django.core.paginator import Page
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Sum
from django.http import HttpRequest
from rest_framework.request import Request

from lineage import graph
from lineage.models import EdgeSummary, Job, Origin, Relationship
from lineage.models.relationships import Status, changed_since_rejected
from lineage.models.summaries import EdgeSummaryQuerySet
from lineage.store.summaries import summed
from review.web.access import caller
from review.web.filters import Flag, FractionFilter, IdsFilter, JobSystem, OneOf, Text, filtered
from review.web.name_filters import JobName, PartOfJobName
from review.web.ownership import OwnerFilter
from review.web.paging import page_of
from review.web.report_serializers import KINDS
from review.workbench import rulings
from review.workbench.end_filters import EdgeColumn, EdgeEnd

Edges = QuerySet[Relationship]

COUNTED_EDGES = 20_000
FIGURES = ("edges", "changed", "was_rejected", "by_model", "least_confidence", "since")
JOB_FIELDS = ("job_id", "job__name", "job__account", "job__region")
SUMMARY_FILTERS = ("job", "job_id", "q", "system", "status", "account", "region")
"""These filters can also be applied to an `EdgeSummary`."""


class EdgeFilter(django_filters.FilterSet):  # type: ignore[misc]
    job = JobName()
    job_id = IdsFilter("job")
    q = PartOfJobName("job")
    system = JobSystem()
    status = OneOf(Status.values)
    kind = OneOf(KINDS)
    origin = OneOf(Origin.values)
    min_confidence = FractionFilter("confidence", "gte")
    max_confidence = FractionFilter("confidence", "lte")
    account = Text("job__account")
    region = Text("job__region")
    owner = OwnerFilter()
    tag = Text(method="touching", help_text="Either end holds this tag, counting pending edges as if confirmed.")
    source = EdgeEnd(column="source_column")
    target = EdgeEnd(column="target_column")
    source_column = EdgeColumn()
    target_column = EdgeColumn()
    stale = Flag(method="changed", help_text="Confirmed before, and changed since.")
    was_rejected = Flag(method="reopened", help_text="Rejected before, and changed since.")
    left_pending = Flag(method="left", help_text="A person left it pending on purpose.")

    def touching(self, edges: Edges, _: str, tag: str) -> Edges:
        return graph.touching_tag(edges, tag)

    def changed(self, edges: Edges, _: str, stale: bool) -> Edges:
        condition = Q(status=Status.PENDING, prior__isnull=False)
        return edges.filter(condition if stale else ~condition)

    def reopened(self, edges: Edges, _: str, wanted: bool) -> Edges:
        return edges.filter(changed_since_rejected() if wanted else ~changed_since_rejected())

    def left(self, edges: Edges, _: str, wanted: bool) -> Edges:
        left = rulings.left_pending(edges)
        return left if wanted else edges.exclude(pk__among=list(left.values_list("pk", flat=True)))


class Selection:
    """The edges that some filters match. It reads the jobs' summaries instead of edges where it can."""

    def __init__(self, request: HttpRequest | Request, conditions: Mapping[str, str]) -> None:
        scope = caller(request).scope
        given = {name: value for name, value in conditions.items() if value and name in EdgeFilter.base_filters}
        self.edges: Edges = filtered(EdgeFilter, request, Relationship.objects.within(scope), given)
        self._summaries = summaries_for(request, given)
        self._whole = given.keys() <= set(SUMMARY_FILTERS)
        self._one_status = given.get("status") in Status.values
        self._narrow = "source" in given or "target" in given or given.get("left_pending", "").lower() == "true"

    def jobs(self) -> QuerySet[Job]:
        jobs = Job.objects.filter(pk__in=self._summaries.values("job")).only("name")
        return jobs if self._whole else jobs.filter(Exists(self.edges.filter(job=OuterRef("pk"))))

    def page(self, request: HttpRequest, ahead: int) -> tuple[Page[Any], list[dict[str, Any]]]:
        """Returns the page of jobs that the request asks for, in the order of their names, and `by_job` for it."""
        if self._whole and self._one_status:  # each job has one summary
            listed: Any = page_of(request, self._summaries.order_by("job__name", "job_id"), ahead=ahead)
            return listed, list(listed.object_list.values(*JOB_FIELDS, *FIGURES))
        listed = page_of(request, self.jobs().order_by("name", "pk"), ahead=ahead)
        return listed, self.by_job(listed)

    def by_job(self, jobs: Iterable[Job]) -> list[dict[str, Any]]:
        """In the order of these jobs."""
        ids = [job.pk for job in jobs]
        if self._whole and self._one_status:
            found = self._summaries.filter(job__among=ids).values(*JOB_FIELDS, *FIGURES)
        else:
            found = summed(self.edges.filter(job__among=ids), *JOB_FIELDS)
        rows = {row["job_id"]: row for row in found}
        return [rows[pk] for pk in ids if pk in rows]

    def left_by_job(self) -> dict[int, int]:
        """How many of each job's edges were left pending on purpose."""
        return dict(rulings.left_pending(self.edges).values_list("job").annotate(Count("pk")))

    def ids(self, jobs: Iterable[Job] | None = None) -> list[int] | None:
        """The ids of the edges, or of those in some jobs. None if there are very many, or only summary filters apply.

        An edge cannot come to match a summary filter without changing, so a decision needs no ids to notice.
        """
        if self._whole:
            return None
        edges = self.edges if jobs is None else self.edges.filter(job__among=[job.pk for job in jobs])
        found = list(
            edges.filter(job__in=self._summaries.values("job")).values_list("pk", flat=True)[: COUNTED_EDGES + 1]
        )
        return found if len(found) <= COUNTED_EDGES else None

    def count(self) -> int | None:
        """Counts the edges, or returns None if that would mean reading very many."""
        most: int = self._summaries.aggregate(total=Sum("edges"))["total"] or 0
        if self._whole or not most:
            return most
        if most > COUNTED_EDGES and not self._narrow:
            return None
        return self.edges.filter(job__in=self._summaries.values("job")).count()


def summaries_for(request: HttpRequest | Request, conditions: Mapping[str, str]) -> EdgeSummaryQuerySet:
    """Returns the summaries of all the edges that the filters may match."""
    applicable = {name: value for name, value in conditions.items() if name in SUMMARY_FILTERS}
    summaries: Any = filtered(EdgeFilter, request, EdgeSummary.objects.within(caller(request).scope), applicable)
    if conditions.get("stale", "").lower() == "true":
        summaries = summaries.filter(changed__gt=0)
    if conditions.get("was_rejected", "").lower() == "true":
        summaries = summaries.filter(was_rejected__gt=0)
    if conditions.get("origin") == Origin.MODEL:
        summaries = summaries.filter(by_model__gt=0)
    if conditions.get("max_confidence", "").strip():
        summaries = summaries.filter(least_confidence__lte=float(conditions["max_confidence"]))
    return cast(EdgeSummaryQuerySet, summaries)


def by_status(summaries: QuerySet[EdgeSummary]) -> dict[str, int]:
    counted = dict(summaries.values_list("status").annotate(Sum("edges")))
    return {status: counted.get(status, 0) for status in Status.values}
