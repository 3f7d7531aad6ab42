"""A month in the life of two accounts. After each day, the queue and the graph are all that a steward would expect."""

import multiprocessing
import os
import signal
from datetime import timedelta

from django.db import connections

from lineage import graph, store
from lineage.ingest import scans as scanning
from lineage.ingest.large_analyses import TurnTakingAnalyser
from lineage.models import Drift, Job
from tests.connectors.glue.helpers import confirm_all, counts, edges, log, scan, worded

CLEAN = """\
orders = spark.table("raw.orders").filter(F.col("amount") > 0)
orders.select("id", F.col("amount").cast("double").alias("total"), "note").write.saveAsTable("clean.orders")
"""
REFACTORED = '''\
def tidy(frame):
    """Only real sales."""
    sales = frame.filter(F.col("amount") > 0)
    return sales.select(
        "id",
        F.col("amount").cast("double").alias("total"),
        "note",
    )

tidy(spark.table("raw.orders")).write.saveAsTable("clean.orders")
'''
EXPORT = 'spark.table("clean.orders").select("total").write.parquet("s3://handover/orders/")'
REPORT = (
    'spark.read.parquet("s3://handover/orders/").agg(F.sum("total").alias("revenue")).write.saveAsTable("report.sales")'
)
ARCHIVE = 'spark.table("raw.orders").write.saveAsTable("archive.orders")'

ID, NOTE = "raw.orders.id -> clean.orders.id", "raw.orders.note -> clean.orders.note"
TOTAL = "raw.orders.amount -> clean.orders.total"
HANDED = "clean.orders.total -> s3://handover/orders.total"
REVENUE = "s3://handover/orders.total -> report.sales.revenue"


def archived(*columns):
    return {f"raw.orders.{column} -> archive.orders.{column}" for column in columns}


def published():
    """Every value edge downstream of the raw table, as the graph store has it."""
    graph.drain()
    raw = store.find_dataset("raw.orders", None)
    found = (graph.traverse(raw, column, direction="downstream") for column in ("id", "amount", "note", "vat"))
    return {worded(edge) for lineage in found for edge in lineage.to_json()["edges"]}


