"""Converts a producer's name for a dataset to the analyser's name for it, so that both mean one node."""

import re
from collections.abc import Collection
from urllib.parse import unquote

from lineage.analysis.bundle import s3_uri
from lineage.analysis.naming import abbreviates, is_path, prefix_of, respelled, with_default_schema
from lineage.analysis.report import Endpoint
from lineage.ingest.events.observations import DatasetName, Observation
from lineage.ingest.events.stored_datasets import StoredDatasets
from lineage.models import NO_ACCOUNT, Access, Accounts, Dataset, Job
from lineage.store.identity import identify, node_id, prefixes, short_name
from lineage.store.text import clipped

_LOCAL = re.compile(r"(?i)^file:(?://)?(?=/)")
_DAY = r"(?:19|20)\d\d[-_/]?(?:0[1-9]|1[0-2])"
_BATCH = re.compile(rf"/(?:{_DAY}(?:[-_/]?[0-3]\d(?:[T_ /-]?[\d:.-]*Z?))?(?:/.*)?|part-\d+[^/]*)$")


def partition_of(uri: str) -> str:
    """Returns the part of a path that names a partition: its `key=value` folders, or a date."""
    path = s3_uri(uri)
    if not is_path(path):
        return ""
    below = path.removeprefix(_without_batch(prefix_of(path)))
    return "/".join(unquote(part) for part in below.split("/") if "=" in part or part[:1].isdigit())


def look_ahead(stored: StoredDatasets, observations: Collection[Observation], jobs: Collection[Job]) -> None:
    """Loads the datasets that the observations are likely to mean."""
    names, paths = set[str](), set[str]()
    for data in {use.data for observation in observations for use, _ in observation.uses}:
        if data.table:
            names.add(short_name(data.table))
        elif is_path(data.uri):
            paths.update(prefixes(clipped(s3_uri(data.uri))))
        else:
            names.add(short_name(with_default_schema(respelled(data.uri))))
    stored.load(names | paths, paths, jobs)


