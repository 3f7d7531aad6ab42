"""Serves the API that starts, lists and cancels scans, and chooses their jobs."""

from collections import defaultdict

import django_filters
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.ingest import scans
from lineage.models import Job, Scan, ScanLogLine, Source
from review.models import AuditEvent, User
from review.web.api import Api, DetailApi, Id, ListApi, Serializer
from review.web.filters import IdFilter, OneOf

MAX_JOBS = 20_000


def scans_for(user: User) -> QuerySet[Scan]:
    return Scan.objects.within(user.scope).select_related("source")


class ScanSerializer(Serializer):
    id = serializers.IntegerField()
    source_id = serializers.IntegerField()
    account = serializers.CharField(source="source.account")
    region = serializers.CharField(source="source.region")
    state = serializers.ChoiceField(Scan.State.values)
    error = serializers.CharField(allow_blank=True)
    found = serializers.IntegerField(help_text="Jobs and views in the account.")
    total = serializers.IntegerField(help_text="The jobs that were chosen for analysis.")
    analysed = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    failed = serializers.IntegerField()
    services = serializers.ListField(child=serializers.CharField(), allow_null=True, help_text="Null for the source's.")
    started_by = serializers.CharField()
    created_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)


class NewScanSerializer(Serializer):
    source_id = Id()
    jobs = serializers.ListField(
        child=Id(),
        max_length=MAX_JOBS,
        default=None,
        help_text="Job ids, in place of the chosen jobs. With an empty list, jobs are listed and not analysed.",
    )


class ScanFilter(django_filters.FilterSet):  # type: ignore[misc]
    source_id = IdFilter("source")
    state = OneOf(Scan.State.values)


class ScansApi(Api):
    serializer_class: type[Serializer] = ScanSerializer
    rows_for = staticmethod(scans_for)

    def start(self, source: Source, jobs: list[int] | None) -> Scan:
        scan = scans.start(source, self.user.username, jobs=jobs)
        AuditEvent.record(self.user, "scan.started", source, account=source.account, scan=scan.pk)
        return scan


class Scans(ScansApi, ListApi):
    """Lists scans with their progress."""

    newest_first = True
    filterset_class = ScanFilter

    @extend_schema(request=NewScanSerializer, responses={202: ScanSerializer})
    @transaction.atomic
    def post(self, request: Request) -> Response:
        """Lists the account's jobs and catalog, and analyses the chosen jobs, on the worker."""
        asked = self.body(NewScanSerializer)
        source = get_object_or_404(Source.objects.within(self.user.scope), pk=asked["source_id"])
        if asked["jobs"] and source.jobs.filter(pk__among=asked["jobs"]).count() < len(set(asked["jobs"])):
            raise ValidationError({"jobs": f"Not all of these are jobs of {source}."})
        return self.show(self.start(source, asked["jobs"]), 202)


class OneScan(ScansApi, DetailApi):
    """Returns one scan with its progress."""


class Cancel(ScansApi):
    @extend_schema(request=None)
    @transaction.atomic
    def post(self, request: Request, pk: int) -> Response:
        """Cancels the scan. The lineage that it has already stored is kept."""
        scan = self.get_object()
        scans.cancel(scan, self.user.username)
        AuditEvent.record(self.user, "scan.cancelled", scan.source, account=scan.source.account, scan=pk)
        return self.show(scan)


class LineSerializer(Serializer):
    at = serializers.DateTimeField()
    level = serializers.ChoiceField(ScanLogLine.Level.values)
    job = serializers.CharField(allow_null=True)
    job_id = serializers.IntegerField(allow_null=True)
    text = serializers.CharField()


class LineFilter(django_filters.FilterSet):  # type: ignore[misc]
    level = OneOf(ScanLogLine.Level.values)


class Log(ListApi):
    """Lists the lines of a scan's log."""

    serializer_class = LineSerializer
    filterset_class = LineFilter
    queryset = ScanLogLine.objects.none()

    def get_queryset(self) -> QuerySet[ScanLogLine]:
        return get_object_or_404(scans_for(self.user), pk=self.kwargs["pk"]).lines.select_related("job")


class SelectionSerializer(Serializer):
    jobs = serializers.ListField(child=Id(), allow_empty=False, max_length=MAX_JOBS)
    selected = serializers.BooleanField(allow_null=True, help_text="Null leaves it to the account's rules.")
    analyse = serializers.BooleanField(default=False, help_text="Also starts a scan of these jobs.")


class SelectedSerializer(Serializer):
    jobs = serializers.IntegerField()
    scans = ScanSerializer(many=True)


class Selection(ScansApi):
    serializer_class = SelectedSerializer

    @extend_schema(request=SelectionSerializer)
    @transaction.atomic
    def post(self, request: Request) -> Response:
        """Chooses jobs for analysis, or leaves them out. A job that is left out keeps the lineage that it has."""
        asked = self.body(SelectionSerializer)
        jobs = Job.objects.within(self.user.scope).filter(pk__among=asked["jobs"])
        found = list(jobs.select_related("source").defer("definition"))
        if absent := set(asked["jobs"]) - {job.pk for job in found}:
            raise ValidationError({"jobs": f"There is no job {min(absent)} in your accounts."})
        by_source: dict[Source, list[Job]] = defaultdict(list)
        for job in found:
            if job.source is None:
                raise ValidationError({"jobs": f"{job} did not come from a scan, so no scan can analyse it."})
            by_source[job.source].append(job)
        jobs.update(selected=asked["selected"])
        for source, own in by_source.items():
            subject = own[0] if len(own) == 1 else f"{len(own)} jobs of {source}"
            AuditEvent.record(self.user, "jobs.selected", subject, account=source.account, selected=asked["selected"])
        started = [self.start(source, [job.pk for job in own]) for source, own in by_source.items() if asked["analyse"]]
        return self.show({"jobs": len(found), "scans": started})
