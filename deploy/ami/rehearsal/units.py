"""Stands in for systemd, which is not PID 1 here: runs the units' own command lines, as their users, in order."""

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

import sandbox

FOLDER = Path("/usr/lib/systemd/system")
JOURNAL = Path("/run/kept/journal")
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"


class Failed(Exception):
    pass


class Unit:
    def __init__(self, name):
        self.name, self.process, self.keys = name, None, defaultdict(list)
        files = [FOLDER / name]
        if name.endswith(".service"):  # its own drop-in hides the common one
            files += [*FOLDER.glob(f"{name}.d/sandbox.conf")] or [FOLDER / "headwater-.service.d/sandbox.conf"]
        for line in "".join(map(Path.read_text, files)).replace("\\\n", " ").splitlines():
            if found := re.match(r"(\w+)=(.*)", line):
                self.keys[found[1]].append(found[2])

    def one(self, key, default=None):
        return self.keys[key][-1] if self.keys[key] else default

    def words(self, key):
        return " ".join(self.keys[key]).split()

    def services(self, *keys):
        return [name for key in keys for name in self.words(key) if re.fullmatch(r"headwater.*\.service", name)]

    def folders(self):
        """Those that systemd makes for it, with their modes."""
        return {
            f"{parent}/{name}": self.one(f"{key}Mode", "0755")
            for key, parent in (("RuntimeDirectory", "/run"), ("CacheDirectory", "/var/cache"))
            for name in self.words(key)
        }

    def start(self):
        """False if its condition is not met."""
        if not all(map(os.path.exists, self.keys["ConditionPathExists"])):
            return False
        for folder, mode in self.folders().items():
            subprocess.run(["install", "-d", "-m", mode, "-o", self.one("User", "root"), folder], check=True)
        self.run("ExecStartPre")
        if self.one("Type") == "oneshot":
            self.run("ExecStart")
        elif self.one("Type") == "notify":
            with _listen("/run/notify") as notices:
                notices.settimeout(300)
                self.process = self._launch(self.one("ExecStart"), NOTIFY_SOCKET="/run/notify")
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
        if not line.startswith("+"):
            become = [*sandbox.mounts(self), *become, *sandbox.privileges(self)]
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
        threading.Thread(target=self._keep, args=[_listen("/dev/log")], daemon=True).start()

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

    def status(self, name):
        """The kernel's account of a service's main process."""
        return Path(f"/proc/{self.started[f'headwater-{name}.service'].process.pid}/status").read_text()

    def journal(self):
        return JOURNAL.read_text()

    @staticmethod
    def _keep(syslog):
        while message := syslog.recv(65536):
            with JOURNAL.open("ab") as journal:
                journal.write(message + b"\n")


def _listen(path):
    Path(path).unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    listener.bind(path)
    os.chmod(path, 0o666)
    return listener
