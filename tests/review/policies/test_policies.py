from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from lineage import store
from lineage.models import Relationship, Scan, Source
from lineage.signals import batch, end_batch
from review.models import AuditEvent, DeferredEdge, Policy, PolicyVersion, Ruling, User
from review.policies import scheduling
from tests.review.sample_account import decide
from tests.review.users import BANK, SHOP
from tests.store.helpers import REGION, dataset, edge, gap, published, record, statuses, table
from tests.tasks.helpers import deliver_messages, messages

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


def test_turning_on_confirms_what_the_preview_showed_or_nothing(api_as):
    api = api_as("steward")
    url = f"/api/v1/policies/{api.post('/api/v1/policies/', RULE).json()['id']}/"
    record(sure("seen"))
    digest = api.get(f"{url}preview/").json()["digest"]
    record(sure("unseen"))  # as many edges, and another one
    for body in ({}, {"digest": digest}):
        assert api.post(f"{url}switch/", {"enabled": True, **body}).status_code == 409
    assert (published(), api.get(url).json()["state"]) == ([], "off")
    api.get(f"{url}preview/")
    assert api.post(f"{url}switch/", {"enabled": True}).status_code == 200
    assert published() == ["raw.a:unseen > mart.a:unseen"]


def consume(**options):
    edges = [edge(f"mart.a:{name}", f"mart.b:{name}", confidence=1) for name in ("email", "plain")]
    return record(*edges, name="consumer", **options).proposed


EMAIL, PLAIN = "mart.a:email > mart.b:email", "mart.a:plain > mart.b:plain"


@pytest.fixture
def api(api_as):
    """With a policy that is on, and a tag that no edge carries yet."""
    store.mirror_catalog(BANK, REGION, [table("raw.a", "email", "plain")])
    store.add_tag("PII", dataset("raw.a"), "email", "steward")
    switch_on(steward := api_as("steward"))
    return steward


def test_a_consumer_that_comes_before_its_producer_is_judged_after_both(api):
    with batch():
        email, _ = consume()
        record(sure("email"))
    assert published() == [PLAIN]
    assert not Ruling.objects.filter(relationship=email).exists()


def test_a_scan_shared_by_workers_is_judged_when_it_ends(api):
    source = Source.objects.create(account=BANK, region=REGION)
    scan = Scan.objects.create(source=source, state="analysing", total=2)
    with batch():
        consume()
    scheduling.judge()
    assert published() == []
    with batch():
        record(sure("email"))
        end_batch(scan.pk)
    assert published() == [PLAIN]


def test_the_worker_judges_what_a_killed_batch_left(api):
    with pytest.raises(KeyboardInterrupt), batch():
        consume()
        raise KeyboardInterrupt
    scheduling.judge()
    assert published() == []
    DeferredEdge.objects.update(at=timezone.now() - scheduling.ABANDONED)
    scheduling.judge()
    assert published() == [EMAIL, PLAIN]


def test_a_new_tag_sends_back_the_policys_verdict_and_not_a_persons(api):
    email, plain = consume()
    decide([plain])
    api.delete(f"/api/v1/policies/{Policy.objects.get().pk}/")
    for column in ("email", "plain"):
        api.post("/api/v1/tags/", {"name": "PII", "dataset": "mart.a", "column": column})
    assert statuses() == {EMAIL: "pending", PLAIN: "confirmed"} and published() == [PLAIN]
    back = api.get(f"/api/v1/decisions/?relationship={email}").json()["results"][0]
    assert back["actor"] == "policy:Plain" and "Tagged data reaches it" in back["comment"]
    assert api.get(f"/api/v1/relationships/{email}/").json()["left_pending"] is False
    assert api.post(f"/api/v1/decisions/{back['id']}/undo/").status_code == 400


@pytest.mark.parametrize("few", [scheduling.FEW, 0])
def test_a_producer_that_is_analysed_later_sends_back_the_verdict(api, few, monkeypatch):
    monkeypatch.setattr(scheduling, "FEW", few)
    with batch():
        consume()
    assert published() == [EMAIL, PLAIN]
    with batch():
        record(sure("email"))
    if not few:
        assert messages() == [("policies", "")]
        deliver_messages()
    assert published() == [PLAIN]


