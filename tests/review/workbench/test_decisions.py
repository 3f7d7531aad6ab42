import csv
import io

import pytest
from django.urls import reverse
from django.utils import timezone

from lineage import store, tasks
from lineage.models import Relationship
from review.models import AuditEvent, Decision, Ruling
from review.workbench import deciding
from tests.review.sample_account import decide
from tests.review.users import BANK, SHOP
from tests.store.helpers import edge, job, published, record, statuses
from tests.tasks.helpers import make_due

pytestmark = pytest.mark.django_db

A, B = "raw.a:x > mart.a:x", "raw.a:y > mart.a:y"


def propose(version="", **options):
    return record(edge("raw.a:x", "mart.a:x", fingerprint=version), edge("raw.a:y", "mart.a:y"), **options).proposed


@pytest.fixture
def post(api_as):
    def send(path="", *, by=("steward",), **body):
        response = api_as(*by).post(f"/api/v1/decisions/{path}", body)
        return {**response.json(), "status": response.status_code}

    return send


def test_a_decision_names_who_when_and_why_and_is_never_rewritten(post, api_as):
    first, _ = propose()
    post(relationships=[first], verdict="confirmed", comment="Checked.")
    post(relationships=[first], verdict="rejected", comment="Wrong after all.", by=["admin"])
    history = api_as("viewer").get(f"/api/v1/rulings/?relationship={first}").json()["results"]
    assert [(one["actor"], one["before"], one["verdict"], one["comment"]) for one in history] == [
        ("admin", "confirmed", "rejected", "Wrong after all."),
        ("steward", "pending", "confirmed", "Checked."),
    ]
    assert history[0]["at"] > history[1]["at"] and published() == []
    for model in (Decision, Ruling, AuditEvent):
        for rewrite in (model.objects.first().save, model.objects.all().delete, model.objects.all().update):
            with pytest.raises(TypeError, match="append-only"):
                rewrite()


def test_one_unknown_or_foreign_edge_refuses_the_whole_decision(post):
    own, foreign = propose(), propose(account=SHOP)
    for ids in (own + foreign, [*own, 10**6]):
        assert post(relationships=ids, verdict="confirmed", by=["steward", [BANK]])["status"] == 400
    assert published() == [] and not Decision.objects.exists()


def test_a_filter_decides_only_the_pending_edges_in_scope(post):
    decide(propose()[:1], "rejected")
    propose(account=SHOP)
    assert post(filter={"kind": ["calculation"]}, verdict="confirmed", by=["steward", [BANK]])["decided"] == 1
    assert published() == [B]


@pytest.mark.parametrize("conditions", [{"jobs": "load"}, {"job": ""}, {"job_id": []}, {"job_id": ","}, {"stale": "x"}])
def test_a_filter_that_would_be_ignored_is_refused(post, conditions):
    propose()
    assert post(filter=conditions, verdict="confirmed")["status"] == 400
    assert published() == []


@pytest.mark.parametrize(
    "change",
    [lambda ids: decide(ids[:1], "rejected"), lambda ids: propose("changed"), lambda ids: record()],
    ids=["decided by another", "revised", "retired"],
)
def test_an_edge_that_changed_since_it_was_seen_is_not_overwritten(post, change):
    ids = propose()
    seen = {one.pk: {"revision": one.revision_id, "status": one.status} for one in Relationship.objects.all()}
    seen_at = timezone.now()
    change(ids)
    for proof in ({"expected": seen}, {"seen_at": seen_at}):
        refusal = post(relationships=ids, verdict="confirmed", **proof)
        assert refusal["status"] == 409 and ids[0] in refusal["changed"]
    assert published() == []


def test_a_change_to_the_job_is_told_even_where_the_edge_is_the_same(post):
    ids, seen_at = propose(), timezone.now()
    propose(code="select, with more")
    assert "The code of load has changed" in post(relationships=ids, verdict="confirmed", seen_at=seen_at)["detail"]


def test_a_filter_does_not_take_in_edges_that_came_after_the_page(post):
    propose()
    seen_at = timezone.now()
    propose(name="new")
    assert post(filter={}, verdict="confirmed", seen_at=seen_at)["status"] == 409


def test_undo_puts_each_edge_back_as_it_was(post):
    ids = propose()
    first = post(relationships=ids[:1], verdict="rejected")
    second = post(relationships=ids, verdict="confirmed")
    assert post(f"{second['id']}/undo/")["undoes"] == second["id"]
    assert (statuses(), published()) == ({A: "rejected", B: "pending"}, [])
    post(f"{first['id']}/undo/")
    assert set(statuses().values()) == {"pending"}
    assert post(f"{first['id']}/undo/")["status"] == 409


def test_undo_leaves_what_another_steward_has_decided_since(post):
    ids = propose()
    made = post(relationships=ids, verdict="confirmed")
    post(relationships=ids[:1], verdict="confirmed", by=["admin"])
    assert post(f"{made['id']}/undo/").items() >= {"decided": 1, "skipped": 1}.items()
    assert statuses() == {A: "confirmed", B: "pending"}


def test_undoing_the_rejection_of_a_changed_edge_publishes_the_old_revision_again(post):
    decide(propose())
    made = post(relationships=propose("changed"), verdict="rejected")
    assert published() == [B]
    post(f"{made['id']}/undo/")
    assert published() == [A, B]


