"""One analysis, in this process: a bundle in, a report out. `sandbox` runs it under limits."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from lineage.analysis import limits
from lineage.analysis.bundle import Bundle, Unavailable
from lineage.analysis.files import Files
from lineage.analysis.report import Cause
from lineage.analysis.sandbox import Analysis, SourceFile
from lineage.analysis.source import Span
from lineage.analysis.text import arguments_of, content_of
from lineage.analysis.tracing import trace
from lineage.analysis.unknown import Stopped, Unknown, holes
from lineage.analysis.workspace import Workspace


def analyse(bundle: Bundle, deadline: Callable[[], AbstractContextManager[None]] = nullcontext) -> Analysis:
    """`deadline` guards the reading of the job, and may raise `Stopped`. What was found by then is still reported."""
    outer = holes.set([])
    try:
        workspace, files = Workspace(bundle), Files(bundle)
        why = None
        try:
            with deadline():
                _read_job(workspace, files)
        except Stopped as stop:
            why = stop.why
        except Unavailable as refusal:
            why = Unknown(f"the script cannot be read: {refusal}", Cause.UNAVAILABLE, None)
        except MemoryError:
            why = Unknown(f"the analysis reached its limit of {limits.MEMORY_MB} MB", Cause.LIMIT, None)
        except RecursionError:
            why = Unknown("the code nests deeper than the limit of the analysis", Cause.LIMIT, None)
        if why:
            workspace.gap(why)
        sources = files.sources.values()
        report = trace(workspace, sources, failed=why is not None)
        return Analysis(report, tuple(SourceFile(source.uri, source.sha256, source.redacted) for source in sources))
    finally:
        holes.reset(outer)


def _read_job(workspace: Workspace, files: Files) -> None:
    job = workspace.bundle.job
    if not job.script:
        raise Unavailable("the job names none")
    if job.script.lower().endswith(".sql"):
        _read_sql(workspace, files)
        return
    if job.arguments.get("--job-language", "").strip().lower() == "scala" or job.script.lower().endswith(".scala"):
        source = files.source(job.script)
        raise Stopped(Unknown("the job is written in Scala, which is not read", Cause.UNREADABLE, source.line_span(1)))
    if job.command == "glueray":
        workspace.gap(Unknown("the job runs on Ray, whose datasets are not followed", Cause.UNREADABLE, None))

    from lineage.analysis.libraries import run_script  # a SQL file does not pay for loading the interpreter

    run_script(workspace, files)


def _read_sql(workspace: Workspace, files: Files) -> None:
    from lineage.analysis.sql.session import Session

    job = workspace.bundle.job
    source = files.source(job.script)
    given = {name.lstrip("-"): value for name, value in arguments_of(job).items()}
    session = Session(workspace, job.dialect, given.get("database", "default"))
    session.settings.update(given)
    session.run_file(content_of(source), Span(source, 0, len(source.text)), workspace.table("result", job.name))
