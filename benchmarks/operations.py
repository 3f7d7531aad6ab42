"""Backup, restore, doctor and /metrics on PostgreSQL, at a tenth of the bank's estate and at the whole.

`python -m benchmarks.operations [DOMAINS...]`. Neo4j's rebuild is timed by `benchmarks.scale`.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.bank import plan
from tests.fixtures.command import Headwater
from tests.fixtures.stores import new_database
from tests.services import PostgreSQL

# In a small process of its own, since a child's peak of memory starts at its parent's.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss >> 10} MiB", end="")
"""


def measured(headwater, *command):
    """The command with the programs that it runs, and without PostgreSQL's server."""
    started, measuring = time.perf_counter(), [sys.executable, "-Sc", MEASURE, *map(str, command)]
    used = subprocess.check_output(measuring, env=os.environ | headwater.settings, text=True)
    return f"{time.perf_counter() - started:.1f} s, {used}"


def figures(server, folder, domains):
    headwater, file = Headwater(folder), folder / "backup"
    headwater.settings["DJANGO_SETTINGS_MODULE"] = "appliance.settings"
    with contextmanager(new_database)(server) as url:
        headwater.settings["HEADWATER_DATABASE_URL"] = url
        measured(headwater, sys.executable, "-m", "benchmarks.bank.estate", domains)
        yield (
            "backup",
            f"{measured(headwater, headwater.program, 'backup', file)}, {file.stat().st_size >> 20} MiB file",
        )
    with contextmanager(new_database)(server) as url:
        headwater.settings["HEADWATER_DATABASE_URL"] = url
        yield "restore", measured(headwater, headwater.program, "restore", file)
        yield "doctor", measured(headwater, headwater.program, "doctor")
        token = headwater("token", "prometheus", "--role", "viewer").stdout.strip()
        headwater.settings["HEADWATER_WEB_PROCESSES"] = "1"
        with headwater.serving("--no-worker") as web:
            web.api("/api/v1/me/", token)
            for name in ("/metrics, counting", "/metrics, again"):
                started = time.perf_counter()
                assert web.request("/metrics", token)[0] == 200
                yield name, f"{(time.perf_counter() - started) * 1000:.0f} ms"


def main(sizes):
    with tempfile.TemporaryDirectory() as folder:
        server = PostgreSQL(folder).start()
        try:
            for domains in sizes:
                for name, figure in figures(server, Path(folder), domains):
                    print(f"{domains:4} domains  {name:20} {figure}", flush=True)
        finally:
            server.destroy()


if __name__ == "__main__":
    main([*map(int, sys.argv[1:])] or [plan.DOMAINS // 10, plan.DOMAINS])
