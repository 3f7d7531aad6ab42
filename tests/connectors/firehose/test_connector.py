import pytest

from lineage.graph.exits import Exits
from lineage.ingest.scans.sources import try_connection
from lineage.models import Dataset, Relationship
from tests.connectors.configurations import refused_calls, switch_on
from tests.connectors.firehose.stand_in import Firehose, files
from tests.connectors.glue.helpers import counts, edges, log, scan

pytestmark = pytest.mark.slow

STREAM = "firehose://firehose.eu-west-1.amazonaws.com"
BROKER = "bus.a1.c2.kafka.eu-west-1.amazonaws.com"
SEND = """
import boto3, json
for row in spark.table("raw.visits").collect():
    boto3.client("firehose").put_record(DeliveryStreamName="Clicks", Record={"Data": json.dumps({"id": row.visit})})
"""


def test_streams_are_scanned_onto_the_nodes_that_jobs_send_to(account, source, gateway):
    firehose = Firehose(gateway, account)
    account.table("raw.visits", "visit")
    account.table("raw.clicks", "id", "s3://lake/clicks/")
    account.job("send", SEND)
    topic = {
        "MSKSourceDescription": {
            "MSKClusterARN": "arn:aws:kafka:eu-west-1:111122223333:cluster/bus/1",
            "TopicName": "t",
        }
    }
    for name, fields in (("Clicks", {}), ("other", {}), ("topic", {"Source": topic})):
        firehose.stream(name, "ExtendedS3", files("lake", "clicks/"), **fields)
    brokers = {"BootstrapBrokerStringSaslIam": f"b-2.{BROKER}:9098,b-1.{BROKER}:9098"}
    gateway.stand_in("kafka", "GetBootstrapBrokers", lambda _: brokers)
    switch_on(source, "glue", "firehose")
    gateway.fail("firehose:*", "ThrottlingException", times=2)

    assert counts(scan(source)) == {"analysed": 4}
    assert edges().keys() == {
        f"raw.visits.visit -> {STREAM}/Clicks.id",
        f"{STREAM}/Clicks.id -> raw.clicks.id",
        f"{STREAM}/other.id -> raw.clicks.id",
        f"kafka://b-1.{BROKER}:9092/t.id -> raw.clicks.id",
    }
    assert not Exits().among([Dataset.objects.get(name=f"{STREAM}/Clicks")])
    assert source.jobs.get(name="Clicks").tags == {"team": "Web", "bare": ""}
    assert try_connection(source)["ok"]
    assert not refused_calls(gateway, source)
    assert all(call.operation.startswith(("Assume", "Describe", "Get", "Head", "List")) for call in gateway.calls)
    assert counts(scan(source)) == {"unchanged": 4}
    assert len(gateway.made("GetBootstrapBrokers")) == 1

    switch_on(source, "firehose")
    gateway.fail("firehose:Describe*", "AccessDeniedException", times=1)
    assert "firehose:DescribeDeliveryStream on Clicks was denied" in log(scan(source))
    gateway.deny("firehose:Describe*")
    assert scan(source).state == "failed"
    assert not Relationship.objects.filter(status="retired")

    gateway.faults.clear()
    del firehose.streams["other"]
    scan(source)
    assert [job.name for job in source.jobs.exclude(deleted_at=None)] == ["other"]
