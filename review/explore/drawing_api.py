"""The API that the Graph page calls to draw a view and to show one edge."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import graph
from lineage.analysis.report import Json
from lineage.models import Dataset, Publication, Relationship, TagStop, Verdict
from review.explore.drawing import DEFAULT_NEIGHBOURS, MAX_CARDS, SIDES, Drawing, View
from review.explore.impact_results import exit_field
from review.explore.tags_api import CarriedSerializer, StopSerializer
from review.models import Ruling
from review.web.api import Api, Serializer, Timestamp
from review.web.lookups import find_place
from review.web.report_serializers import KINDS, FieldPairSerializer, GapSerializer, RelationshipSerializer


class Ids(serializers.RegexField):
    def __init__(self, each: str, form: str) -> None:
        options: dict[str, Any] = {"help_text": form, "error_messages": {"invalid": form}}
        super().__init__(rf"^{each}(,{each})*$", max_length=12 * MAX_CARDS, default="", **options)


OPENED = (r"[0-9]{1,18}(:[0-9]{1,4})?", "Dataset ids with commas between, each as `7`, or `7:40` for 40 neighbours.")


class MomentSerializer(Serializer):
    as_of = Timestamp(default=None)


class ViewSerializer(MomentSerializer):
    dataset = serializers.CharField(max_length=1100, help_text="The focus: a short name or an id.")
    upstream = Ids(*OPENED)
    downstream = Ids(*OPENED)
    show = Ids("[0-9]{1,18}", "Dataset ids with commas between, to draw even where they would be folded.")
    column = serializers.CharField(max_length=255, default=None, help_text="The column or field to highlight.")
    of = serializers.CharField(max_length=1100, default=None, help_text="Its dataset, unless that is the focus.")
    pending = serializers.BooleanField(default=False, help_text="Adds pending edges, except to a view of the past.")


class DrawnEndSerializer(Serializer):
    dataset_id = serializers.IntegerField()
    column = serializers.CharField(allow_null=True)


class DrawnEdgeSerializer(Serializer):
    id = serializers.IntegerField(help_text="0 between nested paths.")
    job = serializers.CharField(allow_null=True, help_text="Null into an asset, and between nested paths.")
    job_system = serializers.CharField(allow_null=True, help_text="The job's kind, as people call it.")
    job_id = serializers.IntegerField()
    kind = serializers.ChoiceField([*KINDS, graph.NESTED_PATH])
    source = DrawnEndSerializer()  # type: ignore[assignment]
    target = DrawnEndSerializer()
    pending = serializers.BooleanField()
    stale = serializers.BooleanField()
    lit = serializers.BooleanField()
    field_pairs = FieldPairSerializer(many=True, help_text="Those on the highlighted path.")


class FoldedSerializer(Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    edge = DrawnEdgeSerializer()


class SideSerializer(Serializer):
    more = serializers.IntegerField(help_text="The neighbours that are not drawn.")
    folded = FoldedSerializer(many=True, help_text="Those neighbours, where the side is open.")


class DrawnColumnSerializer(Serializer):
    name = serializers.CharField()
    type = serializers.CharField(allow_blank=True)
    tags = serializers.ListField(child=serializers.CharField())


class CardSerializer(Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    kind = serializers.ChoiceField(Dataset.Kind.values)
    system = serializers.CharField(allow_blank=True, help_text="What holds it, as people call it.")
    account = serializers.CharField(allow_blank=True)
    region = serializers.CharField(allow_blank=True)
    missing = serializers.BooleanField(help_text="The catalog no longer lists it.")
    hidden = serializers.BooleanField(help_text="It has edges that lead out of your accounts.")
    leaves_estate = exit_field()
    parent = serializers.IntegerField(allow_null=True, help_text="The card that brought it into view.")  # type: ignore[assignment]
    side = serializers.ChoiceField(list(SIDES.values()), allow_null=True, help_text="Of that card.")
    columns = DrawnColumnSerializer(many=True)
    upstream = SideSerializer()
    downstream = SideSerializer()


class DrawnGapSerializer(GapSerializer):
    into = serializers.IntegerField(allow_null=True)
    out_of = serializers.ListField(child=serializers.IntegerField())
    lit = serializers.BooleanField()


class LitSerializer(DrawnEndSerializer):
    dataset = serializers.CharField()
    field = serializers.CharField(allow_null=True)
    field_names = serializers.ListField(child=serializers.CharField(), help_text="The column's known fields.")
    upstream = serializers.IntegerField(help_text="The columns on its path, drawn or not.")
    downstream = serializers.IntegerField()
    tags = CarriedSerializer(many=True)


class DrawingSerializer(Serializer):
    focus = serializers.IntegerField()
    cards = CardSerializer(many=True)
    edges = DrawnEdgeSerializer(many=True)
    gaps = DrawnGapSerializer(many=True)
    lit = LitSerializer(allow_null=True)
    limited = serializers.BooleanField(help_text="A limit on cards or edges cut it short.")
    hidden = serializers.BooleanField()
    behind = serializers.BooleanField(help_text="Neo4j has not yet received all of a large decision.")


class OneDrawing(Api):
    @extend_schema(parameters=[ViewSerializer], responses=DrawingSerializer)
    def get(self, request: Request) -> Response:
        """What the graph screen draws. It takes that screen's own query string."""
        asked = self.query(ViewSerializer)
        holder, column = find_place(self.user, asked["of"] or asked["dataset"], asked["column"])
        focus = find_place(self.user, asked["dataset"]).dataset if asked["of"] else holder
        opened = {
            (int(dataset), downstream): int(count or DEFAULT_NEIGHBOURS)
            for downstream, name in SIDES.items()
            for dataset, _, count in (one.partition(":") for one in asked[name].split(",") if one)
        }
        pinned = [int(one) for one in asked["show"].split(",") if one]
        view = View(focus, opened, pinned, (holder, column) if column else None, asked["pending"], asked["as_of"])
        return Response(Drawing(view, self.user.scope).to_json())


class ConfirmationSerializer(Serializer):
    decision = serializers.IntegerField(source="pk")
    actor = serializers.CharField()
    policy_author = serializers.CharField(allow_blank=True)
    at = serializers.DateTimeField()
    comment = serializers.CharField(allow_blank=True)


class ExplainedSerializer(RelationshipSerializer):
    published = serializers.BooleanField(help_text="Whether the graph held it at that moment.")
    confirmation = ConfirmationSerializer(allow_null=True)
    stops = StopSerializer(many=True)


class OneDrawnEdge(Api):
    @extend_schema(parameters=[MomentSerializer], responses=ExplainedSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Returns the published revision of an edge and who confirmed it, or its current revision if none is."""
        as_of = self.query(MomentSerializer)["as_of"]
        edge = get_object_or_404(Relationship.objects.within(self.user.scope).shown(), pk=pk)
        publication = Publication.objects.at(as_of).filter(relationship=edge).select_related("revision").first()
        shape: Json = edge.to_json(publication.revision if publication else None)
        rulings = Ruling.objects.filter(relationship=edge, revision=shape["revision"], verdict=Verdict.CONFIRMED)
        rulings = rulings.exclude(before=Verdict.CONFIRMED).select_related("decision")
        ruling = publication and (rulings.filter(decision__at__lte=as_of) if as_of else rulings).order_by("pk").last()
        stops = TagStop.objects.none() if as_of else edge.stops.active().with_status().order_by("name")
        return Response(
            {
                **shape,
                "published": bool(publication),
                "confirmation": ConfirmationSerializer(ruling.decision).data if ruling else None,
                "stops": StopSerializer(stops, many=True).data,
            }
        )
