import json
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from appliance.check.request import request_for
from lineage import graph, store
from lineage.models import Relationship
from tests.store.helpers import ACCOUNT, OTHER, REGION, dataset, edge, gap, output, publish, record, report, table

pytestmark = pytest.mark.django_db

TABLE, ID, TOTAL = edge("raw.a", "mart.b"), edge("raw.a:id", "mart.b:id"), edge("raw.a:amount", "mart.b:total")
KEY = edge("raw.a:email", "mart.b:key", fingerprint="sha2")
COLUMNS = ["id int", "total", "key", "constant"]


@pytest.fixture(autouse=True)
def estate():
    publish(TABLE, ID, TOTAL, KEY, output("mart.b", *COLUMNS))
    publish(*(edge(f"mart.b:{name}", f"bi.c:{name}") for name in ("total", "key", "constant")), name="bi")
    store.add_tag("PII", dataset("raw.a"), "email", "steward")
    store.stop_tag("PII", Relationship.objects.get(source_column="email"), "Hashed.", "steward")


def check(*parts, without=None, columns=COLUMNS, scope=None, **options):
    outputs = [output("mart.b", *(one for one in columns if one.split()[0] != without))] if columns else []
    sent = json.dumps(request_for(report(*parts, *outputs, **options), {})["report"])
    return graph.check(store.report_from_json(json.loads(sent)), account=ACCOUNT, region=REGION, scope=scope)


def said(result):
    lists = ("added", "changed", "removed", "unverified")
    return {name: [one["column"] for one in found] for name in lists if (found := result.to_json()[name])}


def test_the_same_version_is_safe():
    result = check(TABLE, ID, TOTAL, KEY)
    assert (said(result), result.safe, result.known, result.exposures) == ({}, True, True, [])


def test_a_removed_column_breaks_only_if_someone_uses_it(each_graph):
    unused, used = check(TABLE, TOTAL, KEY, without="id"), check(TABLE, ID, KEY, without="total")
    assert (said(unused), unused.safe) == ({"removed": ["id"]}, True)
    assert (said(used), used.safe) == ({"removed": ["total"]}, False)
    assert {item.name for item in used.removed[0].impact.items} == {"bi", "bi.c"}
    assert not check(TABLE, ID, TOTAL, KEY, without="constant").safe


def test_a_dataset_that_is_no_longer_written_is_one_removal():
    result = check(edge("raw.a", "mart.new"), columns=None)
    assert (said(result), result.safe) == ({"added": [None], "removed": [None]}, False)


def test_changes_are_described_and_break_nothing():
    result = check(
        TABLE,
        ID,
        KEY,
        edge("raw.a:net", "mart.b:total"),
        edge("raw.a:id", "mart.b"),
        columns=["id bigint", *COLUMNS[1:]],
    )
    assert [one.detail for one in result.changed] == [
        "Now also from raw.a.id (filter).",
        "Its type changes from int to bigint.",
        "Now from raw.a.net. No longer from raw.a.amount.",
    ]
    assert result.safe


def test_a_gap_or_a_failure_is_not_a_removal_and_not_safe_either():
    hidden, failed = check(TABLE, ID, KEY, gap("mart.b"), columns=None), check(gap(), columns=None, failed=True)
    assert (said(hidden), hidden.safe) == ({"unverified": ["constant", "total"]}, False)
    assert (failed.removed, failed.safe) == ([], False)
    assert (hidden.unsafe, failed.unsafe, failed.unknown[0]) == ([], [], "it cannot be read")
    assert check(TABLE, ID, KEY, gap("mart.b:total", sources=["raw.a:amount"])).unknown == [
        "a gap hides what is used downstream"
    ]
    assert check(TABLE, TOTAL, KEY, gap("mart.b:id", sources=["raw.a:id"])).safe
    publish(TABLE, ID, KEY, gap("mart.b"))
    assert check(TABLE, ID, KEY, gap("mart.b"), columns=None).safe


