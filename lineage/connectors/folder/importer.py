"""Analyses bundles on the local disk into the store."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from lineage import store
from lineage.analysis import hinting, sandbox
from lineage.analysis.bundle import Bundle, BundleError
from lineage.analysis.naming import prefix_of
from lineage.analysis.report import Json, Report
from lineage.analysis.sandbox import Analyser
from lineage.connectors.folder import job_identity
from lineage.connectors.folder.connector import FolderConnector
from lineage.connectors.glue.jobs import stored_definition
from lineage.ingest.jobs.argument_keys import dated, key_of
from lineage.ingest.jobs.refresh import SCANNED, SCHEMA_ROUNDS, Outcome, current_analyses
from lineage.ingest.pipeline import Pipeline
from lineage.models import NO_ACCOUNT, Access, Analysis, Dataset, Job
from lineage.store.catalog import has_scanned_catalog
from lineage.store.folders import paths_around
from lineage.store.hints import hints_for
from lineage.store.takeover import scanned_jobs

NAME_LENGTH = 255  # as in Glue
SETS_COMPARED = 20


class Importer:
    """Call `add` for each bundle, and then `settle`."""

    def __init__(self, analyser: Analyser, account: str, region: str) -> None:
        self._analyser, self._account, self._region = analyser, account, region
        self._added: dict[int, tuple[Job, Path]] = {}
        self.kept_catalog = False
        """Whether a bundle's tables were left out, because a scan has read the catalog."""

    def add(self, path: Path, name: str | None = None, *, same: bool = False) -> tuple[Job, Outcome]:
        """Imports one bundle. If it raises `BundleError`, it has stored nothing.

        `name` is the job's, if not its own. `same` says that it is a new version of the stored job of that name.
        """
        loaded = FolderConnector(path, name)
        name = str(loaded.definition["Name"])
        if len(name) > NAME_LENGTH or not name.isprintable():
            raise BundleError(f"{path}: a job's name is one line of at most {NAME_LENGTH} characters")
        job, new = Job.objects.get_or_create(account=self._account, region=self._region, kind=Job.Kind.GLUE, name=name)
        if job.pk in self._added and not path.samefile(first := self._added[job.pk][1]):
            raise BundleError(f"{path} is a job named {job.name}, as {first} is: import it with --name")
        if scanned_jobs().filter(pk=job.pk).exists():
            return job, Outcome(failure=SCANNED)
        definition = stored_definition(loaded.definition)
        definition["Import"] = job_identity.place_of(path) | {"digest": loaded.fingerprint(job)}
        if not (new or same or job_identity.is_new_version(job, definition, self._preview(job, loaded))):
            raise BundleError(
                f"{path} does not seem to be the job {job.name} that came from {job_identity.origin(job)}: "
                "import it under another name with --name, or as that job's new version with --replace"
            )
        job.definition = definition
        job.save(update_fields=["definition"])
        tables = [table for database in loaded.contents.databases() for table in loaded.contents.tables(database)]
        if has_scanned_catalog(self._account, self._region):
            self.kept_catalog |= bool(tables)
        else:
            store.mirror_catalog(self._account, self._region, tables)
        self._added[job.pk] = (job, path)
        return job, self._pipeline(job).refresh(job, loaded)

    def settle(self) -> Iterator[tuple[Job, Outcome]]:
        """Analyses again each job that read a path before the job that writes it was added, now or in the past."""
        unavailable: set[int] = set()
        for _ in range(SCHEMA_ROUNDS):
            for job, analyses in self._earlier_readers(unavailable):
                if path := _unchanged_bundle(job, analyses):
                    self._added[job.pk] = (job, path)
                else:
                    unavailable.add(job.pk)
                    yield job, Outcome(failure="A path that it reads has other columns now: import it again.")
            settled = True
            for job, path in self._added.values():
                loaded = FolderConnector(path, job.name)
                pipeline = self._pipeline(job)
                if pipeline.reads_changed_schema(job, loaded.lookups(job)):
                    settled = False
                    yield job, pipeline.refresh(job, loaded)
            if settled:
                return

    def _pipeline(self, job: Job) -> Pipeline:
        return Pipeline([job], self._analyser, None if job.account == NO_ACCOUNT else job.account)

    def _earlier_readers(self, skipped: Collection[int]) -> Iterator[tuple[Job, Collection[Analysis]]]:
        """Yields the jobs of past imports, in any account, that read a path where an added job writes other columns."""
        written = Dataset.objects.nodes().filter(
            kind=Dataset.Kind.PATH, accesses__job__among=[*self._added], accesses__writes=True
        )
        names = paths_around(set(written.values_list("name", flat=True)))
        reads = Access.objects.filter(dataset__name__among=names, writes=False, current=True)
        readers = Job.objects.filter(pk__in=reads.values("job"))
        jobs = list(readers.filter(source=None).exclude(pk__among=[*self._added, *skipped]))
        analyses = current_analyses(jobs)
        for job in jobs:
            if any(
                sandbox.digest(store.written_schema(lookup.arguments[0], reader=job)) != lookup.digest
                for analysis in analyses[job.pk].values()
                for lookup in analysis.asked()
                if lookup.method == "table_at" and prefix_of(lookup.arguments[0]) in names
            ):
                yield job, analyses[job.pk].values()

    def _preview(self, job: Job, loaded: FolderConnector) -> Iterator[Report]:
        """Analyses the first few argument sets, and stores nothing."""
        given: list[Json] = [{}, *(run["Arguments"] for run in loaded.runs)]
        starts = {key_of(loaded.template, one): one for one in given}
        account, region = (self._account, self._region) if self._account != NO_ACCOUNT else (None, None)
        for overrides in [*starts.values()][:SETS_COMPARED]:
            started = replace(loaded.template(overrides), dated=dated(overrides))
            bundle = Bundle(started, loaded.lookups(job), account, region, hints=hints_for(job))
            yield hinting.analyse(self._analyser, bundle).report


def _unchanged_bundle(job: Job, analyses: Iterable[Analysis]) -> Path | None:
    """Returns the job's bundle if it is unchanged on disk. An import must not pick up edits that nobody asked for."""
    if not (imported := job.definition.get("Import")):
        return None
    path = job_identity.on_disk(imported["path"])
    try:
        loaded = FolderConnector(path, job.name)
    except BundleError:
        return None
    if imported.get("digest") != loaded.fingerprint(job):
        return None
    asked = {lookup for analysis in analyses for lookup in analysis.asked() if lookup.method != "table_at"}
    return None if any(map(loaded.lookups(job).has_changed, asked)) else path
