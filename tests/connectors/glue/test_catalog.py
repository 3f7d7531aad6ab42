"""Views, links and crawlers."""

import base64
import json

import pytest

from lineage import store
from lineage.ingest import scans
from lineage.models import Dataset, Drift, Job
from tests.connectors.glue.helpers import confirm_all, copy, counts, edges, log, scan


def athena_view(account, name, columns, sql):
    encoded = base64.b64encode(json.dumps({"originalSql": sql, "catalog": "awsdatacatalog", "schema": "raw"}).encode())
    text = {"ViewOriginalText": f"/* Presto View: {encoded.decode()} */", "ViewExpandedText": "/* Presto View */"}
    account.table(name, columns, "", TableType="VIRTUAL_VIEW", Parameters={"presto_view": "true"}, **text)


@pytest.mark.one_database
def test_views_give_column_lineage_and_go_when_they_are_dropped(account, source, gateway):
    account.table("raw.orders", "id amount")
    athena_view(account, "marts.large", "id total", 'SELECT "id", try_cast(amount AS double) * 2 total FROM orders')
    spark = {"TableType": "VIRTUAL_VIEW", "ViewOriginalText": "SELECT `id` FROM raw.orders"}
    account.table("marts.numbers", "number", "", **spark)
    assert counts(scan(source)) == {"analysed": 2}
    assert set(edges()) == {
        "raw.orders.id -> marts.large.id",
        "raw.orders.amount -> marts.large.total",
        "raw.orders.id -> marts.numbers.number",
    }
    assert counts(scan(source)) == {"unchanged": 2}

    gateway.hidden.add("marts.large")
    account.glue.delete_table(DatabaseName="marts", Name="numbers")
    scan(source)
    assert set(edges("retired")) == {"raw.orders.id -> marts.numbers.number"} and len(edges()) == 2


@pytest.mark.one_database
def test_a_table_that_lake_formation_hides_changes_no_lineage(account, source, gateway):
    for name in ("orders", "refunds"):
        account.table(f"raw.{name}", "id amount")
    listing = 'boto3.client("glue").get_tables(DatabaseName="raw")["TableList"]'
    account.job(
        "all", f"import boto3\nfor t in {listing}:\n    " + copy('"raw." + t["Name"]', '"clean." + t["Name"]', '"*"')
    )
    scan(source)
    confirm_all()
    gateway.hidden.add("raw.refunds")
    assert counts(again := scan(source)) == {"unchanged": 1} and "raw.refunds is no longer listed" in log(again)
    assert len(edges("confirmed")) == 4

    gateway.hidden.clear()
    account.glue.delete_table(DatabaseName="raw", Name="refunds")
    assert counts(scan(source)) == {"analysed": 1}
    assert [(drift.dataset.name, drift.change) for drift in Drift.objects.open()] == [("raw.refunds", "unlisted")]


def test_a_link_is_its_owners_table_and_namesakes_stay_apart(account, new_account, source):
    owner = new_account("444455556666")
    owner.table("sales.orders", "id amount")
    account.table("sales.orders", "other")
    target = {"CatalogId": owner.number, "DatabaseName": "sales"}
    account.table("shared.linked", "", "", TargetTable={**target, "Name": "orders"})
    account.database("sales_link", TargetDatabase=target)
    account.job("by_table", copy('"shared.linked"', '"mine.a"', '"*"'))
    account.job("by_database", copy('"sales_link.orders"', '"mine.b"', '"*"'))
    account.job("own", copy('"sales.orders"', '"mine.c"', '"*"'))
    scan(scans.add_source(owner.region, owner.role, external_id=owner.external_id))
    scan(source)
    sources = {words: edge.source.node.account for words, edge in edges().items()}
    assert sources == {
        **{f"sales.orders.{c} -> mine.{t}.{c}": owner.number for c in ("id", "amount") for t in "ab"},
        "sales.orders.other -> mine.c.other": account.number,
    }
    assert store.find_dataset("shared.linked", None).account == owner.number


def test_a_path_becomes_another_accounts_table_once_that_is_scanned(account, new_account, source):
    owner = new_account("444455556666")
    owner.table("sales.orders", "id amount", "s3://shared/orders/")
    account.job("load", 'spark.read.parquet("s3://shared/orders/day=1").where("id > 0").write.saveAsTable("mine.a")')
    scan(source)
    confirm_all()
    scan(scans.add_source(owner.region, owner.role, external_id=owner.external_id))
    scan(source)
    assert "sales.orders.amount -> mine.a.amount" in edges() and not Job.objects.get().gaps.open()
    assert set(edges("confirmed", category="filter")) == {"sales.orders.id -> mine.a"} and not edges("retired")


def test_what_a_crawler_catalogues_later_keeps_its_edges_and_decisions(account, source):
    url = "jdbc:postgresql://db.example:5432/bank"
    reading = f'spark.read.jdbc("{url}", "public.accounts").select("id")'
    account.job("extract", f'{reading}.write.parquet("s3://landing/accounts/day=2026-12-25/")')
    scan(source)
    assert set(edges()) == {"postgres://db.example:5432/bank.public.accounts.id -> s3://landing/accounts.id"}
    confirm_all()

    connection = {"Name": "bank", "ConnectionType": "JDBC", "ConnectionProperties": {"JDBC_CONNECTION_URL": url}}
    account.glue.create_connection(ConnectionInput=connection)
    account.table("crawled.bank_public_accounts", "id", "bank.public.accounts")
    account.table("crawled.accounts", "id", "s3://landing/accounts/")
    targets = {
        "JdbcTargets": [{"ConnectionName": "bank", "Path": "bank/public/%"}],
        "S3Targets": [{"Path": "s3://landing"}],
    }
    account.glue.create_crawler(Name="nightly", Role="glue", DatabaseName="crawled", Targets=targets)
    scan(source)
    assert set(edges("confirmed")) == {"crawled.bank_public_accounts.id -> crawled.accounts.id"} and not edges()


