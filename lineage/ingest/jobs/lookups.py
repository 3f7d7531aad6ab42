"""Answers one job's analysis with files, catalog tables and the schemas of what other jobs write.

A file outside the job's code locations is refused before any call to S3.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager

from lineage import store
from lineage.analysis import bundle, sandbox
from lineage.analysis.bundle import CatalogLookups, FileLookups, Table, Unavailable, s3_uri
from lineage.analysis.naming import prefix_of
from lineage.aws.code_locations import Locations, folder_of
from lineage.aws.files import FileDenied, Files
from lineage.ingest.jobs.stored_catalog import SourceCatalog
from lineage.models import Access, Accounts, Analysis, Job, Source
from lineage.store.folders import nested_pairs


class InMemoryFiles:
    """Files that are held in memory, as a view's SQL is."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts

    def read(self, uri: str, limit: int) -> bytes:
        if not self._texts.get(uri):
            raise Unavailable(f"the catalog has no SQL that can be read for {uri}")
        return self._texts[uri].encode()

    def keys(self, prefix: str) -> list[str]:
        return []


class JobLookups:
    def __init__(
        self,
        job: Job | None,
        files: FileLookups,
        catalog: CatalogLookups,
        scope: Accounts = None,
        code_folders: Collection[str] | None = None,
    ) -> None:
        """With `code_folders`, which an admin lists, files come only from those and from the job's code locations."""
        self._job, self._files, self._catalog, self._scope = job, files, catalog, scope
        self.databases, self.tables = catalog.databases, catalog.tables
        self.table, self.connection = catalog.table, catalog.connection
        self.s3 = files if isinstance(files, Files) else None
        self.unwritten: Collection[str] = ()
        """Paths that no other job writes, about which the store need not be asked."""
        self.store_writers: Callable[[str], None] = lambda path: None
        """Stores any analysis that is waiting and that writes at, above or below the path."""
        self.served: set[str] = set()
        """The files that were read, and the prefixes that were listed."""
        self.denied: dict[str, str] = {}
        """Those that were denied, each with the refusal."""
        self.outside: dict[str, str] = {}
        """Those that were not fetched because they are in no code folder, each with the refusal."""
        self._code_folders = code_folders
        self.locate_code(())

    def locate_code(self, starts: Iterable[bundle.Job]) -> None:
        self._locations = None if self._code_folders is None else Locations.of(starts, self._code_folders)

    def may_fetch(self, path: str) -> bool:
        return self._locations is None or not s3_uri(path).startswith("s3://") or self._locations.allow(path)

    def read(self, uri: str, limit: int) -> bytes:
        with self._noting(uri):
            return self._files.read(uri, limit)

    def keys(self, prefix: str) -> list[str]:
        with self._noting(prefix):
            return self._files.keys(prefix)

    def table_at(self, path: str) -> Table | None:
        if table := self._catalog.table_at(path):
            return table
        if path in self.unwritten:
            return None
        self.store_writers(path)
        return store.written_schema(path, reader=self._job, scope=self._scope)

    def has_changed(self, lookup: sandbox.Lookup) -> bool:
        """Whether an earlier analysis's look-up gets another answer now."""
        return sandbox.digest(sandbox.answer(self, lookup.method, lookup.arguments)) != lookup.digest

    @contextmanager
    def _noting(self, uri: str) -> Iterator[None]:
        if not self.may_fetch(uri):
            self.outside[uri] = f"{folder_of(uri)} is not among the account's code folders, so {uri} was not fetched"
            raise Unavailable(self.outside[uri])
        try:
            yield
        except FileDenied as refusal:
            self.denied[uri] = str(refusal)
            raise Unavailable(str(refusal)) from refusal  # the one kind that the analyser's process knows
        self.served.add(uri)


def unwritten_paths(analyses: Mapping[int, Mapping[str, Analysis]]) -> dict[int, set[str]]:
    """For each job, those of the paths that it asked about at, above and below which no other job writes."""
    asked = {
        (job, lookup.arguments[0]): prefix_of(lookup.arguments[0])
        for job, by_key in analyses.items()
        for analysis in by_key.values()
        for lookup in analysis.asked()
        if lookup.method == "table_at"
    }
    around = {name: {name} for name in asked.values()}
    for name, other in nested_pairs(around):
        around[name].add(other.name)
    writes = Access.objects.filter(dataset__name__among=set().union(*around.values()), writes=True, current=True)
    writers, unwritten = defaultdict(set), defaultdict(set)
    for name, writer in writes.values_list("dataset__name", "job"):
        writers[name].add(writer)
    for (job, path), name in asked.items():
        if all(writers[other] <= {job} for other in around[name]):
            unwritten[job].add(path)
    return unwritten


def stored_catalog(account: str, region: str, reader: Job | None, scope: Accounts) -> CatalogLookups:
    """What a scan would answer for a job there, or else what imports have shown, with no call to AWS."""
    source = Source.objects.within(scope).filter(account=account, region=region, listings__isnull=False).first()
    if source is None:
        return store.MirroredCatalog(account, region, scope, reader)
    return JobLookups(reader, InMemoryFiles({}), SourceCatalog(source, scope), scope)
