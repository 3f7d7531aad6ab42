"""Defines edges (relationships), the claims that support them, the revisions that are decided on, and gaps."""

from __future__ import annotations

from datetime import datetime
from typing import Self

from django.db import models
from django.db.models import Q

from lineage.analysis.gap_codes import Cause, root_cause
from lineage.analysis.report import VALUE_KINDS, Json, Kind, Via
from lineage.models.base import ScopedQuerySet
from lineage.models.datasets import Dataset
from lineage.models.field_links import FieldLink, links_of
from lineage.models.jobs import Analysis, Job
from lineage.models.origins import Origin, rules_of

KINDS = [(kind.value, kind.value) for kind in Kind]
DECLARED = "openlineage/declared"
DECLARERS = (DECLARED, "urn:headwater")


class Category(models.TextChoices):
    """The part of an edge's kind that every origin can tell."""

    TABLE = "table"
    VALUE = "value"
    JOIN = "join"
    FILTER = "filter"
    GROUP = "group"

    @classmethod
    def of(cls, kind: str) -> Category:
        return cls.VALUE if kind in VALUE_KINDS else cls(kind)


class Verdict(models.TextChoices):
    PENDING = "pending"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"


class Status(models.TextChoices):
    PENDING = "pending"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"
    RETIRED = "retired"


def end_json(node: Dataset, column: str, job: Job, field: str = "") -> Json:
    """Returns one end of an edge in the report's format, with the id of its node."""
    return node.endpoint(job, column).to_json() | {"dataset_id": node.pk} | ({"field": field} if field else {})


def changed_since_rejected() -> models.Q:
    """Matches the edges that wait for review with other code than what was rejected, and have nothing in the graph."""
    rejected = Revision.objects.filter(relationship=models.OuterRef("pk"), verdict=Verdict.REJECTED)
    return models.Q(status=Status.PENDING, prior=None) & models.Q(models.Exists(rejected))


class RelationshipQuerySet(ScopedQuerySet["Relationship"]):
    def live(self) -> Self:
        return self.exclude(status=Status.RETIRED)

    def shown(self) -> Self:
        """Loads all that `to_json` needs in one query."""
        return self.select_related("job", "revision", "source__merged_into", "target__merged_into")


class Relationship(models.Model):
    """An edge, identified by its job, ends and category. The other fields summarise its claims and revisions."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="relationships", db_index=False)
    source = models.ForeignKey(Dataset, models.PROTECT, related_name="outgoing", db_index=False)
    source_column = models.CharField(max_length=255, blank=True)
    target = models.ForeignKey(Dataset, models.PROTECT, related_name="incoming", db_index=False)
    target_column = models.CharField(max_length=255, blank=True)
    category = models.CharField(max_length=8, choices=Category)

    kind = models.CharField(max_length=16, choices=KINDS)
    origin = models.CharField(max_length=16, choices=Origin)
    confidence = models.FloatField()
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    unseen = models.BooleanField(default=False, help_text="Kept, though the latest analysis could not see it.")
    # Revisions are deleted only with their relationship, so these two need neither a constraint nor an index.
    revision = models.ForeignKey(
        "Revision", models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )
    prior = models.ForeignKey(
        "Revision", models.DO_NOTHING, null=True, blank=True, related_name="+", db_index=False, db_constraint=False
    )
    """What was published when this revision came. It stays so while this one is pending."""
    created_at = models.DateTimeField()
    changed_at = models.DateTimeField()  # When its revision or its status last changed.
    purpose = models.TextField(blank=True)
    owner = models.CharField(max_length=255, blank=True)

    ACCOUNT_FIELDS = ["job__account"]
    objects = RelationshipQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["job", "target", "target_column", "source", "source_column", "category"],
                name="one_relationship",
            )
        ]
        indexes = [
            models.Index(fields=["source", "source_column"], name="relationship_by_source"),
            models.Index(fields=["target", "target_column"], name="relationship_by_target"),
            models.Index(fields=["status", "job"], name="relationship_by_status"),
        ]

    @classmethod
    def draft(cls, source: Dataset, source_column: str, target: Dataset, target_column: str, kind: str) -> Self:
        """Returns an unsaved relationship that has only its identity."""
        columns = {"source_column": source_column, "target_column": target_column}
        return cls(source=source, target=target, category=Category.of(kind).value, **columns)

    @property
    def stale(self) -> bool:
        """Says whether the graph shows an earlier revision while this one waits for review."""
        return self.status == Status.PENDING and self.prior_id is not None

    def to_json(self, revision: Revision | None = None, ends: tuple[Json, Json] | None = None) -> Json:
        """Returns the edge in the report's format, as it is now or as it was at an earlier revision."""
        shown = revision or self.revision
        assert shown
        pairs = list(dict.fromkeys(link[:2] for link in shown.links)) if shown.field_links else []
        source_field, target_field = pairs[0] if len(pairs) == 1 else ("", "")
        source, target = ends or (
            end_json(self.source.node, self.source_column, self.job, source_field),
            end_json(self.target.node, self.target_column, self.job, target_field),
        )
        return {
            "id": self.pk,
            "job": self.job.name,
            "job_id": self.job_id,
            "source": source,
            "target": target,
            "field_pairs": [{"source": a or None, "target": b or None} for a, b in pairs if pairs != [("", "")]],
            "kind": shown.kind,
            "via": shown.via or None,
            "origin": shown.origin,
            "confidence": shown.confidence,
            "reasons": shown.reasons,
            "transformation": shown.transformation,
            "evidence": shown.evidence,
            "status": self.status,
            "revision": shown.pk,
            "stale": self.stale,
            "unseen": self.unseen,
            "purpose": self.purpose,
            "owner": self.owner,
        }


