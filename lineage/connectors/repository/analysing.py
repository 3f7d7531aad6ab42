"""Analyses a repository's jobs together, so that what one job writes gives names and columns to those that read it.

Every job is analysed once. Then each is analysed again whose look-ups would now get other answers, writers first.
"""

import sys
import threading
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field, replace
from functools import cache, partial
from queue import SimpleQueue
from typing import Any, cast

from lineage.analysis import hinting
from lineage.analysis.bundle import Bundle, Connection, Lookups, Table, Unavailable
from lineage.analysis.hints import NamedHint, hints_of
from lineage.analysis.naming import prefix_of
from lineage.analysis.report import Report
from lineage.analysis.sandbox import Analyser, Analysis, Lookup, SourceFile, digest
from lineage.connectors.repository import links
from lineage.connectors.repository.catalog import GrowingCatalog
from lineage.connectors.repository.files import JobFiles
from lineage.connectors.repository.jobs import RepositoryJob
from lineage.connectors.repository.order import writers_first
from lineage.connectors.repository.reading import Repository
from lineage.connectors.repository.reports import Reports, in_repository
from lineage.cores import cores

ROUNDS = 5
"""How often one job is analysed at most. Jobs that read each other's writes might otherwise never settle."""
Progress = Callable[[int, int], None]
"""Gets the number of analyses that are done, and the number that is expected so far."""


@dataclass(frozen=True, slots=True)
class Result:
    job: RepositoryJob
    report: Report
    """Of all its argument sets. Evidence names files by their paths in the repository."""
    files: frozenset[str]
    """The files that define the job, that it read, and that define its tables."""
    analyses: Callable[[], list[Analysis]] = list
    """Gives the analysis of each start, in the terms of `report`."""
    code: Sequence[SourceFile] = ()
    """The files that it read, redacted."""
    tables: Sequence[Table] = ()
    """Those of its datasets that are tables at a known location, although no resource declares them."""
    paths: Mapping[str, str] = field(default_factory=dict)
    """The path in the repository of each file that it read, by URI."""
    connections: Sequence[Connection] = ()
    """Those that it uses."""


class _JobLookups:
    """It notes each question about a table, with a digest of the answer."""

    def __init__(self, job: RepositoryJob, files: JobFiles, catalog: GrowingCatalog) -> None:
        self._job, self._catalog = job, catalog
        self.read, self.keys = files.read, files.keys
        self.tables, self.table, self.table_at = (partial(self._ask, one) for one in ("tables", "table", "table_at"))
        self.asked: set[Lookup] = set()
        self.connections: list[Connection] = []

    def connection(self, name: str) -> Connection | None:
        if found := self._catalog.connection(name):
            self.connections.append(found)
        return found

    def databases(self) -> list[str]:
        raise Unavailable("a repository does not show all of the catalog")

    def has_changed(self, only_written: Container[str]) -> bool:
        """What is learned of a path that the job only writes can change its name alone, which is mended at the end."""
        asked = (
            one for one in self.asked if one.method != "table_at" or prefix_of(one.arguments[0]) not in only_written
        )
        return any(digest(self._answer(one.method, one.arguments)) != one.digest for one in asked)

    def _ask(self, method: str, *arguments: Any) -> Any:
        found = self._answer(method, arguments)
        self.asked.add(Lookup(method, arguments, digest(found)))
        if found == []:
            raise Unavailable(f"the repository does not show the tables of {arguments[0]}")
        return found

    def _answer(self, method: str, arguments: tuple[Any, ...]) -> Any:
        return getattr(self._catalog, method)(self._job, *arguments)


@dataclass(slots=True)
class _Attempt:
    files: JobFiles
    lookups: _JobLookups
    round: int
    reports: list[Report] = field(default_factory=list)
    kept: list[set[str]] = field(default_factory=list)
    """For each start, the arguments that its lineage rests on."""
    read: set[str] = field(default_factory=set)
    analyses: list[Analysis] = field(default_factory=list)


def analyse(
    repository: Repository,
    jobs: Iterable[RepositoryJob] | None = None,
    progress: Progress = lambda done, total: None,
    catalog: GrowingCatalog | None = None,
    hints: Sequence[NamedHint] = (),
) -> list[Result]:
    """Analyses all jobs, or only `jobs`, which then learn nothing from the rest. A file that is no job is left out."""
    chosen = repository.jobs if jobs is None else [*jobs]
    catalog = catalog or GrowingCatalog(repository.tables, repository.connections, repository.crawlers)
    attempts = _Run(repository, catalog, progress, hints).settled(chosen)
    reports = Reports(repository, catalog)
    read = {job: attempt.files.behind(attempt.read) for job, attempt in attempts.items()}
    used = {path for job, paths in read.items() for path in paths if path != job.script}
    results = []
    for job in chosen:
        attempt = attempts[job]
        listed = [lookup.arguments[0] for lookup in attempt.lookups.asked if lookup.method == "tables"]
        report = reports.finished(job, attempt.reports, attempt.kept, listed)
        if job.is_tentative and (not _moves_data(job, report) or (job.script in used and job.script.endswith(".sql"))):
            continue
        datasets = (*report.reads, *report.writes)
        tables = {file for dataset in datasets for file in repository.table_files.get(dataset, ())}
        files = job.defined_in | read[job] | tables | catalog.crawler_files(datasets)
        code = [file for analysis in attempt.analyses for file in analysis.files]
        analyses = partial(_finished, reports, job, attempt, listed)
        paths = {uri: path for uri in sorted(attempt.read) if (path := attempt.files.path_of(uri))}
        undeclared, connections = catalog.undeclared(datasets), attempt.lookups.connections
        results.append(Result(job, report, files, analyses, code, undeclared, paths, connections))
    return results