def test_a_month(account, new_account, source, gateway, on_neo4j, monkeypatch):
    lake, finance = account, new_account("444455556666", "us-west-2")
    sources = [
        source,
        scanning.add_source(finance.region, finance.role, external_id=finance.external_id, include=["*"]),
    ]

    def day(queue=frozenset()):
        scans = [scan(source) for source in sources]
        assert (set(edges()), published()) == (queue, graph_now)
        return scans

    # The first scan proposes everything, and publishes nothing.
    lake.table("raw.orders", "id amount note")
    lake.job("clean", CLEAN)
    lake.job("export", EXPORT)
    lake.job("archive", ARCHIVE)
    finance.job("report", REPORT)
    graph_now = set()
    day({ID, NOTE, TOTAL, HANDED, REVENUE} | archived("id", "amount", "note"))
    store.decide([edges()[NOTE].pk], "rejected")
    confirm_all()
    graph_now = {ID, TOTAL, HANDED, REVENUE} | archived("id", "amount", "note")
    assert [counts(done) for done in day()] == [{"unchanged": 3}, {"unchanged": 1}]

    # A refactoring queues nothing, and the rejected edge stays rejected.
    lake.script("clean", REFACTORED)
    assert counts(day()[0]) == {"analysed": 1, "unchanged": 2}
    assert set(edges("rejected")) == {NOTE}

    # A real edit queues only the difference. What was confirmed stays published meanwhile.
    lake.script("clean", REFACTORED.replace('F.col("amount").cast("double")', '(F.col("amount") / 100)'))
    day({TOTAL})
    assert edges()[TOTAL].stale
    [change] = store.code_changes(Job.objects.get(name="clean"))
    assert "cast" in change.before and "/ 100" in change.after
    confirm_all()

    # Throttling is outwaited, and a new column is noticed in spite of it.
    lake.table("raw.orders", "id amount note vat")
    gateway.fail("glue:*", "ThrottlingException", times=6)
    day(archived("vat"))
    confirm_all()
    graph_now |= archived("vat")

    # Throttling without end, and credentials that stay expired, fail the scan and change nothing.
    for action, code, said in [("glue:*", "ThrottlingException", "Throttling"), ("*", "ExpiredToken", "expired")]:
        gateway.fail(action, code)
        assert all(done.state == "failed" and said in done.error for done in day())
        gateway.faults.clear()

    # Credentials that expire during a scan are renewed.
    gateway.expire_credentials(at="glue:GetJobRuns")
    assert counts(day()[0]) == {"unchanged": 3}

    # A revoked permission retires nothing, and its gap goes when it is given back.
    gateway.deny("s3:*", f"{finance.bucket}/*")
    assert "s3:GetObject on s3://code-444455556666/jobs/report.py was denied" in log(day()[1])
    assert Job.objects.get(name="report").coverage == "failed"
    gateway.faults.clear()
    day()
    assert Job.objects.get(name="report").coverage == "complete"

    # Nor does a table that Lake Formation hides.
    gateway.hidden.add("raw.orders")
    day()
    gateway.hidden.clear()

    # A dropped column is flagged, with its impact. The edge that `*` gave it is retired.
    lake.table("raw.orders", "id amount note")
    graph_now -= archived("vat")
    day()
    unwritten = Drift.objects.open().filter(change="unwritten").latest("pk")
    assert unwritten.summary == "The job archive no longer writes archive.orders.vat."
    drift = Drift.objects.open().get(job=None)
    assert (drift.column, drift.change) == ("vat", "dropped")
    impact = graph.impact(drift.dataset, drift.column, as_of=drift.noticed_at)
    assert {item.name for item in impact.items} == {"archive", "archive.orders"}

    # A worker is killed halfway. The next one finishes its scan, and analyses no job twice.
    lake.script("archive", ARCHIVE.replace(".write", '.drop("note").write'))
    lake.script("export", EXPORT.replace('"total"', '"total", "id"'))
    interrupted, analyses = scanning.start(source, "schedule"), Job.objects.get(name="archive").analyses
    before = analyses.count()
    monkeypatch.setattr("lineage.ingest.scans.running.STORE_SECONDS", -1)  # as for slow jobs, each is stored at once
    killed_in(lambda: scanning.work(interrupted.pk, lambda: analyses.count() == before or die()), monkeypatch)
    interrupted.refresh_from_db()
    assert (interrupted.state, interrupted.finished) == ("analysing", 1)
    scanning.work(interrupted.pk)
    interrupted.refresh_from_db()
    assert counts(interrupted) == {"analysed": 2, "unchanged": 1} and analyses.count() == before + 1
    graph_now -= archived("note")
    day({"clean.orders.id -> s3://handover/orders.id"})
    store.decide([edge.pk for edge in edges().values()], "rejected")

    # A deleted job's edges are retired, and stay in history. Put back, it has its decisions again.
    yesterday = Job.objects.latest("analysed_at").analysed_at
    finance.glue.delete_job(JobName="report")
    graph_now -= {REVENUE}
    day()
    assert set(edges("retired")) == {REVENUE} | archived("vat", "note")
    then = graph.traverse(store.find_dataset("report.sales", None), "revenue", direction="upstream", as_of=yesterday)
    assert {worded(edge) for edge in then.to_json()["edges"]} == {TOTAL, HANDED, REVENUE}
    finance.job("report")
    graph_now |= {REVENUE}
    day()


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def killed_in(work, monkeypatch):
    """Runs `work` in a process of its own, on a short lease."""

    def worker():
        monkeypatch.setattr("lineage.tasks.leases.LEASE", timedelta(seconds=1))
        monkeypatch.setattr("lineage.ingest.scans.running.TurnTakingAnalyser", TurnTakingAnalyser)
        work()

    connections.close_all()
    process = multiprocessing.get_context("fork").Process(target=worker)
    process.start()
    process.join(120)
    assert process.exitcode == -signal.SIGKILL
