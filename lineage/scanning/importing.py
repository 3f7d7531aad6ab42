"""Analyses bundles on the local disk into the store."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from lineage import store
from lineage.analysis import folder
from lineage.analysis.bundle import Bundle, BundleError
from lineage.analysis.redaction import redact_arguments
from lineage.analysis.sandbox import Analyser
from lineage.aws.jobs import definition
from lineage.models import Job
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
        return job, self._refresh(job, bundle)

    def settle(self) -> Iterator[tuple[Job, Outcome]]:
        """Analyses again each job that read a path before the job that writes it was added."""
        for _ in range(SCHEMA_ROUNDS):
            settled = True
            for job, path in self._added.values():
                bundle = folder.load(path)
                if sees_other_schemas(current_analyses([job])[job.pk].values(), _lookups(job, bundle)):
                    settled = False
                    yield job, self._refresh(job, bundle)
            if settled:
                return

    def _refresh(self, job: Job, bundle: Bundle) -> Outcome:
        account = None if self._account == NO_ACCOUNT else self._account
        refresh = Refresh(job, current_analyses([job])[job.pk], _lookups(job, bundle), self._analyser, account=account)
        inputs = asdict(bundle.job) | {"arguments": redact_arguments(bundle.job.arguments)}
        refresh.update(Variant(DEFAULTS, bundle.job, digest(inputs)))
        return refresh.finish()


def _lookups(job: Job, bundle: Bundle) -> JobLookups:
    return JobLookups(job, bundle.lookups, bundle.lookups)
