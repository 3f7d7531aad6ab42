"""A hint from the API to the edges, through later imports, scans and checks, to its withdrawal."""

import json
import shutil
from datetime import timedelta

import pytest
from django.utils import timezone

from appliance.cli import main
from lineage import store
from lineage.hints import queue
from lineage.models import File, Hint, Job, Relationship
from review.models import AuditEvent
from review.people.credentials import token_for
from tests.connectors.glue.helpers import counts, scan
from tests.connectors.repository.checkouts import HEAD, write
from tests.connectors.repository.imports import imported, stored_text
from tests.hints.helpers import SSM, argument, causes, export, gap_of, post, targets, withdraw
from tests.store.helpers import ACCOUNT, OTHER, REGION

OWN = '\nspark.table("raw.orders").select((F.col("amount") * 2).alias("twice")).write.parquet("s3://lake/own")'
ID_AND_NAME = [{"name": "id", "type": "bigint"}, {"name": "Name", "type": "string"}]


def test_a_parameter_is_one_fact_in_its_account_until_it_is_withdrawn(load, steward, api_as):
    first, _ = load("first", export(SSM, "a") + OWN), load("second", export(SSM, "b"))
    load("foreign", export(SSM, "c"), account=OTHER)
    store.decide(Relationship.objects.filter(target__name="s3://lake/own").values_list("pk", flat=True), "confirmed")
    before, gap = (targets(), causes()), gap_of(first)
    offer = steward.get(f"/api/v1/gaps/{gap}/hint/").json()
    assert (offer["scope"], [job["name"] for job in offer["jobs"]]) == ("account", ["first", "second"])
    outsider = api_as("steward", [OTHER])
    post(outsider, status=404, gap=gap, values=["gold"])
    policy = {"name": "All", "min_confidence": 0.8, "origins": ["static"], "enabled": True}
    assert api_as("admin").post("/api/v1/policies/", policy, format="json").status_code == 201

    hint = post(steward, gap=gap, values=["gold", "tin"])
    assert ([job["name"] for job in hint["jobs"]], hint["waiting"]) == (["first", "second"], 0)
    hinted = {f"s3://lake/{tier}/{name}.id*" for tier in ("gold", "tin") for name in "ab"}
    assert targets(status="pending", job__account=ACCOUNT) == hinted
    assert targets(status="confirmed") == {"s3://lake/own.twice"}
    assert causes() == {("foreign", "ssm_parameter:/app/tier")}
    edge = Relationship.objects.filter(target__name="s3://lake/gold/a").first()
    cited = steward.get(f"/api/v1/relationships/{edge.pk}/").json()["evidence"][-1]
    assert (cited["hint"], cited["author"], cited["reason"]) == (hint["id"], "steward", "The runbook says so.")
    assert outsider.get("/api/v1/hints/").json()["results"] == []

    load("second", export(SSM, "b") + "\nprint(1)")
    load("third", export(SSM, "d"))
    assert targets(status="pending", job__account=ACCOUNT) == hinted | {"s3://lake/gold/d.id*", "s3://lake/tin/d.id*"}

    assert withdraw(steward, hint)["jobs"] == []
    assert targets() == before[0] | {"s3://lake/{tier}/d.id"}
    assert causes() == before[1] | {("third", "ssm_parameter:/app/tier")}
    assert targets(status="confirmed") == {"s3://lake/own.twice"}
    post(steward, f"{hint['id']}/withdraw/", 400)
    audit = AuditEvent.objects.filter(action__startswith="hint.").order_by("pk")
    assert [(one.action, one.account) for one in audit] == [("hint.added", ACCOUNT), ("hint.withdrawn", ACCOUNT)]


@pytest.mark.slow
def test_an_argument_is_shared_only_where_it_seems_to_be_a_setting(load, steward):
    code = export(f'{argument("ENV")} + "/" + {argument("TABLE")}', "x")
    first, second = load("first", code), load("second", code)
    post(steward, gap=gap_of(first), values=["prod"])
    gap = gap_of(first)
    assert post(steward, gap=gap, values=["orders"])["scope"] == "jobs"
    assert causes() == {("second", "missing_argument:--TABLE")}
    assert targets() == {"s3://lake/prod/orders/x.id*", "s3://lake/prod/{TABLE}/x.id*"}

    post(steward, gap=gap_of(second), values=["items"], scope="account")  # which replaces the narrower one
    assert (targets(), causes()) == ({"s3://lake/prod/items/x.id*"}, set())
    assert Hint.objects.active().count() == 2


