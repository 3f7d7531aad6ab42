"""What can be checked of the image without building it. `make ami-rehearsal` does the rest."""

import hashlib
import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.fixtures import cannot_start
from tests.services import Neo4j, Unavailable

AMI = Path(__file__).parents[2] / "deploy/ami"
TEMPLATE = (AMI / "headwater.pkr.hcl").read_text()
STEPS = sorted((AMI / "provision").glob("[0-9]*.sh"))


def test_the_template_runs_every_step_in_order_and_gives_each_its_variables():
    """Packer's syntax check passes a missing script and an undefined variable."""
    assert re.findall(r'\$\{local\.steps\}/(.+?)"', TEMPLATE) == [step.name for step in STEPS]
    assert all(step.stat().st_mode & 0o100 for step in STEPS)
    assert set(re.findall(r"\bvar\.(\w+)", TEMPLATE)) == set(re.findall(r'^variable "(\w+)"', TEMPLATE, re.MULTILINE))
    used = {name for step in STEPS for name in re.findall(r"\$\{?([A-Z][A-Z0-9_]+)", step.read_text())}
    assert used == set(re.findall(r"^    ([A-Z0-9_]+) += var\.", TEMPLATE, re.MULTILINE))


def test_the_image_has_the_neo4j_that_the_tests_run():
    try:
        jars = sorted(Neo4j.jars().iterdir())
    except Unavailable as cause:
        cannot_start(str(cause))
    listed = [f"{hashlib.sha256(jar.read_bytes()).hexdigest()}  {jar.name}" for jar in jars]
    assert listed == (AMI / "neo4j.sha256").read_text().splitlines()


def test_the_memory_budgets_fit_the_instances_in_the_manual():
    budgets = {
        unit.stem: int(found[1]) / (1024 if found[2] == "M" else 1)
        for unit in (AMI / "rootfs/usr/lib/systemd/system").glob("*.service")
        if (found := re.search(r"^MemoryMax=(\d+)([MG])$", unit.read_text(), re.MULTILINE))
    }
    assert len(budgets) == 6
    assert sum(budgets.values()) <= 32 - 3 and sum(budgets.values()) - budgets["headwater-model"] <= 16 - 1.5


def test_the_image_and_the_tests_serve_the_model_with_one_list_of_flags():
    flags = "usr/lib/headwater/vllm.yaml"
    structured = json.loads(yaml.safe_load((AMI / "rootfs" / flags).read_text())["structured-outputs-config"])
    assert structured == {"backend": "xgrammar", "disable_any_whitespace": True}
    for command in (AMI / "rootfs/usr/lib/systemd/system/headwater-model.service", AMI / "../../tests/assistant/vllm"):
        assert re.search(rf"--config .*/{flags}", command.read_text())


CLEAN = {
    "etc/passwd": "root:x:0:0::/root:/bin/bash\nadmin:x:1000:1000::/:/bin/bash\nneo4j:x:802:802::/:/bin/false\n",
    "etc/shadow": "root:*:1::::::\nadmin:!:1::::::\nneo4j:!*:1::::::\n",
    "etc/machine-id": "uninitialized\n",
    "home/admin/.ssh/authorized_keys": "",
    "opt/example.json": '"AKIAIOSFODNN7EXAMPLE"',
}
HIDDEN = "BBBBBBBBBBBBBBBB"


def inspect(root, files):
    for name, text in (CLEAN | files).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return subprocess.run([AMI / "provision/90-inspect.sh", root], capture_output=True, text=True)


def test_a_clean_image_passes_and_one_that_cannot_be_read_does_not(tmp_path):
    assert inspect(tmp_path, {}).returncode == 0
    (tmp_path / "etc/shadow").unlink()
    assert subprocess.run([AMI / "provision/90-inspect.sh", tmp_path], capture_output=True).returncode != 0


@pytest.mark.parametrize(
    ("file", "text", "finding"),
    [
        ("home/admin/.ssh/authorized_keys", f"ssh-ed25519 {HIDDEN}", "a login"),
        ("etc/ssh/ssh_host_ed25519_key.pub", HIDDEN, "an SSH host key"),
        ("var/tmp/any name", f"-----BEGIN EC PRIVATE KEY-----\r\n{HIDDEN}", "a private key: /var/tmp/any name"),
        ("opt/notes", f"key=AKIA{HIDDEN}", "an AWS access key"),
        ("root/.aws/credentials", HIDDEN, "credentials"),
        ("home/admin/.bash_history", HIDDEN, "a history"),
        ("var/lib/headwater/secrets/secret-key", HIDDEN, "an instance's state"),
        ("etc/machine-id", HIDDEN, "a machine id"),
        ("etc/shadow", f"admin:!$y${HIDDEN}:1::::::", "a password"),
        ("etc/shadow", "admin::1::::::", "an empty one"),
        ("etc/passwd", "support:x:1001:1001::/:/bin/sh", "a user with a shell: support"),
        ("etc/passwd", "other:x:0:0::/:/bin/false", "a second root"),
    ],
)
def test_whatever_is_left_fails_the_build_and_is_not_printed(tmp_path, file, text, finding):
    done = inspect(tmp_path, {file: text})
    assert done.returncode == 1 and finding in done.stderr and HIDDEN not in done.stdout + done.stderr
