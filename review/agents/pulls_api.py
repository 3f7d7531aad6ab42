"""Starts, lists and deletes pulls from Spline servers."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.connectors.spline import pulls, scanner_file
from lineage.models import SplinePull
from lineage.store import Refused
from review.models import AuditEvent, User
from review.roles import Permission
from review.web.api import Api, ListApi, Serializer


def pulls_for(user: User) -> QuerySet[SplinePull]:
    """A server's plans are of any account, so an admin of some accounts sees only the pulls that they asked for."""
    return SplinePull.objects.all() if user.scope is None else SplinePull.objects.filter(sender=user.username)


class SplinePullSerializer(serializers.ModelSerializer[SplinePull]):
    plan_ids = serializers.ListField(child=serializers.CharField())
    problems = serializers.ListField(child=serializers.CharField(), help_text="The first few of what was `skipped`.")

    class Meta:
        model = SplinePull
        fields = ["id", "name", "url", "plan_ids", "since", "until", "region", "sender", "created_at", "state"]
        fields += ["pulled", "skipped", "problems", "error"]


class ScannerFileSerializer(Serializer):
    scannerConfigs = serializers.ListField(
        child=serializers.DictField(),
        help_text="Each has `apiUrl`, and may have `name`, `executionPlanIds`, `executionPlansSince`, "
        "`executionPlansUntil` and `awsRegion`.",
    )


class SplinePullsSerializer(Serializer):
    results = SplinePullSerializer(many=True)
    ignored = serializers.ListField(child=serializers.CharField(), help_text="The scanners that are not for Spline.")


class Pulls(ListApi):
    """The pulls from Spline servers, newest first."""

    serializer_class = SplinePullSerializer
    to_read = to_write = Permission.ADMINISTER
    newest_first = True
    rows_for = staticmethod(pulls_for)

    @extend_schema(request=ScannerFileSerializer, responses={202: SplinePullsSerializer})
    def post(self, request: Request) -> Response:
        """Takes a scanner file, and has the worker pull what each of its scanners names."""
        document: Any = request.data
        if isinstance(document, dict) and isinstance(document.get("file"), str):  # as the screen sends it
            try:
                wanted, ignored = scanner_file.read(scanner_file.parse(document["file"]))
            except Refused as refusal:
                raise Refused(str(refusal), field="file") from None
        else:
            wanted, ignored = scanner_file.read(document)
        with transaction.atomic():
            started = [pulls.start(one, self.user.username, self.user.scope) for one in wanted]
            for pull in started:
                AuditEvent.record(self.user, "spline.pulled", pull.name, url=pull.url)
        return Response(SplinePullsSerializer({"results": started, "ignored": ignored}).data, 202)


class OnePull(Api):
    serializer_class = SplinePullSerializer
    to_read = to_write = Permission.ADMINISTER

    def get(self, request: Request, pk: int) -> Response:
        """Returns one pull with its progress."""
        return self.show(get_object_or_404(pulls_for(self.user), pk=pk))

    def delete(self, request: Request, pk: int) -> Response:
        """Stops the pull and forgets it. What it has brought stays."""
        pull = get_object_or_404(pulls_for(self.user), pk=pk)
        pull.delete()
        AuditEvent.record(self.user, "spline.pull_deleted", pull.name, url=pull.url)
        return Response(status=204)