def test_columns_reach_the_readers_of_what_the_job_writes_and_yield_to_the_catalog(load, steward):
    load("copy", 'spark.read.json("s3://lake/in/people").write.parquet("s3://lake/mid")')
    load("next", 'spark.read.parquet("s3://lake/mid").withColumn("k", F.col("id")).write.parquet("s3://lake/end")')
    before = targets(), causes()
    hint = post(steward, dataset="s3://lake/in/people/", columns=ID_AND_NAME)
    assert targets() == before[0] | {"s3://lake/mid.id*", "s3://lake/mid.name*", "s3://lake/end.name*"}
    assert not causes()
    withdraw(steward, hint)
    assert (targets(), causes()) == before

    hint = post(steward, dataset="s3://lake/in/people", text="id;Name\r\n1;Someone")
    load(
        "copy", 'spark.read.json("s3://lake/in/people").write.parquet("s3://lake/mid")', tables={"in.people": "id int"}
    )
    shown = steward.get(f"/api/v1/hints/{hint['id']}/").json()
    assert shown["contradiction"] == "The catalog now lists this table, and it does not have name."
    assert targets(job__name="copy") == {"s3://lake/mid.id"}
    assert AuditEvent.objects.filter(action="hint.contradicted").count() == 1


def test_a_control_tables_columns_are_given_together_and_no_secret_or_data_is_stored(load, steward):
    code = 'for r in spark.table("ctl.loads").collect():\n'
    code += '  spark.table(r.src).select("id").write.parquet("s3://b/" + r.dst)'
    job = load("loads", code, tables={"ctl.loads": "src string, dst string", "raw.items": "id int"})
    gap = gap_of(job, code="data_value")
    for bad in ("AKIA" + "Q7X2" * 4, "postgres://u:Hunter2xyz@h/d", '{"password": "Hunter2xyz"}', "ann@example.com"):
        assert "never stored" in post(steward, status=400, gap=gap, values=[bad])["errors"]["values"][0]

    post(steward, gap=gap, values=["o", "i"])
    second = gap_of(job, code="data_value")
    assert "together" in post(steward, status=400, gap=second, values=["raw.orders", "raw.items"])["detail"]
    post(steward, gap=second, text="Src,dst,contact\nraw.orders,o,Hunter2xyz\nraw.items,i,")
    assert "Hunter2xyz" not in stored_text()
    assert targets(source__name="raw.orders") == {"s3://b/o.id*"} and not causes()
    assert targets(source__name="raw.items") == {"s3://b/i.id*"}


SETTINGS = f"""\
body = boto3.client("s3").get_object(Bucket="{{}}", Key="jobs/" + {argument("ENV")} + ".json")["Body"]
spark.table("raw.orders").select("id").write.parquet(json.load(body)["path"])"""
PROD = '{"path": "s3://lake/prod", "note": "not needed"}'


@pytest.mark.slow
def test_a_hint_leads_to_a_file_of_the_bundle_that_was_not_read_before(load, steward):
    job = load("chosen", SETTINGS.format("code"), files={"s3/code/jobs/prod.json": PROD})
    before = targets(), causes()
    hint = post(steward, gap=gap_of(job, code="missing_argument"), values=["prod"])
    assert (targets(), causes()) == ({"s3://lake/prod.id*"}, set())
    assert "not needed" not in File.objects.get(uri__endswith="prod.json").text
    withdraw(steward, hint)
    assert (targets(), causes()) == before


def test_the_answer_says_to_import_again_where_a_file_cannot_be_fetched(load, steward, tmp_path):
    files = {"s3/code/jobs/prod.json": PROD}
    job = load("chosen", SETTINGS.format("code"), files=files)
    shutil.rmtree(tmp_path / ACCOUNT)
    hint = post(steward, gap=gap_of(job, code="missing_argument"), values=["prod"])
    assert hint["notice"].endswith("Import these jobs again: chosen.")
    assert "imported again" in job.gaps.open().get(code="missing_file").reason
    load("chosen", SETTINGS.format("code"), files=files)
    assert (targets(), causes()) == ({"s3://lake/prod.id*"}, set())


def test_a_closed_gap_names_the_hint_that_answered_it_whenever_that_was_given(load, steward):
    def copies(*names):
        return "\n".join(f'spark.read.json("s3://in/{one}").write.parquet("s3://out/{one}")' for one in names)

    load("other", copies("a", "b"), account=OTHER)
    load("edited", copies("a", "b", "c"))
    first, second = (post(steward, dataset=f"s3://in/{name}", columns=ID_AND_NAME) for name in "ab")
    load("edited", copies("a", "b"))
    withdraw(steward, first)
    closed = steward.get("/api/v1/gaps/", {"state": "closed"}).json()["results"]
    assert {(one["target"]["dataset"], one["closed"]["how"], one["closed"]["hint"]) for one in closed} == {
        ("s3://out/a", "hint", first["id"]),
        ("s3://out/b", "hint", second["id"]),
        ("s3://out/c", "code", None),
    }


