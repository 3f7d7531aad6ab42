"""Sends what is planted to Headwater. It uses only commands and HTTP, so an earlier release can stand in."""

import io
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from tests.aws.account import HEADER
from tests.canary import planted
from tests.connectors.athena.stand_in import Athena
from tests.connectors.dms.stand_in import POSTGRES, Dms, s3
from tests.connectors.emr.helpers import cluster, step
from tests.connectors.firehose.stand_in import ROLE, Firehose, files
from tests.connectors.redshift.stand_in import Redshift
from tests.connectors.repository.checkouts import write
from tests.connectors.stepfunctions.machines import deploy, execute
from tests.services import wait_until


def plant_in_account(account):
    account.table("raw.cards", "id:bigint pan holder")
    account.table("raw.described", "id", PartitionKeys=[{"Name": "day", "Comment": planted.COLUMN_COMMENT}])
    account.table("raw.card_ids", "id:bigint", "", TableType="VIRTUAL_VIEW", ViewOriginalText=planted.VIEW)

    def given(place, target):
        return planted.unread_arguments(place) | planted.read_arguments(place, target)

    fields = {"NonOverridableArguments": {"--FIXED": "zebrafixed"}, "Description": "PWD={zebradescription;more}"}
    account.job("arguments", planted.ARGUMENTS, given("default", "mart.daily"), **fields)
    account.trigger("nightly", "arguments", given("trigger", "mart.nightly"))
    account.run("arguments", given("run", "mart.once"))
    account.job("broken", "def (  # password = 'zebrabroken'", planted.unread_arguments("broken"))

    with ZipFile(library := io.BytesIO(), "w") as archive:
        archive.writestr("shared.py", planted.SHARED)
    account.job("credentials", planted.CREDENTIALS, {"--extra-py-files": account.put("lib.zip", library.getvalue())})
    account.job("spellings", planted.SPELLINGS)
    scala = {"Name": "glueetl", "ScriptLocation": account.put("jobs/Load.scala", planted.SCALA)}
    arguments = {"--class": "Load", "--extra-files": account.put("jobs/load.conf", planted.HOCON)}
    account.glue.create_job(Name="scala", Role="glue", Command=scala, DefaultArguments=arguments)
    files = [account.put(f"jobs/{name}", text) for name, text in planted.CONFIGURATION.items()]
    account.job("configured", planted.CONFIGURED, {"--extra-files": ",".join(files)})
    account.job("filtered", planted.FILTERED, {"--extra-files": account.put("jobs/blocked.csv", planted.ROWS)})
    account.put("export/cards.csv", planted.ROWS + "0,Zebraelsewhere\n", "customers")
    account.job("fetched", planted.FETCHED)
    account.job("unclear", planted.UNCLEAR, {"--WORD": "zebraprompt"})


def scan_steps(headwater, account):
    """Plants and scans a state machine and an EMR step, which earlier releases do not read. Gives what it printed."""
    execute(account, deploy(account, "planted", planted.STATE_MACHINE), planted.EXECUTION_INPUT)
    script = account.put("jobs/step.py", HEADER + planted.STEP_SCRIPT)
    step(account, cluster(account), *(word.format(script=script) for word in planted.STEP))
    services = (word for name in ("glue", "stepfunctions", "emr") for word in ("--service", name))
    done = headwater(*account.scan_arguments, *services, status=None)
    return done.stdout + done.stderr


