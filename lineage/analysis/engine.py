"""Runs one analysis in this process, from a bundle to a report. `sandbox` runs it under limits."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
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
from lineage.analysis.work import Work
from lineage.analysis.workspace import Workspace

_STEPS_TO_START = 500  # what a reading costs before its first step

Guard = Callable[[Work, int], AbstractContextManager[object]]
"""Holds a reading or a report within the limits of time and within some megabytes. It may raise `Stopped`."""


def analyse(bundle: Bundle, guard: Guard = lambda work, megabytes: nullcontext()) -> Analysis:
    """Where the reading is stopped, what it had found is reported."""
    job, files = bundle.job, Files(bundle)
    with _reading(bundle, files, guard) as (workspace, why):
        value_filter = ValueFilter(value_uses.get(), files.sources.values(), job.arguments)
        evidence = EvidenceBuilder(value_filter, needed_arguments.likely(job, value_filter))
        full = build_report(workspace, evidence, failed=why is not None)
    cost = workspace.work.steps + len(full.edges) + _STEPS_TO_START
    readings = iter(range(0 if why and why.cause is Cause.LIMIT else limits.STEPS_TO_READ_AGAIN // cost))

    def read(lesser: Job, variables: frozenset[str] = bundle.needed_variables) -> Report:
        if next(readings, None) is None:
            raise needed_arguments.TooMuchWork
        again = replace(bundle, job=lesser, needed_variables=variables)
        with _reading(again, Files(again, files.sources), guard) as (workspace, why):
            return build_report(workspace, EvidenceBuilder(value_filter, lesser.arguments), failed=why is not None)

    # A variable that is not set gives a null, which does not say where it came from when it ends up in a name.
    absent = frozenset(workspace.absent_variables)
    if absent and not bundle.needed_variables and _missing_inputs(full):
        with suppress(needed_arguments.TooMuchWork):
            other = read(job, absent)
            needed = absent & {gap.subject for gap in other.gaps if gap.code is GapCode.MISSING_VARIABLE}
            if needed and _missing_inputs(other) < _missing_inputs(full):
                return analyse(replace(bundle, needed_variables=needed), guard)

    kept, report = needed_arguments.needed(job, value_filter, full, read)
    whole = frozenset(name for name, value in kept.items() if value == job.arguments[name])
    value_filter.keep_in_files(kept.values())
    return Analysis(
        report,
        tuple(SourceFile(s.uri, s.sha256, s.redacted, not s.is_code) for s in files.sources.values()),
        kept_arguments=whole,
        partial_arguments={name: value for name, value in kept.items() if name not in whole},
    )


def _missing_inputs(report: Report) -> int:
    return sum(gap.code in (GapCode.MISSING_INPUT, GapCode.CODE_ERROR) for gap in report.gaps)


@contextmanager
def _reading(bundle: Bundle, files: Files, guard: Guard) -> Iterator[tuple[Workspace, Unknown | None]]:
    """The job as it was read, and why not to its end or not without a fault. The caller builds the report."""
    outer_holes, outer_usage = holes.set([]), value_uses.set(ValueUses())
    try:
        workspace = Workspace(bundle)
        why = None
        try:
            if not bundle.job.script:
                raise Unavailable("the job names none")
            with guard(workspace.work, limits.READING_MB):
                languages.read_job(workspace, files)
        except Stopped as stop:
            why = stop.why
        except Unavailable as refusal:
            why = Unknown(f"the script cannot be read: {refusal}", GapCode.MISSING_FILE, None, bundle.job.script)
        except MemoryError:
            why = Unknown(f"the analysis reached its limit of {limits.READING_MB:,} MB", GapCode.ANALYSIS_LIMIT, None)
        except RecursionError:
            why = Unknown("the code nests deeper than the limit of the analysis", GapCode.ANALYSIS_LIMIT, None)
        if why:
            workspace.gap(why)
        with guard(Work(limits.EDGES), limits.MEMORY_MB):
            yield workspace, why or next((gap for gap, _ in workspace.gaps if gap.cause is Cause.INTERNAL), None)
    finally:
        value_uses.reset(outer_usage)
        holes.reset(outer_holes)
