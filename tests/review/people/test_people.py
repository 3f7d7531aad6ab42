from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from lineage.store import Refused
from review.models import AuditEvent, Token, User
from review.people.credentials import password_for, token_for
from review.people.sign_in import MAX_FAILURES
from tests.review.users import BANK, PASSWORD, SHOP, bearer, person

pytestmark = pytest.mark.django_db


def sign_in(name, password):
    client = Client()
    client.post("/sign-in/", {"username": name, "password": password})
    return client


def who(client):
    return client.get("/api/v1/me/").json().get("name")


def test_a_token_is_stored_only_as_a_digest():
    secret = token_for("steward", "steward")
    assert who(bearer(secret)) == "steward"
    assert secret[11:] not in str([*Token.objects.values(), *AuditEvent.objects.values()])


@pytest.mark.parametrize(
    "end",
    [
        lambda: Token.objects.update(expires_at=timezone.now()),
        lambda: bearer(token_for("admin", "admin")).delete(f"/api/v1/tokens/{Token.objects.earliest('pk').pk}/"),
        lambda: User.objects.update(is_active=False),
    ],
    ids=["expired", "revoked", "user switched off"],
)
def test_a_token_and_the_session_that_it_opened_end_together(end):
    secret = token_for("steward", "steward")
    session = sign_in("", secret)
    assert who(session) == "steward"
    end()
    assert bearer(secret).get("/api/v1/me/").status_code == 401
    assert session.get("/api/v1/me/").status_code == 401


@pytest.mark.parametrize("header", ["Bearer", "Bearer nope", "Token abc", "Bearer caf\xe9", "Bearer a\0b"])
def test_a_bad_authorization_header_is_a_401(client, header):
    response = client.get("/api/v1/me/", headers={"Authorization": header})
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")


def test_a_token_may_be_narrower_than_its_user_but_never_wider():
    token_for("operator", "admin")
    narrow = token_for("Operator", "viewer")
    assert bearer(narrow).get("/api/v1/people/").status_code == 403
    assert sign_in("", narrow).get("/people/").status_code == 403
    token_for("viewer", "viewer")
    with pytest.raises(Refused, match="does not include steward"):
        token_for("viewer", "steward")


def test_demoting_a_user_narrows_their_tokens():
    api = bearer(token_for("operator", "admin"))
    User.objects.update(role="viewer")
    assert api.get("/api/v1/people/").status_code == 403


@pytest.mark.parametrize("name", ["", "policy:Copies", "two words", "a\nb", "x" * 151])
def test_a_name_that_could_be_misread_is_refused(name):
    with pytest.raises(Refused, match="cannot be a name"):
        token_for(name, "viewer")


def test_a_generated_password_signs_in_whatever_the_case_of_the_name():
    assert who(sign_in(" Admin ", password_for("admin", "admin"))) == "admin"


def test_ingest_cannot_sign_in():
    assert who(sign_in("", token_for("listener", "ingest"))) is None


def test_failed_sign_ins_lock_the_password_for_a_while(monkeypatch):
    person("steward")
    for _ in range(MAX_FAILURES):
        sign_in("STEWARD", "wrong")
    assert who(sign_in("steward", PASSWORD)) is None
    later = timezone.now() + timedelta(minutes=16)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert who(sign_in("steward", PASSWORD)) == "steward"


def test_a_password_typed_as_the_name_is_not_logged():
    sign_in(PASSWORD, "wrong")
    assert not AuditEvent.objects.exists()


def test_sign_in_does_not_lead_off_the_site(client):
    person("viewer")
    form = {"username": "viewer", "password": PASSWORD, "next": "https://example.com/"}
    assert client.post("/sign-in/", form).url == "/"


def test_a_session_needs_the_csrf_token_to_write():
    client = Client(enforce_csrf_checks=True)
    client.force_login(person("admin"))
    assert client.post("/api/v1/tokens/", {}, content_type="application/json").status_code == 403


def test_an_admin_adds_a_person_who_then_changes_their_password(api_as):
    fields = {"name": "steward", "role": "steward", "accounts": [BANK]}
    assert api_as("admin").post("/api/v1/people/", fields | {"password": "short"}).status_code == 400
    assert api_as("admin").post("/api/v1/people/", fields | {"password": PASSWORD}).status_code == 201
    assert "taken" in api_as("admin").post("/api/v1/people/", fields | {"name": "Steward"}).json()["detail"]
    here, elsewhere = sign_in("steward", PASSWORD), sign_in("steward", PASSWORD)
    change = {"old_password": PASSWORD, "password": "another long phrase"}
    assert here.post("/api/v1/me/", change, content_type="application/json").json()["accounts"] == [BANK]
    assert (who(here), who(elsewhere)) == ("steward", None)
    assert PASSWORD not in str(list(AuditEvent.objects.values()))


def test_an_admin_of_one_account_cannot_reach_beyond_it(api_as):
    admin, outsider = api_as("admin", [BANK]), person("steward")
    for accounts in (None, [BANK, SHOP]):
        assert admin.post("/api/v1/people/", {"name": "new", "role": "admin", "accounts": accounts}).status_code == 400
    assert admin.post("/api/v1/people/", {"name": "new", "role": "admin"}).status_code == 400
    assert admin.patch(f"/api/v1/people/{outsider.pk}/", {"password": PASSWORD}).status_code == 404
    assert admin.post("/api/v1/tokens/", {"user": "steward"}).status_code == 400


def test_an_admin_cannot_lock_themselves_out(api_as):
    admin = api_as("admin")
    me = admin.get("/api/v1/me/").json()["id"]
    for change in ({"role": "viewer"}, {"active": False}, {"accounts": [BANK]}):
        assert admin.patch(f"/api/v1/people/{me}/", change).status_code == 400


def test_people_issue_tokens_only_for_themselves_and_within_their_role(client_as, api_as):
    def issue(**fields):
        return client_as("viewer").post("/api/v1/tokens/", fields, content_type="application/json")

    api_as("steward")
    assert who(bearer(issue(days=1).json()["secret"])) == "viewer"
    assert [issue(role="steward").status_code, issue(user="steward").status_code] == [400, 403]
    assert api_as("viewer").post("/api/v1/tokens/", {}).status_code == 403
    assert {token["user"] for token in api_as("viewer").get("/api/v1/tokens/").json()["results"]} == {"viewer"}
