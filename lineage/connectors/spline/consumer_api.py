"""A Spline server's consumer API, as of version 0.7."""

from __future__ import annotations

from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3
from django.conf import settings

from lineage import parsing
from lineage.analysis.report import Json
from lineage.ingest.events.observations import Unreadable

PAGE = 100
TIMEOUT = urllib3.Timeout(connect=5, read=60)
RETRIES = urllib3.Retry(
    2,
    redirect=False,
    status_forcelist=(429, 502, 503, 504),
    backoff_factor=0.3,
    raise_on_status=False,
    respect_retry_after_header=False,
)


class Down(Exception):
    """The server gives nothing. No message repeats its answer."""


class Consumer:
    def __init__(self, url: str) -> None:
        self._url, parts = url, urlsplit(url)
        proxy = None if proxy_bypass(parts.netloc) else getproxies().get(parts.scheme)
        self._pool = urllib3.ProxyManager(proxy) if proxy else urllib3.PoolManager()
        # The token goes to the one server that it is for, whatever address a pull names.
        ours = urlsplit(settings.HEADWATER_SPLINE_URL.lower())[:2] == parts[:2] and settings.HEADWATER_SPLINE_TOKEN
        self._headers = {"Accept": "application/json"} | ({"Authorization": f"Bearer {ours}"} if ours else {})

    def find_root(self) -> None:
        """The address may be the gateway's, with the API under /consumer."""
        for url in dict.fromkeys(
            (self._url, self._url.removesuffix("/producer").removesuffix("/consumer") + "/consumer")
        ):
            self._url = url
            try:
                self.events(1, pageSize=1)
            except Unreadable as refusal:
                cause = refusal
            else:
                return
        raise Down(f"{self._url} does not answer as Spline's consumer API does. {cause}")

    def events(self, page: int, **filters: Any) -> tuple[list[Json], int]:
        """One page, oldest first, and the number on all pages."""
        query = {"pageNum": page, "pageSize": PAGE, "sortField": "timestamp", "sortOrder": "asc"} | filters
        answer = self._get("execution-events", **query)
        items, total = answer.get("items"), answer.get("totalCount")
        if not isinstance(items, list) or not isinstance(total, int) or not all(isinstance(i, dict) for i in items):
            raise Unreadable("Its list of events has no `items` or no `totalCount`.")
        return items, total

    def plan(self, key: str) -> Json:
        return self._get("lineage-detailed", execId=key)

    def operation(self, key: str) -> Json:
        return self._get(f"operations/{quote(key, safe=':')}")

    def attribute(self, key: str) -> Json:
        return self._get("attribute-lineage-and-impact", attributeId=key)

    def _get(self, route: str, **query: Any) -> Json:
        limit, fields = (
            settings.HEADWATER_EVENT_MEGABYTES * 2**20,
            {k: str(v) for k, v in query.items() if v is not None},
        )
        try:
            response = self._pool.request(
                "GET",
                f"{self._url}/{route}",
                fields=fields,
                headers=self._headers,
                timeout=TIMEOUT,
                retries=RETRIES,
                redirect=False,
                preload_content=False,
            )
            body = response.read(limit + 1)
        except urllib3.exceptions.HTTPError as error:
            raise Down(f"{self._url} cannot be reached: {_cause(error)}.") from None
        if len(body) > limit:
            response.close()
            raise Unreadable(f"An answer is over the limit of {limit >> 20} MB (HEADWATER_EVENT_MEGABYTES).")
        if response.status in (401, 403):
            raise Down(f"{self._url} answered {response.status}. Set HEADWATER_SPLINE_URL and HEADWATER_SPLINE_TOKEN.")
        if response.status in RETRIES.status_forcelist:
            raise Down(f"{self._url} answered {response.status}.")
        if response.status != 200:
            raise Unreadable(f"The server answered {response.status}.")
        try:
            answer = parsing.parse(body.decode("utf-8-sig"), limit >> 20)
        except parsing.TooManyValues as refusal:
            raise Unreadable(str(refusal)) from None
        except (UnicodeDecodeError, parsing.BadJson):
            answer = None
        if not isinstance(answer, dict):
            raise Unreadable("The server's answer is not a JSON object.")
        return answer


def _cause(error: Exception) -> str:
    reason = getattr(error, "reason", None) or error
    if isinstance(reason, urllib3.exceptions.SSLError):
        return "its certificate is not trusted, or it does not speak TLS"
    if isinstance(reason, urllib3.exceptions.NameResolutionError):
        return "its name is not known"
    if isinstance(reason, urllib3.exceptions.NewConnectionError):
        return "it takes no connection"
    return "it timed out" if isinstance(reason, urllib3.exceptions.TimeoutError) else "the connection broke"
