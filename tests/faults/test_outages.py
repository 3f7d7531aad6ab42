"""One small case of each fault that the drill and the full disk have found."""

import sqlite3
import threading
from contextlib import ExitStack, closing, contextmanager
from types import SimpleNamespace

import psycopg
import pytest
from django.db import OperationalError, connection
from django.test import Client

from lineage import graph, outages, tasks
from lineage.analysis.sandbox import Analyser
from lineage.graph import outbox
from lineage.ingest import scans
from lineage.ingest.scans.steps import STEPS
from review.models import Token
from tests.analysis import jobs
from tests.connectors.glue.helpers import counts, scan
from tests.faults.appliance import children, eventually, kill, parts_of
from tests.review.users import bearer, person
from tests.services import free_port


def no_server():
    psycopg.connect(host="127.0.0.1", port=free_port())


def no_room():
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("PRAGMA max_page_count = 1; CREATE TABLE t (a)")


def no_such_table():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("SELECT * FROM t")


@contextmanager
def failing(fault, start="", times=-1):
    """Django's statements that start so meet a real error of a driver's."""

    def wrapper(execute, sql, *rest):
        nonlocal times
        if times and sql.startswith(start):
            times -= 1
            try:
                fault()
            except (psycopg.Error, sqlite3.Error) as error:
                raise OperationalError(*error.args) from error
        return execute(sql, *rest)

    with connection.execute_wrapper(wrapper):
        yield


@pytest.mark.django_db
@pytest.mark.one_database
@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [(no_server, 503, "cannot be reached"), (no_room, 503, "disk is full"), (no_such_table, 500, "went wrong")],
)
def test_an_outage_is_a_503_that_names_its_cause_and_a_fault_of_ours_is_not(fault, status, words):
    api, browser = bearer(Token.issue(person("viewer"), "viewer")[1]), Client()
    browser.force_login(person("viewer"))
    for client, path in ((api, "/api/v1/jobs/"), (browser, "/jobs/")):
        client.raise_request_exception = False
        with failing(fault):
            answer = client.get(path)
        assert (answer.status_code, "Retry-After" in answer) == (status, status == 503)
        assert words in answer.text


def test_postgresql_is_told_to_be_away_busy_or_refusing(postgresql_url):
    def cause(statement):
        with psycopg.connect(postgresql_url, autocommit=True) as database, pytest.raises(psycopg.Error) as raised:
            database.execute(statement)
        return outages.outage(raised.value)

    assert cause("SELECT pg_terminate_backend(pg_backend_pid())") == outages.AWAY
    assert cause("SET statement_timeout = 1; SELECT pg_sleep(9)") == outages.BUSY
    assert cause("SET transaction_read_only = on; CREATE TABLE t ()") == outages.UNWRITABLE
    assert cause(f"SELECT {', '.join('1' * 2000)}") is None  # a limit, which Django calls operational too


@pytest.mark.django_db(transaction=True)
@pytest.mark.one_database
def test_reading_goes_on_while_the_disk_is_full():
    api = bearer(Token.issue(person("viewer"), "viewer")[1])
    with failing(no_room, "UPDATE"):
        assert api.get("/api/v1/jobs/").status_code == 200


@pytest.mark.one_database
def test_a_job_that_the_database_would_always_refuse_fails_alone(account, source):
    for name in "ab":
        account.job(name, "")
    with failing(no_such_table, 'INSERT INTO "lineage_analysis"', times=2):  # in their batch, and then the first alone
        assert counts(scan(source)) == {"analysed": 1, "failed": 1}


@pytest.mark.one_database
def test_an_outage_is_not_counted_as_a_crash_of_the_steps_in_hand(source):
    scans.start(source, "steward", queue=False)
    with ExitStack() as later, tasks.Lease(STEPS) as lease:
        assert lease.claim()
        later.enter_context(failing(no_server, times=1))
    assert [*STEPS.due().values_list("holder", "crashes")] == [("", 0)]


def test_a_job_is_analysed_again_if_its_analyser_is_killed():
    job = jobs.bundle("s3://code/job.sql", "SELECT id FROM raw.orders")
    with Analyser() as killable:
        whole = killable.analyse(job)
        kill(killable._child.pid)
        assert killable.analyse(job) == whole and whole.report.edges


def test_the_worker_goes_on_when_an_idle_process_of_it_is_killed(headwater):
    """That process holds the lock of the queue of tasks."""
    headwater.settings["HEADWATER_WORKERS"] = "1"
    periodic = [kind for kind in tasks.registered_kinds() if kind.every]

    def rows(query):
        with closing(sqlite3.connect(headwater.folder / "home/headwater.sqlite3", isolation_level=None)) as database:
            return database.execute(query).fetchall()

    def tasks_are_done():
        finished = rows("SELECT 1 FROM lineage_task WHERE holder = '' AND NOT again")
        return len(finished) == len(periodic) and not rows("SELECT 1 FROM django_q_ormq")

    with headwater.background("worker", "--tasks-only") as worker:
        cluster = eventually(lambda: parts_of(worker.pid).get("cluster"), "the worker does not start")
        eventually(tasks_are_done, "the first tasks are not done")
        [sentinel] = children(cluster)
        rows("DELETE FROM lineage_task")  # which the worker makes again when it takes up its work
        kill(children(sentinel)[0])
        eventually(tasks_are_done, "the worker does not go on")


def test_batches_are_small_until_neo4j_is_quick(monkeypatch):
    seconds, sizes, now, stop = [3, 0, 0, 0, 0, 0, 3, 0], [], 0, threading.Event()

    def advance(store, size):
        nonlocal now
        sizes.append(size)
        now += seconds.pop(0)
        seconds or stop.set()

    fakes = {"_advance": advance, "_has_work": bool, "_neo4j": object, "time": SimpleNamespace(monotonic=lambda: now)}
    for name, fake in (fakes | {"connection": SimpleNamespace(close=int)}).items():
        monkeypatch.setattr(outbox, name, fake)
    graph.run_outbox(stop)
    assert sizes == [200, 200, 400, 800, 1600, 2000, 2000, 1000]