def bundle(folder, name, place):
    """A job with arguments, a run, credentials and a file of rows."""
    (code := folder / "s3" / "code").mkdir(parents=True)
    script = planted.ARGUMENTS + planted.FILTERED
    script += f'requests.get("https://a.example", auth=("u", "zebra{place}code"))\n'
    (code / "job.py").write_text(HEADER + script.replace("mart.", f"{place}."))
    (code / "blocked.csv").write_text(planted.ROWS + f"0,Zebra{place}row\n")
    arguments = planted.read_arguments(place, f"{place}.daily") | {"--extra-files": "s3://code/blocked.csv"}
    job = {"Name": name, "Command": {"ScriptLocation": "s3://code/job.py"}, "DefaultArguments": arguments}
    run = {"Id": "jr_1", "JobRunState": "SUCCEEDED", "StartedOn": 1.7e9, "Arguments": planted.unread_arguments(place)}
    (folder / "job.json").write_text(json.dumps({"Job": job}))
    (folder / "runs.json").write_text(json.dumps({"JobRuns": [run]}))
    return folder


def import_repository(headwater):
    """Gives what the command printed."""
    with TemporaryDirectory() as folder:
        done = headwater("import", write(Path(folder), planted.REPOSITORY))
    return done.stdout + done.stderr


def bring_in(headwater, server, token, account, model):
    """Gives what the commands printed. A worker must be running."""

    def confirm_all(**more):
        server.api("/api/v1/decisions/", token, {"filter": {"status": "pending"}, "verdict": "confirmed", **more})

    def is_idle():
        events, asked = server.results("/api/v1/events/", token), server.api("/api/v1/model/", token)
        return {event["state"] for event in events} == {"done"} and model.requests and not asked["waiting"]

    model.answer = lambda request: {key: [] for key in request.schema}
    plant_in_account(account)
    account.script("credentials", planted.CREDENTIALS.replace("zebra", "zebraearlier"))
    done = [headwater(*account.scan_arguments)]
    confirm_all()
    account.script("credentials", planted.CREDENTIALS)
    done.append(headwater(*account.scan_arguments))
    with TemporaryDirectory() as folder:  # its path is stored, and a test's own would name the user
        done.append(headwater("import", bundle(Path(folder), "imported", "imported")))
    (headwater.folder / "events.jsonl").write_text("\n".join(map(json.dumps, planted.events("filed"))))
    done.append(headwater("events", "events.jsonl"))
    for event in planted.events("posted"):
        assert server.request("/api/v1/lineage", token, event)[0] < 300
    assert wait_until(is_idle, 180)
    confirm_all()
    return "".join(one.stdout + one.stderr for one in done)


def bring_in_athena(headwater, gateway, account):
    """Gives what the command printed."""
    athena = Athena(gateway)
    for state, queries in planted.ATHENA_QUERIES.items():
        for query in queries:
            athena.run(query, "raw", state)
    for number, query in enumerate(planted.ATHENA_SAVED):
        athena.save(f"saved {number}", query, "raw")
    athena.prepared["primary"]["kept"] = planted.ATHENA_SAVED[0].replace("saved", "prepared")
    done = headwater(*account.scan_arguments, "--service", "athena")
    return done.stdout + done.stderr


def bring_in_warehouse(headwater, gateway, account):
    """Scans Redshift, and the DMS task and the Firehose streams that load it. Gives what the command printed."""
    warehouse = Redshift(gateway, account).workgroup("dwh")
    warehouse.table("public.cards", "id pan")
    warehouse.view("public.few", "id", planted.REDSHIFT_VIEW)
    warehouse.procedure("public.load", planted.REDSHIFT_PROCEDURE)
    warehouse.external_schema("live", "shop", 3, URI="db.example", SECRET_ARN="zebrasecretarn")
    warehouse.ran(*planted.REDSHIFT_HISTORY)
    Dms(gateway, account).task("cards", POSTGRES | planted.DMS_SOURCE, s3(), planted.DMS_RULES)
    firehose = Firehose(gateway, account)
    for kind, destination in planted.FIREHOSE_DESTINATIONS.items():
        required = ROLE | {"S3DestinationDescription": files("staging")} if kind == "Redshift" else {}
        firehose.stream(kind, kind, destination | required)
    done = headwater(*account.scan_arguments, *(f"--service={name}" for name in ("dms", "firehose", "redshift")))
    return done.stdout + done.stderr
