"""Replays what DataHub's client said of our export. `make datahub` asks it again, through DATAHUB_PYTHON."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.export.datahub.conversion import converted
from tests.export.test_events import exported
from tests.store.helpers import ACCOUNT, REGION, edge, publish

HERE = Path(__file__).parent
# Each column as Headwater names it, and its platform, dataset and name as DataHub's own connectors give them.
COLUMNS = {
    "mart.sales:round(sum(x), 2)": ["glue", "mart.sales", "round(sum(x), 2)"],
    "raw.orders:namespace": ["glue", "raw.orders", "namespace"],
    "raw.orders:a,b": ["glue", "raw.orders", "a,b"],
    "raw.orders:size (m": ["glue", "raw.orders", "size (m"],
    "s3://lake/in/orders:région": ["s3", "lake/in/orders", "région"],
    "s3://bucket:id": ["s3", "bucket", "id"],
    "s3://lake/monthly report:id": ["s3", "lake/monthly report", "id"],
    "s3://lake/100%:id": ["s3", "lake/100%", "id"],
    "s3://lake/copy(1),old:id": ["s3", "lake/copy(1),old", "id"],
    "postgres://db/shop.public.orders:id": ["postgres", "shop.public.orders", "id"],
    "mssql://db/shop.dbo.order details:id": ["mssql", "shop.dbo.order details", "id"],
    "redshift://dwh.eu-west-1/dev.public.orders:id": ["redshift", "dev.public.orders", "id"],
    "kafka://broker/orders:id": ["kafka", "orders", "id"],
    f"dynamodb://dynamodb.{REGION}.amazonaws.com/Orders:id": ["dynamodb", f"{ACCOUNT}.{REGION}.Orders", "id"],
    f"kinesis://kinesis.{REGION}.amazonaws.com/clicks:id": ["kinesis", f"{ACCOUNT}.{REGION}.clicks", "id"],
}


@pytest.mark.django_db
@pytest.mark.one_database
def test_each_column_edge_arrives_between_the_urns_that_datahubs_client_makes():
    target, *sources = COLUMNS
    publish(*(edge(source, target) for source in sources), name="load (daily), v2")
    publish(edge("s3://{bucket}/in:id", "mart.other:id"), name="partly.unknown")
    asked = {"proposals": [*map(converted, exported("datahub"))], "columns": [*COLUMNS.values()]}
    if python := os.environ.get("DATAHUB_PYTHON"):
        options = {"input": json.dumps(asked), "text": True, "env": {"DATAHUB_TELEMETRY_ENABLED": "false"}}
        (HERE / "answers.json").write_text(subprocess.check_output([python, HERE / "judge.py"], **options))

    answers = json.loads((HERE / "answers.json").read_text())
    assert asked.items() <= answers.items(), "DataHub's client has not judged this export. Run: make datahub"
    assert answers["faults"] == []
    [known], [unknown] = (proposal["aspect"]["fineGrainedLineages"] for proposal in asked["proposals"])
    assert (known["downstreams"], sorted(known["upstreams"])) == (answers["urns"][:1], sorted(answers["urns"][1:]))
    assert len(unknown["upstreams"]) == 1
