"""Defines the analyser's input: one job, and a way to look up the files and tables that it uses."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from lineage.analysis.report import Evidence, Json


class BundleError(Exception):
    """The input is not a job that can be analysed. The message is one line that names the cause."""


class Unavailable(Exception):
    """A look-up was denied, missing or too large. The message names the key or the permission, and becomes a gap."""


def s3_uri(path: str) -> str:
    """One spelling for an S3 path: `s3://`, and no trailing slash."""
    return re.sub(r"(?i)^s3[an]?://", "s3://", path.strip()).rstrip("/")


@dataclass(frozen=True, slots=True)
class Job:
    name: str
    script: str
    """Where the script is: an S3 URI, or a local path for a lone file. One that ends in `.sql` is read as SQL."""
    arguments: Mapping[str, str] = field(default_factory=dict)
    """What the job is started with, keyed as in Glue: `--SOURCE_DB`."""
    command: str = "glueetl"
    dialect: str = "spark"
    """If the script is SQL, its dialect: `spark`, `athena` or another that sqlglot knows."""
    dated: tuple[str, ...] = ()
    """The arguments that hold a run's date. Like the clock, they never become part of a dataset's name."""
    withheld: tuple[str, ...] = ()
    """The arguments that are set, but whose values the caller does not have. They are not in `arguments`."""

    @classmethod
    def from_glue(cls, definition: Json, run_arguments: Mapping[str, str] | None = None) -> Job:
        """The job of `glue:GetJob`, as a run or a trigger with these arguments starts it."""
        arguments = {
            **(definition.get("DefaultArguments") or {}),
            **(run_arguments or {}),
            **(definition.get("NonOverridableArguments") or {}),
        }
        command = definition.get("Command") or {}
        script = arguments.get("--scriptLocation") or command.get("ScriptLocation") or ""
        return cls(definition["Name"], script.strip(), arguments, command.get("Name") or "glueetl")


@dataclass(frozen=True, slots=True)
class Table:
    """A catalog table, or the known schema of a path, whose `database` is empty and whose `name` is the path."""

    database: str
    name: str
    columns: tuple[tuple[str, str], ...] = ()
    """Names and Hive types, without the partition keys. Empty where the catalog has no schema."""
    partition_keys: tuple[tuple[str, str], ...] = ()
    location: str | None = None
    parameters: tuple[tuple[str, str], ...] = ()
    """The few table parameters that say what kind of table it is."""
    account: str | None = None
    region: str | None = None
    """Account and Region are set where the table is not in the job's own."""
    evidence: tuple[Evidence, ...] = ()
    """Where the schema was learned, if not from the catalog. Edges that rest on it cite this."""
    of_other_account: bool = False
    """A path that is the location of another account's table. It has that table's schema, and not its name."""

    @classmethod
    def from_glue(cls, table: Json) -> Table:
        """The table of `glue:GetTables`."""

        def current(columns: Iterable[Json] | None) -> tuple[tuple[str, str], ...]:
            return tuple(
                (column["Name"], column.get("Type") or "")
                for column in columns or ()
                if (column.get("Parameters") or {}).get("iceberg.field.current") != "false"
            )

        storage, parameters = table.get("StorageDescriptor") or {}, table.get("Parameters") or {}
        location = s3_uri(storage.get("Location") or "")
        return cls(
            database=table["DatabaseName"].strip().lower(),
            name=table["Name"].strip().lower(),
            columns=current(storage.get("Columns")),
            partition_keys=current(table.get("PartitionKeys")),
            location=location if location.startswith("s3://") else None,
            parameters=tuple((key, parameters[key]) for key in ("classification", "table_type") if key in parameters),
        )

    @property
    def catalogued(self) -> bool:
        return bool(self.database) or self.of_other_account

    @property
    def dataset(self) -> str:
        return f"{self.database}.{self.name}" if self.database else self.name


@dataclass(frozen=True, slots=True)
class Connection:
    """A Glue connection, cut down to what names a dataset."""

    name: str
    url: str | None = None
    """The JDBC or MongoDB URL, or Kafka's bootstrap servers."""

    @classmethod
    def from_glue(cls, connection: Json) -> Connection:
        properties = connection.get("ConnectionProperties") or {}
        keys = ("JDBC_CONNECTION_URL", "CONNECTION_URL", "KAFKA_BOOTSTRAP_SERVERS")
        return cls(connection["Name"], next((properties[key] for key in keys if key in properties), None))


class FileLookups(Protocol):
    def read(self, uri: str, limit: int) -> bytes:
        """A file's content. Unavailable if it is missing, denied or longer than `limit` bytes."""

    def keys(self, prefix: str) -> list[str]:
        """The URIs of the files under a prefix that is given as code or configuration, sorted."""


class CatalogLookups(Protocol):
    def databases(self) -> list[str]: ...

    def tables(self, database: str) -> list[Table]: ...

    def table(self, database: str, name: str, catalog_id: str | None = None) -> Table | None:
        """Names come in lower case. A resource link may answer with the table that it points to."""

    def table_at(self, path: str) -> Table | None:
        """The table with the longest location that an S3 path is at or under."""

    def connection(self, name: str) -> Connection | None: ...


class Lookups(FileLookups, CatalogLookups, Protocol):
    """Answers the analyser's questions. Each method may raise `Unavailable`."""


class Catalog:
    """The catalog's half of `Lookups`, over tables and connections that are held in memory."""

    def __init__(self, tables: Iterable[Table] = (), connections: Iterable[Connection] = ()) -> None:
        self._databases: dict[str, dict[str, Table]] = {}
        self._locations: dict[str, Table] = {}
        for table in sorted(tables, key=lambda table: table.dataset):
            if table.database:
                self._databases.setdefault(table.database, {})[table.name] = table
            if table.location:
                self._locations.setdefault(table.location, table)
        self._connections = {connection.name: connection for connection in connections}

    def databases(self) -> list[str]:
        return list(self._databases)

    def tables(self, database: str) -> list[Table]:
        return list(self._databases.get(database, {}).values())

    def table(self, database: str, name: str, catalog_id: str | None = None) -> Table | None:
        return self._databases.get(database, {}).get(name)

    def table_at(self, path: str) -> Table | None:
        prefix = s3_uri(path)
        while prefix and prefix not in self._locations:
            prefix = prefix.rpartition("/")[0]
        return self._locations.get(prefix)

    def connection(self, name: str) -> Connection | None:
        return self._connections.get(name)


@dataclass(frozen=True, slots=True)
class Bundle:
    job: Job
    lookups: Lookups
    account: str | None = None
    region: str | None = None
