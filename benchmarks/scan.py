"""First scans and rescans, beside the release: `python -m benchmarks.scan [JOBS] [--sets N] [--sqlite]`.

It scans 200 and 2,000 jobs with the command, and one job with 300 and 3,000 argument sets. The workers are compared at
200 jobs, because they run the command's code, and the release's would add minutes. AWS is moto, in this process and on
the same cores. The jobs are copies of the example estate, a dozen to each department with its own databases, and of the
conformance cases, which bring the variety. Memory is the peak of the command and its other processes together.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime
from itertools import count, islice
from pathlib import Path

import psycopg
from moto.moto_api._internal import moto_api_backend

from tests.aws.account import ESTATE, Account
from tests.aws.gateway import Gateway
from tests.fixtures.release import RELEASE, code_of
from tests.services import PostgreSQL

CASES = sorted(path.parent for path in Path(__file__).parents[1].glob("tests/conformance/cases/*/job.json"))
HEADWATER = Path(sys.executable).with_name("headwater")
START_AND_WAIT = """
import importlib, sys, time, django
django.setup()
module, region, role, external_id, *folders = sys.argv[1:]
scans = importlib.import_module(module)
source = scans.connect(region, role, external_id)
scan = scans.start(scans.change_source(source, locations=folders), "benchmark")
while not scan.ended_at:
    time.sleep(0.5)
    scan.refresh_from_db()
