"""The interface between a connector and the rest of Headwater.

To add a connector, subclass `ScanConnector` in a new package under `lineage/connectors/`, register it in
`lineage.connectors.CONNECTORS`, and run `python -m tests.connectors.generated` to update Terraform's files.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from lineage.analysis import bundle
from lineage.analysis.bundle import FileLookups
from lineage.analysis.report import Json
from lineage.aws.access import Access, Identity
from lineage.aws.files import Files
from lineage.aws.policies import Permission
from lineage.ingest.events.observations import Observation
from lineage.ingest.jobs.argument_keys import digest
from lineage.ingest.jobs.argument_sets import JobStarts
from lineage.ingest.jobs.declarations import Declaration
from lineage.ingest.jobs.lookups import JobLookups
from lineage.ingest.jobs.stored_catalog import SourceCatalog
from lineage.ingest.registry import connector_classes
from lineage.models import Job, Scan, ServiceState, Source


@dataclass(frozen=True, slots=True)
class JobList:
    """Jobs of one kind that exist now."""

    kind: str
    definitions: Mapping[str, Json]
    """What to store of each job, by its name. It must hold no secret and no data."""
    hidden: Collection[str] = ()
    """The names of jobs that could not be listed but may still exist. They are not retired."""
    tags: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """The AWS tags of those jobs whose tags were read."""
    complete: bool = True
    """If so, a stored job that is missing from the list is retired. A history is not complete, since old runs age out
    of it: the stored jobs then stay, and are refreshed like the listed ones."""


@dataclass(frozen=True, slots=True)
class JobBundle:
    """A job's code, for the analyser."""

    job: bundle.Job
    lookups: JobLookups
    starts: JobStarts | None = None
    """The job's triggers and runs, if these can start it with other arguments."""


Fetched = JobBundle | Declaration | Sequence[Observation] | None
"""Code to analyse, lineage that a service declares, runs that were observed, or None if the job has just gone."""


class Connector:
    """Fetches jobs from one place."""

    def fingerprint(self, job: Job) -> str:
        """Returns a text that changes whenever the job does. Only then are its runs fetched again.

        Code and declarations are fetched every time, because the files and tables that they use can change while
        the job does not.
        """
        return digest(job.definition)

    def fetch(self, job: Job) -> Fetched:
        """An `AwsError` fails this job alone, and its stored lineage stays as it was."""
        raise NotImplementedError(f"{type(self).__name__} lists jobs, so it must fetch them.")


class ScanConnector(Connector):
    """Reads one AWS service during a scan. Each worker has its own instance, and only one of them lists the jobs."""

    title: ClassVar[str] = ""
    """The service's name for people, such as "Step Functions". One without a title only supports other connectors."""
    has_lineage: ClassVar[bool] = True
    """If so, jobs and readers may be missing from the graph for as long as it is not scanned."""
    is_optional: ClassVar[bool] = False
    """If so, most estates lack the service, and it counts as missing only where a scan has failed to read it."""
    job_kinds: ClassVar[tuple[str, ...]] = ()
    """The kinds of job that it lists. No other connector may list the same kind."""
    shared_kinds: ClassVar[tuple[str, ...]] = ()
    """Other connectors' kinds to which it adds jobs. It fetches them in a scan that lacks their own connector."""
    permissions: ClassVar[tuple[Permission, ...]] = ()
    """The role's policy, the connection test and Terraform's role are all made from these."""
    endpoints: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """The VPC interface endpoints that it needs, each with the actions that the endpoint's policy must allow."""
    option_patterns: ClassVar[Mapping[str, str]] = {}
    """The options that a source may give it, each with a regular expression that the value must match."""

    def __init__(self, scan: Scan, access: Access, options: Mapping[str, str], state: ServiceState) -> None:
        self.scan, self.source, self.access, self.options = scan, scan.source, access, options
        self.bookmark: Json = state.bookmark
        """Where the last listing got to. `list_jobs` may change it, and it is saved if that ends without an error."""
        self.shortfalls: list[str] = []
        """What `list_jobs` could not read, a sentence each. The rest is used, but the service counts as not scanned."""
        self._state, self._files = state, Files(access)

    def list_jobs(self, identity: Identity) -> Iterable[JobList]:
        """Lists the jobs, and stores whatever else the service describes. An `AwsError` fails this service alone.

        Each list is stored before the next one is asked for.
        """
        raise NotImplementedError

    def save_bookmark(self) -> None:
        """Saves it at once, as in the transaction that stores what must not be counted twice."""
        ServiceState.objects.filter(pk=self._state.pk).update(bookmark=self.bookmark)

    def prepare(self, jobs: Sequence[Job]) -> None:
        """Is called before a batch of jobs is fetched, so that a connector can make their calls together."""

    @cached_property
    def stored(self) -> dict[str, Json]:
        """The definitions that were stored when this was first asked for, by the job's name."""
        return dict(self.source.jobs.filter(kind__in=self.job_kinds, deleted_at=None).values_list("name", "definition"))

    def lookups(self, job: Job, files: FileLookups | None = None) -> JobLookups:
        """Returns look-ups on the source's catalog, and on `files` or else the code folders in S3."""
        return JobLookups(job, files or self._files, self._catalog, code_folders=self.source.locations)

    @classmethod
    def is_implied(cls, source: Source, chosen: Collection[str]) -> bool:
        """Whether the source's settings or the chosen connectors switch this one on, even if it is not among them."""
        return False

    @classmethod
    def includes(cls, source: Source, job: Job) -> bool | None:
        """Whether scans include the job, unless a rule excludes it. None leaves that to the `include` rules."""
        return True

    @classmethod
    def jobs_with_code(cls, access: Access) -> Iterable[bundle.Job]:
        """Lists what jobs it can for the connection test, so that the test can try their code folders too."""
        return ()

    @cached_property
    def _catalog(self) -> SourceCatalog:
        self.source.refresh_from_db()  # another worker may have listed the catalog
        return SourceCatalog(self.source)


def connectors_of(source: Source, chosen: Collection[str] | None = None) -> dict[str, type[ScanConnector]]:
    """Returns the connectors that a scan of the source runs, by name. `chosen` replaces the source's own choice."""
    names = source.connectors if chosen is None else chosen
    registered = connector_classes(ScanConnector)
    return {name: one for name, one in registered.items() if name in names or one.is_implied(source, names)}


def services() -> dict[str, type[ScanConnector]]:
    """Returns the connectors that an admin can switch on, by name."""
    return {name: one for name, one in connector_classes(ScanConnector).items() if one.title}
