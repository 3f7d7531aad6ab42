"""The API that lists and annotates edges, adds or withdraws manual ones, and counts the review queue."""

from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import store
from lineage.analysis.report import Json
from lineage.ingest.jobs.run_history import last_runs
from lineage.models import Gap, Job, Origin, Relationship
from lineage.models.relationships import Verdict
from review.models import AuditEvent, Decision
from review.web.api import Api, Comment, DetailApi, Id, ListApi, Serializer
from review.web.paging import Position
from review.web.report_serializers import (
    KINDS,
    AnnotationSerializer,
    EvidenceSerializer,
    RelationshipSerializer,
    RunSerializer,
)
from review.workbench import deciding
from review.workbench.manual_ends import find_end
from review.workbench.queue import EdgeFilter, Selection, summaries_for
from review.workbench.rulings import is_left_pending

NEARBY = 5000  # ids


class ClaimSerializer(Serializer):
    origin = serializers.ChoiceField(Origin.values)
    key = serializers.CharField(allow_blank=True, help_text="The argument set, producer or person.")
    confidence = serializers.FloatField()
    seen_at = serializers.DateTimeField()
    evidence = EvidenceSerializer(many=True)


class ReviewedSerializer(RelationshipSerializer):
    left_pending = serializers.BooleanField(help_text="A person left it pending on purpose.")

    def to_representation(self, instance: Any) -> Json:
        return {**instance.to_json(), "left_pending": instance.left_pending}


class RelationshipDetailSerializer(ReviewedSerializer):
    published = RelationshipSerializer(allow_null=True, help_text="While it is stale, the revision in the graph.")
    claims = ClaimSerializer(many=True)
    analysis = serializers.IntegerField(allow_null=True, help_text="Its files are at /files/?analysis=.")
    arguments = serializers.DictField(child=serializers.CharField(allow_blank=True))
    last_run = RunSerializer(allow_null=True, help_text="The last that had the arguments and the code for this edge.")

    def to_representation(self, instance: Any) -> Json:
        analysis, run = instance.revision.analysis, last_runs([instance.pk]).get(instance.pk)
        return {
            **super().to_representation(instance),
            "published": instance.to_json(instance.prior) if instance.stale else None,
            "claims": list(instance.claims.order_by("pk").values(*ClaimSerializer().fields)),
            "analysis": analysis and analysis.pk,
            "arguments": analysis.arguments if analysis else {},
            "last_run": run and RunSerializer(run).data,
        }


class ManualEdgeEndSerializer(Serializer):
    dataset = serializers.CharField(max_length=1000, help_text="A name or an id.")
    column = serializers.CharField(max_length=255, allow_null=True, allow_blank=True, default=None)
    new = serializers.BooleanField(
        allow_null=True,
        default=None,
        help_text="Whether a dataset or column that is not known is added. By default it is, unless it looks misspelt "
        "or the catalog lists the table without that column.",
    )


class ManualEdgeSerializer(Serializer):
    job_id = Id()
    source = ManualEdgeEndSerializer()  # type: ignore[assignment]
    target = ManualEdgeEndSerializer()
    kind = serializers.ChoiceField(KINDS)
    reason = Comment(required=True)
    closes = Id(allow_null=True, default=None, help_text="The gap of that job that this edge answers.")
    closes_whole = serializers.BooleanField(
        default=True, help_text="False leaves open a gap on a whole dataset or job."
    )


class AddedEdgeSerializer(ReviewedSerializer):
    notice = serializers.CharField(allow_blank=True, help_text="What became of the gap.")


class RelationshipsApi(Api):
    serializer_class: type[Serializer] = ReviewedSerializer

    def get_queryset(self) -> QuerySet[Relationship]:
        return Relationship.objects.within(self.user.scope).shown().annotate(left_pending=is_left_pending())


