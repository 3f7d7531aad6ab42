"""The API that compares the published graph at two times."""

from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import graph
from review.models import User
from review.web.api import Api, Serializer, Timestamp
from review.web.errors import in_field
from review.web.lookups import find_job, find_place
from review.web.report_serializers import RelationshipSerializer, ToJsonSerializer


class PeriodSerializer(Serializer):
    since = Timestamp()
    until = Timestamp(default=None, help_text="By default, now.")
    dataset = serializers.CharField(max_length=1100, default=None, help_text="Only its edges: a name or an id.")
    job = serializers.CharField(max_length=512, default=None, help_text="Only its edges: a name or an id.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["since"] > (attrs["until"] or timezone.now()):
            raise serializers.ValidationError("The first moment is later than the second.")
        return attrs


def difference_for(user: User, period: dict[str, Any]) -> graph.Difference:
    dataset = find_place(user, period["dataset"]).dataset if period["dataset"] else None
    with in_field("job"):
        job = find_job(user, period["job"]) if period["job"] else None
    return graph.difference(period["since"], period["until"], scope=user.scope, dataset=dataset, job=job)


class RevisedSerializer(Serializer):
    before = RelationshipSerializer()
    after = RelationshipSerializer()


class DifferenceSerializer(ToJsonSerializer):
    added = RelationshipSerializer(many=True)
    removed = RelationshipSerializer(many=True)
    changed = RevisedSerializer(many=True)
    truncated = serializers.BooleanField(help_text="There are more: ask for a shorter time, a dataset or a job.")


class History(Api):
    serializer_class = DifferenceSerializer

    @extend_schema(parameters=[PeriodSerializer])
    def get(self, request: Request) -> Response:
        """How the published graph differs between two moments."""
        return self.show(difference_for(self.user, self.query(PeriodSerializer)))
