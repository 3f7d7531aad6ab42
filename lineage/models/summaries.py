"""Defines the tables that cache edge counts and tag propagation, so that no page has to read a million edges."""

from django.db import models

from lineage.models.base import Accounts, ScopedQuerySet
from lineage.models.datasets import Dataset
from lineage.models.jobs import Job
from lineage.models.relationships import Status


class EdgeSummaryQuerySet(ScopedQuerySet["EdgeSummary"]):
    def floor(self) -> int:
        """Returns the lowest id of these edges. A list ordered by id starts there, and so skips older accounts."""
        return int(self.aggregate(least=models.Min("first"))["least"] or 0)


class EdgeSummary(models.Model):
    """A job's edges of one status, summed up in the transaction that changes them."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="summaries", db_index=False)
    status = models.CharField(max_length=16, choices=Status)
    edges = models.IntegerField()
    changed = models.IntegerField()  # Pending, with an earlier revision in the graph.
    was_rejected = models.IntegerField(db_default=0)  # Pending, because the code changed after a rejection.
    by_model = models.IntegerField()
    least_confidence = models.FloatField()
    since = models.DateTimeField()
    first = models.BigIntegerField(db_default=0)  # The least of their ids.

    ACCOUNT_FIELDS = ["job__account"]
    objects = EdgeSummaryQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "status"], name="one_tally")]
        indexes = [models.Index(fields=["status", "-changed", "-edges"], name="tally_by_status")]


class Propagation(models.Model):
    """The worker follows one tag through the whole estate, wherever it may go. The last to end is kept."""

    name = models.CharField(max_length=64)
    columns = models.JSONField(default=dict)  # For each account that the tag has entered, the columns there.
    feeds = models.JSONField(default=dict)  # For each account, the others to which the tag goes from it.
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["name"], condition=models.Q(ended_at=None), name="one_running_propagation")
        ]

    def columns_in(self, scope: Accounts) -> int:
        return sum(count for account, count in self.columns.items() if scope is None or account in scope)


class PropagatedTag(models.Model):
    """A column that a tag reaches, under each name of its dataset. The dataset also has a row without a column."""

    ANY_COLUMN = "*"  # the tag may be in any column of the dataset

    # No constraints: the rows are derived, and a check for each would double the time that it takes to write them.
    propagation = models.ForeignKey(
        Propagation, models.CASCADE, related_name="reached", db_index=False, db_constraint=False
    )
    dataset = models.ForeignKey(Dataset, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    column = models.CharField(max_length=255, blank=True)

    class Meta:
        indexes = [models.Index(fields=["propagation", "dataset", "column"], name="holding_by_place")]


class TagInvalidation(models.Model):
    """A change that may move tags: to the named tag, to one job's edges, or, with neither given, to the datasets."""

    name = models.CharField(max_length=64, blank=True)
    job = models.ForeignKey(Job, models.CASCADE, null=True, related_name="+", db_index=False, db_constraint=False)
