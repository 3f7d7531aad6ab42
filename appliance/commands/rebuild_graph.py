"""Rebuild the graph in Neo4j from the database."""

import argparse

from appliance.errors import Refusal
from appliance.store import open_store


def configure(parser: argparse.ArgumentParser) -> None:
    """It has no options."""


def run(options: argparse.Namespace) -> int:
    with open_store():
        from django.conf import settings

        from lineage import graph

        if not settings.HEADWATER_NEO4J_URL:
            print("The embedded graph is read straight from the database, so there is nothing to rebuild.")
            return 0
        try:
            count = graph.rebuild(lambda done, total: print(f"{done} of {total}", flush=True))
        except graph.GraphUnavailable as error:
            raise Refusal(str(error)) from None
    print(f"The graph is rebuilt. Published edges: {count}.")
    return 0
