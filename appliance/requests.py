"""Middleware that gives each HTTP request an id, logs it and counts it in the metrics."""

from __future__ import annotations

import logging
import re
import secrets
import time
from http import HTTPMethod

from django.http import HttpRequest, HttpResponseBase

from appliance.logs.formatter import request_id
from appliance.metrics import counters
from review.models import User
from review.web.middleware import Handler

logger = logging.getLogger(__name__)

HEADER = "X-Request-ID"
QUIET = {"healthz", "readyz", "metrics", "static"}
"""Routes that are logged only when they fail."""
_ID = re.compile(r"[0-9a-fA-F-]{16,36}")  # nginx's, or a UUID. Any other text would be the sender's own in our log


def observe(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        given, started = request.headers.get(HEADER, ""), time.monotonic()
        outer = request_id.set(given if _ID.fullmatch(given) else secrets.token_hex(16))
        try:
            response = get_response(request)
            response[HEADER] = request_id.get()
            _note(request, response.status_code, time.monotonic() - started)
            return response
        finally:
            request_id.reset(outer)

    return middleware


def _note(request: HttpRequest, status: int, seconds: float) -> None:
    """Logs the route's name instead of the URL, which may hold users' text."""
    match = request.resolver_match
    route = match.view_name if match else "static" if request.path.startswith("/static/") else "none"
    method = request.method if request.method in HTTPMethod.__members__ else "other"
    counters.count(route, str(method), status, seconds)
    if route not in QUIET or status >= 400:
        fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000), **_user(request)}
        level = logging.ERROR if status >= 500 else logging.INFO
        logger.log(level, "%s %s %d", method, route, status, extra={"fields": fields})


def _user(request: HttpRequest) -> dict[str, int]:
    """Returns the user's id only if it is already loaded, because the database may be what failed."""
    known = (vars(request).get(name) for name in ("user", "_cached_user"))
    return next(({"user_id": user.pk} for user in known if type(user) is User), {})
