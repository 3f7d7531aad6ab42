"""From a producer's name for a dataset to the one that the analyser gives it, so that both mean one node."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import cached_property
from urllib.parse import unquote

from lineage.analysis.bundle import s3_uri
from lineage.analysis.naming import Server, prefix_of
from lineage.analysis.report import Endpoint
from lineage.ingest.events.observations import DatasetName, Observation
from lineage.models import NO_ACCOUNT, Access, Dataset, Job, Origin, Scope
from lineage.store.identity import identify, node_id, prefixes, short_name, stored
from lineage.store.text import clipped

_LOCAL = re.compile(r"(?i)^file:(?://)?(?=/)")
_FILES = re.compile(r"(?i)/|(?:s3[an]?|hdfs|gs|abfss?|wasbs?|dbfs|file):")
_SERVER = re.compile(r"(?i)(postgres(?:ql)?|redshift|mysql|mariadb|sqlserver|mssql|oracle|db2|teradata|snowflake)://")
_DEFAULT_SCHEMAS = {"postgres": "public", "redshift": "public", "snowflake": "public", "mssql": "dbo"}
_DAY = r"(?:19|20)\d\d[-_/]?(?:0[1-9]|1[0-2])"
_BATCH = re.compile(rf"/(?:{_DAY}(?:[-_/]?[0-3]\d(?:[T_ /-]?[\d:.-]*Z?))?(?:/.*)?|part-\d+[^/]*)$")


def server_table(url: str, table: str) -> DatasetName:
    """A table behind a JDBC URL."""
    return DatasetName(Server.at(url).dataset(table).name)


def table_address(url: str, table: str) -> str:
    """The table's address, if the URL is a server's and names the database too, as a JDBC URL does."""
    with suppress(ValueError):
        if (_SERVER.match(url) or url.lower().startswith("oracle:")) and (server := Server.at(url)).database:
            return server.dataset(table).name
    return ""


def is_path(uri: str) -> bool:
    return bool(_FILES.match(uri))


def partition_of(uri: str) -> str:
    """The `key=value` folders or the date in a path, which name a part of a dataset."""
    path = s3_uri(uri)
    if not is_path(path):
        return ""
    below = path.removeprefix(_without_batch(prefix_of(path)))
    return "/".join(unquote(part) for part in below.split("/") if "=" in part or part[:1].isdigit())


class NameResolver:
    """The names of one observation, as its job would mean them."""

    def __init__(self, job: Job | None, scope: Scope, *, exact: bool = False, coded: bool = True) -> None:
        """`exact` says that paths name datasets, as declared ones do, and not the batch that one run touched.

        Unless `coded`, the names are those from before the job's code was read.
        """
        self._job, self._scope, self._exact, self._coded = job, scope, exact, coded
        self.ends: dict[tuple[DatasetName, bool], Endpoint] = {}
        self._stored: dict[Endpoint, Dataset] = {}
        self.guessed: set[str] = set()
        """The tables that no catalog lists, whose account may turn out to be another."""

    def end(self, data: DatasetName, *, writes: bool) -> Endpoint:
        if (data, writes) not in self.ends:
            table = self._table(data) if data.table else None
            self.ends[data, writes] = table or self._address(data.uri, writes)
        return self.ends[data, writes]

    def dataset(self, end: Endpoint) -> Dataset:
        """It is unsaved if it is new."""
        if end not in self._stored:
            named = identify(end, *self._place, self._job)
            if not (found := stored([named.key])):
                return named
            self._stored[end] = found[named.key]
        return self._stored[end]

    def possible_nodes(self, data: DatasetName) -> set[int]:
        """What it is called now, and what it may have been called before a catalog listed it."""
        ends = [self.end(data, writes=False)]
        if is_path(data.uri):
            path = s3_uri(_LOCAL.sub("", data.uri))
            ends += [self._path(path, False), Endpoint(path if self._exact else _without_batch(prefix_of(path)))]
        found = [self.dataset(end) for end in ends]
        if data.table:
            tables = Dataset.objects.filter(kind=Dataset.Kind.TABLE, name=short_name(data.table))
            found += tables.filter(account__in=(data.account, "", NO_ACCOUNT)) if data.account else tables
        return {node_id(dataset) for dataset in found if dataset.pk}

    def shared_with_code(self, observation: Observation) -> int:
        """How many of the reads and writes the job's code has too."""
        known = {(node_id(access.dataset), access.writes) for access in self._code}
        seen = (
            ((self.dataset(self.end(use.data, writes=writes)), writes) for use, writes in observation.uses)
            if known
            else ()
        )
        return len(known & {(node_id(dataset), writes) for dataset, writes in seen})

    @property
    def _place(self) -> tuple[str, str]:
        return (self._job.account, self._job.region) if self._job else ("", "")

    @cached_property
    def _code(self) -> list[Access]:
        if not (self._job and self._coded) or self._job.kind == Job.Kind.EXTERNAL:
            return []
        accesses = self._job.accesses.filter(origin=Origin.STATIC, current=True)
        return list(accesses.select_related("dataset").defer("columns", "evidence"))

    def _table(self, data: DatasetName) -> Endpoint | None:
        name, (account, region) = short_name(data.table), self._place
        if self._job and self._job.kind != Job.Kind.EXTERNAL:
            if data.account and account != NO_ACCOUNT:
                return Endpoint(name, None, data.account, data.region or region)
            # The code may say that it is another account's table.
            meant = {(one.dataset.account, one.dataset.region) for one in self._code if one.dataset.name == name}
            return Endpoint(name, None, *meant.pop()) if len(meant) == 1 else Endpoint(name)
        fitting = self._namesakes(name, data)
        if len(fitting) != 1 or not fitting[0].catalogued:
            self.guessed.add(name)
        if len(fitting) == 1:
            return _endpoint_of(fitting[0])
        if not data.account and data.uri.startswith("s3"):
            return None  # the name is another metastore's, or several accounts': the files say more
        return Endpoint(name, None, data.account or None, data.region or None)

    def _namesakes(self, name: str, data: DatasetName) -> list[Dataset]:
        """The stored tables that a job outside Glue may mean, the likeliest alone."""
        found = []
        for table in Dataset.objects.within(self._scope).filter(kind=Dataset.Kind.TABLE, name=name):
            placed = data.account in ("", table.account) and data.region in ("", table.region)
            elsewhere = (
                table.location and data.uri.startswith("s3") and table.location not in prefixes(s3_uri(data.uri))
            )
            if (placed or table.account == NO_ACCOUNT) and (data.account or not elsewhere):
                found.append(((table.catalogued, bool(table.account), placed and bool(data.account)), table))
        return list({node_id(one): one for rank, one in found if rank == max(rank for rank, _ in found)}.values())

    def _address(self, uri: str, writes: bool) -> Endpoint:
        if is_path(uri):
            return self._path(s3_uri(_LOCAL.sub("", uri)), writes)
        return Endpoint(self._on_server(uri) if _SERVER.match(uri) and "{" not in uri else uri)

    def _path(self, path: str, writes: bool) -> Endpoint:
        """A run names the folder or file that it touched. The code and the catalog name what that is a part of."""
        coded = {_LOCAL.sub("", one.dataset.name): one.dataset.name for one in self._code if one.writes == writes}
        if path in coded or self._exact:
            return Endpoint(coded.get(path, path))
        located = Dataset.objects.filter(kind=Dataset.Kind.TABLE, location__among=prefixes(clipped(path)))
        above = [name for name in coded if path.startswith(f"{name}/")]
        whole = _without_batch(prefix_of(path))
        if location := max(located.values_list("location", flat=True), key=len, default=""):
            # The store makes such a path an alias of the table, unless a steward has parted the two.
            return Endpoint(max([location, *(coded[name] for name in above)], key=len))
        if above:
            return Endpoint(coded[max(above, key=len)])
        trimmed = [name for name in coded if _without_batch(name) == whole]  # the producer cut what the code spells out
        return Endpoint(coded[trimmed[0]] if len(trimmed) == 1 and whole == path else whole)

    def _on_server(self, uri: str) -> str:
        """Code often leaves out the default schema, and producers as often spell it."""
        scheme, _, rest = uri.partition("://")
        authority, _, table = rest.partition("/")
        server = Server.at(f"{'sqlserver' if scheme.lower() == 'mssql' else scheme}://{authority}")
        name = server.dataset(table).name
        head, _, qualified = name.rpartition("/")
        parts, schema = qualified.split("."), _DEFAULT_SCHEMAS.get(server.scheme)
        if self._exact or not schema or parts[1:-1] not in ([], [schema]) or len(parts) < 2:
            return name
        spellings = [f"{head}/{parts[0]}.{schema}.{parts[-1]}", f"{head}/{parts[0]}.{parts[-1]}"]
        known = [one.dataset.name for one in self._code if one.dataset.name in spellings]
        others = Dataset.objects.filter(name__in=spellings).order_by("pk").values_list("name", flat=True)
        return next(iter(known or others), name)


def _without_batch(path: str) -> str:
    """Without the folder of a day or a month, or one part's file: each run would bring a new dataset."""
    root = "/".join(path.split("/")[:3])
    return root + _BATCH.sub("", path.removeprefix(root))


def _endpoint_of(dataset: Dataset) -> Endpoint:
    return Endpoint(dataset.name, None, dataset.account or None, dataset.region or None)
