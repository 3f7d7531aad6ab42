"""Throttling, and the settings of a deployment."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from django.test import Client

from review.models import AuditEvent, User
from review.people import throttle
from review.people.credentials import token_for
from tests.review.users import PASSWORD, bearer, person

pytestmark = pytest.mark.django_db


def attempt(name, password, forwarded="", peer="127.0.0.1"):
    client = Client(REMOTE_ADDR=peer, headers={"X-Forwarded-For": forwarded})
    return client.post("/sign-in/", {"username": name, "password": password})


@pytest.fixture
def three_for_an_address(monkeypatch):
    monkeypatch.setattr(throttle, "MAX_FAILURES_OF_ADDRESS", 3)
    person("viewer")


@pytest.mark.usefixtures("three_for_an_address")
@pytest.mark.parametrize("proxy", ["127.0.0.1", ""], ids=["loopback", "a Unix socket"])
def test_behind_a_proxy_each_client_is_throttled_alone(proxy):
    for number in range(3):
        assert attempt(f"name{number}", "wrong", f"10.9.9.{number}, 10.0.0.1", proxy).status_code == 200
    refused = attempt("viewer", PASSWORD, "10.0.0.1", proxy)
    assert (refused.status_code, refused["Retry-After"]) == (429, "900")
    assert AuditEvent.objects.get(action="sign_in.throttled").subject == "10.0.0.1"
    assert attempt("viewer", PASSWORD, "10.0.0.2", proxy).status_code == 302
    assert attempt("", token_for("viewer", "viewer"), "10.0.0.1", proxy).status_code == 302


@pytest.mark.usefixtures("three_for_an_address")
def test_a_direct_client_is_not_believed_about_its_address():
    statuses = [attempt("nobody", "wrong", f"10.9.9.{number}", "10.0.0.1").status_code for number in range(4)]
    assert statuses == [200, 200, 200, 429]


@pytest.mark.usefixtures("three_for_an_address")
def test_a_proxy_that_tells_no_address_does_not_lock_everyone_out():
    for _ in range(4):
        attempt("nobody", "wrong")
    assert attempt("viewer", PASSWORD).status_code == 302


def test_guesses_count_while_they_are_being_checked():
    user, passed = person("viewer"), []

    def guess(more):
        passed.append(throttle.check_attempt(user, "", lambda: not more or guess(more - 1) or True))

    guess(throttle.MAX_FAILURES + 4)
    assert passed.count(True) == throttle.MAX_FAILURES


def test_the_form_that_changes_a_password_is_no_way_to_guess_it():
    api = bearer(token_for(person("viewer").username, "viewer"))
    for guess in ["wrong"] * throttle.MAX_FAILURES + [PASSWORD]:
        assert api.post("/api/v1/me/", {"old_password": guess, "password": "another long phrase"}).status_code == 400
    assert User.objects.get().check_password(PASSWORD)


def test_a_narrow_token_cannot_revoke_a_wider_one():
    wide, narrow = bearer(token_for("operator", "admin")), bearer(token_for("operator", "viewer"))
    first = wide.get("/api/v1/tokens/").json()["results"][0]
    assert (first["role"], narrow.delete(f"/api/v1/tokens/{first['id']}/").status_code) == ("admin", 404)


@pytest.mark.one_database
@pytest.mark.slow
def test_djangos_checks_for_a_deployment_are_clean(tmp_path):
    settings = {"HEADWATER_HOME": str(tmp_path), "HEADWATER_PUBLIC_URL": "https://lineage.example.com"}
    settings["DJANGO_ALLOW_ASYNC_UNSAFE"] = ""  # an earlier test's browser may have set it
    done = subprocess.run(
        [sys.executable, Path(__file__).parents[4] / "manage.py", "check", "--deploy", "--fail-level", "INFO"],
        env=os.environ | settings | {"DJANGO_SETTINGS_MODULE": "appliance.settings"},
        capture_output=True,
        text=True,
    )
    assert "no issues (0 silenced)" in done.stdout, done.stderr
