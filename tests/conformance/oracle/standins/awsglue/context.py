from __future__ import annotations

import logging
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from glue_oracle.bundle import Json
from glue_oracle.spark_io import flatten, ignore
from glue_oracle.world import World, is_true
from pyspark.sql import DataFrame

from .dynamicframe import DynamicFrame

QUERY_OPTIONS = ("sampleQuery", "query")
TABLE_OPTIONS = ("dbtable", "dynamodb.input.tableName", "dynamodb.output.tableName", "collection")


def _frame(data: DynamicFrame | DataFrame) -> DataFrame:
    return data.toDF() if isinstance(data, DynamicFrame) else data


def _first(options: Json, keys: tuple[str, ...]) -> str:
    return next(options[key] for key in keys if key in options)


def _read_catalog(
    database: str | None = None,
    table_name: str | None = None,
    redshift_tmp_dir: str = "",
    transformation_ctx: str = "",
    push_down_predicate: str = "",
    additional_options: Json | None = None,
    **options: Any,
) -> DataFrame:
    frame = World.current.table(f"{database or options['name_space']}.{table_name}")
    for predicate in filter(None, (push_down_predicate, (additional_options or {}).get("catalogPartitionPredicate"))):
        frame = frame.where(predicate)
    return frame


def _read_options(
    connection_type: str, connection_options: Json, format: str | None = None, *_: Any, **__: Any
) -> DataFrame:
    if "paths" in connection_options:  # Glue does not turn folder names into columns here
        return World.current.read_paths(
            flatten(connection_options["paths"]), format or connection_type, {}, partitions=False
        )
    return World.current.read_remote(_first(connection_options, QUERY_OPTIONS + TABLE_OPTIONS))


def _write_catalog(
    frame: Any, database: str | None = None, table_name: str | None = None, *_: Any, **options: Any
) -> Any:
    World.current.write_table(f"{database or options['name_space']}.{table_name}", _frame(frame), replace=False)
    return frame


def _write_options(frame: Any, connection_type: str, connection_options: Json, *_: Any, **__: Any) -> Any:
    if "path" in connection_options:
        World.current.write_path(connection_options["path"], _frame(frame), connection_options.get("partitionKeys", []))
    else:
        World.current.write_remote(_first(connection_options, TABLE_OPTIONS), _frame(frame))
    return frame


def _write_jdbc(frame: Any, catalog_connection: str, connection_options: Json, *_: Any, **__: Any) -> Any:
    return _write_options(frame, "jdbc", connection_options)


class DataSink:
    setFormat = ignore

    def __init__(self, connection_type: str, options: Json) -> None:
        self._connection_type, self._options = connection_type, options
        self._table: str | None = None

    def setCatalogInfo(self, catalogDatabase: str, catalogTableName: str, catalogId: str = "") -> None:
        self._table = f"{catalogDatabase}.{catalogTableName}"

    def writeFrame(self, dynamic_frame: Any, info: str = "") -> Any:
        if self._table and is_true(self._options.get("enableUpdateCatalog")):
            keys, path = self._options.get("partitionKeys", []), self._options["path"]
            World.current.write_table(self._table, _frame(dynamic_frame), True, keys, path)
            return dynamic_frame
        return _write_options(dynamic_frame, self._connection_type, self._options)

    write = writeFrame


class GlueContext:
    purge_s3_path = purge_table = ignore

    def __init__(self, sparkContext: Any = None, **_: Any) -> None:
        self.spark_session = self.sparkSession = World.current.spark
        self.sql = self.spark_session.sql

        def dynamic(read: Callable[..., DataFrame]) -> Callable[..., DynamicFrame]:
            return lambda *args, **kwargs: DynamicFrame(read(*args, **kwargs), self)

        writers = {"from_catalog": _write_catalog, "from_options": _write_options, "from_jdbc_conf": _write_jdbc}
        families: dict[str, dict[str, Any]] = {
            "create_data_frame": {"from_catalog": _read_catalog, "from_options": _read_options},
            "create_dynamic_frame": {"from_catalog": dynamic(_read_catalog), "from_options": dynamic(_read_options)},
            "write_data_frame": writers,
            "write_dynamic_frame": writers,
        }
        for family, methods in families.items():  # both `family.method` and `family_method` exist
            setattr(self, family, SimpleNamespace(**methods))
            for name, method in methods.items():
                setattr(self, f"{family}_{name}", method)

    def getSink(self, connection_type: str, **options: Any) -> DataSink:
        return DataSink(connection_type, options)

    def get_logger(self) -> logging.Logger:
        return logging.getLogger("glue")

    def extract_jdbc_conf(self, connection_name: str, catalog_id: str | None = None) -> Json:
        known = {c["Name"]: c.get("ConnectionProperties", {}) for c in World.current.bundle.connections}
        url = known.get(connection_name, {}).get("JDBC_CONNECTION_URL", "jdbc:postgresql://db.invalid/db")
        return {"url": url.rsplit("/", 1)[0], "fullUrl": url, "vendor": url.split(":")[1], "user": "", "password": ""}
