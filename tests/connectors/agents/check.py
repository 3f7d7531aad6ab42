"""One job, read and then run under each agent with what the page of agents shows. `make test-agents` runs it.

SPLINE_JAR names a Spline agent to use in place of Maven Central's. With neither, what the agent posted for this job is
posted again, to the address and with the headers that the parameters give.
"""

import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import urllib3

from tests.connectors.agents.front import front
from tests.connectors.spline.recorded import ACCOUNT, BUNDLE, REGION, WRITES_OF_THE_JOB, posted
from tests.services import wait_until

JARS = Path(__file__).parents[3] / ".services" / "agents"
ICEBERG = "org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.7.1"
FOLDER = "s3://shop-glue/headwater"


def fetched(coordinates):
    """The jar, or None if Maven cannot get it."""
    jar = JARS / "{1}-{2}.jar".format(*coordinates.split(":"))
    if not jar.exists():
        JARS.mkdir(parents=True, exist_ok=True)
        command = ["mvn", "-q", "dependency:copy", f"-Dartifact={coordinates}", "-DoutputDirectory=."]
        subprocess.run(command, cwd=JARS, capture_output=True)
    return jar if jar.exists() else None


def run_in_spark(setup, token, jars, folder):
    folder.mkdir()
    java = {"JAVA_HOME": str(Path(shutil.which("keytool")).resolve().parents[1]), "LC_ALL": "C"}
    for command in (command for command in setup["commands"] if command.startswith("keytool")):
        subprocess.run(
            command, shell=True, cwd=folder, env=os.environ | java, input=b"yes\n", capture_output=True, check=True
        )
    parameters = dict(setup["parameters"])
    assert parameters["--extra-jars"].split(",") == [f"{FOLDER}/{jar['file']}" for jar in setup["jars"]]
    assert (folder / parameters["--extra-files"].removeprefix(f"{FOLDER}/")).exists()
    parameters["--conf"] = parameters["--conf"].replace("INGEST_TOKEN", token)
    parameters["--extra-jars"] = ",".join(map(str, [*jars, fetched(ICEBERG)]))
    (folder / "parameters.json").write_text(json.dumps(parameters))
    script = BUNDLE / "s3/shop-glue/jobs/build_marts.py"
    command = [sys.executable, Path(__file__).with_name("glue.py"), folder, folder / "parameters.json", script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=1200)
    (folder / "spark.log").write_text(done.stderr)
    assert done.returncode == 0, done.stderr[-4000:]


def replay_spline(setup, token, http):
    conf = dict(
        pair.split("=", 1) for pair in setup["parameters"]["--conf"].replace("INGEST_TOKEN", token).split(" --conf ")
    )
    own = {key.removeprefix("spark.spline.lineageDispatcher.http."): value for key, value in conf.items()}
    headers = {key.removeprefix("header."): value for key, value in own.items() if key.startswith("header.")}
    assert http.request("HEAD", f"{own['producer.url']}/status", headers=headers).status == 200
    headers |= {
        "Content-Type": f"application/vnd.absa.spline.producer.v{own['apiVersion']}+json",
        "Content-Encoding": "gzip",
    }
    for plan, event in posted()[:WRITES_OF_THE_JOB]:
        for resource, body in (("execution-plans", plan), ("execution-events", [event])):
            sent = gzip.compress(json.dumps(body).encode())
            assert http.request("POST", f"{own['producer.url']}/{resource}", body=sent, headers=headers).status == 201


def test_code_and_both_agents_give_one_set_of_datasets_and_edges(headwater, tmp_path):
    headwater("import", BUNDLE, "--account", ACCOUNT, "--region", REGION)
    admin, ingest = (headwater("token", role, "--role", role).stdout.strip() for role in ("admin", "ingest"))
    with front(tmp_path) as proxy:
        headwater.settings["HEADWATER_PUBLIC_URL"] = proxy.url
        http = urllib3.PoolManager(ca_certs=str(proxy.certificate), timeout=120)

        def api(route, **query):
            url = f"{proxy.url}/api/v1/{route}/?{urlencode(query)}"
            response = http.request("GET", url, headers={"Authorization": f"Bearer {admin}"})
            assert response.status == 200, response.data
            assert not response.json().get("next")
            return response.json()

        def edges():
            return {
                (
                    *(edge[end][part] for end in ("source", "target") for part in ("dataset", "column")),
                    edge["kind"],
                ): edge
                for edge in api(f"jobs/{job['id']}/reconciliation", limit=200)["results"]
            }

        with headwater.serving() as server:
            proxy.behind = ("127.0.0.1", urlsplit(server.url).port)
            [job] = api("jobs")["results"]
            datasets, read = {dataset["name"] for dataset in api("datasets")["results"]}, edges()

            setup = api("agents", agent="openlineage", folder=FOLDER)
            jars = [fetched(jar["coordinates"]) for jar in setup["jars"]]
            assert all(jars) and fetched(ICEBERG), "Maven could not fetch the listener or Iceberg."
            run_in_spark(setup, ingest, jars, tmp_path / "openlineage")

            setup = api("agents", agent="spline", folder=FOLDER)
            agent, yaml = (jar["coordinates"] for jar in setup["jars"])
            if jar := os.environ.get("SPLINE_JAR") or fetched(agent):
                run_in_spark(setup, ingest, [Path(jar).resolve(), fetched(yaml)], tmp_path / "spline")
            else:
                print(f"\nMaven has no {agent}, so its recorded requests stand in for it.")
                replay_spline(setup, ingest, http)

            wait_until(lambda: not api("events", state="waiting", limit=200)["results"], 300)
            assert [event["note"] for event in api("events", state="failed")["results"]] == []
            assert [one["name"] for one in api("jobs")["results"]] == ["Build-MartsV2"]
            assert {dataset["name"] for dataset in api("datasets")["results"]} == datasets
            seen, runs = edges(), api("runs")["results"]

    assert len(read) > 30
    assert seen.keys() == read.keys()
    witnesses = {
        key: (edge["seen"], sorted(one["producer"] for one in edge["producers"])) for key, edge in seen.items()
    }
    # OpenLineage calls a window's keys indirect, which is not evidence of a value.
    windowed = {("raw.orders", key, "mart.ledger", "balance", "aggregation") for key in ("order_id", "day")}
    assert witnesses == {
        key: ("both", ["spline"] if key in windowed else ["openlineage/spark", "spline"]) for key in read
    }
    assert all(edge["confidence"] > read[key]["confidence"] for key, edge in seen.items())
    assert [(run["run_id"][:5], run["state"]) for run in runs] == [("jr_5d", "SUCCEEDED")]
    print(f"\n{len(datasets)} datasets and {len(seen)} edges, {len(seen) - len(windowed)} with all three witnesses.")
