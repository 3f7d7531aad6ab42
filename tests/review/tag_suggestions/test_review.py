import pytest
from django.utils import timezone
from playwright.sync_api import expect

from lineage import store
from lineage.models import Tag, TagSuggestion
from lineage.suggested_tags.background import refresh_now
from review.models import AuditEvent
from tests.review.estate import confirm
from tests.review.users import BANK, SHOP
from tests.store.helpers import REGION, dataset, edge, table

LIST, DECISIONS = "/api/v1/tag-suggestions/", "/api/v1/tag-suggestions/decisions/"


def build():
    store.mirror_catalog(BANK, REGION, [table("raw.people", "id", "c7", "phone", "dob date", "product_name")])
    copies = edge("raw.people:c7", "clean.people:email", "rename"), edge("raw.people:id", "clean.people:id", "direct")
    confirm(edge("raw.people", "clean.people"), *copies)
    refresh_now()


def listed(client, **query):
    return {one["column"]: one for one in client.get(LIST, query).json()["results"]}


def decide(client, decision, **body):
    return client.post(DECISIONS, {"decision": decision, **body}, format="json")


def test_suggestions_are_filtered_accepted_dismissed_and_audited(api_as):
    build()
    steward = api_as("steward")
    found = listed(steward)
    assert found.keys() == {"c7", "phone", "dob"}
    assert listed(steward, category="email,phone", q="PEOPLE.c").keys() == {"c7"}
    assert listed(steward, min_confidence=0.97, dataset="raw.people").keys() == {"dob"}

    assert decide(steward, "dismiss", suggestions=[found["phone"]["id"]], comment="A desk.").json()["decided"] == 1
    seen_at = timezone.now()
    store.mirror_catalog(BANK, REGION, [table("raw.later", "ssn")])
    refresh_now()
    assert decide(steward, "accept", filter={}, seen_at=seen_at).json() == {"decided": 2, "skipped": 0}
    refresh_now()
    assert listed(steward).keys() == {"ssn"}
    assert set(Tag.objects.values_list("name", "column", "author")) == {
        ("PII", name, "steward") for name in ("c7", "dob")
    }
    assert decide(steward, "dismiss", suggestions=[found["dob"]["id"]]).json() == {"decided": 0, "skipped": 1}
    assert set(AuditEvent.objects.filter(action__startswith="tag_").values_list("action", "subject", "comment")) == {
        ("tag_suggestion.dismissed", "PII on raw.people.phone", "A desk."),
        ("tag_suggestion.accepted", "PII on raw.people.c7", ""),
        ("tag_suggestion.accepted", "PII on raw.people.dob", ""),
    }

    steward.delete(f"/api/v1/tags/{Tag.objects.get(column='dob').pk}/")
    refresh_now()
    assert listed(steward, status="dismissed").keys() == {"phone", "dob"}
    decide(steward, "reopen", suggestions=[found["phone"]["id"]])
    decide(steward, "accept", filter={"category": "phone"}, name="contact")
    assert Tag.objects.get(column="phone").name == "CONTACT"


def test_a_bad_decision_changes_nothing(api_as):
    build()
    steward, ids = api_as("steward"), list(TagSuggestion.objects.values_list("pk", flat=True))
    for body in (
        {},
        {"filter": {"categry": "email"}},
        {"filter": {"category": "x"}},
        {"filter": {}, "suggestions": ids},
    ):
        assert decide(steward, "accept", **body).status_code == 400
    assert decide(steward, "accept", suggestions=[*ids, max(ids) + 1]).status_code == 409
    assert decide(api_as("steward", [SHOP]), "accept", suggestions=ids).status_code == 409
    assert decide(api_as("steward", [SHOP]), "accept", filter={}).json()["decided"] == 0
    assert TagSuggestion.objects.pending().count() == 3


def test_another_accounts_reasons_and_data_stay_theirs(api_as):
    store.mirror_catalog(BANK, REGION, [table("raw.t", "c1")])
    confirm(edge(f"raw.t:c1@{BANK}", "secret.t:email", "rename"), edge("secret.t", "s3://drop/x"), account=SHOP)
    confirm(edge("s3://drop/x", "mine.x"), edge("s3://drop/x:ssn", "mine.x:ssn", "direct"), name="take")
    refresh_now()
    steward = api_as("steward", [BANK])
    found = listed(steward)
    assert [reason["kind"] for reason in found["c1"]["reasons"]] == ["hidden"]
    assert "secret" in listed(api_as("viewer"))["c1"]["reasons"][0]["text"]
    assert decide(steward, "dismiss", filter={}).json() == {"decided": 1, "skipped": 1}
    assert listed(steward).keys() == {"ssn"}


def test_there_is_no_all_clear_while_suggestions_wait(api_as, client_as):
    build()
    steward, clean = api_as("steward"), dataset("clean.people").pk
    waiting = "clean.people may hold PII in email: suggested tags are waiting for review."
    assert steward.get(f"/api/v1/datasets/{clean}/tags/").json()["suggestions"] == [waiting]
    assert waiting in client_as("viewer").get(f"/datasets/{clean}/").text
    assert "3 more columns are suggested" in steward.get("/api/v1/tagged/?tag=pii").json()["detail"]

    decide(steward, "accept", filter={"category": "birth"})
    assert "2 more columns are suggested" in steward.get("/api/v1/tagged/?tag=pii").json()["suggestions"][0]
    assert b"2 more columns" in b"".join(steward.get("/api/v1/tagged/?tag=pii&format=csv").streaming_content)

    decide(steward, "dismiss", filter={})
    assert steward.get(f"/api/v1/datasets/{clean}/tags/").json()["suggestions"] == []
    store.mirror_catalog(BANK, REGION, [table("raw.later", "ssn")])
    assert "not been searched" in steward.get("/api/v1/tagged/?tag=pii").json()["suggestions"][0]


@pytest.mark.slow
@pytest.mark.one_database
@pytest.mark.django_db(transaction=True)
def test_a_steward_accepts_suggested_tags_in_the_browser(browse):
    build()
    page = browse("steward", "/tags/")
    page.get_by_role("link", name="Review 3 suggested columns").click()
    expect(page.get_by_role("row", name="raw.people.c7")).to_contain_text("It flows to clean.people.email")

    page.get_by_label("raw.people.phone").check()
    page.get_by_role("button", name="Decide the ticked").click()
    page.get_by_role("button", name="Dismiss").click()
    page.get_by_role("button", name="Decide all 2").click()
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_role("heading", name="No suggestion is waiting")).to_be_visible()

    page.get_by_label("Tags and suggestions").get_by_role("link", name="Tags").click()
    page.get_by_role("link", name="Where does it end up?").click()
    expect(page.locator("main")).to_contain_text("clean.people.email")
    assert set(Tag.objects.values_list("column", flat=True)) == {"c7", "dob"}
