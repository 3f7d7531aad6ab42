"""The API that lists the messages which were sent or are waiting, and all the changes in one."""

import django_filters
from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from review.models import Message, User
from review.notifications.recipients import common_accounts, manages_channels
from review.notifications.wording import Line, lines_of
from review.web.api import Api, DetailApi, ListApi, Serializer, validated
from review.web.filters import IdFilter, OneOf
from review.web.paging import Position


def messages_for(user: User) -> QuerySet[Message]:
    """Others than an admin see the digests that were sent to them or to a shared channel, within their accounts."""
    messages = Message.objects.select_related("channel")
    if manages_channels(user):
        return messages
    messages = messages.filter(Q(user=user.pk) | Q(user=None), is_test=False, state=Message.State.SENT)
    if user.scope is None:
        return messages
    written_for = messages.order_by().values_list("accounts", flat=True).distinct()
    covered = Q(pk=None)
    for accounts in filter(user.covers, written_for):
        covered |= Q(accounts=accounts)
    return messages.filter(covered)


def changes_in(message: Message, user: User) -> list[Line]:
    return lines_of(message.entries.all(), common_accounts([message.accounts, user.scope]))


class MessageSerializer(Serializer):
    id = serializers.IntegerField()
    key = serializers.UUIDField(help_text="The id that its receiver is given.")
    channel = serializers.CharField()
    channel_id = serializers.IntegerField()
    recipient = serializers.CharField()
    address = serializers.CharField(allow_blank=True)
    accounts = serializers.ListField(child=serializers.CharField(), allow_null=True, help_text="Null is all.")
    is_test = serializers.BooleanField()
    state = serializers.ChoiceField(Message.State.values)
    subject = serializers.CharField(allow_blank=True)
    text = serializers.CharField(allow_blank=True, help_text="As it was last sent or tried.")
    created_at = serializers.DateTimeField()
    due_at = serializers.DateTimeField(help_text="When it is tried next, if it is waiting.")
    sent_at = serializers.DateTimeField(allow_null=True)
    failures = serializers.IntegerField()
    error = serializers.CharField(allow_blank=True)


class MessageFilter(django_filters.FilterSet):  # type: ignore[misc]
    channel_id = IdFilter("channel")
    state = OneOf(Message.State.values)


class MessagesApi(Api):
    serializer_class = MessageSerializer
    rows_for = staticmethod(messages_for)


class Messages(MessagesApi, ListApi):
    """Lists the notifications that were sent, or are waiting."""

    newest_first = True
    filterset_class = MessageFilter


class OneMessage(MessagesApi, DetailApi):
    """Returns one notification."""

    pass


class MessageChangeSerializer(Serializer):
    topic = serializers.CharField()
    text = serializers.CharField()
    path = serializers.CharField(allow_blank=True, help_text="The page that shows more.")


class MessageChangesSerializer(Serializer):
    results = MessageChangeSerializer(many=True)
    next = serializers.URLField(allow_null=True)


class Changes(MessagesApi):
    @extend_schema(parameters=[Position], responses=MessageChangesSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Every change in the message, with those that it had no room for."""
        lines, position = changes_in(self.get_object(), self.user), validated(Position, request.query_params)
        end = (start := position.get("after", 0)) + position["limit"]
        more = replace_query_param(request.build_absolute_uri(), "after", end) if end < len(lines) else None
        return Response(MessageChangesSerializer({"results": lines[start:end], "next": more}).data)