@pytest.mark.one_database
def test_a_catalog_that_was_never_listed_is_a_gap_that_names_the_permission(account, source, gateway):
    account.table("raw.orders", "id")
    account.job("load", copy('"raw.orders"', '"clean.orders"', '"*"'))
    gateway.deny("glue:GetTables")
    scan(source)
    assert "glue:GetTables on raw was denied" in Job.objects.get().gaps.open().get().reason


@pytest.mark.one_database
@pytest.mark.parametrize("code", ["FederationSourceException", "OperationTimeoutException", "InvalidInputException"])
def test_one_failing_database_or_listing_costs_only_itself(account, source, gateway, code):
    for name in ("raw.orders", "partner.orders"):
        account.table(name, "id")
        account.job(name.replace(".", "_"), copy(f'"{name}"', f'"out.{name[:3]}"', '"*"'))
    assert counts(scan(source)) == {"analysed": 2}
    account.table("raw.orders", "id amount")
    gateway.fail("glue:GetTables", code, "partner")
    for action in ("glue:GetCrawlers", "glue:GetTriggers", "glue:GetConnections"):
        gateway.fail(action, code)
    failing = scan(source)
    assert counts(failing) == {"analysed": 1, "unchanged": 1} and f"on partner failed with {code}" in log(failing)
    assert set(edges()) == {
        "raw.orders.id -> out.raw.id",
        "raw.orders.amount -> out.raw.amount",
        "partner.orders.id -> out.par.id",
    }
    assert not Drift.objects.exists()


def listed(name, *columns):
    return {"Name": name, "StorageDescriptor": {"Columns": [{"Name": one, "Type": "string"} for one in columns]}}


def from_catalog(catalog_id, target):
    return (
        "from awsglue.context import GlueContext\n"
        f"read = GlueContext(spark.sparkContext).create_dynamic_frame.from_catalog\n"
        f"read('sales', 'orders', catalog_id='{catalog_id}').toDF().write.saveAsTable('{target}')"
    )


@pytest.mark.one_database
def test_a_shared_database_is_read_from_its_owners_catalog(account, source, gateway):
    gateway.catalogs["444455556666"] = {"sales": [listed("orders", "theirs")]}
    account.table("sales.orders", "mine")
    account.job("shared", from_catalog("444455556666", "out.a"))
    account.job("own", from_catalog(account.number, "out.b"))
    assert "sales" not in log(scan(source))
    assert {words: edge.source.node.account for words, edge in edges().items()} == {
        "sales.orders.theirs -> out.a.theirs": "444455556666",
        "sales.orders.mine -> out.b.mine": account.number,
    }
    assert not Dataset.objects.exclude(merged_into=None)


@pytest.mark.one_database
@pytest.mark.slow
def test_table_buckets_and_federated_catalogs_are_listed(account, source, gateway):
    bucket, federated = f"{account.number}:s3tablescatalog/gold", f"{account.number}:warehouse/dev"
    gateway.catalogs[bucket] = {"sales": [listed("orders", "a")]}
    gateway.catalogs[federated] = {"sales": [listed("orders", "b")]}
    account.table("sales.orders", "c")
    account.table("links.gold", "", "", TargetTable={"CatalogId": bucket, "DatabaseName": "sales", "Name": "orders"})
    for name, catalog_id in (("a", bucket), ("b", federated), ("c", account.number)):
        account.job(name, from_catalog(catalog_id, f"out.{name}"))
    account.job("linked", copy('"links.gold"', '"out.linked"', '"*"'))
    scan(source)
    assert {words: edge.source.node.account for words, edge in edges().items()} == dict.fromkeys(
        [
            "s3tables://gold/sales.orders.a -> out.a.a",
            "s3tables://gold/sales.orders.a -> out.linked.a",
            "awsathena://athena.eu-west-1.amazonaws.com/warehouse/dev.sales.orders.b -> out.b.b",
            "sales.orders.c -> out.c.c",
        ],
        account.number,
    )
    confirm_all()

    for fault in (
        lambda call: call.operation == "GetCatalogs" and "AccessDeniedException",
        lambda call: call.parameters.get("CatalogId") == federated and "FederationSourceException",
    ):
        gateway.faults[:] = [fault]
        assert counts(failing := scan(source)) == {"unchanged": 4} and "as they were last seen" in log(failing)
        assert not Drift.objects.exists()

    gateway.catalogs[bucket]["sales"].clear()
    scan(source)
    assert [drift.dataset.name for drift in Drift.objects.open()] == ["s3tables://gold/sales.orders"]


@pytest.mark.one_database
@pytest.mark.parametrize(("code", "named"), [("AccessDeniedException", ["glue:GetCatalogs"]), ("UnknownOperation", [])])
def test_the_connection_test_needs_the_permission_to_list_catalogs_only_where_they_exist(source, gateway, code, named):
    gateway.fail("glue:GetCatalogs", code)
    tried = scans.try_connection(source)
    assert (tried["missing"], tried["ok"]) == (named, not named)
