import pytest

from lineage import store
from review.models import AuditEvent, Policy, User
from tests.review.cast import BANK, SHOP
from tests.review.world import decide
from tests.store.helpers import dataset, edge, published, record

pytestmark = pytest.mark.django_db

RULE = {"name": "Plain", "min_confidence": 0.95}


def sure(name, **options):
    return edge(f"raw.a:{name}", f"mart.a:{name}", **{"confidence": 0.99, **options})


def switch_on(api, **rule):
    pk = api.post("/api/v1/policies/", RULE | rule).json()["id"]
    return api.post(f"/api/v1/policies/{pk}/switch/", {"enabled": True})


def test_a_policy_does_nothing_until_it_is_on_and_then_what_its_preview_showed(api_as):
    api = api_as("steward")
    pk = api.post("/api/v1/policies/", RULE).json()["id"]
    record(sure("plain"), sure("doubtful", confidence=0.94), sure("email"))
    store.add_tag("PII", dataset("raw.a"), "email", "steward")
    preview = api.get(f"/api/v1/policies/{pk}/preview/").json()
    assert (preview["edges"], preview["pending"], published()) == (1, 3, [])
    assert preview["sample"][0]["target"]["column"] == "plain"

    api.post(f"/api/v1/policies/{pk}/switch/", {"enabled": True})
    record(
        edge("mart.a:email", "mart.b:contact", confidence=1), edge("mart.a:plain", "mart.b:z", confidence=1), name="b"
    )
    assert published() == ["mart.a:plain > mart.b:z", "raw.a:plain > mart.a:plain"]
    event = AuditEvent.objects.latest("pk")
    assert (event.actor, event.detail["policy_author"]) == ("policy:Plain", "steward")
    assert "confidence at least 0.95, no tagged data" in event.comment


def test_no_policy_confirms_a_models_edge(api_as):
    assert api_as("steward").post("/api/v1/policies/", RULE | {"origins": ["model"]}).status_code == 400
    switch_on(api_as("steward"), min_confidence=0)
    Policy.objects.update(origins=["static", "model"])
    record(sure("guess"), origin="model")
    assert published() == []


def test_a_policy_does_not_overrule_a_person(api_as):
    left, rejected = record(sure("left"), sure("rejected")).proposed
    decide([left], "pending")
    decide([rejected], "rejected")
    switch_on(api_as("steward"))
    record(sure("left"), sure("rejected", fingerprint="changed"))
    assert published() == []


def test_kinds_and_job_names_narrow_a_policy(api_as):
    switch_on(api_as("steward"), kinds=["cast"], job_prefix="LOAD_")
    record(sure("cast", kind="cast"), sure("sum", kind="aggregation"), name="load_orders")
    record(sure("other", kind="cast"), name="loadXorders")
    assert published() == ["raw.a:cast > mart.a:cast"]


def test_a_policy_can_do_no_more_than_its_author(api_as):
    author = api_as("steward", [BANK])
    assert author.post("/api/v1/policies/", RULE | {"accounts": [SHOP]}).status_code == 400
    switch_on(author)
    record(sure("theirs"), account=SHOP)
    User.objects.update(role="viewer")
    record(sure("late"))
    assert published() == []
    assert api_as("admin").get("/api/v1/policies/").json()["results"][0]["state"] == "suspended"


def test_a_changed_rule_is_off_and_has_a_new_author(api_as):
    before = switch_on(api_as("steward")).json()
    url = f"/api/v1/policies/{before['id']}/"
    assert api_as("steward", [BANK]).put(url, RULE).status_code == 403
    after = api_as("admin").put(url, RULE | {"min_confidence": 0}).json()
    assert (after["state"], after["author"]) == ("off", "admin")
    assert api_as("steward").post(f"{url}switch/", {"enabled": True, "rule": before["rule"]}).status_code == 409
