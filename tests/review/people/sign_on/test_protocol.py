"""The exchange with the provider, and each way in which it can go wrong."""

import logging
import selectors
import socket
import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import parse_qs, quote, urlsplit

import pytest
import requests
from django.contrib.sessions.models import Session
from django.core.exceptions import ImproperlyConfigured
from django.test import Client
from jwcrypto.jwk import JWK

from appliance import sign_on
from review.models import AuditEvent, User
from review.people.sign_on import provider as oidc

pytestmark = [pytest.mark.django_db, pytest.mark.one_database]

DISCOVERY, KEYS = "/.well-known/openid-configuration", "/.well-known/jwks.json"


def problem(response):
    return response.status_code, response.context["problem"]


def signed_in(client):
    return client.get("/api/v1/me/").status_code == 200


def test_the_answer_is_good_once_and_only_in_the_browser_that_asked(provider):
    client, other = Client(), Client()
    url = client.get("/sign-in/provider/", {"next": "/jobs/?q=a"}).url
    assert parse_qs(urlsplit(url).query)["code_challenge_method"] == ["S256"]
    back, before = provider.visit(url), client.session.session_key
    own_state = parse_qs(urlsplit(other.get("/sign-in/provider/").url).query)["state"]
    assert "another browser" in problem(other.get(back))[1]
    # With a state of its own it lacks the PKCE verifier.
    code = parse_qs(urlsplit(provider.visit(url)).query)["code"]
    assert "its code" in problem(other.get("/sign-in/callback/", {"code": code, "state": own_state}))[1]
    assert not signed_in(other)

    assert client.get(back).url == "/jobs/?q=a"
    assert signed_in(client) and client.session.session_key != before
    assert "expired" in problem(client.get(back))[1]


def test_it_does_not_lead_off_the_site(provider):
    for then in ("https://example.com/", "//example.com", "/\\example.com"):
        assert provider.sign_on(then=then).answer.url == "/"


@pytest.mark.parametrize(
    "spoilt",
    [
        {"nonce": "another"},
        {"aud": "another client"},
        {"iss": "https://example.com"},
        {"exp": 1},
        {"sub": ""},
        {"answers": {"/token/": {"id_token": None, "userinfo": {"sub": "1", "groups": ["admins"]}}}},
        {"answers": {"/token/": {"id_token": "eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0."}}},  # not signed
    ],
    ids=str,
)
def test_an_id_token_that_fails_a_check_is_refused(provider, spoilt):
    status, message = problem(provider.sign_on(**spoilt).answer)
    assert status == 400 and "ID token" in message and not User.objects.exists()
    assert AuditEvent.objects.get().comment == message


def test_the_signature_must_be_by_the_published_key(provider):
    [key] = requests.get(provider.url + KEYS).json()["keys"]
    other = key | {"n": JWK.generate(kty="RSA", size=2048)["n"]}
    assert "bad_signature" in problem(provider.sign_on(answers={KEYS: {"keys": [other]}}).answer)[1]


def test_groups_are_found_where_providers_put_them(provider, configure):
    def user_info(**claims):
        return provider.sign_on(groups=None, answers={"/userinfo/": {"groups": ["admins"], **claims}})

    assert signed_in(user_info()) and not signed_in(user_info(sub="someone else"))
    assert "too many groups" in problem(provider.sign_on(groups=None, _claim_names={"groups": "src1"}).answer)[1]
    configure(groups_claim="realm_access.roles")
    assert signed_in(provider.sign_on(groups=None, realm_access={"roles": ["admins"]}))
    configure(groups_claim="https://example.com/groups")
    assert signed_in(provider.sign_on(groups=None, **{"https://example.com/groups": ["admins"]}))


def test_a_public_client_and_one_that_posts_its_secret(provider, configure):
    only_post = {DISCOVERY: {"token_endpoint_auth_methods_supported": ["client_secret_post"]}}
    assert signed_in(provider.sign_on(answers=only_post))
    configure(client_id="public", client_secret="")
    assert signed_in(provider.sign_on())


def test_no_secret_is_stored_shown_or_logged(provider, settings, caplog):
    caplog.set_level(logging.DEBUG)
    quoting = {"/token/": {"error": provider.secret, "error_description": provider.secret}}
    pages = [provider.sign_on(answers=quoting).answer.text, provider.sign_on().get("/me/").text]
    sessions = [session.get_decoded() for session in Session.objects.all()]
    kept = str([pages, sessions, *AuditEvent.objects.values(), *User.objects.values(), settings.HEADWATER_OIDC])
    for secret in (provider.secret, quote(provider.secret, safe=""), "eyJhbGci"):
        assert secret not in kept + caplog.text


