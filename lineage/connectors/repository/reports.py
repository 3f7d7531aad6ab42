"""Makes one report of a job's analyses, in the repository's terms: its paths, its lines and its datasets' names."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from lineage.analysis.gap_codes import GapCode
from lineage.analysis.naming.symbols import REGION
from lineage.analysis.report import Edge, Endpoint, Evidence, Gap, Parameter, Quote, Report
from lineage.connectors.repository.catalog import GrowingCatalog
from lineage.connectors.repository.citations import Citations
from lineage.connectors.repository.deployment import Problem
from lineage.connectors.repository.files import JobFiles
from lineage.connectors.repository.jobs import LOCAL, RepositoryJob, Start
from lineage.connectors.repository.reading import Repository

Cited = tuple[Evidence, ...]
_LOCAL = re.compile(rf"(?<![\w/]){LOCAL}/")


def in_repository(report: Report, files: JobFiles) -> Report:
    """Names each file by its path in the repository. All its jobs are taken to run in one Region."""

    @cache
    def moved(item: Evidence) -> Evidence:
        return replace(item, file=path) if isinstance(item, Quote) and (path := files.path_of(item.file)) else item

    report = report.with_evidence(lambda evidence: tuple(map(moved, evidence)))
    report = report.renamed(lambda name: name.replace(".{region}.", f".{REGION}."))
    gaps = (replace(gap, reason=_LOCAL.sub("", gap.reason), subject=_LOCAL.sub("", gap.subject)) for gap in report.gaps)
    return replace(report, gaps=tuple(gaps))


def gap_of(problem: Problem, citations: Citations) -> Gap:
    return Gap(None, problem.reason, problem.code, (citations.of_place(problem.place),), subject=problem.subject)


class Reports:
    def __init__(self, repository: Repository, catalog: GrowingCatalog) -> None:
        self._symbols, self._catalog = repository.deployment.symbols, catalog
        self._citations, self._name_of = Citations(repository.checkout), cache(catalog.name_of)

    def finished(
        self, job: RepositoryJob, reports: Sequence[Report], kept: Sequence[Collection[str]], listed: Iterable[str]
    ) -> Report:
        """`kept` has the arguments that each start's report rests on, and `listed` the databases that the job lists."""
        parts = [*map(self._with_lines, reports, job.starts), *reports[len(job.starts) :]]
        report = _merged(job.name, (part.renamed(self._name_of) for part in parts))
        if job.translation or job.texts:  # what their evidence quotes is no file of the repository
            definition = self._citations.of_place(job.place)
            report = report.with_evidence(lambda evidence: (*(() if job.translation else evidence), definition))
        gaps = [*(gap_of(problem, self._citations) for problem in job.problems), *self._unset(job, report, kept)]
        for database in sorted(filter(self._catalog.is_crawled, listed)):
            reason = f"A crawler fills {database}, so it may have tables that the repository does not show."
            gaps.append(Gap(None, reason, GapCode.MISSING_TABLE, subject=database))
        for table in filter(self._catalog.is_ambiguous, report.reads):
            reason = f"Crawlers would name several folders {table}, and only their runs decide which one gets the name."
            gaps.append(Gap(None, reason, GapCode.MISSING_TABLE, sources=(Endpoint(table),), subject=table))
        return replace(report, gaps=(*dict.fromkeys(gaps), *report.gaps), failed=report.failed or not parts)

    def _with_lines(self, report: Report, start: Start) -> Report:
        """Adds the line that sets an argument after each mention of that argument."""

        @cache
        def cited(item: Evidence) -> Cited:
            if not isinstance(item, Parameter) or not (place := start.places.get(item.parameter)):
                return (item,)
            is_whole = item.value == start.job.arguments.get(item.parameter)
            return item, self._citations.of_argument(place, item.parameter, item.value if is_whole else None)

        return report.with_evidence(lambda evidence: tuple(one for item in evidence for one in cited(item)))

    def _unset(self, job: RepositoryJob, report: Report, kept: Sequence[Collection[str]]) -> Iterator[Gap]:
        """A gap for each unset variable that a dataset's name, the script or a needed argument rests on."""
        uses = [(name, job.place) for name in (*report.reads, *report.writes)]
        for start, names in zip(job.starts, kept, strict=True):
            needed = sorted(name for name in names if not name.startswith(("--extra-", "--additional-")))
            uses[:0] = ((start.job.arguments[name], start.places.get(name, job.place)) for name in needed)
            uses += [(start.job.script, job.place)] * report.failed
        unset = {one.variable: place for text, place in reversed(uses) for one in self._symbols.within(text)}
        for variable in sorted(filter(None, unset)):
            reason = f"The variable {variable} is not set. Give it with --var {variable}=VALUE."
            yield gap_of(Problem(reason, GapCode.UNSET_VARIABLE, unset[variable], variable), self._citations)


def _merged(name: str, reports: Iterable[Report]) -> Report:
    """Of an edge that several argument sets give, the most confident one is kept."""
    parts, edges = [*reports], dict[object, Edge]()
    for edge in (edge for part in parts for edge in part.edges):
        key = edge.source, edge.target, edge.kind, edge.via
        if key not in edges or edges[key].confidence < edge.confidence:
            edges[key] = edge
    return Report(
        name,
        tuple(sorted({dataset for part in parts for dataset in part.reads})),
        tuple(sorted({dataset for part in parts for dataset in part.writes})),
        tuple(edges.values()),
        tuple({(gap.target, gap.reason): gap for part in parts for gap in part.gaps}.values()),
        tuple(dict.fromkeys(output for part in parts for output in part.outputs)),
        any(part.failed for part in parts),
        tuple(dict.fromkeys(end for part in parts for end in part.removals)),
        tuple(dict.fromkeys(resource for part in parts for resource in part.resources)),
    )
