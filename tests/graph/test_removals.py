"""`check` on a job that drops or alters a table which other jobs read."""

import json
from dataclasses import replace

import pytest

from appliance.check.request import request_for
from lineage import graph, store
from tests.analysis import jobs
from tests.store.helpers import ACCOUNT, REGION, edge, job, publish

pytestmark = pytest.mark.django_db

CLIENT = "import boto3, awswrangler as wr; client = boto3.client('glue'); "
STAGED = "spark.table('raw.orders').write.saveAsTable('tmp.s'); spark.table('tmp.s').write.saveAsTable('out.t'); "
UNSAFE = [
    "spark.sql('DROP TABLE IF EXISTS raw.orders')",
    "spark.sql('ALTER TABLE raw.orders DROP COLUMN amount')",
    "spark.sql('ALTER TABLE raw.orders RENAME COLUMN amount TO total')",
    "spark.sql('ALTER TABLE raw.orders CHANGE amount amount boolean')",
    "spark.sql('ALTER TABLE raw.orders ALTER COLUMN amount TYPE boolean')",
    "spark.sql('ALTER TABLE raw.orders RENAME TO raw.old_orders')",
    CLIENT + "client.delete_table(DatabaseName='raw', Name='orders')",
    CLIENT + "client.batch_delete_table(DatabaseName='raw', TablesToDelete=['orders'])",
    CLIENT + "wr.catalog.delete_table_if_exists('raw', 'orders')",
]
HARMLESS = [
    "spark.sql('DROP TABLE raw.customers')",
    "spark.sql('ALTER TABLE raw.orders DROP COLUMN status')",
    "spark.sql('ALTER TABLE raw.orders ADD COLUMNS (note string)')",
    STAGED + "spark.sql('DROP TABLE tmp.s')",
]


@pytest.fixture(autouse=True)
def reader():
    publish(edge("raw.orders", "mart.sales"), edge("raw.orders:amount", "mart.sales:revenue"), name="sales")


def check(code):
    sent = json.dumps(request_for(replace(jobs.job(code).report, job="tidy"), {})["report"])
    return graph.check(store.report_from_json(json.loads(sent)), account=ACCOUNT, region=REGION)


@pytest.mark.parametrize("code", UNSAFE)
def test_dropping_what_is_used_fails_unless_the_deployed_job_does_so(code):
    assert check(code).unsafe == ["it removes what is used downstream"]
    store.record(job("tidy"), jobs.job(code).report)
    assert check(code).safe


@pytest.mark.parametrize("code", HARMLESS)
def test_dropping_what_nobody_else_uses_passes(code):
    assert check(code).safe
