"""Models boto3's Glue client. It answers from the catalog that the analysis was given."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from lineage.analysis.bundle import RUN_PROPERTY, Table, Unavailable
from lineage.analysis.evaluator import Evaluator, JobValue, exception_type
from lineage.analysis.frames import types
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.libraries.boto3.service import CLIENT_ERROR, Client, Json
from lineage.analysis.naming import Dataset, GlueCatalog
from lineage.analysis.sql import locations
from lineage.analysis.text import derived, joined
from lineage.analysis.unknown import Parts, Unknown, Varies, has_hole, unknowns_in

T = TypeVar("T")
_TABLE_DETAILS = ("CreateTime", "UpdateTime", "CreatedBy", "CatalogId", "Owner", "TableType", "VersionId")
_STORAGE_DETAILS = ("InputFormat", "OutputFormat", "SerdeInfo", "Compressed", "Parameters")


class Glue(Client):
    def get_table(self, DatabaseName: JobValue, Name: JobValue, CatalogId: JobValue = None, **_: object) -> Any:
        run, found = self.run, table_named(self.run, DatabaseName, Name, CatalogId)
        if found.table:
            return {"Table": self._table(found.table, DatabaseName, Name)}
        why = absent(run, found)
        if run.workspace.exists(found) is False:
            run.fail(exception_type("EntityNotFoundException", CLIENT_ERROR)(), why)
        run.may_fail()
        location = location_of(run, found)
        return {"Table": {"Name": Name, "DatabaseName": DatabaseName, why.like(many=True): why, **location}}

    def get_tables(
        self, DatabaseName: JobValue, Expression: Any = None, CatalogId: JobValue = None, **_: object
    ) -> Any:
        found = tables_in(self.run, DatabaseName, CatalogId)
        if isinstance(found, Unknown):
            any_table: Json = {"Name": found.like(label="table"), "DatabaseName": DatabaseName, found: found}
            return {"TableList": self._some(any_table)}
        if Expression:  # a regular expression, in which a bare `*` is a wildcard too
            pattern = re.compile(re.sub(r"(?<![.\])])\*", ".*", Expression), re.IGNORECASE)
            found = [table for table in found if has_hole(Expression) or pattern.fullmatch(table.name)]
        return {"TableList": [self._table(table, DatabaseName, derived(table.name, (Expression,))) for table in found]}

    def get_databases(self, CatalogId: JobValue = None, **_: object) -> Any:
        run = self.run
        if (catalog := _catalog(run, CatalogId)) != GlueCatalog():
            reason = f"the databases of the catalog {catalog.path or catalog.account} are not known"
            return run.unknown(reason, GapCode.MISSING_TABLE, run.text(CatalogId))
        names = asked(run, run.workspace.bundle.lookups.databases)
        if isinstance(names, Unknown):
            return names
        return {"DatabaseList": [self._open("get_databases", Name=name) for name in names]}

    def get_partitions(
        self, DatabaseName: JobValue, TableName: JobValue, CatalogId: JobValue = None, **_: object
    ) -> Any:
        return {"Partitions": self._some(self.get_partition(DatabaseName, TableName, CatalogId)["Partition"])}

    def get_partition(
        self, DatabaseName: JobValue, TableName: JobValue, CatalogId: JobValue = None, **_: object
    ) -> Json:
        run, found = self.run, table_named(self.run, DatabaseName, TableName, CatalogId)
        value = run.unknown("it names a partition", GapCode.RUN_VALUE, label="partition", varies=Varies.LISTING)
        storage = self._storage(found.table, DatabaseName, TableName) if found.table else {}
        location = storage.get("Location") or repr(absent(run, found))
        storage["Location"] = joined((location, repr(value)))
        values = [value.like() for _ in found.table.partition_keys] if found.table else value
        return {"Partition": self._open("get_partitions", Values=values, StorageDescriptor=storage)}

    def get_connection(self, Name: JobValue, **_: object) -> Json:
        run = self.run
        found = asked(run, lambda: run.workspace.bundle.lookups.connection(str(Name)), Name)
        url = None if isinstance(found, Unknown) or not found or not found.url else derived(found.url, (Name,))
        keys = ("JDBC_CONNECTION_URL", "CONNECTION_URL", "KAFKA_BOOTSTRAP_SERVERS") if url else ()
        properties = self._open("get_connection", **dict.fromkeys(keys, url))
        return {"Connection": self._open("get_connection", Name=Name, ConnectionProperties=properties)}

    def create_table(self, DatabaseName: JobValue, TableInput: Any, CatalogId: JobValue = None, **_: object) -> Any:
        run = self.run
        table = table_named(run, DatabaseName, run.item(TableInput, "Name"), CatalogId)
        storage = TableInput.get("StorageDescriptor") if isinstance(TableInput, dict) else None
        if isinstance(storage, dict):
            listed = [*run.items(storage.get("Columns") or []), *run.items(TableInput.get("PartitionKeys") or [])]
            columns = [(run.item(column, "Name"), run.item(column, "Type")) for column in listed]
            define(run, table, storage.get("Location"), columns)
        return self._answer("create_table")

    update_table = create_table

    def create_partition(
        self, DatabaseName: JobValue, TableName: JobValue, PartitionInput: Any, CatalogId: JobValue = None, **_: object
    ) -> Any:
        run, storage = self.run, PartitionInput.get("StorageDescriptor") if isinstance(PartitionInput, dict) else None
        if isinstance(storage, dict) and (location := storage.get("Location")):
            table = table_named(run, DatabaseName, TableName, CatalogId)
            locations.relocate(run.workspace, table, run.text(location), run.span)
        return self._answer("create_partition")

    update_partition = create_partition

    def batch_create_partition(self, PartitionInputList: JobValue, **table: JobValue) -> Any:
        for partition in self.run.items(PartitionInputList):
            self.create_partition(PartitionInput=partition, **table)
        return self._answer("batch_create_partition")

    def delete_table(self, DatabaseName: JobValue, Name: JobValue, CatalogId: JobValue = None, **_: object) -> Any:
        self.run.workspace.defined[table_named(self.run, DatabaseName, Name, CatalogId)] = None
        return self._answer("delete_table")

    def batch_delete_table(
        self, DatabaseName: JobValue, TablesToDelete: JobValue, CatalogId: JobValue = None, **_: object
    ) -> Any:
        for name in self.run.items(TablesToDelete):
            self.delete_table(DatabaseName, name, CatalogId)
        return self._answer("batch_delete_table")

    def get_workflow_run_properties(self, **_: object) -> Json:
        reason = "it is a property of the workflow's run"
        others = self.run.unknown(reason, GapCode.RUN_VALUE, label="property")
        others.parts = _RunProperties(self.run)
        given = self.run.arguments.items()
        known = {name.removeprefix(RUN_PROPERTY): one for name, one in given if name.startswith(RUN_PROPERTY) and one}
        return {
            "RunProperties": self.run.new_collection({**known, others.like(many=True): others}) if known else others
        }

    def _table(self, table: Table, database: JobValue, name: JobValue) -> Json:
        details = {key: self._answer("get_table", key) for key in _TABLE_DETAILS}
        described = {
            "Name": name,
            "DatabaseName": database,
            "StorageDescriptor": self._storage(table, database, name),
            "PartitionKeys": _columns(table.partition_keys),
            "Parameters": self._open("get_table", **dict(table.parameters)),
        }
        return self.run.new_collection({**described, **details})

    def _storage(self, table: Table, *names: JobValue) -> Json:
        reason = f"the schema of {table.dataset} is not known"
        unlisted = self.run.unknown(reason, GapCode.NO_SCHEMA, table.dataset, many=True)
        return {
            "Columns": _columns(table.columns) or [unlisted],
            "Location": derived(f"{table.location}/", names) if table.location else "",
            **{key: self._answer("get_table", key) for key in _STORAGE_DETAILS},
        }


def table_named(run: Evaluator, database: Any, name: Any, catalog_id: Any = None) -> Dataset:
    return run.workspace.table(run.text(database), run.text(name), catalog_id=catalog_id and run.text(catalog_id))


def _catalog(run: Evaluator, catalog_id: JobValue) -> GlueCatalog:
    """It has an account only if that is known to be another than the job's."""
    catalog, own = GlueCatalog.of(run.text(catalog_id) if catalog_id else None), run.workspace.bundle.account
    return catalog if own and catalog.account != own else GlueCatalog(catalog.path)


