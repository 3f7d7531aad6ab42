"""The task runner itself, with a kind of task that only these tests have. `--postgresql` runs them there too."""

import multiprocessing
import os
import signal
import threading
from datetime import timedelta

import pytest
from django.db import connection, connections, transaction
from django.utils import timezone
from django_q.models import OrmQ

from appliance import backlogs
from lineage import tasks
from lineage.models import Task
from lineage.tasks import kinds, leases, process, workers
from lineage.tasks.leases import Lease
from tests.services import wait_until
from tests.tasks.helpers import deliver_messages, later, make_due, messages

pytestmark = pytest.mark.django_db
with_commits = pytest.mark.django_db(transaction=True)


@pytest.fixture
def done():
    return []


@pytest.fixture
def kind(monkeypatch, done):
    tasks.registered_kinds()
    for registry in ("_kinds", "_handlers"):
        monkeypatch.setattr(workers, registry, dict(getattr(workers, registry)))
    reports = tasks.Kind("reports", attempts=3)

    @tasks.handles(reports)
    def send(lease):
        for task in lease:
            done.append(1 // 0 if task.key == "faulty" else task.key)

    return reports


def keys(claimed):
    return [task.key for task in claimed]


def test_a_new_kind_is_woken_run_once_and_counted_in_the_backlog(kind, done, monkeypatch):
    kind.enqueue(1, 2)
    kind.enqueue(2, 3)
    later(monkeypatch, minutes=10)
    [backlog] = (backlog for backlog in backlogs.measure() if backlog.name == "reports")
    assert backlog.size == 3 and backlog.seconds >= 600
    assert messages() == [("reports", "")]
    deliver_messages()
    tasks.work("reports", "")  # a message that comes twice
    assert done == ["1", "2", "3"] and not Task.objects.exists()


def test_a_lost_message_loses_no_task(kind, done):
    kind.enqueue(1)
    OrmQ.objects.all().delete()
    deliver_messages()
    assert done == ["1"]


def test_groups_take_turns(kind, done, monkeypatch):
    monkeypatch.setattr(workers, "SLICE_SECONDS", 0)
    kind.enqueue("a1", "a2", "a3", group="a")
    kind.enqueue("b1", group="b")
    deliver_messages()
    assert done.index("b1") < done.index("a3") and len(done) == 4


def test_a_command_has_a_head_start_and_a_kind_with_its_own_process_wakes_nobody(kind, done, monkeypatch):
    kind.enqueue(1, wake=False)
    tasks.Kind("apart", own_process=True).enqueue(1)
    deliver_messages()
    assert done == []
    later(monkeypatch, seconds=kinds.HEAD_START.total_seconds())
    deliver_messages()
    assert done == ["1"] and Task.objects.get().kind == "apart"


def test_a_held_task_is_left_alone_until_its_lease_ends_and_its_old_holder_then_stores_nothing(kind, monkeypatch):
    kind.enqueue(1)
    first, second = Lease(kind), Lease(kind)
    [task] = first.claim()
    assert not second.claim()
    later(monkeypatch, seconds=21)
    assert [task.attempt for task in second.claim()] == [2]
    for block in (first.progress, first.finishing):
        with pytest.raises(tasks.LeaseLost), block(task):
            pytest.fail("The block of a lost task was run.")
    first.retry(task)
    assert not first.finish(task) and second.held().get().failures == 0


@pytest.mark.parametrize("hours", [-48, 48])
def test_a_host_with_a_wrong_clock_neither_steals_nor_loses_nor_delays_a_task(kind, done, monkeypatch, hours):
    kind.enqueue("ours", "theirs", "retried")
    assert keys(Lease(kind).claim()) == ["ours"]
    with monkeypatch.context() as wrong_host:
        right = timezone.now
        wrong_host.setattr(timezone, "now", lambda: right() + timedelta(hours=hours))
        theirs = Lease(kind)
        claimed = theirs.claim(3)
        assert keys(claimed) == ["theirs", "retried"]
        theirs.retry(claimed[1])
        OrmQ.objects.all().delete()
        kind.enqueue("new")
    deliver_messages()
    assert done == ["new"]
    later(monkeypatch, seconds=31)
    deliver_messages()
    assert sorted(done) == ["new", "ours", "retried", "theirs"]


def test_each_retry_waits_twice_as_long_until_the_task_is_given_up(kind, monkeypatch):
    kind.enqueue(1)
    lease = Lease(kind)
    for wait in (30, 60, 120):
        [task] = lease.claim()
        assert not kind.gives_up(task)
        lease.retry(task)
        later(monkeypatch, seconds=wait * 0.6)
        assert not lease.claim()
        later(monkeypatch, seconds=wait * 0.4)
    [task] = lease.claim()
    assert kind.gives_up(task)
    with lease.progress(task):
        pass
    lease.retry(task, counted=False)
    assert Task.objects.get().attempt == 1 and not lease.claim()
    assert tasks.backoff(10_000) == timedelta(hours=1)


def test_a_task_that_has_crashed_is_claimed_alone(kind):
    kind.enqueue(1, 2)
    Lease(kind).claim(2)
    kind.enqueue(3, 4)
    make_due()
    assert [keys(Lease(kind).claim(9)) for _ in range(3)] == [["1"], ["2"], ["3", "4"]]


def test_a_fault_puts_off_its_task_and_no_other(kind, done):
    kind.enqueue("faulty", "good")
    with pytest.raises(ZeroDivisionError):
        deliver_messages()
    deliver_messages()
    assert done == ["good"] and Task.objects.values_list("key", "crashes").get() == ("faulty", 1)


def test_what_a_failed_block_stored_is_taken_back_with_its_finish(kind):
    kind.enqueue(1)
    lease = Lease(kind)
    with pytest.raises(ZeroDivisionError), lease.finishing(*lease.claim()):
        kind.enqueue(2)
        raise ZeroDivisionError
    assert keys(Task.objects.all()) == keys(lease.held()) == ["1"]


def test_work_that_is_told_to_stop_is_continued_at_once_by_the_next_worker(kind):
    kind.enqueue(1)
    with Lease(kind, go_on=lambda: False) as lease:
        assert [lease.go_on() for _ in lease] == [False]
    assert [task.attempt for task in Lease(kind).claim()] == [1]


def test_a_request_that_comes_during_a_run_is_answered_by_another_run(kind):
    kind.run_soon("x")
    runs = 0
    for _ in Lease(kind):
        if (runs := runs + 1) == 1:
            kind.run_soon("x")
            assert not Lease(kind).claim()
    assert runs == 2 and not Task.objects.exists()


def test_cancelling_stops_the_holder_and_spares_other_groups(kind):
    kind.enqueue(1, 2, group="a")
    kind.enqueue(3, group="b")
    with Lease(kind, "a") as lease:
        [task] = lease.claim()
        kind.cancel("a")
        with lease.progress(task):
            pytest.fail("A cancelled task stored progress.")
    assert keys(Task.objects.all()) == ["3"]


def test_a_periodic_task_runs_at_its_interval_and_on_request(kind, done, monkeypatch):
    hourly = tasks.periodic("hourly", lambda: done.append("run"), minutes=60)
    hourly.run_soon()
    for minutes, runs in ((0, 1), (50, 1), (11, 2)):
        later(monkeypatch, minutes=minutes)
        deliver_messages()
        assert len(done) == runs
    hourly.run_soon()
    deliver_messages()
    assert len(done) == 3 and "hourly" not in [backlog.name for backlog in backlogs.measure()]


@with_commits
def test_a_lease_is_renewed_while_its_worker_lives(kind, monkeypatch):
    monkeypatch.setattr(leases, "LEASE", timedelta(seconds=1))
    kind.enqueue(1)
    with Lease(kind) as lease:
        lease.claim()
        first_end = lease.held().get().due_at
        assert wait_until(lambda: lease.held().get().due_at > first_end + leases.LEASE, 60)


@with_commits
def test_workers_that_race_do_each_task_once(kind, done):
    def worker():
        tasks.run(kind)
        connection.close()

    kind.enqueue(*range(60))
    threads = [threading.Thread(target=worker) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(map(int, done)) == [*range(60)]


@with_commits
def test_the_successor_of_a_killed_process_takes_over_at_once(kind, done, monkeypatch):
    def killed():
        process.begin("host part")
        with Lease(kind) as lease, lease.finishing(*lease.claim()), transaction.atomic():
            os.kill(os.getpid(), signal.SIGKILL)

    for name in ("name", "stopping"):
        monkeypatch.setattr(process, name, getattr(process, name))
    kind.enqueue(1)
    connections.close_all()
    child = multiprocessing.get_context("fork").Process(target=killed)
    child.start()
    child.join()
    process.begin("host other")
    assert Task.objects.get().holder and not kind.due().exists()
    process.begin("host part")
    tasks.run(kind)
    assert done == ["1"]
