"""Real PostgreSQL and Neo4j servers on loopback, for `make services` and the tests. Needs only the standard library.

A server lives in one folder, which holds its data, port and password. It can be stopped, killed and started again.
"""

import json
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

STATE = Path(__file__).resolve().parents[2] / ".services"
NEO4J_JARS = STATE / "neo4j-5.26.30"


class Unavailable(Exception):
    """The server cannot be started here. The message says what would mend that."""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(pause)
    return result


def last_lines(text):
    return " | ".join(text.strip().splitlines()[-4:])


class Server:
    variable = ""
    ready_line = ""
    stop_signal = signal.SIGTERM

    def __init__(self, folder):
        self.folder = Path(folder).absolute() / type(self).__name__.lower()
        self._child = None
        saved = self.folder / "server.json"
        self.state = json.loads(saved.read_text()) if saved.exists() else {"password": secrets.token_hex(12)}

    @property
    def running(self):
        """Whether the recorded process is alive, and is still the one that we started."""
        if self._child and self._child.poll() is not None:
            return False
        return "pid" in self.state and self._started_at(self.state["pid"]) == self.state["started_at"] != ""

    def start(self):
        """Starts the server if it is not running, and returns when it is ready."""
        self.launch()
        self.wait()
        return self

    def launch(self):
        if self.running:
            return
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._port_is_free():
            self.state["port"] = free_port()
        command, options = self._prepare()
        with open(self.folder / "log", "w") as log:
            self._child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, **options
            )
        self.state.update(pid=self._child.pid, started_at=self._started_at(self._child.pid))
        (self.folder / "server.json").write_text(json.dumps(self.state))

    def wait(self):
        log = self.folder / "log"
        if not wait_until(lambda: self.ready_line in log.read_text() or not self.running, 400) or not self.running:
            self.kill()
            raise Unavailable(f"{type(self).__name__} did not start: {last_lines(log.read_text())}")

    def stop(self):
        if self.running:
            os.kill(self.state["pid"], self.stop_signal)
            if not wait_until(lambda: not self.running, 40):
                self.kill()

    def kill(self):
        if self.running:
            pid = self.state["pid"]
            # Each of PostgreSQL's processes has a group of its own.
            processes = [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]
            for process in processes:
                with suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
            wait_until(lambda: not self.running and not any(map(self._started_at, processes)), 10)
            wait_until(self._port_is_free, 10)  # its other threads may outlast the first

    def destroy(self):
        self.stop()
        shutil.rmtree((self.folder / "data").resolve(), ignore_errors=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _port_is_free(self):
        with socket.socket() as probe, suppress(KeyError, OSError):
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(("127.0.0.1", self.state["port"]))
            return True
        return False

    @staticmethod
    def _started_at(pid):
        """When a live process started, which tells it from a later one with the same id."""
        with suppress(OSError):
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            return "" if fields[0] == "Z" else fields[19]
        return ""

    def _prepare(self):
        """Makes what the server needs, and gives its command line and the options for `Popen`."""
        raise NotImplementedError


class PostgreSQL(Server):
    variable = "HEADWATER_DATABASE_URL"
    ready_line = "ready to accept connections"
    stop_signal = signal.SIGINT  # does not wait for clients to leave
    disk = "/var/tmp"
    """Where the data goes if we are root."""

    @property
    def url(self):
        return self.url_of("headwater")

    def url_of(self, database):
        return f"postgresql://headwater:{self.state['password']}@127.0.0.1:{self.state['port']}/{database}"

    @staticmethod
    def programs():
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
        if initdb := found[-1] if found else shutil.which("initdb"):
            return Path(initdb).resolve().parent
        raise Unavailable("PostgreSQL is not installed: apt-get install postgresql")

    def _prepare(self):
        programs, data = self.programs(), self.folder / "data"
        options = {"cwd": "/", "env": {"LC_ALL": "C.UTF-8"}}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            options.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
        if not (data / "PG_VERSION").exists():
            self._create(programs, data, options)
        (data / "postmaster.pid").unlink(missing_ok=True)  # of a killed server, which may not be reaped yet
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "max_connections=200"]
        command = [programs / "postgres", "-D", data.resolve(), "-p", str(self.state["port"])]
        return [*command, *(f"-c{setting}" for setting in settings)], options

    def _create(self, programs, data, options):
        if "user" in options:  # that user may be unable to reach into the checkout
            data.unlink(missing_ok=True)
            data.symlink_to(tempfile.mkdtemp(prefix="headwater-postgresql-", dir=self.disk))
            os.chown(data, options["user"], options["group"])
        initdb = [
            programs / "initdb",
            "--no-sync",
            "--username=headwater",
            "--auth=scram-sha-256",
            "--pwfile=/dev/stdin",
        ]
        with tempfile.TemporaryFile("w+") as password:
            os.fchmod(password.fileno(), 0o644)  # it has no name, and initdb opens it again as the other user
            print(self.state["password"], file=password, flush=True)
            self._run([*initdb, data.resolve()], stdin=password, **options)
        single = [programs / "postgres", "--single", "-D", data.resolve(), "postgres"]
        self._run(single, input="CREATE DATABASE headwater", **options)

    @staticmethod
    def _run(command, **options):
        done = subprocess.run(command, capture_output=True, text=True, **options)
        if done.returncode:
            raise Unavailable(f"PostgreSQL's data folder could not be made: {last_lines(done.stderr)}")


