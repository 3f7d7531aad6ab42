"""`python -m tests.services start|stop|destroy FOLDER`. Starting writes the servers' settings to FOLDER/env."""

import argparse
import sys
from pathlib import Path

from tests.services import Neo4j, PostgreSQL, Unavailable

parser = argparse.ArgumentParser(prog="python -m tests.services", description=__doc__)
parser.add_argument("action", choices=["start", "stop", "destroy"])
parser.add_argument("folder", type=Path)
options = parser.parse_args()
servers = [PostgreSQL(options.folder), Neo4j(options.folder)]
settings = options.folder / "env"

if options.action == "start":
    try:
        for server in servers:
            server.start()
    except Unavailable as cause:
        sys.exit(str(cause))
    settings.touch(mode=0o600)
    settings.write_text("".join(f"{server.variable}={server.url}\n" for server in servers))
    print(f"PostgreSQL and Neo4j are running on loopback. Their settings are in {settings}.")
else:
    for server in servers:
        getattr(server, options.action)()
    settings.unlink(missing_ok=True)
