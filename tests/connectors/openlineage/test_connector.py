"""What each producer's events amount to, and no more."""

from itertools import permutations

import pytest
from django.db import transaction

from lineage import store
from lineage.models import Dataset, Gap, Job, Relationship, Run, Transfer
from tests.ingest.events.helpers import (
    COLUMN_EDGE,
    FILTER,
    GLUE,
    IDENTITY,
    ORDERS,
    SALES,
    START,
    TABLE_EDGE,
    action,
    columns,
    data,
    edges,
    event,
    field,
    glue,
    send,
)
from tests.store.helpers import ACCOUNT, REGION, dataset, table

pytestmark = pytest.mark.django_db
WHOLE = {TABLE_EDGE: "table", COLUMN_EDGE: "aggregation"}


def test_any_order_and_any_repeat_gives_the_same():
    counted = {**data("s3://lake/mart/sales"), "outputFacets": {"outputStatistics": {"rowCount": 7}}}
    parts = [action("START", [ORDERS], [SALES]), action("RUNNING", [], [counted], minute=1), action(minute=2)]
    for order in permutations(parts):
        with transaction.atomic():
            send(*order, order[0])
            run, written = Run.objects.get(), Transfer.objects.get(writes=True)
            assert edges() == WHOLE
            assert (run.run_id, run.state, run.steps.count()) == ("r1", "SUCCEEDED", 1)
            assert (run.started_at, (run.ended_at - START).seconds) == (START, 120)
            assert (written.dataset.name, written.rows) == ("mart.sales", 7)
            transaction.set_rollback(True)


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2)])
def test_a_later_facet_replaces_an_earlier_one_whole(order):
    draft = glue("mart.sales", columnLineage=columns(guess=[field(ORDERS, "id", IDENTITY)]))
    parts = [action("START", [ORDERS], [draft]), action("RUNNING", [], [SALES], minute=1), action(minute=2)]
    send(*(parts[index] for index in order))
    assert edges() == WHOLE


def test_a_later_run_that_shows_less_erases_nothing():
    send(action("COMPLETE", [ORDERS], [SALES]))
    send(action("COMPLETE", [ORDERS], [glue("mart.sales")], run="a2", of="r2", minute=9), action("OTHER", minute=5))
    assert edges() == WHOLE


@pytest.mark.parametrize(
    ("types", "state"),
    [(["START"], "RUNNING"), (["FAIL"], "FAILED"), (["ABORT"], "STOPPED"), (["FAIL", "COMPLETE"], "FAILED")],
)
def test_a_run_that_has_not_succeeded_proves_no_edge(types, state):
    error = {"message": "No space left"}
    send(*(action(type, [ORDERS], [SALES], minute=at, errorMessage=error) for at, type in enumerate(types)))
    assert edges() == {} and not Transfer.objects.written().exists()
    assert (Run.objects.get().state, Run.objects.get().steps.get().error) == (state, "No space left")


@pytest.mark.parametrize("copied", [False, True])
def test_influences_are_the_datasets_and_never_a_columns_source(copied):
    influences = [
        field(ORDERS, "status", FILTER),
        field(ORDERS, "shop", ("INDIRECT", "GROUP_BY"), ("INDIRECT", "JOIN"), FILTER),  # as Spark infers it
        field(ORDERS, "items", FILTER),
        field(ORDERS, "day", ("INDIRECT", "SORT"), ("INDIRECT", "WINDOW"), ("INDIRECT", "CONDITIONAL")),
        field(ORDERS, "_file", FILTER),
    ]
    each = influences if copied else []
    facet = columns(
        [] if copied else influences,
        ID=[field(ORDERS, "Id", IDENTITY), *each],
        total=[field(ORDERS, "amount", IDENTITY), *each],
    )
    orders = glue("raw.orders", schema={"fields": [{"name": "items", "type": "array"}]})
    send(action("COMPLETE", [orders], [glue("mart.sales", columnLineage=facet)]))
    assert sorted(Relationship.objects.values_list("source_column", "target_column", "kind")) == [
        ("", "", "table"),
        ("amount", "total", "rename"),
        ("id", "id", "direct"),
        ("shop", "", "group"),
        ("shop", "", "join"),
        ("status", "", "filter"),
    ]