def test_tagged_data_spreads_to_a_new_place_and_nothing_is_stored(each_graph):
    graph.drain()
    with CaptureQueriesContext(connection) as queries:
        result = check(TABLE, ID, TOTAL, KEY, edge("raw.a:email", "s3://public/list:to", "rename"))
    [spread] = result.exposures
    assert (spread.tag, result.safe) == ("PII", False)
    assert graph.path_text(spread.path) == "raw.a.email -[load: rename]-> s3://public/list.to"
    assert all(query["sql"].lstrip("(").startswith(("SELECT", "WITH RECURSIVE")) for query in queries)


def test_taking_the_mask_off_spreads_the_tag_all_the_way_down():
    result = check(TABLE, ID, TOTAL, edge("raw.a:email", "mart.b:key", fingerprint="lower"))
    assert [(one.dataset, one.column) for one in result.exposures] == [("mart.b", "key"), ("bi.c", "key")]


def test_users_that_wait_for_review_count_and_so_do_those_that_may_exist():
    record(edge("mart.b:id", "bi.new:id"), name="new")
    assert check(TABLE, TOTAL, KEY, without="id").unsafe == ["it removes what is used downstream"]
    store.decide(Relationship.objects.filter(job__name="new").values_list("pk", flat=True), "rejected")
    assert check(TABLE, TOTAL, KEY, without="id").safe
    publish(edge("mart.b", "s3://partner/b"), name="copy")
    result = check(TABLE, TOTAL, KEY, without="id")
    assert (result.unsafe, result.unknown) == ([], ["it removes what may be used downstream"])


@pytest.mark.parametrize(
    ("old", "new", "safe"),
    [
        *[("decimal(12,2)", new, False) for new in ("boolean", "string", "double", "decimal(12,4)", "decimal(14,0)")],
        *[("int", new, True) for new in ("bigint", "double", "decimal(12,2)")],
        *[("bigint", new, False) for new in ("int", "float", "void")],
        ("decimal(12,2)", "decimal(18,4)", True),
        ("decimal(10,0)", "int", False),
        ("date", "timestamp", True),
        ("timestamp", "date", False),
        ("array<struct<a:int>>", "array<struct<a:bigint,b:string>>", True),
        ("struct<a:int,b:int>", "struct<a:int>", False),
        ("map<string,int>", "map<string,boolean>", False),
    ],
)
def test_a_used_column_may_only_be_widened(old, new, safe):
    publish(TABLE, ID, TOTAL, KEY, output("mart.b", "id int", f"total {old}", "key", "constant"))
    result = check(TABLE, ID, TOTAL, KEY, columns=["id boolean", f"total {new}", "key", "constant"])
    assert result.unsafe == ([] if safe else ["it gives an incompatible type to what is used downstream"])


def test_a_type_that_is_not_known_is_taken_from_the_catalog_or_cannot_be_told():
    recomputed = (TABLE, ID, KEY, edge("raw.a:amount", "mart.b:total", fingerprint="other"))
    columns = ["id int", "total boolean", "key", "constant"]
    assert check(*recomputed, columns=columns).unknown == ["it may change the type of what is used downstream"]
    store.mirror_catalog(ACCOUNT, REGION, [table("mart.b", "id int", "total boolean", "key", "constant")])
    assert check(*recomputed, columns=columns).safe


def test_a_used_column_may_not_lose_its_sources():
    assert check(TABLE, ID, KEY).unsafe == ["it takes the sources from what is used downstream"]
    assert check(TABLE, TOTAL, KEY).safe


def test_columns_that_pass_unnamed_are_missed_when_they_go():
    unnamed, rest = output("mart.b", "id int", complete=False), gap("mart.b", sources=["raw.z"])
    publish(TABLE, ID, rest, unnamed)
    same = check(TABLE, ID, rest, unnamed, columns=None)
    assert (said(same), same.gaps, same.safe) == ({}, [], True)
    assert said(check(TABLE, ID, columns=["id int"])) == {"removed": ["constant", "key", "total"]}
    dropping = (TABLE, ID, rest, replace(unnamed, absent=("total",)))
    assert check(*dropping, columns=None).unsafe == ["it removes what is used downstream"]
    assert not check(TABLE, ID, rest, output("mart.b", "id int", "total void", complete=False), columns=None).safe
    record(*dropping)
    assert check(*dropping, columns=None).safe


