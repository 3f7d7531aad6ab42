"""Models `SparkSession` and `SparkContext`, with their catalog and configuration."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import reduce
from typing import Any, Self

from lineage.analysis.bundle import Unavailable
from lineage.analysis.evaluator import MISSING, Evaluator, Inert, JobValue, Model, Namespace, exposes, itself
from lineage.analysis.frames import types
from lineage.analysis.frames.collected import all_taken, has_columns
from lineage.analysis.frames.expressions import Bound, Ref
from lineage.analysis.frames.frame import Column as Output
from lineage.analysis.frames.frame import Frame, Rows, on_driver, rows_behind
from lineage.analysis.frames.hidden_inputs import HiddenInputs
from lineage.analysis.frames.types import Type
from lineage.analysis.frames.values import Caveat, Value, constant
from lineage.analysis.gap_codes import Cause, GapCode
from lineage.analysis.libraries import driver_rows
from lineage.analysis.libraries.answers import is_answer, records_of
from lineage.analysis.libraries.bound_values import with_values
from lineage.analysis.libraries.file_rows import FileRows
from lineage.analysis.libraries.serialised import original, serialised
from lineage.analysis.libraries.spark import dataframe, io, rdd, rows
from lineage.analysis.libraries.spark.column import Column, as_value
from lineage.analysis.libraries.spark.datatypes import fields_of, type_of
from lineage.analysis.libraries.spark.functions import UserDefinedFunction
from lineage.analysis.libraries.spark.sql_state import sql_session
from lineage.analysis.redaction import is_secret_name
from lineage.analysis.unknown import Unknown, Varies, has_hole

HOUSEKEEPING = frozenset({
    "addArtifact", "addArtifacts", "addTag", "cacheTable", "cancelAllJobs", "clearCache", "clearTags", "interruptAll",
    "interruptOperation", "interruptTag", "recoverPartitions", "refreshByPath", "refreshTable", "removeTag",
    "setCheckpointDir", "setJobDescription", "setJobGroup", "setLocalProperty", "setLogLevel",
    "setSystemProperty", "stop", "uncacheTable",
})  # fmt: skip
AT_RUN_TIME = frozenset({
    "applicationId", "appName", "currentCatalog", "defaultParallelism", "functionExists", "getFunction", "getTags",
    "isCached", "listCatalogs", "listFunctions", "master", "startTime", "version",
})  # fmt: skip
_SHOW_TABLES = re.compile(r"(?i)\s*show\s+tables\s+(?:in|from)\s+(?:\w+\.)?`?([\w-]+)`?[\s;]*")


class _JavaContext(Model):
    """The context in the JVM, and its Hadoop configuration, which may choose the catalog."""

    def hadoopConfiguration(self) -> Self:
        return self

    def set(self, key: JobValue, value: JobValue) -> None:
        SparkConf(self.run).set(f"spark.hadoop.{self.run.text(key)}", value)

    def on_attribute(self, name: str) -> Any:
        return self.run.attribute(self.run.unknown("it is in the JVM", GapCode.RUN_VALUE, library="py4j"), name)


class _Service(Model):
    def on_attribute(self, name: str) -> Any:
        if name in AT_RUN_TIME:
            varies = Varies.CLOCK if name in ("applicationId", "startTime") else None
            return self.run.unknown(f"`{name}` is known only in a run", GapCode.RUN_VALUE, label=name, varies=varies)
        if name == "_jsc":
            return _JavaContext(self.run)
        if name in ("_jvm", "_gateway", "_jsparkSession"):
            return self.run.unknown("it is in the JVM", GapCode.RUN_VALUE, library="py4j")
        if name == "accumulator":
            return lambda *_, **__: self.run.unknown("it is the value of an accumulator", GapCode.RUN_VALUE)
        if name == "streams":
            return Inert(self.run)
        return (lambda *_, **__: None) if name in HOUSEKEEPING else MISSING

    def carries(self) -> tuple[Any, ...]:
        return (self,)


class SparkSession(_Service):
    """It stands for `SQLContext` too."""

    def sql(self, sqlQuery: JobValue, args: Any = None, **kwargs: JobValue) -> dataframe.DataFrame:
        run, session, text = self.run, sql_session(self.run), self.run.text(sqlQuery)
        if kwargs:
            fields = {name: self._in_sql(value) for name, value in kwargs.items()}
            text = run.call(run.attribute(text, "format"), **fields)
        if isinstance(args, dict):
            frame = session.run(text, run.span, {name: as_value(run, value) for name, value in args.items()})
        else:
            text = with_values(run, text, args) if run.data_in(args) else text
            frame = session.run(
                text, run.span, [as_value(run, value) for value in args or () if not run.data_in(value)]
            )
        shown = _SHOW_TABLES.fullmatch(text)
        return dataframe.DataFrame(run, frame, shown and (lambda: _shown_tables(run, shown[1].lower())))

    def table(self, tableName: JobValue) -> dataframe.DataFrame:
        return self.read.table(tableName)

    def range(self, *_: object, **__: object) -> dataframe.DataFrame:
        return dataframe.DataFrame(self.run, Frame([Output("id", constant("bigint"))], Rows()))

    def createDataFrame(self, data: JobValue, schema: JobValue = None, *_: object, **__: object) -> dataframe.DataFrame:
        run = self.run
        if isinstance(data, rdd.RDD):
            return data.toDF(schema)
        if isinstance(data, Model):  # a frame of pandas
            conformed = rows.conformed(dataframe.frame_of(run, data), fields_of(run, schema), run.span, False)
            return dataframe.DataFrame(run, conformed)
        if isinstance(schema, Unknown):
            return dataframe.DataFrame(run, dataframe.frame_of(run, schema.like(carried=run.data_in(data))))
        if types.family(kind := _single_type(schema)) not in (None, "struct"):
            data = run.new_collection([(item,) for item in run.items(data)], run.items(data))
            return self.sparkContext.parallelize(data).toDF(f"value {kind}")
        return self.sparkContext.parallelize(data).toDF(schema)

    def registerDataFrameAsTable(self, df: dataframe.DataFrame, tableName: JobValue) -> None:
        df.createOrReplaceTempView(tableName)

    def tables(self, dbName: JobValue = None) -> dataframe.DataFrame:
        return dataframe.DataFrame(self.run, sql_session(self.run).run("SHOW TABLES", self.run.span))

    def tableNames(self, dbName: JobValue = None) -> Any:
        return [self.run.attribute(table, "name") for table in self.run.items(self.catalog.listTables(dbName))]

    def setConf(self, key: JobValue, value: JobValue) -> None:
        self.conf.set(key, value)

    newSession = getActiveSession = active = itself

    @property
    def read(self) -> io.DataFrameReader:
        return io.DataFrameReader(self.run)

    readStream = read

    @property
    def catalog(self) -> Catalog:
        return Catalog(self.run)

    @property
    def conf(self) -> SparkConf:
        return SparkConf(self.run)

    builder = conf

    @property
    def udf(self) -> Namespace:
        register = self.catalog.registerFunction
        return Namespace(self.run, "udf", dict.fromkeys(("register", "registerJavaFunction"), register))

    @property
    def sparkContext(self) -> SparkContext:
        return self.run.shared(SparkContext)

    sparkSession = property(itself)

    def on_attribute(self, name: str) -> Any:
        if name == "_jsparkSession":
            session = super().on_attribute(name)
            session.derived[".", "sql"] = lambda *given: self.run.attribute(self.sql(*given), "_jdf")
            return session
        return self.sparkContext if name == "_sc" else super().on_attribute(name)

    def _in_sql(self, value: JobValue) -> Any:
        """What stands for a keyword argument of `sql` in its text."""
        if isinstance(value, dataframe.DataFrame):
            view = f"frame_{len(sql_session(self.run).views)}"
            value.createOrReplaceTempView(view)
            return view
        match value.expr if isinstance(value, Column) else None:
            case Bound(column=Output(name=name)) | Ref(parts=[name]):
                return f"`{name}`"
        return f"'{value}'" if isinstance(value, str | Unknown) else value


class SparkConf(Model):
    """The session's settings, whether through its builder, a `SparkConf` or `spark.conf`."""

    def __init__(self, run: Evaluator, *_: object, **__: object) -> None:
        super().__init__(run)

    def set(self, key: Any = None, value: Any = None, conf: JobValue = None, *, map: Any = None) -> Self:
        for name, given in map.items() if map else () if key is None or isinstance(key, SparkConf) else [(key, value)]:
            sql_session(self.run).settings[self.run.text(name)] = self.run.text(given)
            if is_secret_name(self.run.text(name)):
                self.run.conceal(given)
        return self

    config = setIfMissing = set

    def setAll(self, pairs: JobValue) -> Self:
        return self.set(map=dict(self.run.items(pairs)))

    def get(self, key: Any, defaultValue: Any = MISSING, default: Any = MISSING) -> Any:
        for found in (sql_session(self.run).settings.get(key, MISSING), defaultValue, default):
            if found is not MISSING:
                return found
        reason = f"the Spark setting {key} is known only in a run"
        return self.run.unknown(reason, GapCode.RUN_VALUE, str(key), label=str(key))

    def getAll(self) -> list[tuple[str, str]]:
        return list(sql_session(self.run).settings.items())

    def getOrCreate(self) -> SparkSession:
        return self.run.shared(SparkSession)

    create = getOrCreate

    def on_attribute(self, name: str) -> Any:
        return lambda *_, **__: self  # appName, master, enableHiveSupport and the like


