"""Headwater on a bank's estate, beside one a tenth of the size: `python -m benchmarks.scale`.

Each estate has its own PostgreSQL, Neo4j and `headwater serve`, and is used over HTTP. The exit status is 1 if a figure
misses its limit. `benchmarks/bank/plan.py` describes the estate.
"""

import argparse
import signal
import sys
import tempfile
import time
from contextlib import ExitStack

from benchmarks.bank import plan, reads, work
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
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts to run")
    parser.add_argument("--keep", metavar="FOLDER", help="keep the estates there, or use those that are there")
    options, table, started = parser.parse_args(), Table(), time.monotonic()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    with ExitStack() as stack:
        folder = options.keep or stack.enter_context(tempfile.TemporaryDirectory())
        sites = [Site(folder, count) for count in (plan.DOMAINS // 10, plan.DOMAINS)]
        for site in sites:
            print(f"Preparing the estate of {site.count} domains.", file=sys.stderr)
            stack.enter_context(site.running(keep=bool(options.keep)))
            stack.enter_context(site.serving())
            work.settle(site)
        table.section("the estates")
        for label, rows in COUNTS.items():
            table.row(label, *(site.sql(f"SELECT count(*) FROM {rows}") for site in sites))
        for name in (name for name in PARTS if name in options.only):
            print(f"\n{name}, after {time.monotonic() - started:.0f} s", file=sys.stderr)
            PARTS[name](table, sites)
        for site in sites if options.keep and "tasks" in options.only else ():
            work.restore(site)
    print(f"\nIt took {(time.monotonic() - started) / 60:.0f} minutes. Misses: {len(table.misses)}.")
    print(*table.misses, sep="\n")
    return bool(table.misses)


if __name__ == "__main__":
    sys.exit(main())
