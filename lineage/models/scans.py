"""The AWS accounts that are scanned, each scan with its steps and log, and what the last one saw."""

import re
import secrets
from typing import Self

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now

from lineage.models.base import ScopedQuerySet
from lineage.models.jobs import Job

LIST_LIMIT = 200


def new_external_id() -> str:
    return f"headwater-{secrets.token_hex(16)}"


def default_connectors() -> dict[str, dict[str, str]]:
    return {"glue": {}}


def whole(pattern: str, message: str) -> RegexValidator:
    return RegexValidator(rf"\A(?:{pattern})\Z", message, flags=re.ASCII)


def _each(values: object, pattern: str, what: str) -> None:
    if not isinstance(values, list) or len(values) > LIST_LIMIT:
        raise ValidationError(f"Give a list of at most {LIST_LIMIT} items.")
    for value in values:
        if not isinstance(value, str) or not re.fullmatch(pattern, value):
            raise ValidationError(f"{str(value)[:80]!r} is not {what}.")


def rules(values: object) -> None:
    _each(values, r"(?!(?i:tag):\s*(?:=|$))[^\0]{1,400}", "a pattern of names, such as orders_*, or tag:KEY=VALUE")


def s3_folders(values: object) -> None:
    _each(values, r"s3://[a-zA-Z0-9][\w.-]{1,254}(/[^\0$]{0,900})?", "an S3 folder, such as s3://bucket/scripts/")


def kms_keys(values: object) -> None:
    _each(values, r"arn:aws[a-z-]*:kms:[a-z0-9-]+:[0-9]{12}:key/[\w-]+", "the ARN of a KMS key")


class Source(models.Model):
    """One Region of one account, with the connectors that scan it."""

    name = models.CharField(max_length=100, blank=True)  # What people call the account.
    account = models.CharField(max_length=12, validators=[whole(r"\d{12}", "An AWS account id has 12 digits.")])
    region = models.CharField(
        max_length=32, validators=[whole(r"[a-z]{2,4}(-[a-z]+)+-\d+", "A Region is written as in eu-west-1.")]
    )
    role_arn = models.CharField(
        max_length=640,
        blank=True,
        validators=[
            whole(
                "arn:aws[a-z-]*:iam::\\d{12}:role/[\\w+=,.@/-]+",
                "A role is written as in arn:aws:iam::123456789012:role/headwater.",
            )
        ],
    )
    """Empty for the appliance's own credentials."""
    external_id = models.CharField(
        max_length=1224,
        blank=True,
        default=new_external_id,
        validators=[whole(r"[\w+=,.@:/-]{2,}", "An ExternalId has two or more letters, digits or +=,.@:/-_")],
    )
    connectors = models.JSONField(default=default_connectors)  # The options of each one, by its name.
    locations = models.JSONField(default=list, blank=True, validators=[s3_folders])
    """The S3 folders that scans may fetch from."""
    kms_keys = models.JSONField(default=list, blank=True, validators=[kms_keys])
    """Of the code or the catalog, for the policy."""
    iceberg_folders = models.JSONField(default=list, blank=True, validators=[s3_folders])
    """The Iceberg tables under these have snapshots read."""
    include = models.JSONField(default=list, blank=True, validators=[rules])
    """Jobs to analyse: orders_* or tag:team=finance."""
    exclude = models.JSONField(default=list, blank=True, validators=[rules])  # Wins over what is included.
    views = models.BooleanField(default=True, help_text="Whether to analyse the catalog's views.")
    every_hours = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(24 * 366)]
    )
    """The time between scans. Empty for none but those asked for."""
    connections = models.JSONField(default=dict, editable=False)  # Each one's URL, redacted, as last seen.
    refusals = models.JSONField(default=dict, editable=False)  # Listings that the last scan was denied.
    created_at = models.DateTimeField(auto_now_add=True)

    ACCOUNT_FIELDS = ["account"]
    objects = ScopedQuerySet["Source"].as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["account", "region"],
                name="one_source",
                violation_error_message="This account and Region are already set up.",
            )
        ]

    def __str__(self) -> str:
        return f"{self.name or self.account} in {self.region}"

    def clean(self) -> None:
        if self.role_arn and f"::{self.account}:role/" not in self.role_arn:
            raise ValidationError(f"The role is not in the account {self.account}.")


