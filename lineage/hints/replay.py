"""Analyses a job again with today's hints, from the code and arguments that are stored."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from lineage.analysis import bundle, hinting
from lineage.analysis.bundle import CatalogLookups, Connection
from lineage.analysis.redaction import REDACTED
from lineage.analysis.report import Evidence, Quote, Report
from lineage.analysis.sandbox import Analyser
from lineage.hints.new_files import StoredOrNewFiles
from lineage.ingest.jobs.lookups import JobLookups, stored_catalog
from lineage.ingest.jobs.starts import Start
from lineage.models import IMPORTED, NO_ACCOUNT, Access, Analysis, Hint, Job, Origin
from lineage.store.amending import amend
from lineage.store.folders import paths_around
from lineage.store.hints import hints_for
from lineage.store.provenance import Provenance


def analyse_again(job: Job, analyser: Analyser) -> set[int]:
    """Returns the other jobs that read a path whose columns this has changed."""
    hints, before = hints_for(job), _written(job)
    catalog = stored_catalog(job.account, job.region, job, None)
    for analysis in job.analyses.filter(origin=Origin.STATIC, current=True).order_by("pk"):
        analysis.job = job
        # What is stored may lack an argument or a part of a file that a hint leads to. The next scan or import has all.
        Analysis.objects.filter(pk=analysis.pk).update(inputs=analysis.inputs | {"hints_changed": True})
        if start := Start.of(analysis):
            found, base = hinting.with_base(analyser, replace(_bundle(analysis, start, catalog), hints=hints))
            stored = {*start.paths, *map(start.stored_name, start.paths), *analysis.files.values_list("uri", flat=True)}
            new = [file for file in found.files if file.uri not in stored]
            provenance = Provenance(new, hints=found.hints, answers=found.answers)
            amend(analysis, _as_stored(found.report, start), _as_stored(base, start), provenance)
    changed = {name for name, *_ in before ^ _written(job)}
    reads = Access.objects.filter(dataset__name__among=paths_around(changed), writes=False, current=True)
    return set(reads.exclude(job=job).values_list("job", flat=True)) if changed else set()


def try_out(analysis: Analysis, extra: Sequence[Hint], analyser: Analyser) -> tuple[Report, list[Hint]] | None:
    """Returns what the analysis would report with some more hints, and those that it would use. It stores nothing."""
    if not (start := Start.of(analysis)):
        return None
    job, numbered = analysis.job, {-number: hint for number, hint in enumerate(extra, 1)}
    hints = (*hints_for(job), *(replace(hint.for_analyser(), id=number) for number, hint in numbered.items()))
    given = _bundle(analysis, start, stored_catalog(job.account, job.region, job, None))
    found = hinting.analyse(analyser, replace(given, hints=hints))
    return _as_stored(found.report, start), [hint for number, hint in numbered.items() if number in found.hints]


def _written(job: Job) -> set[tuple[str, str]]:
    writes = job.accesses.filter(writes=True, current=True, origin=Origin.STATIC, dataset__kind="path")
    rows = writes.values_list("dataset__name", "columns", "complete", "evidence")
    return {(name, repr((columns, whole, [one.get("hint") for one in cited]))) for name, columns, whole, cited in rows}


def _bundle(analysis: Analysis, start: Start, catalog: CatalogLookups) -> bundle.Bundle:
    job, named = analysis.job, start.stored_name
    texts = {file.uri: file.text for file in analysis.files.filter(borrowed=False).select_related("artefact")}
    texts |= {named(uri): texts[path] for uri, path in start.paths.items() if path in texts}
    started = bundle.Job(
        start.name or job.name,
        named(start.script),
        {name: named(value) for name, value in analysis.arguments.items() if value != REDACTED},
        start.command,
        start.dialect,
        dated=tuple(start.dated),
        withheld=tuple(name for name, value in analysis.arguments.items() if value == REDACTED),
    )
    lookups = JobLookups(job, StoredOrNewFiles(analysis, started, texts), catalog)
    lookups.connection = partial(_connection, start, catalog)
    is_placed = job.account != NO_ACCOUNT and not analysis.key.startswith(IMPORTED)
    return bundle.Bundle(started, lookups, *((job.account, job.region) if is_placed else (None, None)))


def _connection(start: Start, catalog: CatalogLookups, name: str) -> Connection | None:
    if name in start.connections:
        return Connection(name, start.connections[name] and start.stored_name(start.connections[name] or ""))
    return catalog.connection(name)


def _as_stored(report: Report, start: Start) -> Report:
    """A repository's files go by their paths, and its datasets by the names that its import gave them."""
    paths = {start.stored_name(uri): path for uri, path in start.paths.items()}

    def moved(item: Evidence) -> Evidence:
        return replace(item, file=paths.get(item.file, item.file)) if isinstance(item, Quote) else item

    return report.with_evidence(lambda evidence: tuple(map(moved, evidence))).renamed(start.stored_name)
