"""What stewards add by hand: edges, annotations, assets and merges. And drift."""

import pytest

from lineage import graph, store
from lineage.models import Dataset
from tests.review.users import BANK, SHOP
from tests.store.helpers import REGION, dataset, edge, gap, job, publish, published, record, table

pytestmark = pytest.mark.django_db


def manual(source="raw.a", **fields):
    ends = {"source": {"dataset": source, "column": "X"}, "target": {"dataset": "mart.a", "column": "score"}}
    return {"job_id": job().pk, **ends, "kind": "calculation", "reason": "The UDF scales x.", **fields}


def test_a_manual_edge_closes_a_gap_until_it_is_withdrawn(api_as):
    def gaps():
        return [one["id"] for one in api.get("/api/v1/gaps/").json()["results"]]

    publish(edge("raw.a", "mart.a"), gap("mart.a:score"))
    api = api_as("steward")
    [pk] = gaps()
    assert api.post("/api/v1/relationships/", manual(closes=pk, reason=" ")).status_code == 400
    added = api.post("/api/v1/relationships/", manual(closes=pk)).json()
    assert (added["origin"], added["status"], gaps()) == ("manual", "confirmed", [])
    assert added["evidence"] == [{"person": "steward", "reason": "The UDF scales x."}]
    assert "raw.a:x > mart.a:score" in published()
    assert api.delete(f"/api/v1/relationships/{added['id']}/").status_code == 204
    assert (published(), gaps()) == (["raw.a > mart.a"], [pk])


def test_a_refused_manual_edge_leaves_no_dataset_behind(api_as):
    record(edge("raw.a", "mart.a"))
    assert api_as("steward").post("/api/v1/relationships/", manual("raw.typo", kind="table")).status_code == 400
    assert not Dataset.objects.filter(name="raw.typo").exists()


def test_a_manual_edge_does_not_open_another_accounts_path(api_as):
    record(edge("raw.a", "mart.a"))
    record(edge("s3://theirs/data", "mart.b"), account=SHOP)
    api = api_as("steward", [BANK])
    assert api.post("/api/v1/relationships/", manual("s3://theirs/data")).status_code == 404
    assert api.post("/api/v1/relationships/", manual("s3://new/data")).status_code == 201


def test_annotations_outlast_a_new_analysis(api_as):
    [pk] = record(edge("raw.a:x", "mart.a:x")).proposed
    urls = [f"/api/v1/relationships/{pk}/", f"/api/v1/datasets/{dataset('mart.a').pk}/"]
    for url in urls:
        api_as("steward").patch(url, {"purpose": "Billing", "owner": "Finance"})
        api_as("steward").patch(url, {"owner": "Risk"})
    record(edge("raw.a:x", "mart.a:x", fingerprint="changed"))
    for url in urls:
        assert api_as("viewer").get(url).json().items() >= {"purpose": "Billing", "owner": "Risk"}.items()


def test_impact_reaches_an_asset_for_as_long_as_it_consumes_the_column(api_as):
    def reached(column):
        return {item.name for item in graph.impact(dataset("raw.a"), column).items if item.type == "asset"}

    def asset(column):
        return {"kind": "dashboard", "name": "Sales", "consumes": [{"dataset": "mart.a", "column": column}]}

    publish(edge("raw.a:x", "mart.a:x"), edge("raw.a:y", "mart.a:y"))
    api = api_as("steward")
    assert api.post("/api/v1/assets/", asset("x") | {"url": "javascript:alert(1)"}).status_code == 400
    assert api.post("/api/v1/assets/", asset("typo")).status_code == 404
    url = f"/api/v1/assets/{api.post('/api/v1/assets/', asset('x')).json()['id']}/"
    assert (reached("x"), reached("y")) == ({"Sales"}, set())
    assert [end["column"] for end in api.put(url, asset("y")).json()["consumes"]] == ["y"]
    assert (reached("x"), reached("y")) == (set(), {"Sales"})
    api.delete(url)
    assert reached("y") == set()


def test_a_merge_joins_the_graph_and_can_be_undone(api_as):
    def upstream():
        return {node["dataset"] for node in api.get("/api/v1/graph/?dataset=mart.c").json()["nodes"]}

    publish(edge("raw.a", "s3://lake/b"), name="writer")
    publish(edge("mid.b", "mart.c"), name="reader")
    api = api_as("steward")
    merge = api.post("/api/v1/merges/", {"alias": "s3://lake/b/", "into": "mid.b", "reason": "Same files."}).json()
    assert upstream() == {"mart.c", "mid.b", "raw.a"}
    [node] = api.get("/api/v1/datasets/?q=lake").json()["results"]
    assert api.get(f"/api/v1/datasets/{node['id']}/").json()["aliases"] == ["s3://lake/b"]
    api.delete(f"/api/v1/merges/{merge['id']}/")
    assert upstream() == {"mart.c", "mid.b"}


def test_a_merge_needs_every_account_that_it_touches(api_as):
    record(edge("s3://lake/b", "mart.c"))
    record(edge("s3://lake/b", "mart.d"), account=SHOP)
    merge = {"alias": "s3://lake/b", "into": "mart.c", "reason": "Same files."}
    assert api_as("steward", [BANK]).post("/api/v1/merges/", merge).status_code == 403


def test_drift_is_listed_with_its_impact_until_it_is_acknowledged(api_as):
    def listed():
        return api.get("/api/v1/drift/?open=true").json()["results"]

    store.mirror_catalog(BANK, REGION, [table("raw.a", "x", "y")])
    publish(edge("raw.a:x", "mart.a:z"))
    store.mirror_catalog(BANK, REGION, [table("raw.a", "y")])
    api = api_as("steward")
    [drift] = listed()
    assert (drift["column"], drift["change"]) == ("x", "dropped")
    assert "z" in {item["column"] for item in api.get(f"/api/v1/drift/{drift['id']}/").json()["impact"]["results"]}
    assert [api.post(f"/api/v1/drift/{drift['id']}/acknowledge/", {}).status_code for _ in "12"] == [200, 409]
    assert listed() == []


def test_the_code_diff_is_in_the_api(api_as):
    record(edge("raw.a", "mart.a"), code="a = 1\nb = 2")
    record(edge("raw.a", "mart.a"), code="a = 1\nb = 3")
    [change] = api_as("steward").get(f"/api/v1/jobs/{job().pk}/changes/").json()["files"]
    assert change["diff"].endswith(" a = 1\n-b = 2\n+b = 3")
