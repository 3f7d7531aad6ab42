"""A runtime edge lands where the static one is, whichever comes first."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from lineage import store
from lineage.analysis.gap_codes import Cause
from lineage.analysis.report import Endpoint
from lineage.ingest.events import inbox
from lineage.ingest.events.observations import DatasetName, DatasetUse, JobName, Observation
from lineage.models import Dataset, Event, Gap, Job, Relationship, Run, Transfer
from review.models import Policy
from tests.ingest.events.helpers import (
    COLUMN_EDGE,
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
    observe,
    seen,
    send,
)
from tests.review.sample_account import decide
from tests.review.users import person
from tests.store.helpers import ACCOUNT, OTHER, REGION, dataset, edge, gap, job, published, record, statuses, table

pytestmark = pytest.mark.django_db
CODE = (edge("raw.orders", "mart.sales"), edge("raw.orders:amount", "mart.sales:revenue", "cast"))
BOTH = {TABLE_EDGE: "both", COLUMN_EDGE: "both"}


def catalog(account=ACCOUNT):
    names = ("raw.orders", "mart.sales")
    tables = [table(name, "amount", "revenue", location="s3://lake/" + name.replace(".", "/")) for name in names]
    store.mirror_catalog(account, REGION, tables)


def test_a_run_is_more_evidence_for_the_same_edge_and_keeps_its_verdict():
    catalog()
    decide(record(*CODE, name="Load-OrdersV2").proposed)
    send(action("COMPLETE", [ORDERS], [SALES], app="load_orders_v2"))
    assert seen(Job.objects.get()) == BOTH
    assert published() == [TABLE_EDGE, COLUMN_EDGE]
    shown = Relationship.objects.get(target_column="revenue").to_json()
    assert (shown["origin"], shown["kind"], shown["confidence"]) == ("static", "cast", 0.95)
    assert [item.get("file") or item["run"] for item in shown["evidence"]] == ["s3://etl/job.py", "r1"]
    assert Dataset.objects.count() == 2


@pytest.mark.parametrize("symlinks", [True, False])
@pytest.mark.parametrize("account", [ACCOUNT, "000000000000"])
def test_an_event_that_comes_before_the_scan_moves_to_the_job(symlinks, account):
    orders = ORDERS if symlinks else data("s3a://lake/raw/orders/day=2026-01-31")
    sales = data("s3://lake/mart/sales", columnLineage=columns(revenue=[field(orders, "amount", IDENTITY)]))
    send(event("load", "START", tool="SPARK"), action("COMPLETE", [orders], [sales]))
    assert Job.objects.get().kind == "external"
    catalog(account)
    record(*CODE, name="Load", account=account)
    inbox.drain()
    assert seen(Job.objects.get()) == BOTH
    assert (Run.objects.get().job.name, Run.objects.get().steps.count()) == ("Load", 2)
    assert {one.job for one in Event.objects.all()} == {Job.objects.get()}
    assert {(one.dataset.node.name, one.dataset.node.account) for one in Transfer.objects.all()} == {
        ("raw.orders", account),
        ("mart.sales", account),
    }


def test_what_was_decided_on_a_stand_in_stays_in_history():
    send(action("COMPLETE", [ORDERS], [SALES]))
    decide([one.pk for one in Relationship.objects.all()])
    record(*CODE, name="Load")
    inbox.drain()
    assert seen(job("Load")) == BOTH
    stand_in = Job.objects.get(kind="external")
    assert stand_in.deleted_at and set(stand_in.relationships.values_list("status", flat=True)) == {"retired"}


@pytest.mark.parametrize("verdict", ["confirmed", "rejected"])
def test_a_verdict_on_a_run_holds_when_the_code_is_first_analysed_and_not_when_it_changes(verdict):
    job()
    send(action("COMPLETE", [ORDERS], [SALES]))
    decide([one.pk for one in Relationship.objects.all()], verdict)
    record(*CODE)
    assert statuses() == {TABLE_EDGE: verdict, COLUMN_EDGE: verdict}
    record(CODE[0], replace(CODE[1], fingerprint="other"))
    assert statuses()[COLUMN_EDGE] == "pending"


def test_a_run_before_the_first_analysis_takes_the_names_of_the_code():
    job()
    send(action("COMPLETE", [ORDERS], [data("s3://exports/daily/batch-7f3a")]))
    record(edge("raw.orders", "s3://exports/daily"))
    inbox.drain()
    assert seen(job()) == {"raw.orders > s3://exports/daily": "both"}
    assert Transfer.objects.get(writes=True).dataset.name == "s3://exports/daily"


def test_a_tool_that_named_a_table_before_its_account_was_scanned_finds_it():
    athena = "awsathena://athena.eu-west-1.amazonaws.com/AwsDataCatalog."
    send(event("sales", "COMPLETE", [data(athena + "raw.orders")], [data(athena + "mart.sales")], tool="DBT"))
    catalog()
    inbox.drain()
    [relationship] = Relationship.objects.live()
    assert relationship.source.catalogued and relationship.target.catalogued
    assert Transfer.objects.get(writes=True).dataset == relationship.target


@pytest.mark.parametrize(
    ("coded", "reported"),
    [
        ("s3://b/out", "s3n://b/out/year=2026/month=01"),
        ("s3://b/out", "s3://b/out/2026/01/31/06"),
        ("s3://b/out/2020-05-01", "s3://b/out"),
        ("s3://b/in/orders.csv", "s3://b/in/orders.csv"),
        ("s3://b", "s3://b//"),
        ("file:///tmp/out", "file:///tmp/out"),
        ("postgres://db:5432/shop.public.orders", "postgres://DB/shop.Orders"),
        ("mssql://db:1433/shop.dbo.orders", "sqlserver://db:1433/shop.orders"),
        ("redshift://dw.eu-west-1:5439/a.b.c", "redshift://dw.c9x.eu-west-1.redshift.amazonaws.com:5439/a.b.c"),
        ("kafka://broker:9092/Orders", "kafka://broker:9092/Orders"),
    ],
)
def test_a_run_and_the_code_name_one_dataset(coded, reported):
    record(replace(edge("raw.orders", "x.y"), target=Endpoint(coded)))
    send(action("COMPLETE", [ORDERS], [data(reported)]))
    assert seen(job()) == {f"raw.orders > {coded}": "both"}


def test_daily_folders_are_one_dataset_and_other_folders_are_not():
    for run, folder in enumerate(["out/2026-01-30", "out/20260131", "out/2026/02/01", "out_2", "2024"]):
        send(event("copy", "COMPLETE", [ORDERS], [data(f"s3://b/{folder}")], run=f"r{run}"))
    assert set(edges()) == {f"raw.orders > s3://b/{folder}" for folder in ("out", "out_2", "2024")}


def test_namesakes_are_told_apart_by_their_datasets_or_not_at_all():
    record(*CODE, name="Load-Orders")
    record(edge("raw.returns", "mart.refunds"), name="load_orders")
    send(event("load_orders", "START", tool="SPARK"), action("COMPLETE", [ORDERS], [SALES], app="load_orders"))
    assert seen(job("Load-Orders")) == BOTH
    assert [(run.job.name, run.steps.count()) for run in Run.objects.all()] == [("Load-Orders", 2)]
    assert not Job.objects.filter(kind="external").exists()

    [unclear] = send(action("COMPLETE", [glue("a.b")], [glue("c.d")], app="load_orders", run="a2", of="r2"))
    assert unclear.job.kind == "external" and "Load-Orders (111111111111 eu-west-1), load_orders" in unclear.note
    exact = {"properties": {"spark.app.name": "nativespark-load_orders-jr_0a"}}
    [named] = send(action(outputs=[glue("c.d")], app="load_orders", run="a3", of="r3", spark_properties=exact))
    assert (named.job.kind, named.job.name) == ("glue", "load_orders")


def test_a_namesake_in_another_account_or_in_airflow_is_another_job():
    record(*CODE)
    elsewhere = f"arn:aws:glue:{REGION}:{OTHER}"
    send(action("COMPLETE", [glue("dev.orders", elsewhere)], [glue("dev.sales", elsewhere)]))
    send(event("load.start", "COMPLETE", [ORDERS], [SALES], run="r2", tool="AIRFLOW"))
    assert set(seen(job()).values()) == {"code"}
    assert {(one.name, one.account) for one in Job.objects.filter(kind="external")} == {
        ("load", OTHER),
        ("load.start", ACCOUNT),
    }


def test_a_sender_with_a_scope_reaches_no_other_accounts_job():
    record(*CODE)
    [kept] = send(action("COMPLETE", [ORDERS], [SALES]), scope=[OTHER])
    assert (kept.job.kind, kept.job.account) == ("external", OTHER)
    assert set(seen(job()).values()) == {"code"} and dataset("raw.orders").location == ""
    named = action("COMPLETE", [ORDERS], [SALES], run="a2")
    named["job"]["namespace"] = f"arn:aws:glue:{REGION}:{ACCOUNT}"
    assert "outside the sender's" in send(named, scope=[OTHER], failing=1)[0].note


def test_two_producers_stand_side_by_side_and_only_runs_raise_confidence():
    record(edge("raw.orders", "mart.sales"))
    send(event("load", None, [ORDERS], [glue("mart.sales")], run=None))
    assert Relationship.objects.get().confidence == 0.9 and seen(job()) == {TABLE_EDGE: "code"}
    send(action("COMPLETE", [ORDERS], [glue("mart.sales")]), action("COMPLETE", [ORDERS], [glue("x.y")], run="a2"))
    for step, target in enumerate(("mart.sales", "x.y")):
        uses = {
            "reads": (DatasetUse(DatasetName(table="raw.orders")),),
            "writes": (DatasetUse(DatasetName(table=target)),),
        }
        observe(Observation("spline", JobName("load", glue=("load",)), START, f"p{step}", **uses))
    witnesses = {
        one.target.name: sorted(item.get("producer", "code") for item in one.revision.evidence)
        for one in Relationship.objects.all()
    }
    assert witnesses == {
        "mart.sales": ["code", "openlineage/declared", "openlineage/spark", "spline"],
        "x.y": ["openlineage/spark", "spline"],
    }
    assert job().analyses.filter(origin="runtime").count() == 3


def test_a_run_of_code_that_has_changed_since_says_nothing():
    record(*CODE)
    send(action("COMPLETE", [ORDERS], [SALES]))
    record(CODE[0], code="changed")
    inbox.drain()
    assert seen(job()) == {TABLE_EDGE: "code"} and statuses()[COLUMN_EDGE] == "retired"
    after = (timezone.now() - START) / timedelta(minutes=1) + 1
    send(action("COMPLETE", [ORDERS], [glue("mart.sales")], run="a2", of="r2", minute=after))
    assert seen(job()) == {TABLE_EDGE: "both"}


@pytest.mark.parametrize(
    ("unknown", "answer"),
    [
        (gap("mart.sales:revenue"), COLUMN_EDGE),
        (gap("mart.sales", cause=Cause.SCHEMA), COLUMN_EDGE),
        (gap("mart.sales", cause=Cause.RUNTIME), TABLE_EDGE),
        (gap("mart.{table}", cause=Cause.RUNTIME), TABLE_EDGE),
        (gap("archive.{table}", cause=Cause.RUNTIME), None),
        (gap("mart.sales:margin"), None),
        (gap(), None),
    ],
)
@pytest.mark.parametrize("run_first", [False, True])
def test_a_confirmed_runtime_edge_closes_the_gap_that_it_answers(unknown, answer, run_first):
    job() if run_first else record(unknown)
    send(action("COMPLETE", [ORDERS], [SALES]))
    if run_first:
        record(unknown)
        inbox.drain()
    by_name = dict(zip((TABLE_EDGE, COLUMN_EDGE), Relationship.objects.order_by("target_column"), strict=True))
    decide([one.pk for name, one in by_name.items() if name != answer])
    assert Gap.objects.open().exists()
    if answer:
        decide([by_name[answer].pk])
        assert not Gap.objects.open().exists()


def test_a_policy_confirms_runtime_edges():
    rule = {"origins": ["runtime"], "min_confidence": 0.9, "untagged": False}
    Policy.objects.create(name="Runs", author=person("steward"), enabled=True, **rule)
    send(action("COMPLETE", [ORDERS], [SALES]), event("t", "COMPLETE", [SALES], [glue("x.y")], run="r2"))
    assert statuses() == {TABLE_EDGE: "confirmed", COLUMN_EDGE: "confirmed", "mart.sales > x.y": "pending"}


def test_the_api_and_the_jobs_page_show_the_three_groups(api_as, client_as):
    record(CODE[0], edge("raw.orders:tax", "mart.sales:tax"))
    assert "Code compared with runs" not in client_as("viewer").get(f"/jobs/{job().pk}/").text
    send(action("COMPLETE", [ORDERS], [SALES]))
    answer = api_as("viewer").get(f"/api/v1/jobs/{job().pk}/reconciliation/?seen=runtime").json()
    assert answer["counts"] == {"both": 1, "code": 1, "runtime": 1}
    [only] = answer["results"]
    assert (only["target"]["column"], only["producers"][0]["producer"]) == ("revenue", "openlineage/spark")
    page = client_as("viewer").get(f"/jobs/{job().pk}/").text
    assert all(f"{group}: 1" in page for group in ("In both", "In code only", "At run time only"))