class SparkContext(_Service):
    def parallelize(self, c: JobValue, *_: object, **__: object) -> rdd.RDD:
        """Rows that the job makes up have no source. Rows that it collected keep their table edges."""
        run, given = self.run, self.run.items(c)
        items = _with_file_cells(run, [_as_row(run, item) for item in run.items(run.settled(given))])
        if items and all(map(_is_document, items)):
            return self.union([_documents(run, item) for item in items])
        if len(items) == 1 and (frame := driver_rows.frame_of_row(items[0])):
            return rdd.RDD.of(run, all_taken(frame, run.span))
        frames = map(driver_rows.frame_of_row, items)
        items = [
            rows.Row.of(run, all_taken(frame, run.span)) if frame else item
            for frame, item in zip(frames, items, strict=True)
        ]
        whole = [item for item in items if isinstance(item, Unknown) and not item.is_copy]
        data, note = run.data_in([*map(rows.cells_of, items)]), rows.note_of(run)
        if (data and whole) or any(item.cause is not Cause.RUNTIME for item in whole):
            why = run.unknown_of(whole).like(carried=data)
            return rdd.RDD(run, Frame.opaque(why, (item for item in data if isinstance(item, Frame))), why, note)
        if data:
            telling = [item for at, item in enumerate(items) if not at or run.data_in(item)]
            source = Frame((), Rows(*map(_own_rows, data), caveat=Caveat.ROW_FUNCTION))
            return rdd.RDD(run, source, run.one_of(telling), note, lambda: given)
        return rdd.RDD(run, Frame((), Rows()), _made_up(run, items), note, lambda: given)

    def emptyRDD(self) -> rdd.RDD:
        return self.parallelize([])

    def textFile(self, name: JobValue, *_: object, **__: object) -> Any:
        return io.DataFrameReader(self.run).load(name, "text").rdd.map(lambda row: row.on_item(0))

    def wholeTextFiles(self, path: JobValue, *_: object, **__: object) -> Any:
        whole = io.DataFrameReader(self.run).load(path, "text", wholetext=True)
        return whole.rdd.map(lambda row: (path, row.on_item(0)))

    def union(self, rdds: list[rdd.RDD]) -> rdd.RDD:
        return reduce(rdd.RDD.union, rdds)

    def broadcast(self, value: JobValue) -> Broadcast:
        return Broadcast(self.run, value)

    def addPyFile(self, path: str) -> None:
        self.addFile(path)
        self.run.files.libraries.append(self.run.files.resolve(path))

    def addFile(self, path: str, *_: object, **__: object) -> None:
        self.run.files.download(self.run.files.resolve(path), path.rpartition("/")[2])

    def getConf(self) -> SparkConf:
        return SparkConf(self.run)

    def on_attribute(self, name: str) -> Any:
        return self.getConf() if name == "_conf" else super().on_attribute(name)


