"""The HTTP client for the model, export receivers, webhooks, Spline and `headwater check`. It needs no Django.

It follows no redirect, so a token or a body reaches only the server that it is meant for. It checks certificates
against the system's store, which SSL_CERT_FILE can change. Its errors never quote a token, a proxy or a response.
"""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3 import exceptions

BUSY_STATUSES = (429, 502, 503, 504)
RETRY_SECONDS = 0.3


class Failure(StrEnum):
    """Why a request failed. Each value can follow "The server cannot be reached: "."""

    TOKEN = "its token holds a character that a header cannot carry"
    ADDRESS = "its address, or that of the proxy, is malformed"
    PROXY = "the proxy did not connect to it"
    DNS = "its host name was not found"
    CONNECT = "it takes no connection"
    TLS = "its certificate is not trusted, or it does not use TLS"
    TIMEOUT = "it did not answer in time"
    BROKEN = "the connection broke"
    TOO_LARGE = "its response is too large"


_FAILURES = (  # a subclass comes before its base
    (ValueError, Failure.ADDRESS),
    (exceptions.ProxyError, Failure.PROXY),
    (exceptions.NameResolutionError, Failure.DNS),
    (exceptions.SSLError, Failure.TLS),
    (exceptions.ReadTimeoutError, Failure.TIMEOUT),
    (exceptions.ProtocolError, Failure.BROKEN),
    (exceptions.DecodeError, Failure.BROKEN),
)


class RequestFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes


@dataclass
class Client:
    """Sends JSON requests to the server at `url`, and returns the response whatever its status."""

    url: str
    token: str = field(repr=False)
    seconds: float
    """The time limit for a response, body included."""
    max_bytes: int
    """The size limit for a response's body. With 0 the body is not read."""
    connect_seconds: float = 5
    use_proxy: bool = False
    """Whether HTTPS_PROXY, HTTP_PROXY and NO_PROXY apply."""

    def request(
        self,
        method: str,
        path: str = "",
        body: bytes | None = None,
        *,
        gzipped: bool = False,
        headers: Mapping[str, str] | None = None,
    ) -> Response:
        """Raises `RequestFailed`. `path` is appended to the client's URL."""
        headers = {"Accept": "application/json", "Content-Type": "application/json", **(headers or {})}
        if gzipped:
            headers["Content-Encoding"] = "gzip"
        if token := self.token.strip():
            if not is_valid_token(token):  # the library's own error would quote it
                raise RequestFailed(Failure.TOKEN)
            headers["Authorization"] = f"Bearer {token}"
        deadline = time.monotonic() + self.seconds
        try:
            with self._pool.urlopen(
                method,
                self.url + path,
                body=body,
                headers=headers,
                timeout=urllib3.Timeout(connect=self.connect_seconds, read=self.seconds),
                redirect=False,
                retries=False,
                preload_content=False,
            ) as response:
                return Response(response.status, response.headers, self._read(response, deadline))
        except (exceptions.HTTPError, OSError, ValueError) as error:
            failure = next((failure for kind, failure in _FAILURES if isinstance(error, kind)), Failure.CONNECT)
            raise RequestFailed(failure) from None

    def get(self, path: str, *, retries: int) -> Response:
        """Repeats the request at short intervals while it fails or the server is busy."""
        for _ in range(retries):
            with suppress(RequestFailed):
                if (response := self.request("GET", path)).status not in BUSY_STATUSES:
                    return response
            time.sleep(RETRY_SECONDS)
        return self.request("GET", path)

    def _read(self, response: urllib3.BaseHTTPResponse, deadline: float) -> bytes:
        body = bytearray()
        while self.max_bytes and (part := response.read1(2**16)):
            body += part
            if time.monotonic() > deadline:
                raise RequestFailed(Failure.TIMEOUT)
            if len(body) > self.max_bytes:
                raise RequestFailed(Failure.TOO_LARGE)
        return bytes(body)

    @cached_property
    def _pool(self) -> urllib3.PoolManager:
        server = urllib3.util.parse_url(self.url)
        address = self.use_proxy and not proxy_bypass(server.netloc or "") and getproxies().get(server.scheme or "")
        if not address:
            return urllib3.PoolManager()
        proxy = urllib3.util.parse_url(address if "://" in address else f"http://{address}")
        login = urllib3.make_headers(proxy_basic_auth=proxy.auth and unquote(proxy.auth))
        return urllib3.ProxyManager(proxy._replace(auth=None).url, proxy_headers=login)


def is_valid_token(token: str) -> bool:
    return bool(token) and token.isascii() and token.isprintable()


def parse_url(url: str) -> urllib3.util.Url | None:
    """Returns the parts of an http or https address as the client will read them, or None for any other text."""
    try:
        parts = urllib3.util.parse_url(url)
    except ValueError:
        return None
    return parts if parts.scheme in ("http", "https") and parts.host and parts.port != 0 and " " not in url else None
