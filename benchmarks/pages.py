"""The steward's pages and routes at two sizes, one ten times the other: `python -m benchmarks.pages [EDGES]`.

The estate is that of `benchmarks.graph`, on PostgreSQL, with every edge pending. Requests go through Django's test
client, so the times hold the queries and the rendering, and no network.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time

from benchmarks.graph import DOMAIN_EDGES, LAYERS, copy_domain, layer_edges, record
from tests.services import PostgreSQL

REPEATS = 7


def measure(edges):
    import django

    django.setup()
    from django.core.management import call_command
    from django.db import connection
    from django.test import Client

    from lineage.models import Job
    from review.models import User
    from review.workbench import deciding

    def timed(label, action, times=REPEATS):
        seconds = []
        for _ in range(times):
            started = time.perf_counter()
            response = action()
            seconds.append(time.perf_counter() - started)
            assert response is None or response.status_code < 300, label
        print(json.dumps([label, min(seconds)]), flush=True)

    def decide(**body):
        return client.post("/api/v1/decisions/", {"verdict": "confirmed", **body}, "application/json")

    call_command("migrate", verbosity=0)
    for layer in range(1, LAYERS):
        record(f"left{layer}", *layer_edges(layer, (0, 1)))
        record(f"right{layer}", *layer_edges(layer, (2, 3, 4)))
    copy_domain(edges // DOMAIN_EDGES)
    connection.cursor().execute("VACUUM ANALYZE")
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.create(username="steward", role="steward"))
    job = Job.objects.get(name="right9")
    edge = job.relationships.earliest("pk")
    for label, url in {
        "the queue": "/review/",
        "a job's review page": f"/review/{job.pk}/",
        "an edge's pane": f"/review/edges/{edge.pk}/",
        "the job list": "/jobs/",
        "a dataset's page": f"/datasets/{edge.target_id}/",
        "the overview, which counts everything": "/",
        "API: 200 pending edges": "/api/v1/relationships/?status=pending",
        "API: a job's pending edges": "/api/v1/relationships/?status=pending&job=right9",
        "API: 200 jobs": "/api/v1/jobs/",
    }.items():
        timed(label, lambda url=url: client.get(url))
    timed("decide one edge", lambda: decide(relationships=[edge.pk]))
    jobs = list(Job.objects.order_by("pk").values_list("pk", flat=True))
    deciding.AT_ONCE = 0  # so that both sizes take the same way
    timed("decide a tenth of the edges: the request", lambda: decide(filter={"job_id": jobs[: len(jobs) // 10]}), 1)
    timed("decide a tenth of the edges: the worker", deciding.apply_instalments, 1)


def run(edges):
    with tempfile.TemporaryDirectory() as folder:
        server = PostgreSQL(folder)
        try:
            environment = {name: value for name, value in os.environ.items() if not name.startswith("HEADWATER_")}
            environment |= {"HEADWATER_HOME": folder, "DJANGO_SETTINGS_MODULE": "appliance.settings"}
            environment[server.variable] = server.start().url
            command = [sys.executable, "-m", "benchmarks.pages", str(edges), "--measure"]
            lines = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
        finally:
            server.destroy()
    return dict(map(json.loads, lines.splitlines()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", nargs="?", type=int, default=1_000_000, help="column edges of the large estate")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        return measure(options.edges)
    small, large = run(options.edges // 10), run(options.edges)
    print(f"{f'best of {REPEATS}, ms':52}{options.edges // 10:>12,}{options.edges:>12,}{'ratio':>8}")
    for label, seconds in small.items():
        print(f"{label:52}{seconds * 1000:12,.0f}{large[label] * 1000:12,.0f}{large[label] / seconds:8.1f}")


if __name__ == "__main__":
    main()
