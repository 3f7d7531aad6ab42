"""The API that lists schema drift with its impact, and acknowledges it."""

from collections.abc import Collection
from typing import Any

import django_filters
from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import graph
from lineage.analysis.report import Json
from lineage.models import Dataset, Dependent, Drift
from lineage.owners import Owners
from review.models import AuditEvent, User
from review.web.api import Api, Comment, DetailApi, ListApi, Serializer
from review.web.errors import Conflict
from review.web.filters import Flag, IdFilter, OneOf, Text, count_of
from review.web.ownership import OwnerFilter, OwnershipSerializer


def drift_for(user: User) -> QuerySet[Drift]:
    """Returns the user's drift, each with the number of its dependents that they may see."""
    drifts = Drift.objects.within(user.scope).select_related("dataset__merged_into", "job").defer("job__definition")
    return drifts.annotate(reached=count_of(Dependent.objects.within(user.scope).filter(drift=OuterRef("pk"))))


def impact_of(drift: Drift, user: User) -> graph.Impact | None:
    """As the graph stood when it was noticed: the jobs that broke may have lost their edges since."""
    if drift.dataset is None:
        return None
    return graph.impact(drift.dataset, drift.column or None, as_of=drift.noticed_at, scope=user.scope)


def dependents_of(drift: Drift, user: User) -> QuerySet[Dependent]:
    return drift.dependents.within(user.scope).select_related("job", "dataset__merged_into").defer("job__definition")


def described(dependents: Collection[Dependent], user: User) -> list[Json]:
    """Gives each dependent the name by which the user knows it, and its owner."""
    nodes = {one: user.visibility.shown(one.dataset) for one in dependents if one.dataset}
    owners = Owners()
    of_jobs = owners.of_jobs([one.job_id for one in dependents if one.job_id])
    of_datasets = owners.of_datasets([node.pk for node in nodes.values() if node.key])  # a hidden one has no key
    rows = []
    for one in dependents:
        if node := nodes.get(one):
            type, ownership = "asset" if node.kind in Dataset.ASSETS else "dataset", of_datasets.get(node.pk)
        else:
            type, ownership = "job", of_jobs.get(one.job_id or 0)
        names = {"name": str(node or one.job), "job_id": one.job_id, "dataset_id": node and node.pk}
        rows.append({"type": type, **names, "confirmed": one.confirmed, "ownership": ownership})
    return rows


class DriftFilter(django_filters.FilterSet):  # type: ignore[misc]
    account = Text(method="in_account")
    job_id = IdFilter("job")
    owner = OwnerFilter()
    change = OneOf(Drift.Change.values)
    open = Flag("ended_at", "isnull")

    def in_account(self, drifts: QuerySet[Drift], _: str, account: str) -> QuerySet[Drift]:
        return drifts.filter(Q(job__account=account) | Q(job=None, dataset__account=account))


class DriftSerializer(Serializer):
    id = serializers.IntegerField()
    detail = serializers.CharField(source="summary", help_text="The change, as a sentence.")
    dataset = serializers.CharField(allow_null=True, help_text="Null for a removed job that wrote nothing known.")
    dataset_id = serializers.IntegerField(allow_null=True)
    job = serializers.CharField(allow_null=True, help_text="Null for a change to the catalog.")
    job_id = serializers.IntegerField(allow_null=True)
    column = serializers.CharField(allow_blank=True)
    change = serializers.ChoiceField(Drift.Change.values)
    old_type = serializers.CharField(allow_blank=True)
    new_type = serializers.CharField(allow_blank=True)
    noticed_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True, help_text="When it was reverted or acknowledged.")
    acknowledged_by = serializers.CharField(allow_blank=True)
    dependents = serializers.IntegerField(source="reached", help_text="How many jobs, datasets and assets it reached.")


class DependentSerializer(Serializer):
    type = serializers.ChoiceField(["job", "dataset", "asset"])
    name = serializers.CharField()
    job_id = serializers.IntegerField(allow_null=True)
    dataset_id = serializers.IntegerField(allow_null=True)
    confirmed = serializers.BooleanField(help_text="False if only pending edges or gaps led to it.")
    ownership = OwnershipSerializer(allow_null=True)


class DriftDetailSerializer(DriftSerializer):
    impact = serializers.SerializerMethodField(help_text="As /impact/ would have answered when it was noticed.")

    @extend_schema_field(OpenApiTypes.OBJECT)
    def get_impact(self, drift: Drift) -> Any:
        return (impact := impact_of(drift, self.context["view"].user)) and impact.to_json()


class AcknowledgeSerializer(Serializer):
    comment = Comment()


class DriftApi(Api):
    serializer_class = DriftSerializer
    rows_for = staticmethod(drift_for)


class Drifts(DriftApi, ListApi):
    """What the catalog dropped or retyped while it was in use, what jobs no longer write, and removed jobs."""

    newest_first = True
    filterset_class = DriftFilter


class OneDrift(DriftApi, DetailApi):
    """Returns one change or removal."""

    serializer_class = DriftDetailSerializer


class Dependents(ListApi):
    """What was downstream when the drift was noticed."""

    serializer_class = DependentSerializer
    queryset = Dependent.objects.none()  # for the schema

    def get_queryset(self) -> QuerySet[Dependent]:
        return dependents_of(get_object_or_404(drift_for(self.user), pk=self.kwargs["pk"]), self.user)

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        return described(super().paginate_queryset(queryset) or (), self.user)


class Acknowledge(DriftApi):
    @extend_schema(request=AcknowledgeSerializer)
    @transaction.atomic
    def post(self, request: Request, pk: int) -> Response:
        """Marks the drift as seen, with a comment."""
        drift, comment = self.get_object(), self.body(AcknowledgeSerializer)["comment"]
        if not Drift.objects.open().filter(pk=pk).update(ended_at=timezone.now(), acknowledged_by=self.user.username):
            raise Conflict("This change has already been acknowledged or reverted.")
        subject = f"{drift.dataset or drift.job}{drift.column and '.'}{drift.column} {drift.change}"
        AuditEvent.record(
            self.user, "drift.acknowledged", subject, account=drift.account, comment=comment, job_id=drift.job_id
        )
        return self.show(self.get_object())
