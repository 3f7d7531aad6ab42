"""The API that sets up notification channels, and tests them."""

from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from review.models import AuditEvent, Channel, User
from review.notifications import delivery, detection, health
from review.notifications.channels.mail import ADDRESS
from review.notifications.messages_api import MessageSerializer
from review.roles import Permission
from review.web.api import AccountId, Api, DetailApi, ListApi, Serializer
from review.web.errors import Conflict

REQUIRED: dict[str, tuple[str, ...]] = {
    Channel.Kind.EMAIL: ("host", "sender"),
    Channel.Kind.SLACK: ("url_variable",),
    Channel.Kind.TEAMS: ("url_variable",),
    Channel.Kind.WEBHOOK: ("url_variable", "key_variable"),
    Channel.Kind.SNS: ("topic_arn",),
}


def channels_for(user: User) -> QuerySet[Channel]:
    return health.channels_within(user.scope)


class Setting(serializers.RegexField):
    def __init__(self, pattern: str, advice: str, help_text: str, max_length: int = 254) -> None:
        options: dict[str, Any] = {"allow_blank": True, "required": False, "error_messages": {"invalid": advice}}
        super().__init__(rf"\A(?:{pattern})\Z", max_length=max_length, help_text=help_text, **options)


def _variable(ending: str, secret: str) -> Setting:
    """The name's form keeps an admin from sending out the worker's other secrets, or one of these as another."""
    advice = f"Give a variable's name, such as HEADWATER_NOTIFY_FINANCE_{ending}, and not {secret} itself."
    return Setting(rf"HEADWATER_NOTIFY_(?:[A-Z0-9_]{{1,60}}_)?{ending}", advice, f"The variable that holds {secret}.")


def _address(help_text: str) -> Setting:
    return Setting(ADDRESS, "Give one address, such as lineage@example.com.", help_text)


class ChannelSerializer(Serializer):
    """A way to send notifications. Its secrets are in variables of the worker's environment."""

    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=100)
    kind = serializers.ChoiceField(Channel.Kind.values, help_text="It cannot be changed.")
    accounts = serializers.ListField(
        child=AccountId(),
        max_length=1000,
        allow_empty=False,
        allow_null=True,
        required=False,
        help_text="The most that it may be told of. Null is all.",
    )
    paused = serializers.BooleanField(required=False)
    url_variable = _variable("URL", "the webhook's address")
    key_variable = _variable("KEY", "the signing key")
    topic_arn = Setting(
        r"arn:aws[a-z-]*:sns:[a-z]{2,4}(?:-[a-z]+)+-[0-9]+:[0-9]{12}:[A-Za-z0-9_-]{1,256}",
        "Give the ARN of a standard topic, as in arn:aws:sns:eu-west-1:123456789012:lineage.",
        "Of an SNS topic.",
        max_length=400,
    )
    host = Setting(
        r"[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63})*",
        "Give a host's name, such as smtp.example.com, without a port.",
        "The mail server.",
        max_length=253,
    )
    port = serializers.IntegerField(min_value=1, max_value=65535, required=False)
    tls = serializers.ChoiceField(Channel.Tls.values, required=False)
    username = Setting(r"[ -~]+", "A user name has only ASCII characters.", "Empty if the mail server needs no login.")
    password_variable = _variable("PASSWORD", "the password")
    sender = _address("The address that emails come from.")
    every_owner = serializers.BooleanField(required=False, help_text="Subscribes each owner who has an email address.")
    state = serializers.SerializerMethodField(help_text=f"One of {', '.join(health.STATES)}.")
    subscribers = serializers.IntegerField(read_only=True)
    waiting = serializers.IntegerField(read_only=True, help_text="Messages that are yet to be sent.")
    sent_at = serializers.DateTimeField(read_only=True, allow_null=True)
    error = serializers.CharField(source="problem", read_only=True, allow_blank=True)

    def get_state(self, channel: Channel) -> str:
        return health.state_of(channel)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if {"url", "key", "password"} & self.initial_data.keys():
            raise ValidationError("Headwater stores no secret. Give the name of a variable, such as url_variable.")
        return attrs


