from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from lineage import graph, store
from lineage.analysis.report import Quote
from lineage.models import Drift
from tests.store.helpers import ACCOUNT, OTHER, REGION, SCRIPT, edge, job, output, publish, published, record, table

pytestmark = pytest.mark.django_db


def mirror(*tables, listed=("raw",)):
    store.mirror_catalog(ACCOUNT, REGION, tables, listed=listed)


def drifts():
    return [
        (one.column, one.change, one.old_type, one.new_type)
        for one in Drift.objects.open().filter(job=None).order_by("column")
    ]


def test_the_mirror_answers_as_the_catalog_did():
    orders = replace(
        table("raw.orders", "id int", "amount double", location="s3://lake/orders"),
        partition_keys=(("day", "date"),),
        parameters=(("classification", "parquet"),),
    )
    mirror(orders, table("raw.all", "x", location="s3://lake"))
    catalog = store.MirroredCatalog(ACCOUNT, REGION)
    assert catalog.table("raw", "orders") == catalog.table_at("s3a://lake/orders/day=1/") == orders
    assert (catalog.databases(), len(catalog.tables("raw")), catalog.table("raw", "none")) == (["raw"], 2, None)
    assert store.MirroredCatalog(OTHER, REGION).table("raw", "orders", ACCOUNT).account == ACCOUNT
    assert store.MirroredCatalog(OTHER, REGION, {OTHER}).table("raw", "orders", ACCOUNT) is None


def test_an_unchanged_catalog_writes_no_row():
    tables = [table(f"raw.t{n}", "x", "y", location=f"s3://lake/{n}") for n in range(30)]
    mirror(*tables)
    with CaptureQueriesContext(connection) as queries:
        mirror(*tables)
    assert len(queries) < 20
    assert not [query for query in queries if query["sql"].startswith("INSERT")]


def test_drift_is_flagged_where_lineage_depends_on_it_and_keeps_its_impact():
    mirror(table("raw.a", "gone", "typed int", "unused", "waiting", "spaced map<a,b>"))
    publish(*(edge(f"raw.a:{name}", f"mart.b:{name}") for name in ("gone", "typed", "spaced")))
    record(edge("raw.a:waiting", "mart.c:x"), name="unreviewed")
    mirror(replace(table("raw.a"), columns=(("spaced", "MAP<a, b>"), ("typed", "string"))))
    assert drifts() == [
        ("gone", "dropped", "string", ""),
        ("typed", "retyped", "int", "string"),
        ("waiting", "dropped", "string", ""),
    ]
    record(edge("raw.a:typed", "mart.b:typed"))
    drift = Drift.objects.get(column="gone", job=None)
    impact = graph.impact(drift.dataset, drift.column, as_of=drift.noticed_at)
    assert {(item.name, item.column) for item in impact.items} == {("load", None), ("mart.b", None), ("mart.b", "gone")}
    mirror(table("raw.a", "gone", "typed int", "waiting", "spaced map<a,b>"))
    assert drifts() == []


def test_a_table_that_is_not_listed_is_flagged_and_loses_nothing():
    mirror(table("raw.a", "x"), table("other.a", "x"))
    publish(edge("raw.a:x", "other.a:x"))
    mirror(listed=())
    mirror(table("raw.a"))
    assert drifts() == []
    mirror()
    mirror()
    assert (drifts(), len(published())) == ([("", "unlisted", "", "")], 1)
    mirror(table("raw.a", "x"))
    assert drifts() == []


def test_a_writers_columns_are_offered_to_readers_with_its_code_as_evidence():
    record(output("s3://lake/stage", "id int", "loaded"), name="writer")
    found = store.written_schema("s3://lake/stage/day=2026-01-01/", reader=job("reader"))
    assert (found.dataset, found.location, found.columns) == ("s3://lake/stage",) * 2 + (
        (("id", "int"), ("loaded", "")),
    )
    assert found.evidence == (Quote(SCRIPT, 9, 9, "write"),)
    assert store.written_schema("s3://lake/stage", reader=job("writer")) is None
    assert store.written_schema("s3://lake/stage/rejects") is None
    assert store.written_schema("s3://lake/stage", scope={OTHER}) is None

    for account, files in ((ACCOUNT, ["s3://etl/reader.py", SCRIPT]), (OTHER, ["s3://etl/reader.py"])):
        read = record(
            edge("s3://lake/stage:id", "mart.b:id"), name="reader", account=account, script="s3://etl/reader.py"
        )
        assert [file.uri for file in read.analysis.files.order_by("pk")] == files


@pytest.mark.parametrize(
    "second", [output("s3://lake/stage", "other"), output("s3://lake/stage", "id", complete=False)]
)
def test_writers_that_disagree_or_do_not_know_give_no_schema(second):
    record(output("s3://lake/stage", "id"), name="writer")
    record(second, name="second")
    assert store.written_schema("s3://lake/stage") is None
    store.retire_job(job("second"))
    record(name="writer", failed=True)
    assert store.written_schema("s3://lake/stage").columns == (("id", ""),)