class ServiceState(models.Model):
    """How the scans of one service of a source have gone."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="service_states", db_index=False)
    service = models.CharField(max_length=32)  # The connector's name.
    scanned_at = models.DateTimeField(null=True)  # When its jobs were last listed to the end.
    error = models.TextField(blank=True)  # Why the last scan of it failed.
    bookmark = models.JSONField(default=dict)  # What the connector keeps, so that a rescan reads only what is new.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "service"], name="one_service_state")]


class ScanQuerySet(ScopedQuerySet["Scan"]):
    def active(self) -> Self:
        return self.filter(ended_at=None)


class Scan(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        DISCOVERING = "discovering"
        ANALYSING = "analysing"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    source = models.ForeignKey(Source, models.CASCADE, related_name="scans")
    started_by = models.CharField(max_length=255)
    include = models.JSONField(null=True, blank=True)  # Rules in place of the source's choices.
    only = models.JSONField(null=True, blank=True)  # Ids of jobs in place of the source's choices.
    services = models.JSONField(null=True, blank=True)  # Names of connectors in place of the source's.
    state = models.CharField(max_length=16, choices=State, default=State.QUEUED)
    error = models.TextField(blank=True)
    found = models.IntegerField(default=0, help_text="Jobs and views in the account.")
    total = models.IntegerField(default=0)  # Those chosen.
    analysed = models.IntegerField(default=0)
    unchanged = models.IntegerField(default=0)
    failed = models.IntegerField(default=0)  # Jobs that could not be read. Their lineage stays as it was.
    created_at = models.DateTimeField(db_default=Now())
    ended_at = models.DateTimeField(null=True, blank=True)

    ACCOUNT_FIELDS = ["source__account"]
    objects = ScanQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source"], condition=Q(ended_at=None), name="one_active_scan")]

    def __str__(self) -> str:
        return f"scan {self.pk} of {self.source}"

    @property
    def active(self) -> bool:
        return self.ended_at is None

    @property
    def finished(self) -> int:
        """How many of `total`."""
        return self.analysed + self.unchanged + self.failed


class ScanStep(models.Model):
    """A piece of an active scan. While it is waiting, it has a task."""

    class Kind(models.TextChoices):
        DISCOVER = "discover"
        JOB = "job"
        SETTLE = "settle"

    class State(models.TextChoices):
        WAITING = "waiting"
        ANALYSED = "analysed"
        UNCHANGED = "unchanged"
        FAILED = "failed"

    scan = models.ForeignKey(Scan, models.CASCADE, related_name="steps", db_index=False)
    kind = models.CharField(max_length=16, choices=Kind)
    job = models.ForeignKey(Job, models.CASCADE, null=True, related_name="+", db_index=False)
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    round = models.IntegerField(default=0)  # How often it was repeated because a schema became known.

    class Meta:
        indexes = [models.Index(fields=["scan", "state", "id"], name="step_by_state")]


class ScanLogLine(models.Model):
    """A line of a scan's log."""

    class Level(models.TextChoices):
        INFO = "info"
        WARNING = "warning"
        ERROR = "error"

    scan = models.ForeignKey(Scan, models.CASCADE, related_name="lines")
    at = models.DateTimeField(auto_now_add=True)
    level = models.CharField(max_length=8, choices=Level, default=Level.INFO)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+", db_index=False)
    text = models.TextField()

    class Meta:
        ordering = ["pk"]


class CatalogListing(models.Model):
    """One catalog database as scans have seen it, so that every worker answers the analyser alike."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="listings", db_index=False)
    database = models.CharField(max_length=255)
    tables = models.JSONField(default=dict)  # By name, with those that are no longer listed.
    locations = models.JSONField(default=dict)  # By table, with whether it is dropped: an index to `tables`.
    target = models.JSONField(null=True)  # Of a resource link.
    refusal = models.TextField(blank=True)  # Why the last scan could not list it.
    tags = models.JSONField(default=dict)  # Its AWS tags.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "database"], name="one_listing")]


class ServerSchema(models.Model):
    """One schema of a database on a server, such as Redshift, as scans have seen it. Names are in lower case."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="server_schemas")
    database = models.CharField(max_length=512)  # Its URI, with which the names of its datasets start.
    name = models.CharField(max_length=255)
    tables = models.JSONField(default=dict)  # By name, each column's name and type.
    dropped = models.JSONField(default=list)  # Those of the tables that are no longer listed.
    external = models.JSONField(default=dict)  # Of an external schema: the clauses that say where its tables are.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["database", "source", "name"], name="one_server_schema")]


class Trigger(models.Model):
    """A trigger of Glue's, or a state of a state machine, whose name is then the workflow."""

    STATE = "STATE"  # the type of a state

    source = models.ForeignKey(Source, models.CASCADE, related_name="triggers", db_index=False)
    name = models.CharField(max_length=255)
    workflow = models.CharField(max_length=255, blank=True)
    type = models.CharField(max_length=32)
    state = models.CharField(max_length=32, blank=True)
    schedule = models.TextField(blank=True)
    after = models.JSONField(default=list)  # Kind, name and state of each job or crawler that it waits for.
    waits_for_any = models.BooleanField(db_default=False, default=False)  # One of `after` is enough.
    starts = models.JSONField(default=list)  # Kind and name of each that it starts.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "name"], name="one_trigger")]

    def __str__(self) -> str:
        return self.name

    @property
    def active(self) -> bool:
        """A schedule or a condition fires only once it is activated. Other triggers stay in the state CREATED."""
        unactivated = self.state == "CREATED" and self.type in ("SCHEDULED", "CONDITIONAL")
        return not unactivated and self.state not in ("DEACTIVATING", "DEACTIVATED", "DELETING")
