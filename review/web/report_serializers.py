"""Describes the JSON of edges, gaps and evidence for the OpenAPI schema. The models' `to_json` produces it."""

from typing import Any

from rest_framework import serializers

from lineage.analysis.gap_codes import Cause, GapCode
from lineage.analysis.report import Json, Kind, Via
from lineage.models import Origin
from lineage.models.relationships import Status
from review.web.api import Serializer

KINDS = [kind.value for kind in Kind]
CAUSES = [cause.value for cause in Cause]


class ToJsonSerializer(Serializer):
    def to_representation(self, instance: Any) -> Json:
        shape: Json = instance.to_json()
        return shape


class EndSerializer(Serializer):
    dataset = serializers.CharField()
    column = serializers.CharField(allow_null=True)
    field = serializers.CharField(required=False, help_text="The path of a field within the column.")
    dataset_id = serializers.IntegerField(required=False)
    account = serializers.CharField(required=False, allow_null=True, help_text="Only where it is not the job's own.")
    region = serializers.CharField(required=False, allow_null=True)


class EvidenceSerializer(Serializer):
    """A quote from a file, a job parameter, a person's statement, or a producer's report of a run."""

    file = serializers.CharField(required=False)
    cell = serializers.IntegerField(required=False, help_text="In a notebook. The lines then count within the cell.")
    cell_heading = serializers.IntegerField(required=False, help_text="The line of the stored file above that cell.")
    line = serializers.IntegerField(required=False)
    end_line = serializers.IntegerField(required=False)
    snippet = serializers.CharField(required=False, allow_blank=True, help_text="Empty unless you may read code.")
    account = serializers.CharField(required=False, help_text="Of a quote from another account's job.")
    parameter = serializers.CharField(required=False)
    origin = serializers.CharField(required=False, help_text="The state of a state machine that gave the parameter.")
    value = serializers.CharField(required=False, allow_blank=True)
    producer = serializers.CharField(required=False)
    run = serializers.CharField(required=False, allow_blank=True)
    step = serializers.CharField(required=False, allow_blank=True)
    at = serializers.DateTimeField(required=False)
    hint = serializers.IntegerField(required=False, help_text="The hint that gave the parameter its value.")
    author = serializers.CharField(required=False, allow_blank=True, help_text="Of that hint.")
    person = serializers.CharField(required=False)
    reason = serializers.CharField(required=False)


class FieldPairSerializer(Serializer):
    source = serializers.CharField(allow_null=True, help_text="Null for the whole column.")  # type: ignore[assignment]
    target = serializers.CharField(allow_null=True)


class RelationshipSerializer(ToJsonSerializer):
    id = serializers.IntegerField()
    job = serializers.CharField()
    job_id = serializers.IntegerField()
    source = EndSerializer()  # type: ignore[assignment]
    target = EndSerializer()
    field_pairs = FieldPairSerializer(many=True, help_text="Which field goes where. Empty if it names no field.")
    kind = serializers.ChoiceField(KINDS)
    via = serializers.ChoiceField(
        [via.value for via in Via], allow_null=True, help_text="How the data travels outside the query's plan."
    )
    origin = serializers.ChoiceField(Origin.values)
    confidence = serializers.FloatField()
    reasons = serializers.ListField(child=serializers.CharField())
    transformation = serializers.CharField(allow_blank=True)
    evidence = EvidenceSerializer(many=True)
    status = serializers.ChoiceField(Status.values)
    revision = serializers.IntegerField()
    stale = serializers.BooleanField(help_text="The graph shows an earlier revision while this one is pending.")
    unseen = serializers.BooleanField(help_text="Kept, though the latest analysis could not see it.")
    purpose = serializers.CharField(allow_blank=True)
    owner = serializers.CharField(allow_blank=True)


class GapSerializer(ToJsonSerializer):
    id = serializers.IntegerField()
    job = serializers.CharField()
    job_id = serializers.IntegerField()
    target = EndSerializer(allow_null=True)
    reason = serializers.CharField()
    cause = serializers.ChoiceField(CAUSES)
    code = serializers.ChoiceField([code.value for code in GapCode], help_text="The kind of gap.")
    root_cause = serializers.CharField(help_text="The same in every job that meets this cause.")
    evidence = EvidenceSerializer(many=True)
    sources = EndSerializer(many=True)


class RunSerializer(Serializer):
    """A run as Glue reports it."""

    run_id = serializers.CharField()
    state = serializers.CharField()
    trigger = serializers.CharField(allow_blank=True)
    started_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)


class AnnotationSerializer(Serializer):
    purpose = serializers.CharField(max_length=2000, allow_blank=True, required=False)
    owner = serializers.CharField(max_length=255, allow_blank=True, required=False)


class UnscannedSerializer(Serializer):
    service = serializers.CharField()
    title = serializers.CharField()
    sources = serializers.ListField(
        child=serializers.CharField(), help_text="Each account and Region that lacks it. Empty if none has it."
    )
    failed = serializers.BooleanField(help_text="A scan tried to read it, and failed.")


class RecentUseSerializer(Serializer):
    queries = serializers.IntegerField(help_text="How many queries of it have succeeded within `days`.")
    days = serializers.IntegerField()
    saved = serializers.IntegerField(help_text="How many saved queries and prepared statements use it.")
    possible = serializers.IntegerField(help_text="Other queries of its table, whose columns are not all known.")
    last_at = serializers.DateTimeField(allow_null=True)
    summary = serializers.CharField(help_text="As in `queried 412 times in 30 days`.")


def recent_use_field() -> RecentUseSerializer:
    return RecentUseSerializer(allow_null=True, help_text="Null if no scanned query history in your accounts has any.")
