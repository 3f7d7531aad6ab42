"""Search, the drawing, impact, tags and history, through the API."""

import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from lineage import graph, store
from lineage.models import Dataset, Relationship, Tag
from review.models import AuditEvent
from tests.review import estate
from tests.review.estate import confirm
from tests.review.sample_account import decide
from tests.review.users import BANK, SHOP
from tests.services import free_port
from tests.store.helpers import REGION, dataset, edge, gap, job, record, table

pytestmark = pytest.mark.django_db


@pytest.fixture
def steward(api_as):
    estate.build()
    return api_as("steward")


def get(client, route, **query):
    response = client.get(f"/api/v1/{route}/", query)
    assert response.status_code == 200, response.content
    return response.json()


def names(answer):
    return [".".join(filter(None, [item["name"], item["column"]])) for item in answer["results"]]


def cards(drawing):
    return {card["name"]: card for card in drawing["cards"]}


def rows_of(response):
    """Without the last row, which says that this estate has no scanned service."""
    assert response.streaming
    *rows, last = csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode()))
    assert last["type"] == "note" and last["path"].startswith("Not scanned: Glue")
    return rows


def test_search_finds_each_type_with_the_best_match_first(steward):
    confirm(edge("raw.backorders_old:id", "mart.orders_daily:orders"), name="load_orders")
    everything = ["raw.orders", "clean.orders", "mart.orders_daily", "raw.backorders_old"]
    everything += ["mart.orders_daily.orders", "load_orders"]
    assert names(get(steward, "search", q=" ORDERS ")) == everything
    assert names(get(steward, "search", q="raw.orders.amount")) == ["raw.orders.amount"]
    assert names(get(steward, "search", q="id clean")) == ["clean.orders.id"]
    assert names(get(steward, "search", q="orders", type="job")) == ["load_orders"]
    assert names(get(steward, "search", q="%")) == []
    assert steward.get("/api/v1/search/", {"q": "a " * 11}).status_code == 400

    first = get(steward, "search", q="orders", limit=3)
    second = steward.get(first["next"]).json()
    assert (names(first) + names(second), second["next"]) == (everything, None)


def test_search_gives_an_alias_as_its_dataset_and_keeps_to_the_scope(steward, api_as):
    confirm(edge("raw.legacy:amount", "mart.other:paid"), name="old")
    store.merge(dataset("raw.legacy"), dataset("raw.orders"), "One table.", "steward")
    assert names(get(steward, "search", q="legacy")) == ["raw.orders"]
    [amount] = get(steward, "search", q="amount")["results"]
    assert (amount["name"], amount["detail"]) == ("raw.orders", "double")
    assert names(get(api_as("viewer", [BANK]), "search", q="amount")) == ["raw.orders.amount"]
    assert names(get(api_as("viewer", [SHOP]), "search", q="o")) == []


def test_a_drawing_ignores_the_id_of_no_dataset(each_graph, steward):
    ids = dict.fromkeys(("upstream", "downstream", "show"), 999_999)
    usual = cards(get(steward, "drawing", dataset="raw.orders"))
    assert cards(get(steward, "drawing", dataset="raw.orders", column="amount", **ids)).keys() >= usual.keys()


def test_a_drawing_opens_at_one_hop_and_expands_on_demand(each_graph, steward):
    drawn = cards(get(steward, "drawing", dataset="raw.orders"))
    assert {name: card["downstream"]["more"] for name, card in drawn.items()} == {"raw.orders": 0, "clean.orders": 2}
    assert [column["name"] for column in drawn["raw.orders"]["columns"]] == ["id", "amount", "email", "note"]

    wider = get(steward, "drawing", dataset="raw.orders", downstream=drawn["clean.orders"]["id"])
    assert set(cards(wider)) == {"raw.orders", "clean.orders", "mart.big", "mart.sales"}
    assert [(one["reason"], one["into"]) for one in wider["gaps"]] == [("A UDF computes it.", dataset("mart.sales").pk)]

    lit = get(steward, "drawing", dataset="raw.orders", column="AMOUNT")
    assert set(cards(lit)) == {"raw.orders", "clean.orders", "mart.sales", "Weekly"}
    path = {(one["source"]["column"], one["job"]) for one in lit["edges"] if one["lit"]}
    assert path == {("amount", "clean"), ("total", "report"), ("revenue", None)}


def test_a_hub_is_folded_and_costs_no_more_queries(steward):
    def drawing(source, **query):
        with CaptureQueriesContext(connection) as queries:
            return get(steward, "drawing", dataset=source, column="id", **query), len(queries)

    estate.hub(12, "core.small")
    estate.hub(300)
    drawing("core.small")
    (_, few), (large, many) = drawing("core.small"), drawing("core.hub")
    side = cards(large)["core.hub"]["downstream"]
    assert (len(large["cards"]), side["more"], len(side["folded"]), many) == (7, 294, 294, few)
    more, _ = drawing("core.hub", downstream=f"{large['focus']}:30", show=dataset("branch.t299").pk)
    assert len(more["cards"]) == 32
    assert "branch.t299" in cards(more)


