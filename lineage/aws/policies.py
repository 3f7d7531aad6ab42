"""The policies of the role that Headwater assumes, from `policy.json`, which Terraform's `templatefile` also reads."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from string import Template

from lineage.analysis.bundle import s3_uri
from lineage.analysis.report import Json


def trust_policy(principal: str, external_id: str) -> Json:
    """Lets `principal`, the appliance's own role, assume the role."""
    return _document(_statements("trust", principal=principal, external_id=external_id))


def permission_policy(
    partition: str,
    account: str,
    locations: Iterable[str] = (),
    keys: Iterable[str] = (),
    iceberg_folders: Iterable[str] = (),
) -> Json:
    """`locations` are the S3 folders that hold code and configuration. `keys` encrypt those, or the catalog.

    Under `iceberg_folders` it allows the metadata files alone: no data, and no manifest.
    """
    statements = _statements("always", partition=partition, account=account)
    for section, folders in (("each_location", locations), ("each_iceberg_folder", iceberg_folders)):
        for location in folders:
            bucket, _, folder = s3_uri(location).removeprefix("s3://").partition("/")
            statements += _statements(section, partition=partition, bucket=bucket, prefix=folder and f"{folder}/")
    for key in keys:
        statements += _statements("each_key", key=key)
    return _document(statements)


def _statements(section: str, **values: str) -> list[Json]:
    template = json.dumps(json.loads(Path(__file__).with_name("policy.json").read_bytes())[section])
    escaped = {name: json.dumps(value)[1:-1] for name, value in values.items()}
    statements: list[Json] = json.loads(Template(template).substitute(escaped))
    return statements


def _document(statements: list[Json]) -> Json:
    return {"Version": "2012-10-17", "Statement": statements}
