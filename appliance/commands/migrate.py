"""Bring the database's tables up to this version."""

import argparse

from appliance.store import open_store


def configure(parser: argparse.ArgumentParser) -> None:
    """It has no options."""


def run(options: argparse.Namespace) -> int:
    with open_store(upgrade=True):
        print("The database is up to date.")
    return 0
