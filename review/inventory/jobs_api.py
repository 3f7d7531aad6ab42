"""The API that lists jobs with their coverage, datasets and analyses."""

from typing import Any

import django_filters
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import store
from lineage.connectors.glue.workflows import order_around
from lineage.ingest import scans
from lineage.models import EdgeSummary, Gap, Job, Origin, Status
from review.accounts.sources_api import StartSerializer
from review.models import AuditEvent, User
from review.roles import Permission
from review.web.api import DetailApi, ListApi, Serializer
from review.web.errors import Conflict
from review.web.filters import Flag, OneOf, Text, count_of
from review.web.lookups import datasets_of
from review.web.name_filters import JobName, PartOfJobName
from review.web.ownership import OwnedSerializer, OwnerFilter, WithOwners
from review.web.report_serializers import RunSerializer


def jobs_for(user: User) -> QuerySet[Job]:
    """Returns the user's jobs, annotated with the counts that a list shows."""
    summaries, gaps = EdgeSummary.objects.filter(job=OuterRef("pk")), Gap.objects.open().filter(job=OuterRef("pk"))
    counts = {
        status: Coalesce(Subquery(summaries.filter(status=status).values("edges")), 0) for status in Status.values
    }
    reason = Subquery(gaps.order_by("-analysis__failed", "pk").values("reason")[:1])
    jobs = Job.objects.within(user.scope).listed().select_related("source").defer("definition")
    return jobs.annotate(**counts, open_gaps=count_of(gaps), reason=reason)


class JobFilter(django_filters.FilterSet):  # type: ignore[misc]
    name = JobName("pk")
    q = PartOfJobName("pk")
    account = Text()
    region = Text()
    kind = OneOf(Job.Kind.values)
    owner = OwnerFilter()
    coverage = OneOf(Job.Coverage.values)
    deleted = Flag("deleted_at", "isnull", exclude=True)


class DatasetNameSerializer(Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()


class JobSerializer(OwnedSerializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    account = serializers.CharField()
    region = serializers.CharField()
    kind = serializers.ChoiceField(Job.Kind.values)
    tags = serializers.DictField(child=serializers.CharField(allow_blank=True), help_text="Its AWS tags.")
    selected = serializers.BooleanField(allow_null=True, help_text="A person's choice. Null leaves it to the rules.")
    chosen = serializers.SerializerMethodField(help_text="Whether scans analyse it.")
    source_id = serializers.IntegerField(allow_null=True, help_text="Null unless a scan found it.")
    coverage = serializers.ChoiceField(Job.Coverage.values)
    reason = serializers.CharField(allow_null=True, help_text="Why it is partial or failed, from its first gap.")
    pending = serializers.IntegerField()
    confirmed = serializers.IntegerField()
    rejected = serializers.IntegerField()
    retired = serializers.IntegerField()
    gaps = serializers.IntegerField(source="open_gaps")
    analysed_at = serializers.DateTimeField(allow_null=True)
    code_changed_at = serializers.DateTimeField(allow_null=True)
    deleted_at = serializers.DateTimeField(allow_null=True)
    last_run_at = serializers.DateTimeField(allow_null=True)
    last_run_state = serializers.CharField(allow_blank=True)

    def get_chosen(self, job: Job) -> bool:
        return scans.is_chosen(job)


class OrderSerializer(Serializer):
    started_by = StartSerializer(many=True)
    starts = StartSerializer(many=True)


class AnalysisSerializer(Serializer):
    id = serializers.IntegerField()
    origin = serializers.ChoiceField(Origin.values)
    key = serializers.CharField(allow_blank=True, help_text="Tells the job's argument sets apart.")
    arguments = serializers.DictField(child=serializers.CharField(allow_blank=True))
    failed = serializers.BooleanField()
    created_at = serializers.DateTimeField()


class JobDetailSerializer(JobSerializer):
    reads = serializers.SerializerMethodField()
    writes = serializers.SerializerMethodField()
    analyses = serializers.SerializerMethodField()
    order = serializers.SerializerMethodField()
    runs = RunSerializer(many=True, source="recent_runs")

    @extend_schema_field(OrderSerializer)
    def get_order(self, job: Job) -> Any:
        return order_around(job)

    @extend_schema_field(DatasetNameSerializer(many=True))
    def get_reads(self, job: Job) -> Any:
        return DatasetNameSerializer(datasets_of(job, self.context["view"].user, writes=False), many=True).data

    @extend_schema_field(DatasetNameSerializer(many=True))
    def get_writes(self, job: Job) -> Any:
        return DatasetNameSerializer(datasets_of(job, self.context["view"].user, writes=True), many=True).data

    @extend_schema_field(AnalysisSerializer(many=True))
    def get_analyses(self, job: Job) -> Any:
        return AnalysisSerializer(job.analyses.filter(current=True).defer("lookups").order_by("pk"), many=True).data


class Jobs(WithOwners, ListApi):
    """Lists jobs with their coverage and counts of edges."""

    rows_for = staticmethod(jobs_for)
    serializer_class = JobSerializer
    filterset_class = JobFilter


class JobOwnerSerializer(Serializer):
    owner = serializers.CharField(max_length=255, allow_blank=True, help_text="Empty leaves it to tags and rules.")


class OneJob(WithOwners, DetailApi):
    """Returns one job with its datasets, analyses, triggers and runs."""

    to_delete = Permission.ADMINISTER
    rows_for = staticmethod(jobs_for)
    serializer_class = JobDetailSerializer

    @extend_schema(request=JobOwnerSerializer)
    @transaction.atomic
    def patch(self, request: Request, pk: int) -> Response:
        """Sets its owner."""
        job, notes = self.get_object(), self.body(JobOwnerSerializer)
        Job.objects.filter(pk=pk).update(**notes)
        AuditEvent.record(self.user, "job.annotated", job, account=job.account, job_id=pk, **notes)
        return self.show(self.get_object())

    @transaction.atomic
    def delete(self, request: Request, pk: int) -> Response:
        """Retires a job that no scan reads, such as an imported one. Its edges stay in history."""
        job = self.get_object()
        if job.source_id:
            raise Conflict("Scans read this job, and retire it when it is deleted in AWS.")
        store.retire_job(job)
        AuditEvent.record(self.user, "job.retired", job, account=job.account)
        return Response(status=204)
