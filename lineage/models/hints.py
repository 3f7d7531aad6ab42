"""Stores hints: what stewards tell the analyser, and what runs and the model suggest that they tell it."""

from typing import Self

from django.db import models
from django.db.models import Exists, OuterRef, Q

from lineage.analysis import hints
from lineage.analysis.report import Json
from lineage.models.base import Accounts
from lineage.models.datasets import Dataset
from lineage.models.jobs import Analysis, Job


class HintQuerySet(models.QuerySet["Hint"]):
    def within(self, scope: Accounts) -> Self:
        """A hint is seen in its own account, and by whoever sees a job that rests on it."""
        if scope is None:
            return self
        uses = Hint.analyses.through.objects.filter(hint=OuterRef("pk"), analysis__job__account__in=scope)
        return self.filter(Q(account__in=scope) | Q(Exists(uses)))

    def active(self) -> Self:
        return self.filter(state=Hint.State.ACTIVE)


class Hint(models.Model):
    class State(models.TextChoices):
        SUGGESTED = "suggested"
        ACTIVE = "active"
        WITHDRAWN = "withdrawn"
        DISMISSED = "dismissed"  # a suggestion that was never accepted

    class Scope(models.TextChoices):
        JOBS = "jobs"
        ACCOUNT = "account"  # every job in its account and Region
        DATASET = "dataset"  # every job that uses its dataset

    class Suggester(models.TextChoices):
        RUN = "run"
        MODEL = "model"

    kind = models.CharField(max_length=16, choices=[(kind.value, kind.value) for kind in hints.HintKind])
    subject = models.TextField()
    cause = models.TextField(blank=True)  # The root cause of the gap that it was given for.
    content = models.JSONField()
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, blank=True, related_name="hints")

    scope = models.CharField(max_length=16, choices=Scope)
    account = models.CharField(max_length=64, blank=True)  # Empty for a path that several accounts use.
    region = models.CharField(max_length=64, blank=True)
    accounts = models.JSONField(null=True, blank=True)  # Limits a dataset's hint to its author's. Null is all.
    jobs = models.ManyToManyField(Job, related_name="hints")

    state = models.CharField(max_length=16, choices=State, db_index=True)
    suggested_by = models.CharField(max_length=8, choices=Suggester, blank=True)
    author = models.CharField(max_length=255, blank=True)
    reason = models.TextField()
    created_at = models.DateTimeField()
    ended_by = models.CharField(max_length=255, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    contradiction = models.TextField(blank=True)
    overruled_in = models.ManyToManyField(Job, related_name="+")  # A run has contradicted it for these.
    analyses = models.ManyToManyField(Analysis, related_name="hints")  # Those that rest on it, or did.

    objects = HintQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.kind} of {self.subject}" if self.kind in ("columns", "rows") else f"{self.kind} {self.subject}"

    def for_analyser(self, subject: str = "", account: str | None = None) -> hints.Hint:
        kind = hints.HintKind(self.kind)
        return hints.Hint(self.pk, kind, subject or self.subject, self.content, self.author, self.reason, account)

    def to_json(self) -> Json:
        return {
            "id": self.pk,
            "kind": self.kind,
            "subject": self.subject,
            "root_cause": self.cause,
            "dataset_id": self.dataset_id,
            **({"effect": self.content} if self.kind == hints.HintKind.FUNCTION else self.content),
            "summary": self.for_analyser().summary,
            "scope": self.scope,
            "account": self.account,
            "region": self.region,
            "state": self.state,
            "suggested_by": self.suggested_by or None,
            "author": self.author,
            "reason": self.reason,
            "created_at": self.created_at,
            "ended_by": self.ended_by,
            "ended_at": self.ended_at,
            "contradicted": bool(self.contradiction),
            "contradiction": self.contradiction,
        }
