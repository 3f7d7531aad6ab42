"""One job, many lineages."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from lineage.analysis import bundle
from lineage.connectors.glue.workflows import order_around, workflows_of
from lineage.ingest.jobs import run_history
from lineage.ingest.jobs.argument_keys import dated, key_of
from lineage.ingest.jobs.run_dates import undated
from lineage.ingest.jobs.run_history import ListedRun
from lineage.models import Job
from tests.connectors.glue.helpers import confirm_all, copy, counts, edges, scan

LOADER = 'a = getResolvedOptions(sys.argv, ["DB", "TABLE"])\n' + copy(
    '"raw." + a["TABLE"]', 'a["DB"] + "." + a["TABLE"]'
)
JOB = partial(
    bundle.Job.from_glue,
    {"Name": "load", "DefaultArguments": {"--DB": "clean"}, "NonOverridableArguments": {"--ENV": "prod"}},
)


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


RUN_AT = datetime(2026, 12, 24, tzinfo=UTC)
UUID = "0b54d0f6-6c1e-4b0a-9d57-1f0c2f6f7a11"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("--CLIENT_ID", "1000000001"),
        ("--clientId", "1798000000"),
        ("--tenantid", "1798000000123"),
        ("--FROM_ACCOUNT", "1798000000"),
        ("--ID", "1000000001"),
        ("--START_ID", "1000000001"),
        ("--KEY", "1700000001"),
        ("--SOURCE", "1234567890"),
        ("--candidate", "1000000001"),
        ("--STORE", "202612"),
        ("--FEED_NO", "202612"),
        ("--SOURCE", "202401"),
        ("--CUSTOMER_NUMBER", "20240101"),
        ("--FEED_ID", "20240101"),
        ("--TENANT_ID", UUID),
        ("--path", f"s3://in/tenants/{UUID}/orders"),
    ],
)
def test_an_id_is_no_date(name, value):
    assert undated(name, value, RUN_AT) == value and not dated({name: value}, RUN_AT)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("--RUN_TS", "1600000000"),
        ("--startTime", "1600000000123"),
        ("--CLIENT_START_DATE", "20240101"),
        ("--EPOCH_MS", "1600000000123"),
        ("--DATE_FROM", "202401"),
        ("--DATE_KEY", "20240101"),
        ("--BATCH_ID", "1600000000"),
        ("--billing_period", "202401"),
        ("--T", "1798000000"),
        ("--CORRELATION_ID", "1798000000123"),
        ("--REQUEST_ID", UUID),
        ("--P", "202611"),
        ("--D", "20240101"),
        ("--path", "s3://in/customers/20240101/"),
    ],
)
def test_a_time_is_one(name, value):
    assert dated({name: value}, RUN_AT) == (name,)


@pytest.mark.one_database
def test_clients_with_ids_like_timestamps_keep_their_paths(account, source):
    code = 'a = getResolvedOptions(sys.argv, ["C", "TS"])\n'
    account.job("export", code + 'spark.table("raw.a").select("id").write.csv(f"s3://out/{a[\'C\']}/{a[\'TS\']}")')
    for number in (1, 2, 1):
        account.run("export", {"--C": f"100000000{number}", "--TS": f"179800000{number}"})
    scan(source)
    assert targets() == {"s3://out/1000000001", "s3://out/1000000002"}


@pytest.fixture
def history(monkeypatch):
    """The job's runs as their tables, oldest first. Glue gives them in pages of 2, which moto does not."""

    class History(list):
        pages_read = 0

    def pages(*_):
        found = [
            ListedRun(
                f"jr_{n}", "SUCCEEDED", RUN_AT + timedelta(minutes=n), None, {"--TABLE": table, "--NOTE": "x"}, ""
            )
            for n, table in enumerate(tables)
        ][::-1]
        for at in range(0, len(found), 2):
            tables.pages_read += 1
            yield found[at : at + 2], at + 2 >= len(found)

    tables = History()
    monkeypatch.setattr("lineage.connectors.glue.jobs.runs", pages)
    return tables


@pytest.mark.one_database
def test_every_page_of_runs_is_read_once_and_again_only_for_an_analysis(account, source, history):
    account.job("load", LOADER, {"--DB": "clean"})
    history += ["rare", *["daily"] * 29]
    scan(source)
    assert targets() == {"clean.rare", "clean.daily"} and history.pages_read == 15
    history += ["new", "daily", "daily"]
    scan(source)
    assert counts(scan(source)) == {"unchanged": 1}
    assert targets() == {"clean.rare", "clean.daily", "clean.new"} and history.pages_read == 15 + 3 + 1

    account.script("load", LOADER.replace('"DB", "TABLE"', '"NOTE", "TABLE"').replace('a["DB"]', 'a["NOTE"]'))
    scan(source)
    assert targets() == {"x.rare", "x.daily", "x.new"}


