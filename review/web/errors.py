"""Turns errors into responses with a one-sentence reason: JSON under /api/, and a page elsewhere."""

import logging
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from http import HTTPStatus
from itertools import islice
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.response import Response

from lineage import bounded_json, graph, store
from lineage.outages import outage

logger = logging.getLogger(__name__)

RETRY = {"Retry-After": "5"}
EXPIRED_FORM = "The form has expired, or cookies are off. Load the page again."


class Conflict(APIException):
    status_code = 409


REFUSALS = (ValidationError, store.Refused, graph.GraphUnavailable)


def refused(error: Exception) -> tuple[dict[str, Any], int]:
    """The answer to one of `REFUSALS`, and its status."""
    match error:
        case ValidationError():
            return {"detail": " ".join(islice(_sentences(error.detail), 5)), "errors": error.detail}, 400
        case store.Changed():
            return {"detail": str(error), "changed": list(error.relationships)}, 409
        case store.Refused():
            errors = {"errors": {error.field: [str(error)]}} if error.field else {}
            choices = {"choices": [asdict(choice) for choice in error.choices]} if error.choices else {}
            return {"detail": str(error), **errors, **choices}, 404 if isinstance(error, store.Unknown) else 400
    return {"detail": str(error)}, 503


@contextmanager
def in_field(name: str) -> Iterator[None]:
    """Has a refusal of the store name this field, so that a form shows it there."""
    try:
        yield
    except store.Refused as error:
        error.field = error.field or name
        raise


def about(field: str, message: str) -> dict[str, Any]:
    """The detail for one of DRF's exceptions, such as `PermissionDenied`, that a form shows beside this field."""
    return {"detail": message, "errors": {field: [message]}}


def api_error(error: Exception, context: dict[str, Any]) -> Response | None:
    # DRF's views import this module through their settings.
    from rest_framework.views import exception_handler

    if isinstance(error, RequestDataTooBig):
        return Response(
            {"detail": f"The body is over the limit of {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes."}, 413
        )
    if isinstance(error, bounded_json.BadJson):
        return Response({"detail": str(error)}, 413 if isinstance(error, bounded_json.TooManyValues) else 400)
    if detail := _unavailable(error):
        return Response({"detail": detail}, 503, headers=RETRY)
    return Response(*refused(error)) if isinstance(error, REFUSALS) else exception_handler(error, context)


def _unavailable(error: BaseException | None) -> str | None:
    if cause := outage(error):
        logger.error(cause)
        return f"{cause} Nothing that was acknowledged is lost. Try again later."
    return None


def _sentences(detail: Any, field: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _sentences(inner, _place(field, key))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from _sentences(inner, field if isinstance(inner, str) else _place(field, index))
    else:
        yield f"{field}: {detail}" if field else str(detail)


def _place(field: str, key: str | int) -> str:
    """Names a part of the body, as in `source.column` or `column of item 2 of consumes`."""
    if isinstance(key, int):
        return f"item {key + 1} of {field}" if field else f"item {key + 1}"
    if key == "non_field_errors":
        return field
    return f"{key} of {field}" if " " in field else f"{field}.{key}".lstrip(".")


def problem_of(request: HttpRequest, answer: dict[str, Any]) -> dict[str, Any]:
    """For a page. Each choice links to the same page, with that name in place of the refused one."""
    field, query = next(iter(answer.get("errors", ())), ""), request.GET.dict()
    choices = answer.get("choices", ()) if field in query else ()
    links = [choice | {"url": f"?{urlencode(query | {field: choice['value']})}"} for choice in choices]
    # The sentence that lists them is for those who get no links.
    detail = re.sub(r"(?s) (?:Did you mean|Give one of these:) .*", "", answer["detail"]) if links else answer["detail"]
    return {"detail": detail, "choices": links}


def refusal(request: HttpRequest, status: int, detail: str, choices: Sequence[dict[str, str]] = ()) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": detail}, status=status)
    context = {"title": HTTPStatus(status).phrase, "detail": detail, "choices": choices}
    return render(request, "review/error.html", context, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, 400, "The request is malformed, too large, or for a host name that is not this server's.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, 403, str(exception))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return refusal(request, 403, EXPIRED_FORM)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, 404, "There is nothing at this address, or it is outside your accounts.")


def server_error(request: HttpRequest) -> HttpResponse:
    unavailable = _unavailable(sys.exception())  # Django calls this while it handles the exception
    detail = unavailable or "Something went wrong in Headwater. The server's log has the cause."
    status, title, headers = (503, "Unavailable", RETRY) if unavailable else (500, "Server error", None)
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    # Without the request: the user is in the database, which may be what failed.
    page = render_to_string("review/error.html", {"title": title, "detail": detail})
    return HttpResponse(page, status=status, headers=headers)