def test_a_very_large_decision_goes_to_the_worker_and_outlives_its_crash(post, api_as, monkeypatch):
    monkeypatch.setattr(deciding, "MAX_EDGES_IN_REQUEST", 4)
    monkeypatch.setattr(deciding, "PART_SIZE", 2)
    ids = record(*[edge(f"raw.a:c{at}", f"mart.a:c{at}") for at in range(5)]).proposed
    made = post(filter={}, verdict="confirmed")
    assert (made["status"], made["waiting"], published()) == (202, 5, [])
    assert post(f"{made['id']}/undo/")["status"] == 400

    def progress():
        decision = api_as("viewer").get(f"/api/v1/decisions/{made['id']}/").json()
        return decision["decided"], decision["waiting"], decision["skipped"]

    audit, crashes = deciding._audit, iter([False, True])
    monkeypatch.setattr(deciding, "_audit", lambda *given: 1 / 0 if next(crashes, False) else audit(*given))
    with pytest.raises(ZeroDivisionError):
        tasks.run(deciding.DECISIONS)
    assert progress() == (2, 3, 0)
    decide(ids[-1:], "rejected")
    make_due()
    tasks.run(deciding.DECISIONS)
    assert progress() == (4, 0, 1) and len(published()) == 4


def test_the_audit_log_is_filtered_and_exported_safely(post, api_as):
    post(relationships=propose(), verdict="confirmed", comment='=HYPERLINK("x")')
    post(relationships=propose(account=SHOP)[:1], verdict="rejected")
    api_as("admin").post("/api/v1/tokens/", {})

    def exported(api, query=""):
        text = b"".join(api.get(f"/api/v1/audit.csv{query}").streaming_content).decode()
        return [(row["action"], row["subject"], row["comment"]) for row in csv.DictReader(io.StringIO(text))]

    confirmed = ("edges.confirmed", "load: 2 edges", '\'=HYPERLINK("x")')
    assert exported(api_as("viewer")) == [("edges.rejected", "load: raw.a.x → mart.a.x", ""), confirmed]
    assert exported(api_as("viewer", [BANK])) == exported(api_as("admin"), "?action=edges.conf") == [confirmed]
    assert exported(api_as("admin"))[0][0] == "token.issued"
    assert exported(api_as("admin"), "?until=2001-01-01") == []


def test_an_edge_left_pending_says_so_and_is_skipped_by_a_filter(post, api_as):
    first, _ = propose()
    post(relationships=[first], verdict="pending")
    propose("changed")
    [left] = api_as("viewer").get("/api/v1/relationships/?left_pending=true").json()["results"]
    assert (left["id"], left["left_pending"]) == (first, True)
    post(filter={"job": "load"}, verdict="confirmed")
    assert published() == [B]
    confirmed = post(filter={"left_pending": True}, verdict="confirmed")
    assert published() == [A, B]
    post(f"{confirmed['id']}/undo/")
    assert api_as("viewer").get(f"/api/v1/relationships/{first}/").json()["left_pending"]


def test_a_page_loaded_before_a_colleague_left_an_edge_pending_cannot_confirm_it(post):
    first, _ = propose()
    seen_at, revision = timezone.now().isoformat(), Relationship.objects.get(pk=first).revision_id
    post(relationships=[first], verdict="pending", by=["admin"])
    expected = {first: {"revision": revision, "status": "pending", "left_pending": False}}
    for seen in ({"expected": expected}, {"seen_at": seen_at}):
        assert post(relationships=[first], verdict="confirmed", **seen)["status"] == 409


def test_a_filter_decides_no_more_than_was_shown(post):
    first, second = propose()
    for shown in ({"at_most": 1}, {"among": [first]}):
        assert post(filter={"job": "load"}, verdict="confirmed", **shown)["status"] == 409
    assert post(filter={"job": "load"}, verdict="confirmed", at_most=2, among=[first, second])["decided"] == 2


@pytest.mark.parametrize("later", [["confirmed"], ["rejected", "confirmed"], ["pending", "confirmed"]])
def test_undo_leaves_a_later_decision_that_has_the_same_verdict(post, later):
    first, second = propose()
    old = post(relationships=[first, second], verdict="confirmed")
    for verdict in later:
        post(relationships=[first], verdict=verdict, by=["admin"])
    undone = post(f"{old['id']}/undo/")
    assert (undone["decided"], undone["skipped"], published()) == (1, 1, [A])
    assert post(f"{old['id']}/undo/")["status"] == 409


def test_decisions_are_undone_from_the_last_to_the_first(post):
    first, _ = propose()
    made = [post(relationships=[first], verdict=verdict)["id"] for verdict in ("confirmed", "rejected", "confirmed")]
    for pk, status in zip(reversed(made), ("rejected", "confirmed", "pending"), strict=True):
        post(f"{pk}/undo/")
        assert statuses()[A] == status


def test_a_rejected_edge_whose_code_changed_is_marked(api_as, client_as):
    changed, same = record(edge("raw.a:x", "mart.a:x"), edge("raw.a:y", "mart.a:y")).proposed
    store.decide([changed, same], "rejected")
    record(edge("raw.a:x", "mart.a:x", fingerprint="new"), edge("raw.a:y", "mart.a:y"), edge("raw.a:z", "mart.a:z"))
    get = client_as("steward").get
    assert get(reverse("review-job", args=[job().pk])).text.count('data-is="changed"') == 1
    assert all("1 changed since rejected" in get(f"/review/{query}").text for query in ("", "?kind=calculation"))
    [found] = api_as("viewer").get("/api/v1/relationships/?was_rejected=true").json()["results"]
    assert (found["id"], found["stale"]) == (changed, False)