class Broadcast(Namespace):
    def __init__(self, run: Evaluator, value: JobValue) -> None:
        super().__init__(run, "Broadcast", {"value": value, **dict.fromkeys(("unpersist", "destroy"), Inert(run))})

    def holds(self) -> tuple[Any]:
        return (self.members["value"],)


class Catalog(_Service):
    def tableExists(self, tableName: JobValue, dbName: JobValue = None) -> Any:
        session, name = sql_session(self.run), self._full(tableName, dbName)
        found = name.lower() in session.views or self.run.workspace.exists(session.dataset(name))
        if found is None:
            return self.run.unknown("whether a table exists is known only in a run", GapCode.RUN_VALUE)
        return found

    def databaseExists(self, dbName: JobValue) -> Any:
        known = dbName in _listed(self.run.workspace.bundle.lookups.databases)
        return known or self.run.unknown("whether a database exists is known only in a run", GapCode.RUN_VALUE)

    def listDatabases(self) -> Any:
        names = _listed(self.run.workspace.bundle.lookups.databases)
        return self._listing([{"name": name} for name in names], "databases")

    def listTables(self, dbName: JobValue = None, *_: object, **__: object) -> Any:
        database = self.run.text(dbName or self.currentDatabase()).rpartition(".")[2].lower()
        tables = [] if has_hole(database) else _listed(self.run.workspace.bundle.lookups.tables, database)
        fixed = {"database": database, "namespace": [database], "tableType": "EXTERNAL", "isTemporary": False}
        return self._listing([{"name": table.name, **fixed} for table in tables], f"tables of {database}", database)

    def listColumns(self, tableName: JobValue, dbName: JobValue = None) -> Any:
        found = sql_session(self.run).dataset(self._full(tableName, dbName))
        keys = dict(found.table.partition_keys) if found.table else {}
        columns = self.run.workspace.schema(found) or ()
        entries = [{"name": n, "dataType": kind, "isPartition": n in keys} for n, kind in columns]
        return self._listing(entries, "columns")

    def getTable(self, tableName: JobValue) -> Any:
        database, _, name = sql_session(self.run).dataset(self.run.text(tableName)).name.partition(".")
        return rows.Row(self.run, {"name": name, "database": database, "namespace": [database]})

    def getDatabase(self, dbName: JobValue) -> Any:
        return rows.Row(self.run, {"name": dbName})

    def currentDatabase(self) -> str:
        return sql_session(self.run).database

    def setCurrentCatalog(self, catalogName: JobValue) -> None:
        sql_session(self.run).use_catalog(self.run.text(catalogName))

    def setCurrentDatabase(self, dbName: JobValue) -> None:
        sql_session(self.run).database = self.run.text(dbName)

    def dropTempView(self, viewName: JobValue) -> None:
        sql_session(self.run).views.pop(self.run.text(viewName).lower(), None)

    def dropGlobalTempView(self, viewName: JobValue) -> None:
        self.dropTempView(f"global_temp.{viewName}")

    def createTable(
        self, tableName: JobValue, path: JobValue = None, source: JobValue = None, schema: JobValue = None, **_: object
    ) -> Any:
        workspace, table = self.run.workspace, sql_session(self.run).dataset(self.run.text(tableName))
        if path:
            workspace.register(table, self.run.text(path))
        if schema:
            workspace.declare(table, fields_of(self.run, schema))
        return io.DataFrameReader(self.run).table(tableName)

    createExternalTable = createTable

    def registerFunction(self, name: str, f: JobValue, returnType: JobValue = "string") -> UserDefinedFunction:
        function = f if isinstance(f, UserDefinedFunction) else UserDefinedFunction(self.run, f, type_of(returnType))
        run, key, registered = self.run, name.lower(), sql_session(self.run).functions
        # On another way through an undecided branch, the name may have been given to another function.
        earlier = registered[key][2] if key in registered and run.branch_depth() else HiddenInputs

        def basis() -> HiddenInputs:
            return earlier().plus(run.fingerprint_function(function.function)[1])._replace(names=frozenset({key}))

        registered[key] = function.kind, function.aggregate, basis
        sql_session(run).bodies[key] = function.body.applied
        return function

    def _full(self, table: JobValue, database: JobValue) -> str:
        return self.run.text(table) if database is None else f"{database}.{table}"

    def _listing(self, entries: list[dict[str, Any]], what: str, subject: str = "") -> Any:
        reason = f"the catalog does not list the {what}"
        missing = self.run.unknown(reason, GapCode.MISSING_TABLE, subject, label="table")
        return [rows.Row(self.run, entry) for entry in entries] or missing


