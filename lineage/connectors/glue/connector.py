"""The Glue connector, which lists Glue's jobs and the catalog's views, and fetches each as code to analyse."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import pairwise

from lineage.analysis import bundle
from lineage.aws.access import Access, AwsError, Denied, Identity, Missing
from lineage.connectors.glue import jobs as glue
from lineage.connectors.glue.discovery import CALLS_AT_ONCE, Discovery
from lineage.connectors.glue.listing_cache import cached_listing
from lineage.connectors.glue.permissions import CATALOG_PERMISSIONS, PERMISSIONS
from lineage.connectors.stepfunctions.starts import with_state_machines
from lineage.ingest.connector import JobBundle, JobList, ScanConnector
from lineage.ingest.jobs import run_history
from lineage.ingest.jobs.argument_sets import JobStarts
from lineage.ingest.jobs.lookups import InMemoryFiles
from lineage.ingest.jobs.run_history import History
from lineage.ingest.scans.control import warn
from lineage.models import Job, Run, Source


class CatalogConnector(ScanConnector):
    """Reads the catalog alone, where Glue's jobs are not scanned. Every other service names its tables."""

    permissions = CATALOG_PERMISSIONS
    endpoints = {"glue": ("glue:Get*",)}

    @classmethod
    def is_implied(cls, source: Source, chosen: Collection[str]) -> bool:
        return "glue" not in chosen

    def list_jobs(self, identity: Identity) -> Iterable[JobList]:
        Discovery(self.scan, self.access, identity).store_catalog()
        return ()


class GlueConnector(ScanConnector):
    title = "Glue"
    job_kinds = (Job.Kind.GLUE, Job.Kind.VIEW)
    permissions = PERMISSIONS
    endpoints = {"glue": ("glue:Get*",)}

    @classmethod
    def includes(cls, source: Source, job: Job) -> bool | None:
        return source.views if job.kind == Job.Kind.VIEW else None

    @classmethod
    def jobs_with_code(cls, access: Access) -> Iterable[bundle.Job]:
        with suppress(AwsError):  # the test has reported it
            yield from map(bundle.Job.from_glue, access.listing("glue", "get_jobs", "Jobs", MaxResults=200))

    def list_jobs(self, identity: Identity) -> Iterable[JobList]:
        return Discovery(self.scan, self.access, identity).run()

    def prepare(self, jobs: Sequence[Job]) -> None:
        self._definitions, self._triggers = cached_listing(self.scan, self.access)
        self._stored_runs: dict[int, list[Run]] = defaultdict(list)
        for run in Run.objects.filter(job__in=jobs, scanned=True):
            self._stored_runs[run.job_id].append(run)
        jobs = [job for job in jobs if job.kind == Job.Kind.GLUE]
        pool = ThreadPoolExecutor(CALLS_AT_ONCE)
        self._recent_runs = {job.pk: pool.submit(self._read_runs, job, self._stored_runs[job.pk]) for job in jobs}
        pool.shutdown(wait=False)  # the first jobs are analysed while the others' runs arrive
        self._next = {job.pk: following for job, following in pairwise(jobs)}

    def fetch(self, job: Job) -> JobBundle | None:
        if job.kind == Job.Kind.VIEW:
            script, definition = f"glue://{job.account}/{job.region}/{job.name}.sql", job.definition
            view = bundle.Job(job.name, script, {"--database": definition["Database"]}, dialect=definition["Dialect"])
            return JobBundle(view, self.lookups(job, InMemoryFiles({script: definition["Sql"]})))
        if job.name not in self._definitions:
            return None  # it was deleted after discovery, and the next scan will retire it
        if following := self._next.get(job.pk):
            self._read_script_ahead(following)
        starts = JobStarts(
            template=partial(bundle.Job.from_glue, self._definitions[job.name]),
            triggers=(self._triggers or {}).get(job.name, []),
            all_triggers=self._triggers is not None,
            stored_runs=self._stored_runs[job.pk],
            history=self._recent_history(job),
            read_whole_history=partial(self._read_runs, job),
        )
        return JobBundle(starts.template({}), self.lookups(job), with_state_machines(self, job, starts))

    def _read_script_ahead(self, job: Job) -> None:
        """Only a new job's script is sure to be needed. One that lies among a table's data is never read."""
        if not job.analysed_at and job.name in self._definitions:
            script = bundle.Job.from_glue(self._definitions[job.name]).script
            with suppress(bundle.Unavailable):
                if script.startswith("s3://") and not self._catalog.table_at(script):
                    self._files.read_ahead(script)

    def _read_runs(self, job: Job, stored: Sequence[Run] = ()) -> History:
        return run_history.read(glue.runs(self.access, job.name), stored)

    def _recent_history(self, job: Job) -> History:
        try:
            return self._recent_runs.pop(job.pk).result()
        except Missing:  # the job was deleted after it was listed
            pass
        except Denied as refusal:
            text = f"{refusal} Runs stay as they were last seen."
            if not self.scan.lines.filter(text=text).exists():
                warn(self.scan, text)
        return History()
