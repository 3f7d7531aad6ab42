"""Reads the names, aliases, schemas and statistics of the datasets in an OpenLineage event."""

import re
from typing import Any

from lineage.analysis.naming import Server
from lineage.analysis.report import Json
from lineage.connectors.openlineage.event_format import at, items, mapping, number, text
from lineage.ingest.events.dataset_matching import is_path, partition_of, table_address
from lineage.ingest.events.observations import DatasetName, DatasetUse

_GLUE = re.compile(r"arn:aws[\w-]*:glue:([\w-]*):([\w-]*)(?::.*)?")
_AWS_RESOURCE = re.compile(r"arn:aws[\w-]*:(dynamodb|kinesis):([\w-]+):(\d{12}|unknown)")
_ATHENA = re.compile(r"awsathena://athena\.([\w-]+)\.amazonaws\.com.*")
_CREDENTIALS = re.compile(r"(?<=://)[^/@]*:[^/@]*@")
_GLUE_CATALOGS = ("awsdatacatalog", "glue", "glue_catalog")


def glue_account_and_region(namespace: str) -> tuple[str, str]:
    """Returns empty strings if the namespace is not a Glue ARN."""
    found = _GLUE.fullmatch(namespace)
    return (found[2], found[1]) if found and found[2].isdecimal() else ("", "")


def dataset_name(dataset: Any) -> DatasetName:
    """Spark names a table by its files, and has the catalog's name among the symlinks. Others do the reverse."""
    namespace, name = text(dataset, "namespace"), text(dataset, "name")
    if arn := _AWS_RESOURCE.fullmatch(namespace):
        service, region, account = arn.groups()
        uri = Server.of_aws(service, region).dataset(re.sub("^(?:stream|table)/", "", name)).name
        return DatasetName(uri, "", account.replace("unknown", ""), region)
    links = [one for one in items(dataset, "facets", "symlinks", "identifiers") if text(one, "name")]
    aliases = [(text(one, "namespace"), text(one, "name")) for one in links]
    table = next(filter(None, (_catalog_table(*one) for one in [(namespace, name), *aliases])), None)
    uri = "" if _catalog_table(namespace, name) else _uri(namespace, name)
    if not uri:
        located = (_uri(*alias) for alias, one in zip(aliases, links, strict=True) if text(one, "type") != "TABLE")
        uri = next((one for one in located if is_path(one)), "")
    if not table and is_path(uri):  # a metastore's name, whose namespace is its address or its warehouse
        tables = (alias for alias, one in zip(aliases, links, strict=True) if text(one, "type").upper() == "TABLE")
        named = (name for space, name in tables if is_path(_uri(space, "")) or space.startswith("hive:"))
        table = next((DatasetName(table=_last_two(name)) for name in named if "." in name and "/" not in name), None)
    return DatasetName(uri, table.table, table.account, table.region) if table else DatasetName(uri)


def use_of(dataset: Json, data: DatasetName, *, writes: bool) -> DatasetUse:
    facets = mapping(dataset, "facets")
    statistics = mapping(facets, "outputStatistics" if writes else "inputStatistics")
    if not writes and not statistics:
        statistics = mapping(facets, "dataQualityMetrics")
    commit = mapping(facets, "icebergCommitReport" if writes else "icebergScanReport")
    rows = number(statistics, "rowCount")
    # Spark's `version` of an output may be the snapshot from before the write. The commit's report cannot be.
    version = str(number(commit, "snapshotId") or "") or text(facets, "version", "datasetVersion")
    fields = [field for field in items(facets, "schema", "fields") if text(field, "name")]
    return DatasetUse(
        data,
        columns=tuple((text(field, "name"), text(field, "type") or None) for field in fields),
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


def _catalog_table(namespace: str, name: str) -> DatasetName | None:
    if _GLUE.fullmatch(namespace):
        table = name.removeprefix("table/").replace("/", ".", 1) if name.startswith("table/") else _last_two(name)
        return DatasetName("", table, *glue_account_and_region(namespace))
    parts, athena = name.split("."), _ATHENA.fullmatch(namespace)
    # Any other catalog of Athena's or Trino's may be anything at all.
    on_glue = len(parts) == 3 and parts[0].lower() in _GLUE_CATALOGS
    if (athena and len(parts) == 2) or (on_glue and (athena or namespace.startswith("trino:"))):
        return DatasetName(table=_last_two(name), region=athena[1] if athena else "")
    return None


def _last_two(name: str) -> str:
    return ".".join(name.replace("`", "").split(".")[-2:])


def _uri(namespace: str, name: str) -> str:
    namespace = _CREDENTIALS.sub("", namespace.removeprefix("jdbc:"))
    if table := table_address(namespace, name):
        return table
    namespace = namespace.partition("?")[0].partition(";")[0]
    if is_path(name) and "://" in name:
        return name
    if namespace in ("file", "file:", "file://"):
        return f"file:/{name.lstrip('/')}"
    if re.match(r"[a-zA-Z][\w+.-]*:|/", namespace):
        return f"{namespace if namespace.endswith('://') else namespace.rstrip('/') + '/'}{name.lstrip('/')}"
    if re.fullmatch(r"[a-zA-Z][\w+.-]*", namespace):  # as `bigquery`
        return f"{namespace}://{name}"
    return f"dataset://{namespace}/{name}"
