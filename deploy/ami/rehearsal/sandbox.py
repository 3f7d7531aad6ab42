"""Applies the parts of a unit's sandbox that are likeliest to break a service, as systemd.exec(5) describes them.

Those are the read-only system, the private folders and network, the capabilities, and the filter of system calls.
"""

import ctypes
import errno
import shlex
import subprocess
from functools import cache

ALLOW, FAIL_WITH = 0x7FFF0000, 0x00050000  # libseccomp's actions


def mounts(unit):
    """The start of a command line that gives the rest its own view of the files."""
    if unit.one("ProtectSystem") != "strict":
        return []
    writable = [*unit.words("ReadWritePaths"), *unit.folders()]
    private = ["/tmp", "/var/tmp"] if unit.one("PrivateTmp") else []
    script = [
        *(shlex.join(["mount", "--bind", path, path]) for path in writable),
        *(f"mount -t tmpfs tmpfs {path}" for path in private),
        *(
            f"! mountpoint -q {path} || mount -o remount,bind,ro {path}"
            for path in ("/", "/run", "/tmp", "/var/lib/headwater")
            if path not in writable + private
        ),
        'cd "$PWD"',
        'exec "$@"',
    ]
    network = ["--net"] if unit.one("PrivateNetwork") else []
    return ["unshare", "--mount", *network, "sh", "-ec", "\n".join(script), "-"]


def privileges(unit):
    """Options for setpriv."""

    def capabilities(key):
        return ",".join(["-all", *(f"+{name.removeprefix('CAP_').lower()}" for name in unit.words(key))])

    options = ["--no-new-privs"] if unit.one("NoNewPrivileges") else []
    if unit.keys["CapabilityBoundingSet"]:
        options.append(f"--bounding-set={capabilities('CapabilityBoundingSet')}")
    if unit.keys["AmbientCapabilities"]:
        options += [f"--{kind}-caps={capabilities('AmbientCapabilities')}" for kind in ("inh", "ambient")]
    if group := unit.one("SystemCallFilter"):
        options.append(f"--seccomp-filter={_filter(group)}")
    return options


@cache
def _filter(group):
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(FAIL_WITH | errno.EPERM))
    for name in _calls(group):
        if (number := seccomp.seccomp_syscall_resolve_name(name.encode())) >= 0:
            seccomp.seccomp_rule_add(rules, ALLOW, number, 0)
    with open(f"/run/{group}.bpf", "wb") as file:
        assert seccomp.seccomp_export_bpf(rules, file.fileno()) == 0
    return file.name


def _calls(group):
    listing = subprocess.check_output(["systemd-analyze", "syscall-filter", group], text=True)
    for name in map(str.strip, listing.splitlines()[1:]):
        if name and not name.startswith("#"):
            yield from _calls(name) if name.startswith("@") else [name]
