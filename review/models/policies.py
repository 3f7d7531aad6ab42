"""Stores auto-confirmation policies, their earlier versions, and the work that is waiting for them."""

from __future__ import annotations

from django.db import models
from django.utils import timezone

from lineage.models import Relationship
from review.models.decisions import Decision
from review.models.people import User
from review.roles import Permission


class Policy(models.Model):
    """A rule that confirms the edges that meet all of its conditions. An empty list sets no condition."""

    name = models.CharField(max_length=100)
    author = models.ForeignKey(User, models.PROTECT, related_name="policies")  # Who last changed the rule.
    enabled = models.BooleanField(default=False)
    origins = models.JSONField(default=list)
    kinds = models.JSONField(default=list)
    min_confidence = models.FloatField()
    untagged = models.BooleanField(default=True, help_text="Leaves edges that touch tagged data to a person.")
    accounts = models.JSONField(null=True, blank=True, help_text="Null is every account.")
    job_prefix = models.CharField(max_length=255, blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> str:
        """A policy can do no more than its author still may."""
        author = self.author
        entitled = author.is_active and author.may(Permission.DECIDE) and author.covers(self.accounts)
        return "off" if not self.enabled else "on" if entitled else "suspended"

    @property
    def rule(self) -> str:
        conditions = [
            " or ".join(self.origins),
            self.kinds and f"kind {' or '.join(self.kinds)}",
            f"confidence at least {self.min_confidence:g}",
            self.untagged and "no tagged data",
            self.job_prefix and f"jobs starting with {self.job_prefix}",
            self.accounts and f"in {' or '.join(self.accounts)}",
        ]
        return ", ".join(str(condition) for condition in conditions if condition)

    @property
    def signed_rule(self) -> str:
        return f"Rule: {self.rule}. Written by {self.author}."


class PolicyPreview(models.Model):
    """The preview of a policy that a user last saw. Turning it on confirms exactly those edges, or none."""

    policy = models.ForeignKey(Policy, models.CASCADE, related_name="previews", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=32)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["policy", "user"], name="one_preview")]


class DeferredEdge(models.Model):
    """An edge that waits for the policies until its batch or scan is stored, since that may still add a tag."""

    # There is no constraint, so that the edge can be deleted in the meantime.
    relationship = models.ForeignKey(Relationship, models.DO_NOTHING, related_name="+", db_constraint=False)
    batch = models.UUIDField(null=True)  # The batch that proposed it, or null once that has ended.
    at = models.DateTimeField(default=timezone.now)


class PolicyVersion(models.Model):
    """A policy's conditions when it decided. Its verdicts are checked against them, even after an edit or deletion."""

    policy = models.ForeignKey(Policy, models.SET_NULL, null=True, related_name="versions")
    actor = models.CharField(max_length=300)
    author = models.CharField(max_length=150)
    rule = models.TextField()
    origins = models.JSONField()
    kinds = models.JSONField()
    min_confidence = models.FloatField()
    untagged = models.BooleanField()
    decisions = models.ManyToManyField(Decision, related_name="policy_versions")

    @classmethod
    def of(cls, policy: Policy) -> PolicyVersion:
        fields = {name: getattr(policy, name) for name in ("origins", "kinds", "min_confidence", "untagged")}
        fields |= {"actor": f"policy:{policy}", "author": policy.author.username, "rule": policy.signed_rule}
        return policy.versions.filter(**fields).first() or policy.versions.create(**fields)

    def decision(self, verdict: str, comment: str) -> Decision:
        return Decision(actor=self.actor, policy_author=self.author, verdict=verdict, comment=comment)


class Recheck(models.Model):
    """A request to check the policies' verdicts again after a change. Writers only add rows, so they never wait."""

    @classmethod
    def ask(cls) -> None:
        if PolicyVersion.objects.exists():
            cls.objects.create()
