"""Posts events to a receiver. A URL is reached through no proxy, and its answer may hold a token, so is not shown."""

import json
import os
from collections.abc import Callable
from functools import partial

from lineage import http
from lineage.analysis.report import Json
from lineage.export import aws_receivers
from lineage.export.errors import EventRejected, ReceiverDown
from lineage.models import Receiver

PATHS = {Receiver.Kind.DATAHUB.value: "/openapi/openlineage/api/v1/lineage"}
DEFAULT_PATH = "/api/v1/lineage"
TIMEOUT_SECONDS = 60


def endpoint(receiver: Receiver) -> str:
    """Returns the receiver's URL, with the default path for its kind if it has none."""
    if receiver.kind in Receiver.IN_AWS:
        return receiver.url
    if (parts := http.parse_url(receiver.url)) and (parts.path or "").strip("/"):
        return receiver.url
    return receiver.url.rstrip("/") + PATHS.get(receiver.kind, DEFAULT_PATH)


def poster(receiver: Receiver) -> Callable[[Json], None]:
    """Returns a function that posts an event which is already adapted to the receiver."""
    return aws_receivers.Poster(receiver) if receiver.kind in Receiver.IN_AWS else partial(_post, receiver)


def _post(receiver: Receiver, event: Json) -> None:
    client = http.Client(endpoint(receiver), _token(receiver), TIMEOUT_SECONDS, max_bytes=0)
    try:
        status = client.request("POST", body=json.dumps(event).encode()).status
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
