"""Gaps, what each one costs, and the overview that they belong to."""

from typing import Any

import django_filters
from django.db.models import Case, Count, OuterRef, Q, QuerySet, When
from django.db.models.functions import Coalesce
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.analysis.report import Json
from lineage.models import Access, Dataset, Drift, Gap, Job, Relationship, Status
from review.models import User
from review.web.access import caller
from review.web.api import Api, ListApi, Serializer
from review.web.filters import IdFilter, OneOf, Text, count_of
from review.web.lookups import find_dataset, names_of
from review.web.shapes import CAUSES, GapSerializer
from review.workbench.queue import by_status

COSTLIEST = 8


def gaps_for(user: User) -> QuerySet[Gap]:
    """The open gaps. One's cost is the number of edges that read what it covers, and so cannot be traced past it."""
    edges = Relationship.objects.within(user.scope).filter(status__in=[Status.PENDING, Status.CONFIRMED])
    node = OuterRef(OuterRef("node"))
    of_target = edges.filter(source__in=Dataset.objects.filter(Q(pk=node) | Q(merged_into=node)))
    written = Access.objects.filter(job=OuterRef(OuterRef("job")), writes=True, current=True).values("dataset")
    cost = Case(
        When(target=None, then=count_of(edges.filter(source__in=written))),
        When(target_column="", then=count_of(of_target)),
        default=count_of(of_target.filter(source_column=OuterRef("target_column"))),
    )
    gaps = Gap.objects.within(user.scope).open().shown()
    return gaps.annotate(node=Coalesce("target__merged_into", "target")).annotate(cost=cost)


class GapFilter(django_filters.FilterSet):  # type: ignore[misc]
    job = Text("job__name", help_text="A job's exact name.")
    job_id = IdFilter("job")
    q = Text(method="mentioning", help_text="Part of the reason, or of the job's name.")
    account = Text("job__account")
    cause = OneOf(CAUSES)
    dataset = Text(method="covering", help_text="A name or an id.")

    def mentioning(self, gaps: QuerySet[Gap], _: str, text: str) -> QuerySet[Gap]:
        return gaps.filter(Q(reason__icontains=text) | Q(job__name__icontains=text))

    def covering(self, gaps: QuerySet[Gap], _: str, name: str) -> QuerySet[Gap]:
        return gaps.filter(target__in=names_of(find_dataset(caller(self.request), name)))


class CostedGapSerializer(GapSerializer):
    cost = serializers.IntegerField(help_text="The edges that read what it covers.")

    def to_representation(self, instance: Any) -> Json:
        return {**instance.to_json(), "cost": instance.cost}


class Gaps(ListApi):
    """The open gaps."""

    serializer_class = CostedGapSerializer
    filterset_class = GapFilter

    def get_queryset(self) -> QuerySet[Gap]:
        return gaps_for(self.user)


def overview_for(user: User) -> dict[str, Any]:
    edges, gaps = Relationship.objects.within(user.scope), Gap.objects.within(user.scope).open()
    jobs = dict(
        Job.objects.within(user.scope).listed().filter(deleted_at=None).values_list("coverage").annotate(Count("pk"))
    )
    return {
        "jobs": {coverage: jobs.get(coverage, 0) for coverage in Job.Coverage.values},
        "edges": by_status(edges),
        "jobs_waiting": edges.filter(status=Status.PENDING).values("job").distinct().count(),
        "stale": edges.filter(status=Status.PENDING, prior__isnull=False).count(),
        "drift": Drift.objects.within(user.scope).open().count(),
        "gaps": dict(gaps.values_list("cause").annotate(gaps=Count("pk")).order_by("-gaps", "cause")),
        "costliest_gaps": list(gaps_for(user).order_by("-cost", "pk")[:COSTLIEST]),
    }


class OverviewSerializer(Serializer):
    jobs = serializers.DictField(child=serializers.IntegerField(), help_text="By coverage.")
    edges = serializers.DictField(child=serializers.IntegerField(), help_text="By status.")
    jobs_waiting = serializers.IntegerField(help_text="Jobs with pending edges.")
    stale = serializers.IntegerField(help_text="Published edges whose code has changed.")
    drift = serializers.IntegerField()
    gaps = serializers.DictField(child=serializers.IntegerField(), help_text="By cause.")
    costliest_gaps = CostedGapSerializer(many=True)


class Overview(Api):
    serializer_class = OverviewSerializer

    def get(self, request: Request) -> Response:
        return self.show(overview_for(self.user))
