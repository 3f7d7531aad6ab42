"""The API for the local model's progress on gaps, and for its explanation of an edge."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.exceptions import APIException
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.analysis.report import Json
from lineage.assistant.client import ModelError
from lineage.assistant.explanations import explain
from lineage.assistant.gaps.queue import answerable
from lineage.assistant.progress import ask_again, progress, request_state
from lineage.models import Gap, Relationship
from review.models import AuditEvent, User
from review.roles import Permission
from review.web.api import Api, ListApi, Serializer
from review.web.report_serializers import GapSerializer


class ModelUnavailable(APIException):
    status_code = 424  # Headwater itself is well, so a load balancer should not count it


def gaps_for(user: User) -> QuerySet[Gap]:
    return answerable(Gap.objects.within(user.scope).shown().select_related("model_request"))


def with_request_state(gap: Gap) -> Json:
    state, note = request_state(gap)
    return gap.to_json() | {"state": str(state), "note": note}


class ProgressSerializer(Serializer):
    state = serializers.CharField(help_text="`off`, `ready`, `down`, or `unattended` while no worker runs.")
    detail = serializers.CharField(allow_blank=True)
    model = serializers.CharField(allow_blank=True)
    checked_at = serializers.DateTimeField(allow_null=True)
    waiting = serializers.IntegerField(help_text="A count of gaps, as are the next three.")
    answered = serializers.IntegerField()
    skipped = serializers.IntegerField()
    failed = serializers.IntegerField()
    proposed = serializers.IntegerField(help_text="Statements that passed verification.")
    dropped = serializers.DictField(child=serializers.IntegerField(), help_text="Those that failed it, by check.")


class ModelProgress(Api):
    serializer_class = ProgressSerializer

    def get(self, request: Request) -> Response:
        """Returns the state of the model's server, the gaps waiting for it, and its results so far."""
        return self.show(progress(self.user.scope))


class ModelGapSerializer(GapSerializer):
    state = serializers.CharField(help_text="`waiting`, `answered`, `skipped` or `failed`.")
    note = serializers.CharField()

    def to_representation(self, instance: Any) -> Json:
        return with_request_state(instance)


class ModelGaps(ListApi):
    """Lists the gaps that the model could answer from code, each with the state of its request."""

    serializer_class = ModelGapSerializer
    rows_for = staticmethod(gaps_for)


class AskAgain(Api):
    @extend_schema(request=None, responses=inline_serializer("Queued", {"queued": serializers.IntegerField()}))
    def post(self, request: Request) -> Response:
        """Queues every gap that the model was already asked about, for example after a failure or a change of model."""
        queued = ask_again(self.user.scope)
        AuditEvent.record(self.user, "model.asked_again", "gaps", gaps=queued)
        return Response({"queued": queued})


class ExplanationSerializer(Serializer):
    sentence = serializers.CharField(help_text="The model's words. Nothing has checked their meaning.")
    model = serializers.CharField()


class Explain(Api):
    serializer_class = ExplanationSerializer
    to_write = Permission.READ_CODE

    @extend_schema(request=None)
    def post(self, request: Request, pk: int) -> Response:
        """The edge in one sentence, by the model. The status is 424 if the model is off or fails."""
        relationship = get_object_or_404(Relationship.objects.within(self.user.scope).shown(), pk=pk)
        try:
            return self.show(explain(relationship))
        except ModelError as error:
            raise ModelUnavailable(str(error)) from None
