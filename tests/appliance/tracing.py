"""What a program and all its descendants ask of the network, as the kernel sees it."""

import re
import shlex
import shutil

from tests.fixtures import cannot_start

LOOK_UP = "a name look-up"
_CALLS = "execve,connect,sendto,sendmsg,sendmmsg,openat"
_ADDRESS = re.compile(
    r'sin6?_port=htons\((\d+)\).*?(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"|sun_path=@?"([^"]*)"'
)
_USER_CACHE = "/var/run/nscd/socket"  # the C library tries it whenever it is asked for a user's name


class Trace:
    def __init__(self, program, folder):
        """`self.program` runs `program` under strace, as the process that was started."""
        if not (strace := shutil.which("strace")):
            cannot_start("strace is not installed: apt-get install strace")
        self._folder, self.program = folder, folder / "traced"
        command = shlex.join([strace, "-D", "-f", "--seccomp-bpf", "-qq", "-s", "200", f"--trace={_CALLS}"])
        self.program.write_text(f'#!/bin/sh\nexec {command} -o "{folder}/trace.$$" "{program}" "$@"\n')
        self.program.chmod(0o700)

    def lines(self):
        return [line for file in self._folder.glob("trace.*") for line in file.read_text().splitlines()]

    def attempts(self):
        """Each address that was tried, whether or not it answered.

        A resolver reads /etc/hosts before it asks a server, and its question to one is an attempt like any other.
        """
        tried = set()
        for line in self.lines():
            if '"/etc/hosts"' in line:
                tried.add(LOOK_UP)
            tried |= {path or f"{host}:{port}" for port, host, path in _ADDRESS.findall(line)}
        return tried - {_USER_CACHE}

    def processes_of(self, program):
        return {line.split()[0] for line in self.lines() if "execve(" in line and program in line}
