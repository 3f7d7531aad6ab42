"""The API that lists what a change to a dataset or a column would affect."""

from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from lineage import graph
from review.explore.impact_results import ANSWERS, ImpactResultApi, TypeSerializer
from review.web.api import Timestamp
from review.web.lookups import find_place


class ChangeSerializer(TypeSerializer):
    dataset = serializers.CharField(max_length=1100, help_text="A short name or an id.")
    column = serializers.CharField(
        max_length=255, default=None, help_text="Or a field, such as `home.zip`. By default, the whole dataset."
    )
    as_of = Timestamp(default=None)


class Impact(ImpactResultApi):
    @extend_schema(parameters=[ChangeSerializer], responses=ANSWERS)
    def get(self, request: Request) -> HttpResponseBase:
        """Everything downstream that dropping, renaming or retyping it would touch, the nearest first."""
        asked, scope = self.query(ChangeSerializer), self.user.scope
        node, column = find_place(self.user, asked["dataset"], asked["column"])
        if self.wants_csv:
            stream = graph.impact_items(node, column, as_of=asked["as_of"], scope=scope)
            return self.streamed("impact.csv", stream, asked["type"])
        return self.listed(graph.impact(node, column, as_of=asked["as_of"], scope=scope), asked["type"])
