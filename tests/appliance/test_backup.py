import json
import os
import random
import threading
from datetime import datetime, timedelta
from zipfile import ZipFile

import pytest
from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import DatabaseError, connection, transaction
from django.test import Client
from django.utils import timezone
from django_q.brokers import get_broker
from django_q.models import OrmQ

from appliance import schema, tables
from appliance.backup import archive, postgresql
from appliance.models import Heartbeat
from lineage import tasks
from lineage.models import Event
from review.models import AuditEvent, User
from tests.fixtures.swapped import only_on
from tests.tasks.helpers import propagate_tags
from tests.upgrade import STORED, ask, losses, newest, recording

OLDEST = STORED / "0.1.0"


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


def rewritten(backup, file, change=bytes, **manifest):
    """A sound zip file, with another manifest or database."""
    with ZipFile(backup) as old, ZipFile(file, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            new.writestr(name, json.dumps(json.loads(content) | manifest) if "json" in name else change(content))
    return file


def test_backup_then_restore_gives_identical_answers(stores, tmp_path, monkeypatch, neo4j_url, settings):
    recorded, file = recording(newest(), stores.engine), tmp_path / "it's a backup"
    monkeypatch.setattr("django.utils.timezone.now", lambda: datetime.fromisoformat(recorded["at"]))
    settings.HEADWATER_NEO4J_URL = neo4j_url
    stores.run("restore", STORED / newest() / f"{stores.engine}.backup")
    sql("CREATE TABLE added_later AS SELECT 7 AS number")
    (browser := Client()).force_login(User.objects.get(username="admin"))
    tasks.wake_workers()
    OrmQ.objects.update(lock=timezone.now() + timedelta(hours=1))  # as while a worker has the task
    before = ask(recorded["answers"], recorded["token"])
    stores.run("backup", file)
    assert file.stat().st_mode & 0o777 == 0o600 and not [*tmp_path.glob(".*")]
    with ZipFile(file) as written:
        assert not any(browser.session.session_key.encode() in written.read(name) for name in written.namelist())

    # Neo4j moves on, and must come back with the database.
    later = {"filter": {"status": "confirmed"}, "verdict": "rejected"}
    assert browser.post("/api/v1/decisions/", later, "application/json").status_code == 201
    graphs = [address for address in before if address.startswith("/api/v1/graph/?")]
    assert ask(graphs, recorded["token"]) != {address: before[address] for address in graphs}

    stores.new()
    stores.run("migrate")  # as first boot does
    Heartbeat.beat("running")
    assert "Stop the worker" in stores.refusal("restore", OLDEST / f"{stores.engine}.backup")
    stores.run("restore", file)
    assert ask(before, recorded["token"]) == before and all(before[address]["edges"] for address in graphs)
    assert sql("SELECT number FROM added_later") == [(7,)]
    assert not Session.objects.exists() and get_broker().lock_size() == 0 and OrmQ.objects.exists()
    assert "is not empty" in stores.refusal("restore", file)
    assert ask(graphs, recorded["token"]) == {address: before[address] for address in graphs}


def test_a_backup_is_one_moment_of_a_store_that_is_being_written(stores, tmp_path):
    for name in ("a_first", "z_last"):
        sql(f"CREATE TABLE {name} (number integer)")
    started, stop = threading.Event(), threading.Event()

    def write():
        while not stop.is_set():
            with transaction.atomic():
                sql("INSERT INTO a_first VALUES (1)")
                sql("INSERT INTO z_last VALUES (1)")
            started.set()
        connection.close()

    (writer := threading.Thread(target=write)).start()
    try:
        assert started.wait(30)
        stores.run("backup", tmp_path / "backup")
    finally:
        stop.set()
        writer.join()
    stores.new()
    archive.restore(tmp_path / "backup")
    [(first, last)] = sql("SELECT (SELECT count(*) FROM a_first), (SELECT count(*) FROM z_last)")
    assert first == last > 0


def test_what_cannot_be_restored_is_refused_and_changes_nothing(stores, tmp_path):
    good, bad = OLDEST / f"{stores.engine}.backup", tmp_path / "bad"
    sql("CREATE TABLE not_yet_used (number integer)")
    content, chance = good.read_bytes(), random.Random(1)
    with ZipFile(good) as zipped:  # a header has bytes that nothing reads, so the flips are in the data
        dump = max(zipped.infolist(), key=lambda member: member.compress_size)
    flips = [dump.header_offset + chance.randrange(1000, dump.compress_size) for _ in range(5)]
    for spoiled in (
        *(content[:size] for size in (0, 10, len(content) // 2, len(content) - 1)),
        *(content[:at] + bytes([content[at] ^ 16]) + content[at + 1 :] for at in flips),
    ):
        bad.write_bytes(spoiled)
        assert "damaged, truncated" in stores.refusal("restore", bad)
    assert "No such file" in stores.refusal("restore", tmp_path / "missing")
    assert "Is a directory" in stores.refusal("restore", tmp_path)
    assert "newer Headwater (9.0)" in stores.refusal("restore", rewritten(good, bad, format=2, version="9.0"))
    assert "newer Headwater" in stores.refusal("restore", rewritten(good, bad, migrations=["lineage.9999_later"]))
    # The database itself gives up, most of the way through.
    failing = rewritten(
        good, bad, lambda data: data + b"SELECT 1/0;" if stores.engine == "postgresql" else data[:-8192]
    )
    assert stores.refusal("restore", failing)
    assert tables.all_names() == ["not_yet_used"] and not [*settings.HEADWATER_HOME.glob(".*")]


def test_a_failed_backup_leaves_the_last_one(stores, tmp_path, monkeypatch):
    sql("CREATE TABLE notes (number integer)")
    (file := tmp_path / "backup").write_text("the last one")
    assert "The store is empty" in stores.refusal("backup", file)
    sql("INSERT INTO notes VALUES (1)")
    assert "not a plain file" in stores.refusal("backup", tmp_path)
    assert "No such file or directory" in stores.refusal("backup", tmp_path / "missing/backup")
    assert "part of the store" in stores.refusal("backup", settings.HEADWATER_HOME / "headwater.sqlite3")

    def full(_):
        raise OSError(28, os.strerror(28))

    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in stores.refusal("backup", file)
    if stores.engine == "postgresql":
        monkeypatch.setattr(postgresql, "program", lambda name: "false")
        assert "pg_dump failed" in stores.refusal("backup", file)
    assert file.read_text() == "the last one" and not [*tmp_path.glob(".*")]


@only_on("postgresql")
def test_an_upgrade_backs_up_first_and_is_safe_to_repeat(stores, tmp_path):
    archive.restore(OLDEST / "postgresql.backup")
    old = schema.applied()
    assert "older version" in stores.refusal("token", "viewer", "--role", "viewer")
    (tmp_path / "file").touch()
    assert "cannot be made a folder" in stores.refusal("migrate", "--backup", tmp_path / "file")
    assert schema.applied() == old
    for _ in range(2):
        stores.run("migrate", "--backup", tmp_path / "backups")
    [backup] = (tmp_path / "backups").iterdir()
    with ZipFile(backup) as written:
        assert {*json.loads(written.read("manifest.json"))["migrations"]} == old < schema.applied()

    sql("INSERT INTO django_migrations (app, name, applied) VALUES ('lineage', '9999_later', now())")
    assert "newer version" in stores.refusal("migrate", "--backup", tmp_path / "backups")


def test_a_store_moves_to_the_other_engine_and_back_with_the_same_answers(stores, tmp_path, monkeypatch):
    first, second = stores.engine, "sqlite" if stores.engine == "postgresql" else "postgresql"
    recorded = recording("0.1.0", second)
    monkeypatch.setattr("django.utils.timezone.now", lambda: datetime.fromisoformat(recorded["at"]))
    stores.run("migrate")
    stores.run("restore", OLDEST / f"{second}.backup")
    propagate_tags()
    recorded["answers"].pop("/api/v1/propagations/", None)
    assert [*losses(recorded["answers"], ask(recorded["answers"], recorded["token"]))] == []

    awkward = 'a\ttab, a line\n\\.\r\n\\N, "quotes", 100%s, é and 😀'
    AuditEvent.record("steward", "edge.annotated", "\\N", comment=awkward, text=awkward, share=0.1, nothing=None)
    deleted = Event.objects.create().pk
    Event.objects.filter(pk=deleted).delete()
    addresses = [*recorded["answers"], "/api/v1/audit/"]
    before = ask(addresses, recorded["token"])
    stores.run("backup", tmp_path / first)

    stores.engine = second
    stores.new()
    stores.run("restore", tmp_path / first)
    assert ask(addresses, recorded["token"]) == before
    assert AuditEvent.objects.get(comment=awkward).detail == {"text": awkward, "share": 0.1, "nothing": None}
    assert Event.objects.create().pk > deleted
    with pytest.raises(DatabaseError, match="append-only"):
        sql("DELETE FROM review_auditevent")


def test_a_move_that_fails_stores_nothing(stores, tmp_path):
    sql("CREATE TABLE z_notes AS SELECT 7 AS number")
    stores.run("token", "viewer", "--role", "viewer")
    stores.run("backup", tmp_path / "backup")
    stores.engine = "sqlite" if stores.engine == "postgresql" else "postgresql"
    stores.new()
    assert "z_notes, which is not Headwater's" in stores.refusal("restore", tmp_path / "backup")
    assert not tables.holding_data()
