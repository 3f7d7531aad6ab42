"""Stores notification channels, who is subscribed to them, the changes that were noticed, and the messages."""

from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.utils import timezone

from lineage.models import Dataset, Drift, Owner, Scan, TagStop
from review.models.people import User


class Topic(models.TextChoices):
    DRIFT = "drift", "Something upstream is removed or drifts"
    TAGS = "tags", "Tagged data reaches a new place"
    STOPS = "stops", "A tag stop lapses"
    SCANS = "scans", "A scan fails"


def all_topics() -> list[str]:
    return list(Topic.values)


class Channel(models.Model):
    """A way to send messages. A field that ends in `_variable` names a secret in the worker's environment."""

    class Kind(models.TextChoices):
        EMAIL = "email"
        SLACK = "slack"
        TEAMS = "teams"
        WEBHOOK = "webhook"
        SNS = "sns", "SNS"

    class Tls(models.TextChoices):
        STARTTLS = "starttls", "STARTTLS"
        IMPLICIT = "implicit", "TLS from the start"

    name = models.CharField(max_length=100, unique=True)
    kind = models.CharField(max_length=8, choices=Kind)
    accounts = models.JSONField(null=True, blank=True)  # The most that it may be told of. Null is all.
    paused = models.BooleanField(default=False)

    url_variable = models.CharField(max_length=100, blank=True)
    key_variable = models.CharField(max_length=100, blank=True)
    topic_arn = models.CharField(max_length=400, blank=True)
    host = models.CharField(max_length=253, blank=True)
    port = models.PositiveIntegerField(default=587)
    tls = models.CharField(max_length=8, choices=Tls, default=Tls.STARTTLS)
    username = models.CharField(max_length=254, blank=True)
    password_variable = models.CharField(max_length=100, blank=True)
    sender = models.CharField(max_length=254, blank=True)
    every_owner = models.BooleanField(default=False)  # Whether each owner with an address is subscribed.

    sent_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)  # Why its last attempt failed.

    def __str__(self) -> str:
        return self.name


class Subscription(models.Model):
    """What one owner is told by one channel. Without an owner, it covers everything in the channel's accounts."""

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="subscriptions", db_index=False)
    owner = models.ForeignKey(Owner, models.CASCADE, null=True, related_name="subscriptions")
    topics = models.JSONField(default=all_topics)
    with_teams = models.BooleanField(default=True)  # Whether a person is also told of what their teams own.
    every_minutes = models.PositiveIntegerField(default=60)
    created_at = models.DateTimeField(default=timezone.now)  # Nothing older is told.
    digest_at = models.DateTimeField(null=True)  # When its last digest was made.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["channel", "owner"], name="one_subscription"),
            models.UniqueConstraint(fields=["channel"], condition=Q(owner=None), name="one_subscription_to_all"),
        ]

    def __str__(self) -> str:
        return f"{self.recipient} by {self.channel}"

    @property
    def recipient(self) -> str:
        return self.owner.name if self.owner else "everyone"


class Watch(models.Model):
    """The one row that exists while there is a channel. It holds what is known already, and so is no news."""

    since = models.DateTimeField(default=timezone.now)
    lapsed_stops = models.JSONField(default=list)


class WatchedTag(models.Model):
    watch = models.ForeignKey(Watch, models.CASCADE, related_name="tags")
    name = models.CharField(max_length=64, unique=True)
    propagation = models.BigIntegerField(null=True, default=0)
    """The id of the last one that was compared. Null until the places that the tag had at the start are known."""


class TaggedPlace(models.Model):
    """A column that the tag is known to reach."""

    # No constraints, as in `PropagatedTag`, from which these rows are copied.
    tag = models.ForeignKey(WatchedTag, models.CASCADE, related_name="places", db_index=False, db_constraint=False)
    dataset = models.ForeignKey(Dataset, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    column = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tag", "dataset", "column"], name="one_tagged_place")]


class Notice(models.Model):
    """A change that has been noticed. It has the fields of its topic, and no sentence, which depends on the reader."""

    topic = models.CharField(max_length=8, choices=Topic)
    at = models.DateTimeField(default=timezone.now, db_index=True)
    drift = models.OneToOneField(Drift, models.CASCADE, null=True, related_name="notice")
    scan = models.OneToOneField(Scan, models.CASCADE, null=True, related_name="notice")
    stop = models.ForeignKey(TagStop, models.CASCADE, null=True, related_name="+")
    tag = models.CharField(max_length=64, blank=True)
    dataset = models.ForeignKey(Dataset, models.CASCADE, null=True, related_name="+")
    columns = models.JSONField(default=list)


class Message(models.Model):
    """A digest or a test. Its text is written again at each attempt, and the last is kept."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        WITHHELD = "withheld"  # when its turn came, it held nothing that the recipient may see
        FAILED = "failed"  # only a test is given up

    key = models.UUIDField(default=uuid4)
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="messages")
    subscription = models.ForeignKey(Subscription, models.SET_NULL, null=True, related_name="messages")
    is_test = models.BooleanField(default=False)
    recipient = models.CharField(max_length=255)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")  # Set if it is for one person.
    address = models.CharField(max_length=254, blank=True)
    accounts = models.JSONField(null=True)  # Those that it was written for. Null is all.
    subject = models.TextField(blank=True)
    text = models.TextField(blank=True)

    state = models.CharField(max_length=8, choices=State, default=State.WAITING)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    due_at = models.DateTimeField()
    sent_at = models.DateTimeField(null=True)
    failures = models.IntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["channel", "due_at"], condition=Q(state="waiting"), name="waiting_messages")]

    def __str__(self) -> str:
        return "Test" if self.is_test else self.subject.removeprefix("Headwater: ") or "Digest"


class Entry(models.Model):
    """A notice for one recipient. It belongs to their subscription until it is put in a message."""

    notice = models.ForeignKey(Notice, models.CASCADE, related_name="entries")
    subscription = models.ForeignKey(Subscription, models.CASCADE, null=True, related_name="entries")
    message = models.ForeignKey(Message, models.CASCADE, null=True, related_name="entries")
    datasets = models.JSONField(default=list)
    jobs = models.JSONField(default=list)
    """These two hold ids of some of the recipient's things that it concerns. Both are empty if it is theirs anyway."""
