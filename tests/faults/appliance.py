"""`headwater serve` on gunicorn, with a PostgreSQL and a Neo4j of its own, and the ways to kill each part."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path

import psycopg
from neo4j import GraphDatabase

from tests.fixtures.command import Headwater, Server
from tests.services import Neo4j, PostgreSQL, free_port, wait_until

WORKER = ("cluster", "publisher", "event_reader")
PATIENCE = 240
"""Seconds after which something counts as stuck. It is no measure of speed: a busy machine must not fail a test."""


def eventually(condition, what, pause=0.1):
    result = wait_until(condition, PATIENCE, pause)
    assert result, f"Stuck: {what}."
    return result


def children(pid):
    with suppress(OSError):
        return [
            int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()
        ]
    return []


def family(pid):
    return [pid, *(one for child in children(pid) for one in family(child))]


def parts_of(command):
    """Its living children, by name."""
    found = {}
    for pid in children(command):
        with suppress(OSError):
            name, _, rest = Path(f"/proc/{pid}/stat").read_text().partition("(")[2].rpartition(") ")
            found |= {} if rest.startswith("Z") else {name: pid}
    return found


def kill(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


class Appliance:
    def __init__(self, folder):
        self.postgresql, self.neo4j = PostgreSQL(folder), Neo4j(folder)
        self.command, self.log = Headwater(folder), folder / "serve.log"
        self._port, self._process = free_port(), None
        self.server = Server(f"http://127.0.0.1:{self._port}", None)

    def start(self):
        self.postgresql.start()
        self.neo4j.launch()
        self.command.settings |= {server.variable: server.url for server in (self.postgresql, self.neo4j)}
        # Every process runs the code beside this file, wherever the project is installed from.
        self.command.settings["PYTHONPATH"] = str(Path(__file__).parents[2])
        self.command.settings["HEADWATER_LOG_LEVEL"] = "warning"
        self.token = self.command("token", "admin", "--role", "admin").stdout.strip()
        self.neo4j.wait()
        self.revive()

    def destroy(self):
        if self._process:
            self._process.kill()
            self._process.wait()
        for server in (self.neo4j, self.postgresql):
            server.kill()
            server.destroy()

    def revive(self):
        """Does what systemd would: starts a database, or the command, if it has ended. Returns when all are back."""
        self.postgresql.launch()
        self.neo4j.launch()
        self.postgresql.wait()
        self.rows("SELECT 1")
        if self._process is None or self._process.poll() is not None:
            with open(self.log, "a") as log:
                command = [sys.executable, "-m", "appliance", "serve", "--port", str(self._port)]
                self._process = subprocess.Popen(command, stdout=log, stderr=log, **self.command.options())
        self.neo4j.wait()
        eventually(lambda: {"web_server", *WORKER} <= self.parts().keys(), "a part is missing")
        eventually(lambda: self.ask("/healthz")[0] == 200, "the web server does not answer")

    def parts(self):
        return parts_of(self._process.pid)

    def victims(self, chance):
        """Each way to kill, by the part that it strikes."""

        def within(part):
            return lambda: kill(chance.choice(family(self.parts()[part])[1:] or [self.parts()[part]]))

        def whole(part):
            def strike():
                kill(pid := self.parts()[part])
                eventually(lambda: pid not in self.parts().values(), f"{part} outlives SIGKILL")

            return strike

        def command():
            parts = self.parts().values()
            self._process.kill()
            self._process.wait()
            eventually(lambda: not any(map(children, parts)), "a part outlives the command")

        def backend():
            """PostgreSQL then ends its other processes, and recovers as after a crash."""
            with self.database() as database:
                others = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() ORDER BY state"
                kill(pid := database.execute(others).fetchone()[0])
            eventually(lambda: pid not in children(self.postgresql.state["pid"]), "a backend outlives SIGKILL")

        return {
            "web server": {"gunicorn": whole("web_server"), "one web process": within("web_server"), "all": command},
            "worker": {"one worker process": within("cluster")} | {part: whole(part) for part in WORKER},
            "Neo4j": {"server": self.neo4j.kill},
            "PostgreSQL": {"server": self.postgresql.kill, "one backend": backend},
        }

    def ask(self, path, body=None, method=None):
        """The status and the text, or 0 where no whole answer came."""
        try:
            return self.server.request(path, self.token, body, method)
        except (OSError, HTTPException) as error:
            return 0, repr(error)

    def database(self, name="headwater"):
        return psycopg.connect(self.postgresql.url_of(name), autocommit=True, connect_timeout=10)

    def rows(self, query, *parameters):
        """Waits for the database, if it is away."""

        def answer():
            with suppress(psycopg.OperationalError), self.database() as database:
                return [database.execute(query, parameters).fetchall()]

        return eventually(answer, "PostgreSQL does not answer")[0]

    def wait_until_none(self, query):
        """For as long as it takes, provided that the rows keep changing."""
        rows = None
        while rows != []:
            [rows] = eventually(lambda last=rows: (now := self.rows(query)) != last and [now], query, pause=0.5)
            time.sleep(0.3 if rows else 0)

    def cypher(self, query, **parameters):
        address, auth = f"bolt://127.0.0.1:{self.neo4j.state['port']}", ("neo4j", self.neo4j.state["password"])
        with GraphDatabase.driver(address, auth=auth, telemetry_disabled=True) as driver, driver.session() as session:
            return session.run(query, parameters).values()
