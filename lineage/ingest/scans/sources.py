"""Adds and changes sources, gives the IAM policies for their roles, and tests their connections."""

import re
from dataclasses import asdict
from functools import cache
from typing import Any

import botocore.loaders
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from lineage.analysis.bundle import s3_uri
from lineage.analysis.report import Json
from lineage.aws.access import Access, AwsError, Identity, NoAccess
from lineage.aws.connection_test import FOLDERS_TRIED, code_folders, try_code_folders, try_permissions
from lineage.aws.policies import Permission, TrialContext, own_identity, permission_policy, trust_policy
from lineage.ingest.connector import ScanConnector, connectors_of, services
from lineage.ingest.registry import connector_classes
from lineage.ingest.scans.job_selection import separate_rules
from lineage.models import Job, Source
from lineage.store import Refused

FOLDERS = ("locations", "iceberg_folders")


def add_source(region: str, role_arn: str = "", **fields: Any) -> Source:
    """The account is the role's or, without one, that of the ambient credentials."""
    source = _with_fields(Source(), region=region, role_arn=role_arn, **fields)
    source.account = source.role_arn.split(":")[4] if source.role_arn else _identity(source).account
    # A role has one trust policy for all Regions.
    if "external_id" not in fields and (same_role := Source.objects.filter(role_arn=source.role_arn).first()):
        source.external_id = same_role.external_id
    return _saved(source)


def change_source(source: Source, **fields: Any) -> Source:
    """Another Region, or a role in another account, corrects a source in which no job has been found."""
    before, place = {*source.connectors}, (source.account, source.region)
    _with_fields(source, **fields)
    if source.role_arn:
        source.account = source.role_arn.split(":")[4]
    if place != (source.account, source.region):
        _forget_scans(source, "region" if source.region != place[1] else "role_arn")
    _saved(source, update_fields=[*fields, "account"])
    source.service_states.filter(service__in=before - {*source.connectors}).update(scanned_at=None, error="")
    return source


def _forget_scans(source: Source, field: str) -> None:
    if source.scans.active().exists():
        raise Refused("The source is being scanned: wait for that scan, or cancel it.", field=field)
    if source.jobs.filter(deleted_at=None).exists():
        advice = "Add the other one, and remove this one if it is wrong."
        raise Refused(f"Jobs have been found in this account and Region, so neither can change. {advice}", field=field)
    source.jobs.update(source=None)
    for rows in (source.scans, source.service_states, source.listings, source.server_schemas, source.triggers):
        rows.all().delete()
    Source.objects.filter(pk=source.pk).update(connections={}, refusals={})


def is_known_region(region: str) -> bool:
    """A Region that botocore does not list is probably mistyped, but may be a new one."""
    return region in _partitions()


@cache
def _partitions() -> dict[str, str]:
    """Gives the partition of each Region."""
    partitions = botocore.loaders.create_loader().load_data("partitions")["partitions"]
    return {region: partition["id"] for partition in partitions for region in partition["regions"]}


def connect(region: str, role_arn: str = "", external_id: str = "") -> Source:
    """Returns the source that these credentials lead to. A new source is created with every job included.

    Nothing is stored unless they work.
    """
    known = Source.objects.filter(role_arn=role_arn.strip()).first() if role_arn else None
    external_id = external_id or (known.external_id if known else "")
    given = _with_fields(Source(include=["*"]), region=region, role_arn=role_arn, external_id=external_id)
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
    own = own_identity(source.region)
    partition = own.partition if own else _partitions().get(source.region, "aws")
    partition = source.role_arn.split(":")[1] if source.role_arn else partition
    return {
        "principal": own and own.principal,
        "trust": trust_policy(own.principal if own else None, source.external_id),
        "permissions": permission_policy(
            _permissions(source), partition, source.account, source.locations, source.kms_keys, source.iceberg_folders
        ),
    }


