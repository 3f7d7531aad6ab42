"""The first-run page, and its one-time token."""

import os
import time

import pytest
from django.test import Client

from appliance.cli import main
from review.models import AuditEvent, User
from review.setup import token
from tests.review.users import PASSWORD, person

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def home(settings, tmp_path):
    settings.HEADWATER_HOME = tmp_path
    return tmp_path


def submit(client, secret, **changed):
    return client.post("/setup/", {"token": secret, "name": "admin", "password": PASSWORD, "again": PASSWORD} | changed)


def test_the_token_creates_one_admin_who_is_signed_in(client, home):
    secret = token.issue()
    assert secret not in "".join(file.read_text() for file in home.iterdir())
    assert client.get("/").url == "/setup/"

    assert submit(client, f" {secret}\r\n").url == "/accounts/"
    assert client.get("/api/v1/me/").json()["role"] == "admin"
    assert User.objects.get().check_password(PASSWORD)
    assert AuditEvent.objects.filter(actor="setup", action="user.created", subject="admin").exists()

    assert submit(Client(), secret, name="second").url == "/sign-in/"
    assert Client().get("/").url.startswith("/sign-in/")
    assert User.objects.count() == 1 and not list(home.iterdir())


def test_with_passwords_off_none_is_asked_for_or_kept(client, settings):
    settings.HEADWATER_PASSWORDS = False
    secret = token.issue()
    assert 'name="password"' not in client.get("/setup/").text
    assert submit(client, secret).url == "/accounts/"
    assert not User.objects.get().has_usable_password()


def test_the_page_is_closed_until_a_token_is_issued(client):
    assert "Setup is closed" in client.get("/setup/").text and submit(client, "").url == "/sign-in/"
    assert not User.objects.exists()


@pytest.mark.parametrize("is_active", [True, False])
def test_any_admin_closes_the_page(client, is_active):
    secret = token.issue()
    person("admin", is_active=is_active)
    assert submit(client, secret, name="second").url == "/sign-in/"
    assert User.objects.count() == 1


def test_a_wrong_replaced_or_old_token_is_refused_and_tells_nothing_else(client, home):
    person("viewer")
    replaced, newest = token.issue(), token.issue()
    [digest] = home.iterdir()

    def refused(secret):
        page = submit(client, secret, name=User.objects.get().username).text
        return "not the setup token" in page and "is taken" not in page and (not secret or secret not in page)

    assert all(map(refused, ["", "hws_wrong", "hws_é", "hws_\0", replaced, digest.read_text()]))
    assert not refused(newest)
    os.utime(digest, (then := time.time() - token.HOURS * 3600 - 1, then))
    assert refused(newest)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"password": "short", "again": "short"}, "too short"),
        ({"again": f"{PASSWORD}!"}, "passwords differ"),
        ({"name": "policy:x"}, "only letters"),
        ({"name": "VIEWER"}, "is taken"),
    ],
)
def test_a_mistake_is_named_and_does_not_spend_the_token(client, changed, message):
    User.objects.create(username="viewer")
    secret = token.issue()
    assert message in submit(client, secret, **changed).text
    assert submit(client, secret).url == "/accounts/"


def test_of_two_requests_at_once_only_one_makes_an_admin(client, monkeypatch):
    secret, matches = token.issue(), token.matches
    monkeypatch.setattr(token, "matches", lambda secret: matches(secret) and token.consume())  # the other is quicker
    assert submit(client, secret).url == "/sign-in/"
    assert not User.objects.exists()


def test_the_page_says_which_role_to_attach_and_that_the_model_is_off(client, settings, monkeypatch, home):
    token.issue()
    settings.HEADWATER_MODEL_URL = "http://127.0.0.1:1/v1"
    page = client.get("/setup/").text
    assert "no IAM role" not in page and "model is off" not in page

    settings.HEADWATER_MODEL_URL = ""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE"):
        monkeypatch.setenv(name, str(home / "missing"))
    page = client.get("/setup/").text
    assert all(
        text in page for text in ("no IAM role", "ec2.amazonaws.com", "arn:*:iam::*:role/headwater*", "model is off")
    )


def test_the_command_prints_a_token_until_there_is_an_admin(capsys):
    assert main(["setup-token"]) == 0
    assert token.matches(capsys.readouterr().out.strip())
    person("admin")
    assert main(["setup-token", "--if-needed"]) == 0
    assert main(["setup-token"]) == 2
    printed = capsys.readouterr()
    assert printed.out == "" and "Setup is done" in printed.err
