"""Defines the people and teams that own things, their other names, and the rules and settings that assign them."""

from django.db import models
from django.db.models.functions import Lower


class Owner(models.Model):
    """A team, or a person. Every user is a person, under their user name."""

    class Kind(models.TextChoices):
        PERSON = "person"
        TEAM = "team"

    kind = models.CharField(max_length=8, choices=Kind)
    name = models.CharField(max_length=255)
    address = models.CharField(max_length=254, blank=True)  # An email address.
    accounts = models.JSONField(null=True, blank=True)
    """Of a team: the AWS accounts whose people see it, and of which its address may be told. Null is all."""
    members = models.ManyToManyField("self", symmetrical=False, related_name="teams")

    class Meta:
        constraints = [models.UniqueConstraint(Lower("name"), "kind", name="one_owner")]

    def __str__(self) -> str:
        return self.name


class OwnerAlias(models.Model):
    """Another name for an owner, such as the value of an AWS tag."""

    owner = models.ForeignKey(Owner, models.CASCADE, related_name="aliases")
    name = models.CharField(max_length=256)

    class Meta:
        constraints = [models.UniqueConstraint(Lower("name"), name="one_owner_alias")]

    def __str__(self) -> str:
        return self.name


class OwnerRule(models.Model):
    """Gives an owner to whatever meets all its conditions. An empty condition always holds."""

    class Type(models.TextChoices):
        DATASET = "dataset"
        JOB = "job"
        ASSET = "asset"

    owner = models.ForeignKey(Owner, models.CASCADE, related_name="rules")
    priority = models.IntegerField(default=100)  # The lowest that matches wins, and then the oldest.
    type = models.CharField(max_length=8, choices=Type, blank=True)
    kind = models.CharField(max_length=16, blank=True)
    patterns = models.JSONField(default=list, blank=True)
    accounts = models.JSONField(null=True, blank=True)  # Null is all.

    def __str__(self) -> str:
        return self.describe(self.patterns) + (f" in {', '.join(self.accounts)}" if self.accounts else "")

    def describe(self, patterns: list[str]) -> str:
        kind = f" of the kind {self.kind}" if self.kind else ""
        named = f" named {' or '.join(patterns)}" if patterns else ""
        return f"{f'{self.type}s' if self.type else 'everything'}{kind}{named}"


class OwnerSettings(models.Model):
    """At most one row. Without it the defaults hold."""

    DEFAULT_TAG_KEYS = ("owner", "team")

    tag_keys = models.JSONField()  # The keys of the AWS tags that name an owner, in order of precedence.

    @classmethod
    def current_tag_keys(cls) -> list[str]:
        stored = cls.objects.first()
        return list(stored.tag_keys if stored else cls.DEFAULT_TAG_KEYS)
