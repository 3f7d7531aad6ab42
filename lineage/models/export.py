"""The catalogs that published lineage is pushed to, and how far each has been brought up to date."""

from typing import Self

from django.db import models
from django.db.models import Q

from lineage.models.base import Accounts
from lineage.models.jobs import Job


class ReceiverQuerySet(models.QuerySet["Receiver"]):
    def within(self, scope: Accounts) -> Self:
        """A receiver's token is the appliance's, so someone who sees only some accounts has no receivers."""
        return self if scope is None else self.none()


class Receiver(models.Model):
    class Kind(models.TextChoices):
        MARQUEZ = "marquez"
        DATAHUB = "datahub", "DataHub"
        DATAZONE = "datazone", "Amazon DataZone"
        GLUE = "glue", "AWS Glue Data Catalog"
        RUN_EVENTS = "run_events", "Another, that takes run events"
        JOB_EVENTS = "job_events", "Another, that takes job events"

    IN_AWS = (Kind.DATAZONE, Kind.GLUE)

    name = models.CharField(max_length=100, unique=True)
    kind = models.CharField(max_length=16, choices=Kind)
    url = models.CharField(max_length=2000)  # For one in AWS, the ARN of the domain or the catalog.
    role_arn = models.CharField(max_length=640, blank=True, default="")  # Empty for the appliance's own credentials.
    external_id = models.CharField(max_length=1224, blank=True, default="")
    token_variable = models.CharField(max_length=100, blank=True)  # In the worker's environment.
    accounts = models.JSONField(null=True, blank=True)  # Whose lineage it gets; null is all.
    expressions = models.BooleanField(default=False, help_text="Whether it gets each edge's transformation.")
    paused = models.BooleanField(default=False)

    compared_at = models.DateTimeField(null=True)  # When every job was last queued for it.
    delivered_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)
    retry_at = models.DateTimeField(null=True)

    objects = ReceiverQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name


class Delivery(models.Model):
    """What one receiver has of one job. The event is made when it is sent, so a backlog is never stale."""

    receiver = models.ForeignKey(Receiver, models.CASCADE, related_name="deliveries", db_index=False)
    job = models.ForeignKey(Job, models.CASCADE, related_name="+")
    due_at = models.DateTimeField(null=True)  # Null while the receiver is up to date.
    sent_as = models.JSONField(null=True)  # The event's `job`, while the receiver may hold edges under it.
    parts = models.IntegerField(default=1)  # How many jobs it may hold them as, since a wide one is split.
    digest = models.CharField(max_length=32, blank=True)  # Of the event that it is known to hold.
    failures = models.IntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["receiver", "job"], name="one_delivery")]
        indexes = [
            models.Index(fields=["receiver", "due_at"], condition=Q(due_at__isnull=False), name="delivery_by_time")
        ]


class ExportChange(models.Model):
    """A job's published lineage changed. Only ever added by a decision, which so waits for no worker."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
