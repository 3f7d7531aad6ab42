"""The API that lists schema drift with its impact, and acknowledges it."""

from typing import Any

import django_filters
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import graph
from lineage.models import Drift
from review.models import AuditEvent, User
from review.web.api import Api, Comment, DetailApi, ListApi, Serializer
from review.web.errors import Conflict
from review.web.filters import Flag, OneOf, Text


def drift_for(user: User) -> QuerySet[Drift]:
    return Drift.objects.within(user.scope).select_related("dataset__merged_into")


def impact_of(drift: Drift, user: User) -> graph.Impact:
    """As the graph stood when it was noticed: the jobs that broke may have lost their edges since."""
    return graph.impact(drift.dataset, drift.column or None, as_of=drift.noticed_at, scope=user.scope)


class DriftFilter(django_filters.FilterSet):  # type: ignore[misc]
    account = Text("dataset__account")
    change = OneOf(Drift.Change.values)
    open = Flag("ended_at", "isnull")


class DriftSerializer(Serializer):
    id = serializers.IntegerField()
    dataset = serializers.CharField(source="dataset.name")
    dataset_id = serializers.IntegerField()
    column = serializers.CharField(allow_blank=True)
    change = serializers.ChoiceField(Drift.Change.values)
    old_type = serializers.CharField(allow_blank=True)
    new_type = serializers.CharField(allow_blank=True)
    noticed_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True, help_text="When it was reverted or acknowledged.")
    acknowledged_by = serializers.CharField(allow_blank=True)


class DriftDetailSerializer(DriftSerializer):
    impact = serializers.SerializerMethodField(help_text="As /impact/ would have answered when it was noticed.")

    @extend_schema_field(OpenApiTypes.OBJECT)
    def get_impact(self, drift: Drift) -> Any:
        return impact_of(drift, self.context["view"].user).to_json()


class AcknowledgeSerializer(Serializer):
    comment = Comment()


class DriftApi(Api):
    serializer_class = DriftSerializer
    rows_for = staticmethod(drift_for)


class Drifts(DriftApi, ListApi):
    """Catalog columns that were removed, or changed their type, while published lineage depended on them."""

    newest_first = True
    filterset_class = DriftFilter


class OneDrift(DriftApi, DetailApi):
    serializer_class = DriftDetailSerializer


class Acknowledge(DriftApi):
    @extend_schema(request=AcknowledgeSerializer)
    @transaction.atomic
    def post(self, request: Request, pk: int) -> Response:
        drift, comment = self.get_object(), self.body(AcknowledgeSerializer)["comment"]
        if not Drift.objects.open().filter(pk=pk).update(ended_at=timezone.now(), acknowledged_by=self.user.username):
            raise Conflict("This change has already been acknowledged or reverted.")
        subject = f"{drift.dataset}{drift.column and '.'}{drift.column} {drift.change}"
        AuditEvent.record(self.user, "drift.acknowledged", subject, account=drift.dataset.account, comment=comment)
        return self.show(self.get_object())
