"""Collects what one job reads, writes and declares, and the gaps that are found on the way."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from lineage.analysis.bundle import DROPPED, EMR, Bundle, Connection, Table, Unavailable, s3_uri
from lineage.analysis.frames import types
from lineage.analysis.frames.frame import REST, Frame, Qualifier, Rows
from lineage.analysis.frames.hidden_inputs import HiddenInputs, of_text
from lineage.analysis.frames.intermediate import IntermediateTable
from lineage.analysis.frames.types import Fields
from lineage.analysis.frames.values import Assumptions, Note, Read, Value
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.hints import Hint, HintKind
from lineage.analysis.naming import (
    SYSTEM_TABLE,
    Dataset,
    GlueCatalog,
    Place,
    Server,
    Warehouse,
    dataset,
    external_place,
    folder_of_prefix,
    prefix_of,
    table_name,
    web_address,
)
from lineage.analysis.naming.hdfs import on_cluster
from lineage.analysis.report import Endpoint, Via
from lineage.analysis.source import Span
from lineage.analysis.text import Text, joined, part_of, rests_on
from lineage.analysis.unknown import HOLE, Unknown, has_hole, with_placeholders
from lineage.analysis.work import Work

_KEY_ARGUMENT = re.compile(r"(?i)(?:key|prefix|path|folder|dir(?:ectory)?|file|object)(?:[_-]?name)?$")
_VERSION = re.compile(r"(?:@v\d+|@\d{17}|#(?:files|history|manifests|partitions|snapshots))/?$")
"""Delta's time travel, and Iceberg's tables about a table."""


@dataclass(frozen=True, slots=True)
class Write:
    dataset: Dataset
    frame: Frame
    span: Span
    assumed: Assumptions
    undecided: bool
    whole: bool
    """Whether the frame has all the dataset's columns, as that of an UPDATE has not."""
    via: Via | None = None
    conditions: tuple[Value, ...] = ()
    """Of a write in a loop over rows: the conditions on each row that lead to it."""


