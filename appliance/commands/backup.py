"""Write the database to one file, while Headwater runs."""

import argparse
import signal
from pathlib import Path

from appliance.errors import print_error
from appliance.store import open_store_without_migrating


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="an existing file is replaced only by a complete one")


def run(options: argparse.Namespace) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the draft is cleared away
    with open_store_without_migrating():
        from appliance import schema, tables
        from appliance.backup import archive

        with schema.lock():
            if not tables.all_names():
                schema.migrate()
            archive.write(options.file)
        if not tables.holding_data():
            print_error("The store holds no data.")
    print(f"Backed up to {options.file} ({options.file.stat().st_size:,} bytes).")
    return 0
