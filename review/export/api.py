"""Serves the export as a download, and manages receivers and their deliveries."""

from typing import Any

import django_filters
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import http
from lineage.export import aws_receivers, delivery, events, receivers
from lineage.models import Delivery, Job, Receiver
from lineage.models.scans import new_external_id
from lineage.store.names import jobs_called
from review.models import AuditEvent, User
from review.roles import Permission
from review.web.api import AccountId, Api, DetailApi, Id, ListApi, Serializer, WarningText
from review.web.filters import Flag

JSON_LINES = "application/x-ndjson"
STATES = ["up_to_date", "sending", "failing", "paused", "not_contacted"]


def receivers_for(user: User) -> QuerySet[Receiver]:
    return delivery.with_progress(Receiver.objects.within(user.scope))


class ExportQuery(Serializer):
    kind = serializers.ChoiceField(
        Receiver.Kind.values, default=Receiver.Kind.JOB_EVENTS, help_text="The kind of receiver."
    )
    account = AccountId(required=False, help_text="Only this account's jobs.")
    job = serializers.CharField(max_length=512, required=False, help_text="Only the jobs of this name.")
    job_id = Id(required=False)


class Export(Api):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # a client may ask for JSON Lines by name

    @extend_schema(parameters=[ExportQuery], responses={(200, JSON_LINES): str})
    def get(self, request: Request) -> StreamingHttpResponse:
        """Published lineage: one OpenLineage event on each line, for each job."""
        asked, user = self.query(ExportQuery), self.user
        fields = {"account": "account", "job_id": "pk"}
        jobs = Job.objects.filter(**{field: asked[name] for name, field in fields.items() if name in asked})
        if "job" in asked:
            jobs = jobs.filter(pk__among=[job.pk for job in jobs_called(asked["job"], self.user.scope)])
        audience = events.Audience(asked["kind"], user.scope, user.may(Permission.READ_CODE))
        headers = {"Content-Disposition": content_disposition_header(True, "lineage.jsonl")}
        return StreamingHttpResponse(events.json_lines(jobs, audience), content_type=JSON_LINES, headers=headers)


class ReceiverSerializer(Serializer):
    """A catalog that is sent each job's published lineage whenever that changes."""

    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=100)
    kind = serializers.ChoiceField(Receiver.Kind.values)
    url = serializers.CharField(
        max_length=1900,
        help_text="Without a path, the default for its kind is added. In AWS, the ARN of the domain or the catalog.",
    )
    role_arn = serializers.RegexField(
        r"\Aarn:aws[a-z-]*:iam::[0-9]{12}:role/[A-Za-z0-9_+=,.@/-]+\Z",
        max_length=640,
        allow_blank=True,
        required=False,
        help_text="In AWS, the role that posts the events. Without one, Headwater's own does.",
        error_messages={"invalid": "A role is written as in arn:aws:iam::123456789012:role/headwater-writer."},
    )
    external_id = serializers.CharField(read_only=True, allow_blank=True, help_text="For the role's trust policy.")
    endpoint = serializers.SerializerMethodField(help_text="Where the events go.")
    token_variable = serializers.RegexField(
        # The prefix keeps an admin from sending out the worker's other secrets.
        r"\AHEADWATER_RECEIVER_[A-Z0-9_]{1,60}\Z",
        allow_blank=True,
        required=False,
        help_text="The variable, in the worker's environment, that holds its bearer token.",
        error_messages={"invalid": "Give a variable's name, such as HEADWATER_RECEIVER_DATAHUB, and not the token."},
    )
    accounts = serializers.ListField(
        child=AccountId(), max_length=1000, allow_empty=False, allow_null=True, required=False, help_text="Null is all."
    )
    expressions = serializers.BooleanField(required=False, help_text="Whether it gets each edge's transformation.")
    paused = serializers.BooleanField(required=False)
    state = serializers.SerializerMethodField(help_text=f"One of {', '.join(STATES)}.")
    holds = serializers.IntegerField(read_only=True, help_text="Jobs whose lineage it has been sent.")
    waiting = serializers.IntegerField(read_only=True, help_text="Jobs that are yet to be compared or sent.")
    rejected = serializers.IntegerField(read_only=True, help_text="Of those, the ones whose event it rejected.")
    delivered_at = serializers.DateTimeField(read_only=True, allow_null=True)
    error = serializers.CharField(read_only=True, allow_blank=True)
    retry_at = serializers.DateTimeField(read_only=True, allow_null=True)
    warning = WarningText()

    def get_endpoint(self, receiver: Receiver) -> str:
        return receivers.endpoint(receiver)

    def get_state(self, receiver: Any) -> str:
        if receiver.paused:
            return "paused"
        if receiver.error or receiver.rejected:
            return "failing"
        if receiver.waiting or receiver.changes or not receiver.compared_at:
            return "sending"
        return "up_to_date" if receiver.delivered_at else "not_contacted"

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if {"token", "api_key", "password"} & self.initial_data.keys():
            raise ValidationError("Headwater stores no token. Give token_variable, the name of a variable.")
        return attrs


def _check_url(url: str) -> None:
    if not (parts := http.parse_url(url)):
        raise ValidationError({"url": "Give an http or https address."})
    if parts.auth is not None or parts.query is not None or parts.fragment is not None:
        raise ValidationError({"url": "The address is stored, so it may hold no password and no query. Use a token."})


