"""A Headwater server, as a CI job reaches it."""

from __future__ import annotations

import gzip
import json
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from appliance.commands import Refusal
from lineage.analysis.report import Json

TIMEOUT_SECONDS = 180


class _StayPut(HTTPRedirectHandler):
    """urllib would take the token along to wherever a redirect points."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class Server:
    def __init__(self, url: str, token: str) -> None:
        self._url, self._token = url.strip().rstrip("/"), token.strip()
        try:
            parts = urlsplit(self._url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
        except ValueError:
            usable = False
        if not usable:
            raise Refusal("--server must be Headwater's address, such as https://headwater.example.")
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise Refusal("Set HEADWATER_TOKEN to a viewer's token, from `headwater token NAME --role viewer`.")

    def get(self, route: str, **query: str | None) -> Json:
        return self._ask(f"{route}?{urlencode({key: value for key, value in query.items() if value})}", None)

    def post(self, route: str, body: Json) -> Json:
        return self._ask(route, gzip.compress(json.dumps(body).encode(), compresslevel=1))

    def _ask(self, route: str, body: bytes | None) -> Json:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        headers |= {"Content-Encoding": "gzip"} if body else {}
        try:
            request = Request(f"{self._url}/api/v1/{route}", body, headers)
            with build_opener(_StayPut).open(request, timeout=TIMEOUT_SECONDS) as response:
                answer = _object(response.read())
        except HTTPError as error:
            moved = f"It redirects to {error.headers['Location']}." if "Location" in error.headers else error.reason
            raise Refusal(f"{self._url} answered {error.code}: {_object(error.read()).get('detail', moved)}") from None
        except (OSError, HTTPException, ValueError) as error:
            raise Refusal(f"{self._url} cannot be reached: {getattr(error, 'reason', error)}") from None
        if not answer:
            raise Refusal(f"{self._url} does not answer as Headwater does.")
        return answer


def _object(body: bytes) -> Json:
    try:
        document = json.loads(body)
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}
