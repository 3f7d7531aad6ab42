"""A sender who is limited to one account changes nothing of another's, and sees nothing of its jobs."""

import json
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

from lineage import migrations, store
from lineage.export import events
from lineage.ingest import snapshots
from lineage.ingest.events import runs
from lineage.ingest.events.dataset_state import state_of
from lineage.ingest.events.observations import Observation
from lineage.models import Column, Dataset, Job, Run, RunStep, Snapshot
from tests.ingest.events.helpers import (
    GLUE,
    IDENTITY,
    ORDERS,
    START,
    action,
    columns,
    data,
    event,
    field,
    glue,
    send,
    spline,
)
from tests.ingest.events.test_reconciliation import CODE, catalog
from tests.store.helpers import ACCOUNT, OTHER, REGION, dataset, edge, job, publish, record, table

pytestmark = pytest.mark.django_db
THEIRS = f"arn:aws:glue:{REGION}:{OTHER}"
DROP = {"lifecycleStateChange": {"lifecycleStateChange": "DROP"}, "schema": {"fields": [{"name": "planted"}]}}
PLANTED = {"columnLineage": columns(planted=[field(ORDERS, "amount", IDENTITY)])}


def described(dataset):
    return {"eventTime": START.isoformat(), "dataset": dataset}


def export():
    publish(edge("a.b:x", f"mart.sales:planted@{ACCOUNT}"), edge("a.b", f"mart.new@{ACCOUNT}"), name="x", account=OTHER)
    Dataset.objects.filter(name="mart.new").update(purpose="Planted", name="mart.made_up", key="gone")
    [line] = events.json_lines(Job.objects.filter(name="x"), events.Audience())
    Job.objects.filter(name="x").delete()
    Dataset.objects.filter(key="gone").delete()
    Column.objects.filter(name="planted").delete()
    send(json.loads(line), scope=[OTHER])


def own(type, output):
    return lambda: send(event("own", type, [ORDERS], [output], run="r9", minute=9), scope=[OTHER])


ATTEMPTS = {
    "a write": own("COMPLETE", glue("mart.sales", **DROP, **PLANTED)),
    "a write to its files": own("COMPLETE", data("s3://lake/mart/sales/day=1", **DROP, **PLANTED)),
    "a failed write": own("FAIL", glue("mart.sales")),
    "a write that never ends": own("START", glue("mart.sales")),
    "the same run": lambda: send(action("FAIL", [ORDERS], [glue("mart.sales")], minute=1), scope=[OTHER]),
    "a dataset event": lambda: send(described(glue("mart.sales", **DROP)), described(glue("x.y")), scope=[OTHER]),
    "a table at its location": own("COMPLETE", glue("a.a", THEIRS) | {"name": "mart/sales"}),
    "a table below it": own("COMPLETE", glue("a.a", THEIRS) | {"name": "mart/sales/eu"}),
    "a table above its paths": own("COMPLETE", glue("a.a", THEIRS) | {"name": "exports"}),
    "Spline": lambda: spline(None, scope=[OTHER], minute=9),
    "an export": export,
}


def of_the_account():
    state = state_of(dataset("mart.sales"), None)
    used = Dataset.objects.filter(accesses__job__account=ACCOUNT).distinct().order_by("pk")
    return (
        (state.answer, state.notes),
        list(Run.objects.within([ACCOUNT]).values("run_id", "state", "steps__state")),
        list(used.values("name", "merged_into", "location")),
        list(Dataset.objects.filter(account=ACCOUNT).exclude(purpose="").values("purpose")),
        list(Dataset.objects.filter(account=ACCOUNT, name="x.y")),
        sorted(
            Column.objects.filter(
                dataset__in=[dataset("mart.sales"), *dataset("mart.sales").aliases.all()]
            ).values_list("name")
        ),
        list(job().relationships.values("claims", "confidence", "status")),
    )


@pytest.mark.parametrize("attempt", ATTEMPTS)
def test_another_accounts_sender_changes_nothing(attempt):
    catalog()
    record(*CODE, edge("s3://lake/mart/sales/eu", "s3://lake/exports/eu"), edge("s3://lake/mart/sales", "a.b"))
    send(action("COMPLETE", [ORDERS], [glue("mart.sales")]), scope=[ACCOUNT])
    before = of_the_account()
    ATTEMPTS[attempt]()
    assert of_the_account() == before and "The run r1 of load" in before[0][0]


def test_a_write_to_a_path_does_not_count_once_that_proves_to_be_anothers_table():
    spline(None, scope=[OTHER])
    catalog()
    assert state_of(dataset("mart.sales"), None).basis == "none"


@pytest.mark.parametrize("scope", [None, [ACCOUNT, OTHER]])
def test_a_sender_who_has_both_accounts_reports_a_write_across_them(scope):
    catalog()
    job("across", OTHER)
    send(action("COMPLETE", [glue("a.b", THEIRS)], [glue("mart.sales")], app="across"), scope=scope)
    assert state_of(dataset("mart.sales"), None).run.job.account == OTHER
    assert dataset("a.b").location == "s3://lake/a/b"


