"""The real systemd, in the virtual machine, with the same methods as `Units`."""

import re

from units import Failed
from using import eventually, shell


class Systemd:
    def start(self):
        shell("systemctl start headwater.target")
        if failed := shell("systemctl list-units --failed --no-legend 'headwater*'"):
            raise Failed(failed)

    def stop(self):
        restarts = shell("systemctl show --value --property=NRestarts 'headwater*.service'").split()
        assert set(restarts) == {"0"}, "A service ended by itself."
        for name in self.running():
            peak = int(shell(f"systemctl show -P MemoryPeak headwater-{name}"))
            print(f"{name} used at most {peak >> 20} MiB")
        shell("systemctl stop headwater.target")
        eventually("the services to stop", lambda: "headwater" not in shell("systemctl list-jobs"))
        assert not self.running() and not shell("systemctl list-units --failed --no-legend 'headwater*'")

    def run(self, name):
        shell(f"systemctl start headwater-{name}")

    def reload(self, name):
        """`headwater-certificate` has done that."""

    def running(self):
        names = re.findall(r"headwater-(\w+)\.service", shell("systemctl list-units --state=running --no-legend"))
        return {name: shell(f"stat -c %U /proc/$(systemctl show -P MainPID headwater-{name})/task") for name in names}

    def journal(self):
        return shell("journalctl --sync && journalctl --output=cat --unit='headwater*'")
