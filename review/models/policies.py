from django.db import models

from review.models.people import User
from review.roles import Permission


class Policy(models.Model):
    """A rule that confirms the edges that meet all of its conditions. An empty list sets no condition."""

    name = models.CharField(max_length=100)
    author = models.ForeignKey(User, models.PROTECT, related_name="policies", help_text="Who last changed the rule.")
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
