"""Clients that keep an appliance busy. Each writes down what it sent, and whether that was acknowledged."""

import json
import threading
import time
from dataclasses import dataclass, field
from itertools import count
from random import Random

from benchmarks.scan import add_copy, originals
from tests.faults.appliance import eventually
from tests.faults.runs import Reported

SMALL, LARGE = (3, 200), (12, 850)
"""Tables and columns of the two jobs whose edges are decided. The large one has enough edges for instalments."""


@dataclass
class Sent:
    """One request for a decision. Its comment names it."""

    comment: str
    edges: list[int]
    verdict: str
    status: int = 0

    @property
    def acknowledged(self):
        return self.status in (201, 202)


@dataclass
class Ledger:
    decisions: list[Sent] = field(default_factory=list)
    scans: list[int] = field(default_factory=list)
    patterns: list[str] = field(default_factory=list)
    """Of the names of the jobs that were scanned."""
    runs: list[Reported] = field(default_factory=list)
    receipts: list[int] = field(default_factory=list)
    """The ids of the events that were acknowledged."""
    odd_answers: list[str] = field(default_factory=list)


class Traffic:
    def __init__(self, appliance, account, seed):
        self.appliance, self.account, self.ledger = appliance, account, Ledger()
        self.in_flight = set()
        self.wants_large = threading.Event()
        self._seed, self._numbers, self._ended = seed, count(), threading.Event()
        self._threads = [threading.Thread(target=self._run, args=[client], daemon=True) for client in self._clients()]

    def _clients(self):
        return self._scan_more, self._decide_some, self._decide_large, self._report_runs

    def prepare(self):
        """Adds the account, and scans the jobs whose edges will be decided."""
        for name, (tables, columns) in {"small": SMALL, "large": LARGE, "probe": (1, 500)}.items():
            self.account.table(f"wide.{name}", " ".join(f"c{at}" for at in range(columns)))
            copying = f"spark.table('wide.{name}').write.saveAsTable(f'wide.{name}_{{at}}')"
            self.account.job(name, f"for at in range({tables}): {copying}")
        role = {"region": self.account.region, "role_arn": self.account.role, "external_id": self.account.external_id}
        self._source = self.appliance.server.api("/api/v1/sources/", self.appliance.token, role)["id"]
        self._scan(["small", "large", "probe"])
        edges = "SELECT r.id FROM lineage_relationship r JOIN lineage_job j ON j.id = job_id WHERE name = %s ORDER BY 1"
        self._edges = {name: [pk for (pk,) in self.appliance.rows(edges, name)] for name in self.ledger.patterns}
        self._originals = enumerate(originals())

    def start(self):
        for thread in self._threads:
            thread.start()

    def stop(self):
        """Each client finishes what it has begun."""
        self._ended.set()
        for thread in self._threads:
            thread.join()

    def busy_with(self):
        unread = self.appliance.rows("SELECT 1 FROM lineage_event WHERE state = 'waiting' LIMIT 1")
        return self.in_flight | ({"events"} if unread else set())

    def probe(self):
        """Confirms an edge that is still pending, and gives its id once that is acknowledged."""

        def confirmed():
            return self.decide([edge := self._edges["probe"].pop()], "confirmed").acknowledged and edge

        return eventually(confirmed, "no decision is accepted")

    def decide(self, edges, verdict):
        self.ledger.decisions.append(sent := Sent(f"request {next(self._numbers)}", edges, verdict))
        body = {"relationships": edges, "verdict": verdict, "comment": sent.comment}
        sent.status, _ = self._ask("/api/v1/decisions/", body, 201, 202)
        return sent

    def _run(self, client):
        chance = Random(f"{self._seed} {client.__name__}")
        try:
            while not self._ended.is_set():
                client(chance)
        except Exception as error:
            self.ledger.odd_answers.append(f"{client.__name__} ended with {error!r}")
            raise

    def _ask(self, path, body, *expected, method=None):
        """Besides what is expected, there may be no answer, or one that says that the database is away."""
        status, text = self.appliance.ask(path, body, method)
        if status not in (0, *expected) and not (status == 503 and "database cannot be reached" in text):
            self.ledger.odd_answers.append(f"{path}: {status} {text[:200]}")
        return status, text

    def _until(self, path, body, *expected, method=None):
        def answered():
            status, text = self._ask(path, body, *expected, method=method)
            return [json.loads(text or "null")] if status in expected else time.sleep(0.3)

        return eventually(answered, f"{path} gives no answer")[0]

    def _decide_some(self, chance):
        edges = chance.sample(self._edges["small"], chance.choice([1, 1, 20, 20, 300]))
        self.in_flight.add("decision")
        self.decide(edges, chance.choice(["confirmed", "rejected", "pending"]))
        self.in_flight.discard("decision")
        time.sleep(chance.uniform(0, 0.5))

    def _decide_large(self, chance):
        if self.wants_large.wait(0.1):
            self.wants_large.clear()
            self.in_flight.add("large decision")
            [(status,)] = self.appliance.rows(
                "SELECT status FROM lineage_relationship WHERE id = %s", self._edges["large"][0]
            )
            self.decide(self._edges["large"], "rejected" if status == "confirmed" else "confirmed")
            self.appliance.wait_until_none("SELECT 1 FROM review_decisionpart")
            self.in_flight.discard("large decision")

    def _report_runs(self, chance):
        """Each message is sent again until it is acknowledged, as a producer's client would."""
        way = chance.choice(["one by one", "batch", "spline"])
        self.ledger.runs += (runs := [Reported(next(self._numbers)) for _ in range(3 if way == "batch" else 1)])
        self.in_flight.add("events")
        if way == "spline":
            plan, event = runs[0].spline()
            self._until("/producer/execution-plans", plan, 201)
            self._until("/producer/execution-events", [event], 201)
        elif way == "batch":
            for events in zip(*map(Reported.openlineage, runs), strict=True):
                self._until("/api/v1/lineage/batch", events, 204)
        else:
            for event in runs[0].openlineage():
                self.ledger.receipts.append(self._until("/api/v1/lineage", event, 200)["id"])
        self.in_flight.discard("events")
        self.appliance.wait_until_none("SELECT id FROM lineage_event WHERE state = 'waiting' OFFSET 30")
        time.sleep(chance.uniform(0, 0.5))

    def _scan_more(self, chance):
        """Each scan has jobs of its own, so that no later one can mend what it got wrong."""
        patterns = []
        for _ in range(9):
            number, (jobs, tables, s3) = next(self._originals)
            add_copy(self.account, number, jobs, tables, s3)
            patterns.append(f"*_{number}")
        self._scan(patterns)

    def _scan(self, patterns):
        self._until(f"/api/v1/sources/{self._source}/", {"include": patterns, "views": False}, 200, method="PATCH")
        self.ledger.patterns += patterns
        self.in_flight.add("scan")
        # The refusal says that it is being scanned: a request that got no answer had been taken.
        if scan := self._until("/api/v1/scans/", {"source_id": self._source}, 202, 400).get("id"):
            self.ledger.scans.append(scan)
        self.appliance.wait_until_none("SELECT state, analysed, failed FROM lineage_scan WHERE ended_at IS NULL")
        self.in_flight.discard("scan")
