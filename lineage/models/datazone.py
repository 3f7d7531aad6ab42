"""Remembers which of DataZone's events have been fetched, so that none is stored twice."""

from django.db import models


class DataZoneReceipt(models.Model):
    """It belongs to no source, because several accounts may share a domain."""

    domain = models.CharField(max_length=40)
    event_id = models.CharField(max_length=64)
    at = models.DateTimeField(db_index=True)  # The later of the event's own time and its arrival in DataZone.
    outside = models.CharField(max_length=32, blank=True)  # If it was left: a digest of the accounts that it is not of.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["domain", "event_id"], name="one_datazone_receipt")]
