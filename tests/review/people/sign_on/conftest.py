import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
import trustme
from django.test import Client

from appliance import sign_on
from tests.review.users import BANK, SHOP

GROUPS = {
    "admins": "admin",
    "bank stewards": {"role": "steward", "accounts": [BANK]},
    "shop stewards": {"role": "steward", "accounts": [SHOP]},
    "everyone": "viewer",
    "auditors": {"role": "viewer", "reads_code": True},
}


class Provider:
    secret = "a secret: with +, % and /"
    site = "http://testserver"

    def __init__(self, folder):
        self.folder, self.ca_file = folder, str(folder / "ca.pem")
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_file)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        self.process = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("provider.py"), folder],
            env={name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        print(self.secret, file=self.process.stdin, flush=True)
        plain, secure = self.process.stdout.readline().split()
        self.url, self.secure_url = f"http://127.0.0.1:{plain}", f"https://127.0.0.1:{secure}"

    def says(self, answers=None, **claims):
        claims = {"preferred_username": "employee", "groups": ["everyone"]} | claims
        (self.folder / "says.json").write_text(json.dumps({"claims": claims, **(answers or {})}))

    def visit(self, url):
        """Does what a browser does at the provider, and gives the path at which it comes back."""
        with requests.Session() as browser:
            browser.trust_env, browser.verify = False, self.ca_file
            while not url.startswith(self.site):
                method = "POST" if urlsplit(url).path == "/login/" else "GET"
                url = browser.request(method, url, allow_redirects=False).next.url
        return url.removeprefix(self.site)

    def sign_on(self, client=None, then="", answers=None, **claims):
        """The client, with Headwater's last answer as `answer`."""
        self.says(answers, **claims)
        client = client or Client()
        client.answer = client.get("/sign-in/provider/", {"next": then})
        if client.answer.status_code == 302:
            client.answer = client.get(self.visit(client.answer.url))
        return client


@pytest.fixture(scope="session")
def running_provider(tmp_path_factory):
    provider = Provider(tmp_path_factory.mktemp("provider"))
    yield provider
    provider.process.communicate(timeout=30)


@pytest.fixture
def configure(monkeypatch, settings):
    """Sets HEADWATER_OIDC_* variables, and reads them as the appliance does."""

    def configure(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"HEADWATER_OIDC_{name.upper()}", value)
        settings.HEADWATER_OIDC = sign_on.provider()

    return configure


@pytest.fixture
def provider(running_provider, configure):
    provider = running_provider
    provider.says()
    configure(issuer=provider.url, client_id="headwater", client_secret=provider.secret, groups=json.dumps(GROUPS))
    return provider
