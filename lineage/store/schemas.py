"""Gives the analyser the schemas in the store: the mirrored catalog, and what jobs write to uncatalogued paths."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Prefetch, QuerySet

from lineage.analysis.bundle import Connection, Table, s3_uri
from lineage.analysis.frames.frame import REST
from lineage.analysis.naming import prefix_of, table_name
from lineage.analysis.written_schemas import schema_at
from lineage.models import Access, Accounts, Column, Dataset, Job, origins_where
from lineage.store.folders import folders_above, is_bucket, located, located_ids
from lineage.store.identity import node_id, prefixes
from lineage.store.report_json import evidence_from_json
from lineage.store.servers import ServerCatalog
from lineage.store.text import clipped, column_name


def written_schema(path: str, *, reader: Job | None = None, scope: Accounts = None) -> Table | None:
    """Returns the columns at an uncatalogued path. Where there may be more, a column without a name stands for those.

    What a job outside the scope writes is given only if the scope's own jobs show all its columns already.
    """
    if path.startswith("redshift://"):
        return None
    name = clipped(prefix_of(path))
    if not (schema := schema_at(name, _writes_around(name, reader))):
        return None
    first, columns = schema.first, schema.columns
    owner = {"account": first.job.account} if reader and reader.account != first.job.account else {}
    evidence = evidence_from_json(quote | owner for quote in first.evidence)
    if schema.is_complete and _has_more_below(name, {column.lower() for column, _ in columns}):
        columns += ((REST, ""),)
    table = Table("", name, columns, schema.partition_keys, name, evidence=evidence)
    outside = scope is not None and any(write.job.account not in scope for write in schema.writes)
    return None if outside and not shows_columns(table, scope) else table


def _has_more_below(name: str, columns: set[str]) -> bool:
    """Says whether the catalog tables under the path have other columns."""
    tables = located(at=[], below=[] if is_bucket(name) else [name]).filter(catalogued=True, missing_at=None)
    return Column.objects.filter(dataset__in=tables).exclude(name__among=columns).exists()


def _writes_around(name: str, reader: Job | None) -> dict[str, list[Access]]:
    """Returns other jobs' writes to the path and to those above and below it, by path."""
    if not (near := located_ids(at=[name, *folders_above(name)], below=[] if is_bucket(name) else [name])):
        return {}
    writes = Access.objects.filter(
        dataset__among=near,
        dataset__kind=Dataset.Kind.PATH,
        origin__in=origins_where(lambda rules: rules.reads_definition),
        writes=True,
        current=True,
    ).exclude(job=reader.pk if reader else 0)
    found = defaultdict(list)
    for write in writes.select_related("job", "dataset").defer("job__definition").order_by("job", "key"):
        found[write.dataset.name].append(write)
    return dict(sorted(found.items()))


def shows_columns(path: Table, scope: Accounts) -> bool:
    """Says whether the scope can see the path and each of its columns."""
    if not (dataset := Dataset.objects.within(scope).filter(kind=Dataset.Kind.PATH, name=clipped(path.name)).first()):
        return False
    names = [dataset.pk, node_id(dataset)]
    seen = set(Column.objects.within(scope).filter(dataset__in=names).values_list("name", flat=True))
    return seen.issuperset(column_name(name) for name, _ in (*path.columns, *path.partition_keys) if name)


class MirroredCatalog:
    """Answers the catalog questions of `Lookups` from what the last scan or import stored."""

    def __init__(self, account: str, region: str, scope: Accounts = None, reader: Job | None = None) -> None:
        self._place, self._scope, self._reader = (account, region), scope, reader
        self._servers = ServerCatalog(account, scope)

    def databases(self) -> list[str]:
        in_default_catalog = self._own().exclude(database__contains="/")
        return list(in_default_catalog.order_by("database").values_list("database", flat=True).distinct())

    def tables(self, database: str) -> list[Table]:
        return self._tables(self._own().filter(database=clipped(database)))

    def table(self, database: str, name: str, catalog_id: str | None = None) -> Table | None:
        named = self._listed().filter(account=clipped(catalog_id or self._place[0]), region=self._place[1])
        return next(iter(self._tables(named.filter(name=clipped(table_name(database, name, self._place[1]))))), None)

    def table_at(self, path: str) -> Table | None:
        if path.startswith("redshift://"):
            return self._servers.table(path)
        located = self._tables(self._own().filter(location__among=prefixes(clipped(s3_uri(path)))))
        nearest = max(located, key=lambda table: len(table.location or ""), default=None)
        return nearest or written_schema(path, reader=self._reader, scope=self._scope)

    def connection(self, name: str) -> Connection | None:
        return None

    def _listed(self) -> QuerySet[Dataset]:
        return Dataset.objects.within(self._scope).filter(catalogued=True, missing_at=None)

    def _own(self) -> QuerySet[Dataset]:
        return self._listed().filter(account=self._place[0], region=self._place[1])

    def _tables(self, datasets: QuerySet[Dataset]) -> list[Table]:
        listed = Prefetch("columns", Column.objects.filter(position__isnull=False).order_by("position"))
        return [
            self._table(dataset, dataset.columns.all())
            for dataset in datasets.order_by("name").prefetch_related(listed)
        ]

    def _table(self, dataset: Dataset, columns: Iterable[Column]) -> Table:
        typed = [(column.name, column.type) for column in columns]
        elsewhere = (dataset.account, dataset.region) != self._place
        return Table(
            dataset.database,
            dataset.name.rpartition(".")[2],
            columns=tuple(column for column in typed if column[0] not in dataset.partition_keys),
            partition_keys=tuple(column for column in typed if column[0] in dataset.partition_keys),
            location=dataset.location or None,
            parameters=tuple(sorted(dataset.parameters.items())),
            account=dataset.account if elsewhere else None,
            region=dataset.region if elsewhere else None,
        )
