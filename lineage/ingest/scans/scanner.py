"""Runs a source's connectors for one worker: it stores the jobs that they list, and refreshes the chosen ones."""

import logging
from collections.abc import Iterator, Sequence

from django.db.models.functions import Now

from lineage import store
from lineage.analysis.sandbox import Analyser
from lineage.aws.access import AwsError, Identity, NoAccess
from lineage.ingest.connector import JobList, connectors_of
from lineage.ingest.jobs.refresh import Outcome
from lineage.ingest.pipeline import Finish, Pipeline
from lineage.ingest.scans.control import log
from lineage.ingest.scans.sources import access_to, verified_identity
from lineage.models import Job, Scan, ScanLogLine, ServiceState
from lineage.outages import outage

logger = logging.getLogger(__name__)

FAILURES_IN_A_ROW = 5  # this many show that the service is failing, and not one job
OWN_FAULT = "Headwater met a fault of its own. The worker's log has the details."


class ScanFailed(Exception):
    """Every service of the scan has failed."""


class SourceScanner:
    def __init__(self, scan: Scan, analyser: Analyser) -> None:
        self._scan, self._source, self._analyser = scan, scan.source, analyser
        self._access = access_to(scan.source)
        self._connectors = {
            name: connector(scan, self._access, scan.source.connectors.get(name, {}), self._state(name))
            for name, connector in connectors_of(scan.source, scan.services).items()
        }
        self._failed: dict[str, str] = {}
        """Why each service that this worker has given up has failed."""
        self._failures_in_a_row = dict.fromkeys(self._connectors, 0)

    def discover(self) -> list[Job]:
        """Stores and returns every job that the source has now, in the services that can be listed."""
        identity = verified_identity(self._source, self._access)
        found: dict[int, Job] = {}
        for name in self._connectors:
            try:
                found |= self._list(name, identity)
            except Exception as error:
                self._give_up(name, _cause(error))
        return [*found.values()]

    def prepare(self, jobs: Sequence[Job]) -> None:
        """Must be called with each batch of jobs before they are refreshed."""
        for name, connector in self._connectors.items():
            if name not in self._failed and (own := [job for job in jobs if job.kind in connector.job_kinds]):
                try:
                    connector.prepare(own)
                except Exception as error:
                    self._give_up(name, _cause(error))
        self._pipeline = Pipeline(jobs, self._analyser, self._source.account)

    def begin(self, job: Job) -> Outcome | Finish:
        """Pass the result to `finish`, at once or after other jobs are begun."""
        if (name := self._service_of(job)) is None:  # an admin may have switched it off during the scan
            return Outcome()
        if name in self._failed:
            return Outcome(failure=self._failed[name])
        try:
            outcome = self._pipeline.begin(job, self._connectors[name])
        except Exception as error:
            cause = _cause(error)
            self._failures_in_a_row[name] += isinstance(error, AwsError)
            if self._failures_in_a_row[name] == FAILURES_IN_A_ROW:
                self._give_up(name, cause)
            return Outcome(failure=cause)
        self._failures_in_a_row[name] = 0
        return outcome

    def finish(self, begun: Outcome | Finish) -> Outcome:
        try:
            return begun if isinstance(begun, Outcome) else begun()
        except Exception as error:
            return Outcome(failure=_cause(error))

    def stale_readers(self, jobs: Sequence[Job]) -> Iterator[int]:
        """Yields the ids of the jobs that read a path whose schema has changed since they were analysed."""
        pipeline = Pipeline(jobs, self._analyser, self._source.account)
        for job in jobs:
            name = self._service_of(job)
            if name and pipeline.reads_changed_schema(job, self._connectors[name].lookups(job)):
                yield job.pk

    def _service_of(self, job: Job) -> str | None:
        """The job's own service, unless that is off or has failed and another one can fetch it."""
        own = [name for name, one in self._connectors.items() if job.kind in one.job_kinds]
        others = [name for name, one in self._connectors.items() if job.kind in one.shared_kinds]
        return min(own + others, key=self._failed.__contains__, default=None)

    def _state(self, name: str) -> ServiceState:
        return ServiceState.objects.get_or_create(source=self._source, service=name)[0]

    def _list(self, name: str, identity: Identity) -> dict[int, Job]:
        connector, state = self._connectors[name], self._source.service_states.filter(service=name)
        found = {job.pk: job for listed in connector.list_jobs(identity) for job in self._store(listed)}
        state.update(scanned_at=Now(), error=next(iter(connector.shortfalls), ""), bookmark=connector.bookmark)
        for text in connector.shortfalls:
            log(self._scan, text, level=ScanLogLine.Level.ERROR)
        return found

    def _give_up(self, name: str, cause: str) -> None:
        self._failed[name] = cause
        self._source.service_states.filter(service=name).update(error=cause)
        if all(name in self._failed for name, one in self._connectors.items() if one.title):
            raise ScanFailed(cause)
        text = f"{self._connectors[name].title or name} was not scanned, and its lineage stays as it was. {cause}"
        log(self._scan, text, level=ScanLogLine.Level.ERROR)

    def _store(self, listed: JobList) -> list[Job]:
        source, definitions = self._source, listed.definitions
        place = {"account": source.account, "region": source.region, "kind": listed.kind}
        known = {job.name: job for job in Job.objects.filter(**place)}
        new = (
            Job(**place, name=name, source=source, definition=definitions[name]) for name in definitions.keys() - known
        )
        Job.objects.bulk_create(sorted(new, key=str), batch_size=500, ignore_conflicts=True)
        for name, job in known.items():
            if name in definitions:
                if (job.definition, job.source_id, job.deleted_at) != (definitions[name], source.pk, None):
                    Job.objects.filter(pk=job.pk).update(definition=definitions[name], source=source, deleted_at=None)
            elif listed.complete and job.source_id == source.pk and not job.deleted_at and name not in listed.hidden:
                Job.objects.filter(pk=job.pk).update(fingerprint="")  # so that it is fetched again if it returns
                store.retire_job(job)
                log(self._scan, f"{name} has been deleted, so its lineage is retired.", job)
        live = source.jobs.filter(kind=listed.kind, deleted_at=None).order_by("name")
        found = [job for job in live if job.name in definitions or not listed.complete]
        for job in found:
            if (tags := listed.tags.get(job.name, job.tags)) != job.tags:
                job.tags = tags
                job.save(update_fields=["tags"])
        return found


def _cause(error: Exception) -> str:
    """Describes an error that costs only one job or service. Any other is raised again."""
    if isinstance(error, NoAccess) or outage(error):
        raise error
    if isinstance(error, AwsError):
        return str(error)
    logger.error("A connector failed", exc_info=error)
    return OWN_FAULT
