"""Stands in for systemd, which is not PID 1 here: runs the units' own command lines, as their users, in their order.

It applies none of their sandboxes or limits.
"""

import os
import pwd
import re
import shlex
import signal
import socket
import subprocess
import threading
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

FOLDER = Path("/usr/lib/systemd/system")
JOURNAL = Path("/run/kept/journal")
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"


class Failed(Exception):
    pass


class Unit:
    def __init__(self, name):
        self.name, self.process, self.keys = name, None, defaultdict(list)
        for line in (FOLDER / name).read_text().replace("\\\n", " ").splitlines():
            if found := re.match(r"(\w+)=(.*)", line):
                self.keys[found[1]].append(found[2])

    def one(self, key, default=None):
        return self.keys[key][-1] if self.keys[key] else default

    def services(self, *keys):
        return [name for key in keys for line in self.keys[key] for name in re.findall(r"headwater\S+\.service", line)]

    def start(self):
        """False if its condition is not met."""
        if not all(map(os.path.exists, self.keys["ConditionPathExists"])):
            return False
        for key, parent in (("RuntimeDirectory", "/run"), ("CacheDirectory", "/var/cache")):
            for name in self.keys[key]:
                mode = self.one(f"{key}Mode", "0755")
                subprocess.run(["install", "-d", "-m", mode, "-o", self.one("User", "root"), f"{parent}/{name}"])
        self.run("ExecStartPre")
        if self.one("Type") == "oneshot":
            self.run("ExecStart")
        elif self.one("Type") == "notify":
            with socket.socket(type=socket.SOCK_DGRAM, family=socket.AF_UNIX) as notices:
                notices.bind(f"\0{self.name}")
                notices.settimeout(300)
                self.process = self._launch(self.one("ExecStart"), NOTIFY_SOCKET=f"@{self.name}")
                while b"READY=1" not in notices.recv(4096):
                    pass
        else:
            self.process = self._launch(self.one("ExecStart"))
        self.run("ExecStartPost")
        return True

    def run(self, key):
        for line in self.keys[key]:
            if status := self._launch(line).wait():
                raise Failed(f"{self.name}: {line} ended with status {status}")

    def stop(self):
        if self.process:
            assert self.process.poll() is None, f"{self.name} had ended by itself"
            self.process.send_signal(signal.Signals[self.one("KillSignal", "SIGTERM")])
            status = self.process.wait(int(self.one("TimeoutStopSec", 90)))
            assert status in (0, -signal.SIGTERM, int(self.one("SuccessExitStatus", 0))), (self.name, status)

    def _launch(self, line, **more):
        user = pwd.getpwnam("root" if line.startswith("+") else self.one("User", "root"))
        assignments = [*self.keys["Environment"], *(Path(file).read_text() for file in self.keys["EnvironmentFile"])]
        environment = {"PATH": PATH, "HOME": user.pw_dir, "AWS_EC2_METADATA_DISABLED": "true", **more}
        environment |= dict(pair.split("=", 1) for text in assignments for pair in shlex.split(text))
        command = shlex.split(re.sub(r"\$\{?(\w+)}?", lambda name: environment.get(name[1], ""), line.lstrip("+")))
        become = ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]
        if capability := self.one("AmbientCapabilities"):
            become += [f"--{kind}-caps=+{capability.removeprefix('CAP_').lower()}" for kind in ("inh", "ambient")]
        with JOURNAL.open("a") as journal:
            return subprocess.Popen(
                [*become, *command],
                env=environment,
                cwd=self.one("WorkingDirectory", "/"),
                umask=int(self.one("UMask", "0022"), 8),
                stdin=subprocess.DEVNULL,
                stdout=journal,
                stderr=journal,
                start_new_session=True,
            )


class Units:
    def __init__(self):
        self.started = {}
        JOURNAL.write_text("")
        syslog = socket.socket(type=socket.SOCK_DGRAM, family=socket.AF_UNIX)
        syslog.bind("/dev/log")
        os.chmod("/dev/log", 0o666)
        threading.Thread(target=self._keep, args=[syslog], daemon=True).start()

    def start(self):
        wanted, units = Unit("headwater.target").services("Wants"), {}
        while wanted:
            name = wanted.pop()
            unit = units[name] = Unit(name)
            wanted += set(unit.services("Requires", "Wants")) - units.keys()
        for name in TopologicalSorter({name: unit.services("After") for name, unit in units.items()}).static_order():
            if units[name].start():
                self.started[name] = units[name]

    def stop(self):
        while self.started:
            self.started.popitem()[1].stop()

    def run(self, name):
        assert Unit(f"headwater-{name}.service").start()

    def reload(self, name):
        self.started[f"headwater-{name}.service"].run("ExecReload")

    def running(self):
        """The user of each service that is running."""
        return {
            name.removeprefix("headwater-").removesuffix(".service"): Path(f"/proc/{unit.process.pid}/task").owner()
            for name, unit in self.started.items()
            if unit.process and unit.process.poll() is None
        }

    def journal(self):
        return JOURNAL.read_text()

    @staticmethod
    def _keep(syslog):
        while message := syslog.recv(65536):
            with JOURNAL.open("ab") as journal:
                journal.write(message + b"\n")