class Neo4j(Server):
    variable = "HEADWATER_NEO4J_URL"
    ready_line = "Started."

    @property
    def url(self):
        return f"bolt://neo4j:{self.state['password']}@127.0.0.1:{self.state['port']}"

    @staticmethod
    def jars():
        """The server's jars, which are fetched from Maven Central once."""
        if not shutil.which("java") or not (NEO4J_JARS.exists() or shutil.which("mvn")):
            raise Unavailable("Neo4j needs Java 17 or 21, and Maven: apt-get install default-jre-headless maven")
        if not NEO4J_JARS.exists():
            STATE.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=STATE) as draft:
                goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
                command = ["mvn", "-B", "-q", "--strict-checksums", "-f", Path(__file__).with_name("pom.xml"), goal]
                command += ["-DincludeScope=runtime", f"-DoutputDirectory={draft}/jars"]
                done = subprocess.run(command, capture_output=True, text=True)
                if done.returncode:
                    raise Unavailable(f"Maven could not fetch Neo4j: {done.stdout.strip().splitlines()[:1]}")
                with suppress(OSError):  # another process was quicker
                    os.rename(f"{draft}/jars", NEO4J_JARS)
        return NEO4J_JARS

    def _prepare(self):
        java = ["java", "-cp", f"{self.jars()}/*"]
        settings = {
            "server.bolt.enabled": "true",
            "server.bolt.listen_address": f"127.0.0.1:{self.state['port']}",
            "server.bolt.advertised_address": f"127.0.0.1:{self.state['port']}",
            "server.http.enabled": "false",
            "server.https.enabled": "false",
            "dbms.usage_report.enabled": "false",
            "client.allow_telemetry": "false",
            "server.bolt.telemetry.enabled": "false",
            "dbms.security.auth_enabled": "true",
            "dbms.security.allow_csv_import_from_file_urls": "false",
            "server.memory.pagecache.size": "512m",
            "db.tx_log.preallocate": "false",
            "db.tx_log.rotation.retention_policy": "keep_none",
        }
        (self.folder / "conf").mkdir(exist_ok=True)
        (self.folder / "conf/neo4j.conf").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        if not (self.folder / "data/dbms/auth.ini").exists():
            admin = [*java, "org.neo4j.cli.AdminTool", "dbms", "set-initial-password", self.state["password"]]
            environment = {**os.environ, "NEO4J_HOME": str(self.folder), "NEO4J_CONF": str(self.folder / "conf")}
            done = subprocess.run(admin, capture_output=True, text=True, env=environment)
            if done.returncode:
                raise Unavailable(f"Neo4j's password could not be set: {last_lines(done.stderr)}")
        opens = [f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in ("java.nio", "java.io", "sun.nio.ch")]
        entry = ["org.neo4j.server.CommunityEntryPoint", f"--home-dir={self.folder}", "--console-mode"]
        return [*java, "-Xmx1g", *opens, *entry, f"--config-dir={self.folder}/conf"], {"cwd": self.folder}