class NameResolver:
    """Resolves the dataset names of one observation, as its job's code would mean them."""

    def __init__(
        self,
        job: Job | None,
        scope: Accounts,
        stored: StoredDatasets | None = None,
        *,
        exact: bool = False,
        use_code: bool = True,
    ) -> None:
        """`exact` says that paths name datasets, as declared ones do, and not the batch that one run touched.

        Without `use_code`, the names are those that would be given before the job's code was analysed.
        """
        self._job, self._scope, self._exact, self._use_code = job, scope, exact, use_code
        self.stored = stored or StoredDatasets()
        self.endpoints: dict[tuple[DatasetName, bool], Endpoint] = {}
        self._stored: dict[Endpoint, Dataset] = {}
        self.guessed: set[str] = set()
        """The tables that no catalog lists, whose account may turn out to be another."""

    def endpoint(self, data: DatasetName, *, writes: bool) -> Endpoint:
        if (data, writes) not in self.endpoints:
            table = self._table(data) if data.table else None
            self.endpoints[data, writes] = table or self._address(data, writes)
        return self.endpoints[data, writes]

    def dataset(self, end: Endpoint) -> Dataset:
        """Returns the stored dataset, or an unsaved one if it is new."""
        if end not in self._stored:
            named = identify(end, *self._place, self._job)
            if not (found := self.stored.like(named)):
                return named
            self._stored[end] = found
        return self._stored[end]

    def possible_nodes(self, data: DatasetName) -> set[int]:
        """Returns the node that the name means now, and those that it may have meant before a catalog listed it."""
        endpoints = [self.endpoint(data, writes=False)]
        if is_path(data.uri):
            path = s3_uri(_LOCAL.sub("", data.uri))
            endpoints += [self._path(path, False), Endpoint(path if self._exact else _without_batch(prefix_of(path)))]
        elif data.uri:
            endpoints.append(Endpoint(data.uri))
        found = [self.dataset(end) for end in endpoints]
        if data.table:
            tables = Dataset.objects.filter(kind=Dataset.Kind.TABLE, name=short_name(data.table))
            found += tables.filter(account__in=(data.account, "", NO_ACCOUNT)) if data.account else tables
        return {node_id(dataset) for dataset in found if dataset.pk}

    def shared_with_code(self, observation: Observation) -> int:
        """Counts the reads and writes that the job's code has too."""
        known = {(node_id(access.dataset), access.writes) for access in self._code_accesses}
        seen = (
            ((self.dataset(self.endpoint(use.data, writes=writes)), writes) for use, writes in observation.uses)
            if known
            else ()
        )
        return len(known & {(node_id(dataset), writes) for dataset, writes in seen})

    @property
    def _place(self) -> tuple[str, str]:
        return (self._job.account, self._job.region) if self._job else ("", "")

    @property
    def _code_accesses(self) -> list[Access]:
        if not (self._job and self._use_code) or self._job.kind == Job.Kind.EXTERNAL:
            return []
        return self.stored.code_accesses(self._job)

    def _table(self, data: DatasetName) -> Endpoint | None:
        name, (account, region) = short_name(data.table), self._place
        if self._job and self._job.kind != Job.Kind.EXTERNAL:
            if data.account and account != NO_ACCOUNT:
                return Endpoint(name, None, data.account, data.region or region)
            if data.region not in ("", region) and account != NO_ACCOUNT:
                return Endpoint(name, None, account, data.region)
            # The code may say that it is another account's table.
            meant = {
                (one.dataset.account, one.dataset.region) for one in self._code_accesses if one.dataset.name == name
            }
            return Endpoint(name, None, *meant.pop()) if len(meant) == 1 else Endpoint(name)
        fitting = self._candidate_tables(name, data)
        if len(fitting) != 1 or not fitting[0].catalogued:
            self.guessed.add(name)
        if len(fitting) == 1:
            return _endpoint_of(fitting[0])
        if not data.account and data.uri.startswith("s3"):
            return None  # the name is ambiguous or from another metastore, so the path identifies it better
        return Endpoint(name, None, data.account or None, data.region or None)

    def _candidate_tables(self, name: str, data: DatasetName) -> list[Dataset]:
        """Returns the likeliest of the stored tables that an external job may mean."""
        found = []
        for table in filter(self._is_visible, self.stored.tables(name)):
            placed = data.account in ("", table.account) and data.region in ("", table.region)
            elsewhere = (
                table.location and data.uri.startswith("s3") and table.location not in prefixes(s3_uri(data.uri))
            )
            if (placed or table.account == NO_ACCOUNT) and (data.account or not elsewhere):
                found.append(((table.catalogued, bool(table.account), placed and bool(data.account)), table))
        return list({node_id(one): one for rank, one in found if rank == max(rank for rank, _ in found)}.values())

    def _is_visible(self, table: Dataset) -> bool:
        if self._scope is None or table.account:
            return self._scope is None or table.account in self._scope
        return Dataset.objects.within(self._scope).filter(pk=table.pk).exists()

    def _address(self, data: DatasetName, writes: bool) -> Endpoint:
        uri = data.uri
        if is_path(uri):
            return self._path(s3_uri(_LOCAL.sub("", uri)), writes)
        if data.account and self._place[0] != NO_ACCOUNT:  # a Kinesis stream or a DynamoDB table
            return Endpoint(uri, None, data.account, data.region)
        return Endpoint(self._on_server(respelled(uri)))

    def _path(self, path: str, writes: bool) -> Endpoint:
        """A run names the folder or file that it touched, while the code and the catalog name the whole dataset."""
        in_code = {
            _LOCAL.sub("", one.dataset.name): one.dataset.name for one in self._code_accesses if one.writes == writes
        }
        if path in in_code or self._exact:
            return Endpoint(in_code.get(path, path))
        above = [name for name in in_code if path.startswith(f"{name}/")]
        whole = _without_batch(prefix_of(path))
        if location := max(self.stored.locations(prefixes(clipped(path))), key=len, default=""):
            # The store makes such a path an alias of the table, unless a steward has separated the two.
            return Endpoint(max([location, *(in_code[name] for name in above)], key=len))
        if above:
            return Endpoint(in_code[max(above, key=len)])
        trimmed = [
            name for name in in_code if _without_batch(name) == whole
        ]  # the producer cut what the code spells out
        return Endpoint(in_code[trimmed[0]] if len(trimmed) == 1 and whole == path else whole)

    def _on_server(self, uri: str) -> str:
        """A producer may leave out a database or a schema that the code knows."""
        in_code = {one.dataset.name for one in self._code_accesses}
        fitting = {uri} & in_code or {name for name in in_code if "{" not in uri and abbreviates(uri, name)}
        return fitting.pop() if len(fitting) == 1 else with_default_schema(uri)


def _without_batch(path: str) -> str:
    """Drops a day's or month's folder, or a part file. Otherwise each run would add a new dataset."""
    root = "/".join(path.split("/")[:3])
    return root + _BATCH.sub("", path.removeprefix(root))


def _endpoint_of(dataset: Dataset) -> Endpoint:
    return Endpoint(dataset.name, None, dataset.account or None, dataset.region or None)
