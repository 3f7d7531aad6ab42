"""Adapts a job's event to DataHub, which joins OpenLineage's names into URNs as they come, and escapes nothing."""

import re

from lineage.analysis.report import Json
from lineage.export.facets import name_in, renamed, with_table_symlink

_RESERVED = str.maketrans({",": "%2C", "(": "%28", ")": "%29", "␟": "%E2%90%9F"})
_NOT_IN_URI = re.compile(r'[\s\x00-\x1f\x7f"<>\\^`{|}\[\]]|%(?![0-9a-fA-F]{2})')
_ARN = re.compile(r"arn:aws[\w-]*:(?!glue:|s3tables:)([\w-]+):([\w-]+):(\w+)")
_FILE_SYSTEMS = ("file", "hdfs", "s3")
_PLATFORMS = {"awsathena": "athena"}


def adapted(job_event: Json) -> Json:
    event = renamed(job_event, _dataset_name)
    job = event["job"] | dict(zip(("namespace", "name"), map(_escaped, name_in(event["job"])), strict=True))
    return event | {"job": job} | {side: [*map(_dataset, event[side])] for side in ("inputs", "outputs")}


def _escaped(text: str) -> str:
    return text.translate(_RESERVED)


def _dataset_name(namespace: str, name: str) -> tuple[str, str]:
    """DataHub takes a namespace that is no URI for the platform's name. It drops a dataset whose URI is not valid."""
    scheme, is_uri, authority = namespace.partition("://")
    if arn := _ARN.fullmatch(namespace):  # as its own connectors for DynamoDB and Kinesis name them
        service, region, account = arn.groups()
        namespace, name = service, f"{account}.{region}.{re.sub('^(?:stream|table)/', '', name)}"
    elif is_uri and _NOT_IN_URI.search(namespace + name):
        path = f"{authority}/{name}".rstrip("/")
        namespace, name = _PLATFORMS.get(scheme, scheme), path if scheme in _FILE_SYSTEMS else name
    return _escaped(namespace), _escaped(name)


def _dataset(dataset: Json) -> Json:
    """DataHub would put our schema in place of the one that it crawled."""
    facets = {name: value for name, value in dataset["facets"].items() if name != "schema"}
    if columns := facets.get("columnLineage"):
        fields = {_escaped(name): {"inputFields": _uses(one["inputFields"])} for name, one in columns["fields"].items()}
        facets["columnLineage"] = columns | {"fields": fields, "dataset": _uses(columns["dataset"])}
    return with_table_symlink(dataset | {"facets": facets})


def _uses(uses: list[Json]) -> list[Json]:
    return [use | {"field": _escaped(use["field"])} for use in uses]