def tables_in(run: Evaluator, database: Any, catalog_id: JobValue = None) -> list[Table] | Unknown:
    catalog, listed = _catalog(run, catalog_id), run.workspace.bundle.lookups.tables
    is_other = catalog.account or catalog.unknown_account
    found = asked(run, lambda: [] if is_other else listed(catalog.database(database.strip().lower())), database)
    name = run.text(database)
    return found or run.unknown(f"no table of the database {name} is known", GapCode.MISSING_TABLE, name)


def absent(run: Evaluator, table: Dataset) -> Unknown:
    """Why the catalog says nothing of a table."""
    why = table.unknown or run.workspace.denied.get(table.name)
    reason = f"{table.name} is not in the catalog"
    return why.like() if why else run.unknown(reason, GapCode.MISSING_TABLE, table.name, label=table.name)


def location_of(run: Evaluator, table: Dataset) -> Json:
    """The part of a table's description that says where the job itself has put it."""
    prefix = next((prefix for prefix, known in run.workspace.locations.items() if known == table), None)
    rest = absent(run, table)
    return {"StorageDescriptor": {"Location": f"{prefix}/", rest.like(many=True): rest}} if prefix else {}


def define(run: Evaluator, table: Dataset, location: JobValue, columns: Iterable[tuple[Any, Any]]) -> None:
    """The job creates or alters a table. A second table over the files of a listed one does not take its name."""
    workspace, columns = run.workspace, list(columns)
    if isinstance(location, str) and location:
        owner = workspace.path(location).table
        if not owner or not owner.catalogued or owner.dataset == table.name or owner.location != location.rstrip("/"):
            workspace.register(table, location)
    if columns and all(isinstance(name, str) and not has_hole(name) for name, _ in columns):
        workspace.declare(table, [(name, types.parse(run.text(kind))) for name, kind in columns])


def asked(run: Evaluator, lookup: Callable[[], T], *names: JobValue) -> T | Unknown:
    if vague := [unknown for name in names for unknown in unknowns_in(run.text(name))]:
        return vague[0].like()
    try:
        return lookup()
    except Unavailable as refusal:
        return run.unknown(str(refusal), GapCode.MISSING_TABLE, ".".join(f"{run.text(name)}" for name in names))


def _columns(columns: Iterable[tuple[str, str]]) -> list[Json]:
    return [{"Name": name, "Type": kind} for name, kind in columns]


@dataclass
class _RunProperties(Parts):
    """Each property that is not known is a root cause of its own, which a hint can answer."""

    run: Evaluator

    def item(self, of: Unknown, key: JobValue) -> Unknown | None:
        if not isinstance(key, str) or has_hole(key):
            return None
        return self.run.unknown(of.reason, of.code, RUN_PROPERTY + key, label=key)

    def attribute(self, of: Unknown, name: str) -> Any:
        return (lambda key, default=None: self.run.item(of, key)) if name == "get" else None