def _listed(lookup: Callable[..., list[Any]], *names: str) -> list[Any]:
    """A catalog that refuses to be listed shows nothing, and so the job's loop over it gets an unknown name."""
    try:
        return lookup(*names)
    except Unavailable:
        return []


def _shown_tables(run: Evaluator, database: str) -> list[dict[str, Any]]:
    if tables := run.workspace.bundle.lookups.tables(database):
        return [{"namespace": database, "tableName": table.name, "isTemporary": False} for table in tables]
    raise Unavailable(f"the catalog does not list {database}")


def _single_type(schema: JobValue) -> Type:
    """The type that a job gives in place of a schema, for rows that are single values."""
    return None if isinstance(schema, str) and not schema.strip().isalpha() else type_of(schema)


def _as_row(run: Evaluator, item: Any) -> Any:
    """A row of pandas or of a cursor, as Spark takes it."""
    if not (isinstance(item, Model) and exposes(type(item), "to_dict")):
        return item
    from lineage.analysis.libraries.pandas.rows import Row, table_of

    if not isinstance(item, Row):
        return item
    if item.numbered:
        return tuple(item.tolist())
    row = (
        rows.Row.of(run, all_taken(table_of(item).frame, run.span))
        if item.table.frame.columns
        else rows.Row(run, item.to_dict())
    )
    return row.asDict() if item.is_mapping else row


