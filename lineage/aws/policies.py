"""Builds the IAM policies of the appliance's role, and of the role that it assumes, from what connectors declare."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from string import Template
from typing import Literal

from lineage.analysis.bundle import s3_uri
from lineage.analysis.report import Json
from lineage.aws.access import Access, AwsError, Identity

Section = Literal["always", "each_location", "each_iceberg_folder", "each_key"]


@dataclass(frozen=True, slots=True)
class TrialContext:
    """What the connection test knows so far, for a call whose parameters depend on that."""

    identity: Identity
    region: str
    responses: dict[str, Json]
    """The response to each earlier call, by its action. It is empty if the call was denied."""


@dataclass(frozen=True, slots=True)
class Permission:
    """One statement of the policy. Its text may hold `${partition}`, `${account}` and the values of its section."""

    actions: Mapping[str, Json | Callable[[TrialContext], Json | None] | None]
    """Each IAM action, with the parameters of the call by which the connection test tries it, or None for no call."""
    resources: tuple[str, ...] = ("*",)
    section: Section = "always"
    """Whether it is granted once, for each folder (`${bucket}`, `${prefix}`), or for each KMS key (`${key}`)."""
    condition: Json | None = None
    everywhere: bool = True
    """Whether every endpoint has these calls. If not, only a denial fails the connection test."""


TRUST = {
    "Effect": "Allow",
    "Principal": {"AWS": "${principal}"},
    "Action": ["sts:AssumeRole"],
    "Condition": {"StringEquals": {"sts:ExternalId": "${external_id}"}},
}
_BUCKET = "arn:${partition}:s3:::${bucket}"
CODE_PERMISSIONS = (
    Permission({"s3:GetObject": None}, (_BUCKET + "/${prefix}*",), "each_location"),
    Permission({"s3:ListBucket": None}, (_BUCKET,), "each_location", {"StringLike": {"s3:prefix": "${prefix}*"}}),
    Permission({"kms:Decrypt": None}, ("${key}",), "each_key", {"StringLike": {"kms:ViaService": ["glue.*", "s3.*"]}}),
)
"""What every connector needs to read code from a source's folders."""


def datazone_key(*actions: str) -> Permission:
    """A domain may be encrypted with a customer's key, which DataZone uses with its caller's permissions."""
    through_datazone = {"kms:ViaService": "datazone.*", "kms:EncryptionContext:aws:datazone:domainId": "dzd*"}
    keys = ("arn:${partition}:kms:*:*:key/*",)
    return Permission(dict.fromkeys(actions), keys, condition={"StringLike": through_datazone})


EXPORT_PERMISSIONS = {
    "datazone": (Permission({"datazone:PostLineageEvent": None}), datazone_key("kms:Decrypt", "kms:GenerateDataKey")),
    "glue": (Permission({"glue:PostLineageEvent": None}),),
}
"""What each kind of receiver in AWS needs. No scan's role has these. Neither call can be limited to a resource."""
UNKNOWN_PRINCIPAL = "THE ARN OF THE APPLIANCE'S ROLE"


def own_identity(region: str) -> Identity | None:
    """Returns None while the machine's own credentials do not work."""
    try:
        return _own_identity(region)
    except AwsError:
        return None


@cache
def _own_identity(region: str) -> Identity:
    return Access(region).identity()


def trust_policy(principal: str | None, external_id: str) -> Json:
    """Lets `principal`, the appliance's own role, assume the role."""
    return _document(_filled([TRUST], principal=principal or UNKNOWN_PRINCIPAL, external_id=external_id))


def export_policy(kind: str, partition: str) -> Json:
    return _document(_filled(statements(EXPORT_PERMISSIONS[kind], "always"), partition=partition))


def instance_policies() -> dict[str, Json]:
    """Returns the policies of the appliance's own role: EC2 may use it, and it may assume the accounts' roles."""
    assume = {"Effect": "Allow", "Action": "sts:AssumeRole"}
    return {
        "trust": _document([{**assume, "Principal": {"Service": "ec2.amazonaws.com"}}]),
        # An instance without a role cannot ask AWS for its partition, so this holds in all of them.
        "permissions": _document([{**assume, "Resource": "arn:*:iam::*:role/headwater*"}]),
    }


def permission_policy(
    declared: Sequence[Permission],
    partition: str,
    account: str,
    locations: Iterable[str] = (),
    keys: Iterable[str] = (),
    iceberg_folders: Iterable[str] = (),
) -> Json:
    """`locations` are the S3 folders that hold code and configuration. `keys` encrypt those, or the catalog."""

    def granted(section: Section, **values: str) -> list[Json]:
        return _filled(statements(declared, section), partition=partition, account=account, **values)

    def in_folder(section: Section, location: str) -> list[Json]:
        bucket, _, folder = s3_uri(location).removeprefix("s3://").partition("/")
        return granted(section, bucket=bucket, prefix=folder and f"{folder}/")

    parts = [granted("always"), *(in_folder("each_location", folder) for folder in locations)]
    parts += [in_folder("each_iceberg_folder", folder) for folder in iceberg_folders]
    parts += [granted("each_key", key=key) for key in keys]
    return _document([statement for part in parts for statement in part])


def statements(declared: Iterable[Permission], section: Section) -> list[Json]:
    """Returns the statements of one section, with their placeholders still in them."""
    return [
        {"Effect": "Allow", "Action": sorted(one.actions), "Resource": [*one.resources]}
        | ({"Condition": one.condition} if one.condition else {})
        for one in (*declared, *CODE_PERMISSIONS)
        if one.section == section
    ]


def _filled(template: list[Json], **values: str) -> list[Json]:
    escaped = {name: json.dumps(value)[1:-1] for name, value in values.items()}
    return list(json.loads(Template(json.dumps(template)).substitute(escaped)))


def _document(granted: list[Json]) -> Json:
    return {"Version": "2012-10-17", "Statement": granted}
