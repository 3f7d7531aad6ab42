"""One list of runs, whoever saw them, and what retention leaves of it."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from lineage.ingest.events import inbox, retention
from lineage.ingest.events.observations import JobName, Observation
from lineage.ingest.jobs import run_history
from lineage.models import Analysis, Event, Job, ReaderState, Run, Transfer
from tests.ingest.events.helpers import ORDERS, SALES, START, action, data, edges, event, glue, observe, seen, send
from tests.store.helpers import dataset, edge, job, record

pytestmark = pytest.mark.django_db
DETAILS = {"appName": "nativespark-load-jr_0a1b", "applicationId": "spark-application-17"}


def scan(*listed):
    Job.objects.filter(pk=job().pk).update(definition={"Name": "load"})
    known = list(job().runs.filter(scanned=True))
    analyses = {"": Analysis(arguments={"--DAY": "2026-01-30"})}
    run_history.remember(job(), known, run_history.in_use(job(), known, listed, lambda *_: ""), analyses)


def listed(id, state="SUCCEEDED", minute=0):
    started = START + timedelta(minutes=minute)
    return run_history.ListedRun(id, state, started, started + timedelta(minutes=9), {"--DAY": "2026-01-31"}, "nightly")


@pytest.mark.parametrize("scanned_first", [True, False])
def test_glue_and_both_agents_report_one_run(scanned_first):
    scan(*[listed("jr_0a1b", "TIMEOUT")] * scanned_first)
    observe(Observation("spline", JobName("load", glue=("load",)), START, "p1", "spark-application-17"))
    send(action("COMPLETE", [ORDERS], [SALES]))
    observe(
        Observation(
            "spline",
            JobName("load", glue=("load",)),
            START,
            "p2",
            "spark-application-17",
            application="spark-application-17",
        )
    )
    send(event("load", "START", tool="SPARK", spark_applicationDetails=DETAILS))
    scan(listed("jr_0a1b", "TIMEOUT"))
    run = Run.objects.get()
    assert (run.run_id, run.application_id, run.state) == ("jr_0a1b", "spark-application-17", "TIMEOUT")
    assert (run.arguments, run.trigger, run.steps.count()) == ({"--DAY": "2026-01-31"}, "nightly", 4)


def test_a_run_that_a_scan_saw_running_ends_with_its_application():
    scan(replace(listed("jr_0a1b", "RUNNING"), ended_at=None))
    send(action("COMPLETE", [ORDERS], [SALES], spark_applicationDetails=DETAILS))
    assert Run.objects.get().state == "RUNNING"
    send(event("load", "COMPLETE", tool="SPARK", minute=3))
    assert Run.objects.get().state == "SUCCEEDED"


def test_a_scan_keeps_a_reported_run_that_it_has_no_more_use_for():
    job()
    send(action("COMPLETE", [ORDERS], [SALES], spark_applicationDetails=DETAILS))
    scan(listed("jr_0a1b"), *(listed(f"jr_{n}", minute=n) for n in range(1, 31)))
    assert Run.objects.count() == run_history.LATEST_KEPT + 1
    assert Transfer.objects.get(writes=True).step.run.arguments == {"--DAY": "2026-01-31"}


def test_glues_own_name_for_the_application_is_one_job_over_all_runs():
    for run in ("jr_0a", "jr_0b"):
        send(action("COMPLETE", [ORDERS], [SALES], app=f"nativespark_load_{run}", run=f"a{run}", of=f"r{run}"))
    assert (Job.objects.get().name, {run.run_id for run in Run.objects.all()}) == ("load", {"jr_0a", "jr_0b"})


def test_a_run_lasts_as_long_as_its_application_and_fails_with_any_action():
    send(event("load", "START", tool="SPARK"), action("COMPLETE", [ORDERS], [SALES], minute=1))
    assert Run.objects.get().state == "RUNNING"
    send(action("START", run="lost", minute=2), event("load", "COMPLETE", tool="SPARK", minute=4))
    assert (Run.objects.get().state, Job.objects.get().last_run_state) == ("SUCCEEDED", "SUCCEEDED")
    send(action("FAIL", [ORDERS], [glue("x.y")], run="a2", minute=3))
    assert Run.objects.get().state == "FAILED"
    assert [one.dataset.name for one in Transfer.objects.written()] == ["mart.sales"]


def test_partitions_rows_and_the_write_behind_a_tables_state():
    folders = {"type": "location", "locations": ["raw/orders/day=2026-01-30/shop=a%20b"]}
    listing = {"type": "partition", "partitions": [{"dimensions": {"day": "2026-01-31"}}]}
    for run, minute, rows, condition in (("late", 9, 5, folders), ("early", 1, 3, listing)):
        read = {**ORDERS, "inputFacets": {"subset": {"inputCondition": condition}}}
        overwritten = glue("mart.sales", lifecycleStateChange={"lifecycleStateChange": "OVERWRITE"})
        written = {**overwritten, "outputFacets": {"outputStatistics": {"rowCount": rows, "size": 2**70}}}
        send(action("COMPLETE", [read], [written], run=f"a-{run}", of=run, minute=minute))
    current = Transfer.objects.of(dataset("mart.sales")).written().first()
    assert (current.step.run.run_id, current.rows, current.operation) == ("late", 5, "overwrite")
    reads = Transfer.objects.of(dataset("raw.orders"))
    assert [one.partitions for one in reads] == [["day=2026-01-30/shop=a b"], ["day=2026-01-31"]]


def test_a_clock_far_ahead_does_not_make_a_run_the_latest_for_good():
    send(action("COMPLETE", [ORDERS], [SALES], minute=10**7))
    assert Run.objects.get().ended_at <= timezone.now()


def test_retention_prunes_no_lineage(settings):
    year = -365 * 24 * 60
    for run, minute, output in (("1", 3 * year, data("s3://b/once")), ("2", 2 * year, SALES), ("3", year, SALES)):
        send(action("COMPLETE", [ORDERS], [output], run=f"a{run}", of=f"r{run}", minute=minute))
    before = edges()
    retention.prune()
    assert Event.objects.count() == 3 and {run.run_id for run in Run.objects.all()} == {"r1", "r3"}

    waiting = inbox.accept("openlineage", [event("idle")])
    settings.HEADWATER_EVENT_DAYS = settings.HEADWATER_RUN_DAYS = 1
    Event.objects.update(received_at=START - timedelta(days=1))
    ReaderState.objects.update(updated_at=START - timedelta(days=1))
    retention.prune()
    assert list(Event.objects.all()) == waiting and not ReaderState.objects.exists()
    assert edges() == before and Run.objects.count() == 2

    record(edge("raw.orders", "mart.sales"), name="Load")
    inbox.drain()
    assert set(seen(job("Load"))) == set(before) and not Job.objects.filter(name="load").exists()
