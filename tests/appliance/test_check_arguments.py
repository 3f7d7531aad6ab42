"""`headwater check` gives each argument set of an unchanged job its stored report, from what the server keeps."""

import json

import pytest

from appliance.cli import main
from lineage.ingest import scans
from review.people.credentials import token_for
from tests.aws.account import HEADER
from tests.connectors.glue.helpers import confirm_all, scan

pytestmark = pytest.mark.one_database

CODE = """import boto3, json
a = getResolvedOptions(sys.argv, ["KIND", "SALT", "DAY"])
def text(bucket, key):
    return boto3.client("s3").get_object(Bucket=bucket, Key=key)["Body"].read().decode()
target = json.loads(text("config", "targets.json"))[a["KIND"]]["to"]
hashed = F.sha2(F.concat("id", F.lit(a["SALT"]), F.lit(a["DAY"])), 256).alias("key")
spark.table("raw.orders").select(hashed, "amount").write.saveAsTable(target)
spark.sql(text("unlisted", "sql/more.sql")).write.saveAsTable("clean.more")
"""
DEFAULTS = {"--KIND": "a", "--SALT": "pepper one", "--DAY": "2026-01-01"}
RUNS = [{"--KIND": "b", "--SALT": "pepper two", "--DAY": "2026-01-02"}, {"--KIND": "c", "--DAY": "2026-01-03"}]


def test_each_argument_set_is_checked_with_its_own_values(account, source, live_server, tmp_path, monkeypatch, capsys):
    account.table("raw.orders", "id amount")
    account.put("targets.json", json.dumps({kind: {"to": f"clean.to_{kind}"} for kind in "abc"}), "config")
    account.job("load", CODE, DEFAULTS)
    for arguments in RUNS:
        account.run("load", arguments)
    scan(scans.change_source(source, locations=["s3://config"]))
    confirm_all()
    monkeypatch.setenv("HEADWATER_TOKEN", token_for("admin", "admin"))

    def differences(runs=(), defaults=DEFAULTS, code=CODE, state="SUCCEEDED"):
        script = tmp_path / "load/s3" / account.bucket / "jobs/load.py"
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text(HEADER + code)
        command = {"ScriptLocation": f"s3://{account.bucket}/jobs/load.py"}
        job = {"Name": "load", "Command": command, "DefaultArguments": defaults}
        (tmp_path / "load/job.json").write_text(json.dumps({"Job": job}))
        listed = [{"Arguments": arguments, "JobRunState": state} for arguments in runs]
        (tmp_path / "load/runs.json").write_text(json.dumps({"JobRuns": listed}))
        status = main(["check", str(tmp_path / "load"), "--server", live_server.url, "--format", "json"])
        result = json.loads(capsys.readouterr().out)
        found = {key: result[key] for key in ("added", "changed", "removed", "unverified", "gaps") if result[key]}
        assert found or status == 0
        return found

    assert differences() == differences(RUNS) == differences(RUNS[::-1]) == {}
    assert differences([{"--KIND": "typo"}], state="FAILED") == {}

    def tables(changes):
        return {change["dataset"] for change in changes}

    assert tables(differences(RUNS, code=CODE.replace(', "amount"', ""))["removed"]) == {
        f"clean.to_{kind}" for kind in "abc"
    }
    # The run of `b` has a salt of its own.
    assert tables(differences(RUNS, DEFAULTS | {"--SALT": "other"})["changed"]) == {"clean.to_a", "clean.to_c"}
    assert differences([{"--KIND": "new"}])
    assert tables(differences([{"--SALT": "other"}])["changed"]) == {"clean.to_a"}
    assert tables(differences([RUNS[0] | {"--SALT": "other"}])["changed"]) == {"clean.to_b"}
