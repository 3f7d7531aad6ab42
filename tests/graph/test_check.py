import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from lineage import graph, store
from lineage.models import Relationship
from tests.store.helpers import ACCOUNT, OTHER, REGION, dataset, edge, gap, output, publish, report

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
    sent = json.dumps(store.report_to_json(report(*parts, *outputs, **options)))
    return graph.check(store.report_from_json(json.loads(sent)), account=ACCOUNT, region=REGION, scope=scope)


def said(result):
    lists = ("added", "changed", "removed", "unverified")
    return {name: [one["column"] for one in found] for name in lists if (found := result.to_json()[name])}


def test_the_same_version_is_safe():
    result = check(TABLE, ID, TOTAL, KEY)
    assert (said(result), result.safe, result.known, result.spreads) == ({}, True, True, [])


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
    assert check(TABLE, ID, KEY, gap("mart.b:total")).safe
    publish(TABLE, ID, KEY, gap("mart.b"))
    assert check(TABLE, ID, KEY, gap("mart.b"), columns=None).safe


def test_tagged_data_spreads_to_a_new_place_and_nothing_is_stored(each_graph):
    graph.drain()
    with CaptureQueriesContext(connection) as queries:
        result = check(TABLE, ID, TOTAL, KEY, edge("raw.a:email", "s3://public/list:to", "rename"))
    [spread] = result.spreads
    assert (spread.tag, result.safe) == ("PII", False)
    assert graph.path_text(spread.path) == "raw.a.email -[load: rename]-> s3://public/list.to"
    assert all(query["sql"].lstrip("(").startswith("SELECT") for query in queries)


def test_taking_the_mask_off_spreads_the_tag_all_the_way_down():
    result = check(TABLE, ID, TOTAL, edge("raw.a:email", "mart.b:key", fingerprint="lower"))
    assert [(one.dataset, one.column) for one in result.spreads] == [("mart.b", "key"), ("bi.c", "key")]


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