@pytest.mark.parametrize(
    ("part", "place", "doubt"),
    [
        (edge("raw.a", "s3://partner/a"), "s3://partner/a", "table_edge"),
        (gap("mart.other", sources=["raw.a"]), "mart.other", "gap"),
        (gap("mart.other:x"), "mart.other", "gap"),
        (gap(sources=["raw.a:email"]), None, "unknown_target"),
    ],
)
def test_tagged_data_that_may_reach_a_new_place_is_not_safe_until_it_is_deployed(part, place, doubt):
    result = check(TABLE, ID, TOTAL, KEY, part)
    assert (result.unsafe, result.unknown) == ([], ["tagged data may reach a new place"])
    assert [(one.dataset, one.doubt, one.path[0].job) for one in result.exposures] == [(place, doubt, "load")]
    record(TABLE, ID, TOTAL, KEY, part, output("mart.b", *COLUMNS))
    assert (check(TABLE, ID, TOTAL, KEY, part).safe, check(TABLE, ID, TOTAL, KEY, part).gaps) == (True, [])


def test_a_gap_counts_when_it_newly_takes_in_tagged_data():
    record(TABLE, ID, TOTAL, KEY, gap(sources=["raw.a:id"]), output("mart.b", *COLUMNS))
    assert check(TABLE, ID, TOTAL, KEY, gap(sources=["raw.a:id", "raw.a:amount"])).safe
    assert not check(TABLE, ID, TOTAL, KEY, gap(sources=["raw.a:id", "raw.a:email"])).safe


def test_what_is_pending_or_rejected_is_no_change_until_its_code_changes():
    leak = edge("raw.a:email", "mart.b:to")
    [pending] = record(TABLE, ID, TOTAL, KEY, leak, output("mart.b", *COLUMNS)).proposed
    assert check(TABLE, ID, TOTAL, KEY, leak).safe
    assert check(TABLE, ID, TOTAL, KEY, replace(leak, fingerprint="other")).safe
    store.decide([pending], "rejected")
    assert check(TABLE, ID, TOTAL, KEY, leak).safe
    assert not check(TABLE, ID, TOTAL, KEY, replace(leak, fingerprint="other")).safe


def test_a_change_behind_a_stop_is_not_safe_even_where_the_tag_arrives_anyway():
    publish(edge("raw.a:email", "mart.b:key"), name="other")
    result = check(TABLE, ID, TOTAL, replace(KEY, fingerprint="lower"))
    assert (result.unsafe, result.exposures) == (["the code behind a tag's stop changes"], [])
    assert [one["reason"] for one in result.to_json()["stops"]] == ["Hashed."]


def test_a_user_outside_the_scope_counts_without_being_named():
    publish(edge(f"mart.b:id@{ACCOUNT}", "d.theirs:id"), account=OTHER)
    result = check(TABLE, TOTAL, KEY, without="id", scope={ACCOUNT})
    assert not result.safe
    assert "theirs" not in str(result.to_json())


def test_the_other_argument_sets_and_a_new_job_remove_nothing():
    publish(edge("raw.a", "mart.us"), key="us")
    assert said(check(TABLE, ID, TOTAL, KEY)) == said(check(edge("raw.a", "mart.us"), columns=None)) == {}
    new = check(ID, columns=None, name="new")
    assert (said(new), new.known, new.safe) == ({"added": [None, "id"]}, False, True)


@pytest.mark.parametrize(
    "given",
    [
        [],
        {"job": 1},
        {"job": "j", "edges": [1]},
        {"job": "j", "edges": [{}]},
        {"job": "j", "outputs": [{"columns": [[]]}]},
    ],
)
def test_what_is_not_a_report_is_refused(given):
    with pytest.raises(store.Refused, match="In the report"):
        store.report_from_json(given)