def try_connection(source: Source) -> Json:
    access = access_to(source)
    try:
        context = TrialContext(verified_identity(source, access), source.region, {})
    except AwsError as error:
        missing = ["sts:AssumeRole"] if "sts:AssumeRole" in str(error) and "denied" in str(error) else []
        return {"ok": False, "error": str(error), "findings": [], "missing": missing, "locations": [], "untried": 0}
    findings = try_permissions(access, context, _permissions(source))
    failed = {one.permission for one in findings if one.state == "failed"}
    connectors = [one for one in _in_use(source) if all(failed.isdisjoint(its.actions) for its in one.permissions)]
    folders = code_folders((job for one in connectors for job in one.jobs_with_code(access)), source.locations)
    findings += try_code_folders(access, folders)
    return {
        "ok": all(finding.state == "allowed" for finding in findings),
        "error": next((finding.detail for finding in findings if finding.state == "failed"), ""),
        "findings": [asdict(finding) for finding in findings],
        "missing": sorted({finding.permission for finding in findings if finding.state == "denied"}),
        "locations": [folder for folder in folders if not folder.startswith(tuple(source.locations))],
        "untried": max(0, len(folders) - FOLDERS_TRIED),
    }


def _permissions(source: Source) -> list[Permission]:
    return [permission for connector in _in_use(source) for permission in connector.permissions]


def _in_use(source: Source) -> list[type[ScanConnector]]:
    """Returns the source's own connectors, and those that its latest scan was given in their place."""
    latest = source.scans.order_by("-pk").values_list("services", flat=True).first()
    return [*connectors_of(source, {*source.connectors, *(latest or ())}).values()]


def _check_connectors(chosen: object) -> None:
    known = connector_classes(ScanConnector)
    if not isinstance(chosen, dict) or not all(isinstance(options, dict) for options in chosen.values()):
        raise Refused('Give each connector with its options, as in {"glue": {}}.')
    if not chosen:
        raise Refused("Switch at least one service on.", field="connectors")
    for name, options in chosen.items():
        if name not in known:
            raise Refused(f"There is no connector {name[:80]!r}. Choose from {', '.join(services())}.")
        for option, value in options.items():
            if (pattern := known[name].option_patterns.get(option)) is None:
                raise Refused(f"The connector {name} has no option {option[:80]!r}.")
            if not isinstance(value, str) or not re.fullmatch(pattern, value):
                field = f"connectors.{name}.{option}"
                raise Refused(f"The option {option} of the connector {name} must match {pattern}.", field=field)


def _identity(source: Source) -> Identity:
    try:
        return access_to(source).identity()
    except AwsError as error:
        raise Refused(str(error)) from error


def _with_fields(source: Source, **fields: Any) -> Source:
    """Tidies and checks these fields, and sets them on the source without saving it."""
    for name, value in fields.items():
        if isinstance(value, list) and all(isinstance(row, str) for row in value):
            value = [*dict.fromkeys(_items(source, name, value))]
        elif isinstance(value, str):
            value = value.strip().lower() if name == "region" else value.strip()
        setattr(source, name, value)
    if "connectors" in fields:
        _check_connectors(source.connectors)
    try:
        source.clean_fields(exclude=["account"])
    except ValidationError as error:
        name, messages = next(iter(error.message_dict.items()))
        unnamed = messages[0].startswith(("This", "Ensure"))
        raise Refused(f"{name}: {messages[0]}" if unnamed else messages[0], field=name) from None
    return source


def _items(source: Source, name: str, lines: list[str]) -> list[str]:
    """People put several items on one line, as well as one on each."""
    if name in ("include", "exclude"):
        return separate_rules(lines, source.jobs.all() if source.pk else Job.objects.none())
    items = (item.strip(" \t,;") for line in lines for item in re.split(r"[,;\s](?=s3[an]?://|arn:)", line.strip()))
    return [f"{s3_uri(item)}/" if name in FOLDERS else item for item in items if item]


def _saved(source: Source, **options: Any) -> Source:
    try:
        source.clean()
        with transaction.atomic():
            source.save(**options)
    except ValidationError as error:
        raise Refused(error.messages[0]) from None
    except IntegrityError:
        raise Refused(f"The account {source.account} is already set up in {source.region}.", field="region") from None
    return source
