"""OpenLineage events into gunicorn and PostgreSQL: `python -m benchmarks.ingest [RUNS]`.

The yardstick is a route in the same server that inserts the same body and does nothing else: no token, no parsing, no
redaction. It runs before and after, with the worker idle, and the faster of the two counts. Events are sent with the
worker reading them, and then more are sent and a reader is killed again and again until all are read.
"""

import argparse
import http.client
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import psycopg

from tests.services import PostgreSQL, wait_until

CLIENTS, JOBS, COLUMNS, KILLS = 16, 20, 20, 5
TIMEOUT_SECONDS = 5  # of OpenLineage's own clients
ABOUT = {"_producer": "https://example.com/spark", "_schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json"}


def run_events(job):
    """One Spark action's START, RUNNING and COMPLETE, each with schemas and column lineage, as the listener's are."""

    def dataset(name, **facets):
        link = {"namespace": "arn:aws:glue:eu-west-1:111122223333", "name": f"table/{name}", "type": "TABLE"}
        schema = {"fields": [{"name": f"column_{n}", "type": "string"} for n in range(COLUMNS)]}
        facets |= {"schema": schema, "symlinks": {"identifiers": [link]}}
        return {"namespace": "s3://lake", "name": name, "facets": {key: ABOUT | one for key, one in facets.items()}}

    step = {"type": "DIRECT", "subtype": "IDENTITY", "description": "", "masking": False}
    source = {"namespace": "s3://lake", "name": f"raw/t{job}", "transformations": [step]}
    fields = {f"column_{n}": {"inputFields": [source | {"field": f"column_{n}"}]} for n in range(COLUMNS)}
    parent = {"run": {"runId": str(uuid4())}, "job": {"namespace": "prod", "name": f"job_{job}"}}
    same = {
        "producer": ABOUT["_producer"],
        "run": {"runId": str(uuid4()), "facets": {"parent": ABOUT | parent}},
        "job": {"namespace": "prod", "name": f"job_{job}.execute_insert_into_hive_table.mart_t{job}"},
        "inputs": [dataset(f"raw/t{job}")],
        "outputs": [dataset(f"mart/t{job}", columnLineage={"fields": fields})],
    }
    for kind in ("START", "RUNNING", "COMPLETE"):
        yield json.dumps({"eventType": kind, "eventTime": datetime.now(UTC).isoformat(), **same}).encode()


def post_all(port, path, token, shares):
    """Requests a second, and the 99th percentile of their times. Each client sends one share, in order."""

    def client(share):
        connection, times = http.client.HTTPConnection("127.0.0.1", port, timeout=60), []
        for body in share:
            started = time.perf_counter()
            connection.request("POST", path, body, {"Authorization": f"Bearer {token}"})
            answer = connection.getresponse()
            text = answer.read()
            assert answer.status in (200, 204), text
            times.append(time.perf_counter() - started)
        connection.close()
        return times

    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        times = sorted(one for times in pool.map(client, shares) for one in times)
    return len(times) / (time.perf_counter() - started), times[int(len(times) * 0.99)]


def reader_of(server):
    for pid in Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split():
        if Path(f"/proc/{pid}/comm").read_text().strip() == "event_reader":
            return int(pid)


def measure(server, port, token, database, runs):
    def count(rows):
        return database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]

    def waiting():
        return count("lineage_event WHERE state = 'waiting'")

    database.execute("CREATE TABLE baseline (id bigserial PRIMARY KEY, body text)")
    bodies = [body for number in range(runs) for body in run_events(number % JOBS)]
    shares = [bodies[n::CLIENTS] for n in range(CLIENTS)]
    post_all(port, "/one-insert", token, [share[:10] for share in shares])  # every thread connects
    before = post_all(port, "/one-insert", token, shares)
    rate, slowest = post_all(port, "/api/v1/lineage", token, shares)

    # The readers may have kept up, so as many runs again come in batches, which are accepted faster than read.
    batches = [
        b"[%b]" % b",".join(body for number in range(runs)[start::JOBS] for body in run_events(number % JOBS))
        for start in range(JOBS)
    ]
    post_all(port, "/api/v1/lineage/batch", token, [batches[n::CLIENTS] for n in range(CLIENTS)])
    kills = 0
    while kills < KILLS and (left := waiting()):
        os.kill(wait_until(lambda: reader_of(server), 60), signal.SIGKILL)
        kills += 1
        wait_until(lambda left=left: waiting() < max(left - 20, 1), 120, 0.1)
    wait_until(lambda: not waiting(), 3600, 0.5)
    yardstick = max(before, post_all(port, "/one-insert", token, shares))

    print(f"{len(bodies):,} events of {len(bodies[0]) / 1000:.1f} kB from {CLIENTS} clients")
    print(f"{'':12}{'a second':>10}{'p99, ms':>10}")
    print(f"{'one insert':12}{yardstick[0]:10,.0f}{yardstick[1] * 1000:10,.0f}")
    print(f"{'ingestion':12}{rate:10,.0f}{slowest * 1000:10,.0f}")
    found = [
        count("lineage_event WHERE state = 'done'"),
        count("lineage_run WHERE state = 'SUCCEEDED'"),
        count("lineage_runstep"),
        count("lineage_relationship"),
    ]
    due = [2 * len(bodies), 2 * runs, 2 * runs, min(JOBS, runs) * (COLUMNS + 1)]
    checks = {
        f"ingestion has {rate / yardstick[0]:.2f} of the rate of one insert (at least 0.33)": 3 * rate >= yardstick[0],
        f"its p99 is {slowest / TIMEOUT_SECONDS:.2f} of the time-out (under 0.20)": 5 * slowest < TIMEOUT_SECONDS,
        f"after {kills} kills: events read, runs, steps and edges are {found}, of {due}": kills and found == due,
    }
    for check, holds in checks.items():
        print("ok  " if holds else "MISS", check)
    return all(checks.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="?", type=int, default=600, help="of three events each")
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder:
        postgresql, log = PostgreSQL(folder), Path(folder, "serve.log")
        try:
            url = postgresql.start().url
            environment = {name: value for name, value in os.environ.items() if not name.startswith("HEADWATER_")}
            environment |= {"HEADWATER_HOME": folder, postgresql.variable: url, "PYTHONUNBUFFERED": "1"}
            environment["DJANGO_SETTINGS_MODULE"] = "benchmarks._one_insert"
            command = [sys.executable, "-m", "appliance"]
            token = subprocess.check_output(
                [*command, "token", "spark", "--role", "ingest"], env=environment, text=True
            )
            with log.open("w") as output:
                server = subprocess.Popen(
                    [*command, "serve", "--port", "0"], env=environment, stdout=output, stderr=output
                )
            try:
                address = wait_until(lambda: re.search(r"http://[\d.]+:(\d+)", log.read_text()), 120)
                assert address, log.read_text()
                with psycopg.connect(url, autocommit=True) as database:
                    return 0 if measure(server, int(address[1]), token.strip(), database, runs) else 1
            finally:
                server.terminate()
                server.wait()
        finally:
            postgresql.destroy()


if __name__ == "__main__":
    sys.exit(main())
