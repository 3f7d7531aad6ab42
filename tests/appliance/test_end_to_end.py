"""From an AWS account to Neo4j, through the commands and the API, on the real components."""

import psycopg
from neo4j import GraphDatabase

from tests.connectors.glue.helpers import copy as copying
from tests.connectors.glue.helpers import worded
from tests.fixtures.command import Headwater
from tests.services import wait_until

REVENUE = "/api/v1/graph/?dataset=reporting.sales_report&column=revenue&direction=upstream&depth=10"


def test_a_columns_path_across_three_jobs_is_read_back_from_neo4j(
    headwater, account, gateway, postgresql_url, neo4j_url, neo4j_server
):
    headwater.settings |= {"HEADWATER_DATABASE_URL": postgresql_url, "HEADWATER_NEO4J_URL": neo4j_url}
    account.add_example_estate()
    account.job("broken", "def (")
    scanned = headwater(
        *account.scan_arguments, "--location", "s3://shop-glue/sql", "--location", "s3://shop-glue/config"
    )
    assert "12 analysed, 0 unchanged, 1 failed" in scanned.stdout and "broken: " in scanned.stderr
    assert {call.parameters["ExternalId"] for call in gateway.calls if call.operation == "AssumeRole"} == {
        account.external_id
    }

    token = headwater("token", "steward", "--role", "steward").stdout.strip()
    with headwater.serving() as server:

        def path():
            return {worded(edge) for edge in server.api(REVENUE, token)["edges"]}

        pending = server.results("/api/v1/relationships/?status=pending", token)
        assert {edge["job"] for edge in pending} > {"clean_orders", "order_facts", "sales_report"}
        assert path() == set()

        rejected = [
            edge["id"] for edge in pending if worded(edge) == "clean.fx_rates.to_eur -> mart.order_facts.amount_eur"
        ]
        confirmed = [edge["id"] for edge in pending if edge["id"] not in rejected]
        server.api("/api/v1/decisions/", token, {"relationships": rejected, "verdict": "rejected"})
        server.api("/api/v1/decisions/", token, {"relationships": confirmed, "verdict": "confirmed"})
        expected = {
            "raw.orders.amount -> clean.orders.amount",
            "clean.orders.amount -> mart.order_facts.amount_eur",
            "mart.order_facts.amount_eur -> reporting.sales_report.revenue",
        }
        assert wait_until(lambda: path() == expected, 30), path()
        assert server.api("/readyz", None) == {"status": "ok", "database": True, "graph": True}

    address, auth = f"bolt://{neo4j_url.rpartition('@')[2]}", ("neo4j", neo4j_server.state["password"])
    with GraphDatabase.driver(address, auth=auth, telemetry_disabled=True) as driver:

        def edges_in_neo4j():
            return driver.execute_query("MATCH ()-[edge:FEEDS]->() RETURN count(edge)").records[0][0]

        assert edges_in_neo4j() == len(confirmed)
        driver.execute_query("MATCH (node) DETACH DELETE node")
        headwater("rebuild-graph")
        assert edges_in_neo4j() == len(confirmed)


def test_two_hosts_that_share_only_the_database_split_a_scan(headwater, tmp_path, account, gateway, postgresql_url):
    headwater.settings |= {"HEADWATER_DATABASE_URL": postgresql_url, "HEADWATER_WORKERS": "1"}
    (tmp_path / "other").mkdir()
    other = Headwater(tmp_path / "other")
    other.settings = headwater.settings | other.settings
    for number in range(40):
        account.job(f"job_{number}", copying('"raw.orders"', f'"clean.orders_{number}"'))
    headwater(*account.scan_arguments, "--jobs", "none yet")

    with psycopg.connect(postgresql_url, autocommit=True) as database:

        def holders():
            held = "SELECT holder FROM lineage_task WHERE kind = 'scan_steps' AND holder <> ''"
            return {row[0] for row in database.execute(held)}

        # Each job is slow until a second worker has joined in, which it is asked to do between jobs.
        together = []
        gateway.faults.append(
            lambda call: (
                call.operation == "GetObject"
                and not any(together)
                and together.append(wait_until(lambda: len(holders()) == 2, 4))
            )
        )
        database.execute("UPDATE lineage_source SET every_hours = 24")
        with headwater.background("worker"), other.background("worker"):
            done = "SELECT state, analysed FROM lineage_scan WHERE started_by = 'schedule' AND ended_at IS NOT NULL"
            assert wait_until(lambda: database.execute(done).fetchall(), 240) == [("done", 40)]
        assert any(together)
        assert database.execute("SELECT count(*) FROM lineage_analysis").fetchone() == (40,)
    assert len(gateway.made("GetObject")) == 40
