"""Analyses bundles on the local disk into the store."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from lineage import store
from lineage.analysis import folder, sandbox
from lineage.analysis.bundle import Bundle, BundleError, Lookups
from lineage.analysis.bundle import Job as Started
from lineage.analysis.naming import prefix_of
from lineage.analysis.report import Json, Report
from lineage.analysis.sandbox import Analyser
from lineage.connectors.folder import job_identity
from lineage.connectors.glue import jobs as glue
from lineage.ingest.jobs import run_history as runs
from lineage.ingest.jobs.argument_keys import dated, digest, key_of
from lineage.ingest.jobs.argument_sets import ArgumentSets, Start
from lineage.ingest.jobs.lookups import JobLookups
from lineage.ingest.jobs.refresh import SCHEMA_ROUNDS, Outcome, Refresh, current_analyses, sees_other_schemas
from lineage.ingest.jobs.stored_arguments import stored_definition
from lineage.models import Access, Analysis, Dataset, Job
from lineage.store.digests import keyed_digest
from lineage.store.text import clipped

NO_ACCOUNT = "000000000000"
NAME_LENGTH = 255  # as in Glue
SETS_COMPARED = 20


@dataclass(frozen=True, slots=True)
class _Loaded:
    """A bundle or a lone file, with its arguments' real values."""

    path: Path
    definition: Json
    runs: list[Json]
    lookups: Lookups

    @classmethod
    def of(cls, path: Path, name: str | None = None) -> _Loaded:
        bundle = folder.load(path)
        definition = glue.definition(folder.definition(path)) | {"Name": name or bundle.job.name}
        return cls(path, definition, folder.runs(path), bundle.lookups)

    @property
    def digest(self) -> str:
        return keyed_digest(digest([self.definition, [run["Arguments"] for run in self.runs]]))