def test_a_neighbour_is_drawn_when_only_one_of_its_columns_is_confirmed(steward):
    record(edge("mart.sales", "mart.copy"), edge("mart.sales:buyer", "mart.copy:buyer"), name="copy")
    assert "mart.copy" not in cards(get(steward, "drawing", dataset="mart.sales"))
    decide([Relationship.objects.get(job__name="copy", category="value").pk])
    assert "mart.copy" in cards(get(steward, "drawing", dataset="mart.sales"))


@pytest.mark.parametrize("target", [None, "mart.unseen"])
def test_a_gap_that_no_edge_leads_to_leads_out_of_what_its_job_reads(steward, target):
    confirm(edge("mart.big", "mart.log"), gap(target, "A library may write it."), name="audit")
    [found] = get(steward, "drawing", dataset="mart.big")["gaps"]
    assert (found["into"], found["out_of"]) == (None, [dataset("mart.big").pk])


def test_a_drawing_stops_at_the_scope_whatever_ids_are_given(steward, api_as):
    confirm(edge(f"mart.big@{BANK}", "secret.copy"), edge("secret.copy", "secret.next"), name="take", account=SHOP)
    secret = dataset("secret.copy").pk
    insider = api_as("viewer", [BANK])
    answer = get(insider, "drawing", dataset="mart.big", upstream=secret, downstream=secret, show=secret)
    assert "secret" not in str(answer)
    assert answer["hidden"]
    assert cards(answer)["mart.big"]["hidden"]
    assert insider.get("/api/v1/drawing/", {"dataset": "mart.big", "of": secret, "column": "x"}).status_code == 404


def test_impact_goes_on_from_a_filter_and_names_the_gaps(each_graph, steward):
    answer = get(steward, "impact", dataset="raw.orders", column="amount")
    effects = dict(zip(names(answer), (item["effect"] for item in answer["results"]), strict=True))
    by_value = ["clean", "clean.orders", "clean.orders.total", "report", "mart.sales", "mart.sales.revenue", "Weekly"]
    by_rows = ["pick", "mart.big", "mart.big.id", "export", "s3://out/big", "s3://out/big.id"]
    assert effects == dict.fromkeys(by_value, "value") | dict.fromkeys(by_rows, "rows")
    assert [one["reason"] for one in answer["gaps"]] == ["A UDF computes it."]
    assert names(get(steward, "impact", dataset="raw.orders", column="amount", type="asset")) == ["Weekly"]
    assert names(get(steward, "impact", dataset="raw.orders", column="note")) == []


def test_a_mistyped_name_is_refused_as_json_also_where_csv_was_asked_for(steward):
    response = steward.get("/api/v1/impact/", {"dataset": "raw.orders", "column": "amont", "format": "csv"})
    assert response.status_code == 404
    assert response.json()["detail"] == "raw.orders has no known column amont. Did you mean amount?"
    assert steward.get("/api/v1/tagged/", {"tag": "PPI"}).status_code == 404


def test_the_csv_is_safe_and_says_where_it_is_incomplete(steward):
    confirm(edge("raw.orders:note", "mart.notes:=cmd()"), gap("mart.notes", "-2+3"), name="@job")
    record(edge("mart.notes:=cmd()", "mart.later:x"), name="later")
    query = {"dataset": "raw.orders", "column": "note"}
    rows = rows_of(steward.get("/api/v1/impact/", query, HTTP_ACCEPT="text/csv"))
    assert rows == rows_of(steward.get("/api/v1/impact/", {**query, "format": "csv"}))
    reached = ["job", "dataset", "column"]
    assert [row["type"] for row in rows] == [*reached, *(f"possible_{type}" for type in reached), "gap", "note"]
    assert (rows[0]["name"], rows[2]["column"], rows[6]["path"]) == ("'@job", "'=cmd()", "'-2+3")


@pytest.mark.slow
def test_the_csv_has_what_the_limit_cuts_from_the_screen(api_as, client_as):
    store.decide(record(*(edge("raw.wide:id", f"mart.wide:c{at}") for at in range(2100))).proposed, "confirmed")
    viewer, query = api_as("viewer"), {"dataset": "raw.wide", "column": "id"}
    assert get(viewer, "impact", **query)["truncated"]
    assert "The CSV has them all" in client_as("viewer").get("/impact/", query).text
    assert len(rows_of(viewer.get("/api/v1/impact/", {**query, "format": "csv"}))) == 2102


