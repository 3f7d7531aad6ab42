import sqlite3
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from lineage.connectors.datazone import domain
from lineage.export import events as export
from lineage.ingest import scans
from lineage.ingest.events import inbox
from lineage.models import DataZoneReceipt, Event, Job, Refusal
from tests.connectors.configurations import refused_calls, switch_on
from tests.connectors.datazone.stand_in import DOMAIN, DataZone
from tests.connectors.glue.helpers import confirm_all, copy, log, scan
from tests.ingest.events.helpers import IDENTITY, action, columns, data, event, field, glue, seen

pytestmark = pytest.mark.slow
DAY = 24 * 60


def spark_run(account, run="1"):
    """As Glue 5 posts it: under the name that Glue gives the application, with tables as symlinks."""
    catalog = f"arn:aws:glue:{account.region}:{account.number}"
    orders = glue("raw.orders", catalog)
    sales = glue("mart.sales", catalog, columnLineage=columns(id=[field(orders, "id", IDENTITY)]))
    return action(inputs=[orders], outputs=[sales], app=f"nativespark_load_sales_jr_{run}", run=f"a{run}", of=run)


def task(run, minute=0):
    return event("dag.task", inputs=[data("s3://in/a")], outputs=[data("s3://out/b")], run=run, minute=minute)


def stored():
    return sorted(one.document["run"]["runId"] for one in Event.objects.all())


def problems():
    return [str(one) for one in scans.unscanned(None) if one.service == "datazone"]


def test_a_glue_jobs_events_join_the_scanned_job_and_our_exports_are_not_read(account, source, gateway):
    datazone = DataZone(gateway, DOMAIN)
    account.table("raw.orders", "id")
    account.job("Load-Sales", copy('"raw.orders"', '"mart.sales"'))
    datazone.add(spark_run(account), status="FAILED")
    datazone.add(task("t") | {"job": {"namespace": "prod", "name": "dag.task", "facets": {"x": {"password": "zebra"}}}})
    for bad in (b"{", b"\xff", b"[]"):
        datazone.add(bad)
    assert not problems(), "most estates have no DataZone"
    switch_on(source, "glue", "datazone")
    gateway.fail("datazone:*LineageEvent*", "ThrottlingException", times=3)

    said = log(scan(source))
    inbox.drain()
    assert "New events: 2." in said and "as refused: 3." in said and Refusal.objects.count() == 3
    assert set(Job.objects.values_list("kind", "name")) == {("glue", "Load-Sales"), ("external", "dag.task")}
    job = Job.objects.get(kind="glue")
    assert seen(job) == {"raw.orders > mart.sales": "both", "raw.orders:id > mart.sales:id": "both"}
    assert job.runs.get().run_id == "jr_1" and not Event.objects.filter(body__contains="zebra")
    assert scans.try_connection(source)["ok"] and not refused_calls(gateway, source)
    assert "Post" not in str(scans.policies(source))

    confirm_all()
    for kind, status in (("datazone", "SUCCESS"), ("marquez", "FAILED")):
        [ours] = export.for_receiver(next(export.job_events([job], export.Audience())), kind)
        datazone.add(ours, status=status)
    said = log(scan(source))
    assert "which are not read: 1." in said and "failed to process: 1." in said
    assert stored() == ["a1", "t"] and not problems()


def test_no_event_is_lost_or_doubled(source, gateway, monkeypatch):
    datazone = DataZone(gateway, DOMAIN)
    switch_on(source, "datazone")
    for run in "abcde":
        datazone.add(task(run))
    monkeypatch.setattr(domain, "EVENTS_PER_SCAN", 3)
    assert "The next scan goes on" in log(scan(source)) and len(stored()) == 3 and problems()
    scan(source)
    assert stored() == [*"abcde"] and not problems()

    for run, minute in (("f", 0), ("g", -DAY), ("h", -40 * DAY)):
        datazone.add(task(run, minute))
    scan(source)
    assert stored() == [*"abcdefg"]
    DataZoneReceipt.objects.create(domain=DOMAIN, event_id="old", at=timezone.now() - timedelta(days=100))
    next_week = timezone.now() + timedelta(days=7)
    monkeypatch.setattr(timezone, "now", lambda: next_week)
    scan(source)
    assert stored() == [*"abcdefgh"]
    assert len(gateway.made("GetLineageEvent")) == DataZoneReceipt.objects.count() == 8


def test_a_failed_read_is_shown_and_made_up_for(source, gateway):
    datazone = DataZone(gateway, DOMAIN, "dzd_other")
    broken = datazone.add(task("a", -30 * DAY))
    datazone.add(task("b"))
    datazone.add(task("c"), "dzd_other")
    scans.change_source(source, connectors={"glue": {}, "datazone": {"domains": f"dzd_gone, {DOMAIN}"}})
    gateway.faults.append(lambda call: call.parameters.get("identifier") == broken and "InternalServerException")
    said = log(scan(source))
    assert "ListLineageEvents on dzd_gone was denied" in said and f"GetLineageEvent on {broken}" in said
    assert stored() == ["b"] and problems() == ["DataZone (its last scan failed)"]

    switch_on(source, "glue", "datazone")
    for action_name in ("ListDomains", "ListLineageEvents", "GetLineageEvent"):
        gateway.faults.clear()
        gateway.deny(f"datazone:{action_name}")
        assert f"datazone:{action_name}" in log(scan(source)) and problems()
        assert scans.try_connection(source)["missing"] == [f"datazone:{action_name}"]
    gateway.faults.clear()
    scan(source)
    assert stored() == [*"abc"] and not problems()


def test_accounts_that_share_a_domain_each_get_their_own_runs_once(account, new_account, source, gateway):
    datazone, other = DataZone(gateway, DOMAIN), new_account("444455556666")
    for one, run in ((account, "1"), (other, "2")):
        one.job("load_sales", "")
        datazone.add(spark_run(one, run))
    datazone.add(task("t"))
    switch_on(source, "glue", "datazone")
    assert "switched on for those: 1." in log(scan(source)) and stored() == ["a1", "t"]

    second = scans.add_source(other.region, other.role, external_id=other.external_id)
    switch_on(second, "glue", "datazone")
    scan(second)
    scan(source)
    inbox.drain()
    assert stored() == ["a1", "a2", "t"] and Job.objects.count() == 3
    runs = Job.objects.filter(kind="glue").values_list("account", "runs__run_id")
    assert set(runs) == {(account.number, "jr_1"), (other.number, "jr_2")}


def test_the_command_reads_the_events_without_a_worker(headwater, account, gateway):
    DataZone(gateway, DOMAIN).add(spark_run(account))
    assert "New events: 1." in headwater(*account.scan_arguments, "--service", "datazone").stdout
    with sqlite3.connect(Path(headwater.settings["HEADWATER_HOME"], "headwater.sqlite3")) as database:
        assert database.execute("SELECT state FROM lineage_event").fetchall() == [("done",)]
