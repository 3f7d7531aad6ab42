"""Pages and routes: one at a time, on either graph store, and with many users."""

import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from benchmarks.bank import plan

TURNS = 7
USERS, PAUSE_SECONDS, P95_MS = 20, 2, 200
NEWEST_FIRST = ("overview", "audit log", "API: audit", "API: decisions", "API: rulings")


def traversals(domain):
    top, bottom, graph = domain.table(0, 5), domain.table(plan.LAYERS, 4), "/api/v1/graph/?dataset="
    return {
        "API: a column, 3 layers up": f"{graph}{bottom}&column=amount&depth=3",
        "API: a column, 20 layers up": f"{graph}{bottom}&column=amount",
        "API: a table, 20 layers down": f"{graph}{top}&direction=downstream",
        "API: the hub's children": f"{graph}{plan.HUB}&direction=downstream&depth=1",
        "API: a column's impact, 20 layers": f"/api/v1/impact/?dataset={top}&column=amount",
        "API: a filter column's impact, cut off": f"/api/v1/impact/?dataset={top}&column=status",
        "API: the hub's impact, cut off": f"/api/v1/impact/?dataset={plan.HUB}",
    }


def pages(site):
    domain = site.domain
    table, child, name = domain.table(12, 4), domain.table(18, 3), domain.job(5, 4)
    job = site.sql("SELECT id FROM lineage_job WHERE name = %s", name)
    edge = site.sql("SELECT max(id) FROM lineage_relationship WHERE job_id = %s", job)
    dataset, hub = (site.sql("SELECT id FROM lineage_dataset WHERE name = %s", one) for one in (table, plan.HUB))
    return {
        "overview": "/",
        "queue": "/review/",
        "queue, of confirmed edges": "/review/?status=confirmed",
        "queue, by confidence": "/review/?max_confidence=0.9",
        "queue, by a wide tag": "/review/?tag=PII",
        "queue, where nothing matches": "/review/?origin=model",
        "a job's review page": f"/review/{job}/",
        "an edge's pane": f"/review/edges/{edge}/",
        "jobs": "/jobs/",
        "jobs, by part of a name": f"/jobs/?q={domain.name}",
        "a job": f"/jobs/{job}/",
        "datasets": "/datasets/",
        "datasets, by part of a name": f"/datasets/?q={domain.name}",
        "a dataset": f"/datasets/{dataset}/",
        "the hub's page": f"/datasets/{hub}/",
        "gaps": "/gaps/",
        "audit log": "/audit/",
        "audit log, by text": f"/audit/?q={domain.name}",
        "search for a table": f"/search/?q={table}",
        "search for a table's column": f"/search/?q={table}.amount",
        "search for a column of every table": "/search/?q=amount",
        "search that finds nothing": "/search/?q=nowhere",
        "graph, before a dataset is chosen": "/graph/",
        "impact": f"/impact/?dataset={table}&column=amount",
        "tags": "/tags/",
        "a wide tag's report": "/tags/report/?tag=PII",
        "history": "/history/",
        "history of a dataset": f"/history/?dataset={dataset}",
        "API: jobs": "/api/v1/jobs/",
        "API: a job": f"/api/v1/jobs/{job}/",
        "API: datasets": "/api/v1/datasets/",
        "API: a dataset": f"/api/v1/datasets/{dataset}/",
        "API: gaps": "/api/v1/gaps/?limit=100",
        "API: relationships": "/api/v1/relationships/",
        "API: pending relationships": "/api/v1/relationships/?status=pending",
        "API: a job's pending relationships": f"/api/v1/relationships/?status=pending&job={name}",
        "API: queue": "/api/v1/queue/?status=pending&limit=50",
        "API: decisions": "/api/v1/decisions/",
        "API: rulings": "/api/v1/rulings/",
        "API: audit": "/api/v1/audit/",
        "API: search": f"/api/v1/search/?q={domain.name}",
        "API: a job's history": f"/api/v1/history/?since=2020-01-01&job={domain.job(5, 3)}",
        "API: drawing, a column lit": f"/api/v1/drawing/?dataset={table}&column=amount",
        "API: drawing, beside the hub": f"/api/v1/drawing/?dataset={child}",
        "API: drawing of the hub": f"/api/v1/drawing/?dataset={plan.HUB}",
        **traversals(domain),
    }


