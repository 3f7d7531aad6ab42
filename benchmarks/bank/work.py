"""What is large by nature: whole answers as CSV, and the worker's tasks with the pages in use meanwhile."""

import operator
import re
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.bank import plan, reads

LINEAR = 12
POLL_SECONDS = 0.25
PATIENCE_SECONDS = 3600


def streams(table, sites):
    table.section("a whole answer as CSV")
    for label, path in {
        "the hub's impact": f"/api/v1/impact/?dataset={plan.HUB}",
        "the hub's lineage": f"/api/v1/graph/?dataset={plan.HUB}&direction=downstream",
    }.items():
        if not sites[-1].client().get(path).json()["truncated"]:
            raise RuntimeError(f"The JSON of {label} does not say that it is cut off.")
        rows, seconds, before, peak = zip(*(_download(site, path) for site in sites), strict=True)
        table.row(f"{label}: rows", *rows)
        table.row(f"{label}: seconds", *seconds, ratio=LINEAR)
        table.row(f"{label}: the server's peak memory, MB", *peak, ratio=1.25)
        table.row(f"{label}: of that, added by the request", *map(operator.sub, peak, before), at_most=64)


def _download(site, path):
    with site.web_only(neo4j=True) as (client, process):
        client.get(f"/api/v1/impact/?dataset={site.domain.table(19, 0)}&format=csv")  # so that the code is loaded

        def peak():
            return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) // 1024

        before, started = peak(), time.perf_counter()
        chunks = client.get(f"{path}&format=csv", stream=True).iter_content(2**16)
        return sum(chunk.count(b"\n") for chunk in chunks) - 1, time.perf_counter() - started, before, peak()


def until_done(progress):
    """Polls until `progress` gives None. Returns the number of different values that it gave before."""
    seen, end = set(), time.monotonic() + PATIENCE_SECONDS
    while (value := progress()) is not None:
        if time.monotonic() > end:
            raise RuntimeError(f"The worker has stuck at {value}.")
        seen.add(value)
        time.sleep(POLL_SECONDS)
    return len(seen)


def copying(client):
    store = client.get("/api/v1/graph-store/").json()
    return (store["copied"], store["backlog"]) if store["rebuilding"] or store["backlog"] else None


def propagating(client):
    tags = client.get("/api/v1/propagations/").json()["results"]
    return next((tag["reached"] or 0 for tag in tags if tag["state"] != "done"), None)


def settle(site):
    """Returns when the worker has nothing left to do."""
    client = site.client()
    until_done(lambda: copying(client))
    until_done(lambda: propagating(client))
    until_done(lambda: site.sql("SELECT count(*) FROM lineage_gap WHERE weight IS NULL") or None)


def confirm(site, client):
    """From the request until Neo4j has every edge."""
    made = site.decision = client.post("/api/v1/decisions/", filter={}, verdict="confirmed")
    steps = until_done(lambda: client.get(f"/api/v1/decisions/{made['id']}/").json()["waiting"] or None)
    until_done(lambda: copying(client))
    return client.get(f"/api/v1/decisions/{made['id']}/").json()["decided"], steps


def propagate(site, client):
    """One more column gets a tag that is in every domain."""
    site.tag = client.post("/api/v1/tags/", name="PII", dataset=plan.HUB, column="rate")
    steps = until_done(lambda: propagating(client))
    return max(tag["columns"] for tag in client.get("/api/v1/propagations/").json()["results"]), steps


def rebuild(site, client):
    total = client.post("/api/v1/graph-store/rebuild/")["to_copy"]
    return total, until_done(lambda: copying(client))


def restore(site):
    """Takes back the tag and the decision, for an estate that is kept."""
    client = site.client()
    client.session.delete(f"{client.url}/api/v1/tags/{site.tag['id']}/").raise_for_status()
    undoing = client.post(f"/api/v1/decisions/{site.decision['id']}/undo/")
    until_done(lambda: client.get(f"/api/v1/decisions/{undoing['id']}/").json()["waiting"] or None)
    settle(site)


def tasks(table, sites):
    for title, unit, task in (
        ("propagating a tag", "columns", propagate),
        ("rebuilding the graph", "edges", rebuild),
        ("confirming all that waits", "edges", confirm),
    ):
        table.section(title)
        size, seconds, steps, idle, busy = zip(*(_watch(site, task) for site in sites), strict=True)
        table.row(unit, *size)
        table.row("seconds", *seconds, ratio=LINEAR)
        table.row("steps of progress that the API showed", *steps, at_least=5)
        table.row("a page before, median ms", *map(statistics.median, idle))
        table.row("a page meanwhile, median ms", *map(statistics.median, busy), at_most=reads.P95_MS)
        table.row("a page meanwhile, slowest ms", *map(max, busy), at_most=1000)


def _watch(site, task):
    settle(site)
    client, reader, done = site.client(), site.client(), threading.Event()
    paths = ["/review/?status=confirmed", reads.traversals(site.domain)["API: a column, 3 layers up"], "/jobs/"]

    def browse():
        times = []
        while not times or not done.wait(0.5):
            times += (1000 * reader.timed(path)[0] for path in paths)
        return times

    idle = [1000 * reader.timed(path)[0] for path in paths * 5]
    with ThreadPoolExecutor(1) as pool:
        busy, started = pool.submit(browse), time.perf_counter()
        try:
            size, steps = task(site, client)
        finally:
            done.set()
        return size, time.perf_counter() - started, steps, idle, busy.result()
