"""Real dbt on PostgreSQL, through openlineage-dbt, against a served Headwater: `make dbt`."""

import json
import os
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

import psycopg
import pytest

from tests.services import wait_until

FILES = {
    "dbt_project.yml": "{name: shop, profile: shop, flags: {send_anonymous_usage_stats: false}}",
    "models/sources.yml": "{version: 2, sources: [{name: raw, schema: raw, tables: [{name: orders}]}]}",
    "models/paid.sql": "select id, shop, amount * 100 as cents from {{ source('raw', 'orders') }} where paid",
    "models/totals.sql": """{{ config(materialized='table') }}
        select shop, sum(cents) as total from {{ ref('paid') }} group by shop""",
    "models/broken.sql": "select no_such_column from {{ ref('paid') }}",
}
EDGES = {
    ("raw.orders", None, "mart.paid", None),
    ("raw.orders", "id", "mart.paid", "id"),
    ("raw.orders", "shop", "mart.paid", "shop"),
    ("raw.orders", "amount", "mart.paid", "cents"),
    ("mart.paid", None, "mart.totals", None),
    ("mart.paid", "shop", "mart.totals", "shop"),
    ("mart.paid", "cents", "mart.totals", "total"),
}


@pytest.mark.parametrize("mode", [[], ["--consume-structured-logs"]], ids=["afterwards", "as it runs"])
def test_each_model_is_a_job_with_its_columns(headwater, postgresql_url, mode):
    url, project = urlsplit(postgresql_url), headwater.folder / "shop"
    with psycopg.connect(postgresql_url, autocommit=True) as database:
        database.execute("CREATE SCHEMA raw; CREATE TABLE raw.orders (id int, shop text, amount numeric, paid bool)")
    output = {"type": "postgres", "host": url.hostname, "port": url.port, "dbname": url.path[1:], "schema": "mart"}
    output |= {"user": url.username, "password": unquote(url.password)}
    profiles = json.dumps({"shop": {"target": "test", "outputs": {"test": output}}})
    for name, text in (FILES | {"profiles.yml": profiles}).items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)

    with headwater.serving() as server:
        admin, sender = (headwater("token", role, "--role", role).stdout.strip() for role in ("admin", "ingest"))
        programs = Path(os.environ["DBT_FOLDER"], "bin").absolute()
        environment = {
            "PATH": f"{programs}:{os.environ['PATH']}",
            "HOME": str(headwater.folder),
            "DO_NOT_TRACK": "1",
            "OPENLINEAGE_URL": server.url,
            "OPENLINEAGE_API_KEY": sender,
        }
        command = [programs / "dbt-ol", *mode, "run", "--profiles-dir", "."]
        done = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True, timeout=600)
        assert "PASS=2" in done.stdout + done.stderr, done.stdout + done.stderr
        assert wait_until(lambda: not server.results("/api/v1/events/?state=waiting", admin), 120, 0.5)
        assert server.results("/api/v1/events/?state=failed", admin) == []

        def short(end):
            return end["dataset"].removeprefix(f"postgres://{url.hostname}:{url.port}{url.path}."), end["column"]

        found = server.results("/api/v1/relationships/", admin)
        values = [edge for edge in found if edge["kind"] not in ("filter", "group")]
        assert sorted(((*short(edge["source"]), *short(edge["target"])) for edge in values), key=str) == sorted(
            EDGES, key=str
        )
        assert {item["producer"] for edge in found for item in edge["evidence"]} == {"openlineage/dbt"}
        states = {job["name"].split(".")[-1]: job["last_run_state"] for job in server.results("/api/v1/jobs/", admin)}
        assert states == {"paid": "SUCCEEDED", "totals": "SUCCEEDED", "broken": "FAILED"}