def _own_rows(data: Frame | Value) -> Rows:
    """The rows that a cell was last taken from. Those of the values that went into it stay with its column."""
    is_cell = isinstance(data, Value) and data.collected and has_columns(data)
    return on_driver(data.collected[-1]) if isinstance(data, Value) and is_cell else rows_behind(data)


def _with_file_cells(run: Evaluator, items: list[Any]) -> list[Any]:
    found = FileRows(run)
    if not found.cells_in(items):
        return items
    made = found.rows(map(rows.cells_of, items))
    has_attributes = not isinstance(items[0], dict)
    return [rows.Row(run, row) if has_attributes and isinstance(row, dict) else row for row in made]


def _is_document(item: JobValue) -> bool:
    """Whether it is a service's answer, or the JSON of records."""
    return is_answer(item) or (original(item) is not item and records_of(item) is not None)


def _documents(run: Evaluator, item: JobValue) -> rdd.RDD:
    records = rdd.RDD.of(run, records_of(item) or Frame((), Rows()))
    return records.map(lambda row: serialised(run, row))


def _made_up(run: Evaluator, items: list[Any]) -> Any:
    """The shape of rows that the job gives, without their values."""
    cells = rows.cells_of(run.options(items[0])[0].value) if items else None
    if isinstance(cells, dict):
        return dict.fromkeys(cells)
    if isinstance(cells, str):  # such as the keys to copy, or the addresses to fetch
        return run.one_of(items)
    return (None,) * len(cells) if isinstance(cells, list | tuple) else None