def _check(channel: Channel) -> None:
    errors = {name: "This is required." for name in REQUIRED[channel.kind] if not getattr(channel, name)}
    if bool(channel.username) != bool(channel.password_variable):
        errors["password_variable" if channel.username else "username"] = "A login needs a user name and a password."
    if channel.every_owner and channel.kind != Channel.Kind.EMAIL:
        errors["every_owner"] = "Only email reaches each owner apart."
    if errors:
        raise ValidationError({name: [text] for name, text in errors.items()})


class ChannelsApi(Api):
    to_read = to_write = Permission.ADMINISTER
    serializer_class: type[Serializer] = ChannelSerializer
    rows_for = staticmethod(channels_for)

    def save(self, channel: Channel, fields: dict[str, Any]) -> Response:
        new = channel.pk is None
        vars(channel).update(fields)
        _check(channel)
        with transaction.atomic():
            try:
                channel.save(update_fields=None if new else fields)
            except IntegrityError:
                raise ValidationError({"name": ["Another channel has this name."]}) from None
            AuditEvent.record(self.user, "channel.added" if new else "channel.changed", channel, **fields)
            detection.start()
            delivery.subscribe_every_owner()
            delivery.retry_now(channel)
        return self.show(self.get_queryset().get(pk=channel.pk), 201 if new else 200)


class Channels(ChannelsApi, ListApi):
    """Lists the ways in which notifications are sent."""

    def post(self, request: Request) -> Response:
        """Adds a channel. The first one turns notifications on, for changes from now on."""
        if self.user.scope is not None:
            raise PermissionDenied("Only an admin of all accounts may add a channel.")
        return self.save(Channel(), self.body(ChannelSerializer))


class OneChannel(ChannelsApi, DetailApi):
    """Returns one channel with its state."""

    def patch(self, request: Request, pk: int) -> Response:
        """Changes or pauses the channel."""
        channel, fields = self.get_object(), self.body(ChannelSerializer, partial=True)
        if fields.get("kind", channel.kind) != channel.kind:
            raise ValidationError({"kind": ["A channel's kind cannot be changed. Add another channel."]})
        return self.save(channel, fields)

    @transaction.atomic
    def delete(self, request: Request, pk: int) -> Response:
        """Removes it with its subscriptions and messages. Without a channel, notifications are off."""
        channel = self.get_object()
        AuditEvent.record(self.user, "channel.removed", channel)
        channel.delete()
        if not Channel.objects.exists():
            detection.stop()
        return Response(status=204)


class TestMessageSerializer(Serializer):
    address = _address("Where an email goes.")


class Test(ChannelsApi):
    @extend_schema(request=TestMessageSerializer, responses={202: MessageSerializer})
    @transaction.atomic
    def post(self, request: Request, pk: int) -> Response:
        """Has a worker send a test message, once. The message's state then says how that went."""
        channel, address = self.get_object(), self.body(TestMessageSerializer).get("address", "")
        if (channel.kind == Channel.Kind.EMAIL) != bool(address):
            raise ValidationError({"address": ["Only an email has an address." if address else "This is required."]})
        if channel.paused:
            raise Conflict("The channel is paused. Resume it first.")
        message = delivery.send_test(channel, self.user, address)
        AuditEvent.record(self.user, "channel.tested", channel, address=address)
        return Response(MessageSerializer(message).data, 202)


class Retry(ChannelsApi):
    @extend_schema(request=None, responses={202: ChannelSerializer})
    @transaction.atomic
    def post(self, request: Request, pk: int) -> Response:
        """Has a worker send the waiting messages, without waiting for their next attempt."""
        delivery.retry_now(channel := self.get_object())
        AuditEvent.record(self.user, "channel.retried", channel)
        return self.show(channel, 202)
