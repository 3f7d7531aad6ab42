import pytest

from lineage.ingest.scans.sources import try_connection
from lineage.models import Dataset, Relationship
from tests.connectors.configurations import refused_calls, switch_on
from tests.connectors.dms.stand_in import HOST, POSTGRES, Dms, s3, select
from tests.connectors.glue.helpers import counts, edges, log, scan

pytestmark = pytest.mark.slow

SHOP = f"postgres://{HOST}:5432/shop.public"


def test_tasks_are_scanned_onto_glues_nodes_and_follow_their_changes(account, source, gateway):
    dms, lake = Dms(gateway, account), s3()
    for name in ("orders", "people", "items"):
        account.table(f"raw.{name}", "id", f"s3://lake/dms/public/{name}/")
    dms.task("all", POSTGRES, lake, [select("%.%")], ["public.orders", "public.awsdms_status", "public.people"])
    dms.task("all", POSTGRES, lake, [select("public.it%")], ["public.items"], serverless=True)
    dms.task("second", POSTGRES, lake, [select("public.orders")])
    dms.task("third", POSTGRES, lake, [select("public.people")])
    read = f'spark.read.jdbc("jdbc:postgresql://{HOST}/shop", "orders")'
    account.job("direct", f'{read}.select("id").write.saveAsTable("mart.ids")')
    switch_on(source, "glue", "dms")
    gateway.fail("dms:*", "ThrottlingException", times=2)

    assert counts(scan(source)) == {"analysed": 5}
    expected = {f"{SHOP}.{name}.id -> raw.{name}.id" for name in ("orders", "people", "items")}
    assert edges().keys() == {*expected, f"{SHOP}.orders.id -> mart.ids.id"}
    assert Dataset.objects.filter(name__startswith="postgres://").count() == 3
    assert try_connection(source)["ok"]
    assert not refused_calls(gateway, source)
    assert all(call.operation.startswith(("Describe", "List")) for call in gateway.calls if call.service == "dms")
    assert {job.tags["Team"] for job in source.jobs.filter(kind="dms")} == {"task team", "replication-config team"}
    assert counts(scan(source)) == {"unchanged": 5}

    switch_on(source, "dms")
    for denied in ("*Statistics", "DescribeReplicationConfigs"):
        gateway.deny(f"dms:{denied}")
    dms.statistics.clear()
    assert "dms:DescribeTableStatistics on all was denied" in log(scan(source))
    gateway.deny("dms:*")
    assert scan(source).state == "failed"
    assert not Relationship.objects.filter(status="retired")

    gateway.faults.clear()
    account.table("raw.items", "id price", "s3://lake/dms/public/items/")
    del dms.tasks["third"]
    assert counts(scan(source)) == {"analysed": 1, "unchanged": 2}
    assert f"{SHOP}.items.price -> raw.items.price" in edges()
    assert source.jobs.get(name="third").deleted_at
