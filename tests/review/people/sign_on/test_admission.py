"""Who gets in through the provider, as whom, and for how long."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from lineage.store import Refused
from review.models import AuditEvent, Token, User
from review.people.credentials import password_for, token_for
from tests.review.users import BANK, PASSWORD, SHOP, bearer, person

pytestmark = pytest.mark.django_db


def me(client, *fields):
    answer = client.get("/api/v1/me/").json()
    return tuple(answer[field] for field in fields or ["name"]) if "name" in answer else None


def own_token(client):
    return bearer(client.post("/api/v1/tokens/", {}, content_type="application/json").json()["secret"])


def travel(monkeypatch, **time):
    later = timezone.now() + timedelta(**time)
    monkeypatch.setattr(timezone, "now", lambda: later)


def test_role_and_accounts_follow_the_groups_at_each_sign_in(provider):
    first = provider.sign_on(groups=["admins"])
    for groups, grant in [
        (["other", "everyone"], ("viewer", None, False)),
        (["everyone", "auditors"], ("viewer", None, True)),
        (["everyone", "bank stewards"], ("steward", [BANK], False)),  # and not a steward of every account
        (["shop stewards", "bank stewards"], ("steward", [BANK, SHOP], False)),
        ("admins", ("admin", None, False)),
    ]:
        again = provider.sign_on(groups=groups)
        assert me(again, "role", "accounts", "reads_code") == me(first, "role", "accounts", "reads_code") == grant
    events = AuditEvent.objects.order_by("pk")
    assert [(event.actor, event.action) for event in events[:3]] == [
        ("identity provider", "user.created"),
        ("employee", "sign_in.succeeded"),
        ("identity provider", "user.changed"),
    ]
    assert (events[1].detail["method"], events[2].detail) == ("provider", {"role": "viewer"})


@pytest.mark.parametrize("groups", [["other", "Admins"], None, {"admins": True}, [["admins"], "a\0b"]])
def test_no_matching_group_is_no_access_and_no_account(provider, groups):
    client = provider.sign_on(groups=groups)
    assert client.answer.status_code == 403 and "None of your groups" in client.answer.text
    assert me(client) is None and not User.objects.exists()
    assert AuditEvent.objects.get().action == "sign_in.refused"


def test_a_person_is_their_issuer_and_subject_and_never_their_name(provider, configure):
    local = person("admin")
    assert me(provider.sign_on(preferred_username="Admin"), "name", "role") == ("Admin-2", "viewer")
    assert me(provider.sign_on(preferred_username="renamed")) == ("Admin-2",)
    assert me(provider.sign_on(sub="2", preferred_username=None, email="admin")) == ("admin-3",)
    assert me(provider.sign_on(sub="3", preferred_username="policy:Plain copies")) == ("policy-Plain-copies",)
    configure(issuer=provider.secure_url, ca_file=provider.ca_file)
    assert me(provider.sign_on(preferred_username="Admin")) == ("Admin-4",)
    local.refresh_from_db()
    assert (local.role, local.issuer, local.check_password(PASSWORD)) == ("admin", "", True)


def test_leaving_every_group_ends_sessions_and_suspends_tokens(provider):
    elsewhere = provider.sign_on()
    token = own_token(elsewhere)
    provider.sign_on(groups=["other"])
    assert (me(token), Token.objects.get().state) == (None, "suspended")
    assert AuditEvent.objects.get(action="sign_in.refused").detail["groups"] == ["other"]
    provider.sign_on()
    assert (me(token), me(elsewhere)) == (("employee",), None)


def test_access_runs_out_for_someone_whom_the_provider_no_longer_lets_in(provider, monkeypatch):
    client = provider.sign_on()
    secret = client.post("/api/v1/tokens/", {}, content_type="application/json").json()["secret"]
    travel(monkeypatch, hours=11)
    assert client.get("/sign-in/provider/").status_code == 302 and me(client)  # which must not renew the session
    travel(monkeypatch, hours=2)
    assert me(client) is None
    travel(monkeypatch, days=29)
    assert client.post("/sign-in/", {"password": secret}).status_code == 302  # nor this the token
    travel(monkeypatch, hours=11, minutes=30)
    assert (me(client), me(bearer(secret))) == (None, None)


def test_someone_switched_off_stays_out_whatever_their_groups(provider):
    admin, client = bearer(token_for("admin", "admin")), provider.sign_on()
    token, url = own_token(client), f"/api/v1/people/{me(client, 'id')[0]}/"
    assert admin.patch(url, {"active": False}).status_code == 200
    assert "switched off" in provider.sign_on(groups=["admins"]).answer.text
    admin.patch(url, {"active": True})
    assert (me(client), me(token), me(provider.sign_on())) == (None, None, ("employee",))


def test_nobody_gives_a_providers_person_a_role_a_password_or_a_token(provider):
    admin, url = bearer(token_for("admin", "admin")), f"/api/v1/people/{me(provider.sign_on(), 'id')[0]}/"
    for change in ({"role": "admin"}, {"accounts": [BANK]}, {"reads_code": True}, {"password": PASSWORD}):
        assert "identity provider" in admin.patch(url, change).json()["detail"]
    assert "identity provider" in admin.post("/api/v1/tokens/", {"user": "employee"}).json()["detail"]
    for credential in (token_for, password_for):
        with pytest.raises(Refused, match="identity provider"):
            credential("employee", "viewer")


def test_passwords_can_be_switched_off_and_a_token_still_gets_in(provider, settings):
    settings.HEADWATER_PASSWORDS = False
    client, name = Client(), person("admin").username
    assert "switched off" in client.post("/sign-in/", {"username": name, "password": PASSWORD}).text
    assert me(client) is None
    client.post("/sign-in/", {"password": token_for(name, "admin")})
    new = {"name": "new", "role": "viewer", "password": PASSWORD}
    assert "switched off" in client.post("/api/v1/people/", new, content_type="application/json").json()["detail"]
    assert me(provider.sign_on(client)) == ("employee",)