@pytest.mark.parametrize("scope", [None, [ACCOUNT]])
def test_a_runs_id_cannot_be_taken_first(scope):
    record(*CODE)
    job(account=OTHER)
    send(action("FAIL", [glue("a.b", THEIRS)]), scope=[OTHER])
    send(action("COMPLETE", [ORDERS], [glue("mart.sales")]), scope=scope)
    assert set(Run.objects.values_list("job__account", "state")) == {(OTHER, "FAILED"), (ACCOUNT, "SUCCEEDED")}


@pytest.mark.parametrize("application", ["spark-1", ""])
def test_a_snapshot_is_not_tied_on_another_accounts_word(application):
    store.mirror_catalog(ACCOUNT, REGION, [table("mart.sales", "revenue")])
    made = {"committed_at": START + timedelta(seconds=5), "application_id": application}
    Snapshot.objects.create(dataset=dataset("mart.sales"), snapshot_id="7", **made)
    details = {"spark_applicationDetails": {"applicationId": application}}
    write = event("load", "COMPLETE", [], [glue("mart.sales", version={"datasetVersion": "7"})], **details)
    send(write, scope=[OTHER])
    snapshots.tie(Snapshot.objects.all())
    assert Snapshot.objects.get().run is None
    send(write, scope=[ACCOUNT])
    assert Snapshot.objects.get().run.job.account == ACCOUNT


@pytest.mark.parametrize("parent", ["Secret-Job", "secret_job.collect", "nativespark_secret_job_jr_0a", "own_dag.task"])
def test_a_run_does_not_name_the_job_of_another_account_that_started_it(parent, api_as, client_as):
    job("Secret-Job", OTHER)
    started = {"run": {"runId": "p"}, "job": {"namespace": GLUE, "name": parent}}
    send(event("load", "COMPLETE", [ORDERS], [glue("x.y")], parent=started))
    run = Run.objects.get()
    assert api_as("admin").get(f"/api/v1/runs/{run.pk}/").json()["trigger"] == parent
    client = client_as("viewer", [ACCOUNT])
    for path in ("/runs/", f"/runs/{run.pk}/", f"/jobs/{run.job_id}/", "/api/v1/runs/", f"/api/v1/runs/{run.pk}/"):
        assert (parent[:20] in client.get(path).text) == parent.startswith("own"), path


def test_nor_does_a_snapshots_summary_or_an_events_note(client_as):
    catalog()
    summary = {"app-name": "nativespark-secret-jr_0a", "added-records": "1234"}
    made = Snapshot.objects.create(dataset=dataset("mart.sales"), snapshot_id="7", committed_at=START, summary=summary)
    for name in ("lo-ad", "l-oad"):
        job(name, OTHER)
    send(action("COMPLETE", [glue("a.b", THEIRS)], [glue("mart.sales")]))
    client = client_as("viewer", [ACCOUNT])
    for path in ("/api/v1/snapshots/", f"/datasets/{made.dataset_id}/snapshots/"):
        assert "secret" not in client.get(path).text and "1234" in client.get(path).text
        assert "secret" in client_as("admin").get(path).text
    [shown] = client.get("/api/v1/events/").json()["results"]
    assert shown["note"].endswith("2 in other accounts.")


def test_an_export_does_not_name_another_accounts_job_by_its_placeholder():
    publish(edge("a.b", f"mart.{{table}}@{ACCOUNT}"), name="secret", account=OTHER)
    publish(*CODE)
    unknown = Dataset.objects.get(kind="placeholder")
    job().relationships.filter(category="table").update(source=unknown)
    assert "secret" in "".join(events.json_lines(Job.objects.filter(name="load"), events.Audience()))
    limited = "".join(events.json_lines(Job.objects.all(), events.Audience(scope=[ACCOUNT])))
    assert "secret" not in limited and "revenue" in limited


def test_a_run_that_began_before_the_upgrade_ends_as_the_same_run():
    send(action("START", [ORDERS]), scope=[ACCOUNT])
    send(event("other", "START", [ORDERS], run="r2"))
    for step in RunStep.objects.all():  # as they were stored, without the scope
        seen, _ = Observation.from_json(step.observation)
        RunStep.objects.filter(pk=step.pk).update(key=runs.step_key(seen, None), group=runs.group_key(seen, None))
    [migration] = Path(migrations.__path__[0]).glob("*_fill_new_tables.py")
    apps = SimpleNamespace(get_model=lambda *_: RunStep)
    import_module(f"{migrations.__name__}.{migration.stem}").add_scopes(apps, None)
    send(action("COMPLETE", [ORDERS], minute=1), scope=[ACCOUNT])
    send(event("other", "COMPLETE", [ORDERS], run="r2", minute=1))
    assert list(RunStep.objects.values_list("state", flat=True)) == ["SUCCEEDED", "SUCCEEDED"]
