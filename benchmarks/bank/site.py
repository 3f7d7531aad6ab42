"""One estate on servers of its own: PostgreSQL, Neo4j, and `headwater serve` with gunicorn and the worker."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg
import requests

from benchmarks.bank import plan
from tests.fixtures.command import Headwater
from tests.fixtures.release import RELEASE, code_of
from tests.services import Neo4j, PostgreSQL, free_port, wait_until

MEMORY = {"shared_buffers": "1GB", "work_mem": "16MB", "maintenance_work_mem": "256MB", "max_wal_size": "4GB"}
"""PostgreSQL's, as on the appliance. The longer log spares checkpoints while the estate is built."""


class Client:
    """Someone who is signed in, over HTTP."""

    def __init__(self, url, token):
        self.url, self.session = url, requests.Session()
        self.session.trust_env = False
        # The server may close an idle connection just as a request goes out. A browser then sends it again too.
        self.session.mount("http://", requests.adapters.HTTPAdapter(max_retries=1))
        self.session.headers["Authorization"] = f"Bearer {token}"
        form = self.session.get(url)
        fields = {"password": token, "csrfmiddlewaretoken": self.session.cookies["csrftoken"]}
        self.session.post(form.url, fields, allow_redirects=False).raise_for_status()

    def get(self, path, **options):
        return self._checked(self.session.get(self.url + path, allow_redirects=False, timeout=600, **options))

    def post(self, path, **body):
        return self._checked(self.session.post(self.url + path, json=body, timeout=600)).json()

    def timed(self, path):
        """The seconds that a GET takes, and the bytes of its answer."""
        started = time.perf_counter()
        size = len(self.get(path).content)
        return time.perf_counter() - started, size

    @staticmethod
    def _checked(response):
        if response.status_code >= 300:
            raise RuntimeError(f"{response.url} answered {response.status_code}: {response.text[:300]}")
        return response


class Site:
    def __init__(self, folder, count, *, release=False, bare=False):
        """With `release`, the latest release builds and serves it. `estate.py` says what a `bare` one lacks."""
        self.folder = Path(folder).resolve() / f"{count}{'-release' * release}{'-bare' * bare}"
        self.count, self.bare = count, bare
        self.folder.mkdir(parents=True, exist_ok=True)
        self.domain = plan.domains(count)[-1]
        self.postgresql, self.neo4j = PostgreSQL(self.folder), Neo4j(self.folder)
        self.headwater, self.code = Headwater(self.folder), None
        if release:
            self.code = self.folder / "code"
            shutil.rmtree(self.code, ignore_errors=True)
            self.headwater.settings |= code_of(RELEASE, self.code)

    @contextmanager
    def running(self, keep):
        """A folder that was kept has its estate already."""
        with ExitStack() as stack:
            for server in (self.postgresql, self.neo4j):
                if not server.running:
                    stack.callback(server.stop if keep else server.destroy)
                self.headwater.settings[server.variable] = server.start().url
            if self.sql("SHOW shared_buffers") != MEMORY["shared_buffers"]:
                for name, value in MEMORY.items():
                    self.sql(f"ALTER SYSTEM SET {name} = '{value}'")
                self.postgresql.stop()
                self.postgresql.start()
            if not (built := self.folder / "built").exists():
                self._python("benchmarks.bank.estate", self.count, *["bare"] * self.bare).check_returncode()
                built.touch()
            self.headwater("migrate")
            roles = {"admin": "admin", "scoped": "steward", "early": "steward"}
            self.tokens = {name: self.headwater("token", name, "--role", roles[name]).stdout.strip() for name in roles}
            yield self

    @contextmanager
    def serving(self):
        with self.headwater.serving() as server:
            self.url = server.url
            yield

    @contextmanager
    def web_only(self, *, neo4j):
        """Another gunicorn, of one process and with no worker. Gives a client, and the id of that process."""
        settings = {} if neo4j else {self.neo4j.variable: ""}
        url = f"http://{(address := f'127.0.0.1:{free_port()}')}"
        options = ["--bind", address, "--threads", 8, "--timeout", 300, "--log-level", "error", "--no-control-socket"]
        process = self._python(
            "gunicorn", *options, "appliance.wsgi", start=subprocess.Popen, HEADWATER_LOG_LEVEL="error", **settings
        )
        try:
            wait_until(lambda: _answers(url), 120)
            client = Client(url, self.tokens["admin"])
            yield client, int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())
        finally:
            process.terminate()
            process.wait()

    def client(self, name="admin"):
        return Client(self.url, self.tokens[name])

    def sql(self, statement, *values):
        with psycopg.connect(self.postgresql.url, autocommit=True) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.description and cursor.fetchone()[0]

    def _python(self, module, *arguments, start=subprocess.run, **settings):
        environment = os.environ | self.headwater.settings | {"DJANGO_SETTINGS_MODULE": "appliance.settings"}
        return start([sys.executable, "-m", module, *map(str, arguments)], env=environment | settings, cwd=self.code)


def _answers(url):
    try:
        with requests.Session() as session:
            session.trust_env = False
            return session.get(f"{url}/healthz", timeout=120).ok
    except requests.ConnectionError:
        return False