class Relationships(RelationshipsApi, ListApi):
    """Lists edges with their status and evidence."""

    filterset_class = EdgeFilter

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        """Reading in the order of ids until a page is full would pass over every edge of the other accounts."""
        edges, asked = super().filter_queryset(queryset), self.request.query_params.dict()
        if self.user.scope is None and not any(asked.get(name) for name in EdgeFilter.base_filters):
            return edges
        floor = summaries_for(self.request, asked).floor()
        if self.user.scope is None:
            return edges.filter(pk__gte=floor)
        position = self.query(Position)
        after, wanted = max(position.get("after", 0), floor - 1), position["limit"] + 1
        ids = edges.values_list("pk", flat=True)
        found = list(ids.filter(pk__gt=after, pk__lte=after + NEARBY).order_by("pk")[:wanted])
        if len(found) < wanted:  # adding nothing to the id makes the database start from the accounts' jobs
            far = ids.alias(place=F("pk") + 0).filter(place__gt=min(after + NEARBY, 2**63 - 1))
            found += far.order_by("place")[: wanted - len(found)]
        return queryset.filter(pk__among=found)

    @extend_schema(request=ManualEdgeSerializer, responses={201: AddedEdgeSerializer})
    @transaction.atomic
    def post(self, request: Request) -> Response:
        """Adds a manual edge, confirmed in the caller's name."""
        asked, author = self.body(ManualEdgeSerializer), self.user.username
        job = get_object_or_404(Job.objects.within(self.user.scope).listed(), pk=asked["job_id"], deleted_at=None)
        gap = None if asked["closes"] is None else get_object_or_404(Gap, job=job, pk=asked["closes"])
        closes = gap if gap and (gap.target_column or asked["closes_whole"]) else None
        source, target = (find_end(self.user, job, end, asked[end]) for end in ("source", "target"))
        reason = asked["reason"]
        edges = store.add_manual_edge(job, *source, *target, asked["kind"], author=author, reason=reason, closes=closes)
        detail = {"gap": closes.pk} if closes else {}
        AuditEvent.record(
            author, "edge.added", deciding.name_of(edges[0]), account=job.account, comment=reason, **detail
        )
        items = deciding.items_of(self.get_queryset().filter(pk__in=[edge.pk for edge in edges]), Verdict.CONFIRMED)
        deciding.make(Decision(actor=author, verdict=Verdict.CONFIRMED, comment=reason), items)
        shown = self.get_serializer(self.get_queryset().get(pk=edges[0].pk)).data
        return Response({**shown, "notice": _notice(gap, bool(closes))}, 201)


def _notice(gap: Gap | None, closes: bool) -> str:
    """One edge closes a gap on a whole dataset or job only on the person's word, so the answer says what it did."""
    if not gap:
        return ""
    if gap.target_column:
        return "It closes the gap on its column."
    whole = "all of its dataset" if gap.target_id else "the whole job"
    if closes:
        return f"It closes a gap on {whole}, so nothing else there counts as unknown for that reason."
    return f"The gap on {whole} stays open."


class OneRelationship(RelationshipsApi, DetailApi):
    """Returns one edge with its claims, parameters and last run."""

    serializer_class = RelationshipDetailSerializer

    @extend_schema(request=AnnotationSerializer)
    @transaction.atomic
    def patch(self, request: Request, pk: int) -> Response:
        """Sets its purpose and owner."""
        edge, notes = self.get_object(), self.body(AnnotationSerializer)
        if notes:
            Relationship.objects.filter(pk=pk).update(**notes)
            AuditEvent.record(self.user, "edge.annotated", deciding.name_of(edge), account=edge.job.account, **notes)
        return self.show(self.get_object())

    @transaction.atomic
    def delete(self, request: Request, pk: int) -> Response:
        """Withdraws a manual edge, and its automatic table edge unless that has other support. History keeps both."""
        edge = self.get_object()
        if not edge.claims.filter(origin=Origin.MANUAL).exists():
            raise ValidationError("Only a manual edge can be withdrawn. Reject this one instead.")
        for gone in store.withdraw_manual_edge(edge):
            AuditEvent.record(self.user, "edge.withdrawn", deciding.name_of(gone), account=edge.job.account)
        return Response(status=204)


class QueueSerializer(Serializer):
    job_id = serializers.IntegerField()
    job = serializers.CharField(source="job__name")
    account = serializers.CharField(source="job__account")
    region = serializers.CharField(source="job__region")
    edges = serializers.IntegerField()
    stale = serializers.IntegerField(source="changed")
    by_model = serializers.IntegerField()
    least_confidence = serializers.FloatField()
    since = serializers.DateTimeField()


class Queue(ListApi):
    """The edges that the filters match, counted by job."""

    serializer_class = QueueSerializer
    filterset_class = EdgeFilter
    queryset = Relationship.objects.none()

    def get(self, request: Request, **kwargs: Any) -> Response:
        selection = Selection(request, request.query_params.dict())
        rows = selection.by_job(self.paginate_queryset(selection.jobs()) or ())
        return self.get_paginated_response(self.get_serializer(rows, many=True).data)
