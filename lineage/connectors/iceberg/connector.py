"""Keeps the history of Iceberg tables, and ties snapshots to runs. A snapshot names no input, so it is no edge."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from lineage.analysis.bundle import Unavailable, s3_uri
from lineage.analysis.redaction import redact_arguments
from lineage.aws.access import Access, AwsError, NoAccess
from lineage.connectors.glue.catalog import Entry
from lineage.connectors.iceberg.metadata import read_metadata
from lineage.models import Dataset, IcebergTable, Run, RunStep, Snapshot, Source, Transfer
from lineage.models.runtime import sent_for
from lineage.store.text import clipped

if TYPE_CHECKING:
    from pyiceberg.table import snapshots as pyiceberg
    from pyiceberg.table.metadata import TableMetadata

SUMMARY_KEYS = 100
CLOCKS_DIFFER = timedelta(minutes=5)


def refresh(source: Source, access: Access, entries: Iterable[Entry]) -> list[str]:
    """Reads the tables under the source's Iceberg folders that have changed. Returns a sentence on each failure."""
    locations = {
        entry.table.dataset: s3_uri(entry.metadata_location)
        for entry in entries
        if s3_uri(entry.metadata_location).startswith(tuple(source.iceberg_folders))
    }
    own = Dataset.objects.filter(account=source.account, region=source.region, kind=Dataset.Kind.TABLE)
    failures, now = [], timezone.now()
    for dataset in own.filter(name__among=locations).order_by("name"):
        table, location = IcebergTable.objects.get_or_create(dataset=dataset)[0], locations[dataset.name]
        table.error = ""
        try:
            if location != table.metadata_location:  # every commit writes a new file
                _keep(table, location, read_metadata(access, location))
            table.read_at = now
        except NoAccess:
            raise
        except (Unavailable, AwsError) as cause:
            table.error = clipped(f"{str(cause).rstrip('.')}.", 2000)
            failures.append(f"{dataset}: {table.error} Its snapshots stay as they were last seen.")
        table.save(update_fields=["read_at", "error"])
    if locations:
        tie(Snapshot.objects.filter(dataset__in=own))
    return failures


def tie_run(run: Run) -> None:
    """For a run that is reported after the scan that found its snapshots."""
    if run.application_id:
        tie(Snapshot.objects.filter(application_id=run.application_id))
    else:
        for write in Transfer.objects.filter(step__run=run).written().exclude(version="").select_related("dataset"):
            tie(write.dataset.node.snapshots.filter(snapshot_id=write.version))


def tie(snapshots: QuerySet[Snapshot]) -> None:
    """To the one run that was under way and that names the snapshot's Spark application or, without one, the snapshot.

    A Spark run that names a snapshot proves nothing: its listener reports the table's latest, whoever wrote it.
    Nor does the word of a sender who does not have the table's account.
    """
    untied = snapshots.filter(run=None).select_related("dataset")
    stamped = untied.exclude(application_id="")
    for snapshot in stamped.filter(Exists(Run.objects.filter(application_id=OuterRef("application_id")))):
        account, runs = snapshot.dataset.account, Run.objects.filter(application_id=snapshot.application_id)
        named_by = RunStep.objects.filter(
            sent_for(account), observation__seen__application__icontains=snapshot.application_id
        )
        _tie_if_one(snapshot, runs.filter(Q(job__account=account) | Exists(named_by.filter(run=OuterRef("pk")))))
    reports = Transfer.objects.written().filter(step__run__application_id="")
    named = Q(dataset=OuterRef("dataset")) | Q(dataset__merged_into=OuterRef("dataset"))
    for snapshot in untied.filter(Exists(reports.filter(named, version=OuterRef("snapshot_id"))), application_id=""):
        writes = reports.of(snapshot.dataset).filter(
            sent_for(snapshot.dataset.account, "step__"), version=snapshot.snapshot_id
        )
        _tie_if_one(snapshot, Run.objects.filter(pk__in=writes.values("step__run")))


