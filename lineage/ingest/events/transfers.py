"""Stores what each step read and wrote."""

from collections.abc import Collection, Sequence

from lineage.ingest.events.dataset_matching import partition_of
from lineage.ingest.events.observations import DatasetUse
from lineage.models import Dataset, RunStep, Transfer
from lineage.store.chunks import chunks
from lineage.store.text import clipped

MAX_PARTITIONS = 1000
StoredUse = tuple[DatasetUse, Dataset, bool]
"""A use, its dataset, and whether it is a write."""


def transfers_of(step: RunStep, uses: Sequence[StoredUse]) -> list[Transfer]:
    """Several partitions or files of one dataset are one transfer."""
    transfers: dict[tuple[int, bool], Transfer] = {}
    for use, dataset, writes in uses:
        blank = Transfer(step=step, dataset_id=dataset.pk, writes=writes, at=step.ended_at or step.started_at)
        one = transfers.setdefault((dataset.pk, writes), blank)
        one.rows, one.bytes = _sum(one.rows, use.rows), _sum(one.bytes, use.bytes)
        one.partitions += [clipped(name) for name in (*use.partitions, partition_of(use.data.uri)) if name]
        one.operation = one.operation or clipped(use.operation, 32)
        one.version = one.version or clipped(use.version, 255)
    for one in transfers.values():
        one.partitions = sorted(set(one.partitions))[:MAX_PARTITIONS]
    return list(transfers.values())


def save_transfers(transfers: list[Transfer]) -> None:
    fields = ["at", "rows", "bytes", "partitions", "operation", "version"]
    same = ["step", "dataset", "writes"]
    Transfer.objects.bulk_create(transfers, update_conflicts=True, unique_fields=same, update_fields=fields)


def delete_others(steps: Collection[int], kept: Collection[Transfer]) -> None:
    others = Transfer.objects.filter(step__among=steps).exclude(pk__among=[one.pk for one in kept])
    for gone in chunks(others.values_list("pk", flat=True)):
        Transfer.objects.filter(pk__among=gone).delete()


def _sum(one: int | None, other: int | None) -> int | None:
    return one if other is None or other < 0 else min((one or 0) + other, 2**63 - 1)
