"""One job, many lineages."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from lineage import scanning
from lineage.aws.jobs import Run
from lineage.models import Job
from lineage.scanning import runs
from lineage.scanning.arguments import key_of
from tests.scanning.helpers import confirm_all, copy, counts, edges, scan

LOADER = 'a = getResolvedOptions(sys.argv, ["DB", "TABLE"])\n' + copy(
    '"raw." + a["TABLE"]', 'a["DB"] + "." + a["TABLE"]'
)
JOB = {"Name": "load", "DefaultArguments": {"--DB": "clean"}, "NonOverridableArguments": {"--ENV": "prod"}}


def targets(status="pending"):
    return {edge.target.name for edge in edges(status).values()}


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("--day", "2026-12-24", "2027-01-05"),
        ("--since", "2026-12-24T01:00:00Z", "2026-12-25T02:30:00.123+01:00"),
        ("--since", "24/12/2026", "5/1/2027"),
        ("--since", "1798000000", "1798086400"),
        ("--period", "202612", "202701"),
        ("--run_month", "9", "12"),
        ("--path", "s3://in/orders/2026/12/24/", "s3://in/orders/2027/01/05/"),
        ("--path", "s3://in/year=2026/month=12/day=1", "s3://in/year=2027/month=1/day=15"),
        ("--file", "orders_20261224_0130.csv", "orders_20261225_0200.csv"),
        ("--batch", "0b54d0f6-6c1e-4b0a-9d57-1f0c2f6f7a11", "7d1f2c9e-0a3b-4c5d-8e7f-9a0b1c2d3e4f"),
        ("--job-bookmark-option", "job-bookmark-enable", "job-bookmark-pause"),
        ("--ENV", "test", "staging"),
    ],
)
def test_starts_that_are_one(name, one, other):
    assert key_of(JOB, {name: one}) == key_of(JOB, {name: other})


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("orders", "refunds"),
        ("v1", "v2"),
        ("2025", "2026"),
        ("201512251030", "201612251030"),
        ("a/2026-12-24", "b/2026-12-24"),
    ],
)
def test_starts_that_are_two(one, other):
    assert key_of(JOB, {"--SOURCE": one}) != key_of(JOB, {"--SOURCE": other})


@pytest.mark.one_database
def test_defaults_triggers_and_runs_are_each_analysed_with_the_right_precedence(account, source):
    defaults = {"--DB": "ignored", "--TABLE": "orders"}
    account.job("load", LOADER, defaults, NonOverridableArguments={"--DB": "clean"})
    account.trigger("refunds", "load", {"--TABLE": "refunds", "--DB": "ignored"})
    account.run("load", {"--TABLE": "returns"})
    scan(source)
    assert targets() == {"clean.orders", "clean.refunds", "clean.returns"}
    confirm_all()

    account.glue.delete_trigger(Name="refunds")
    scan(source)
    assert targets("retired") == {"clean.refunds"} and targets("confirmed") == {"clean.orders", "clean.returns"}


@pytest.mark.one_database
def test_defaults_that_cannot_start_the_job_leave_no_gap(account, source):
    account.job("load", LOADER, {"--DB": "clean"})
    scan(source)
    assert Job.objects.get().gaps.open()
    account.trigger("orders", "load", {"--TABLE": "orders"})
    scan(source)
    assert targets() == {"clean.orders"} and Job.objects.get().coverage == "complete"
    assert counts(scan(source)) == {"unchanged": 1}


@pytest.mark.one_database
def test_a_run_on_another_day_changes_nothing(account, source):
    def run(day):
        account.run("export", {"--DAY": f"2026-12-{day}", "--INPUT": f"s3://landing/a/2026/12/{day}/"})

    code = 'a = getResolvedOptions(sys.argv, ["DAY", "INPUT"])\n'
    account.job("export", code + 'spark.read.json(a["INPUT"]).select("id").write.csv("s3://out/a/" + a["DAY"])')
    run(23)
    run(24)
    scan(source)
    assert set(edges()) == {"s3://landing/a.id -> s3://out/a.id"}
    run(25)
    assert counts(scan(source)) == {"unchanged": 1}


@pytest.mark.one_database
def test_denied_runs_and_triggers_keep_their_lineage(account, source, gateway):
    account.job("load", LOADER, {"--DB": "clean", "--TABLE": "orders"})
    account.trigger("refunds", "load", {"--TABLE": "refunds"})
    account.run("load", {"--TABLE": "returns"})
    scan(source)
    gateway.deny("glue:GetJobRuns")
    gateway.deny("glue:GetTriggers")
    assert counts(again := scan(source)) == {"unchanged": 1}
    assert len(targets()) == 3 and again.lines.filter(level="warning").count() == 2


def test_a_rare_start_outlives_the_page_of_runs_but_not_for_ever(db):
    job = Job.objects.create(name="load", definition=JOB)
    daily = Run("", "SUCCEEDED", start := datetime(2026, 1, 1, tzinfo=UTC), None, {}, "")
    known = runs.remember(job, [], [replace(daily, id="quarterly", arguments={"--DB": "archive"})])
    for days, kept in ((92, True), (120, False)):
        page = [replace(daily, id=f"{days}-{n}", started_at=start + timedelta(days, -n)) for n in range(50)]
        known = runs.remember(job, known, page)
        assert job.runs.filter(run_id="quarterly").exists() is kept
        assert job.runs.count() == runs.LATEST_KEPT + kept


def test_each_edge_shows_its_own_last_run(account, source):
    def last_runs():
        scan(source)
        live = {edge.pk: edge.target.name for edge in edges().values()}
        return {live[pk]: (run.run_id, run.succeeded) for pk, run in scanning.last_runs(live).items()}

    account.job("load", LOADER, {"--DB": "clean", "--TABLE": "orders"})
    account.trigger("never", "load", {"--TABLE": "refunds"})
    _, orders, returns = account.run("load"), account.run("load"), account.run("load", {"--TABLE": "returns"})
    assert last_runs() == {"clean.orders": (orders, True), "clean.returns": (returns, True)}
    assert Job.objects.get().last_run_state == "SUCCEEDED"

    account.script("load", f"# Only a comment.\n{LOADER}")
    assert len(last_runs()) == 2
    account.script("load", LOADER.replace('"id"', 'F.upper("id").alias("id")'))
    assert last_runs() == {}
    orders = account.run("load")
    assert last_runs() == {"clean.orders": (orders, True)}


def test_triggers_show_the_order_of_jobs(account, source):
    for name in ("extract", "clean", "enrich", "report"):
        account.job(name, "")
    account.glue.create_workflow(Name="nightly")
    for job, after in {"report": ["clean", "enrich"], "extract": [], "clean": ["extract"], "enrich": ["clean"]}.items():
        account.trigger(f"start_{job}", job, after=after, WorkflowName="nightly")
    scan(source, jobs=[])
    [workflow] = scanning.workflows(source)
    assert workflow["name"] == "nightly"
    assert [[item["name"] for item in stage] for stage in workflow["stages"]] == [
        ["extract"],
        ["clean"],
        ["enrich"],
        ["report"],
    ]
    around = scanning.order_around(Job.objects.get(name="clean"))
    assert [item["name"] for item in around["starts"]] == ["enrich", "report"]
    assert around["started_by"][0]["after"][0]["job_id"] == Job.objects.get(name="extract").pk
