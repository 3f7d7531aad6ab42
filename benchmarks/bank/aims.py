"""The aims for the graph's speed: against the latest release, against the embedded store, and at ten times the size."""

import statistics
from contextlib import ExitStack

from benchmarks.bank import reads

DEEP = ("API: a column, 20 layers up", "API: a table, 20 layers down", "API: a column's impact, 20 layers")
WARMING = 30
"""Rounds of requests before any is timed. Java compiles what Neo4j runs only after it has run for a while."""


def _warm(clients, paths):
    for _ in range(WARMING):
        for client in clients:
            for path in paths:
                client.get(path)


def _row(table, label, clients, paths, ratio):
    (first, _), (second, _) = reads.in_turns(*zip(clients, paths, strict=True))
    table.row(label.removeprefix("API: "), first, second, ratio=ratio)


def beside_release(table, release, site):
    sites = release, site
    clients, paths = [one.client() for one in sites], [reads.pages(one) for one in sites]
    deep = [paths[1][label] for label in DEEP]
    reads.crowd_times(sites, 0, 10)  # Java needs about a thousand of these requests before its speed is steady
    _warm(clients, deep)
    table.section("beside the release, ms", "release", "now")
    for label in (*DEEP, "a dataset"):
        _row(table, label, clients, [each[label] for each in paths], 1 / 3)

    table.section(f"{reads.USERS} users beside the release", "release", "now")
    # Each user always waits for one answer, so the rate is their number over the mean time.
    before, now = (1000 * reads.USERS / statistics.mean(times) for times in reads.crowd_times(sites, 0, 8))
    table.row("with no pause: requests a second", before, now, at_least=round(3 * before, 1))
    paused = reads.crowd_times(sites, reads.PAUSE_SECONDS, 12)
    table.row(f"{reads.PAUSE_SECONDS} s between requests: 95th percentile, ms", *map(reads.p95, paused), ratio=1 / 2)

    table.section("Neo4j beside the embedded store, ms", "embedded", "Neo4j")
    with site.web_only(neo4j=False) as (embedded, _), site.web_only(neo4j=True) as (neo4j, _):
        for label, path in zip(DEEP, deep, strict=True):
            _row(table, label, (embedded, neo4j), (path, path), 1)


def tenfold(table, site, larger):
    """The hub has ten times the children there, but its answers are cut off at the same size."""
    paths = [reads.traversals(one.domain) for one in (site, larger)]
    for store in ("Neo4j", "embedded"):
        table.section(f"{store} at ten times the size, ms", f"{site.count} domains", f"{larger.count} domains")
        with ExitStack() as stack:
            clients = [stack.enter_context(one.web_only(neo4j=store == "Neo4j"))[0] for one in (site, larger)]
            _warm(clients, [paths[0][label] for label in DEEP])
            for label in paths[0]:
                found = reads.in_turns(*zip(clients, (each[label] for each in paths), strict=True))
                reads.compare(table, label.removeprefix("API: "), *found)