@pytest.mark.parametrize("limit", ["argument_sets.ARGUMENT_SETS", "run_history.RUNS"])
def test_a_limit_is_a_gap_and_retires_nothing(account, source, history, monkeypatch, limit):
    monkeypatch.setattr("lineage.ingest.jobs.refresh.SETS_AT_ONCE", 3)
    account.job("load", LOADER, {"--DB": "clean"})
    history += "abcd"
    with monkeypatch.context() as lowered:
        lowered.setattr(f"lineage.ingest.jobs.{limit}", 4)
        scan(source)
        confirm_all()
        assert Job.objects.get().coverage == "complete"
        history += "efghij"
        scan(source)
        assert counts(scan(source)) == {"unchanged": 1}
        assert targets("confirmed") == {f"clean.{name}" for name in "abcd"}
        job = Job.objects.get()
        assert job.coverage == "partial" and "limit of 4" in job.gaps.open().get(cause="limit").reason
    scan(source)
    assert Job.objects.get().coverage == "complete" and len(targets()) == 6 and not targets("retired")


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
    job = Job.objects.create(name="load")
    daily = ListedRun("", "SUCCEEDED", start := datetime(2026, 1, 1, tzinfo=UTC), None, {}, "")

    def remember(seen):
        known = [*job.runs.all()]
        run_history.remember(job, known, run_history.in_use(job, known, seen, partial(key_of, JOB)), {})

    remember([replace(daily, id="quarterly", arguments={"--DB": "archive"})])
    for days, kept in ((92, True), (120, False)):
        page = [replace(daily, id=f"{days}-{n}", started_at=start + timedelta(days, -n)) for n in range(50)]
        remember(page)
        assert job.runs.filter(run_id="quarterly").exists() is kept
        assert job.runs.count() == run_history.LATEST_KEPT + kept


def test_each_edge_shows_its_own_last_run(account, source):
    def shown_runs():
        scan(source)
        live = {edge.pk: edge.target.name for edge in edges().values()}
        return {live[pk]: (run.run_id, run.succeeded) for pk, run in run_history.last_runs(live).items()}

    account.job("load", LOADER, {"--DB": "clean", "--TABLE": "orders"})
    account.trigger("never", "load", {"--TABLE": "refunds"})
    _, orders, returns = account.run("load"), account.run("load"), account.run("load", {"--TABLE": "returns"})
    assert shown_runs() == {"clean.orders": (orders, True), "clean.returns": (returns, True)}
    assert Job.objects.get().last_run_state == "SUCCEEDED"

    account.script("load", f"# Only a comment.\n{LOADER}")
    assert len(shown_runs()) == 2
    account.script("load", LOADER.replace('"id"', 'F.upper("id").alias("id")'))
    assert shown_runs() == {}
    orders = account.run("load")
    assert shown_runs() == {"clean.orders": (orders, True)}


def test_triggers_show_the_order_of_jobs(account, source):
    for name in ("extract", "clean", "enrich", "report"):
        account.job(name, "")
    account.glue.create_workflow(Name="nightly")
    for job, after in {"report": ["clean", "enrich"], "extract": [], "clean": ["extract"], "enrich": ["clean"]}.items():
        account.trigger(f"start_{job}", job, after=after, WorkflowName="nightly")
    scan(source, jobs=[])
    [workflow] = workflows_of(source)
    assert workflow["name"] == "nightly"
    assert [[item["name"] for item in stage] for stage in workflow["stages"]] == [
        ["extract"],
        ["clean"],
        ["enrich"],
        ["report"],
    ]
    around = order_around(Job.objects.get(name="clean"))
    assert [item["name"] for item in around["starts"]] == ["enrich", "report"]
    assert around["started_by"][0]["after"][0]["job_id"] == Job.objects.get(name="extract").pk


def test_a_rescan_does_not_add_the_defaults_that_the_first_scan_left_out(account, source):
    """The edges cite every argument, yet rest on the value of none."""
    account.job(
        "load",
        """table = getResolvedOptions(sys.argv, ["table"])["table"] if "--table" in sys.argv else ""
frame = GlueContext(spark.sparkContext).create_dynamic_frame.from_catalog(database="raw", table_name=table)
frame.toDF().select("a").write.parquet("s3://lake/out")
""",
    )
    account.run("load", {"--logical_date": "2026-12-24"})
    assert counts(scan(source)) == {"analysed": 1}
    [inputs] = Job.objects.get().analyses.values_list("inputs", flat=True)
    assert "--logical_date" in {*inputs["cites"]} - {*inputs["significant"]}
    assert counts(scan(source)) == {"unchanged": 1}
