"""The routes that other tools are built on, and the conventions of all."""

import os
from datetime import timedelta

import pytest
from django.utils import timezone

from lineage import store
from review.models import AuditEvent
from tests.review.sample_account import decide
from tests.review.users import BANK, SHOP
from tests.store.helpers import SCRIPT, dataset, edge, gap, job, publish, record

pytestmark = pytest.mark.django_db


def results(api, url, **query):
    page = api.get(url, query).json()
    return page["results"] + (results(api, page["next"]) if page["next"] else [])


def test_relationships_come_in_the_reports_shape(api_as):
    proposal = edge("raw.orders:amount", "mart.sales:revenue", "aggregation")
    record(proposal)
    record(edge("raw.a", "mart.a"), name="other")
    [found] = results(api_as("steward"), "/api/v1/relationships/", job="load", status="pending")
    for end in ("source", "target"):
        del found[end]["dataset_id"]
    assert found.items() >= {**proposal.to_json(), "status": "pending"}.items()


def test_a_viewer_gets_positions_and_is_given_code_only_by_grant(api_as):
    publish(edge("raw.a", "mart.a", line=7))
    position = {"file": SCRIPT, "line": 7, "end_line": 7}
    for viewer, snippet, files in [(api_as("viewer"), "", 403), (api_as("viewer", reads_code=True), "select", 200)]:
        assert results(viewer, "/api/v1/relationships/")[0]["evidence"] == [{**position, "snippet": snippet}]
        assert viewer.get("/api/v1/graph/?dataset=mart.a").json()["edges"][0]["evidence"][0]["snippet"] == snippet
        assert viewer.get("/api/v1/files/").status_code == files


def test_paging_misses_nothing_while_the_client_decides(api_as):
    record(*[edge(f"raw.a:c{at}", f"mart.a:c{at}") for at in range(7)])
    api, url, seen = api_as("steward"), "/api/v1/relationships/?status=pending&limit=3", []
    while url:
        page = api.get(url).json()
        assert set(page) == {"results", "next"}
        ids = [found["id"] for found in page["results"]]
        assert api.post("/api/v1/decisions/", {"relationships": ids, "verdict": "confirmed"}).status_code == 201
        url, seen = page["next"], seen + ids
    assert len(set(seen)) == 7


@pytest.mark.parametrize(
    "query, jobs",
    [
        ({"kind": "cast,rename"}, ["one"]),
        ({"min_confidence": 0.9}, ["one"]),
        ({"max_confidence": 0.5}, ["two"]),
        ({"account": SHOP}, ["two"]),
        ({"origin": "model"}, ["two"]),
        ({"tag": "pii"}, ["one"]),
        ({"target": "MART.B", "target_column": "Y"}, ["two"]),
        ({"status": "confirmed"}, []),
        ({"kind": "", "q": ""}, ["one", "two"]),
    ],
)
def test_the_queue_is_filtered(api_as, query, jobs):
    record(edge("raw.a:x", "mart.a:x", "cast"), name="one")
    record(edge("raw.b:y", "mart.b:y", confidence=0.5), name="two", account=SHOP, origin="model")
    store.add_tag("PII", dataset("raw.a"), "x", "steward")
    assert [row["job"] for row in results(api_as("viewer"), "/api/v1/queue/", limit=1, **query)] == jobs


def test_the_graph_holds_only_what_was_published_at_the_moment_asked_for(api_as):
    def columns(**query):
        answer = api_as("viewer").get("/api/v1/graph/", {"dataset": "mart.c", "column": "Z", **query}).json()
        return sorted(f"{node['dataset']}.{node['column']}" for node in answer["nodes"]), answer["truncated"]

    proposed = record(edge("raw.a:x", "mid.b:y"), edge("mid.b:y", "mart.c:z")).proposed
    assert columns() == (["mart.c.z"], False)
    before = timezone.now()
    decide(proposed)
    assert columns(depth="", as_of="") == (["mart.c.z", "mid.b.y", "raw.a.x"], False)
    assert columns(depth=1) == (["mart.c.z", "mid.b.y"], True)
    assert columns(direction="downstream") == (["mart.c.z"], False)
    assert columns(as_of=before.isoformat().replace("+", " ")) == (["mart.c.z"], False)
    assert len(columns(as_of=(before + timedelta(days=1)).date())[0]) == 3