class Importer:
    """`add` each bundle, then `settle`."""

    def __init__(self, analyser: Analyser, account: str, region: str) -> None:
        self._analyser, self._account, self._region = analyser, account, region
        self._added: dict[int, tuple[Job, Path]] = {}

    def add(self, path: Path, name: str | None = None, *, same: bool = False) -> tuple[Job, Outcome]:
        """Raises `BundleError`, and then has stored nothing.

        `name` is the job's, if not its own. `same` says that it is a new version of the stored job of that name.
        """
        loaded = _Loaded.of(path, name)
        name = str(loaded.definition["Name"])
        if len(name) > NAME_LENGTH or not name.isprintable():
            raise BundleError(f"{path}: a job's name is one line of at most {NAME_LENGTH} characters")
        job, new = Job.objects.get_or_create(account=self._account, region=self._region, kind=Job.Kind.GLUE, name=name)
        if job.pk in self._added and not path.samefile(first := self._added[job.pk][1]):
            raise BundleError(f"{path} is a job named {job.name}, as {first} is: import it with --name")
        definition = stored_definition(loaded.definition)
        definition["Import"] = job_identity.place_of(path) | {"digest": loaded.digest}
        if not (new or same or job_identity.is_new_version(job, definition, self._preview(job, loaded))):
            raise BundleError(
                f"{path} does not seem to be the job {job.name} that came from {job_identity.origin(job)}: "
                "import it under another name with --name, or as that job's new version with --replace"
            )
        job.definition = definition
        job.save(update_fields=["definition"])
        tables = [table for database in loaded.lookups.databases() for table in loaded.lookups.tables(database)]
        store.mirror_catalog(self._account, self._region, tables)
        self._added[job.pk] = (job, path)
        return job, self._refresh(job, loaded)

    def settle(self) -> Iterator[tuple[Job, Outcome]]:
        """Analyses again each job that read a path before the job that writes it was added, now or in the past."""
        out_of_reach: set[int] = set()
        for _ in range(SCHEMA_ROUNDS):
            for job, analyses in self._earlier_readers(out_of_reach):
                if path := _unchanged_bundle(job, analyses):
                    self._added[job.pk] = (job, path)
                else:
                    out_of_reach.add(job.pk)
                    yield job, Outcome(failure="A path that it reads has other columns now: import it again.")
            settled = True
            for job, path in self._added.values():
                loaded = _Loaded.of(path, job.name)
                if sees_other_schemas(current_analyses([job])[job.pk].values(), _lookups(job, loaded)):
                    settled = False
                    yield job, self._refresh(job, loaded)
            if settled:
                return

    def _earlier_readers(self, skipped: Collection[int]) -> Iterator[tuple[Job, Collection[Analysis]]]:
        """The jobs of past imports that took a path to have other columns than an added job writes there."""
        written = Dataset.objects.nodes().filter(
            kind=Dataset.Kind.PATH, accesses__job__among=[*self._added], accesses__writes=True
        )
        names = set(written.values_list("name", flat=True))
        reads = Access.objects.filter(dataset__in=written, writes=False, current=True)
        readers = Job.objects.filter(pk__in=reads.values("job"), account=self._account, region=self._region)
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

    def _refresh(self, job: Job, loaded: _Loaded) -> Outcome:
        account = None if self._account == NO_ACCOUNT else self._account
        refresh = Refresh(job, current_analyses([job])[job.pk], _lookups(job, loaded), self._analyser, account=account)
        seen = [_run(run) for run in loaded.runs]
        # A run without a time cannot be remembered, so it counts for as long as the bundle has it, as a trigger does.
        timeless = [Start(run.arguments, failed=runs.has_failed(run)) for run in seen if not run.started_at]
        known = [*job.runs.filter(scanned=True)]
        sets = ArgumentSets(job, loaded.definition, refresh, known, timeless, all_triggers=job.source_id is None)
        return sets.refresh(runs.History([run for run in seen if run.started_at]))

    def _preview(self, job: Job, loaded: _Loaded) -> Iterator[Report]:
        """Reports on the first few argument sets, which are not stored."""
        given: list[Json] = [{}, *(run["Arguments"] for run in loaded.runs)]
        starts = {key_of(loaded.definition, one): one for one in given}
        place = (None, None) if self._account == NO_ACCOUNT else (self._account, self._region)
        for overrides in [*starts.values()][:SETS_COMPARED]:
            started = replace(Started.from_glue(loaded.definition, overrides), dated=dated(overrides))
            yield self._analyser.analyse(Bundle(started, _lookups(job, loaded), *place)).report


def _run(run: Json) -> glue.Run:
    """A bundle may have been written by hand."""
    name = run.get("Id") or keyed_digest(digest([str(run["StartedOn"]), run["Arguments"]]))
    state, trigger = (str(run.get(key) or "") for key in ("JobRunState", "TriggerName"))
    times = run["StartedOn"], run["CompletedOn"]
    return glue.Run(clipped(str(name), 255), clipped(state, 32), *times, run["Arguments"], clipped(trigger, 255))


def _unchanged_bundle(job: Job, analyses: Iterable[Analysis]) -> Path | None:
    """Where a job was imported from, if all is there as it was. Edits made since are not this import's to take in."""
    if not (imported := job.definition.get("Import")):
        return None
    path = job_identity.on_disk(imported["path"])
    try:
        loaded = _Loaded.of(path, job.name)
    except BundleError:
        return None
    lookups = _lookups(job, loaded)
    same = imported.get("digest") == loaded.digest and all(
        sandbox.digest(sandbox.answer(lookups, lookup.method, lookup.arguments)) == lookup.digest
        for lookup in {lookup for analysis in analyses for lookup in analysis.asked()}
        if lookup.method != "table_at"
    )
    return path if same else None


def _lookups(job: Job, loaded: _Loaded) -> JobLookups:
    return JobLookups(job, loaded.lookups, loaded.lookups)
