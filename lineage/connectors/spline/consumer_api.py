"""Calls a Spline server's consumer API, as of version 0.7."""

from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from django.conf import settings

from lineage import bounded_json, http
from lineage.analysis.report import Json
from lineage.ingest.events.observations import InvalidEvent

PAGE = 100
TIMEOUT_SECONDS = 60


class ServerUnavailable(Exception):
    """The server cannot be used at present. No message quotes its response."""


class ConsumerApi:
    def __init__(self, url: str) -> None:
        self._megabytes = settings.HEADWATER_EVENT_MEGABYTES
        # The token goes only to the server that it is configured for, whatever address a pull names.
        configured = urlsplit(settings.HEADWATER_SPLINE_URL.lower())[:2] == urlsplit(url)[:2]
        token = settings.HEADWATER_SPLINE_TOKEN if configured else ""
        self._client = http.Client(url, token, TIMEOUT_SECONDS, self._megabytes * 2**20, use_proxy=True)

    def find_root(self) -> None:
        """The address may be the gateway's, with the API under /consumer."""
        gateway = self._client.url.removesuffix("/producer").removesuffix("/consumer")
        for url in dict.fromkeys((self._client.url, f"{gateway}/consumer")):
            self._client.url = url
            try:
                self.events(1, pageSize=1)
            except InvalidEvent as refusal:
                cause = refusal
            else:
                return
        raise ServerUnavailable(f"{self._client.url} does not answer as Spline's consumer API does. {cause}")

    def events(self, page: int, **filters: Any) -> tuple[list[Json], int]:
        """Returns one page of events, oldest first, and the total number of events."""
        query = {"pageNum": page, "pageSize": PAGE, "sortField": "timestamp", "sortOrder": "asc"} | filters
        answer = self._get("execution-events", **query)
        items, total = answer.get("items"), answer.get("totalCount")
        if not isinstance(items, list) or not isinstance(total, int) or not all(isinstance(i, dict) for i in items):
            raise InvalidEvent("Its list of events has no `items` or no `totalCount`.")
        return items, total

    def plan(self, key: str) -> Json:
        return self._get("lineage-detailed", execId=key)

    def operation(self, key: str) -> Json:
        return self._get(f"operations/{quote(key, safe=':')}")

    def attribute(self, key: str) -> Json:
        return self._get("attribute-lineage-and-impact", attributeId=key)

    def _get(self, route: str, **query: Any) -> Json:
        encoded = urlencode({name: value for name, value in query.items() if value is not None})
        try:
            response = self._client.get(f"/{route}?{encoded}".removesuffix("?"), retries=2)
        except http.RequestFailed as error:
            if error.failure is http.Failure.TOO_LARGE:
                limit = f"{self._megabytes} MB (HEADWATER_EVENT_MEGABYTES)"
                raise InvalidEvent(f"An answer is over the limit of {limit}.") from None
            raise ServerUnavailable(f"{self._client.url} cannot be reached: {error}.") from None
        if response.status in (401, 403):
            raise ServerUnavailable(
                f"{self._client.url} answered {response.status}. Set HEADWATER_SPLINE_URL and HEADWATER_SPLINE_TOKEN."
            )
        if response.status in http.BUSY_STATUSES:
            raise ServerUnavailable(f"{self._client.url} answered {response.status}.")
        if response.status != 200:
            raise InvalidEvent(f"The server answered {response.status}.")
        try:
            answer = bounded_json.parse(response.body.decode("utf-8-sig"), self._megabytes)
        except bounded_json.TooManyValues as refusal:
            raise InvalidEvent(str(refusal)) from None
        except (UnicodeDecodeError, bounded_json.BadJson):
            answer = None
        if not isinstance(answer, dict):
            raise InvalidEvent("The server's answer is not a JSON object.")
        return answer
