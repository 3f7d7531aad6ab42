"""Analyses bundles on the local disk into the store."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from dataclasses import asdict
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from lineage import store
from lineage.analysis import folder, sandbox
from lineage.analysis.bundle import Bundle, BundleError
from lineage.analysis.naming import prefix_of
from lineage.analysis.redaction import redact_arguments
from lineage.analysis.sandbox import Analyser
from lineage.aws.jobs import definition
from lineage.models import Access, Analysis, Dataset, Job
from lineage.scanning.arguments import DEFAULTS, digest
from lineage.scanning.lookups import JobLookups
from lineage.scanning.refresh import SCHEMA_ROUNDS, Outcome, Refresh, Variant, current_analyses, sees_other_schemas

NO_ACCOUNT = "000000000000"
NAME_LENGTH = 255  # as in Glue


class Importer:
    """`add` each bundle, then `settle`."""

    def __init__(self, analyser: Analyser, account: str, region: str) -> None:
        self._analyser, self._account, self._region = analyser, account, region
        self._added: dict[int, tuple[Job, Path]] = {}

    def add(self, path: Path) -> tuple[Job, Outcome]:
        """Raises `BundleError`, and then has stored nothing."""
        bundle = folder.load(path)
        if len(bundle.job.name) > NAME_LENGTH or not bundle.job.name.isprintable():
            raise BundleError(f"{path}: a job's name is one line of at most {NAME_LENGTH} characters")
        job, _ = Job.objects.get_or_create(
            account=self._account, region=self._region, kind=Job.Kind.GLUE, name=bundle.job.name
        )
        if job.pk in self._added and not path.samefile(first := self._added[job.pk][1]):
            raise BundleError(f"{path} is a job named {job.name}, as {first} is")
        job.definition = definition(folder.definition(path))
        job.save(update_fields=["definition"])
        tables = [table for database in bundle.lookups.databases() for table in bundle.lookups.tables(database)]
        store.mirror_catalog(self._account, self._region, tables)
        self._added[job.pk] = (job, path)
        return job, self._refresh(job, bundle, path)

    def settle(self) -> Iterator[tuple[Job, Outcome]]:
        """Analyses again each job that read a path before the job that writes it was added, now or in the past."""
        out_of_reach: set[int] = set()
        for _ in range(SCHEMA_ROUNDS):
            for job, analysis in self._earlier_readers(out_of_reach):
                if path := _unchanged_bundle(job, analysis):
                    self._added[job.pk] = (job, path)
                else:
                    out_of_reach.add(job.pk)
                    yield job, Outcome(failure="A path that it reads has other columns now: import it again.")
            settled = True
            for job, path in self._added.values():
                bundle = folder.load(path)
                if sees_other_schemas(current_analyses([job])[job.pk].values(), _lookups(job, bundle)):
                    settled = False
                    yield job, self._refresh(job, bundle, path)
            if settled:
                return

    def _earlier_readers(self, skipped: Collection[int]) -> Iterator[tuple[Job, Analysis]]:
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
            if (analysis := analyses[job.pk].get(DEFAULTS)) and any(
                sandbox.digest(store.written_schema(lookup.arguments[0], reader=job)) != lookup.digest
                for lookup in analysis.asked()
                if lookup.method == "table_at" and prefix_of(lookup.arguments[0]) in names
            ):
                yield job, analysis

    def _refresh(self, job: Job, bundle: Bundle, path: Path) -> Outcome:
        account = None if self._account == NO_ACCOUNT else self._account
        refresh = Refresh(job, current_analyses([job])[job.pk], _lookups(job, bundle), self._analyser, account=account)
        analysis = refresh.update(Variant(DEFAULTS, bundle.job, _digest(bundle)))
        inputs = analysis.inputs | {"bundle": path.resolve().as_uri()}
        Analysis.objects.filter(pk=analysis.pk).update(inputs=inputs)
        return refresh.finish()


def _unchanged_bundle(job: Job, analysis: Analysis) -> Path | None:
    """Where a job was imported from, if all is there as it was. Edits made since are not this import's to take in."""
    if not (uri := analysis.inputs.get("bundle")):
        return None
    path = Path(os.fsdecode(unquote_to_bytes(urlsplit(uri).path)))
    try:
        bundle = folder.load(path)
    except BundleError:
        return None
    lookups = _lookups(job, bundle)
    same = analysis.inputs["job"] == _digest(bundle) and all(
        sandbox.digest(sandbox.answer(lookups, lookup.method, lookup.arguments)) == lookup.digest
        for lookup in analysis.asked()
        if lookup.method != "table_at"
    )
    return path if same else None


def _digest(bundle: Bundle) -> str:
    return digest(asdict(bundle.job) | {"arguments": redact_arguments(bundle.job.arguments)})


def _lookups(job: Job, bundle: Bundle) -> JobLookups:
    return JobLookups(job, bundle.lookups, bundle.lookups)
