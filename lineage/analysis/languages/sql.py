"""Reads a job that is a SQL file, such as the text of a view."""

from lineage.analysis.files import Files
from lineage.analysis.source import Span
from lineage.analysis.sql.session import Session
from lineage.analysis.text import arguments_of, content_of
from lineage.analysis.workspace import Workspace


def read_job(workspace: Workspace, files: Files) -> None:
    job = workspace.bundle.job
    source = files.source(job.script)
    given = {name.lstrip("-"): value for name, value in arguments_of(job).items()}
    session = Session(workspace, job.dialect, given.get("database", "default"))
    session.settings.update(given)
    session.run_file(content_of(source), Span(source, 0, len(source.text)), workspace.table("result", job.name))
