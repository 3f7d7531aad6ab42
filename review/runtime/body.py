"""The body of a producer's request: JSON that may be gzipped, and chunked with no length."""

from __future__ import annotations

import gzip
import io
import json
import zlib
from collections.abc import Iterable
from functools import partial
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from rest_framework.exceptions import APIException, ParseError

from lineage.models import Event
from lineage.runtime import inbox
from lineage.runtime.observations import Unreadable
from lineage.runtime.secrets import TOO_DEEP
from review.roles import Permission
from review.web.api import Api

DISCARDED_MEGABYTES = 256


class TooLarge(APIException):
    status_code = 413


class Unsupported(APIException):
    status_code = 415


class Intake(Api):
    """A route for producers."""

    to_read = to_write = Permission.INGEST

    def document(self) -> Any:
        """Whatever the Content-Type, since each producer has its own."""
        try:
            return json.loads(_content(self.request._request))
        except json.JSONDecodeError as error:
            raise ParseError(
                f"The body is not JSON: {error.msg}, at line {error.lineno}, column {error.colno}."
            ) from None
        except UnicodeDecodeError:
            raise ParseError("The body is not UTF-8 text. If it is gzipped, send Content-Encoding: gzip.") from None
        except ValueError:
            raise ParseError("The JSON holds a number with too many digits.") from None
        except RecursionError:
            raise ParseError(TOO_DEEP) from None

    def accept(self, kind: str, documents: Iterable[Any]) -> list[Event]:
        return inbox.accept(kind, documents, self.user.username, self.user.scope)

    def handle_exception(self, exc: Exception) -> Any:
        response: Any = super().handle_exception(ParseError(str(exc)) if isinstance(exc, Unreadable) else exc)
        if isinstance(exc, TooLarge):
            response._resource_closers.append(partial(_discard, self.request._request))
        return response


def _stream(request: HttpRequest) -> Any:
    """Django takes a body without a length for an empty one. The server's own stream ends where the chunks do."""
    chunked = not request.headers.get("Content-Length") and request.META.get("wsgi.input_terminated")
    return request.META["wsgi.input"] if chunked else request


def _discard(request: HttpRequest) -> None:
    """After the refusal has gone out. A client that is still sending would else see only a broken connection."""
    for _ in range(DISCARDED_MEGABYTES):
        if not _stream(request).read(2**20):
            return


def _content(request: HttpRequest) -> bytes:
    limit = settings.HEADWATER_EVENT_MEGABYTES * 2**20
    over = f"over the limit of {settings.HEADWATER_EVENT_MEGABYTES} MB (HEADWATER_EVENT_MEGABYTES)."
    encoding = request.headers.get("Content-Encoding", "").strip().lower()
    if encoding not in ("", "identity", "gzip", "x-gzip"):
        raise Unsupported("The only Content-Encoding that is read is gzip.")
    length = request.headers.get("Content-Length", "")
    if length.isdecimal() and int(length[:20]) > limit:
        raise TooLarge(f"The body is {over}")
    try:
        content: bytes = _stream(request).read(limit + 1)
    except OSError:
        raise ParseError("The body broke off, or its chunks are malformed.") from None
    if len(content) > limit:
        raise TooLarge(f"The body is {over}")
    if not content:
        raise ParseError("The body is empty.")
    if "gzip" in encoding:
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limit + 1)
        except (OSError, EOFError, zlib.error):
            raise ParseError("The body is not whole gzip data, though Content-Encoding says so.") from None
        if len(content) > limit:
            raise TooLarge(f"Once inflated, the body is {over}")
    return content
