"""Lists the edges that a job's code and runs agree on, and those that only one of them shows."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.analysis.report import Json
from lineage.ingest.events import reconciliation
from lineage.models import Job, Relationship
from review.models import User
from review.web.api import Api, Serializer
from review.web.report_serializers import RelationshipSerializer


def job_for(user: User, pk: int) -> Job:
    return get_object_or_404(Job.objects.within(user.scope).listed().defer("definition"), pk=pk)


def edges_seen(job: Job, seen: str | None) -> QuerySet[Relationship, Any]:
    edges = reconciliation.edges_of(job).select_related("job", "revision", "source__merged_into", "target__merged_into")
    return edges.filter(**{"seen": seen}) if seen else edges


def described(job: Job, edges: Iterable[Any]) -> list[Json]:
    edges = list(edges)
    producers = reconciliation.producers_by_edge(job, edges)
    return [
        edge.to_json()
        | {"seen": edge.seen, "producers": [{"producer": name, "seen_at": at} for name, at in producers[edge.pk]]}
        for edge in edges
    ]


class SeenSerializer(Serializer):
    seen = serializers.ChoiceField(reconciliation.SEEN, required=False)


class PageOfSeenSerializer(SeenSerializer):
    after = serializers.IntegerField(required=False)
    limit = serializers.IntegerField(required=False)


class ProducerReportSerializer(Serializer):
    producer = serializers.CharField()
    seen_at = serializers.DateTimeField()


class ReconciledEdgeSerializer(RelationshipSerializer):
    seen = serializers.ChoiceField(reconciliation.SEEN, help_text="In both, in the code only, or at run time only.")
    producers = ProducerReportSerializer(many=True)


class ReconciliationSerializer(Serializer):
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="Of all its edges, by `seen`.")
    results = ReconciledEdgeSerializer(many=True)
    next = serializers.URLField(allow_null=True)


class Reconciliation(Api):
    queryset = Relationship.objects.none()
    paged_by = "pk"
    newest_first = False

    @extend_schema(parameters=[PageOfSeenSerializer], responses=ReconciliationSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The job's edges by where they were seen. That no run showed an edge does not disprove it."""
        job = job_for(self.user, pk)
        edges = self.paginate_queryset(edges_seen(job, self.query(SeenSerializer).get("seen")))
        page = self.get_paginated_response(described(job, edges or ()))
        return Response({"counts": reconciliation.counts(job), **page.data})