def _kept(analysis: Analysis, report: Report, files: JobFiles) -> Analysis:
    """Names its files as the report does. Jobs share the text of a library, which would otherwise fill the memory."""
    read = (replace(one, uri=files.path_of(one.uri) or one.uri, text=sys.intern(one.text)) for one in analysis.files)
    return replace(analysis, report=report, files=tuple(read), lookups=())


def _finished(reports: Reports, job: RepositoryJob, attempt: _Attempt, listed: list[str]) -> list[Analysis]:
    return [
        replace(analysis, report=reports.finished(replace(job, starts=[start]), [analysis.report], [kept], listed))
        for start, analysis, kept in zip(job.starts, attempt.analyses, attempt.kept, strict=True)
    ]


def _moves_data(job: RepositoryJob, report: Report) -> bool:
    return bool(report.reads or report.writes or (report.failed and job.script.endswith(".sql")))


class _Run:
    def __init__(
        self, repository: Repository, catalog: GrowingCatalog, progress: Progress, hints: Sequence[NamedHint]
    ) -> None:
        self._repository, self._catalog, self._progress, self._hints = repository, catalog, progress, hints
        self._attempts: dict[RepositoryJob, _Attempt] = {}
        self._idle: SimpleQueue[Analyser] = SimpleQueue()
        self._stopped = threading.Event()
        self._done = 0

    def settled(self, jobs: Sequence[RepositoryJob]) -> dict[RepositoryJob, _Attempt]:
        analysers = [Analyser() for _ in range(max(1, min(cores(), len(jobs))))]
        for analyser in analysers:
            self._idle.put(analyser)
        pool = ThreadPoolExecutor(len(analysers))
        try:
            due, waiting = writers_first(jobs), 0
            while due:
                total = self._done + len(due) + waiting
                for future in as_completed([pool.submit(self._analyse, job) for job in due]):
                    future.result()
                    self._done += 1
                    self._progress(self._done, total)
                stale = [job for job in jobs if self._is_stale(job)]
                due = self._first(stale)
                waiting = len(stale) - len(due)
        finally:
            self._stopped.set()
            pool.shutdown(wait=False, cancel_futures=True)
            for analyser in analysers:
                analyser.close()
        return self._attempts

    def _analyse(self, job: RepositoryJob) -> None:
        earlier, files = self._attempts.get(job), JobFiles(self._repository.files, job)
        attempt = _Attempt(files, _JobLookups(job, files, self._catalog), earlier.round + 1 if earlier else 1)
        lookups, analyser = cast(Lookups, attempt.lookups), self._idle.get()
        try:
            for start in job.starts:
                if self._stopped.is_set():
                    return
                analysis = hinting.analyse(analyser, Bundle(start.job, lookups, hints=hints_of(job.name, self._hints)))
                attempt.reports.append(in_repository(analysis.report, files))
                attempt.kept.append({*analysis.kept_arguments, *analysis.partial_arguments})
                attempt.analyses.append(_kept(analysis, attempt.reports[-1], files))
                attempt.read.update(file.uri for file in analysis.files)
            if job.translation:
                attempt.reports.append(in_repository(job.translated(lookups, analyser), files))
        finally:
            self._idle.put(analyser)
        self._catalog.record(job, attempt.reports)
        self._attempts[job] = attempt

    def _is_stale(self, job: RepositoryJob) -> bool:
        attempt = self._attempts[job]
        reads = {name for report in attempt.reports for name in report.reads}
        writes = {name for report in attempt.reports for name in report.writes}
        return attempt.round < ROUNDS and attempt.lookups.has_changed(writes - reads)

    def _first(self, stale: list[RepositoryJob]) -> list[RepositoryJob]:
        """Those that no other stale job feeds, directly or not. In a cycle that is all of them."""
        name_of = cache(self._catalog.name_of)
        reports = [
            (job, Report(job.name, tuple(map(name_of, report.reads)), tuple(map(name_of, report.writes))))
            for job, attempt in self._attempts.items()
            for report in attempt.reports
        ]
        readers: dict[RepositoryJob, set[RepositoryJob]] = {}
        for writer, reader, _ in links.between(reports):
            readers.setdefault(writer, set()).add(reader)
        fed, pending = set[RepositoryJob](), [*stale]
        while pending:
            pending += (more := readers.get(pending.pop(), set()) - fed)
            fed |= more
        return [job for job in stale if job not in fed] or stale
