"""The store and the graph at two sizes, one ten times the other: `python -m benchmarks.graph [EDGES] [--sqlite]`.

The estate is made of domains, each 20 layers of 5 tables with diamonds and a cycle, and of one hub that feeds a tenth
of all tables. One domain is recorded as a scan would record it, and the rest are copies of its rows.
"""

import argparse
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time

from tests.services import Neo4j, PostgreSQL

LAYERS, WIDTH, COLUMNS = 20, 5, 10
DOMAIN_EDGES = (LAYERS - 1) * WIDTH * COLUMNS * 2
ACCOUNT, REGION = "111111111111", "eu-west-1"


def record(name, *edges):
    from lineage import store
    from lineage.analysis.report import Edge, Endpoint, Kind, Quote, Report
    from lineage.analysis.sandbox import Analysis
    from lineage.models import Job

    quote = (Quote("s3://etl/jobs/load.py", 41, 41, 'F.coalesce("amount", F.lit(0)).alias("amount")'),)
    made = [
        Edge(
            Endpoint(source, column), Endpoint(target, column), Kind.CALCULATION if column else Kind.TABLE, 0.99, quote
        )
        for source, target, column in edges
    ]
    job, _ = Job.objects.get_or_create(account=ACCOUNT, region=REGION, name=name)
    return store.record(job, Analysis(Report(name, edges=tuple(made))))


def layer_edges(layer, slots, prefix="d"):
    columns = [None, *(f"c{n}" for n in range(COLUMNS))]
    return [
        (f"{prefix}.t{layer - 1}_{(slot + parent) % WIDTH}", f"{prefix}.t{layer}_{slot}", column)
        for slot in slots
        for parent in (0, 1)
        for column in columns
    ]


def copy_domain(copies):
    """Repeats every row, with ids shifted and names prefixed."""
    from django.core.management.color import no_style
    from django.db import connection, transaction

    from lineage import models

    kinds = [
        getattr(models, name)
        for name in ["Job", "Analysis", "Dataset", "Column", "Access", "Relationship", "Revision", "Claim"]
    ]
    strides = {model: model.objects.latest("pk").pk for model in kinds}
    connection.close()  # a PostgreSQL session keeps the plans of its foreign key checks, made for tiny tables
    with transaction.atomic(), connection.cursor() as cursor:
        for model in kinds:
            values = {}
            for field in model._meta.concrete_fields:
                value = column = f'"{field.column}"'
                if stride := strides.get(model if field.primary_key else field.related_model):
                    value = f"{column} + n * {stride}"
                elif model in (models.Job, models.Dataset) and field.name in ("name", "key"):
                    value = f"substr('n' || n || {column}, 1, 32)"
                values[column] = value
            cursor.execute(
                f"INSERT INTO {model._meta.db_table} ({', '.join(values)})"
                f" WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {copies})"
                f" SELECT {', '.join(values.values())} FROM copies CROSS JOIN {model._meta.db_table}"
            )
        for statement in connection.ops.sequence_reset_sql(no_style(), kinds):
            cursor.execute(statement)


