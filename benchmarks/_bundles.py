"""Writes bundles, and measures `headwater analyze` on them in the processor time of all its processes."""

import json
import os
import resource
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path


def write(path: Path, script: str, catalog: str, library: bytes = b"") -> Path:
    (code := path / "s3/code").mkdir(parents=True)
    (code / "job.py").write_text(script)
    job = {"Name": path.name, "Command": {"Name": "glueetl", "ScriptLocation": "s3://code/job.py"}}
    if library:
        (code / "library.zip").write_bytes(library)
        job["DefaultArguments"] = {"--extra-py-files": "s3://code/library.zip", "--TARGET": "s3://lake/feeds"}
    (path / "job.json").write_text(json.dumps({"Job": job}))
    (path / "catalog.json").write_text(catalog)
    return path


def seconds(code: Path, bundles: list[Path]) -> float:
    """`code` is the folder that has Headwater's packages. A job that is not understood would be fast for nothing."""
    command = [sys.executable, "-m", "appliance", "analyze", "--format", "json", *map(os.fspath, bundles)]
    before = _of_children()
    printed = subprocess.check_output(command, cwd=code, env={**os.environ, "PYTHONPATH": os.fspath(code)})
    spent = _of_children() - before
    reports: list[Mapping[str, object]] = [*map(json.loads, printed.splitlines())]
    if len(reports) != len(bundles) or not all(report["edges"] for report in reports):
        sys.exit(f"The code in {code} gave a job no edges.")
    return spent


def _of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
