"""How fast events become queryable, beside the release: `python -m benchmarks.events [--jobs N] [--nights N]`.

Every job runs once a night, so the first night has first runs and the others repeat runs. A night is posted one event a
request to `headwater serve` on PostgreSQL and Neo4j, and timed until no event waits and the graph is up to date. Then
`headwater events` reads the same nights on SQLite, and is timed with its start-up.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psycopg

from benchmarks.ingest import CLIENTS, post_all
from tests.fixtures.release import RELEASE, code_of
from tests.ingest.events.nights import night
from tests.services import Neo4j, PostgreSQL, wait_until

AIMS = {"server, first runs": 4, "server, repeat runs": 10, "command, repeat runs": 5}
WARM_UP = 5  # jobs, whose events load the code of each process before anything is timed
BUSY = "SELECT EXISTS (SELECT FROM lineage_event WHERE state = 'waiting') OR EXISTS (SELECT FROM lineage_outbox)"
STORED = """SELECT (SELECT count(*) FROM lineage_event WHERE state = 'done'), (SELECT count(*) FROM lineage_transfer),
    (SELECT count(*) FROM lineage_run WHERE state = 'SUCCEEDED'), (SELECT count(*) FROM lineage_relationship)"""


class Version:
    def __init__(self, code, folder):
        folder.mkdir()
        self.folder, self._code = folder, code
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("HEADWATER_", "DJANGO_"))
        }
        self._environment = inherited | {
            "HEADWATER_HOME": str(folder),
            "PYTHONPATH": str(code),
            "PYTHONUNBUFFERED": "1",
        }

    def command(self, *arguments, **settings):
        """The options for `subprocess`."""
        args = [sys.executable, "-m", "appliance", *map(str, arguments)]
        return {"args": args, "cwd": self._code, "env": self._environment | settings, "text": True}


def serve(version, first, repeats):
    """Returns the events a second for first and repeat runs, and what was stored."""
    with ExitStack() as stack:
        postgresql, neo4j, log = PostgreSQL(version.folder), Neo4j(version.folder), version.folder / "serve.log"
        for server in (postgresql, neo4j):
            stack.callback(server.destroy)
            server.start()
        settings = {server.variable: server.url for server in (postgresql, neo4j)}
        token = subprocess.check_output(**version.command("token", "spark", "--role", "ingest", **settings)).strip()
        output = stack.enter_context(log.open("w"))
        process = subprocess.Popen(**version.command("serve", "--port", 0, **settings), stdout=output, stderr=output)
        stack.callback(process.wait)
        stack.callback(process.terminate)
        address = wait_until(lambda: re.search(r"http://[\d.]+:(\d+)", log.read_text()), 300)
        assert address, log.read_text()
        database = stack.enter_context(psycopg.connect(postgresql.url, autocommit=True))

        def rate(runs):
            shares = [[json.dumps(one).encode() for run in runs[n::CLIENTS] for one in run] for n in range(CLIENTS)]
            started = time.perf_counter()
            post_all(int(address[1]), "/api/v1/lineage", token, shares)
            assert wait_until(lambda: not database.execute(BUSY).fetchone()[0], 7200, 0.1)
            return sum(map(len, shares)) / (time.perf_counter() - started)

        rate(first[:WARM_UP])
        rates = {"server, first runs": rate(first[WARM_UP:]), "server, repeat runs": rate(repeats)}
        return rates, database.execute(STORED).fetchone()


def import_files(version, first, repeats):
    def rate(runs):
        lines, file = [json.dumps(one) for run in runs for one in run], version.folder / "events.jsonl"
        file.write_text("\n".join(lines))
        started = time.perf_counter()
        subprocess.run(**version.command("events", file), check=True, stdout=subprocess.DEVNULL)
        return len(lines) / (time.perf_counter() - started)

    rate(first)
    return {"command, repeat runs": rate(repeats)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--nights", type=int, default=3, help="of repeat runs")
    options = parser.parse_args()
    first = night(WARM_UP + options.jobs, 0)
    repeats = [run for number in range(1, options.nights + 1) for run in night(options.jobs, number)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # PostgreSQL may run as another user
        code_of(RELEASE, released := Path(folder, "code"))
        measured = []
        for name, code in {"release": released, "tree": Path(__file__).parents[1]}.items():
            rates, stored = serve(version := Version(code, Path(folder, name)), first, repeats)
            measured.append((rates | import_files(version, first, repeats), stored))
    (before, stored_before), (now, stored) = measured
    print(f"{options.jobs:,} jobs, with {sum(map(len, repeats)):,} events of repeat runs, from {CLIENTS} clients")
    print(f"{'events a second':27}{RELEASE:>9}{'now':>9}{'ratio':>7}{'aim':>5}")
    met = {name: now[name] >= aim * before[name] for name, aim in AIMS.items()}
    for name, aim in AIMS.items():
        figures = f"{before[name]:9.1f}{now[name]:9.1f}{now[name] / before[name]:7.1f}{aim:5}"
        print(f"{'ok  ' if met[name] else 'MISS'} {name:22}{figures}")
    same = stored == stored_before
    print("ok  " if same else "MISS", f"events, transfers, runs and edges are {stored}, and were {stored_before}")
    return 0 if same and all(met.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
