from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.models import Relationship
from review.models import AuditEvent, Policy, User
from review.policies import running
from review.web.api import AccountId, Api, ListApi, Serializer
from review.web.errors import Conflict
from review.web.shapes import KINDS, RelationshipSerializer
from review.workbench.queue import Edges

SAMPLE = 50


def policies_for(user: User) -> QuerySet[Policy]:
    """Those that can act in any of the user's accounts."""
    policies = Policy.objects.select_related("author")
    if user.scope is None:
        return policies
    return policies.filter(
        pk__in=[one.pk for one in policies if one.accounts is None or user.scope & set(one.accounts)]
    )


def preview_of(policy: Policy, user: User) -> dict[str, Any]:
    pending: Edges = Relationship.objects.within(user.scope).filter(status="pending")
    edges = running.matches(policy, pending)
    return {
        "pending": pending.count(),
        "edges": edges.count(),
        "jobs": edges.values("job").distinct().count(),
        "sample": list(pending.filter(pk__in=edges.values("pk")).shown().order_by("confidence", "pk")[:SAMPLE]),  # type: ignore[attr-defined]
    }


class PolicySerializer(Serializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=100)
    origins = serializers.ListField(
        child=serializers.ChoiceField(
            running.ORIGINS, error_messages={"invalid_choice": "A policy confirms only static and runtime edges."}
        ),
        allow_empty=False,
        max_length=len(running.ORIGINS),
        default=["static"],
    )
    kinds = serializers.ListField(
        child=serializers.ChoiceField(KINDS), max_length=len(KINDS), default=list, help_text="Empty is every kind."
    )
    min_confidence = serializers.FloatField(min_value=0, max_value=1)
    untagged = serializers.BooleanField(default=True, help_text="Leaves edges that touch tagged data to a person.")
    accounts = serializers.ListField(
        child=AccountId(),
        allow_null=True,
        allow_empty=False,
        default=None,
        max_length=1000,
        help_text="Null is all of yours.",
    )
    job_prefix = serializers.CharField(max_length=255, allow_blank=True, default="")
    rule = serializers.CharField(read_only=True)
    author = serializers.CharField(read_only=True)
    state = serializers.ChoiceField(
        ["on", "off", "suspended"], read_only=True, help_text="Suspended while its author may not make its decisions."
    )


class PreviewSerializer(Serializer):
    pending = serializers.IntegerField(help_text="All pending edges.")
    edges = serializers.IntegerField(help_text="Those that it would confirm.")
    jobs = serializers.IntegerField()
    sample = RelationshipSerializer(many=True, help_text="The least certain of them.")


class SwitchSerializer(Serializer):
    enabled = serializers.BooleanField()
    rule = serializers.CharField(required=False, help_text="The rule that you previewed: 409 if it has changed.")


class SwitchedSerializer(PolicySerializer):
    decision = serializers.IntegerField(allow_null=True, help_text="On the edges that were already waiting.")


class PoliciesApi(Api):
    serializer_class: type[Serializer] = PolicySerializer
    queryset = Policy.objects.none()

    def get_queryset(self) -> QuerySet[Policy]:
        return policies_for(self.user)

    def own(self) -> Policy:
        policy: Policy = Policy.objects.select_for_update().get(pk=self.get_object().pk)
        if not self.user.covers(policy.accounts):
            raise PermissionDenied("This policy also acts in accounts that are not yours.")
        return policy

    def audit(self, action: str, policy: Policy) -> None:
        for account in policy.accounts or [""]:
            AuditEvent.record(self.user, f"policy.{action}", policy, account=account, comment=policy.signed_rule)

    def write(self, policy: Policy) -> None:
        for field, value in self.body(PolicySerializer).items():
            setattr(policy, field, value)
        policy.author, policy.enabled, policy.accounts = self.user, False, policy.accounts or self.user.accounts
        if not self.user.covers(policy.accounts):
            raise ValidationError({"accounts": "Choose among your own accounts."})
        if self.get_queryset().filter(name__iexact=policy.name).exclude(pk=policy.pk).exists():
            raise ValidationError({"name": "Another policy has that name."})
        policy.save()
        self.audit("written", policy)


class Policies(PoliciesApi, ListApi):
    @transaction.atomic
    def post(self, request: Request) -> Response:
        """Writes a policy. It is off until it is switched on."""
        self.write(policy := Policy())
        return self.show(policy, 201)


class OnePolicy(PoliciesApi):
    def get(self, request: Request, pk: int) -> Response:
        return self.show(self.get_object())

    @transaction.atomic
    def put(self, request: Request, pk: int) -> Response:
        """Rewrites the policy, which makes the caller its author and switches it off."""
        self.write(policy := self.own())
        return self.show(policy)

    @transaction.atomic
    def delete(self, request: Request, pk: int) -> Response:
        """What it has confirmed stays confirmed."""
        self.audit("deleted", policy := self.own())
        policy.delete()
        return Response(status=204)


class Preview(PoliciesApi):
    serializer_class = PreviewSerializer

    def get(self, request: Request, pk: int) -> Response:
        """What the policy would confirm now."""
        return self.show(preview_of(self.get_object(), self.user))


class Switch(PoliciesApi):
    @extend_schema(request=SwitchSerializer, responses=SwitchedSerializer)
    @transaction.atomic
    def post(self, request: Request, pk: int) -> Response:
        """Once on, it confirms what its preview showed, and then each new proposal that it matches."""
        policy, asked = self.own(), self.body(SwitchSerializer)
        if asked.get("rule", policy.rule) != policy.rule:
            raise Conflict("The rule has changed since you looked. Load the page again.")
        policy.enabled = asked["enabled"]
        if policy.state == "suspended":
            raise Conflict(f"{policy.author} may no longer make these decisions. Save the rule as your own first.")
        policy.save()
        self.audit(f"turned_{policy.state}", policy)
        decision = running.run(policy, Relationship.objects.all()) if policy.enabled else None
        return Response({**PolicySerializer(policy).data, "decision": decision and decision.pk})
