"""Finds edges by analysing a run's SQL, for producers that send no column lineage."""

import atexit
from collections.abc import Iterator
from functools import lru_cache

from lineage.analysis import bundle
from lineage.analysis.naming import is_path
from lineage.analysis.report import Report
from lineage.analysis.sandbox import Analyser
from lineage.ingest.events.dataset_matching import NameResolver
from lineage.ingest.events.observations import DatasetName, DatasetUse, Observation, ObservedEdge

_DIALECTS = {
    **{name: name for name in ("athena", "bigquery", "databricks", "duckdb", "hive", "mysql", "oracle", "postgres")},
    **{name: name for name in ("presto", "redshift", "snowflake", "spark", "teradata", "trino", "tsql")},
    **{"awsathena": "athena", "mssql": "tsql", "postgresql": "postgres", "sqlserver": "tsql"},
}
_CATALOG_DIALECTS = ("athena", "hive", "spark")
_SCRIPT, _NO_DATABASE, _JOB = "query.sql", "default", "query"
_RESULT = f"result.{_JOB}"  # where the analyser has a bare query write

_analyser = Analyser()
atexit.register(_analyser.close)


class _Lookups(bundle.Catalog):
    """Offers the analyser only the run's SQL and the run's own datasets."""

    def __init__(self, text: str, tables: tuple[bundle.Table, ...]) -> None:
        super().__init__(tables)
        self._text, self._tables = text, tables

    def read(self, uri: str, limit: int) -> bytes:
        if uri != _SCRIPT or len(text := self._text.encode()) > limit:
            raise bundle.Unavailable(f"{uri} did not come with the run")
        return text

    def keys(self, prefix: str) -> list[str]:
        return []

    def databases(self) -> list[str]:
        return []

    def table(self, database: str, name: str, catalog_id: str | None = None) -> bundle.Table | None:
        named = [table for table in self._tables if table.name == name and database == _NO_DATABASE]
        return super().table(database.rpartition("/")[2], name) or (named[0] if len(named) == 1 else None)


def edges_in_sql(observation: Observation, names: NameResolver) -> Iterator[ObservedEdge]:
    """If the run names its datasets, yields only edges between those, because other names may be temporary views."""
    dialect = _dialect(observation)
    tables: dict[str, bundle.Table] = {}
    meant: dict[tuple[str, bool], set[DatasetName]] = {}
    for use, writes in observation.uses:
        table = _table(use, names, writes)
        if table.columns or table.dataset not in tables:
            tables[table.dataset] = table
        meant.setdefault((table.dataset, writes), set()).add(use.data)

    def data_of(name: str, writes: bool) -> DatasetName | None:
        if name == _RESULT:  # dbt sends a model as a bare query. In Spark, more steps may come before the write.
            found = {use.data for use in observation.writes if not observation.planned}
        elif observation.writes if writes else observation.reads:
            found = meant.get((name, writes), set())
        else:
            qualified = dialect in _CATALOG_DIALECTS and not name.startswith(f"{_NO_DATABASE}.") and "{" not in name
            found = {DatasetName(name) if is_path(name) else DatasetName(table=name)} if qualified else set()
        return next(iter(found)) if len(found) == 1 else None

    report = _analyse(observation.sql, dialect, tuple(tables.values()))
    if dialect in _CATALOG_DIALECTS and (unlisted := _unlisted(report, tables, names)):
        report = _analyse(observation.sql, dialect, (*tables.values(), *unlisted))
    for edge in report.edges:
        if edge.target.dataset == _RESULT and len(report.writes) > 1:
            continue
        if (source := data_of(edge.source.dataset, False)) and (target := data_of(edge.target.dataset, True)):
            columns = edge.source.column or "", edge.target.column or ""
            yield ObservedEdge(source, target, edge.kind, *columns, edge.transformation)


@lru_cache(maxsize=256)  # a job sends the same SQL with each event of each run
def _analyse(text: str, dialect: str, tables: tuple[bundle.Table, ...]) -> Report:
    job = bundle.Job(_JOB, _SCRIPT, {"--database": _NO_DATABASE}, dialect=dialect)
    return _analyser.analyse(bundle.Bundle(job, _Lookups(text, tables))).report


def _dialect(observation: Observation) -> str:
    """Returns the dialect that the event names, or else that of its server or tool, or else Spark's."""
    schemes = [use.data.uri.partition(":")[0] for use in (*observation.writes, *observation.reads)]
    hints = [observation.dialect, *schemes, observation.producer.partition("/")[2]]
    on_catalog = any(use.data.table for use, _ in observation.uses)
    # An orchestrator's SQL may be any server's, so a name in it is not taken for the catalog's.
    usual = "postgres" if hints[-1] in ("airflow", "dbt", "flink") and not on_catalog else "spark"
    return next((_DIALECTS[hint.lower()] for hint in hints if hint.lower() in _DIALECTS), usual)


def _unlisted(report: Report, tables: dict[str, bundle.Table], names: NameResolver) -> list[bundle.Table]:
    """Returns the catalog's schemas for the tables that only the SQL names."""
    named = {*report.reads, *report.writes} - {*tables, _RESULT}
    found = (_table(DatasetUse(DatasetName(table=name)), names, False) for name in sorted(named) if not is_path(name))
    return [table for table in found if table.columns]


def _table(use: DatasetUse, names: NameResolver, writes: bool) -> bundle.Table:
    """Describes a dataset under the last two parts of its name, which is how the analyser looks tables up."""
    end = names.endpoint(use.data, writes=writes)
    dataset = names.dataset(end).node
    columns = tuple(names.stored.listed_columns(dataset)) if dataset.pk else ()
    # A producer may list only the columns that someone has documented, so their order says nothing of an insert's.
    columns = columns or (() if writes else tuple((name, "") for name, _ in use.columns))
    name = use.data.table or dataset.name
    if is_path(name):
        return bundle.Table("", name, columns, location=name)
    database, table = (_NO_DATABASE, *name.rpartition("/")[2].lower().split("."))[-2:]
    return bundle.Table(database, table, columns, location=dataset.location or None)