assert scan.state == "done", scan.error
print((scan.ended_at - scan.created_at).total_seconds())
"""
TARGETS = {"the same edges": '"clean.orders"', "a table each": '"clean." + given["PART"]'}
LOADER = """given = getResolvedOptions(sys.argv, ["PART"])
spark.table("raw.orders").where(F.col("part") == given["PART"]).write.saveAsTable({})
"""


def originals():
    """Without end: jobs that belong together, with their tables and the folder of their files."""

    def items(file, key):
        return json.loads(file.read_bytes())[key] if file.exists() else []

    for round in count():
        yield items(ESTATE / "jobs.json", "Jobs"), items(ESTATE / "catalog.json", "TableList"), ESTATE / "s3"
        for case in (CASES[(round * 8 + step) % len(CASES)] for step in range(8)):
            yield [items(case / "job.json", "Job")], items(case / "catalog.json", "TableList"), case / "s3"


def add_copy(account, number, jobs, tables, s3):
    """With databases and buckets of its own, and its scripts in the one folder that Glue Studio would use."""
    databases = {table["DatabaseName"] for table in tables} or {"no database"}
    buckets = {folder.name for folder in s3.iterdir()}
    database = re.compile(rf"""(?<![\w./-])({"|".join(map(re.escape, databases))})(?=["']|\.[\w{{`]+(?![\w(]))""")
    bucket = re.compile(rf"""((?<=s3://)[\w.-]+|(?<=s3a://)[\w.-]+|(?<=["'])(?:{"|".join(buckets)})(?=["']))""")

    def renamed(text):
        return database.sub(rf"\1_{number}", bucket.sub(rf"\1-{number}", text))

    scripts = {}
    for job in jobs:
        job, location = json.loads(renamed(json.dumps(job))), job["Command"]["ScriptLocation"]
        name = f"{job['Name']}_{number}"
        scripts[location] = key = f"scripts/{name}{Path(location).suffix}"
        command = {**job["Command"], "ScriptLocation": f"s3://{account.bucket}/{key}"}
        account.glue.create_job(
            Name=name, Role="glue", Command=command, DefaultArguments=job.get("DefaultArguments", {})
        )
        if number % 3 == 0:
            for day in (23, 24, 25):
                account.run(name, {"--logical_date": f"2026-12-{day}"})
    for file in (file for file in s3.rglob("*") if file.is_file()):
        owner, _, key = file.relative_to(s3).as_posix().partition("/")
        content = file.read_bytes()
        if file.suffix not in (".jar", ".whl", ".zip"):
            content = renamed(content.decode("latin-1")).encode("latin-1")  # whatever its encoding, it stays the same
        script = scripts.get(f"s3://{owner}/{key}")
        account.put(script or key, content, None if script else f"{owner}-{number}")
    # A case may list a namesake in another account's catalog, and the copy has only one catalog.
    for table in {(table["DatabaseName"], table["Name"]): table for table in reversed(tables)}.values():
        table = json.loads(renamed(json.dumps(table)))
        account.database(table["DatabaseName"])
        kept = {key: table[key] for key in ("Name", "StorageDescriptor", "PartitionKeys", "Parameters") if key in table}
        account.glue.create_table(DatabaseName=table["DatabaseName"], TableInput=kept)


def add_estate(account, size):
    for number, (jobs, tables, s3) in enumerate(originals()):
        add_copy(account, number, [*islice(jobs, size)], tables, s3)
        if (size := size - len(jobs)) <= 0:
            return


def resident(pid):
    """Bytes, of a process and its children."""
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0
    return own + sum(map(resident, children))


def processor_time(pid):
    """Seconds, of a process and those of its children that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def measure(arguments, settings, gateway):
    gateway.calls.clear()
    command, peak = [HEADWATER, *arguments], 0
    with tempfile.TemporaryFile("w+") as log:
        start, used, moto = time.perf_counter(), sum(os.times()[:4]), time.process_time()
        process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | settings)
        while process.poll() is None:
            peak = max(peak, resident(process.pid))
            time.sleep(0.1)
        seconds, used = time.perf_counter() - start, sum(os.times()[:4]) - used
        log.seek(0)
        last = log.readlines()[-1].strip()
    if process.returncode:
        sys.exit(last)
    return {
        "seconds": seconds,
        "cpu": used,
        "moto": time.process_time() - moto,
        "peak": peak,
        "calls": Counter(call.operation for call in gateway.calls),
        "said": last,
    }


def use_dummy_credentials():
    for name in [name for name in os.environ if name.startswith(("AWS_", "HEADWATER_"))]:
        del os.environ[name]
    os.environ.update(AWS_ACCESS_KEY_ID="bench", AWS_SECRET_ACCESS_KEY="bench", AWS_EC2_METADATA_DISABLED="true")
    os.environ.update(AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull)


def new_store(folder, number, gateway, postgresql, copy_of=None):
    """Returns the settings of an empty store, or of a copy of another. Without `postgresql`, it is in SQLite."""
    settings = {"HEADWATER_HOME": f"{folder}/{number}", "AWS_ENDPOINT_URL": gateway.url}
    if copy_of:
        shutil.copytree(f"{folder}/{copy_of}", settings["HEADWATER_HOME"])
    if postgresql:
        with psycopg.connect(postgresql.start().url, autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE estate_{number}" + (f" TEMPLATE estate_{copy_of}" if copy_of else ""))
        settings["HEADWATER_DATABASE_URL"] = postgresql.url_of(f"estate_{number}")
    return settings


class Bench:
    """Gives each scan a new store."""

    def __init__(self, folder, postgresql):
        self.gateway, self._folder, self._postgresql, self._stores = Gateway(), folder, postgresql, count()
        self._release = code_of(RELEASE, Path(folder) / "release")
        for name, code in (("tree_migrated", {}), ("release_migrated", self._release)):
            measure(["migrate"], new_store(folder, name, self.gateway, postgresql) | code, self.gateway)

    def new_account(self):
        moto_api_backend.reset()
        return Account(self.gateway.url, "111111111111")

    def store(self, release=False):
        migrated = "release_migrated" if release else "tree_migrated"
        settings = new_store(self._folder, next(self._stores), self.gateway, self._postgresql, migrated)
        return settings | (self._release if release else {})

    def scan(self, title, account, settings):
        # The release fetches from any folder.
        folders = [] if self._is_release(settings) else [f"--location={folder}" for folder in folders_of(account)]
        database = self._database_time()
        result = measure([*account.scan_arguments, *folders], settings, self.gateway)
        print(f"{title:<36}{result['seconds']:7.1f} s{result['peak'] / 2**20:6.0f} MB   {result['said']}")
        print(
            f"    CPU: Headwater {result['cpu'] - result['moto']:.1f} s, moto {result['moto']:.1f} s, "
            f"PostgreSQL {self._database_time() - database:.1f} s. {result['calls'].total()} AWS calls:",
            ", ".join(f"{n} {call}" for call, n in result["calls"].most_common(4)),
            flush=True,
        )
        return result

    def _database_time(self):
        return processor_time(self._postgresql.state["pid"]) if self._postgresql else 0

    def scan_by_worker(self, title, account, settings):
        """Returns the seconds from the scan's start to its end."""
        module = "lineage.scanning" if self._is_release(settings) else "lineage.ingest.scans"
        given = [module, account.region, account.role, account.external_id, *folders_of(account)]
        environment = os.environ | settings | {"DJANGO_SETTINGS_MODULE": "appliance.settings"}
        with subprocess.Popen([HEADWATER, "worker"], env=environment, stdout=subprocess.DEVNULL) as worker:
            try:
                command = [sys.executable, "-P", "-c", START_AND_WAIT, *given]
                seconds = float(subprocess.check_output(command, env=environment))
            finally:
                worker.terminate()
        print(f"{title:<36}{seconds:7.1f} s", flush=True)
        return seconds

    def _is_release(self, settings):
        return self._release.items() <= settings.items()


def folders_of(account):
    return [f"s3://{one['Name']}/" for one in account.s3.list_buckets()["Buckets"][:200]]  # as many as a source may


def ratio(what, value, limit):
    return f"{what}: {value:.2f} (at most {limit:.2f})", value <= limit


def estates(bench, jobs):
    add_estate(account := bench.new_account(), tenth := jobs // 10)
    small = bench.scan(f"{tenth} jobs, first scan", account, bench.store())
    worker = bench.scan_by_worker(f"{tenth} jobs, worker", account, bench.store())
    worker_before = bench.scan_by_worker(f"{tenth} jobs, worker, release", account, bench.store(release=True))
    add_estate(account := bench.new_account(), jobs)
    first = bench.scan(f"{jobs} jobs, first scan", account, settings := bench.store())
    again = bench.scan(f"{jobs} jobs, rescan", account, settings)
    before = bench.scan(f"{jobs} jobs, first scan, release", account, settings := bench.store(release=True))
    again_before = bench.scan(f"{jobs} jobs, rescan, release", account, settings)
    return [
        ratio("a first scan over the release's", first["seconds"] / before["seconds"], 1 / 3),
        ratio("the same by the worker, with a tenth of the jobs", worker / worker_before, 1 / 3),
        ratio("ten times the jobs", first["seconds"] / small["seconds"], 12),
        ratio("the peak in GB", first["peak"] / 2**30, 2),
        ratio(
            f"a rescan over the release's, with {again['calls']['GetTags']} calls of GetTags that the release lacks",
            again["seconds"] / again_before["seconds"],
            1,
        ),
        ("a rescan analyses nothing", again["said"].startswith("0 analysed")),
    ]


def argument_sets(bench, most, start_up):
    runs, goals = [], []
    bench.gateway.stand_in("glue", "GetJobRuns", lambda _: {"JobRuns": runs})
    for shape, target in TARGETS.items():
        account, results = bench.new_account(), []
        account.table("raw.orders", "id part customer amount currency status channel placed_at")
        account.job("load", LOADER.format(target))
        run = {"JobRunState": "SUCCEEDED", "StartedOn": datetime.now(UTC)}
        for sets in (most // 10, most):
            runs[:] = [{**run, "Id": f"jr_{n}", "Arguments": {"--PART": f"part_{n}_a"}} for n in range(sets)]
            results.append(bench.scan(f"{sets} sets, {shape}", account, bench.store()))
        few, many = (result["seconds"] - start_up for result in results)
        goals.append(ratio(f"ten times the sets with {shape}, less start-up", many / few, 12))
        goals.append(ratio(f"the peak in GB with {shape}", results[1]["peak"] / 2**30, 2))
    bench.gateway.stand_in("glue", "GetJobRuns", lambda _: None)
    return goals


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="?", type=int, default=2000, help="0 leaves the estates out")
    parser.add_argument("--sets", type=int, default=3000, help="0 leaves the argument sets out")
    parser.add_argument("--sqlite", action="store_true")
    options = parser.parse_args()
    use_dummy_credentials()
    with tempfile.TemporaryDirectory() as folder:
        postgresql = PostgreSQL(folder)
        try:
            bench = Bench(folder, None if options.sqlite else postgresql)
            (account := bench.new_account()).job("empty", "")
            bench.scan("warming moto up", account, bench.store())
            start_up = bench.scan("start-up: one empty job", account, bench.store())["seconds"]
            goals = argument_sets(bench, options.sets, start_up) if options.sets else []
            goals += estates(bench, options.jobs) if options.jobs else []
        finally:
            postgresql.destroy()
    for goal, met in goals:
        print("met:   " if met else "MISSED:", goal)
    return 0 if all(met for _, met in goals) else 1


if __name__ == "__main__":
    sys.exit(main())
