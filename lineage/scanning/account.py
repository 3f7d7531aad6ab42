"""One worker's view of a source during a scan, from which it refreshes the source's jobs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from lineage.analysis import bundle
from lineage.analysis.sandbox import Analyser
from lineage.aws import jobs as glue
from lineage.aws.access import Access, Denied, Missing
from lineage.aws.files import Files
from lineage.models import Analysis, Job, Run, Scan
from lineage.scanning import runs
from lineage.scanning.arguments import DEFAULTS, dated, digest, key_of
from lineage.scanning.catalog import SourceCatalog
from lineage.scanning.control import warn
from lineage.scanning.discovery import CALLS_AT_ONCE
from lineage.scanning.lookups import JobLookups, Texts, unwritten_paths
from lineage.scanning.refresh import Outcome, Refresh, Variant, current_analyses, sees_other_schemas

ARGUMENT_SETS = 200
Overrides = Mapping[str, str]


class Account:
    def __init__(self, scan: Scan, access: Access, analyser: Analyser) -> None:
        scan.source.refresh_from_db()  # another worker may have discovered it
        self._scan, self._access, self._analyser = scan, access, analyser
        self._files, self._catalog = Files(access), SourceCatalog(scan.source)
        self._triggered: dict[str, list[Overrides]] = defaultdict(list)
        for action in (action for trigger in scan.source.triggers.order_by("name") for action in trigger.starts):
            if action["kind"] == "job":
                self._triggered[action["name"]].append(action["arguments"])

    def prepare(self, jobs: Sequence[Job]) -> None:
        """Fetches together what `refresh` will need for these jobs."""
        with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
            self._recent: dict[int, Future[list[glue.Run]]] = {
                job.pk: pool.submit(glue.recent_runs, self._access, job.name)
                for job in jobs
                if job.kind == Job.Kind.GLUE
            }
            self._analyses = current_analyses(jobs)
            self._unwritten = unwritten_paths(self._analyses)
            self._known: dict[int, list[Run]] = defaultdict(list)
            for run in Run.objects.filter(job__in=jobs, scanned=True):
                self._known[run.job_id].append(run)

    def refresh(self, job: Job) -> Outcome:
        previous, lookups = self._analyses[job.pk], self._lookups(job, self._unwritten[job.pk])
        refresh = Refresh(job, previous, lookups, self._analyser, self._files, job.account)
        if job.kind == Job.Kind.VIEW:
            arguments = {"--database": job.definition["Database"]}
            view = bundle.Job(job.name, view_script(job), arguments, dialect=job.definition["Dialect"])
            refresh.update(Variant(DEFAULTS, view, digest(job.definition)))
            return refresh.finish()
        starts = self._argument_sets(job)
        others = [refresh.update(_variant(job, key, overrides)) for key, overrides in starts.items() if key != DEFAULTS]
        if DEFAULTS in starts or _defaults_suffice(job, others, previous.get(DEFAULTS)):
            refresh.update(_variant(job, DEFAULTS, starts.get(DEFAULTS, {})))
        return refresh.finish()

    def stale_readers(self, jobs: Sequence[Job]) -> Iterator[int]:
        """Those that read a path whose schema has been learned, or has changed, since their analysis."""
        analyses = current_analyses(jobs)
        unwritten = unwritten_paths(analyses)
        for job in jobs:
            if sees_other_schemas(analyses[job.pk].values(), self._lookups(job, unwritten[job.pk])):
                yield job.pk

    def _lookups(self, job: Job, unwritten: Collection[str]) -> JobLookups:
        files = Texts({view_script(job): job.definition["Sql"]}) if job.kind == Job.Kind.VIEW else self._files
        return JobLookups(job, files, self._catalog, unwritten=unwritten)

    def _argument_sets(self, job: Job) -> dict[str, Overrides]:
        """Of triggers and recent runs, by key. Among runs that differ only in a date, the latest stands for all."""
        starts: dict[str, Overrides] = {}
        for key, overrides in self._starts(job):
            # One that gives a date shows that the date varies, which one that leaves it at its default does not.
            if key not in starts or (overrides and len(dated(overrides)) > len(dated(starts[key]))):
                starts[key] = overrides
        if len(starts) > ARGUMENT_SETS:
            text = (
                f"{job.name} is started in {len(starts)} ways, of which only the limit of {ARGUMENT_SETS} is analysed."
            )
            warn(self._scan, text, job)
        return dict([*starts.items()][:ARGUMENT_SETS])

    def _starts(self, job: Job) -> Iterator[tuple[str, Overrides]]:
        for overrides in self._triggered.get(job.name, ()):
            yield key_of(job.definition, overrides), overrides
        try:
            seen = self._recent[job.pk].result()
        except Missing:  # deleted since it was listed, which the next scan will find
            seen = []
        except Denied as refusal:
            seen, text = [], f"{refusal} Runs stay as they were last seen."
            if not self._scan.lines.filter(text=text).exists():
                warn(self._scan, text)
        for run in runs.remember(job, self._known[job.pk], seen):
            yield run.key, run.arguments


def view_script(view: Job) -> str:
    return f"glue://{view.account}/{view.region}/{view.name}.sql"


def _variant(job: Job, key: str, overrides: Overrides) -> Variant:
    defaults = bundle.Job.from_glue(job.definition)
    started = replace(bundle.Job.from_glue(job.definition, overrides), dated=dated(overrides))
    return Variant(key, started, digest([defaults.script, defaults.command, defaults.arguments, key, started.dated]))


def _defaults_suffice(job: Job, others: Sequence[Analysis], previous: Analysis | None) -> bool:
    """Not where every known start names its data with an argument that has no default: that would be a needless gap."""
    if not others:
        return True
    defaults = bundle.Job.from_glue(job.definition).arguments
    needed = set.intersection(*(set(analysis.inputs["cites"]) for analysis in others)) - defaults.keys()
    return not needed or (previous is not None and not previous.inputs["gaps"])