@pytest.mark.parametrize("producer", [edge("raw.a", "mart.a"), gap("mart.a:email", sources=["raw.a:email"])])
def test_data_that_may_be_tagged_sends_back_the_verdict(api, producer):
    with batch():
        consume()
    with batch():
        record(producer)
    assert statuses()[EMAIL] == "pending"


def test_a_lapsed_stop_sends_back_the_verdict(api):
    [masking] = record(sure("email", fingerprint="masked")).proposed
    decide([masking])
    assert (
        api.post("/api/v1/tag-stops/", {"name": "PII", "relationship": masking, "reason": "Hashed."}).status_code == 201
    )
    with batch():
        consume()
    assert statuses()[EMAIL] == "confirmed"
    with batch():
        record(sure("email", fingerprint="clear"))
    assert (statuses()[EMAIL], statuses()[PLAIN]) == ("pending", "confirmed")


def test_a_verdict_that_an_undo_puts_back_is_checked_too(api):
    email, _ = consume()
    own = decide([email])
    api.post("/api/v1/tags/", {"name": "PII", "dataset": "mart.a", "column": "email"})
    api.post(f"/api/v1/decisions/{own.pk}/undo/")
    assert statuses()[EMAIL] == "pending"


def test_a_confidence_that_falls_sends_back_the_verdict(api):
    record(sure("plain"))
    with batch():
        record(sure("plain", confidence=0.6), code="less clear")
    assert published() == []


def test_a_policy_confirms_no_edge_that_was_rejected_under_another_name(api_as):
    old, new = edge("raw.old:x", "mart.a:x", confidence=1), edge("raw.new:x", "mart.a:x", confidence=1)
    record(old, new)
    decide([Relationship.objects.get(source__name="raw.old").pk], "rejected")
    store.merge(dataset("raw.old"), dataset("raw.new"), "One table.", "steward")
    switch_on(api_as("steward"))
    assert published() == []


def test_the_upgrade_finds_the_conditions_of_earlier_verdicts(api_as):
    api = api_as("steward")
    consume()
    switch_on(api, origins=["static", "runtime"], kinds=["cast", "calculation"], job_prefix="con")
    fields = ("actor", "author", "rule", "origins", "kinds", "min_confidence", "untagged", "decisions")
    before = PolicyVersion.objects.values(*fields).get()
    PolicyVersion.objects.all().delete()
    import_module("review.migrations.0003_fill_new_tables").fill_policy_versions(apps, None)
    assert PolicyVersion.objects.values(*fields).get() == before


def test_a_preview_pages_through_every_edge(api_as, client_as):
    api = api_as("steward")
    pk = api.post("/api/v1/policies/", RULE).json()["id"]
    proposed = record(*(sure(f"c{number:02}") for number in range(60))).proposed
    first = api.get(f"/api/v1/policies/{pk}/preview/").json()
    second = api.get(first["next"]).json()
    assert ([one["id"] for one in first["sample"] + second["sample"]], second["next"]) == (proposed, None)
    page = client_as("steward").get(f"/policies/{pk}/?page=2")
    assert [one.pk for one in page.context["page"]] == proposed[50:] and "60 of 60" in page.text

    record(sure("late"), name="other")
    api.get(first["next"])
    assert api.post(f"/api/v1/policies/{pk}/switch/", {"enabled": True}).status_code == 409


def test_a_policy_keeps_its_history_under_a_new_name(api_as, client_as):
    api = api_as("steward")
    record(sure("plain"), sure("email"))
    pk = switch_on(api).json()["id"]
    api.put(f"/api/v1/policies/{pk}/", RULE | {"name": "Renamed"})
    api.post("/api/v1/tags/", {"name": "PII", "dataset": "raw.a.email"})
    deliver_messages()
    switch_on(api)  # another policy takes the old name
    record(sure("later"), name="other")

    assert f"/audit/?policy={pk}" in client_as("steward").get(f"/policies/{pk}/").text
    history = api.get(f"/api/v1/audit/?policy={pk}").json()["results"]
    actions = ["edges.pending", "policy.written", "edges.confirmed", "policy.turned_on", "policy.written"]
    assert [event["action"] for event in history] == actions
    assert history[1]["detail"]["renamed_from"] == "Plain"
    assert len(api.get(f"/api/v1/rulings/?policy={pk}").json()["results"]) == 3
