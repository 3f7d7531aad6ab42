"""Installed outside the checkout, Headwater has all its files."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.fixtures import cannot_start
from tests.fixtures.command import Headwater

CHECKOUT = Path(__file__).resolve().parents[2]
PACKAGES = ("appliance", "lineage", "review")


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def uv():
    return shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv") or cannot_start("uv is missing")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit, so that what git ignores is missing as it would be for a user."""
    folder = tmp_path_factory.mktemp("repository")
    for name in PACKAGES:
        shutil.copytree(CHECKOUT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in (".gitignore", "README.md", "pyproject.toml"):
        shutil.copy(CHECKOUT / name, folder)
    git = ["git", "-c", "user.name=tests", "-c", "user.email=tests@example.invalid", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run(*git, *step, cwd=folder)
    return folder


def install(uv, requirement, folder):
    """A new environment with only Headwater's own files. It borrows the dependencies, but not the checkout."""
    run(uv, "venv", "--python", sys.executable, folder)
    run(uv, "pip", "install", "--no-deps", "--python", folder / "bin/python", requirement)
    [site] = folder.glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return site


def files(folder):
    found = (file for name in PACKAGES for file in (folder / name).rglob("*"))
    return {
        file.relative_to(folder): file.read_bytes()
        for file in found
        if file.is_file() and "__pycache__" not in file.parts
    }


@pytest.mark.slow
def test_import_and_serve_work_once_installed_from_a_wheel_or_from_git(uv, repository, tmp_path):
    run(uv, "build", "--wheel", "--out-dir", tmp_path, repository)
    for name, requirement in (("wheel", *tmp_path.glob("*.whl")), ("git", f"git+{repository.as_uri()}")):
        site = install(uv, requirement, tmp_path / name)
        assert files(site) == files(repository)
        python = tmp_path / name / "bin/python"
        assert run(python, "-c", "import review; print(review.__file__)", cwd=tmp_path).startswith(str(site))
        assert run(python.with_name("headwater"), "--version").startswith("headwater ")

    # The two have the same files, so one stands for both.
    headwater = Headwater(tmp_path, tmp_path / "wheel/bin/headwater")
    (tmp_path / "copy.sql").write_text("INSERT INTO b.t (id) SELECT id FROM a.t")
    assert "copy: 2 edges" in headwater("import", "copy.sql").stdout
    with headwater.serving() as server:
        status, page = server.request("/sign-in/")
        assets = re.findall(r'"(/static/[^"]+)"', page)
        assert status == 200 and any(asset.endswith(".css") for asset in assets)
        assert [server.request(asset)[0] for asset in assets] == [200] * len(assets)
