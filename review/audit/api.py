"""The API that lists audit events, as JSON or CSV."""

import json
from datetime import UTC, date, datetime, time
from typing import Any

import django_filters
from django.db.models import Q, QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from lineage.models import Job
from review.audit.subjects import about_jobs, about_policy
from review.models import AuditEvent, User
from review.roles import Permission
from review.web.access import caller
from review.web.api import Api, ListApi, Serializer
from review.web.csv import csv_response
from review.web.filters import IdFilter, Text
from review.web.name_filters import JobSearch
from review.web.visibility import visible_to

Events = QuerySet[AuditEvent]

FOR_ADMINS = ("user.", "token.", "sign_in.", "account.")


def events_for(user: User) -> Events:
    events: Events = AuditEvent.objects.all()
    if not user.may(Permission.ADMINISTER):
        for prefix in FOR_ADMINS:
            events = events.exclude(action__startswith=prefix)
    return events if user.scope is None else events.filter(Q(account__in=user.scope) | Q(actor=user.username))


class AboutJob(JobSearch):
    def narrow(self, rows: Events, text: str, user: User) -> Events:
        return about_jobs(rows, self.jobs(text, user))


class EventFilter(django_filters.FilterSet):  # type: ignore[misc]
    q = Text(method="mentioning", help_text="Part of the subject or the comment.")
    job = AboutJob()
    job_id = IdFilter(method="of_job")
    policy = IdFilter(method="of_policy", help_text="A policy's id: what it decided, and the changes to it.")
    actor = Text(lookup_expr="iexact")
    action = Text(lookup_expr="startswith", help_text="As in `edges.confirmed`, or its start, as in `edges`.")
    account = Text()
    since = django_filters.DateFilter(method="from_day", help_text="The first day, in UTC.")
    until = django_filters.DateFilter(method="to_day", help_text="The last day, in UTC.")

    def of_job(self, events: Events, _: str, id: int) -> Events:
        return about_jobs(events, Job.objects.within(caller(self.request).scope).filter(pk=id))

    def of_policy(self, events: Events, _: str, id: int) -> Events:
        return about_policy(events, id)

    def from_day(self, events: Events, _: str, day: date) -> Events:
        return events.filter(at__gte=datetime.combine(day, time.min, UTC))

    def to_day(self, events: Events, _: str, day: date) -> Events:
        return events.filter(at__lte=datetime.combine(day, time.max, UTC))

    def mentioning(self, events: Events, _: str, text: str) -> Events:
        having = caller(self.request).visibility.having
        return events.filter(having("subject", text) | having("comment", text))


class EventSerializer(Serializer):
    id = serializers.IntegerField()
    at = serializers.DateTimeField()
    actor = serializers.CharField()
    action = serializers.CharField()
    subject = serializers.CharField()
    account = serializers.CharField(allow_blank=True)
    comment = serializers.CharField(allow_blank=True)
    detail = serializers.DictField()


class AuditApi(Api):
    filterset_class = EventFilter
    rows_for = staticmethod(events_for)


class Audit(AuditApi, ListApi):
    """Lists who did what, when and why, newest first."""

    newest_first = True
    serializer_class = EventSerializer


class AuditCsv(AuditApi):
    @extend_schema(responses={(200, "text/csv"): str}, filters=True)
    def get(self, request: Request) -> StreamingHttpResponse:
        """Exports the audit log, with the list's filters."""
        shape = EventSerializer()

        def row(event: AuditEvent) -> list[Any]:
            cells = visible_to(shape.to_representation(event), self.user)
            return [*(cells | {"detail": json.dumps(cells["detail"], ensure_ascii=False)}).values()]

        events = self.filter_queryset(self.get_queryset()).order_by("-pk")
        return csv_response("audit.csv", list(shape.fields), map(row, events.iterator()))
