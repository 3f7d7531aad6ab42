"""Defines the published edges, the outbox that copies them to Neo4j, and tags with their stops."""

from datetime import datetime
from typing import Self

from django.db import models
from django.db.models import F, Q

from lineage.analysis.field_paths import dotted
from lineage.models.base import Accounts, M, ScopedQuerySet, standing
from lineage.models.datasets import Column, Dataset
from lineage.models.jobs import Job
from lineage.models.relationships import Relationship, Revision, Status

_STOP_HOLDS = Q(revision=F("relationship__revision")) & ~Q(relationship__status=Status.RETIRED)


class PublicationQuerySet(models.QuerySet["Publication"]):
    def at(self, moment: datetime | None = None) -> Self:
        return self.filter(standing(moment))


class Publication(models.Model):
    """The interval during which a revision is in the graph."""

    relationship = models.ForeignKey(Relationship, models.CASCADE, related_name="publications")
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="+", db_index=False)
    since = models.DateTimeField(db_index=True)
    until = models.DateTimeField(null=True, blank=True)

    objects = PublicationQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["relationship"], condition=Q(until=None), name="published_once")]
        indexes = [models.Index(fields=["until"], condition=Q(until__isnull=False), name="publication_by_end")]


class Outbox(models.Model):
    """A publication that began or ended, or a dataset or job whose names changed, which Neo4j has not been told of."""

    # No constraint: an entry without its publication is harmless, and a check for each slows a large decision.
    publication = models.ForeignKey(
        Publication, models.CASCADE, null=True, related_name="+", db_index=False, db_constraint=False
    )
    dataset = models.ForeignKey(
        Dataset, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )
    job = models.ForeignKey(Job, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False)
    created_at = models.DateTimeField()
    awaited = models.BooleanField(db_default=True)  # False for the worker's: a read does not wait for them.

    class Meta:
        indexes = [models.Index(fields=["awaited", "id"], name="outbox_by_haste")]


class GraphState(models.Model):
    """The one row that says how far Neo4j is in step. Its lock lets one process write to Neo4j at a time."""

    mark = models.CharField(max_length=32, blank=True)  # Neo4j holds the same while the two are in step.
    rebuilt_to = models.BigIntegerField(null=True)  # During a rebuild, the last publication copied.
    copied = models.BigIntegerField(db_default=0)  # The publications that this rebuild has copied.
    to_copy = models.BigIntegerField(db_default=0)  # How many there were when it began.
    whole = models.BooleanField(default=False)  # False until a Neo4j that was out of step is rebuilt.


class OnColumnQuerySet(models.QuerySet[M]):
    """For rows that have a `dataset` and a `column`."""

    def within(self, scope: Accounts) -> Self:
        if scope is None:
            return self
        column = Column.objects.within(scope).filter(dataset=models.OuterRef("dataset"), name=models.OuterRef("column"))
        seen = Q(dataset__account__in=scope) | Q(models.Exists(column))
        return self.filter(seen, dataset__in=Dataset.objects.within(scope))


class TagQuerySet(OnColumnQuerySet["Tag"]):
    pass


class Tag(models.Model):
    """A label on a column, or on one of its fields. It flows downstream along value edges."""

    name = models.CharField(max_length=64)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="tags")
    column = models.CharField(max_length=255)
    field = models.CharField(max_length=255, blank=True, db_default="")
    author = models.CharField(max_length=255)
    created_at = models.DateTimeField(auto_now_add=True)
    imported_from = models.CharField(max_length=32, blank=True, db_default="")
    """The service whose scans add and remove it. Empty for a steward's own."""
    detail = models.TextField(blank=True, db_default="")  # What that service calls it, and where it is set there.

    objects = TagQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "dataset", "column", "field"], name="one_tag")]

    @property
    def full_column(self) -> str:
        """The column with its field, as in `home.zip`."""
        return dotted(self.column, self.field)


class TagStopQuerySet(ScopedQuerySet["TagStop"]):
    def active(self) -> Self:
        """A stop lapses as soon as an analysis sees different code, even before that is reviewed."""
        return self.filter(_STOP_HOLDS)

    def with_status(self) -> Self:
        """Adds `holds`, which says whether each stop is active."""
        return self.annotate(holds=models.ExpressionWrapper(_STOP_HOLDS, models.BooleanField()))


class TagStop(models.Model):
    """A tag does not pass this edge. The stop holds for one revision, since changed code may no longer mask."""

    name = models.CharField(max_length=64)
    relationship = models.ForeignKey(Relationship, models.CASCADE, related_name="stops")
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="+")
    reason = models.TextField()
    author = models.CharField(max_length=255)
    created_at = models.DateTimeField(auto_now_add=True)

    ACCOUNT_FIELDS = ["relationship__job__account"]
    objects = TagStopQuerySet.as_manager()
    holds: bool  # from `with_status`

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "revision"], name="one_stop")]