class EdgeDetails(models.Model):
    """What a claim or a revision says about an edge, with the evidence."""

    origin = models.CharField(max_length=16, choices=Origin)
    kind = models.CharField(max_length=16, choices=KINDS)
    via = models.CharField(max_length=8, choices=[(via.value, via.value) for via in Via], blank=True)
    """How the data travels outside the query's plan, if it does."""
    field_links = models.JSONField(null=True, blank=True)  # Null where the edge names no field.
    confidence = models.FloatField()
    reasons = models.JSONField(default=list)
    transformation = models.TextField(blank=True)
    evidence = models.JSONField(default=list)
    analysis = models.ForeignKey(Analysis, models.RESTRICT, null=True, related_name="+", db_index=False)
    """It has the cited files."""

    class Meta:
        abstract = True

    @property
    def links(self) -> tuple[FieldLink, ...]:
        return links_of(self.field_links, self.kind)


class Claim(EdgeDetails):
    """A statement that an edge exists, by one reporter: an argument set, a producer, the model or a person."""

    relationship = models.ForeignKey(Relationship, models.CASCADE, related_name="claims", db_index=False)
    key = models.CharField(max_length=255, blank=True)
    fingerprint = models.CharField(max_length=32)
    seen_at = models.DateTimeField()
    unseen = models.BooleanField(default=False)
    closes = models.ForeignKey("Gap", models.SET_NULL, null=True, blank=True, related_name="claims")
    automatic = models.BooleanField(default=False)  # A table edge that only came with a manual column edge.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["relationship", "origin", "key"], name="one_claim")]

    @property
    def confidence_gain(self) -> float:
        """A producer may also declare an edge that no run has shown, as our own export does. That adds nothing."""
        return 0.0 if self.key in DECLARERS else rules_of(self.origin).confidence_gain


class Revision(EdgeDetails):
    """One way of computing a relationship. Its evidence follows the code for as long as it is the current one."""

    relationship = models.ForeignKey(Relationship, models.CASCADE, related_name="revisions")
    fingerprints = models.JSONField()  # One for each way in which the job's argument sets compute it.
    verdict = models.CharField(max_length=16, choices=Verdict, default=Verdict.PENDING)
    created_at = models.DateTimeField()


class GapQuerySet(ScopedQuerySet["Gap"]):
    def open(self, at: datetime | None = None) -> Self:
        if at is None:
            return self.filter(ended_at=None, closed_at=None)
        return self.filter(opened_at__lte=at).exclude(ended_at__lte=at).exclude(closed_at__lte=at)

    def shown(self) -> Self:
        """Loads all that `to_json` needs in one query."""
        return self.select_related("job", "target__merged_into")


class Gap(models.Model):
    """What the analysis could not determine. Without a column it covers the dataset; without a target, the job."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="gaps")
    analysis = models.ForeignKey(Analysis, models.CASCADE, related_name="gaps")  # The last to report it.
    reporters = models.JSONField(default=list)  # Origin and key of each reporter that still reports it.
    target = models.ForeignKey(Dataset, models.PROTECT, null=True, blank=True, related_name="gaps")
    target_column = models.CharField(max_length=255, blank=True)
    cause = models.CharField(max_length=16, choices=[(cause.value, cause.value) for cause in Cause])
    code = models.CharField(max_length=32)
    subject = models.TextField(blank=True)  # The dataset, file, module or argument that causes it.
    reason = models.TextField()
    evidence = models.JSONField(default=list)
    sources = models.JSONField(default=list)  # What goes into it, as ends in the report's shape.
    opened_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True, blank=True)  # Since when a published edge answers it.
    ended_at = models.DateTimeField(null=True, blank=True)  # Since when no analysis reports it.
    answered_by = models.ForeignKey("Hint", models.SET_NULL, null=True, blank=True, related_name="answered_gaps")
    weight = models.IntegerField(null=True, blank=True)  # Its cost when the worker last looked, for ranking.

    ACCOUNT_FIELDS = ["job__account"]
    objects = GapQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["job"], condition=Q(ended_at=None, closed_at=None), name="open_gaps"),
            models.Index(fields=["code"], name="gap_by_code"),
        ]

    @property
    def root_cause(self) -> str:
        return root_cause(self.code, self.subject)

    def to_json(self) -> Json:
        return {
            "id": self.pk,
            "job": self.job.name,
            "job_id": self.job_id,
            "target": end_json(self.target.node, self.target_column, self.job) if self.target else None,
            "reason": self.reason,
            "cause": self.cause,
            "code": self.code,
            "root_cause": self.root_cause,
            "evidence": self.evidence,
            "sources": self.sources,
        }
