"""Defines the tags that Headwater suggests, and the record of what they were last computed from."""

from typing import Self

from django.db import models

from lineage.analysis.field_paths import dotted
from lineage.models.datasets import Dataset
from lineage.models.graph import OnColumnQuerySet


class TagSuggestionQuerySet(OnColumnQuerySet["TagSuggestion"]):
    def pending(self) -> Self:
        return self.filter(status=TagSuggestion.Status.PENDING)


class TagSuggestion(models.Model):
    """A column or field that looks like personal data. The worker keeps the pending ones current."""

    class Status(models.TextChoices):
        PENDING = "pending"
        ACCEPTED = "accepted"
        DISMISSED = "dismissed"

    name = models.CharField(max_length=64)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="tag_suggestions", db_index=False)
    column = models.CharField(max_length=255)
    field = models.CharField(max_length=255, blank=True)
    category = models.CharField(max_length=32)  # The kind of personal data, such as `email`.
    confidence = models.FloatField()
    reasons = models.JSONField(default=list)  # Each has a `kind`, a `text`, a `relationship` and `accounts`.
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    changed_at = models.DateTimeField()  # When it was suggested, or its category or confidence last changed.
    decided_by = models.CharField(max_length=255, blank=True)
    decided_at = models.DateTimeField(null=True, blank=True)

    objects = TagSuggestionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "column", "field", "name"], name="one_suggestion")]
        indexes = [models.Index(fields=["status", "-confidence"], name="suggestion_by_status")]

    @property
    def full_column(self) -> str:
        return dotted(self.column, self.field)


class TagSuggestionState(models.Model):
    """The one row that says whether the suggestions are up to date."""

    catalog_changes = models.BigIntegerField(default=0)  # Counts the changes to columns that add no row.
    computed_from = models.CharField(max_length=32, blank=True)  # A digest of the state of what they rest on.