def test_a_tag_flows_until_a_steward_stops_it_and_again_when_that_code_changes(each_graph, steward):
    tag = {"name": " pii ", "dataset": "raw.orders", "column": "Amount"}
    assert [steward.post("/api/v1/tags/", tag).status_code for _ in range(2)] == [201, 200]
    [carried] = get(steward, f"datasets/{dataset('mart.sales').pk}/tags")["results"]
    assert [step["target"] for step in carried["path"]] == ["clean.orders.total", "mart.sales.revenue"]

    masking = Relationship.objects.get(job__name="report", target_column="revenue")
    stop = {"name": "PII", "relationship": masking.pk, "revision": masking.revision_id, "reason": "Only sums."}
    assert steward.post("/api/v1/tag-stops/", {**stop, "reason": " "}).status_code == 400
    assert steward.post("/api/v1/tag-stops/", stop).status_code == 201
    held = ["raw.orders", "raw.orders.amount", "clean", "clean.orders", "clean.orders.total", "report", "pick"]
    assert sorted(names(get(steward, "tagged", tag="pii"))) == sorted(held)
    audited = AuditEvent.objects.filter(action__startswith="tag.").order_by("pk").values_list("action", "comment")
    assert list(audited) == [("tag.added", ""), ("tag.stopped", "Only sums.")]

    confirm(*estate.report("first(total)"), name="report")
    assert "Weekly" in names(get(steward, "tagged", tag="PII"))
    assert [one["holds"] for one in get(steward, "tag-stops")["results"]] == [False]
    assert steward.post("/api/v1/tag-stops/", stop).status_code == 409


def test_a_report_can_follow_one_tagged_column(steward):
    for column in ("amount", "email"):
        store.add_tag("PII", dataset("raw.orders"), column, "steward")
    query = {"tag": "PII", "dataset": "raw.orders", "type": "column"}
    expected = ["raw.orders.email", "clean.orders.contact", "mart.sales.buyer"]
    assert names(get(steward, "tagged", **query, column="email")) == expected
    rows = rows_of(steward.get("/api/v1/tagged/", {**query, "column": "email", "format": "csv"}))
    assert [f"{row['name']}.{row['column']}" for row in rows] == expected
    assert steward.get("/api/v1/tagged/", {**query, "column": "note"}).status_code == 404

    assert steward.delete(f"/api/v1/tags/{Tag.objects.get(column='email').pk}/").status_code == 204
    assert "mart.sales.buyer" not in names(get(steward, "tagged", tag="PII"))


def test_history_gives_the_graph_of_a_moment_and_the_difference(each_graph, steward):
    then = timezone.now().isoformat()
    revenue = Relationship.objects.get(job__name="report", target_column="revenue")
    decide(record(*estate.report("avg(total)"), name="report").proposed, actor="admin")
    confirm(edge("mart.sales", "mart.copy"), name="copy")
    store.retire_job(job("export"))

    difference = get(steward, "history", since=then)
    assert [one["job"] for one in difference["added"] + difference["removed"]] == ["copy", "export", "export"]
    [changed] = difference["changed"]
    assert [changed[when]["transformation"] for when in ("before", "after")] == ["sum(total)", "avg(total)"]
    assert get(steward, "history", since=then, job="copy")["removed"] == []
    assert steward.get("/api/v1/history/", {"since": then, "until": "2020-01-01"}).status_code == 400

    for as_of, told in ((then, ("sum(total)", "steward")), ("", ("avg(total)", "admin"))):
        explained = get(steward, f"drawing/edges/{revenue.pk}", as_of=as_of)
        assert (explained["transformation"], explained["confirmation"]["actor"]) == told
        assert ("s3://out/big" in cards(get(steward, "drawing", dataset="mart.big", as_of=as_of))) == bool(as_of)
        assert ("export" in names(get(steward, "impact", dataset="mart.big", as_of=as_of))) == bool(as_of)


def test_namesakes_get_a_choice(steward, client_as):
    store.mirror_catalog(SHOP, REGION, [table("raw.orders", "id")])
    for path in ("/graph/", "/impact/"):
        text = client_as("viewer").get(path, {"dataset": "raw.orders"}).text
        assert all(f'?dataset=raw.orders+%23{one.pk}"' in text for one in Dataset.objects.filter(name="raw.orders"))
        assert "Several datasets are called" in text


def test_while_neo4j_is_down_the_pages_say_so_and_the_rest_goes_on(steward, client_as, settings):
    settings.HEADWATER_NEO4J_URL = f"bolt://neo4j:password@127.0.0.1:{free_port()}"
    pages = client_as("steward")
    assert steward.post("/api/v1/tags/", {"name": "PII", "dataset": "raw.orders", "column": "email"}).status_code == 201
    with pytest.raises(graph.GraphUnavailable, match="Neo4j"):
        graph.impact(dataset("raw.orders"))
    for path in ("/impact/", "/tags/report/", "/api/v1/impact/", "/api/v1/drawing/", "/api/v1/tagged/"):
        response = pages.get(path, {"dataset": "raw.orders", "tag": "PII"})
        assert (response.status_code, "Neo4j" in response.text) == (503, True), path
    for path in ("/search/?q=orders", "/tags/", "/tags/report/?tag=PII&part=columns", "/history/"):
        assert pages.get(path).status_code == 200, path
