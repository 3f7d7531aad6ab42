"""Posts one event to a receiver, through no proxy. No message quotes the response, which may echo the token."""

import json
import os

from lineage import http
from lineage.analysis.report import Json
from lineage.export import events
from lineage.models import Receiver

PATHS = {Receiver.Kind.DATAHUB.value: "/openapi/openlineage/api/v1/lineage"}
DEFAULT_PATH = "/api/v1/lineage"
TIMEOUT_SECONDS = 60


class ReceiverDown(Exception):
    """The receiver would accept no event at present."""


class EventRejected(Exception):
    """The receiver did not accept this event, but may accept others."""


def endpoint(receiver: Receiver) -> str:
    """Returns the receiver's URL, with the default path for its kind if it has none."""
    if (parts := http.parse_url(receiver.url)) and (parts.path or "").strip("/"):
        return receiver.url
    return receiver.url.rstrip("/") + PATHS.get(receiver.kind, DEFAULT_PATH)


def post(receiver: Receiver, event: Json) -> None:
    client = http.Client(endpoint(receiver), _token(receiver), TIMEOUT_SECONDS, max_bytes=0)
    try:
        status = client.request("POST", body=json.dumps(events.for_receiver(event, receiver.kind)).encode()).status
    except http.RequestFailed as error:
        # One large event can cause these two. A proxy, for example, closes the connection on a body that is too large.
        if error.failure in (http.Failure.TIMEOUT, http.Failure.BROKEN):
            raise EventRejected(f"The receiver did not accept the event: {error}.") from None
        raise ReceiverDown(f"The receiver cannot be reached: {error}.") from None
    if status in (401, 403):
        raise ReceiverDown(f"The receiver refused the token, or needs one (status {status}).")
    if status in (404, 405) or 300 <= status < 400:
        raise ReceiverDown(f"The receiver accepts no events at this address (status {status}).")
    if status in (408, *http.BUSY_STATUSES):
        raise ReceiverDown(f"The receiver is busy or starting (status {status}).")
    if status >= 400:
        raise EventRejected(f"The receiver answered {status}{': the event is too large' if status == 413 else ''}.")


def _token(receiver: Receiver) -> str:
    token = os.environ.get(receiver.token_variable, "").strip()
    if receiver.token_variable and not http.is_valid_token(token):
        raise ReceiverDown(f"{receiver.token_variable} does not hold a token in the worker's environment.")
    return token
