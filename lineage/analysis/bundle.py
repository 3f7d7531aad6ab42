"""Defines the analyser's input: one job, and a way to look up the files and tables that it uses."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Protocol

from lineage.analysis import table_formats
from lineage.analysis.hints import Hint
from lineage.analysis.redaction import redact
from lineage.analysis.report import Evidence, Json

EMR = "emr"
"""The command of a job that EMR runs."""
UNKNOWN = "[unknown]"
"""Stands in an argument for a part that whatever starts the job does not determine."""
PER_RUN = "[per-run]"
"""Stands in an argument for a run's own time or id. Like the clock, it never becomes part of a dataset's name."""
RUN_PROPERTY = "workflow:"
"""Starts the name of an argument that stands for a default run property of the job's workflow."""
COMMAND_LINE = "--argv"
"""The argument that gives the order of a command line's words, for a job that Glue does not start.

It lists the names of other arguments, with commas. `--day` is that flag and then its value, if it has one. `--day=` is
the two as one word. A name that is no flag, such as `argv[1]`, is its value alone.
"""

QUERY, STATEMENTS = "query", "statements"
"""Commands of a SQL job. A query's result depends on every column that it names. Statements have no result."""

DROPPED = ("state", "dropped")
"""The parameter of a server's table that is no longer listed."""

_S3_SCHEME = re.compile(r"(?i)^s3(?:[an]|-[a-z]{2}(?:-[a-z]+)+-\d)?://")


class BundleError(Exception):
    """The input is not a job that can be analysed. The message is one line that names the cause."""


class Unavailable(Exception):
    """A look-up was denied, missing or too large. The message names the key or the permission, and becomes a gap."""


def s3_uri(path: str) -> str:
    """One spelling for an S3 path: `s3://`, and no trailing slash. Aurora puts a Region in the scheme."""
    return _S3_SCHEME.sub("s3://", path.strip()).rstrip("/")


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

    @property
    def is_scala(self) -> bool:
        named = self.arguments.get("--job-language", "").strip().lower()
        return named == "scala" or self.script.lower().endswith(".scala")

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
    link: str = field(default="", repr=False)
    """The `database.table` of the resource link that it was listed under."""
    comments: tuple[tuple[str, str], ...] = field(default=(), repr=False, compare=False)
    """The columns that have a comment, each with it. No analysis depends on them."""
    owner: str = field(default="", repr=False, compare=False)
    """Whom the catalog names as its owner. Lineage does not depend on it."""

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
        location = s3_uri(table_formats.location(storage, parameters))
        columns, keys = current(storage.get("Columns")), current(table.get("PartitionKeys"))
        if columns == table_formats.DUMMY_COLUMNS:
            columns = tuple(column for column in table_formats.spark_columns(parameters) if column not in keys)
        listed = (*(storage.get("Columns") or ()), *(table.get("PartitionKeys") or ()))
        # A database of a catalog below the default one has that catalog's path in front.
        catalog = (table.get("CatalogId") or "").partition(":")[2]
        return cls(
            database=f"{catalog}/{table['DatabaseName'].strip()}".removeprefix("/").lower(),
            name=table["Name"].strip().lower(),
            columns=columns,
            partition_keys=keys,
            location=location if location.startswith("s3://") else None,
            parameters=tuple((key, parameters[key]) for key in ("classification", "table_type") if key in parameters),
            comments=tuple((column["Name"], column["Comment"]) for column in listed if column.get("Comment")),
            owner=redact(str(parameters.get("owner") or parameters.get("Owner") or table.get("Owner") or "")),
        )

    @classmethod
    def with_owner(cls, table: Json) -> Table:
        """As `from_glue`, with the account that the answer names. A resource link gives the table that it points to."""
        listed = replace(cls.from_glue(table), account=(table.get("CatalogId") or "").partition(":")[0] or None)
        if not (target := table.get("TargetTable")):
            return listed
        owned = cls.with_owner({**table, **target, "TargetTable": None})
        return replace(owned, region=target.get("Region"), link=listed.dataset)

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
        """Newer connections have no URL, but its parts. Some keep those among Spark's properties."""
        properties = {**(connection.get("SparkProperties") or {}), **(connection.get("ConnectionProperties") or {})}
        with suppress(ValueError, TypeError):
            properties = json.loads(properties.get("SparkProperties") or "{}") | properties
        given = {key.upper(): str(value) for key, value in properties.items() if value}

        def first(*keys: str) -> str:
            return next((given[key] for key in keys if key in given), "")

        if url := first("JDBC_CONNECTION_URL", "CONNECTION_URL", "KAFKA_BOOTSTRAP_SERVERS"):
            return cls(connection["Name"], url)
        vendor = (first("JDBC_ENGINE") or connection.get("ConnectionType") or "jdbc").lower()
        cluster = first("CLUSTER_IDENTIFIER", "WORKGROUP_NAME")
        host = first("HOST", "SFURL").split("://")[-1].strip("/") or (cluster and f"{cluster}.{first('REGION')}")
        if not host:
            return cls(connection["Name"])
        port, schema = first("PORT"), first("SCHEMA", "SFSCHEMA")
        url = f"jdbc:{vendor}://{host.rstrip('.')}{port and f':{port}'}/{first('DATABASE', 'SFDATABASE')}"
        return cls(connection["Name"], f"{url}?schema={schema}" if schema else url)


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
        """The table with the longest location that an S3 path is at or under, or Redshift's table of this URI."""

    def connection(self, name: str) -> Connection | None: ...


class Lookups(FileLookups, CatalogLookups, Protocol):
    """Answers the analyser's questions. Each method may raise `Unavailable`."""


class Catalog:
    """The catalog's half of `Lookups`, over tables and connections that are held in memory."""

    def __init__(
        self, tables: Iterable[Table] = (), connections: Iterable[Connection] = (), account: str | None = None
    ) -> None:
        """`account` is the job's own. Of two tables with one name, the first counts."""
        self._account = account
        self._databases: dict[tuple[str | None, str], dict[str, Table]] = {}
        """By account, which is None for the job's own, and database."""
        self._locations: dict[str, Table] = {}
        named = [replace(table, account=None) if account and table.account == account else table for table in tables]
        for table in sorted(named, key=lambda table: (bool(table.link), bool(table.account), table.dataset)):
            if table.database:
                owned = self._databases.setdefault((table.account, table.database), {}).setdefault(table.name, table)
                database, _, name = table.link.partition(".")
                if table.link:
                    self._databases.setdefault((None, database), {}).setdefault(name, owned)
                elif owned is not table:
                    continue
            if table.location:
                self._locations.setdefault(table.location, table)
        self._connections = {connection.name: connection for connection in connections}

    def databases(self) -> list[str]:
        return [database for account, database in self._databases if not account and "/" not in database]

    def tables(self, database: str) -> list[Table]:
        """Under the names by which the job's account knows them."""
        listed = sorted(self._databases.get((None, database), {}).items())
        return [replace(table, database=database, name=name, account=None, region=None) for name, table in listed]

    def table(self, database: str, name: str, catalog_id: str | None = None) -> Table | None:
        account = None if catalog_id == self._account else catalog_id or None
        if (found := self._databases.get((account, database), {}).get(name)) or not account:
            return found
        # If the job's own account is not known, the id may well be that one.
        return Table(database, name, account=account) if self._account else self.table(database, name)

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
    hints: tuple[Hint, ...] = ()
    """`hinting.analyse` chooses among them, tries each value and cites them. One reading takes only a first value."""
    needed_variables: frozenset[str] = frozenset()
    """The environment variables that the job cannot do without, and that are therefore unknown rather than absent."""
