"""Reads the names, aliases, schemas and statistics of the datasets in an OpenLineage event."""

import re
from collections import defaultdict
from typing import Any

from lineage.analysis.naming import GlueCatalog, from_event, is_path, name_parts
from lineage.analysis.report import Json
from lineage.connectors.openlineage.event_format import at, items, mapping, number, text
from lineage.ingest.events.dataset_matching import partition_of
from lineage.ingest.events.observations import DatasetName, DatasetUse

_QUOTED = re.compile(r'"(.+)"|`(.+)`|\[(.+)\]')


def glue_account_and_region(namespace: str) -> tuple[str, str]:
    """Returns empty strings if the namespace is not a Glue ARN."""
    catalog = GlueCatalog.of(namespace if ":glue:" in namespace else None)
    return (catalog.account, catalog.region or "") if catalog.account else ("", "")


def dataset_name(dataset: Any) -> DatasetName:
    """Spark names a table by its files, and has the catalog's name among the symlinks. Others do the reverse."""
    own = from_event(text(dataset, "namespace"), text(dataset, "name"))
    links = [one for one in items(dataset, "facets", "symlinks", "identifiers") if text(one, "name")]
    aliases = [from_event(text(one, "namespace"), text(one, "name")) for one in links]
    if table := next((one for one in (own, *aliases) if one.table), None):
        located = (alias.uri for alias, one in zip(aliases, links, strict=True) if text(one, "type") != "TABLE")
        return DatasetName(*table._replace(uri=own.uri or next(filter(is_path, located), "")))
    for link in links if is_path(own.uri) else ():  # a metastore's name, whose namespace is its address or warehouse
        space, name = text(link, "namespace"), text(link, "name")
        of_metastore = space.startswith("hive:") or is_path(from_event(space, "").uri)
        if text(link, "type").upper() == "TABLE" and of_metastore and "." in name and "/" not in name:
            return DatasetName(own.uri, ".".join(name_parts(name)[-2:]))
    return DatasetName(*own)


def column_name(name: str) -> str:
    """Some connectors report a column as their SQL quotes it."""
    found = _QUOTED.fullmatch(name := name.strip())
    return found[found.lastindex or 0] if found else name


class Namer:
    """Names the datasets that an event's facets refer to, which may spell them more briefly than the event does."""

    def __init__(self, event: Json) -> None:
        self._named = {_key(one): dataset_name(one) for one in event["inputs"] + event["outputs"]}
        self._by_ending: dict[tuple[str, ...], set[DatasetName]] = {}
        for side in ("outputs", "inputs"):  # a facet names sources, so an input that fits takes precedence
            endings = defaultdict(set)
            for one in event[side]:
                parts = _parts(one)
                for start in range(max(len(parts) - 3, 0), len(parts)):
                    endings[text(one, "namespace"), *parts[start:]].add(self._named[_key(one)])
            self._by_ending |= endings

    def exact(self, dataset: Any) -> DatasetName:
        return self._named.get(_key(dataset)) or dataset_name(dataset)

    def source(self, dataset: Any) -> DatasetName | None:
        """Returns None if the name fits several of the event's datasets."""
        if named := self._named.get(_key(dataset)):
            return named
        fitting = self._by_ending.get((text(dataset, "namespace"), *_parts(dataset))) or {dataset_name(dataset)}
        return next(iter(fitting)) if len(fitting) == 1 else None


def _key(dataset: Any) -> tuple[str, str]:
    return text(dataset, "namespace"), text(dataset, "name")


def _parts(dataset: Any) -> list[str]:
    """Only a table's name has parts that can be left out."""
    namespace, name = _key(dataset)
    return [name] if is_path(from_event(namespace, "").uri) or "kafka" in namespace else name_parts(name.lower())


def use_of(dataset: Json, data: DatasetName, *, writes: bool) -> DatasetUse:
    facets = mapping(dataset, "facets")
    statistics = mapping(facets, "outputStatistics" if writes else "inputStatistics")
    if not writes and not statistics:
        statistics = mapping(facets, "dataQualityMetrics")
    commit = mapping(facets, "icebergCommitReport" if writes else "icebergScanReport")
    rows = number(statistics, "rowCount")
    # Spark's `version` of an output may be the snapshot from before the write. The commit's report cannot be.
    version = str(number(commit, "snapshotId") or "") or text(facets, "version", "datasetVersion")
    fields = [(name, field) for field in items(facets, "schema", "fields") if (name := text(field, "name"))]
    return DatasetUse(
        data,
        columns=tuple((column_name(name), text(field, "type") or None) for name, field in fields),
        rows=number(commit, "commitMetrics", "addedRecords") if rows is None else rows,
        bytes=number(statistics, "size"),
        partitions=_partitions(at(facets, "subset", "outputCondition" if writes else "inputCondition"), data),
        operation=(text(facets, "lifecycleStateChange", "lifecycleStateChange") or text(commit, "operation")).lower(),
        version=version,
    )


def _partitions(condition: Any, data: DatasetName) -> tuple[str, ...]:
    found = [
        "/".join(f"{key}={value}" for key, value in mapping(one, "dimensions").items()) or text(one, "identifier")
        for one in items(condition, "partitions")
    ]
    root = "/".join(data.uri.split("/")[:3]) if "://" in data.uri else ""
    root = root[:255]  # a bucket, which each location repeats
    for location in filter(None, (text(one) for one in items(condition, "locations"))):
        found.append(partition_of(location if ":/" in location else f"{root}/{location.lstrip('/')}"))
    return tuple(filter(None, found))
