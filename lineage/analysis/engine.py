"""One analysis, in this process: a bundle in, a report out. `sandbox` runs it under limits."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace

from lineage.analysis import limits, withholding
from lineage.analysis.bundle import Bundle, Job, Unavailable
from lineage.analysis.evidence import Evidencer
from lineage.analysis.files import Files
from lineage.analysis.keeping import Keeping
from lineage.analysis.report import Cause, Report
from lineage.analysis.sandbox import Analysis, SourceFile
from lineage.analysis.source import Span
from lineage.analysis.text import arguments_of, content_of
from lineage.analysis.tracing import trace
from lineage.analysis.unknown import Stopped, Unknown, holes
from lineage.analysis.usage import Usage, usage
from lineage.analysis.workspace import Workspace

Deadline = Callable[[float], AbstractContextManager[object]]


def analyse(bundle: Bundle, deadline: Deadline = nullcontext) -> Analysis:
    """`deadline` guards a reading of the job for some seconds, and may raise `Stopped`. What was found is reported."""
    job, start, files = bundle.job, time.process_time(), Files(bundle)
    with _reading(bundle, files, deadline(limits.READING_SECONDS)) as (workspace, why):
        keeping = Keeping(usage.get(), files.sources.values(), job.arguments)
        full = trace(workspace, Evidencer(keeping, withholding.likely(job, keeping)), failed=why is not None)
    cost = time.process_time() - start

    def read(lesser: Job) -> Report:
        left = limits.READING_SECONDS - cost - (time.process_time() - start)
        if left <= cost:
            raise TimeoutError
        again = replace(bundle, job=lesser)
        with _reading(again, Files(again, files.sources), deadline(left)) as (workspace, why):
            if time.process_time() - start >= limits.READING_SECONDS - cost:
                raise TimeoutError
            return trace(workspace, Evidencer(keeping, lesser.arguments), failed=why is not None)

    kept, report = withholding.needed(job, keeping, full, read)
    whole = frozenset(name for name, value in kept.items() if value == job.arguments[name])
    keeping.keep_in_files(kept.values())
    return Analysis(
        report,
        tuple(SourceFile(s.uri, s.sha256, s.redacted, not s.is_code) for s in files.sources.values()),
        kept_arguments=whole,
        partial_arguments={name: value for name, value in kept.items() if name not in whole},
    )


@contextmanager
def _reading(
    bundle: Bundle, files: Files, deadline: AbstractContextManager[object]
) -> Iterator[tuple[Workspace, Unknown | None]]:
    """The job as it was read, and why not to its end or not without a fault."""
    outer_holes, outer_usage = holes.set([]), usage.set(Usage())
    try:
        workspace = Workspace(bundle)
        why = None
        try:
            with deadline:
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
        yield workspace, why or next((gap for gap, _ in workspace.gaps if gap.cause is Cause.INTERNAL), None)
    finally:
        usage.reset(outer_usage)
        holes.reset(outer_holes)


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
