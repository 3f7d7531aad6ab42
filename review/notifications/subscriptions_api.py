"""The API by which an admin subscribes owners to channels, and a person chooses what they are told."""

from typing import Any

import django_filters
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.models import Owner
from review.models import AuditEvent, Channel, Subscription, Topic, User
from review.notifications.recipients import manages_channels, person_of, recipients_of
from review.roles import Permission
from review.web.api import Api, DetailApi, Id, ListApi, Serializer
from review.web.errors import Conflict
from review.web.filters import IdFilter

WEEK = 7 * 24 * 60


def own_subscriptions(user: User) -> QuerySet[Subscription]:
    return Subscription.objects.filter(owner__kind=Owner.Kind.PERSON, owner__name__iexact=user.username)


def subscriptions_for(user: User) -> QuerySet[Subscription]:
    return Subscription.objects.all() if manages_channels(user) else own_subscriptions(user)


class ChoicesSerializer(Serializer):
    topics = serializers.ListField(
        child=serializers.ChoiceField(Topic.values), max_length=20, required=False, help_text="Without any, it is off."
    )
    every_minutes = serializers.IntegerField(
        min_value=1, max_value=WEEK, required=False, help_text="The least time between two digests."
    )
    with_teams = serializers.BooleanField(required=False, help_text="For a person: also what their teams own.")

    def validate_topics(self, topics: list[str]) -> list[str]:
        return [topic for topic in Topic.values if topic in topics]


class NewSubscriptionSerializer(ChoicesSerializer):
    channel_id = Id()
    owner_id = Id(allow_null=True, help_text="Null is for everything in the channel's accounts, whoever owns it.")


class SubscriptionSerializer(Serializer):
    """It shows a `Recipient`."""

    id = serializers.IntegerField(source="subscription.pk")
    channel = serializers.CharField(source="subscription.channel")
    channel_id = serializers.IntegerField(source="subscription.channel_id")
    owner = serializers.CharField(source="subscription.owner", allow_null=True)
    owner_id = serializers.IntegerField(source="subscription.owner_id", allow_null=True)
    topics = serializers.ListField(source="subscription.topics", child=serializers.ChoiceField(Topic.values))
    every_minutes = serializers.IntegerField(source="subscription.every_minutes")
    with_teams = serializers.BooleanField(source="subscription.with_teams")
    address = serializers.CharField(allow_blank=True)
    accounts = serializers.ListField(
        child=serializers.CharField(), allow_null=True, help_text="Those that it would be told of now. Null is all."
    )
    obstacle = serializers.CharField(allow_blank=True, help_text="Why nothing is sent.")


class SubscriptionFilter(django_filters.FilterSet):  # type: ignore[misc]
    channel_id = IdFilter("channel")
    owner_id = IdFilter("owner")


class SubscriptionsApi(Api):
    to_write = Permission.VIEW
    serializer_class = SubscriptionSerializer
    rows_for = staticmethod(subscriptions_for)

    def show(self, instance: Any, status: int = 200) -> Response:
        return super().show(recipients_of(Subscription.objects.filter(pk=instance.pk))[0], status)


class Subscriptions(SubscriptionsApi, ListApi):
    """Your own subscriptions, or all of them for an admin of all accounts."""

    filterset_class = SubscriptionFilter

    def paginate_queryset(self, queryset: Any) -> Any:
        page = [subscription.pk for subscription in super().paginate_queryset(queryset) or ()]
        return recipients_of(Subscription.objects.filter(pk__among=page).order_by("pk"))

    @extend_schema(request=NewSubscriptionSerializer, responses={201: SubscriptionSerializer})
    @transaction.atomic
    def post(self, request: Request) -> Response:
        """Anyone may subscribe themselves to email. All else is for an admin of all accounts."""
        fields = self.body(NewSubscriptionSerializer)
        channel, owner = Channel.objects.filter(pk=fields["channel_id"]).first(), fields["owner_id"]
        by_email = channel is not None and channel.kind == Channel.Kind.EMAIL
        if not manages_channels(self.user) and not (by_email and (me := person_of(self.user)) and me.pk == owner):
            raise PermissionDenied("You may subscribe only yourself, and only to email.")
        if channel is None:
            raise ValidationError({"channel_id": ["There is no such channel."]})
        if owner is None and by_email:
            raise ValidationError({"owner_id": ["Email goes to an owner's address, so choose an owner."]})
        if owner is not None and not Owner.objects.filter(pk=owner).exists():
            raise ValidationError({"owner_id": ["There is no such owner."]})
        try:
            subscription = Subscription.objects.create(**fields)
        except IntegrityError:
            raise ValidationError({"owner_id": ["They are subscribed to this channel already."]}) from None
        AuditEvent.record(self.user, "subscription.added", subscription, **fields)
        return self.show(subscription, 201)


class OneSubscription(SubscriptionsApi, DetailApi):
    """Returns one subscription."""

    @extend_schema(request=ChoicesSerializer)
    @transaction.atomic
    def patch(self, request: Request, pk: int) -> Response:
        """Changes what is sent, or how often."""
        subscription, fields = self.get_object(), self.body(ChoicesSerializer)
        vars(subscription).update(fields)
        subscription.save(update_fields=fields)
        AuditEvent.record(self.user, "subscription.changed", subscription, **fields)
        return self.show(subscription)

    @transaction.atomic
    def delete(self, request: Request, pk: int) -> Response:
        """Ends the subscription."""
        subscription = self.get_object()
        if subscription.channel.every_owner and subscription.owner.address:
            raise Conflict("This channel subscribes every owner. To be told nothing, choose no topic.")
        AuditEvent.record(self.user, "subscription.removed", subscription)
        subscription.delete()
        return Response(status=204)