def test_an_ambiguous_name_asks_for_an_id_unless_the_scope_settles_it(api_as):
    publish(edge("raw.a", "mart.a"))
    publish(edge("raw.a", "mart.a"), account=SHOP)
    refusal = api_as("viewer").get("/api/v1/graph/?dataset=mart.a")
    assert refusal.status_code == 400 and BANK in refusal.json()["detail"] and SHOP in refusal.json()["detail"]
    assert len(api_as("viewer", [SHOP]).get("/api/v1/graph/?dataset=mart.a").json()["edges"]) == 1


@pytest.mark.parametrize(
    "url, status, cause",
    [
        ("graph/", 400, "dataset"),
        ("graph/?dataset=nowhere", 404, "nowhere"),
        ("graph/?dataset=mart.a&column=typo", 404, "typo"),
        ("graph/?dataset=mart.a&direction=sideways", 400, "direction"),
        ("graph/?dataset=mart.a&as_of=yesterday", 400, "as_of"),
        ("graph/?dataset=a%00", 400, "NUL"),
        ("relationships/?status=approved", 400, "status"),
        ("relationships/?limit=1001", 400, "1000"),
        (f"relationships/?after={10**30}", 400, "after"),
        (f"relationships/{10**30}/", 404, "nothing"),
    ],
)
def test_a_bad_question_is_told_its_cause(api_as, url, status, cause):
    record(edge("raw.a:x", "mart.a:x"))
    response = api_as("viewer").get(f"/api/v1/{url}")
    assert response.status_code == status and cause in response.json()["detail"]


@pytest.mark.parametrize(
    "body, status",
    [(b"{", 400), (b"\xff", 400), (b"[" * 100_000, 400), (b"1" * 5000, 400), (b" " * (5 * 2**20), 413)],
    ids=["cut short", "not UTF-8", "deep", "long number", "large"],
)
def test_a_bad_body_is_refused(api_as, body, status):
    response = api_as("steward").post("/api/v1/decisions/", body, content_type="application/json")
    assert response.status_code == status and response.json()["detail"]


def test_while_neo4j_is_down_review_goes_on(api_as, client_as, settings):
    settings.HEADWATER_NEO4J_URL = os.environ["AWS_ENDPOINT_URL"].replace("http://", "bolt://neo4j:password@")
    decide(record(edge("raw.a", "mart.a")).proposed)
    assert api_as("viewer").get("/api/v1/graph/?dataset=mart.a").status_code == 503
    assert "Neo4j" in client_as("viewer").get(f"/datasets/{dataset('mart.a').pk}/").text
    assert client_as("steward").get(f"/review/{job().pk}/").status_code == 200


def test_the_overview_ranks_gaps_by_the_edges_that_read_them(api_as):
    record(edge("raw.a:x", "mid.b:x"), gap("mid.b:cheap"), gap("mid.b:dear"), name="partial")
    record(*[edge("mid.b:dear", f"mart.c:c{at}") for at in range(3)], edge("mid.b:cheap", "mart.c:z"), name="whole")
    record(gap(reason="Syntax error in line 3."), failed=True, name="broken")
    overview = api_as("viewer").get("/api/v1/overview/").json()
    assert overview["jobs"] == {"complete": 1, "partial": 1, "failed": 1, "unanalysed": 0}
    assert [(one["target"] and one["target"]["column"], one["cost"]) for one in overview["costliest_gaps"]] == [
        ("dear", 3),
        ("cheap", 1),
        (None, 0),
    ]
    [broken] = results(api_as("viewer"), "/api/v1/jobs/", coverage="failed")
    assert (broken["name"], broken["reason"]) == ("broken", "Syntax error in line 3.")


def test_a_long_list_on_screen_is_counted_only_so_far_and_still_reaches_its_end(client_as):
    AuditEvent.objects.bulk_create(AuditEvent(actor="steward", action="tag.added", subject=at) for at in range(2601))
    client = client_as("viewer")
    assert "100 of 2,500 or more<" in client.get("/audit/").text
    assert "2,601 of 2,601<" in client.get("/audit/?page=99").text


def test_a_post_without_the_last_slash_stays_a_post(api_as):
    decision = {"relationships": record(edge("raw.a", "mart.a")).proposed, "verdict": "confirmed"}
    assert api_as("steward").post("/api/v1/decisions", decision, follow=True).status_code == 201
