"""Lists stored runtime events with their outcomes, retries a failed one, and counts those that were refused."""

import django_filters
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.ingest.events import inbox
from lineage.models import Event, Refusal
from review.models import AuditEvent, User
from review.roles import Permission
from review.web.api import Api, ListApi, Serializer
from review.web.errors import Conflict
from review.web.filters import IdFilter, OneOf, Text
from review.web.name_filters import JobName


def events_for(user: User) -> QuerySet[Event]:
    return Event.objects.within(user.scope).select_related("job").defer("body", "job__definition")


def refusals_for(user: User) -> QuerySet[Refusal]:
    return Refusal.objects.within(user.scope)


class RuntimeEventFilter(django_filters.FilterSet):  # type: ignore[misc]
    state = OneOf(Event.State.values)
    job = JobName()
    job_id = IdFilter("job")
    sender = Text(lookup_expr="iexact")


class RuntimeEventSerializer(Serializer):
    id = serializers.IntegerField()
    kind = serializers.CharField()
    sender = serializers.CharField(allow_blank=True, help_text="Empty for a command.")
    received_at = serializers.DateTimeField()
    state = serializers.ChoiceField(Event.State.values)
    note = serializers.CharField(allow_blank=True, help_text="Why it failed or waits, or what became of it.")
    job = serializers.CharField(allow_null=True)
    job_id = serializers.IntegerField(allow_null=True)


class WholeRuntimeEventSerializer(RuntimeEventSerializer):
    body = serializers.CharField(help_text="Its JSON, without secrets.")


class Events(ListApi):
    """Lists the runtime events that were received, and what became of each."""

    newest_first = True
    serializer_class = RuntimeEventSerializer
    filterset_class = RuntimeEventFilter
    rows_for = staticmethod(events_for)


class StoredEvent(Api):
    to_read = Permission.READ_CODE  # it may hold SQL
    serializer_class = WholeRuntimeEventSerializer

    def get(self, request: Request, pk: int) -> Response:
        """Returns one event with its redacted body."""
        return self.show(get_object_or_404(events_for(self.user), pk=pk))


class Retry(Api):
    serializer_class = RuntimeEventSerializer

    @extend_schema(request=None)
    def post(self, request: Request, pk: int) -> Response:
        """Has the worker read a failed event again."""
        event = get_object_or_404(events_for(self.user), pk=pk)
        if event.state != Event.State.FAILED:
            raise Conflict("Only an event that failed is read again.")
        with transaction.atomic():
            inbox.retry(event)
            account = event.job.account if event.job else ""
            AuditEvent.record(self.user, "event.retried", f"event {pk}", account=account, job_id=event.job_id)
        return self.show(events_for(self.user).get(pk=pk))


class RefusalSerializer(Serializer):
    sender = serializers.CharField(allow_blank=True, help_text="Empty if the token was unknown or missing.")
    reason = serializers.CharField()
    count = serializers.IntegerField()
    first_at = serializers.DateTimeField()
    last_at = serializers.DateTimeField()


class Refusals(ListApi):
    """Counts the events that were refused on arrival, by sender and reason. Only users of all accounts see any."""

    newest_first = True
    serializer_class = RefusalSerializer
    rows_for = staticmethod(refusals_for)
