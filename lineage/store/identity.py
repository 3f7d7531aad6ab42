"""Decides which dataset a name refers to.

A table, or an AWS stream, queue or topic, is identified by account, Region and name. Any other URI is the same
dataset for all accounts. A local path, or a name with a placeholder, belongs to its job. A resource of QuickSight or
SageMaker is identified by its ARN.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from lineage.analysis.bundle import s3_uri
from lineage.analysis.naming import split_table_name
from lineage.analysis.report import Endpoint
from lineage.models import Column, Dataset, Job
from lineage.store.purged_texts import without_purged
from lineage.store.text import COLUMN_BYTES, clipped, digest

_PLACEHOLDER = re.compile(r"\{[^{}]*\}")
_URI = re.compile(r"[a-zA-Z][\w+.-]*:")
# Such a URI names a service's endpoint, behind which each account has tables and streams of its own.
_PER_ACCOUNT = re.compile(r"(?:dynamodb|firehose|kinesis|sns|sqs)://\w+\.([\w-]+)\.amazonaws\.com/")
_ON_CLUSTER = re.compile(r"hdfs://[\w-]+\.emr/")  # a cluster's name holds only within its account and Region
_RESOURCE = re.compile(r"arn:aws[\w-]*:(quicksight|sagemaker):([\w-]{1,64}):(\d{12}):([\w-]+)/(.+)", re.DOTALL)
_ASSET_KINDS = {
    "analysis": Dataset.Kind.DASHBOARD,
    "dashboard": Dataset.Kind.DASHBOARD,
    "training-job": Dataset.Kind.MODEL,
}
_Spelling = tuple[str, str | None, str | None]
"""An endpoint's dataset, account and Region."""


def short_name(name: str) -> str:
    name = name.strip()
    return clipped(s3_uri(name) if _URI.match(name) or name.startswith("/") else name.lower())


def identify(end: Endpoint, account: str, region: str, job: Job | None = None) -> Dataset:
    """Returns an unsaved dataset for what `end` names in this account and Region. It looks nothing up."""
    name, database, owner = without_purged(short_name(end.dataset)), "", None
    if resource := resource_at(name):
        return resource
    account, region = end.account or account, end.region or region
    if _PLACEHOLDER.search(name):
        kind, owner = Dataset.Kind.PLACEHOLDER, job
    elif service := _PER_ACCOUNT.match(name):
        kind, region = Dataset.Kind.EXTERNAL, service[1][:64]
    elif _ON_CLUSTER.match(name):
        kind = Dataset.Kind.EXTERNAL
    elif name.startswith("/") or name.startswith("file:"):  # a job's own disk
        kind, owner = Dataset.Kind.PLACEHOLDER, job
    elif table := split_table_name(name):
        kind, database, region = Dataset.Kind.TABLE, clipped(table[0], COLUMN_BYTES), table[2] or region
    else:
        kind, account, region = Dataset.Kind.PATH if name.startswith("s3://") else Dataset.Kind.EXTERNAL, "", ""
    account, region = clipped(account, 64), clipped(region, 64)
    key = digest(account, region, name, owner and owner.pk)
    return Dataset(key=key, kind=kind, account=account, region=region, name=name, database=database, job=owner)


def resource_at(arn: str) -> Dataset | None:
    """Returns an unsaved dataset that is named after the resource's id, until the job that makes it gives its name."""
    if not (found := _RESOURCE.fullmatch(arn)):
        return None
    service, region, account, type, id = found.groups()
    kind = _ASSET_KINDS.get(type, Dataset.Kind.EXTERNAL)
    name = id if kind in Dataset.ASSETS else f"{service}://{type.replace('dataset', 'data-set')}s/{id}"
    return Dataset(key=digest(arn), kind=kind, account=account, region=region, name=name, arn=arn)


def stored(keys: Iterable[str]) -> dict[str, Dataset]:
    return {dataset.key: dataset for dataset in Dataset.objects.filter(key__among=keys).select_related("merged_into")}


def add_missing(datasets: Iterable[Dataset]) -> list[Dataset]:
    """Saves the datasets that are not stored yet, and returns them. The caller holds `lock_names`."""
    wanted = {dataset.key: dataset for dataset in datasets}
    known = set(Dataset.objects.filter(key__among=wanted).values_list("key", flat=True))
    return Dataset.objects.bulk_create([wanted[key] for key in sorted(wanted.keys() - known)], batch_size=2000)


def add_columns(columns: Iterable[tuple[int, str]]) -> None:
    """Stores the columns that a job names, so that search finds them. The caller holds `lock_names`."""
    Column.objects.bulk_create(
        [Column(dataset_id=dataset, name=name) for dataset, name in sorted(set(columns)) if name],
        batch_size=2000,
        ignore_conflicts=True,
    )


class Names:
    """Maps the endpoints of one job's report to their datasets."""

    def __init__(self, datasets: Mapping[_Spelling, Dataset]) -> None:
        self._datasets = datasets

    @classmethod
    def of(cls, ends: Iterable[Endpoint], account: str, region: str, job: Job | None) -> Names:
        """A name that is not stored gets an unsaved dataset."""
        return cls._found([_identified(ends, account, region, job)])[0]

    @classmethod
    def of_jobs(cls, ends: Mapping[Job, Iterable[Endpoint]]) -> dict[Job, Names]:
        named = [_identified(own, job.account, job.region, job) for job, own in ends.items()]
        return dict(zip(ends, cls._found(named), strict=True))

    @classmethod
    def _found(cls, named: Sequence[Mapping[_Spelling, Dataset]]) -> list[Names]:
        found = stored({dataset.key for own in named for dataset in own.values()})
        return [cls({spelling: found.setdefault(one.key, one) for spelling, one in own.items()}) for own in named]

    def __getitem__(self, end: Endpoint) -> Dataset:
        return self._datasets[end.dataset, end.account, end.region]

    def unsaved(self) -> list[Dataset]:
        return list({dataset.key: dataset for dataset in self._datasets.values() if dataset.pk is None}.values())


def _identified(ends: Iterable[Endpoint], account: str, region: str, job: Job | None) -> dict[_Spelling, Dataset]:
    spellings = {(end.dataset, end.account, end.region): end for end in ends}
    return {spelling: identify(end, account, region, job) for spelling, end in spellings.items()}


def node_id(dataset: Dataset) -> int:
    return dataset.merged_into_id or dataset.pk


def prefixes(path: str) -> list[str]:
    """Lists an S3 path and each folder above it, up to the bucket."""
    segments = path.split("/")
    return ["/".join(segments[:end]) for end in range(len(segments), 2, -1)]