@pytest.mark.parametrize("on_the_job", [False, True])
def test_the_lineage_facet_wins(on_the_job):
    source = {"namespace": GLUE, "name": "table/raw/returns", "type": "DATASET"}
    said = {"inputs": [source, {"type": "JOB"}], "fields": {"refund": {"inputs": [source | {"field": "sum"}]}}}
    sent = event("load", "COMPLETE", [ORDERS], [{**SALES, "facets": SALES["facets"] | {"lineage": said}}])
    if on_the_job:
        entry = {"namespace": SALES["namespace"], "name": SALES["name"], "type": "DATASET", **said}
        sent["outputs"], sent["job"]["facets"]["lineage"] = [SALES], {"entries": [entry]}
    send(sent)
    assert edges() == {"raw.returns > mart.sales": "table", "raw.returns:sum > mart.sales:refund": "calculation"}


def test_airflow_a_task_with_several_inputs_and_outputs_is_a_gap():
    facets = {
        "parent": {"run": {"runId": "dag-run"}, "job": {"namespace": "prod", "name": "nightly"}},
        "airflow": {"dagRun": {"conf": {"day": "2026-01-31", "limit": 5, "api_token": "t0ps3cret"}}},
    }
    ins, outs = [glue("a.one"), glue("a.two")], [glue("b.one"), glue("b.two")]
    read = send(
        event("nightly", "START", run="dag-run", tool="AIRFLOW"),
        event("nightly.wait", "COMPLETE", run="t0", tool="AIRFLOW", **facets),
        event("nightly.shuffle", "COMPLETE", ins, outs, run="t1", tool="AIRFLOW", **facets),
        event("nightly.fan_out", "COMPLETE", ins[:1], outs, run="t2", tool="AIRFLOW", **facets),
    )
    assert [one.job and one.job.name for one in read] == [None, None, "nightly.shuffle", "nightly.fan_out"]
    assert edges() == {"a.one > b.one": "table", "a.one > b.two": "table"}
    assert {one.confidence for one in Relationship.objects.all()} == {0.7}
    assert [(one.job.name, one.target.name, len(one.sources)) for one in Gap.objects.order_by("pk")] == [
        ("nightly.shuffle", "b.one", 2),
        ("nightly.shuffle", "b.two", 2),
    ]
    send(event("nightly.shuffle", "COMPLETE", ins[:1], outs[:1], run="t3", minute=1, tool="AIRFLOW"))
    assert [one.target.name for one in Gap.objects.open()] == ["b.two"]
    run = Run.objects.get(run_id="t1")
    assert (run.trigger, run.arguments) == (
        "nightly",
        {"day": "2026-01-31", "limit": "[redacted]", "api_token": "[redacted]"},
    )


def test_airflow_sql_without_column_lineage_is_analysed():
    shop = "postgres://db:5432/shop.public."
    sql = """INSERT INTO totals (shop, total) SELECT shop_id, sum(amount) FROM public.orders GROUP BY shop_id;
             INSERT INTO names (name) SELECT s.name FROM shops s JOIN scratch t ON t.id = s.id"""
    ins, outs = [data(shop + "orders"), data(shop + "shops")], [data(shop + "totals"), data(shop + "names")]
    send(event("nightly.sql", "COMPLETE", ins, outs, tool="AIRFLOW", sql=sql))
    assert {name.replace(shop, ""): kind for name, kind in edges().items()} == {
        "orders > totals": "table",
        "orders:shop_id > totals:shop": "rename",
        "orders:amount > totals:total": "aggregation",
        "orders:shop_id > totals": "group",
        "shops > names": "table",
        "shops:name > names:name": "direct",
        "shops:id > names": "join",
    }
    assert not Gap.objects.exists()


def test_sql_alone_is_read_against_the_catalog():
    store.mirror_catalog(ACCOUNT, REGION, [table("raw.orders", "amount"), table("mart.sales", "revenue")])
    send(event("query", sql="INSERT INTO mart.sales SELECT * FROM raw.orders"))
    assert edges() == {TABLE_EDGE: "table", COLUMN_EDGE: "rename"}
    assert Dataset.objects.count() == 2


@pytest.mark.parametrize("sql", ["SELECT amount AS revenue FROM raw.orders", "not (((SQL"])
def test_a_spark_query_that_may_be_only_a_part_of_the_plan_gives_no_columns(sql):
    send(action("COMPLETE", [ORDERS], [glue("mart.sales")], sql=sql))
    assert edges() == {TABLE_EDGE: "table"}


