"""Says how each channel is doing, for its screen, `doctor` and the metrics."""

from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Coalesce, NullIf

from lineage.models import Accounts
from review.models import Channel, Message, Subscription
from review.web.filters import count_of

STATES = ["working", "untried", "failing", "paused"]


def channels_within(scope: Accounts) -> QuerySet[Any]:
    """Adds each one's `subscribers`, its `waiting` messages, and any `problem`.

    A channel's secrets are the appliance's, so someone who sees only some accounts has no channels.
    """
    waiting = Message.objects.filter(channel=OuterRef("pk"), state=Message.State.WAITING)
    of_message = Subquery(waiting.exclude(error="").order_by("-due_at").values("error")[:1])
    channels = Channel.objects.annotate(
        subscribers=count_of(Subscription.objects.filter(channel=OuterRef("pk"))),
        waiting=count_of(waiting),
        problem=Coalesce(NullIf("error", Value("")), of_message, Value(""), output_field=TextField()),
    )
    return channels if scope is None else channels.none()


def state_of(channel: Any) -> str:
    """The channel comes from `channels_within`."""
    if channel.paused:
        return "paused"
    return "failing" if channel.problem else "working" if channel.sent_at else "untried"
