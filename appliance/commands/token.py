"""Print a new API token, and create its user if necessary."""

import argparse

from appliance.store import open_store


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the user that the token acts as")
    parser.add_argument("--role", required=True, type=str.lower, choices=["viewer", "steward", "admin", "ingest"])


def run(options: argparse.Namespace) -> int:
    with open_store():
        from review.people import credentials

        print(credentials.token_for(options.name, options.role))
    return 0
