"""Receives OpenLineage events, singly or in batches, and answers as the specification requires."""

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ParseError
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.connectors.openlineage.event_format import KIND, check
from lineage.ingest.events import inbox
from lineage.ingest.events.observations import InvalidEvent
from lineage.ingest.events.refusals import note_refusals
from review.runtime.intake import EVENT_LIST, Intake
from review.web.api import Serializer


class ReceiptSerializer(Serializer):
    id = serializers.IntegerField(help_text="Under /api/v1/events/, which says what became of it.")


class RefusedEventSerializer(Serializer):
    index = serializers.IntegerField()
    reason = serializers.CharField()
    retriable = serializers.BooleanField()


class BatchReceiptSerializer(Serializer):
    status = serializers.ChoiceField(["success", "partial_success"])
    summary = serializers.DictField(child=serializers.IntegerField())
    failed_events = RefusedEventSerializer(many=True)


class OneEvent(Intake):
    @extend_schema(request=OpenApiTypes.OBJECT, responses=ReceiptSerializer, operation_id="lineage_send")
    def post(self, request: Request) -> Response:
        """Stores an OpenLineage run, job or dataset event, for the worker to read."""
        event = self.sent()
        if isinstance(event, list):
            raise ParseError("An event is a JSON object. A list of them goes to /api/v1/lineage/batch.")
        check(event)
        return Response({"id": self.accept(KIND, [event])[0].pk})


class Batch(Intake):
    @extend_schema(
        request=EVENT_LIST, responses={200: BatchReceiptSerializer, 204: None}, operation_id="lineage_send_batch"
    )
    def post(self, request: Request) -> Response:
        """Stores a list of events. One that is refused stops no other."""
        events = self.sent_batch()
        drafts, failed = [], []
        for index, event in enumerate(events):
            try:
                check(event)
                drafts.append(inbox.draft(KIND, event, self.user.username, self.user.scope))
            except InvalidEvent as refusal:
                failed.append({"index": index, "reason": str(refusal), "retriable": False})
        inbox.store(drafts)
        if not failed:
            return Response(status=204)
        note_refusals(self.user.username, (str(one["reason"]) for one in failed))
        counts = {"received": len(events), "successful": len(drafts), "failed": len(failed)}
        summary = counts | {"retriable": 0, "non_retriable": len(failed)}
        return Response({"status": "partial_success", "summary": summary, "failed_events": failed})
