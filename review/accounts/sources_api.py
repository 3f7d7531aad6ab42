"""Serves the API that manages sources, gives their IAM policies and tests their connections."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.connectors.glue.workflows import workflows_of
from lineage.connectors.stepfunctions.tasks import KINDS
from lineage.ingest import scans
from lineage.models import Source
from review.models import AuditEvent
from review.roles import Permission
from review.web.api import Api, DetailApi, ListApi, Serializer
from review.web.errors import Conflict


class Lines(serializers.ListField):
    def __init__(self, help_text: str) -> None:
        line = serializers.CharField(max_length=1200, allow_blank=True)
        super().__init__(child=line, max_length=1000, required=False, help_text=help_text)


class SourceSerializer(Serializer):
    """One Region of one AWS account."""

    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=100, allow_blank=True, required=False)
    account = serializers.CharField(read_only=True, help_text="The role's, or else that of the appliance itself.")
    region = serializers.CharField(max_length=32)
    role_arn = serializers.CharField(max_length=640, allow_blank=True, required=False)
    external_id = serializers.CharField(
        max_length=1224, write_only=True, required=False, help_text="By default a new one is generated."
    )
    connectors = serializers.DictField(
        child=serializers.DictField(),
        required=False,
        help_text='The connectors to run, each with its options. By default {"glue": {}}.',
    )
    locations = Lines("The S3 folders of code and configuration. Scans fetch only from these and a job's own.")
    kms_keys = Lines("The keys that encrypt the code or the catalog, for the permission policy.")
    iceberg_folders = Lines("Scans read the snapshots of the Iceberg tables under these S3 folders, and of no others.")
    include = Lines("Jobs to analyse, as in orders_* or tag:team=finance.")
    exclude = Lines("Jobs to leave out, even if they are included.")
    views = serializers.BooleanField(required=False, help_text="Whether to analyse the catalog's views.")
    every_hours = serializers.IntegerField(min_value=1, max_value=24 * 366, allow_null=True, required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if any("key" in name.lower() and name != "kms_keys" for name in self.initial_data):
            raise ValidationError("Headwater takes no access keys. Give a role for it to assume.")
        return attrs


class SourcesApi(Api):
    to_write = Permission.ADMINISTER
    serializer_class: type[Serializer] = SourceSerializer

    def get_queryset(self) -> QuerySet[Source]:
        return Source.objects.within(self.user.scope)

    def check_role(self, role: str) -> None:
        own = self.user.accounts
        if own is not None and not any(f":iam::{account}:role/" in role for account in own):
            raise ValidationError({"role_arn": f"Give a role in one of your accounts: {', '.join(own)}."})

    def audit(self, action: str, source: Source, fields: dict[str, Any]) -> None:
        hidden = {"external_id": "set"} if "external_id" in fields else {}
        AuditEvent.record(self.user, action, source, account=source.account, **fields | hidden)


class Sources(SourcesApi, ListApi):
    """Lists the accounts and Regions that are scanned."""

    def post(self, request: Request) -> Response:
        """Adds one Region of one account."""
        fields = self.body(SourceSerializer)
        self.check_role(fields.get("role_arn", ""))
        # Not in a transaction: it may wait for AWS, and on SQLite every other writer would wait too.
        source = scans.add_source(**fields)
        self.audit("account.added", source, fields)
        return self.show(source, 201)


class RemovalQuery(Serializer):
    keep_lineage = serializers.BooleanField(default=False, help_text="Leaves its jobs and their edges as they are.")


class OneSource(SourcesApi, DetailApi):
    """Returns one source with its settings."""

    @transaction.atomic
    def patch(self, request: Request, pk: int) -> Response:
        """The Region, and the account of the role, can change until a scan has found jobs."""
        source, fields = self.get_object(), self.body(SourceSerializer, partial=True)
        if changes := {name: value for name, value in fields.items() if value != getattr(source, name)}:
            if changes.get("role_arn"):
                self.check_role(changes["role_arn"])
            self.audit("account.changed", scans.change_source(source, **changes), changes)
        return self.show(source)

    @extend_schema(parameters=[RemovalQuery])
    def delete(self, request: Request, pk: int) -> Response:
        """Removes the source, and retires its jobs. If it is added and scanned again, their decisions return."""
        with transaction.atomic():
            source, asked = self.get_object(), self.query(RemovalQuery)
            if source.scans.active().exists():
                raise Conflict("The source is being scanned: wait for that scan, or cancel it.")
            self.audit("account.removed", source, asked)
            scans.remove_source(source, **asked)
        scans.retire_some()
        return Response(status=204)


class SetupSerializer(Serializer):
    external_id = serializers.CharField(allow_blank=True)
    principal = serializers.CharField(allow_null=True, help_text="The appliance's own role, if it has credentials.")
    trust = serializers.DictField(help_text="The role's trust policy.")
    permissions = serializers.DictField(help_text="The role's permission policy.")


class Setup(SourcesApi):
    to_read = Permission.ADMINISTER
    serializer_class = SetupSerializer

    def get(self, request: Request, pk: int) -> Response:
        """Gives the trust and permission policies to paste into IAM."""
        source = self.get_object()
        return self.show({"external_id": source.external_id, **scans.policies(source)})


class FindingSerializer(Serializer):
    permission = serializers.CharField()
    resource = serializers.CharField(allow_blank=True)
    state = serializers.ChoiceField(["allowed", "denied", "failed"])
    detail = serializers.CharField(allow_blank=True)


class ConnectionSerializer(Serializer):
    ok = serializers.BooleanField()
    error = serializers.CharField(allow_blank=True)
    findings = FindingSerializer(many=True)
    missing = serializers.ListField(child=serializers.CharField(), help_text="The permissions that were denied.")
    locations = serializers.ListField(child=serializers.CharField(), help_text="Code folders that the policy lacks.")
    untried = serializers.IntegerField(help_text="How many code folders were past the test's limit.")


class ConnectionTest(SourcesApi):
    serializer_class = ConnectionSerializer

    @extend_schema(request=None)
    def post(self, request: Request, pk: int) -> Response:
        """Tries each call that a scan makes."""
        return self.show(scans.try_connection(self.get_object()))


class ConditionSerializer(Serializer):
    kind = serializers.ChoiceField(KINDS, help_text="`job` is a Glue job.")
    name = serializers.CharField()
    job_id = serializers.IntegerField(allow_null=True)
    state = serializers.CharField(allow_blank=True)


class StartSerializer(Serializer):
    """A trigger or a state starts a job, a crawler or other work."""

    kind = serializers.ChoiceField(KINDS, help_text="`job` is a Glue job.")
    name = serializers.CharField()
    job_id = serializers.IntegerField(allow_null=True)
    trigger = serializers.CharField()
    workflow = serializers.CharField(allow_blank=True)
    type = serializers.CharField(help_text="Glue's type of trigger, or `STATE` in a state machine.")
    active = serializers.BooleanField(help_text="False for a trigger that is deactivated, or was never activated.")
    schedule = serializers.CharField(allow_blank=True)
    after = ConditionSerializer(many=True)
    waits_for_any = serializers.BooleanField(help_text="Whether one of `after` is enough to fire the trigger.")


class WorkflowSerializer(Serializer):
    name = serializers.CharField(allow_blank=True, help_text="Empty for the triggers outside any workflow.")
    service = serializers.CharField(help_text="`glue`, or `stepfunctions` for a state machine.")
    stages = serializers.ListField(child=serializers.ListField(child=StartSerializer()), help_text="In running order.")


class WorkflowsSerializer(Serializer):
    workflows = WorkflowSerializer(many=True)


class Workflows(SourcesApi):
    serializer_class = WorkflowsSerializer

    def get(self, request: Request, pk: int) -> Response:
        """Gives the order in which triggers and state machines run the jobs."""
        return self.show({"workflows": workflows_of(self.get_object())})
