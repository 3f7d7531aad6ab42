"""Setting up an account: its role, the policies to paste, and a test of the connection."""

from __future__ import annotations

from dataclasses import asdict
from functools import cache
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from lineage.analysis.bundle import s3_uri
from lineage.analysis.report import Json
from lineage.aws.access import Access, AwsError, Identity, NoAccess
from lineage.aws.connection_test import probe
from lineage.aws.policies import permission_policy, trust_policy
from lineage.models import Source
from lineage.store import Refused

UNKNOWN_PRINCIPAL = "THE ARN OF THE APPLIANCE'S ROLE"
FOLDERS = ("locations", "iceberg_folders")


def add_source(region: str, role_arn: str = "", **fields: Any) -> Source:
    """The account is the role's or, without one, that of the ambient credentials."""
    source = _drafted(Source(), region=region, role_arn=role_arn, **fields)
    source.account = source.role_arn.split(":")[4] if source.role_arn else _identity(source).account
    # A role has one trust policy for all Regions.
    if "external_id" not in fields and (twin := Source.objects.filter(role_arn=source.role_arn).first()):
        source.external_id = twin.external_id
    return _saved(source)


def change_source(source: Source, **fields: Any) -> Source:
    return _saved(_drafted(source, **fields), update_fields=[*fields])


def connect(region: str, role_arn: str = "", external_id: str = "") -> Source:
    """The source that these credentials lead to, which is made, with every job chosen, if it is new.

    Nothing is stored unless they work.
    """
    known = Source.objects.filter(role_arn=role_arn.strip()).first() if role_arn else None
    external_id = external_id or (known.external_id if known else "")
    given = _drafted(Source(include=["*"]), region=region, role_arn=role_arn, external_id=external_id)
    account = _identity(given).account
    role = {"role_arn": given.role_arn, "external_id": given.external_id} if given.role_arn else {}
    place = {"account": account, "region": given.region}
    return Source.objects.update_or_create(**place, defaults=role, create_defaults={**role, "include": ["*"]})[0]


def access_to(source: Source) -> Access:
    return Access(source.region, source.role_arn, source.external_id)


def verified_identity(source: Source, access: Access) -> Identity:
    identity = access.identity()
    if identity.account != source.account:
        raise NoAccess(f"The credentials are those of the account {identity.account}, not of {source.account}.")
    return identity


def policies(source: Source) -> Json:
    try:
        own = _own_identity(source.region)
    except AwsError:
        own = None
    partition = source.role_arn.split(":")[1] if source.role_arn else own.partition if own else "aws"
    return {
        "principal": own and own.principal,
        "trust": trust_policy(own.principal if own else UNKNOWN_PRINCIPAL, source.external_id),
        "permissions": permission_policy(
            partition, source.account, source.locations, source.kms_keys, source.iceberg_folders
        ),
    }


def try_connection(source: Source) -> Json:
    access = access_to(source)
    try:
        findings, folders = probe(access, verified_identity(source, access))
    except AwsError as error:
        missing = ["sts:AssumeRole"] if "sts:AssumeRole" in str(error) and "denied" in str(error) else []
        return {"ok": False, "error": str(error), "findings": [], "missing": missing, "locations": []}
    return {
        "ok": all(finding.state == "allowed" for finding in findings),
        "error": next((finding.detail for finding in findings if finding.state == "failed"), ""),
        "findings": [asdict(finding) for finding in findings],
        "missing": sorted({finding.permission for finding in findings if finding.state == "denied"}),
        "locations": [folder for folder in folders if not folder.startswith(tuple(source.locations))],
    }


@cache
def _own_identity(region: str) -> Identity:
    return Access(region).identity()


def _identity(source: Source) -> Identity:
    try:
        return access_to(source).identity()
    except AwsError as error:
        raise Refused(str(error)) from error


def _drafted(source: Source, **fields: Any) -> Source:
    """With these fields as people type them tidied and checked."""
    for name, value in fields.items():
        if isinstance(value, list) and all(isinstance(row, str) for row in value):
            rows = (row.strip() for row in value if row.strip())
            value = [*dict.fromkeys(f"{s3_uri(row)}/" if name in FOLDERS else row for row in rows)]
        elif isinstance(value, str):
            value = value.strip().lower() if name == "region" else value.strip()
        setattr(source, name, value)
    try:
        source.clean_fields(exclude=["account"])
    except ValidationError as error:
        name, messages = next(iter(error.message_dict.items()))
        raise Refused(f"{name}: {messages[0]}" if messages[0].startswith(("This", "Ensure")) else messages[0]) from None
    return source


def _saved(source: Source, **options: Any) -> Source:
    try:
        source.clean()
        with transaction.atomic():
            source.save(**options)
    except ValidationError as error:
        raise Refused(error.messages[0]) from None
    except IntegrityError:
        raise Refused(f"The account {source.account} is already set up in {source.region}.") from None
    return source
