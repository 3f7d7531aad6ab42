"""Defines drift, which is a column, table or job that has gone or changed, and what depended on it."""

from typing import Self

from django.db import models
from django.db.models import Q

from lineage.models.base import Accounts
from lineage.models.datasets import Dataset
from lineage.models.jobs import Job


class DriftQuerySet(models.QuerySet["Drift"]):
    def within(self, scope: Accounts) -> Self:
        """A change to a job belongs to the job's account, and a change to the catalog to the table's."""
        if scope is None:
            return self
        return self.filter(Q(job__account__in=scope) | Q(job=None, dataset__account__in=scope))

    def open(self) -> Self:
        return self.filter(ended_at=None)


class Drift(models.Model):
    """The catalog has dropped or retyped something that lineage uses, or a job no longer writes something."""

    class Change(models.TextChoices):
        DROPPED = "dropped"
        RETYPED = "retyped"
        UNLISTED = "unlisted"  # the whole table: the catalog does not say whether it is dropped or hidden
        UNWRITTEN = "unwritten"  # the job no longer writes the column, or the dataset
        JOB_REMOVED = "job_removed"  # one for each dataset that the job wrote

    dataset = models.ForeignKey(Dataset, models.CASCADE, null=True, related_name="drifts")
    """Null only for a removed job that wrote nothing known."""
    job = models.ForeignKey(Job, models.CASCADE, null=True, related_name="drifts")
    """Null for a change to the catalog."""
    column = models.CharField(max_length=255, blank=True)
    change = models.CharField(max_length=16, choices=Change)
    old_type = models.TextField(blank=True)
    new_type = models.TextField(blank=True)
    noticed_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True, blank=True)  # When it was put back or acknowledged.
    acknowledged_by = models.CharField(max_length=255, blank=True)

    objects = DriftQuerySet.as_manager()

    @property
    def account(self) -> str:
        return self.job.account if self.job else self.dataset.account if self.dataset else ""

    @property
    def is_of_asset(self) -> bool:
        """An asset has a job of its own, so the removal of that job is the asset's retirement."""
        if self.change != self.Change.JOB_REMOVED or self.dataset is None:
            return False
        return self.dataset.kind in Dataset.ASSETS and self.dataset.job_id == self.job_id

    @property
    def label(self) -> str:
        return "retired" if self.is_of_asset else self.change

    @property
    def summary(self) -> str:
        """A sentence that may name another account's table, so a reader gets it through `Visibility.text`."""
        place = f"{self.dataset}.{self.column}" if self.column else str(self.dataset)
        if self.dataset and self.is_of_asset:
            return f"The {self.dataset.kind} {self.dataset} was retired."
        match self.change:
            case self.Change.DROPPED:
                return f"{place} was dropped from the catalog."
            case self.Change.RETYPED:
                return f"{place} changed from {self.old_type} to {self.new_type}."
            case self.Change.UNLISTED:
                return f"The catalog no longer lists {place}."
            case self.Change.UNWRITTEN:
                return f"The job {self.job} no longer writes {place}."
        return f"The job {self.job}{f', which wrote {place},' if self.dataset else ''} was removed."


class DependentQuerySet(models.QuerySet["Dependent"]):
    def within(self, scope: Accounts) -> Self:
        if scope is None:
            return self
        return self.filter(Q(job__account__in=scope) | Q(dataset__in=Dataset.objects.within(scope)))


class Dependent(models.Model):
    """A job, dataset or asset that was downstream when the drift was noticed. Its edges may have gone since."""

    drift = models.ForeignKey(Drift, models.CASCADE, related_name="dependents")
    job = models.ForeignKey(Job, models.CASCADE, null=True, related_name="+")
    dataset = models.ForeignKey(Dataset, models.CASCADE, null=True, related_name="+")
    confirmed = models.BooleanField()  # Whether confirmed edges led to it. If not, pending edges or gaps did.

    objects = DependentQuerySet.as_manager()
