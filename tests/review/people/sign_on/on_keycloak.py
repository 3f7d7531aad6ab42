"""Single sign-on against Keycloak over TLS, in Chromium. It takes minutes: `make sign-on-keycloak`."""

import json
import os
import subprocess
import tarfile
from pathlib import Path

import pytest
import requests
import trustme
from playwright.sync_api import expect

from review.models import User
from review.people.sign_on import provider
from tests.review.users import BANK, PASSWORD
from tests.services import free_port, last_lines, wait_until

pytestmark = pytest.mark.django_db(transaction=True)

VERSION = "26.7.3"
ARCHIVE = Path(__file__).parents[4] / f".services/keycloak/keycloak-quarkus-dist-{VERSION}.tar.gz"
SECRET = "a secret: with +, % and /"


def realm(site):
    def user(name, *groups):
        details = {"firstName": name, "lastName": name, "email": f"{name}@example.com", "enabled": True}
        return {"username": name, "groups": groups, "credentials": [{"type": "password", "value": PASSWORD}], **details}

    mapper = {"name": "groups", "protocol": "openid-connect", "protocolMapper": "oidc-group-membership-mapper"}
    client = {
        "clientId": "headwater",
        "secret": SECRET,
        "redirectUris": [f"{site}/sign-in/callback/"],
        "attributes": {"pkce.code.challenge.method": "S256"},
        "protocolMappers": [mapper | {"config": {"claim.name": "groups", "id.token.claim": "true"}}],
    }
    users = [user("steward", "bank stewards"), user("outsider")]
    return {
        "realm": "bank",
        "enabled": True,
        "groups": [{"name": "bank stewards"}],
        "users": users,
        "clients": [client],
    }


@pytest.fixture
def keycloak(tmp_path, live_server):
    if not ARCHIVE.exists():
        artifact = f"-Dartifact=org.keycloak:keycloak-quarkus-dist:{VERSION}:tar.gz"
        subprocess.run(["mvn", "-qB", "dependency:copy", artifact, f"-DoutputDirectory={ARCHIVE.parent}"], check=True)
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    home, log, port, authority = tmp_path / f"keycloak-{VERSION}", tmp_path / "log", free_port(), trustme.CA()
    (home / "data/import").mkdir(parents=True)
    (home / "data/import/bank-realm.json").write_text(json.dumps(realm(live_server.url)))
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    certificate.private_key_pem.write_to_path(tmp_path / "key.pem")
    options = ["--http-host=127.0.0.1", f"--http-port={free_port()}", f"--https-port={port}"]
    options += [f"--https-certificate-file={tmp_path}/cert.pem", f"--https-certificate-key-file={tmp_path}/key.pem"]
    with log.open("w") as output:
        server = subprocess.Popen(
            [home / "bin/kc.sh", "start-dev", "--import-realm", *options],
            env=os.environ | {"JAVA_OPTS_APPEND": "-XX:TieredStopAtLevel=1"},
            stdout=output,
            stderr=output,
        )
    issuer = f"https://127.0.0.1:{port}/realms/bank"
    try:
        wait_until(lambda: "Listening on" in log.read_text() or server.poll() is not None, 900)
        assert "Listening on" in log.read_text(), last_lines(log.read_text())
        assert wait_until(lambda: requests.get(issuer, verify=tmp_path / "ca.pem").ok, 600)
        yield issuer
    finally:
        server.terminate()
        server.wait(120)


def test_keycloaks_groups_decide_who_gets_in(keycloak, tmp_path, configure, page, live_server, monkeypatch):
    monkeypatch.setattr(provider, "SECONDS", 60)  # a JVM that has just started is slow
    groups = json.dumps({"bank stewards": {"role": "steward", "accounts": [BANK]}})
    configure(issuer=keycloak, client_id="headwater", client_secret=SECRET, groups=groups, ca_file=f"{tmp_path}/ca.pem")
    assert "signing key" in provider.check()
    page.set_default_timeout(120_000)
    page.context.new_cdp_session(page).send("Security.setIgnoreCertificateErrors", {"ignore": True})

    def sign_on(name):
        page.context.clear_cookies()
        page.goto(f"{live_server.url}/me/")
        page.get_by_role("link", name="Use single sign-on").click()
        page.locator("#username").fill(name)
        page.locator("#password").fill(PASSWORD)
        page.locator("#kc-login").click()
        page.wait_for_url(f"{live_server.url}/**")

    sign_on("steward")
    expect(page.locator(".facts")).to_contain_text(BANK)
    sign_on("outsider")
    expect(page.get_by_role("alert")).to_contain_text("None of your groups")
    assert "403" in page.problems.pop()
    assert list(User.objects.values_list("username", "role", "issuer")) == [("steward", "steward", keycloak)]
