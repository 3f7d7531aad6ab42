"""Analyses one version of a repository, and gives each job's lineage in the form in which it is compared."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from appliance.check.diff import code_lines
from appliance.repositories import Progress
from lineage.analysis import bundle
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.hints import NamedHint
from lineage.analysis.naming.symbols import ACCOUNT, REGION, SYMBOL
from lineage.analysis.report import Endpoint, Report
from lineage.connectors.repository import analysing
from lineage.connectors.repository.catalog import GrowingCatalog
from lineage.connectors.repository.jobs import RepositoryJob
from lineage.connectors.repository.reading import Repository
from lineage.connectors.statements.outline import outline_of

Key = tuple[str, str]
"""A job's kind and its name."""


@dataclass(frozen=True, slots=True)
class Analysed:
    result: analysing.Result
    report: Report
    uses: frozenset[Endpoint]
    """What it needs although no edge shows it."""

    @property
    def job(self) -> RepositoryJob:
        return self.result.job

    @property
    def paths(self) -> list[str]:
        """The files of its code, the script first."""
        return [*dict.fromkeys([self.job.script, *(file.uri.partition("!")[0] for file in self.result.code)])]

    @property
    def code(self) -> dict[str, list[str]]:
        """The lines of each file that are not comments, by the file's name alone, so that moving it changes nothing."""
        files = sorted(self.result.code, key=lambda file: file.uri)
        found = dict[str, list[str]]()
        for uri, text in dict.fromkeys((file.uri, file.text) for file in files):
            found.setdefault(uri.rpartition("/")[2], []).extend(code_lines(uri, text).values())
        return found

    @property
    def settings(self) -> object:
        """What the infrastructure code says of it, as far as that may bear on lineage."""
        starts = sorted(repr((one.job.script, sorted(one.job.arguments.items()))) for one in self.job.starts)
        return starts, self.job.translation and self.job.resource and self.job.resource.properties

    @property
    def unnamed_script(self) -> str:
        """The name of its script, if the repository does not say what the job is called once it is deployed."""
        job = self.job
        is_unnamed = not job.resource or job.name == job.resource.address or SYMBOL.search(job.name)
        return job.script.rpartition("/")[2] if is_unnamed and job.kind in ("glue", "emr", "script") else ""

    def values(self, argument: str) -> list[str]:
        return sorted({one.job.arguments[argument] for one in self.job.starts if argument in one.job.arguments})


class Revision:
    def __init__(
        self,
        repository: Repository,
        catalog: GrowingCatalog | None,
        account: str,
        region: str,
        hints: Sequence[NamedHint] = (),
    ) -> None:
        self.repository, self._place = repository, f":{region}:{account}:"
        queries = {job for job in repository.jobs if _is_query(job)}
        for job in queries:  # so that the columns which a query takes are reported
            job.starts = [replace(start, job=replace(start.job, command=bundle.QUERY)) for start in job.starts]
        with Progress() as progress:
            results = analysing.analyse(repository, progress=progress.show, catalog=catalog, hints=hints)
        self.jobs: dict[Key, Analysed] = {}
        counts = Counter((one.job.kind, one.job.name) for one in results)
        self.namesakes = {key for key, count in counts.items() if count > 1}
        for result in results:
            job = result.job
            where = f" ({job.resource.root if job.resource else job.script})" * ((job.kind, job.name) in self.namesakes)
            key = next(key for key in _keys(job.kind, job.name + where) if key not in self.jobs)
            self.jobs[key] = self._analysed(result, key[1], job in queries)

    def _analysed(self, result: analysing.Result, name: str, is_query: bool) -> Analysed:
        report = replace(result.report, job=name).renamed(self._placed)
        report = replace(report, resources=tuple(replace(one, arn=self._placed(one.arn)) for one in report.resources))
        uses = {
            replace(source, column=gap.subject, field=None)
            for gap in report.gaps
            if gap.code is GapCode.NO_COLUMN and gap.subject
            for source in gap.sources
        }
        if is_query:
            uses.update(edge.source for edge in report.edges)
            gaps = (replace(gap, target=None) for gap in report.gaps)
            report = Report(name, report.reads, gaps=tuple(gaps), failed=report.failed)
        return Analysed(result, report, frozenset(uses))

    def _placed(self, name: str) -> str:
        """An ARN is valid only with an account and a Region."""
        return name.replace(f":{REGION}:{ACCOUNT}:", self._place) if name.startswith("arn:") else name


def _keys(kind: str, name: str) -> Iterator[Key]:
    yield kind, name
    yield from ((kind, f"{name} {number}") for number in range(2, 2**31))


def _is_query(job: RepositoryJob) -> bool:
    return job.kind == "athena" and all(outline_of(text, "athena").verb == "select" for text in job.texts.values())
