"""The HTTP client, against servers and a proxy on loopback."""

import os
import ssl
import subprocess
import sys
import threading
from base64 import b64encode
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from lineage.http import Client, Failure, RequestFailed, parse_url

TOKEN = "s3cret"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(b"0123456789")
            while self.path == "/endless":
                self.wfile.write(b".")

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(monkeypatch, request):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)

    def start(*statuses, tls=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.requests, server.statuses = [], list(statuses)
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        request.addfinalizer(server.server_close)
        request.addfinalizer(server.shutdown)
        return server

    return start


def client(server, **options):
    return Client(**{"url": server.url, "token": TOKEN, "seconds": 30, "max_bytes": 10} | options)


def failure(client, path="/"):
    with pytest.raises(RequestFailed) as raised:
        client.request("GET", path)
    assert TOKEN not in f"{raised.value} {client}"
    return raised.value.failure


def test_a_redirect_is_returned_and_not_followed(serve):
    server = serve(307)
    assert client(server).get("/", retries=2).status == 307
    assert [(path, headers["Authorization"]) for path, headers in server.requests] == [("/", f"Bearer {TOKEN}")]


def test_a_response_is_bounded_in_size_and_time(serve):
    server = serve()
    assert client(server).request("GET", "/").body == b"0123456789"
    assert failure(client(server, max_bytes=9)) is Failure.TOO_LARGE
    assert failure(client(server, seconds=0.2, max_bytes=2**40), "/endless") is Failure.TIMEOUT
    assert client(server, max_bytes=0).request("GET", "/endless").status == 200


def test_a_busy_server_is_asked_again_only_as_often_as_is_allowed(serve):
    assert client(serve(503, 429)).get("/", retries=2).status == 200
    assert client(serve(503, 429)).get("/", retries=1).status == 429


def test_a_token_that_no_header_can_carry_is_neither_sent_nor_shown(serve):
    server = serve()
    assert failure(client(server, token=f"{TOKEN}\nmore")) is Failure.TOKEN and not server.requests


def test_the_proxy_is_used_only_on_request(serve, monkeypatch):
    server, proxy = serve(), serve()
    monkeypatch.setenv("HTTP_PROXY", proxy.url.replace("http://", "me:p%40ss@"))
    client(server).request("GET", "/direct")
    client(server, use_proxy=True).request("GET", "/proxied")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    client(server, use_proxy=True).request("GET", "/exempt")
    assert [path for path, _ in server.requests] == ["/direct", "/exempt"]
    [(path, headers)] = proxy.requests
    assert (path, headers["Proxy-Authorization"]) == (
        f"{server.url}/proxied",
        f"Basic {b64encode(b'me:p@ss').decode()}",
    )


def test_a_malformed_proxy_is_not_quoted(serve, monkeypatch):
    server = serve()
    monkeypatch.setenv("HTTP_PROXY", f"http://me:{TOKEN}@127.0.0.1:port")
    assert failure(client(server, use_proxy=True)) is Failure.ADDRESS


def test_a_private_authority_is_trusted_only_through_the_system_store(serve, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    server = serve(tls=tls)
    assert failure(client(server)) is Failure.TLS
    with authority.cert_pem.tempfile() as file:
        monkeypatch.setenv("SSL_CERT_FILE", file)
        assert client(server).request("GET", "/").status == 200


@pytest.mark.parametrize("text", ["host", "ftp://host", "http://", "http://host:0", "http://host:x", "http://host/a b"])
def test_what_is_not_an_http_address(text):
    assert parse_url(text) is None


def test_it_needs_no_django():
    code = "import sys, lineage.http; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
