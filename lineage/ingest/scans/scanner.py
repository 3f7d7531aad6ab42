"""One worker's view of a source during a scan, from which it refreshes the source's jobs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from lineage.analysis import bundle
from lineage.analysis.sandbox import Analyser
from lineage.aws.access import Access, Denied, Missing
from lineage.aws.files import Files
from lineage.connectors.glue.discovery import CALLS_AT_ONCE
from lineage.connectors.glue.listing_cache import listed
from lineage.ingest.jobs import run_history
from lineage.ingest.jobs.argument_keys import DEFAULTS, digest
from lineage.ingest.jobs.argument_sets import ArgumentSets
from lineage.ingest.jobs.lookups import JobLookups, Texts, unwritten_paths
from lineage.ingest.jobs.refresh import Outcome, Refresh, Variant, current_analyses, sees_other_schemas
from lineage.ingest.jobs.stored_catalog import SourceCatalog
from lineage.ingest.scans.control import warn
from lineage.models import Job, Run, Scan


class Account:
    def __init__(self, scan: Scan, access: Access, analyser: Analyser) -> None:
        scan.source.refresh_from_db()  # another worker may have discovered it
        self._scan, self._access, self._analyser = scan, access, analyser
        self._files, self._catalog = Files(access), SourceCatalog(scan.source)

    def prepare(self, jobs: Sequence[Job]) -> None:
        """Fetches together what `refresh` will need for these jobs."""
        self._listed = listed(self._scan, self._access)
        self._known: dict[int, list[Run]] = defaultdict(list)
        for run in Run.objects.filter(job__in=jobs, scanned=True):
            self._known[run.job_id].append(run)
        with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
            self._recent: dict[int, Future[run_history.History]] = {
                job.pk: pool.submit(run_history.read, self._access, job.name, self._known[job.pk])
                for job in jobs
                if job.kind == Job.Kind.GLUE
            }
            self._analyses = current_analyses(jobs)
            self._unwritten = unwritten_paths(self._analyses)

    def refresh(self, job: Job) -> Outcome:
        previous, lookups = self._analyses[job.pk], self._lookups(job, self._unwritten[job.pk])
        refresh = Refresh(job, previous, lookups, self._analyser, self._files, job.account)
        if job.kind == Job.Kind.VIEW:
            arguments = {"--database": job.definition["Database"]}
            view = bundle.Job(job.name, view_script(job), arguments, dialect=job.definition["Dialect"])
            refresh.carry_verdicts(variants := [Variant(DEFAULTS, view, digest(job.definition))])
            return refresh.finish(refresh.update(variants))
        if (definition := self._listed.definitions.get(job.name)) is None:
            return Outcome()  # deleted since discovery, which the next scan will find
        known, triggers = self._known[job.pk], (self._listed.triggers or {}).get(job.name, [])
        sets = ArgumentSets(job, definition, refresh, known, triggers, all_triggers=self._listed.triggers is not None)
        return sets.refresh(
            self._history(self._recent.pop(job.pk).result), lambda: run_history.read(self._access, job.name)
        )

    def stale_readers(self, jobs: Sequence[Job]) -> Iterator[int]:
        """Those that read a path whose schema has been learned, or has changed, since their analysis."""
        analyses = current_analyses(jobs)
        unwritten = unwritten_paths(analyses)
        for job in jobs:
            if sees_other_schemas(analyses[job.pk].values(), self._lookups(job, unwritten[job.pk])):
                yield job.pk

    def _lookups(self, job: Job, unwritten: Collection[str]) -> JobLookups:
        files = Texts({view_script(job): job.definition["Sql"]}) if job.kind == Job.Kind.VIEW else self._files
        return JobLookups(job, files, self._catalog, unwritten=unwritten, listed=self._scan.source.locations)

    def _history(self, read: Callable[[], run_history.History]) -> run_history.History:
        try:
            return read()
        except Missing:  # deleted since it was listed, which the next scan will find
            pass
        except Denied as refusal:
            text = f"{refusal} Runs stay as they were last seen."
            if not self._scan.lines.filter(text=text).exists():
                warn(self._scan, text)
        return run_history.History()


def view_script(view: Job) -> str:
    return f"glue://{view.account}/{view.region}/{view.name}.sql"
