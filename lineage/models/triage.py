"""Defines what stewards set aside: gaps that they accept, and suggested merges that they dismiss."""

from django.db import models

from lineage.models.datasets import Dataset
from lineage.models.relationships import Gap


class GapAcceptance(models.Model):
    """Nobody means to close this gap. It stays open for impact and tags, since what it hides is still not known."""

    gap = models.OneToOneField(Gap, models.CASCADE, primary_key=True, related_name="acceptance")
    author = models.CharField(max_length=255)
    reason = models.TextField()
    at = models.DateTimeField()


class DismissedMerge(models.Model):
    """A steward has said that these are two datasets, so their merge is not suggested again."""

    alias = models.ForeignKey(Dataset, models.CASCADE, related_name="+", db_index=False)
    into = models.ForeignKey(Dataset, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["alias", "into"], name="one_dismissed_merge")]