def test_each_fault_of_the_set_up_is_named(provider, configure):
    assert oidc.check() == f"{provider.url} answers, with 1 signing key."
    cancelled = Client().get("/sign-in/callback/", {"error": "access_denied", "error_description": "Call us"})
    assert "cancelled" in problem(cancelled)[1] and "Call us" not in cancelled.text
    in_clear = {DISCOVERY: {"token_endpoint": provider.url.replace("http:", "ftp:")}}
    assert "token_endpoint does not start with https" in problem(provider.sign_on(answers=in_clear).answer)[1]
    configure(scopes="groups")
    assert "HEADWATER_OIDC_SCOPES" in problem(provider.sign_on().answer)[1]
    configure(scopes="", client_secret="wrong")
    assert "HEADWATER_OIDC_CLIENT_SECRET" in problem(provider.sign_on().answer)[1]

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = "http://{}:{}".format(*closed.getsockname())
        for values, cause in [
            ({"issuer": down}, "at 127.0.0.1 cannot be reached. Try again"),
            ({"issuer": f"{provider.url}/"}, "final slash"),
            ({"issuer": f"{provider.url}/elsewhere"}, "Check HEADWATER_OIDC_ISSUER"),
            ({"issuer": provider.secure_url}, "For a private CA"),
            ({"proxy": down.replace("//", "//name:hush@")}, "through the proxy"),
            ({"ca_file": str(provider.folder / "missing.pem")}, "HEADWATER_OIDC_CA_FILE is not a file"),
        ]:
            configure(**values)
            status, message = problem(provider.sign_on().answer)
            assert status == 503 and cause in message and "hush" not in message
            with pytest.raises(oidc.Unavailable, match=cause):
                oidc.check()


def test_a_provider_that_never_answers_is_given_up(provider, configure, monkeypatch):
    monkeypatch.setattr(oidc, "SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        configure(issuer="http://{}:{}".format(*silent.getsockname()))
        assert "cannot be reached" in problem(provider.sign_on().answer)[1]


def test_a_private_ca_behind_a_proxy(provider, configure):
    tunnels = []

    class Tunnel(StreamRequestHandler):
        def handle(self):
            tunnels.append(self.rfile.readline().split()[:2])
            while self.rfile.readline().strip():
                pass
            with socket.create_connection(("127.0.0.1", port)) as far, selectors.DefaultSelector() as ends:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                ends.register(far, selectors.EVENT_READ, self.request)
                ends.register(self.request, selectors.EVENT_READ, far)
                while data := (end := ends.select()[0][0]).fileobj.recv(65536):
                    end.data.sendall(data)

    port = urlsplit(provider.secure_url).port
    with ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        configure(
            issuer=provider.secure_url, ca_file=provider.ca_file, proxy="http://{}:{}".format(*proxy.server_address)
        )
        client = provider.sign_on()
        proxy.shutdown()
    # Its description twice, the token, and the keys.
    assert signed_in(client) and tunnels == [[b"CONNECT", f"127.0.0.1:{port}".encode()]] * 4


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"client_id": " "}, "also needs HEADWATER_OIDC_CLIENT_ID"),
        ({"issuer": "http://login.example.com"}, "must start with https://"),
        ({"groups": "admins=admin"}, "in JSON"),
        ({"groups": '{"a": "viewer", "a ": "admin"}'}, "twice"),
        ({"groups": '{"a": "ingest"}'}, "one of the roles"),
        ({"groups": '{"a": {"role": "admin", "account": []}}'}, "the key 'account'"),
        ({"groups": '{"a": {"role": "admin", "accounts": [111111111111]}}'}, "in quotes"),
        ({"groups": '{"a": {"role": "viewer", "reads_code": "no"}}'}, "true or false"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(configure, values, cause):
    good = {"issuer": "https://login.example.com", "client_id": "headwater", "groups": '{" a ": " Admin"}'}
    configure(**good)
    assert sign_on.provider().grants["a"].role == "admin"
    with pytest.raises(ImproperlyConfigured, match=cause):
        configure(**values)