class Workspace:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle, self.hints = bundle, bundle.hints
        self.work = Work()
        self.reads: list[Read] = []
        self.writes: list[Write] = []
        self.gaps: list[tuple[Unknown, Dataset | None]] = []
        self.locations: dict[str, Dataset] = {}
        """The S3 prefixes of the tables that the job registers."""
        self.models: set[Dataset] = set()
        """The paths at which the job saves a fitted ML model."""
        self.denied: dict[str, Unknown] = {}
        """The tables that could not be looked up, and why."""
        self.branch: Callable[[], tuple[Assumptions, bool]] = lambda: ({}, False)
        """What is assumed of undecided branches now, and whether the running code is inside one."""
        self.conditions: Callable[[], tuple[Value, ...]] = tuple
        """The conditions on each row that the running code is under."""
        self.basis_of: Callable[[str], HiddenInputs] = of_text
        """Gives the hidden inputs of a literal that SQL shows as `?`. A Python job adds how it computed them."""
        self.absent_variables: set[str] = set()
        """The environment variables that the job has asked for without a default, and that are not set."""
        self.risks = 0
        """Counts the reads and writes that might fail in a run."""
        self.defined: dict[Dataset, Fields | None] = {}
        """The columns that the job's DDL or catalog calls leave a table with. None for a table that they drop."""
        self.external: dict[tuple[str, str, str], tuple[Place, str]] = {}
        """By Redshift's server, database and schema: the place and the database or schema that it stands for."""
        self.intermediate: dict[str, IntermediateTable] = {}
        """By their datasets' names."""
        self.query_results: dict[str, Frame] = {}
        """By the hole that stands for the query's id."""
        self.unset_arguments: list[str] = []
        """The arguments that the job has looked for and not found."""
        self._unread_results: dict[str, Unknown] = {}
        self._as_paths: dict[str, Dataset] = {}
        self._unloaded: dict[str, Dataset] = {}
        self._schemas: dict[Dataset, Fields | None] = {}
        self._named: dict[Dataset, dict[str, Span | None]] = {}

    # Naming

    def table(self, database: str, name: str, *texts: str, catalog_id: str | GlueCatalog | None = None) -> Dataset:
        """A catalog table, listed or not. `texts` are the job's strings, if the two names are only parts of them."""
        catalog = catalog_id if isinstance(catalog_id, GlueCatalog) else GlueCatalog.of(catalog_id)
        own, texts = self.bundle, (*(texts or (database, name)), *catalog.texts)
        key = (
            with_placeholders(catalog.database("")) + self._filled(database, "database").lower(),
            self._filled(name, "table").lower(),
        )
        found = dataset(table_name(*key, catalog.region or own.region), *texts)
        if catalog.unknown_account:
            return dataset(f"{catalog.unknown_account}:{found.name}", *texts)
        account = None if catalog.account == own.account else catalog.account
        if own.region and catalog.region not in (None, own.region):  # look-ups reach only the job's own Region
            return replace(found, account=account or own.account, region=catalog.region)
        try:
            table = None if found.unknown else own.lookups.table(*key, account)
        except Unavailable as refusal:
            self.denied[found.name] = Unknown(str(refusal), GapCode.MISSING_TABLE, None, found.name)
            table = None
        if table:
            return self._listed(table, texts, catalog.region)
        return replace(found, account=account) if own.account else found

    def table_in(self, place: Place, parts: Sequence[str], *texts: str) -> Dataset:
        """A table by the parts of its name. A server's table may stand for one in the catalog, or on another server."""
        if isinstance(place, GlueCatalog):
            return self.table(*("default", *parts)[-2:], *texts, catalog_id=place)
        if isinstance(place, Warehouse):
            return self.path(joined((place.path.rstrip("/"), *(text for part in parts for text in ("/", part)))))
        parts, texts = [*parts[:-1], self._filled(parts[-1], "table")], texts or (*parts,)
        if place.scheme == "awsathena":
            given = (place.schema or "default", *parts)
            return self.table(*given[-2:], *texts, catalog_id=given[-3] if len(parts) > 2 else None)
        if place.scheme == "redshift":
            return self._in_redshift(place, parts, texts) if parts[1:] else self._on_search_path(place, parts, texts)
        found = place.dataset_of(parts, *texts)
        return self._as_paths.get(found.name, found)

    def _on_search_path(self, server: Server, parts: Sequence[str], texts: tuple[str, ...]) -> Dataset:
        """A bare name is in the first schema that is known to hold it, or else in the first of all."""
        servers = (server, *(server.using(schema=schema) for schema in server.later_schemas))
        found = [self._in_redshift(one, parts, texts) for one in servers]
        known = [one for one in found if self._schemas.get(one, one.table) is not None]
        if not known and SYSTEM_TABLE.fullmatch(parts[0]) and self.bundle.job.dialect == "redshift":
            return server.dataset_of(("pg_catalog", *parts), *texts)
        return min(known, key=lambda one: bool(one.table and DROPPED in one.table.parameters), default=found[0])

    def _in_redshift(self, server: Server, parts: Sequence[str], texts: tuple[str, ...]) -> Dataset:
        database, schema, name = ("", "", *server.qualified(parts))[-3:]
        if catalog := GlueCatalog.in_redshift(database):
            return self.table(schema, name, *texts, catalog_id=catalog)
        keys = ((server.authority, database, schema), (server.authority, database, ""))
        if not (external := next(filter(None, map(self.external.get, keys)), None)):
            found = self._with_schema(server.dataset_of(parts, *texts))
            if "FROM" not in (clauses := dict(found.table.parameters) if found.table else {}):
                return found
            external = external_place(server, clauses, server.region)
        elsewhere, there = external
        if isinstance(elsewhere, Server):
            return self._with_schema(elsewhere.using(schema=there).dataset_of(parts[-1:], *texts))
        return self.table_in(elsewhere, (there, name), *texts)

    def _with_schema(self, found: Dataset) -> Dataset:
        """A scan of Redshift may have listed the table."""
        if not found.name.startswith("redshift://") or "{" in found.name:
            return found
        try:
            return replace(found, table=self.bundle.lookups.table_at(found.name))
        except Unavailable:
            return found

    def _filled(self, name: str, what: str) -> str:
        """No table has an empty name. A job gets one where an optional argument is not set, so it is not known."""
        if name.strip():
            return name.strip()
        empty = sorted(one.parameter for one in rests_on(name) if self.bundle.job.arguments.get(one.parameter) == "")
        unset = [flag for flag in self.unset_arguments if what in flag.lower()] or self.unset_arguments
        argument = next(iter(empty or unset), "")
        reason = f"the name of the {what} is empty" + (f", and the argument {argument} has no value" * bool(argument))
        code = GapCode.MISSING_ARGUMENT if argument else GapCode.MISSING_INPUT
        return repr(Unknown(reason, code, None, argument, label=what))

    def _missing_key(self) -> str:
        """A path is only a bucket if the argument for its key is empty or not set. That would stand for all in it."""
        empty = sorted(flag for flag, value in self.bundle.job.arguments.items() if not value)
        if not (flag := next(filter(_KEY_ARGUMENT.search, (*empty, *self.unset_arguments)), "")):
            return ""
        reason = f"the argument {flag} has no value, which leaves only the bucket"
        return repr(Unknown(reason, GapCode.MISSING_ARGUMENT, None, flag, label="key"))

    def _listed(self, table: Table, texts: tuple[str, ...], region: str | None = None) -> Dataset:
        name = table_name(table.database, table.name, table.region or region or self.bundle.region)
        return Dataset(name if table.database else table.name, texts, table, account=table.account, region=table.region)

    def path(self, path: str, *, is_hadoop: bool = False) -> Dataset:
        """The table that an S3 path is at or under, or else its prefix. `is_hadoop` is as `on_cluster` has it."""
        if re.match(r"(?i)https?://", path):  # pandas and others read a web address as they do a file
            return replace(web_address(path).dataset, is_tentative=False)
        path = on_cluster(path, self.bundle.job, is_hadoop=is_hadoop)
        if version := _VERSION.search(path):
            path = part_of(path, 0, version.start())
        if bucketless := re.match(r"(?i)s3[an]?://(?=/|$)", path):
            path = joined((bucketless[0], self._filled("", "bucket"), part_of(path, bucketless.end(), len(path))))
        elif re.fullmatch(r"(?i)s3[an]?://[^/]+/+", path) and (key := self._missing_key()):
            path = joined((path, key))
        whole = s3_uri(path)
        known = HOLE.split(whole)[0].rpartition("/")[0] if has_hole(whole) else whole
        if registered := self.registered(known) or self._unloaded.get(whole.removesuffix("*")):
            return replace(registered, texts=(path,), path=whole)
        found = dataset(prefix_of(path), path, path=whole)
        try:
            table = self.bundle.lookups.table_at(known) if known.startswith("s3://") else None
        except Unavailable:
            table = None
        if table and table.catalogued:
            return replace(self._listed(table, (path,)), path=whole)
        return replace(found, table=table) if table and table.dataset == found.name else found

    def unloaded(self, prefix: str) -> Dataset:
        """The dataset that a database unloads to. The last part of a prefix starts the names of the files."""
        found = self.path(prefix)
        if found.name == s3_uri(prefix) and (folder := self.path(folder_of_prefix(prefix))) != found:
            self._unloaded[found.name] = folder
            return folder
        return found

    def query_result(self, path: str) -> Frame | None:
        """Athena leaves a query's result in a file that is named after the query's id. That file is no dataset."""
        if (hole := next((hole for hole in self.query_results if hole in path), None)) is None:
            return None
        if (why := self._unread_results.pop(hole, None)) is not None:
            self.gaps[:] = [gap for gap in self.gaps if gap[0] is not why]
        return self.query_results[hole]

    def gap_until_read(self, query: str, why: Unknown) -> None:
        """A result that the job itself never reads is there for someone else."""
        self._unread_results[query] = why
        self.gap(why)

    def server(self, connection: str, vendor: str = "jdbc", database: str = "") -> Server:
        """The server behind a Glue connection."""
        found = self.connection(connection)
        return Server.at(found.url if found else None, vendor, database, "host" if has_hole(connection) else connection)

    def connection(self, name: str) -> Connection | None:
        try:
            return None if has_hole(name) else self.bundle.lookups.connection(str(name))
        except Unavailable:
            return None

    def registered(self, path: str) -> Dataset | None:
        while path and path not in self.locations:
            path = path.rpartition("/")[0]
        return self.locations.get(path)

    # Hints

    def hint(self, kind: HintKind, subject: str, account: str | None = None) -> Hint | None:
        return next(
            (one for one in self.hints if (one.kind, one.subject, one.account) == (kind, subject, account)), None
        )

    def hinted_value(self, kind: HintKind, name: str) -> Text | None:
        hint = self.hint(kind, with_placeholders(name)) if self.hints else None
        return Text(hint.content["values"][0]) if hint else None

    def hinted_variables(self) -> dict[str, Text | None]:
        names = (hint.subject for hint in self.hints if hint.kind is HintKind.VARIABLE)
        return {name: self.hinted_value(HintKind.VARIABLE, name) for name in names}

    def needs_variable(self, name: str) -> bool:
        """Notes that a variable is not set, and says whether the job is known to need it."""
        self.absent_variables.add(str(name))
        return name in self.bundle.needed_variables

    # Schemas

    def schema(self, of: Dataset) -> Fields | None:
        """Returns the schema that the job has given a dataset, or else the catalog's. Partition keys come last."""
        if of in self._schemas:
            return self._schemas[of]
        columns, keys = (of.table.columns, of.table.partition_keys) if of.table else ((), ())
        hint = self.hint(HintKind.COLUMNS, of.name, of.account)
        if hint and (not columns or REST in dict(columns)):
            given = {one["name"].lower(): (one["name"], one["type"]) for one in hint.content["columns"]}
            given |= {name.lower(): (name, kind) for name, kind in columns if name}
            columns = tuple(one for name, one in given.items() if name not in {key.lower() for key, _ in keys})
        return [*_catalogued(columns, keys)] if columns or keys else None

    def exists(self, of: Dataset) -> bool | None:
        """Returns whether a dataset exists, or None if the catalog cannot tell."""
        if of in self._schemas or of.table:
            return self._schemas.get(of, True) is not None
        if of.account:
            return None
        database = of.name.partition(".")[0]
        try:
            listed = not of.unknown and of.name not in self.denied and database in self.bundle.lookups.databases()
        except Unavailable:
            listed = False
        return False if listed else None

    def declare(self, of: Dataset, schema: Fields | None) -> None:
        """The job gives a dataset these columns; with None, it drops the dataset."""
        self._schemas[of] = self.defined[of] = schema
        self._named.pop(of, None)

    def removals(self) -> Iterator[Endpoint]:
        for table, schema in self.defined.items():
            if schema is None and not table.unknown and table.name not in self.intermediate:
                yield table.end()
            elif schema and table.table and all(name for name, _ in schema):
                left = {name.lower(): kind for name, kind in schema}
                for name, kind in _catalogued(table.table.columns, ()):
                    now = left.get(name.lower())
                    if name and (name.lower() not in left or (kind and now and not types.widens(kind, now))):
                        yield table.end(name.lower())

    def register(self, table: Dataset, location: str) -> Dataset:
        """The job says where a table's files are, so that path is the table from start to end."""
        prefix = prefix_of(location)
        if self.bundle.job.command == EMR and table.name.startswith("hive://") and prefix.startswith("s3://"):
            # Other systems know nothing of a cluster's metastore, and share only the files.
            return self._as_paths.setdefault(table.name, self.path(location))
        own_folder = rf"{re.escape(prefix)}/[^/=]+={re.escape(table.name.rpartition('.')[2])}(?=/|$)"
        if found := re.match(own_folder, s3_uri(location), re.IGNORECASE):  # `table=orders` is no partition
            prefix = found[0]
        if prefix.count("/") > 2 and not table.unknown:
            self.locations[prefix] = table
        return replace(table, texts=(*table.texts, location), path=s3_uri(location))

    # Reading and writing

    def read(self, source: Dataset, span: Span, schema: Fields | None = None, qualifier: Qualifier = ()) -> Frame:
        """`schema` is one that the job gives, in place of the known one."""
        if step := self.intermediate.get(source.name):
            return step.read(self._schemas.get(source), span).alias(*qualifier)
        read = Read(source, span, self.branch()[0], self._named.setdefault(source, {}))
        self.reads.append(read)
        self.risks += not source.table
        return Frame.of(read, self.schema(source) if schema is None else schema, qualifier)

    def read_csv(self, source: Dataset, span: Span, schema: Fields) -> Frame:
        """A CSV file is read by position, so `schema` may give new names to the columns that another job wrote."""
        table, names = source.table, [name for name, _ in schema]
        written = [name.lower() for name, _ in table.columns] if table and not table.catalogued else []
        keys = {name.lower() for name, _ in table.partition_keys} if table else set()
        own = dict(zip((name for name in map(str.lower, names) if name not in keys), written, strict=False))
        if own.keys() <= set(written):
            return self.read(source, span, schema)
        placed = [(own.get(name.lower(), name), kind) for name, kind in schema]
        # An open schema comes from several folders, and each may have its own order.
        return self.read(source, span, [(REST, None)] if REST in written else placed).relabel(names, Note("", span))

    def possible_read(self, source: Dataset, span: Span, via: Via | None = None) -> Frame:
        """A dataset that the job may read. It counts as read only where an edge or a gap comes to name it."""
        read = Read(source, span, self.branch()[0], self._named.setdefault(source, {}), via)
        return Frame.of(read, self.schema(source))

    def write(
        self,
        target: Dataset,
        frame: Frame,
        span: Span,
        *,
        replaces: bool = False,
        partitions: Iterable[str] = (),
        whole: bool = True,
        via: Via | None = None,
    ) -> None:
        """Records a write by column name. A dataset that it creates or `replaces` takes the frame's columns."""
        if step := self.intermediate.get(target.name):
            step.write(frame, span, replaces)
        else:
            self.writes.append(Write(target, frame, span, *self.branch(), whole, via, self.conditions()))
        self.risks += 1
        self.work.spend(len(frame.columns), span)
        if whole and (replaces or self.schema(target) is None):
            last = {name.lower() for name in partitions}
            self.declare(target, [(c.name, c.type) for c in sorted(frame.columns, key=lambda c: c.key in last)])
            del self.defined[target]
        elif self.defined.get(target, ()) is None:
            del self.defined[target]

    def insert(
        self, target: Dataset, frame: Frame, span: Span, columns: Sequence[str] = (), fixed: Iterable[str] = ()
    ) -> None:
        """Records a write by position: into `columns`, or else into all that no static partition has `fixed`."""
        schema, skipped = self.schema(target), {name.lower() for name in fixed}
        if columns or (schema and all(name for name, _ in schema)):
            names = columns or [name for name, _ in schema or () if name.lower() not in skipped]
            frame = frame.relabel(names, Note("", span))
        else:
            reason = f"the insert goes by position, and the schema of {target.name} is not known"
            why = Unknown(reason, GapCode.NO_SCHEMA, span, target.name)
            frame = Frame(Frame.opaque(why, [frame]).columns, frame.all_rows)
        self.write(target, frame, span, whole=False)

    def gap(self, why: Unknown, target: Dataset | None = None) -> None:
        """Something that may bear on lineage could not be followed."""
        self.gaps.append((why, target))

    def gap_without_sources(self, why: Unknown) -> None:
        """Code that is not followed may reach data by itself, but it gets none of what the job has read."""
        self.gap(why.like(carried=(Frame((), Rows()),)))

    def fault(self, error: Exception, span: Span | None) -> Unknown:
        """The analyser itself has failed. The error's message is left out, since it may quote a secret."""
        name = type(error).__name__
        why = Unknown(f"the analyser failed with an internal {name}", GapCode.INTERNAL_ERROR, span, name)
        self.gap(why)
        return why


@lru_cache(maxsize=1024)
def _catalogued(columns: tuple[tuple[str, str], ...], keys: tuple[tuple[str, str], ...]) -> Fields:
    listed = {name.lower(): (name, types.parse(kind)) for name, kind in columns + keys}
    return [*listed.values()] if columns else [(REST, None), *listed.values()]