def _tie_if_one(snapshot: Snapshot, runs: QuerySet[Run]) -> None:
    begun = runs.filter(started_at__lte=snapshot.committed_at + CLOCKS_DIFFER)
    under_way = list(begun.exclude(ended_at__lt=snapshot.committed_at - CLOCKS_DIFFER)[:2])
    if len(under_way) == 1:
        Snapshot.objects.filter(pk=snapshot.pk).update(run=under_way[0])


@transaction.atomic
def _keep(table: IcebergTable, location: str, metadata: TableMetadata) -> None:
    stored = Snapshot.objects.filter(dataset=table.dataset_id)
    listed = {str(one.snapshot_id): _row(table, one) for one in metadata.snapshots}
    if table.uuid != metadata.table_uuid and "table_uuid" in metadata.model_fields_set:  # optional in format 1
        stored.update(aside=True)
    Snapshot.objects.bulk_create(listed.values(), batch_size=500, ignore_conflicts=True)
    stored.filter(expired_at=None).exclude(snapshot_id__among=listed).update(expired_at=timezone.now())
    stored.filter(expired_at__isnull=False, snapshot_id__among=listed).update(expired_at=None)

    current = listed.get(str(metadata.current_snapshot_id))
    made_current = [entry for entry in metadata.snapshot_log if entry.snapshot_id == metadata.current_snapshot_id]
    table.uuid, table.metadata_location = metadata.table_uuid, location
    table.current_snapshot_id = current.snapshot_id if current else ""
    table.current_since = _moment(made_current[-1].timestamp_ms) if made_current else None
    _set_aside(stored, table.current_snapshot_id)
    table.save()


def _set_aside(stored: QuerySet[Snapshot], current: str) -> None:
    """Marks those that are not ancestors of the current one. Before its oldest known ancestor nothing can be told.

    Not even if that one has no parent: pyiceberg clears the parent of a snapshot when it expires the parent.
    """
    rows = stored.values_list("snapshot_id", "parent_id", "committed_at")
    others = {snapshot: (parent, at) for snapshot, parent, at in rows}
    ancestors, oldest = [], None
    while current in others:
        ancestors.append(current)
        current, oldest = others.pop(current)
    aside = [snapshot for snapshot, (_, at) in others.items() if oldest and at > oldest]
    stored.filter(snapshot_id__among=aside, aside=False).update(aside=True)
    stored.filter(snapshot_id__among=ancestors, aside=True).update(aside=False)


def _row(table: IcebergTable, snapshot: pyiceberg.Snapshot) -> Snapshot:
    given = snapshot.summary.additional_properties if snapshot.summary else {}
    # A partition's entry is named for its values. Writers may add any other key.
    kept = [(key, str(value)) for key, value in given.items() if not key.startswith("partitions.")][:SUMMARY_KEYS]
    summary = {clipped(key, 255): clipped(value) for key, value in redact_arguments(dict(kept)).items()}
    operation = snapshot.summary and snapshot.summary["operation"]
    ids = str(snapshot.snapshot_id), "" if snapshot.parent_snapshot_id is None else str(snapshot.parent_snapshot_id)
    if max(map(len, ids)) > 20:
        raise Unavailable("A snapshot's id has more than 64 bits")
    return Snapshot(
        dataset_id=table.dataset_id,
        snapshot_id=ids[0],
        parent_id=ids[1],
        committed_at=_moment(snapshot.timestamp_ms),
        operation=getattr(operation, "value", Snapshot.Operation.UNKNOWN),
        summary=summary,
        application_id=clipped(summary.get("spark.app.id", ""), 255),
    )


def _moment(milliseconds: int) -> datetime:
    if not 0 <= milliseconds < 10**14:
        raise Unavailable("A snapshot's time is out of range")
    return datetime.fromtimestamp(milliseconds / 1000, UTC)
