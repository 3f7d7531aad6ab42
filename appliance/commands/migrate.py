"""Bring the database's tables up to this version."""

import argparse
from datetime import UTC, datetime
from pathlib import Path

from appliance.errors import Refusal
from appliance.store import open_store, open_store_without_migrating


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--backup", type=Path, metavar="FOLDER", help="write a backup to this folder before migrating")


def run(options: argparse.Namespace) -> int:
    if options.backup:
        with open_store_without_migrating():
            _back_up_if_older(options.backup)
    with open_store(upgrade=True):
        from review.audit import triggers

        triggers.install()
        print("The database is up to date.")
    return 0


def _back_up_if_older(folder: Path) -> None:
    from appliance import schema
    from appliance.backup import archive

    with schema.lock():
        if schema.applied() and schema.pending() and not schema.unknown(schema.applied()):
            try:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            except OSError as error:
                raise Refusal(f"{folder} cannot be made a folder: {error.strerror}.") from None
            archive.write(file := folder / f"before-upgrade-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.backup")
            print(f"Backed up to {file}", flush=True)