def in_turns(*requests):
    """For each client and path, the median milliseconds and the bytes. They take turns, so noise hits all alike."""
    turns = [[client.timed(path) for client, path in requests] for _ in range(TURNS + 1)][1:]
    return [(1000 * statistics.median(one for one, _ in runs), runs[0][1]) for runs in zip(*turns, strict=True)]


def compare(table, label, small, large):
    """An answer that is larger on the large estate may take as much longer."""
    growth = large[1] / small[1]
    if growth > 1.25:
        table.row(f"{label} ({growth:.1f}x the bytes)", small[0], large[0], ratio=2 * growth)
    else:
        table.row(label, small[0], large[0], ratio=2)


def one_at_a_time(table, sites):
    paths = [pages(site) for site in sites]
    for user, title, labels in (
        ("admin", "an admin", paths[0]),
        ("scoped", "a steward of the newest account and the hub's", paths[0]),
        ("early", "a steward of the oldest account", NEWEST_FIRST),
    ):
        table.section(f"{title}, ms")
        clients = [site.client(user) for site in sites]
        for label in labels:
            compare(table, label, *in_turns(*zip(clients, (each[label] for each in paths), strict=True)))


def stores(table, sites):
    """The embedded store answers from the same PostgreSQL."""
    with ExitStack() as stack:
        embedded = [stack.enter_context(site.web_only(neo4j=False))[0] for site in sites]
        clients = {"Neo4j": [site.client() for site in sites], "embedded": embedded}
        table.section("Neo4j beside the embedded store, ms")
        for label in traversals(sites[0].domain):
            paths = [traversals(site.domain)[label] for site in sites]
            found = in_turns(*(request for pair in clients.values() for request in zip(pair, paths, strict=True)))
            compare(table, f"Neo4j: {label.removeprefix('API: ')}", *found[:2])
            compare(table, f"embedded: {label.removeprefix('API: ')}", *found[2:])
        table.section("80 edges in 20 layers of the large estate, ms", "4 paths", "1,048,576 paths")
        for store, (_, client) in clients.items():
            for label, route in (("traversal", "graph/?direction=downstream&"), ("impact", "impact/?")):
                paths = (f"/api/v1/{route}dataset=paths.t00&column={column}" for column in ("rails", "braid"))
                (few, _), (many, _) = in_turns(*((client, path) for path in paths))
                table.row(f"{store}: {label}", few, many, ratio=2)


def anything(chance, domains):
    """A traversal, an impact query, a search or a queue page, anywhere in the estate."""
    domain, column = chance.choice(domains), chance.choice([name for name in plan.COLUMNS if name != "status"])
    table = domain.table(chance.randint(1, plan.LAYERS), chance.randrange(plan.WIDTH))
    return chance.choice(
        [
            f"/api/v1/graph/?dataset={table}&column={column}",
            f"/api/v1/impact/?dataset={table}&column={column}",
            f"/search/?q={table}",
            "/review/",
        ]
    )


def crowd_times(sites, pause, seconds):
    """For each site, the milliseconds that its users' requests take. The sites take turns, three times."""
    clients = {site: [site.client() for _ in range(USERS)] for site in sites}

    def use(site, number, turn):
        chance, domains, times = random.Random(f"{number} {turn} {pause}"), plan.domains(site.count), []
        end = time.monotonic() + seconds
        while time.monotonic() + (wait := chance.uniform(0, 2 * pause)) < end:
            time.sleep(wait)
            times.append(1000 * clients[site][number].timed(anything(chance, domains))[0])
        return times

    times = {site: [] for site in sites}
    with ThreadPoolExecutor(USERS) as pool:
        for turn in range(3):
            for site in sites:
                for user in [pool.submit(use, site, number, turn) for number in range(USERS)]:
                    times[site] += user.result()
    return list(times.values())


def p95(times):
    return statistics.quantiles(times, n=20)[-1]


def crowd(table, sites):
    table.section(f"{USERS} users at once")
    for pause, seconds, label in ((0, 4, "with no pause"), (PAUSE_SECONDS, 12, f"{PAUSE_SECONDS} s between requests")):
        times = crowd_times(sites, pause, seconds)
        table.row(f"{label}: requests", *map(len, times))
        table.row(f"{label}: median, ms", *map(statistics.median, times), ratio=2)
        table.row(f"{label}: 95th percentile, ms", *map(p95, times), ratio=2, at_most=P95_MS)
