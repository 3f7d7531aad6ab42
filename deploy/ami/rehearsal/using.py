"""What an operator and a browser do to the appliance."""

import http.client
import json
import re
import ssl
import subprocess
import time
from contextlib import suppress
from http.cookies import SimpleCookie
from urllib.parse import urlencode

PATIENCE = 300


def shell(command, *, status=0, user=None):
    """What it prints, on both streams."""
    done = subprocess.run(command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, user=user)
    assert done.returncode == status, f"{command}: status {done.returncode}\n{done.stdout}"
    return done.stdout.strip()


def eventually(what, condition):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(OSError):
            if result := condition():
                return result
        time.sleep(1)
    raise AssertionError(f"Not within {PATIENCE} s: {what}")


class Browser:
    """Speaks to nginx over TLS, and trusts only the certificates that it is given."""

    def __init__(self, trusted, host="localhost"):
        self.host, self.cookies, self.tls = host, SimpleCookie(), ssl.create_default_context(cadata=trusted)

    def request(self, method, path, body=None, **headers):
        """A body that is an iterator goes in chunks."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers["X-Forwarded-For"] = "192.0.2.1"  # which nginx must not pass on
        headers["Cookie"] = "; ".join(f"{name}={cookie.value}" for name, cookie in self.cookies.items())
        connection = http.client.HTTPSConnection(self.host, context=self.tls, timeout=180)
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies.load(cookie)
        return response

    def submit(self, path, **fields):
        proof = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', self.request("GET", path).text)[1]
        body, kind = urlencode(fields | {"csrfmiddlewaretoken": proof}), "application/x-www-form-urlencoded"
        return self.request("POST", path, body, Content_Type=kind, Origin=f"https://{self.host}")

    def api(self, path, body=None):
        """As the pages call it: with the session."""
        response = self.request(
            "GET" if body is None else "POST",
            path,
            body and json.dumps(body),
            Content_Type="application/json",
            Origin=f"https://{self.host}",
            X_CSRFToken=self.cookies["csrftoken"].value,
        )
        assert response.status < 300, (path, response.status, response.text)
        return json.loads(response.text)

    def results(self, path):
        found = []
        while path:
            page = self.api(path.removeprefix(f"https://{self.host}"))
            found, path = found + page["results"], page["next"]
        return found

    def await_ready(self):
        eventually("the database and the graph", lambda: '"status": "ok"' in self.request("GET", "/readyz").text)
        return self
