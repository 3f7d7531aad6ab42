"""One column from its PostgreSQL table to a dashboard and a model, through the commands and the API."""

import csv
import io

import pytest

from lineage.connectors.redshift.queries import Query
from tests.aws.account import HEADER
from tests.connectors.athena.stand_in import Athena
from tests.connectors.datazone.stand_in import DataZone
from tests.connectors.dms.stand_in import HOST, POSTGRES, Dms, s3, select, transform
from tests.connectors.emr.helpers import spark_step
from tests.connectors.firehose.stand_in import Firehose, files
from tests.connectors.quicksight.account import QuickSight
from tests.connectors.redshift.stand_in import Redshift
from tests.connectors.sagemaker.account import SageMaker
from tests.connectors.stepfunctions import machines
from tests.services import wait_until

ORDERS = f"postgres://{HOST}:5432/shop.public.orders"
CLEAN = """\
orders = spark.table("raw.orders").select("id", "country", F.lower("email").alias("contact"))
orders.write.mode("overwrite").saveAsTable("clean.orders")
"""
FEATURES = """\
orders = spark.table("clean.orders")
orders.select("country", F.split("contact", "@")[1].alias("domain")).write.parquet(sys.argv[1])
"""


@pytest.fixture
def estate(account, gateway):
    renamed = transform("rename", "public.orders.mail", value="email")
    Dms(gateway, account).task("orders", POSTGRES, s3("lake", "dms"), [select("public.orders"), renamed])
    account.table("raw.orders", "id country email", "s3://lake/dms/public/orders/")
    Firehose(gateway, account).stream("clicks", "ExtendedS3", files("lake", "clicks/"))

    account.job("clean_orders", CLEAN)
    account.table("clean.orders", "id country contact")
    machines.deploy(account, "nightly", machines.chain(Clean=machines.glue("clean_orders")))

    athena = Athena(gateway)
    account.table("ready.buyers", "buyer country")
    for country in ("FR", "DE"):
        athena.run(f"INSERT INTO buyers SELECT contact, country FROM clean.orders WHERE country = '{country}'", "ready")
        athena.run(f"SELECT buyer FROM buyers WHERE country = '{country}'", "ready")

    warehouse = Redshift(gateway, account).cluster("dwh")
    warehouse.table("mart.buyers", "address country")
    warehouse.external_schema("lake", "ready")
    warehouse.ran("INSERT INTO mart.buyers SELECT buyer, country FROM lake.buyers")
    QuickSight(gateway, account).dashboard_on("mart.buyers", "address country", name="Buyers", redshift=("dwh", "dev"))

    spark_step(account, "features", FEATURES, "s3://lake/features/")
    DataZone(gateway)
    SageMaker(gateway, account).train("churn-2026-01-05-02-00-00-000", "s3://lake/features/")


def test_a_column_is_followed_from_its_database_to_a_dashboard_and_a_model(
    estate, headwater, account, gateway, tmp_path, postgresql_url, neo4j_url
):
    headwater.settings |= {"HEADWATER_DATABASE_URL": postgresql_url, "HEADWATER_NEO4J_URL": neo4j_url}
    token = headwater("token", "admin", "--role", "admin").stdout.strip()
    headwater(*account.scan_arguments, "--location", f"s3://{account.bucket}")
    assert {call.action.partition(":")[0] for call in gateway.calls} == {"sts", "glue", "s3"}

    with headwater.serving() as server:

        def unscanned(route):
            return {one["service"] for one in server.api(f"/api/v1/{route}", token)["unscanned"]}

        others = {"athena", "dms", "emr", "firehose", "quicksight", "redshift", "sagemaker", "stepfunctions"}
        assert unscanned("overview/") == unscanned("impact/?dataset=raw.orders") == others

        scanned = headwater(*account.scan_arguments, "--service", "all")
        assert ", 0 failed" in scanned.stdout and scanned.stderr == ""
        assert unscanned("overview/") == set()
        assert_only_reads(gateway, account, server.api("/api/v1/sources/1/setup/", token)["permissions"])
        assert "\n0 analysed" in headwater(*account.scan_arguments, "--service", "all").stdout

        pending = server.results("/api/v1/relationships/?status=pending", token)
        assert all(edge["evidence"] for edge in pending)
        server.api("/api/v1/decisions/", token, {"filter": {"status": "pending"}, "verdict": "confirmed"})
        server.api("/api/v1/tags/", token, {"name": "PII", "dataset": ORDERS, "column": "mail"})

        def assets(route):
            results = server.api(f"/api/v1/{route}", token)["results"]
            return {item["name"]: item["path"] for item in reversed(results) if item["type"] == "asset"}

        assert wait_until(lambda: assets("tagged/?tag=PII").keys() == {"Buyers", "churn"}, 60)
        paths = assets(f"impact/?dataset={ORDERS}&column=mail")
        assert [step["target"] for step in paths["Buyers"]][:4] == [
            "raw.orders.email",
            "clean.orders.contact",
            "ready.buyers.buyer",
            "redshift://dwh.eu-west-1:5439/dev.mart.buyers.address",
        ]
        assert [step["target"] for step in paths["churn"]][:3] == [
            "raw.orders.email",
            "clean.orders.contact",
            "s3://lake/features.domain",
        ]
        assert assets(f"impact/?dataset={ORDERS}&column=id") == {}
        rows = csv.DictReader(io.StringIO(server.request("/api/v1/tagged/?tag=PII&format=csv", token)[1]))
        assert {row["name"] for row in rows if row["type"] == "asset"} == {"Buyers", "churn"}

        def names(route):
            return [one["name"] for one in server.results(f"/api/v1/{route}", token)]

        assert names("datasets/?system=postgres") == [ORDERS]
        assert names("assets/?system=sagemaker") == ["churn"]
        assert {edge["job"] for edge in server.results("/api/v1/relationships/?system=dms", token)} == {"orders"}

        (script := tmp_path / "clean_orders.py").write_text(HEADER + CLEAN.replace('"contact"', '"mailbox"'))
        headwater.settings["HEADWATER_TOKEN"] = token
        checked = headwater("check", script, "--server", server.url, status=1).stdout
        assert "clean_orders: not safe" in checked and "asset Buyers" in checked and "asset churn" in checked


def assert_only_reads(gateway, account, policy):
    calls = [call for call in gateway.calls if not call.action.startswith("sts:")]
    assert [call for call in calls if not call.allowed_by(policy, account.number)] == []
    reading = ("BatchGet", "Describe", "Get", "Head", "List")
    granted = {action for statement in policy["Statement"] for action in statement["Action"]}
    assert {one for one in granted if not one.partition(":")[2].startswith(reading)} == {
        "kms:Decrypt",
        "redshift-data:ExecuteStatement",
    }
    assert {call.parameters["Sql"] for call in calls if not call.operation.startswith(reading)} <= {*Query}