def _check_arn(kind: str, arn: str, role: str) -> None:
    if not (address := aws_receivers.address_of(kind, arn)):
        raise ValidationError({"url": f"Give an ARN, as in {aws_receivers.EXAMPLES[kind]}."})
    if role and kind == Receiver.Kind.GLUE and role.split(":")[4] != address.account:
        raise ValidationError({"role_arn": f"Give a role in the catalog's account, {address.account}."})


def _credentials(receiver: Receiver, fields: dict[str, Any]) -> dict[str, str]:
    """Checks the address against the kind, and returns the credentials that follow: a token's or a role's."""
    kind, url, role = (fields.get(name, getattr(receiver, name)) for name in ("kind", "url", "role_arn"))
    if kind not in Receiver.IN_AWS:
        _check_url(url)
        return {"role_arn": "", "external_id": ""}
    _check_arn(kind, url, role)
    same_role = Receiver.objects.filter(role_arn=role).first()  # a role has one trust policy
    external_id = (same_role.external_id if same_role else receiver.external_id) or new_external_id()
    return {"token_variable": "", "external_id": external_id if role else ""}


class ReceiversApi(Api):
    to_read = to_write = Permission.ADMINISTER
    serializer_class: type[Serializer] = ReceiverSerializer
    rows_for = staticmethod(receivers_for)

    def save(self, receiver: Receiver, fields: dict[str, Any]) -> Response:
        new = receiver.pk is None
        moved = {"delivered_at": None} if fields.get("url", receiver.url) != receiver.url else {}
        changes = fields | moved | _credentials(receiver, fields)
        vars(receiver).update(changes)
        try:
            with transaction.atomic():
                receiver.save(update_fields=None if new else changes)
                if moved:  # the new address holds no parts that would have to be withdrawn
                    receiver.deliveries.update(parts=1)
                AuditEvent.record(self.user, "receiver.added" if new else "receiver.changed", receiver, **fields)
                delivery.restart(receiver)
        except IntegrityError:
            raise ValidationError({"name": "Another receiver has this name."}) from None
        return self.show_with_accounts(self.get_queryset().get(pk=receiver.pk), 201 if new else 200)


class Receivers(ReceiversApi, ListApi):
    """Lists the catalogs that lineage is pushed to."""

    def post(self, request: Request) -> Response:
        """Adds a receiver, which is then sent all that is published."""
        if self.user.scope is not None:
            raise PermissionDenied("Only an admin of all accounts may add a receiver.")
        return self.save(Receiver(), self.body(ReceiverSerializer))


class OneReceiver(ReceiversApi, DetailApi):
    """Returns one receiver with its progress."""

    def patch(self, request: Request, pk: int) -> Response:
        """Changes, pauses or resumes the receiver."""
        return self.save(self.get_object(), self.body(ReceiverSerializer, partial=True))

    @transaction.atomic
    def delete(self, request: Request, pk: int) -> Response:
        """Stops sending. The receiver keeps what it has."""
        receiver = self.get_object()
        AuditEvent.record(self.user, "receiver.removed", receiver)
        receiver.delete()
        return Response(status=204)


class ReceiverPoliciesSerializer(Serializer):
    principal = serializers.CharField(allow_null=True, help_text="Headwater's own role, if that is known and needed.")
    trust = serializers.JSONField(allow_null=True, help_text="Null if no role is assumed.")
    permissions = serializers.JSONField(allow_null=True, help_text="Null if the receiver is not in AWS.")


class Setup(ReceiversApi):
    @extend_schema(responses=ReceiverPoliciesSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Returns the IAM policies of the role that posts to a receiver in AWS."""
        if (receiver := self.get_object()).kind not in Receiver.IN_AWS:
            return Response({"principal": None, "trust": None, "permissions": None})
        return Response(aws_receivers.policies(receiver))


class SendingSerializer(Serializer):
    everything = serializers.BooleanField(default=False, help_text="Also the jobs that it has already been sent.")


class Send(ReceiversApi):
    @extend_schema(request=SendingSerializer, responses={202: ReceiverSerializer})
    @transaction.atomic
    def post(self, request: Request, pk: int) -> Response:
        """Has the worker compare every job and send what differs, without waiting for the next retry."""
        receiver, asked = self.get_object(), self.body(SendingSerializer)
        delivery.restart(receiver, resend=asked["everything"])
        AuditEvent.record(self.user, "receiver.sent", receiver, **asked)
        return self.show(self.get_object(), 202)


class DeliverySerializer(Serializer):
    job = serializers.CharField(source="job.name")
    job_id = serializers.IntegerField()
    due_at = serializers.DateTimeField()
    failures = serializers.IntegerField()
    error = serializers.CharField(allow_blank=True)


class DeliveryFilter(django_filters.FilterSet):  # type: ignore[misc]
    rejected = Flag(method="failed")

    def failed(self, deliveries: QuerySet[Delivery], _: str, rejected: bool) -> QuerySet[Delivery]:
        return deliveries.exclude(failures=0) if rejected else deliveries.filter(failures=0)


class Waiting(ListApi):
    """The jobs that a receiver is yet to be brought up to date on."""

    to_read = Permission.ADMINISTER
    serializer_class = DeliverySerializer
    filterset_class = DeliveryFilter
    queryset = Delivery.objects.none()

    def get_queryset(self) -> QuerySet[Delivery]:
        receiver = get_object_or_404(Receiver.objects.within(self.user.scope), pk=self.kwargs["pk"])
        own = receiver.deliveries.filter(job__in=Job.objects.within(receiver.accounts))
        return own.exclude(due_at=None).select_related("job").defer("job__definition")
