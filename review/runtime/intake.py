"""Provides the base view for the routes that producers post events to."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from rest_framework.exceptions import ParseError
from rest_framework.response import Response
from rest_framework.status import is_client_error

from lineage.ingest.events import inbox
from lineage.ingest.events.observations import InvalidEvent
from lineage.ingest.events.refusals import note_refusals
from lineage.models import Event
from review.models import Token, User
from review.roles import Permission
from review.web.large_body import LargeBodyApi, TooLarge

MAX_EVENTS = 5000
EVENT_LIST = {"application/json": {"type": "array", "items": {"type": "object"}, "maxItems": MAX_EVENTS}}


class Intake(LargeBodyApi):
    to_read = to_write = Permission.INGEST

    def sent(self) -> Any:
        return self.document(settings.HEADWATER_EVENT_MEGABYTES, "HEADWATER_EVENT_MEGABYTES")

    def sent_batch(self) -> list[Any]:
        if not isinstance(events := self.sent(), list):
            raise ParseError("A batch is a JSON list of events.")
        if len(events) > MAX_EVENTS:
            raise TooLarge(f"The batch is over the limit of {MAX_EVENTS:,} events.")
        return events

    def accept(self, kind: str, documents: Iterable[Any]) -> list[Event]:
        return inbox.accept(kind, documents, self.user.username, self.user.scope)

    def handle_exception(self, exc: Exception) -> Response:
        response = super().handle_exception(ParseError(str(exc)) if isinstance(exc, InvalidEvent) else exc)
        if is_client_error(response.status_code) and (self.request.method == "POST" or self._token()):
            note_refusals(self._sender(), [response.data["detail"]])
        return response

    def _sender(self) -> str:
        """A token that has expired or been revoked still says whose producer needs a new one."""
        if isinstance(self.request.user, User):
            return self.request.user.username
        return Token.holder_of(self._token())

    def _token(self) -> str:
        return self.request.headers.get("Authorization", "").strip().rpartition(" ")[2]
