"""A small estate's first weeks, in which every table gets a row."""

import json
import time
import uuid
from datetime import UTC, datetime

from tests.connectors.glue.helpers import worded
from tests.services import wait_until

CLEAN = """\
args = getResolvedOptions(sys.argv, ["SOURCE"])
orders = spark.table(args["SOURCE"]).where("status = 'paid'")
buyer, amount = F.sha2("email", 256).alias("buyer"), (F.col("amount") * {rate}).alias("größe")
orders.select("id", buyer, amount{more}).write.saveAsTable("clean.orders")
"""
REPORT = """\
spend = spark.sql("SELECT buyer, sum(`größe`) AS spend FROM clean.orders GROUP BY buyer")
spend.write.parquet("s3://exports/spend/")
"""
UNCLEAR = """\
pairs = spark.table("raw.orders").rdd.map(lambda o: (o.email, o.amount))
pairs.reduceByKey(lambda a, b: a + b).toDF(["buyer", "spend"]).write.saveAsTable("mart.totals")
"""


class Story:
    def __init__(self, headwater, server, token, account, model, receiver, routes):
        self.headwater, self.server, self.token, self.account, self.model = headwater, server, token, account, model
        self.receiver = receiver
        self.has = lambda route: f"/api/v1/{route}" in routes

    def tell(self):
        self.first_scan()
        self.review()
        self.people()
        if self.has("runs/"):
            self.iceberg_table()
        self.changes()
        if self.has("runs/"):
            self.runs()
            model = self.post("assets/", kind="model", name="Churn", consumes=[{"dataset": "raw.ledger"}])
            self.post("pins/", model_id=model["id"], dataset="raw.ledger", version="1")
            self.post("receivers/", name="catalog", kind="job_events", url=self.receiver)
        self.work()
        self.leave_unfinished()

    def questions(self):
        """The queries with which each route that needs one is asked."""
        column = {"dataset": "raw.orders", "column": "amount"}
        around = {"dataset": "clean.orders", "direction": "both", "depth": 5}
        return {
            "graph/": [around, around | {"as_of": self.reviewed_at}, column | {"direction": "downstream", "depth": 5}],
            "impact/": [column],
            "drawing/": [{"dataset": self.dataset("clean.orders")}],
            "tagged/": [{"tag": "PII"}],
            "search/": [{"q": "orders"}],
            "history/": [{"since": self.reviewed_at, "until": datetime.now(UTC).isoformat()}],
            "relationships/": [{}, {"status": "retired"}],
            "files/": [{"job_id": self.job("clean")}],
        }

    def first_scan(self):
        account = self.account
        account.table("raw.orders", "id:bigint email amount:int status note")
        account.job("clean", CLEAN.format(rate=2, more=', "note"'), {"--SOURCE": "raw.orders", "--password": "unseen"})
        account.job("report", REPORT)
        account.job("unclear", UNCLEAR)
        account.job("broken", "def (")
        account.trigger("after_clean", "report", after=["clean"])
        account.run("clean")
        self.scan()

    def review(self):
        self.post("tags/", name="PII", dataset="raw.orders", column="email")
        policy = self.post("policies/", name="Plain copies", kinds=["direct"], min_confidence=0.9)
        self.post(f"policies/{policy['id']}/switch/", enabled=True)
        self.post("decisions/", filter={"job": "clean"}, verdict="confirmed", comment="Read with its owner.")
        mistake = self.post("decisions/", filter={"job": "report"}, verdict="rejected")
        self.post(f"decisions/{mistake['id']}/undo/")
        self.post("decisions/", filter={"job": "report"}, verdict="confirmed")
        hashed = self.edge("raw.orders.email -> clean.orders.buyer")
        self.post("tag-stops/", name="PII", relationship=hashed["id"], revision=hashed["revision"], reason="Hashed.")
        ends = {"source": {"dataset": "raw.legacy", "column": "a"}, "target": {"dataset": "mart.totals", "column": "b"}}
        manual = self.post("relationships/", job_id=self.job("unclear"), **ends, kind="rename", reason="In a ticket.")
        self.post("decisions/", relationships=[manual["id"]], verdict="rejected")
        self.post("merges/", alias=self.dataset("raw.legacy"), into=self.dataset("raw.orders"), reason="One table.")
        self.post("assets/", kind="dashboard", name="Spend", consumes=[{"dataset": "clean.orders", "column": "größe"}])
        self.reviewed_at = datetime.now(UTC).isoformat()

    def people(self):
        self.post("people/", name="viewer", role="viewer", accounts=[self.account.number], password="only for a test")
        self.post("tokens/", label="CI", days=30, role="viewer")

    def changes(self):
        """A revision, a retired edge and drift."""
        self.account.table("raw.orders", "id:bigint email amount:double status")
        self.account.script("clean", CLEAN.format(rate=3, more=""))
        self.scan()

    def runs(self):
        """One that has ended, and one that goes on."""
        glue = f"arn:aws:glue:{self.account.region}:{self.account.number}"
        origin = {"inputFields": [{"namespace": glue, "name": "table/raw/orders", "field": "id"}]}
        facets = {"columnLineage": {"fields": {"id": origin}}, "outputStatistics": {"rowCount": 3, "size": 90}}
        for kinds, application in ((["START", "COMPLETE"], "application-1"), (["START"], "application-2")):
            details = {"spark_applicationDetails": {"applicationId": application}}
            event = {
                "run": {"runId": str(uuid.uuid4()), "facets": details},
                "job": {"namespace": glue, "name": "clean"},
                "inputs": [{"namespace": glue, "name": "table/raw/orders"}],
                "outputs": [{"namespace": glue, "name": "table/clean/orders", "facets": facets}],
            }
            for kind in kinds:
                sent = event | {"eventType": kind, "eventTime": datetime.now(UTC).isoformat()}
                assert self.server.request("/api/v1/lineage", self.token, sent)[0] < 300

    def iceberg_table(self):
        now, home = int(time.time() * 1000), f"s3://{self.account.bucket}/ledger"
        summary = {"operation": "append", "added-records": "3", "spark.app.id": "application-1"}
        snapshot = {"snapshot-id": 2**62, "timestamp-ms": now, "manifest-list": f"{home}/1.avro", "summary": summary}
        metadata = {
            "format-version": 1,
            "location": home,
            "last-updated-ms": now,
            "last-column-id": 1,
            "schema": {"type": "struct", "fields": [{"id": 1, "name": "id", "required": False, "type": "long"}]},
            "partition-spec": [],
            "current-snapshot-id": 2**62,
            "snapshots": [snapshot],
        }
        file = self.account.put("ledger/metadata/1.metadata.json", json.dumps(metadata))
        self.account.table("raw.ledger", "id", home, Parameters={"table_type": "ICEBERG", "metadata_location": file})
        self.account.job("audit", 'spark.table("raw.ledger").write.saveAsTable("mart.audited")')
        change = {"iceberg_folders": [home]}
        assert self.server.request(f"/api/v1/sources/{self.source()}/", self.token, change, "PATCH")[0] == 200

    def work(self):
        def answer(request):
            source = "email" if '"buyer" of' in request.text else "amount"
            cites_lines = "verdict" in request.schema  # as 0.1.0 asks
            sources = [{"column": source, "line": request.line_of(source)} if cites_lines else source]
            return {"sources": sources, "step": "aggregation", "verdict": "shown"}

        self.model.answer = answer
        with self.headwater.background("worker"):
            assert self.soon(lambda: self.get("model/")["proposed"] and not self.get("model/")["waiting"])
            if self.has("runs/"):
                assert self.soon(lambda: {event["state"] for event in self.get("events/")["results"]} == {"done"})
                assert self.soon(lambda: self.get("receivers/")["results"][0]["delivered_at"])
                assert self.soon(lambda: self.get("propagations/")["results"])

    def leave_unfinished(self):
        self.post("decisions/", filter={"origin": "model"}, verdict="confirmed")
        self.post("scans/", source_id=self.source())
        if self.has("spline/pulls/"):
            scanner = {"name": "earlier", "apiUrl": self.receiver, "executionPlanIds": [str(uuid.uuid4())]}
            self.post("spline/pulls/", scannerConfigs=[scanner])

    def scan(self):
        scanned = self.headwater(*self.account.scan_arguments)
        assert "fault of its own" not in scanned.stderr, scanned.stderr

    def source(self):
        return self.get("sources/")["results"][0]["id"]

    def get(self, route):
        return self.server.api(f"/api/v1/{route}", self.token)

    def post(self, route, **body):
        return self.server.api(f"/api/v1/{route}", self.token, body)

    def dataset(self, name):
        return next(one["id"] for one in self.get("datasets/")["results"] if one["name"] == name)

    def job(self, name):
        return next(one["id"] for one in self.get("jobs/")["results"] if one["name"] == name)

    def edge(self, words):
        return next(edge for edge in self.get("relationships/")["results"] if worded(edge) == words)

    @staticmethod
    def soon(condition):
        return wait_until(condition, 180)
