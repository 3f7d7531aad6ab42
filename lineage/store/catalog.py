"""Mirrors the Glue catalog, and records drift when a column that is in use is dropped or retyped.

The catalog does not tell a dropped table from a hidden one, so both are recorded as unlisted.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime

from django.utils import timezone

from lineage.analysis.bundle import Table
from lineage.analysis.naming import table_end
from lineage.analysis.redaction import redact
from lineage.analysis.report import Endpoint
from lineage.models import Access, Column, Dataset, Drift, Source
from lineage.models.base import overwrite
from lineage.store.datasets import add_datasets
from lineage.store.drift import flag_catalog_changes
from lineage.store.identity import add_missing, identify, stored
from lineage.store.locks import lock_names
from lineage.store.merges import merge_paths
from lineage.store.summaries import invalidate_tags, note_catalog_change
from lineage.store.text import clipped, column_name, storable

_BATCH = 500  # tables in one transaction: workers that record analyses wait for it
_MIRRORED = ["location", "partition_keys", "parameters", "catalog_owner", "catalogued", "missing_at"]


def mirror_catalog(account: str, region: str, tables: Iterable[Table], *, listed: Collection[str] = ()) -> None:
    """Stores what the catalog says of these tables. In the `listed` databases, all others are marked as missing."""
    named = [(identify(table_end(table, region), account, region), table) for table in tables if table.database]
    entries = list({dataset.key: (dataset, table) for dataset, table in named}.values())
    _mirror_in_batches(entries)
    if listed:
        with lock_names():
            known = Dataset.objects.filter(account=account, region=region, catalogued=True, missing_at=None)
            absent = known.filter(database__among=[name.lower() for name in listed])
            _mark_missing(list(absent.exclude(key__among=[dataset.key for dataset, _ in entries])))


def has_scanned_catalog(account: str, region: str) -> bool:
    return Source.objects.filter(account=account, region=region, listings__isnull=False).exists()


def unlist_tables(account: str, region: str, names: Collection[str]) -> None:
    with lock_names():
        listed = Dataset.objects.filter(account=account, region=region, catalogued=True, missing_at=None)
        _mark_missing(list(listed.filter(name__among=names)))


def mirror_server(tables: Iterable[Table], dropped: Collection[str]) -> None:
    """Stores what a database server says of these tables, whose names are URIs, and marks the `dropped` as missing."""
    entries = [(identify(Endpoint(table.name), "", ""), table) for table in tables]
    add_datasets(dataset for dataset, _ in entries)
    _mirror_in_batches(entries)
    with lock_names():
        _mark_missing(list(Dataset.objects.filter(name__among=dropped, catalogued=True, missing_at=None)))


def _mark_missing(missing: list[Dataset]) -> None:
    now = timezone.now()
    Dataset.objects.filter(pk__among=[dataset.pk for dataset in missing]).update(missing_at=now)
    if missing:
        note_catalog_change()
    flag_catalog_changes([Drift(dataset=dataset, change=Drift.Change.UNLISTED, noticed_at=now) for dataset in missing])


def _mirror_in_batches(entries: list[tuple[Dataset, Table]]) -> None:
    for start in range(0, len(entries), _BATCH):
        with lock_names():
            _mirror(entries[start : start + _BATCH], timezone.now())


def _mirror(entries: list[tuple[Dataset, Table]], now: datetime) -> None:
    add_missing(dataset for dataset, _ in entries)
    datasets = stored(dataset.key for dataset, _ in entries)
    tables = {datasets[dataset.key]: table for dataset, table in entries}
    changed, moved = [], []
    for dataset, table in tables.items():
        keys = [column_name(name) for name, _ in table.partition_keys]
        parameters = storable(dict(table.parameters))
        values = [clipped(table.location or ""), keys, parameters, clipped(table.owner, 255), True, None]
        if values != [getattr(dataset, name) for name in _MIRRORED]:
            moved += [dataset.location, clipped(table.location or "")]
            changed.append(dataset)
            for name, value in zip(_MIRRORED, values, strict=True):
                setattr(dataset, name, value)
    overwrite(Dataset, changed, _MIRRORED)
    merge_paths(under=moved)
    _mirror_columns(tables, now)
    _mirror_comments(tables)
    if changed:
        note_catalog_change()


def _mirror_columns(tables: dict[Dataset, Table], now: datetime) -> None:
    ids = [dataset.pk for dataset in tables]
    known: dict[int, dict[str, tuple[int | None, str]]] = defaultdict(dict)
    listed = Column.objects.filter(dataset__among=ids, position__isnull=False)
    for pk, name, position, type in listed.values_list("dataset", "name", "position", "type"):
        known[pk][name] = (position, type)
    changed, drifts = [], []
    schemas: dict[int, dict[str, tuple[int | None, str]]] = {}
    for dataset, table in tables.items():
        before = known[dataset.pk]
        # A table that is listed without columns says nothing of them.
        schemas[dataset.pk] = schema = _schema(table) if table.columns else before | _schema(table)
        for name in before.keys() | schema.keys():
            position, type = schema.get(name) or (None, before[name][1])
            if before.get(name) != (position, type):
                changed.append(Column(dataset=dataset, name=name, position=position, type=type))
            if name in before and (position is None or not _same_type(before[name][1], type)):
                drift = Drift(dataset=dataset, column=name, old_type=before[name][1], noticed_at=now)
                drift.change, drift.new_type = ("dropped", "") if position is None else ("retyped", type)
                drifts.append(drift)
    Column.objects.bulk_create(
        changed,
        batch_size=2000,
        update_conflicts=True,
        unique_fields=["dataset", "name"],
        update_fields=["position", "type"],
    )
    if changed:
        note_catalog_change()
    # A tag may go on unseen from a column that the catalog does not list.
    relisted = {dataset for dataset, schema in schemas.items() if schema.keys() != known[dataset].keys()}
    reads = Access.objects.filter(dataset__among=relisted, writes=False, current=True)
    invalidate_tags(set(reads.values_list("job", flat=True)) if relisted else ())

    open_drifts = list(Drift.objects.open().filter(dataset__among=ids, job=None))
    reverted = {
        (drift.dataset_id, drift.column)
        for drift in open_drifts
        if drift.dataset_id and _is_reverted(drift, schemas[drift.dataset_id])
    }
    ended = [drift.pk for drift in open_drifts if (drift.dataset_id, drift.column) in reverted]
    Drift.objects.filter(pk__among=ended).update(ended_at=now)
    flag_catalog_changes([drift for drift in drifts if (drift.dataset_id, drift.column) not in reverted])


def _mirror_comments(tables: dict[Dataset, Table]) -> None:
    described = {dataset.pk: table for dataset, table in tables.items() if table.columns}
    comments = {
        (pk, column_name(name)): clipped(redact(str(text)))
        for pk, table in described.items()
        for name, text in table.comments
    }
    columns = Column.objects.filter(dataset__among=described)
    changed = [
        Column(pk=pk, dataset_id=dataset, name=name, comment=comments.get((dataset, name), ""))
        for pk, dataset, name, comment in columns.values_list("pk", "dataset", "name", "comment")
        if comment != comments.get((dataset, name), "")
    ]
    if changed:
        overwrite(Column, changed, ["comment"])
        note_catalog_change()


def _schema(table: Table) -> dict[str, tuple[int | None, str]]:
    columns = enumerate((*table.columns, *table.partition_keys))
    return {column_name(name): (position, storable(type)) for position, (name, type) in columns}


def _same_type(one: str, other: str) -> bool:
    return not one or not other or "".join(one.lower().split()) == "".join(other.lower().split())


def _is_reverted(drift: Drift, schema: dict[str, tuple[int | None, str]]) -> bool:
    if drift.change == Drift.Change.UNLISTED:
        return True
    return drift.column in schema and _same_type(drift.old_type, schema[drift.column][1])
