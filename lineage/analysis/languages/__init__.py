"""Registers the languages of jobs. Each has a module with `read_job`, which is loaded when a job needs it."""

import importlib
from typing import NamedTuple

from lineage.analysis.files import Files
from lineage.analysis.workspace import Workspace


class Language(NamedTuple):
    module: str
    suffix: str
    glue_name: str | None = None
    """Its value of Glue's argument `--job-language`."""


PYTHON = Language("python.script", ".py", "python")
LANGUAGES = (Language("sql", ".sql"), Language("scala", ".scala", "scala"), PYTHON)
"""The first that fits a job reads it. A job that none fits is Python, as it is to Glue."""


def read_job(workspace: Workspace, files: Files) -> None:
    """Reads a job from start to end, and leaves its reads, writes and gaps in the workspace."""
    job = workspace.bundle.job
    script, named = job.script.lower(), job.arguments.get("--job-language", "").strip().lower()
    language = next((one for one in LANGUAGES if script.endswith(one.suffix) or named == one.glue_name), PYTHON)
    importlib.import_module(f"{__name__}.{language.module}").read_job(workspace, files)