def test_the_answer_waits_for_the_jobs_that_a_worker_holds(db, monkeypatch):
    queue.queue([1])
    queue.HINTED_JOBS.tasks.update(holder="worker", due_at=timezone.now() + timedelta(hours=1))
    monkeypatch.setattr(queue.time, "sleep", lambda _: queue.HINTED_JOBS.tasks.delete())
    queue.analyse_waiting()
    assert not queue.HINTED_JOBS.tasks.exists()


REPOSITORY = {
    "main.tf": """
        variable "bucket" {}
        resource "aws_glue_job" "export" {
          name = "export"
          command { script_location = "s3://code/jobs/export.py" }
          default_arguments = { "--OUT" = "s3://${var.bucket}", "--extra-py-files" = "s3://code/lib/places.py" }
        }""",
    "lib/places.py": f"import boto3\ndef tier():\n    return {SSM}\n",
    "jobs/export.py": HEAD
    + f'import places\nspark.table("raw.orders").select("id").write.parquet({argument("OUT")} + "/" + places.tier())\n',
}


@pytest.mark.slow
def test_a_repositorys_job_takes_a_hint_and_keeps_it_at_the_next_import(db, in_process, steward, tmp_path):
    root = write(tmp_path, REPOSITORY)
    imported(root, ACCOUNT, REGION)
    before = targets(), causes()
    hint = post(steward, gap=gap_of(Job.objects.get(name="export"), code="ssm_parameter"), values=["gold"])
    hinted = {name.replace("{tier}", "gold") + "*" for name in before[0]}
    assert (targets(), causes()) == (hinted, {("export", "unset_variable:bucket")})
    evidence = Relationship.objects.live().get(category="value").revision.evidence
    assert {one["file"] for one in evidence if "file" in one} == {"jobs/export.py"}
    imported(root, ACCOUNT, REGION)
    assert targets() == hinted
    withdraw(steward, hint)
    assert (targets(), causes()) == before


@pytest.mark.slow
def test_a_hint_holds_at_later_scans_until_a_run_has_another_value(source, account, steward):
    account.table("raw.orders", "id amount")
    imports = "import boto3, json, sys\nfrom awsglue.utils import getResolvedOptions\n"
    account.job("export", imports + export(argument("TIER"), "a"))
    account.job("chosen", imports + SETTINGS.format(account.bucket))
    account.put("jobs/prod.json", PROD)
    scan(source)
    post(steward, gap=gap_of(Job.objects.get(name="chosen"), code="missing_argument"), values=["prod"])
    hint = post(steward, gap=gap_of(Job.objects.get(name="export")), values=["gold"])
    store.decide(Relationship.objects.live().values_list("pk", flat=True), "confirmed")
    assert [counts(scan(source)) for _ in range(2)] == [{"analysed": 2}, {"unchanged": 2}]
    assert targets(status="confirmed") == targets() == {"s3://lake/gold/a.id*", "s3://lake/prod.id*"}
    account.run("export", {"--TIER": "tin"})
    scan(source)
    assert "--TIER = tin" in steward.get(f"/api/v1/hints/{hint['id']}/").json()["contradiction"]
    assert targets(job__name="export") == {"s3://lake/tin/a.id", "s3://lake/{TIER}/a.id"}  # the run's and the defaults'


@pytest.mark.slow
def test_check_uses_the_servers_hints(live_server, in_process, load, steward, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HEADWATER_TOKEN", token_for("viewer", "viewer"))
    root = write(tmp_path / "repository", REPOSITORY)
    imported(root, ACCOUNT, REGION, bucket="lake")
    post(steward, gap=gap_of(load("lone", export(SSM, "a"))), values=["gold"])
    script = write(tmp_path / "lone", {"lone.py": HEAD + "import boto3\n" + export(SSM, "a")}) / "lone.py"
    for given in ([str(script)], [str(root), "--var", "bucket=lake"]):
        assert main(["check", *given, "--server", live_server.url, "--format", "json"]) == 0
        result = json.loads(capsys.readouterr().out)
        assert not any(result[key] for key in ("added", "removed", "unverified", "gaps"))
