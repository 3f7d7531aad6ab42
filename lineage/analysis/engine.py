"""Runs one analysis in this process, from a bundle to a report. `sandbox` runs it under limits."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace

from lineage.analysis import languages, limits
from lineage.analysis.bundle import Bundle, Job, Unavailable
from lineage.analysis.files import Files
from lineage.analysis.gap_codes import Cause, GapCode
from lineage.analysis.privacy import needed_arguments
from lineage.analysis.privacy.value_filter import ValueFilter
from lineage.analysis.report import Report
from lineage.analysis.reporting.builder import build_report
from lineage.analysis.reporting.evidence import EvidenceBuilder
from lineage.analysis.sandbox import Analysis, SourceFile
from lineage.analysis.unknown import Stopped, Unknown, holes
from lineage.analysis.value_uses import ValueUses, value_uses
from lineage.analysis.workspace import Workspace

Deadline = Callable[[float], AbstractContextManager[object]]


def analyse(bundle: Bundle, deadline: Deadline = nullcontext) -> Analysis:
    """`deadline` guards a reading of the job for some seconds, and may raise `Stopped`. What was found is reported."""
    job, start, files = bundle.job, time.process_time(), Files(bundle)
    with _reading(bundle, files, deadline(limits.READING_SECONDS)) as (workspace, why):
        value_filter = ValueFilter(value_uses.get(), files.sources.values(), job.arguments)
        evidence = EvidenceBuilder(value_filter, needed_arguments.likely(job, value_filter))
        full = build_report(workspace, evidence, failed=why is not None)
    cost = time.process_time() - start

    def read(lesser: Job) -> Report:
        left = limits.READING_SECONDS - cost - (time.process_time() - start)
        if left <= cost:
            raise TimeoutError
        again = replace(bundle, job=lesser)
        with _reading(again, Files(again, files.sources), deadline(left)) as (workspace, why):
            if time.process_time() - start >= limits.READING_SECONDS - cost:
                raise TimeoutError
            return build_report(workspace, EvidenceBuilder(value_filter, lesser.arguments), failed=why is not None)

    kept, report = needed_arguments.needed(job, value_filter, full, read)
    whole = frozenset(name for name, value in kept.items() if value == job.arguments[name])
    value_filter.keep_in_files(kept.values())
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
    outer_holes, outer_usage = holes.set([]), value_uses.set(ValueUses())
    try:
        workspace = Workspace(bundle)
        why = None
        try:
            if not bundle.job.script:
                raise Unavailable("the job names none")
            with deadline:
                languages.read_job(workspace, files)
        except Stopped as stop:
            why = stop.why
        except Unavailable as refusal:
            why = Unknown(f"the script cannot be read: {refusal}", GapCode.MISSING_FILE, None, bundle.job.script)
        except MemoryError:
            why = Unknown(f"the analysis reached its limit of {limits.MEMORY_MB} MB", GapCode.ANALYSIS_LIMIT, None)
        except RecursionError:
            why = Unknown("the code nests deeper than the limit of the analysis", GapCode.ANALYSIS_LIMIT, None)
        if why:
            workspace.gap(why)
        yield workspace, why or next((gap for gap, _ in workspace.gaps if gap.cause is Cause.INTERNAL), None)
    finally:
        value_uses.reset(outer_usage)
        holes.reset(outer_holes)