@pytest.mark.parametrize("late", [False, True])
def test_dbt_statements_give_their_model_its_columns(late):
    def statement(number, sql):
        parent = {"run": {"runId": "r1"}, "job": {"namespace": "prod", "name": "model.shop.sales"}}
        sent = event(f"model.shop.sales.sql.{number}", run=f"s{number}", tool="DBT", sql=sql, parent=parent)
        sent["job"]["facets"]["jobType"]["jobType"] = "SQL"
        return sent

    build = '/* {} */ create  table "shop"."mart"."sales__dbt_tmp"\n as\n (select sum(amount) revenue from raw.orders);'
    hook = "create table audit as (select id as seen from raw.orders)"
    model = [event("model.shop.sales", "COMPLETE", [ORDERS], [glue("mart.sales")], minute=1, tool="DBT")]
    statements = [statement(*one) for one in enumerate(["BEGIN", build, hook])]
    send(*(model + statements if late else statements + model))
    assert edges() == WHOLE and Run.objects.get().job.name == "model.shop.sales"


def test_trino_queries_into_one_table_are_one_job():
    orders = data("trino://trino:8080/hive.raw.orders")
    facet = columns([field(orders, "amount"), field(orders, "status")], revenue=[field(orders, "amount")])
    sales = data("trino://trino:8080/hive.mart.sales", columnLineage=facet)
    for number, outputs in enumerate(([sales], [sales], [])):
        query = f"20260131_060000_0000{number}_ab3de"
        send(
            event(query, "START", run=query, tool="TRINO"),
            event(query, "COMPLETE", [orders], outputs, run=query, minute=1, tool="TRINO"),
        )
    assert [(one.name, one.runs.count()) for one in Job.objects.all()] == [("trino into hive.mart.sales", 2)]
    assert sorted(edges().values()) == ["calculation", "table"]
    assert {run.started_at for run in Run.objects.all()} == {START}


def test_flink_shows_its_edges_while_it_runs():
    started = event("clicks", "START", [data("kafka://broker:9092/Clicks")], [ORDERS], tool="FLINK")
    started["job"]["facets"]["jobType"]["processingType"] = "STREAMING"
    send(started, event("clicks", "RUNNING", minute=1, checkpoints={"completed": 3}))
    assert edges() == {"kafka://broker:9092/Clicks > raw.orders": "table"}
    assert (Run.objects.get().state, Run.objects.get().ended_at) == ("RUNNING", None)


def test_a_dataset_event_ties_a_path_to_its_table():
    send(event("copy", None, [data("s3://lake/raw/orders/day=1")], [data("s3://b/out")]))
    described = glue("raw.orders", schema={"fields": [{"name": "Amount", "type": "int"}]})
    send({"eventTime": "2026-01-31T06:00:00", "dataset": described})
    assert edges() == {"raw.orders > s3://b/out": "table"}
    assert [column.name for column in dataset("raw.orders").columns.all()] == ["amount"]
    assert Job.objects.count() == 1


def test_another_metastores_table_is_not_glues_namesake():
    store.mirror_catalog(ACCOUNT, REGION, [table("raw.orders", "amount", location="s3://lake/raw/orders")])
    link = {"identifiers": [{"namespace": "hive://metastore:9083", "name": "raw.orders", "type": "TABLE"}]}
    send(action("COMPLETE", [data("s3://other/orders", symlinks=link)], [data("s3://b/out")]))
    assert edges() == {"s3://other/orders > s3://b/out": "table"}


@pytest.mark.parametrize("junk", [None, 7, "x\0\ud800", [], [[]], {"": 10**30}, [{"name": 1}]])
def test_malformed_facets_are_passed_over(junk):
    def spoiled(**shapes):
        return {name: dict.fromkeys(keys.split(), junk) if keys else junk for name, keys in shapes.items()}

    facets = spoiled(schema="fields", symlinks="identifiers", columnLineage="fields dataset", subset="inputCondition")
    facets |= spoiled(outputStatistics="rowCount size", version="datasetVersion", lifecycleStateChange="")
    of_run = spoiled(parent="run job", spark_properties="properties", executionParameters="parameters", airflow="")
    send(event("copy", "COMPLETE", [data("s3://b/in", **facets)], [data("s3://b/out", **facets)], **of_run))
    assert edges() == {"s3://b/in > s3://b/out": "table"}
