"""Implements Spline's producer API, so that its agent needs no Spline server."""

import re

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.connectors.spline import documents
from review.agents.parameters import NAMESPACE_HEADER
from review.runtime.intake import EVENT_LIST, Intake

# Without a version the agent falls back to 1, another model. It reads one version to a header line.
HANDSHAKE = {
    "ABSA-Spline-API-Version": "1.1",
    "ABSA-Spline-API-LTS-Version": "1.1",
    "ABSA-Spline-Accept-Request-Encoding": "gzip",
}


class Status(Intake):
    @extend_schema(responses={200: None}, operation_id="spline_status")
    def get(self, request: Request) -> Response:
        """The agent's handshake, which it makes with HEAD. It needs the token, so that a wrong one shows at once."""
        return Response(headers=HANDSHAKE)


class Plans(Intake):
    @extend_schema(request=OpenApiTypes.OBJECT, responses={201: OpenApiTypes.STR}, operation_id="spline_send_plan")
    def post(self, request: Request) -> Response:
        """Stores an execution plan of version 1.1 or 1.2, and answers with its id. Its events make it lineage."""
        place = re.fullmatch(
            r"arn:aws[\w-]*:glue:([a-z0-9-]{1,30}):(\d{12})", request.headers.get(NAMESPACE_HEADER, "")
        )
        region, account = place.groups() if place else ("", "")
        plan = documents.plan(self.sent(), account, region)
        self.accept(documents.PLAN, [plan])
        return Response(plan["id"], 201, headers=HANDSHAKE)


class Events(Intake):
    """Lists the runtime events that were received, and what became of each."""

    @extend_schema(request=EVENT_LIST, responses={201: None}, operation_id="spline_send_events")
    def post(self, request: Request) -> Response:
        """Stores execution events, all or none. One that comes before its plan waits for it."""
        self.accept(documents.EVENT, map(documents.event, self.sent_batch()))
        return Response(status=201, headers=HANDSHAKE)
