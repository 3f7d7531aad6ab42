"""The API that returns a job's stored source files and the changes to them."""

from difflib import unified_diff

import django_filters
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import store
from lineage.models import File, Job
from review.models import User
from review.roles import Permission
from review.web.api import Api, DetailApi, Id, ListApi, Serializer
from review.web.filters import Flag, IdFilter


def files_for(user: User) -> QuerySet[File]:
    return File.objects.all() if user.scope is None else File.objects.filter(analysis__job__account__in=user.scope)


class FileSerializer(Serializer):
    id = serializers.IntegerField()
    analysis = serializers.IntegerField(source="analysis_id")
    uri = serializers.CharField()
    sha256 = serializers.CharField(source="artefact_id", help_text="Of the original.")


class FileTextSerializer(FileSerializer):
    text = serializers.CharField(allow_blank=True, help_text="Redacted, line for line.")


class FileFilter(django_filters.FilterSet):  # type: ignore[misc]
    analysis = IdFilter()
    job_id = IdFilter("analysis__job")
    current = Flag("analysis__current")


class Files(ListApi):
    """Lists the files that analyses have read."""

    to_read = Permission.READ_CODE
    rows_for = staticmethod(files_for)
    serializer_class = FileSerializer
    filterset_class = FileFilter


class OneFile(DetailApi):
    """Returns one file with its redacted text."""

    to_read = Permission.READ_CODE
    rows_for = staticmethod(files_for)
    serializer_class = FileTextSerializer


class SinceSerializer(Serializer):
    since = Id(required=False, help_text="An analysis of the job. By default, the code before its last change.")


def changes_of(job: Job, since: int | None) -> list[store.FileChange]:
    return store.code_changes(job, None if since is None else get_object_or_404(job.analyses, pk=since))


class FileChangeSerializer(Serializer):
    uri = serializers.CharField()
    diff = serializers.SerializerMethodField(help_text="In the unified format.")

    def get_diff(self, change: store.FileChange) -> str:
        before, after = change.before.split("\n"), change.after.split("\n")
        return "\n".join(unified_diff(before, after, change.uri, change.uri, lineterm=""))


class CodeChangesSerializer(Serializer):
    files = FileChangeSerializer(many=True)


class CodeChanges(Api):
    to_read = Permission.READ_CODE
    serializer_class = CodeChangesSerializer

    @extend_schema(parameters=[SinceSerializer])
    def get(self, request: Request, pk: int) -> Response:
        """Shows how the job's code has changed."""
        job = get_object_or_404(Job.objects.within(self.user.scope), pk=pk)
        return self.show({"files": changes_of(job, self.query(SinceSerializer).get("since"))})
