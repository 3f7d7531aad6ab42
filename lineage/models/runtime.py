"""Stores runtime events, each run with its steps, and the lineage that runs showed."""

import json
from functools import cached_property
from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone

from lineage.models.base import Accounts, ScopedQuerySet
from lineage.models.datasets import Dataset
from lineage.models.jobs import Job


class EventQuerySet(ScopedQuerySet["Event"]):
    def waiting(self) -> Self:
        return self.exclude(state=Event.State.DONE).filter(state=Event.State.WAITING)  # worded as the index is


class Event(models.Model):
    """One message from a producer. It is stored before the request is answered."""

    class State(models.TextChoices):
        WAITING = "waiting"
        DONE = "done"
        FAILED = "failed"

    kind = models.CharField(max_length=32)  # Which reader understands it.
    body = models.TextField()  # JSON, redacted.
    size = models.IntegerField(db_default=0)  # Of the body when it came, in characters.
    stream = models.IntegerField(db_default=0)  # The same for all the events of a job, which are read in order.
    sender = models.CharField(max_length=255, blank=True)
    accounts = models.JSONField(null=True)  # The sender's scope. Null is all.
    received_at = models.DateTimeField(default=timezone.now, db_index=True)
    state = models.CharField(max_length=8, choices=State, default=State.WAITING)
    due_at = models.DateTimeField(db_default=Now())  # It is not read before this.
    attempts = models.IntegerField(default=0)  # How often a worker has begun to read it.
    delays = models.IntegerField(db_default=0)  # How often it was put off because it needs another event.
    note = models.TextField(blank=True, help_text="Why it failed or waits, or what became of it.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    ACCOUNT_FIELDS = ["job__account"]  # an event without a job is in no account
    objects = EventQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["state", "id"], condition=~Q(state="done"), name="unfinished_events"),
            models.Index(
                fields=["state", "sender", "id", "stream", "due_at"],
                condition=~Q(state="done"),
                name="unfinished_events_by_sender",
            ),
        ]

    @cached_property
    def document(self) -> Any:
        return json.loads(self.body)


class RefusalQuerySet(models.QuerySet["Refusal"]):
    def within(self, scope: Accounts) -> Self:
        """An event that was not read is in no account."""
        return self if scope is None else self.none()


class Refusal(models.Model):
    """Counts one sender's events that were refused for one reason. The events are not stored."""

    key = models.CharField(max_length=32, unique=True)  # A digest of the sender and the reason.
    sender = models.CharField(max_length=255, blank=True)  # Empty if its token is unknown.
    reason = models.TextField()
    count = models.BigIntegerField(default=0)
    first_at = models.DateTimeField(default=timezone.now)
    last_at = models.DateTimeField(default=timezone.now)

    objects = RefusalQuerySet.as_manager()


class ReaderState(models.Model):
    """What a connector remembers between events, such as a Spline plan or the merged events of one run."""

    key = models.CharField(max_length=32, unique=True)  # A digest of the reader's name for it.
    body = models.TextField()  # JSON.
    updated_at = models.DateTimeField(db_index=True)


class Run(models.Model):
    """One run of a job, whether a scan saw it in Glue, producers reported it, or both."""

    class State(models.TextChoices):
        """The states that events can show. A scanned run may have any other state of Glue's."""

        RUNNING = "RUNNING"
        SUCCEEDED = "SUCCEEDED"
        FAILED = "FAILED"
        STOPPED = "STOPPED"

    job = models.ForeignKey(Job, models.CASCADE, related_name="runs", db_index=False)
    run_id = models.CharField(max_length=255, help_text="Glue's where that is known, else the producer's.")
    scanned = models.BooleanField(default=True)  # Whether Glue's own history listed it.
    application_id = models.CharField(max_length=255, blank=True, db_index=True)  # Spark's id.
    key = models.CharField(max_length=255, blank=True)  # The key of its argument set, as on analyses and claims.
    arguments = models.JSONField(default=dict, help_text="Those given to the run, redacted.")
    trigger = models.CharField(max_length=255, blank=True)  # Glue's trigger, or the task that started it.
    state = models.CharField(max_length=32)
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)

    ACCOUNT_FIELDS = ["job__account"]
    objects = ScopedQuerySet["Run"].as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "run_id"], name="one_glue_run")]
        indexes = [
            models.Index(fields=["job", "-started_at"], name="run_by_start"),
            models.Index(fields=["started_at", "id"], name="run_by_time"),
        ]
        ordering = ["-started_at", "-pk"]

    @property
    def succeeded(self) -> bool:
        return self.state == Run.State.SUCCEEDED


def sent_for(account: str, step: str = "") -> Q:
    """Selects the steps whose sender may see this account. `step` is the lookup path to them."""
    scope = f"{step}observation__scope"
    return Q((scope, None)) | Q((f"{scope}__icontains", json.dumps(account))) if account else Q()


class RunStep(models.Model):
    """One producer's report of a whole run, or of a part of it such as one Spark action."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="steps")
    key = models.CharField(max_length=32, unique=True)  # A digest of the protocol and the producer's id.
    group = models.CharField(max_length=32, db_index=True)  # The same for the producer's id of the run.
    producer = models.CharField(max_length=255)  # As on its claims: openlineage/spark, spline.
    name = models.CharField(max_length=512, blank=True)
    state = models.CharField(max_length=32, choices=Run.State)
    error = models.TextField(blank=True)
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    observation = models.JSONField()  # In the producer's names, to match it again when more is known.

    class Meta:
        ordering = ["started_at", "pk"]


class TransferQuerySet(ScopedQuerySet["Transfer"]):
    def of(self, node: Dataset) -> Self:
        """Selects the node's transfers under any of its names, newest first."""
        names = [node.pk, *node.aliases.values_list("pk", flat=True)]
        return self.filter(dataset__in=names).order_by("-at", "-pk")

    def written(self) -> Self:
        """Selects the writes that succeeded. A dataset's latest one produced its current state."""
        return self.filter(writes=True, step__state=Run.State.SUCCEEDED)


class Transfer(models.Model):
    """A step's read or write of a dataset, finished or not. Each producer that reports a run has its own."""

    step = models.ForeignKey(RunStep, models.CASCADE, related_name="transfers", db_index=False)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="transfers", db_index=False)
    writes = models.BooleanField()
    at = models.DateTimeField()  # When the step ended, or else began.
    rows = models.BigIntegerField(null=True)
    bytes = models.BigIntegerField(null=True)
    partitions = models.JSONField(default=list)  # Each as in dt=2026-01-31/country=de.
    operation = models.CharField(max_length=32, blank=True)  # As append, overwrite, create or drop.
    version = models.CharField(max_length=255, blank=True)  # An Iceberg snapshot's id, or Delta's version.

    ACCOUNT_FIELDS = ["step__run__job__account"]
    objects = TransferQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["step", "dataset", "writes"], name="one_transfer")]
        indexes = [models.Index(fields=["dataset", "-at"], name="transfer_by_dataset")]


class LatestObservation(models.Model):
    """The latest run that showed one set of edges. It outlives events and runs, so that it can be matched again."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="latest_observations", db_index=False)
    producer = models.CharField(max_length=255)
    digest = models.CharField(max_length=32)  # A digest of its edges, in Headwater's names.
    observation = models.JSONField()  # In the producer's names.
    seen_at = models.DateTimeField()
    matched_at = models.DateTimeField()  # If the job is analysed after this, its names are matched again.
    guessed = models.JSONField(default=list)  # The tables whose account was not known.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "producer", "digest"], name="one_latest_observation")]
