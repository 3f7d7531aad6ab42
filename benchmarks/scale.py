"""Headwater on a bank's estate, beside the latest release and an estate a tenth of the size.

Run `python -m benchmarks.scale`. Each estate has its own PostgreSQL, Neo4j and `headwater serve`, and is used over
HTTP. The exit status is 1 if a figure misses its limit. `benchmarks/bank/plan.py` describes the estate.
"""

import argparse
import signal
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, nullcontext

from benchmarks.bank import aims, plan, reads, work
from benchmarks.bank.site import Site
from benchmarks.bank.table import Table

PARTS = {
    "pages": reads.one_at_a_time,
    "stores": reads.stores,
    "crowd": reads.crowd,
    "streams": work.streams,
    "tasks": work.tasks,
}
COUNTS = {
    "jobs": "lineage_job",
    "datasets": "lineage_dataset",
    "column edges": "lineage_relationship WHERE category <> 'table'",
    "table edges": "lineage_relationship WHERE category = 'table'",
    "pending edges": "lineage_relationship WHERE status = 'pending'",
    "gaps": "lineage_gap",
    "children of the hub": "lineage_relationship r JOIN lineage_dataset d ON d.id = source_id"
    f" WHERE category = 'table' AND d.name = '{plan.HUB}'",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only",
        nargs="+",
        choices=["release", *PARTS, "tenfold"],
        default=["release", *PARTS],
        help="the parts to run. `tenfold` runs only if it is named: it builds an estate of 10,000,000 edges",
    )
    parser.add_argument("--domains", type=int, default=plan.DOMAINS, help="the size, in domains of 5,000 column edges")
    parser.add_argument("--keep", metavar="FOLDER", help="keep the estates there, or use those that are there")
    options, table, started = parser.parse_args(), Table(), time.monotonic()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    with ExitStack() as stack:
        folder = options.keep or stack.enter_context(tempfile.TemporaryDirectory())

        @contextmanager
        def ready(count, **kind):
            site = Site(folder, count, **kind)
            print(f"Preparing the estate {site.folder.name}, after {time.monotonic() - started:.0f} s", file=sys.stderr)
            with site.running(keep=bool(options.keep)), nullcontext() if site.bare else site.serving():
                if not site.bare:
                    work.settle(site)
                yield site

        large = stack.enter_context(ready(options.domains))
        if "release" in options.only:
            with ready(options.domains, release=True) as release:
                aims.beside_release(table, release, large)
        if "tenfold" in options.only:
            with ready(10 * options.domains, bare=True) as larger:
                aims.tenfold(table, large, larger)
        if parts := [name for name in PARTS if name in options.only]:
            sites = [stack.enter_context(ready(max(options.domains // 10, 2))), large]
            table.section("the estates")
            for label, rows in COUNTS.items():
                table.row(label, *(site.sql(f"SELECT count(*) FROM {rows}") for site in sites))
            for name in parts:
                print(f"\n{name}, after {time.monotonic() - started:.0f} s", file=sys.stderr)
                PARTS[name](table, sites)
            for site in sites if options.keep and "tasks" in parts else ():
                work.restore(site)
    print(f"\nIt took {(time.monotonic() - started) / 60:.0f} minutes. Misses: {len(table.misses)}.")
    print(*table.misses, sep="\n")
    return bool(table.misses)


if __name__ == "__main__":
    sys.exit(main())
