"""Schedules, cancelling, leases and giving up."""

from datetime import timedelta

import pytest
from django.utils import timezone
from django_q.models import OrmQ

from lineage import tasks
from lineage.ingest import scans as scanning
from lineage.ingest.scans import control, running
from lineage.ingest.scans.scanner import FAILURES_IN_A_ROW
from lineage.ingest.scans.steps import BATCH, STEPS
from lineage.models import Job, Scan, ScanStep, Task
from lineage.store import Refused, recording
from tests.connectors.glue.helpers import copy, counts, edges, log, scan
from tests.tasks.helpers import deliver_messages, make_due


@pytest.fixture
def discovered(account, source):
    """A scan whose three jobs wait."""
    for name in "abc":
        account.job(name, "")
    started = scanning.start(source, "steward", queue=False)
    scanning.work(started.pk, lambda: not started.steps.filter(kind="job"))
    return started


def test_a_source_has_one_scan_at_a_time(source):
    scanning.start(source, "steward")
    with pytest.raises(Refused, match="is being scanned"):
        scanning.start(source, "steward")
    assert OrmQ.objects.count() == 1


def test_a_scan_is_started_when_it_is_due(source):
    control.start_due()
    assert not Scan.objects.exists()
    scanning.change_source(source, every_hours=6)
    for hours, scans in ((0, 1), (5, 1), (7, 2)):
        Scan.objects.update(created_at=timezone.now() - timedelta(hours=hours))
        scan_of_one_job = scan(source, jobs=[])
        control.start_due()
        deliver_messages()
        assert Scan.objects.filter(started_by="schedule", state="done").count() == scans
        scan_of_one_job.delete()


def test_a_cancelled_scan_stops_after_the_job_in_hand(discovered, source, gateway):
    def cancel_after_one():
        if discovered.active and gateway.made("GetObject"):
            scanning.cancel(discovered, "admin")
        return True

    scanning.work(discovered.pk, cancel_after_one)
    assert (discovered.state, Job.objects.exclude(analysed_at=None).count(), discovered.total) == ("cancelled", 1, 3)
    assert "Cancelled by admin." in log(discovered)
    assert counts(scan(source)) == {"analysed": 2, "unchanged": 1}


def test_held_steps_are_left_alone_until_their_lease_runs_out(discovered):
    assert len(tasks.Lease(STEPS).claim(BATCH)) == 3
    tasks.run(STEPS, str(discovered.pk))
    assert not Job.objects.exclude(analysed_at=None)
    make_due()
    tasks.run(STEPS, str(discovered.pk))
    discovered.refresh_from_db()
    assert counts(discovered) == {"analysed": 3} and not ScanStep.objects.exists()


def test_a_job_that_keeps_killing_its_worker_is_given_up_alone(discovered):
    for _ in range(running.CRASHES):
        assert ScanStep.objects.get(pk=tasks.Lease(STEPS).claim(BATCH)[0].key).job.name == "a"
        make_due()
    scanning.work(discovered.pk)
    discovered.refresh_from_db()
    assert counts(discovered) == {"analysed": 2, "failed": 1} and "a: 6 workers have died on it" in log(discovered)


@pytest.fixture
def one_batch(account, source, monkeypatch):
    """A scan of three jobs that are stored together, however slow the machine is."""
    monkeypatch.setattr(running, "STORE_SECONDS", 3600)
    account.table("raw.orders", "id")
    for name in "abc":
        account.job(name, copy('"raw.orders"', f'"clean.{name}"'))
    return scanning.start(source, "steward", queue=False)


def fail_to_store(monkeypatch, name, error):
    def save_claims(claims, now, save=recording.save_claims):
        new = save(claims, now)
        if any(draft.target.name == f"clean.{name}" for draft, _ in claims):
            raise error
        return new

    monkeypatch.setattr(recording, "save_claims", save_claims)


def test_a_job_that_cannot_be_stored_does_not_fail_its_batch(one_batch, monkeypatch):
    fail_to_store(monkeypatch, "b", ValueError)
    scanning.work(one_batch.pk)
    one_batch.refresh_from_db()
    assert counts(one_batch) == {"analysed": 2, "failed": 1} and "b: Headwater met a fault" in log(one_batch)
    assert set(edges()) == {"raw.orders.id -> clean.a.id", "raw.orders.id -> clean.c.id"}


def test_a_batch_that_is_interrupted_is_taken_up_again(one_batch, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        fail_to_store(patch, "c", SystemExit)
        scanning.work(one_batch.pk)
    assert not edges() and one_batch.steps.filter(state="waiting").count() == 3
    scanning.work(one_batch.pk)
    one_batch.refresh_from_db()
    assert counts(one_batch) == {"analysed": 3} and len(edges()) == 3


def test_a_job_learns_what_an_earlier_one_of_its_batch_writes(one_batch, account):
    account.job("a", 'spark.table("raw.orders").write.parquet("s3://lake/staged/orders")')
    account.job("b", 'spark.read.parquet("s3://lake/staged/orders").write.saveAsTable("clean.b")')
    scanning.work(one_batch.pk)
    assert "s3://lake/staged/orders.id -> clean.b.id" in edges()
    assert Job.objects.get(name="b").analyses.count() == 1


def test_a_scan_ends_although_its_jobs_were_deleted(discovered):
    Job.objects.all().delete()
    scanning.work(discovered.pk)
    discovered.refresh_from_db()
    assert discovered.state == "done" and not Task.objects.filter(kind="scan_steps").exists()


def test_the_tasks_of_a_deleted_scan_are_dropped(source):
    scanning.start(source, "steward").delete()
    deliver_messages()
    assert not Task.objects.filter(kind="scan_steps").exists()


def test_a_scan_gives_up_when_aws_fails_for_job_after_job(account, source, gateway, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    for number in range(8):
        account.job(f"job_{number}", "")
    gateway.fail("s3:GetObject", "InternalError")
    assert "failed with InternalError" in scan(source).error
    assert len(gateway.made("GetObject")) <= FAILURES_IN_A_ROW + 1  # the next script is read ahead
