"""Fills the disk under a running appliance: `make full-disk`. The disk is a small tmpfs that only this run can see."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import threading
from contextlib import closing, contextmanager, suppress
from itertools import count, cycle, islice
from pathlib import Path

import psycopg
import pytest

from tests.faults import checks
from tests.faults.appliance import PATIENCE, eventually
from tests.faults.traffic import Ledger, Sent
from tests.fixtures import cannot_start
from tests.fixtures.command import Headwater
from tests.services import PostgreSQL

CLEAR = ("The database's disk is full.", "The database cannot write to its disk")


@pytest.fixture
def disk():
    if os.environ.get("OUTER_MOUNTS") in (None, os.readlink("/proc/self/ns/mnt")):
        cannot_start("It needs a mount namespace of its own: `make full-disk`, as root.")
    with tempfile.TemporaryDirectory(prefix="headwater-disk-") as folder:  # not tmp_path, which is closed to PostgreSQL
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=128m", "small", folder], check=True)
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def full(disk):
    assert os.path.ismount(disk) and shutil.disk_usage(disk).total <= 2**27
    with open(disk / "ballast", "wb", buffering=0) as ballast, suppress(OSError):
        while True:
            ballast.write(bytes(2**16))
    assert shutil.disk_usage(disk).free == 0
    try:
        yield
    finally:
        (disk / "ballast").unlink()


@pytest.fixture(params=["SQLite", "PostgreSQL"])
def postgresql(request, disk, headwater, tmp_path):
    """The server, or None for SQLite. The state folder is on the small disk too."""
    headwater.settings |= {"HEADWATER_HOME": str(disk / "home"), "PYTHONPATH": str(Path(__file__).parents[2])}
    if request.param == "SQLite":
        yield None
        return
    server = PostgreSQL(tmp_path)
    server.disk = disk
    try:
        headwater.settings[server.variable] = server.start().url
        yield server
    finally:
        server.kill()


def checkpoint(postgresql):
    with psycopg.connect(postgresql.url, autocommit=True) as connection:
        connection.execute("CHECKPOINT")


def checked(postgresql, disk):
    """A connection, once the database has checked its own files."""
    if postgresql:
        amcheck = postgresql.programs() / "pg_amcheck"
        subprocess.run([amcheck, "--install-missing", "--heapallindexed", postgresql.url], check=True)
        return psycopg.connect(postgresql.url)
    connection = sqlite3.connect(disk / "home/headwater.sqlite3")
    assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return connection


def test_a_full_disk_is_a_clear_error_and_damages_nothing(postgresql, disk, headwater, account, gateway, tmp_path):
    account.add_example_estate()
    headwater(*account.scan_arguments, "--jobs", "clean_orders")
    token = headwater("token", "admin", "--role", "admin").stdout.strip()
    unused = headwater("token", "viewer", "--role", "viewer").stdout.strip()
    ledger, numbers, verdicts = Ledger(), count(), cycle(["confirmed", "rejected"])

    with headwater.serving() as server:
        edges = [edge["id"] for edge in server.results("/api/v1/relationships/", token)]

        def decide():
            ledger.decisions.append(sent := Sent(f"request {next(numbers)}", edges, next(verdicts)))
            body = {"relationships": edges, "verdict": sent.verdict, "comment": sent.comment}
            sent.status, text = server.request("/api/v1/decisions/", token, body)
            assert sent.acknowledged or (sent.status == 503 and any(words in text for words in CLEAR)), text
            return sent.acknowledged

        # A scan is held at its first script until the disk is full.
        reached, go_on = threading.Event(), threading.Event()
        gateway.faults.append(
            lambda call: call.operation == "GetObject" and (reached.set() or not go_on.wait(PATIENCE))
        )
        ledger.scans.append(server.api("/api/v1/scans/", token, {"source_id": 1})["id"])
        assert decide() and reached.wait(PATIENCE)
        if postgresql:
            checkpoint(postgresql)  # so that none is due meanwhile
        with full(disk):
            eventually(lambda: not decide(), "the full disk is not noticed")  # its files have some room in them
            go_on.set()
            eventually(
                lambda: "waits for the database" in server.process.log.read_text(),
                "the scan does not meet the full disk",
            )
            for _ in range(20):
                decide()
            assert len(server.results("/api/v1/relationships/?job=clean_orders", unused)) == len(edges)
            if postgresql:  # which crashes when it cannot write a checkpoint
                with pytest.raises(psycopg.OperationalError):
                    checkpoint(postgresql)
                postgresql.kill()  # it stays down by itself unless its recovery happens to find room
                status, text = server.request("/api/v1/decisions/", token)
                assert status == 503 and "cannot be reached" in text, text
            else:
                assert "disk" in headwater.refusal(*account.scan_arguments)
        if postgresql:
            postgresql.start()
        assert decide()
        scan = f"/api/v1/scans/{ledger.scans[0]}/"
        eventually(lambda: server.api(scan, token)["ended_at"], "the scan is not taken up again")

    (tmp_path / "other").mkdir()
    Headwater(tmp_path / "other")(*account.scan_arguments)
    undisturbed = sqlite3.connect(tmp_path / "other/home/headwater.sqlite3")
    with closing(checked(postgresql, disk)) as found, closing(undisturbed):
        wrong = [checks.decisions(found, ledger), checks.verdicts(found), checks.scans(found, undisturbed, ledger)]
        assert [sentence for check in (*wrong, checks.tallies(found)) for sentence in islice(check, 5)] == []