def measure(edges):
    import django

    django.setup()
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection
    from django.utils import timezone

    from lineage import graph, store
    from lineage.models import Dataset, Relationship

    def timed(label, action, times=1):
        seconds = []
        for _ in range(times):
            started = time.perf_counter()
            action()
            seconds.append(time.perf_counter() - started)
        print(json.dumps([label, statistics.median(seconds)]), flush=True)
        print(f"{edges:,} edges, {label}: {statistics.median(seconds):.3f} s", file=sys.stderr)

    def analyse():  # as autovacuum would have done while an estate grew. Nothing does it for SQLite.
        if connection.vendor == "postgresql":
            connection.cursor().execute("VACUUM ANALYZE")

    call_command("migrate", verbosity=0)
    for layer in range(1, LAYERS):
        record(f"left{layer}", *layer_edges(layer, (0, 1)))
        record(f"right{layer}", *layer_edges(layer, (2, 3, 4)))
    record("cycle", ("d.t19_0", "d.t10_0", "c0"), ("d.t19_0", "d.t10_0", None))
    copy_domain(edges // DOMAIN_EDGES)
    analyse()
    tables = list(Dataset.objects.order_by("pk").values_list("name", flat=True))
    record("hub", *(("d.hub", f"out.{name.replace('.', '_')}", None) for name in tables[::10]))
    analyse()

    ids = list(Relationship.objects.order_by("-pk").values_list("pk", flat=True))
    tenth = edges // 10
    store.decide(ids[tenth:], "confirmed")
    analyse()
    timed("confirm a tenth of the edges at once", lambda: store.decide(ids[:tenth], "confirmed"))
    analyse()
    if settings.HEADWATER_NEO4J_URL:
        timed("build Neo4j", graph.rebuild)
        timed("rebuild Neo4j in place", graph.rebuild)
    first, last, hub = (store.find_dataset(name, None) for name in ("d.t0_0", "d.t19_0", "d.hub"))
    store.add_tag("PII", first, "c0", "steward")
    for root in Dataset.objects.filter(name__endswith=".t0_0"):
        store.add_tag("WIDE", root, "c1", "steward")
    names, verdicts, since = iter(range(99)), iter(["pending", "confirmed"] * 99), timezone.now()
    timed(
        "record a job of 110 edges", lambda: record(f"new{(n := next(names))}", *layer_edges(1, range(5), f"x{n}")), 9
    )
    timed("one verdict", lambda: store.decide(ids[-1:], next(verdicts)), 10)
    graph.drain()
    timed("difference since a moment", lambda: graph.difference(since), 9)
    job = Relationship.objects.filter(job__name="right19")
    timed("which of a job's edges touch a tag", lambda: graph.touching_tag(job).count(), 9)
    for url in dict.fromkeys([settings.HEADWATER_NEO4J_URL, ""]):
        settings.HEADWATER_NEO4J_URL, name = url, "Neo4j" if url else "embedded"
        timed(f"{name}: a column, 20 layers up", lambda: graph.traverse(last, "c0").to_json(), 15)
        timed(f"{name}: a table, 3 layers up", lambda: graph.traverse(last, depth=3).to_json(), 15)
        timed(
            f"{name}: 300 children of the hub",
            lambda: graph.traverse(hub, direction="downstream", limit=300).to_json(),
            15,
        )
        timed(f"{name}: a column's impact", lambda: graph.impact(first, "c0").to_json(), 15)
        timed(f"{name}: a table's tags", lambda: graph.tags_on([last.pk]), 9)
        timed(f"{name}: all that a tag in every domain reaches", lambda: sum(1 for _ in graph.tagged_items("WIDE")))


def run(edges, sqlite):
    with tempfile.TemporaryDirectory() as folder:
        servers = [] if sqlite else [PostgreSQL(folder), Neo4j(folder)]
        try:
            environment = {name: value for name, value in os.environ.items() if not name.startswith("HEADWATER_")}
            environment |= {"HEADWATER_HOME": folder, "DJANGO_SETTINGS_MODULE": "appliance.settings"}
            environment |= {server.variable: server.start().url for server in servers}
            command = [sys.executable, "-m", "benchmarks.graph", str(edges), "--measure"]
            lines = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
        finally:
            for server in servers:
                server.destroy()
    return dict(map(json.loads, lines.splitlines()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", nargs="?", type=int, default=1_000_000, help="column edges of the large estate")
    parser.add_argument("--sqlite", action="store_true", help="in place of PostgreSQL and Neo4j")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        return measure(options.edges)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    small, large = run(options.edges // 10, options.sqlite), run(options.edges, options.sqlite)
    print(f"{'median, ms':52}{options.edges // 10:>12,}{options.edges:>12,}{'ratio':>8}")
    for label, seconds in small.items():
        print(f"{label:52}{seconds * 1000:12,.0f}{large[label] * 1000:12,.0f}{large[label] / seconds:8.1f}")


if __name__ == "__main__":
    main()
