"""The API that writes, previews, enables and deletes policies."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from lineage.models import Relationship, Verdict
from lineage.store.text import digest
from review.models import AuditEvent, Decision, Policy, User
from review.policies import matching, scheduling
from review.roles import Permission
from review.web.api import AccountId, Api, DetailApi, ListApi, Serializer
from review.web.errors import Conflict
from review.web.paging import MAX_LIMIT
from review.web.report_serializers import KINDS, RelationshipSerializer
from review.workbench import deciding
from review.workbench.queue import Edges

PREVIEW_PAGE = 50


def policies_for(user: User) -> QuerySet[Policy]:
    """Returns the policies that can act in any of the user's accounts."""
    policies = Policy.objects.select_related("author")
    if user.scope is None:
        return policies
    return policies.filter(
        pk__in=[one.pk for one in policies if one.accounts is None or user.scope & set(one.accounts)]
    )


def preview_of(policy: Policy, user: User) -> dict[str, Any]:
    """Its `listed` edges have the least certain first, and are left for the caller to page."""
    pending: Edges = Relationship.objects.within(user.scope).filter(status="pending")
    edges, later = _now_and_later(policy, pending)
    now, waiting = (list(part.values_list("revision", flat=True)) for part in (edges, later))
    return {
        "pending": pending.count(),
        "edges": len(now),
        "later": len(waiting),
        "jobs": edges.values("job").distinct().count(),
        "listed": pending.filter(pk__in=edges.values("pk")).shown().order_by("confidence", "pk"),  # type: ignore[attr-defined]
        "digest": _digest(policy, now, waiting),
    }


def _now_and_later(policy: Policy, edges: Edges) -> tuple[Edges, Edges]:
    """Of the edges that it matches, those that it can confirm at once, and those that wait for the end of a scan."""
    edges = matching.matches(policy, edges)
    if unfinished := matching.in_unfinished_scans():
        return edges.exclude(unfinished), edges.filter(unfinished)
    return edges, edges.none()


def _digest(policy: Policy, *revisions: Iterable[int]) -> str:
    return digest(policy.rule, *map(sorted, revisions))


class PolicySerializer(Serializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=100)
    origins = serializers.ListField(
        child=serializers.ChoiceField(
            matching.ORIGINS,
            error_messages={"invalid_choice": f"A policy confirms only {' and '.join(matching.ORIGINS)} edges."},
        ),
        allow_empty=False,
        max_length=len(matching.ORIGINS),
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
    later = serializers.IntegerField(help_text="Others that it would judge when the scan that found them is done.")
    jobs = serializers.IntegerField()
    digest = serializers.CharField(help_text="Of the rule and all the edges that it would confirm.")
    sample = RelationshipSerializer(many=True, help_text="A page of them, the least certain first.")
    next = serializers.URLField(allow_null=True, help_text="The same preview with the next page.")


class PreviewPageSerializer(Serializer):
    limit = serializers.IntegerField(min_value=1, max_value=MAX_LIMIT, default=PREVIEW_PAGE)
    offset = serializers.IntegerField(min_value=0, max_value=2**31, default=0, help_text="Set by `next`.")


class SwitchSerializer(Serializer):
    enabled = serializers.BooleanField()
    rule = serializers.CharField(required=False, help_text="The rule that you previewed: 409 if it has changed.")
    digest = serializers.CharField(
        required=False, help_text="Of the preview that you saw, by default your last: 409 if it would now differ."
    )


class SwitchedSerializer(PolicySerializer):
    decision = serializers.IntegerField(allow_null=True, help_text="On the edges that were already waiting.")


class PoliciesApi(Api):
    serializer_class: type[Serializer] = PolicySerializer
    queryset = Policy.objects.none()
    rows_for = staticmethod(policies_for)

    def own(self) -> Policy:
        policy: Policy = Policy.objects.select_for_update().get(pk=self.get_object().pk)
        if not self.user.covers(policy.accounts):
            raise PermissionDenied("This policy also acts in accounts that are not yours.")
        return policy

    def audit(self, action: str, policy: Policy, **detail: object) -> None:
        detail["policy"] = policy.pk
        for account in policy.accounts or [""]:
            AuditEvent.record(
                self.user, f"policy.{action}", policy, account=account, comment=policy.signed_rule, **detail
            )

    def write(self, policy: Policy) -> None:
        earlier_name = policy.name
        for field, value in self.body(PolicySerializer).items():
            setattr(policy, field, value)
        policy.author, policy.enabled, policy.accounts = self.user, False, policy.accounts or self.user.accounts
        if not self.user.covers(policy.accounts):
            raise ValidationError({"accounts": "Choose among your own accounts."})
        if self.get_queryset().filter(name__iexact=policy.name).exclude(pk=policy.pk).exists():
            raise ValidationError({"name": "Another policy has that name."})
        policy.save()
        policy.previews.filter(user=self.user).delete()  # the author knows that it is out of date
        self.audit(
            "written", policy, **({"renamed_from": earlier_name} if earlier_name not in ("", policy.name) else {})
        )


class Policies(PoliciesApi, ListApi):
    """Lists the policies that confirm edges."""

    @transaction.atomic
    def post(self, request: Request) -> Response:
        """Writes a policy. It is off until it is switched on."""
        self.write(policy := Policy())
        return self.show(policy, 201)


class OnePolicy(PoliciesApi, DetailApi):
    """Returns one policy."""

    @transaction.atomic
    def put(self, request: Request, pk: int) -> Response:
        """Rewrites the policy, which makes the caller its author and switches it off."""
        self.write(policy := self.own())
        return self.show(policy)

    @transaction.atomic
    def delete(self, request: Request, pk: int) -> Response:
        """What it has confirmed stays confirmed, for as long as it meets the rule."""
        self.audit("deleted", policy := self.own())
        policy.delete()
        return Response(status=204)


class Preview(PoliciesApi):
    serializer_class = PreviewSerializer

    @extend_schema(parameters=[PreviewPageSerializer])
    def get(self, request: Request, pk: int) -> Response:
        """What the policy would confirm now."""
        asked, preview = self.query(PreviewPageSerializer), preview_of(policy := self.get_object(), self.user)
        start, end = asked["offset"], asked["offset"] + asked["limit"]
        if self.user.may(Permission.DECIDE):
            # A later page must not hide that the edges have changed since the first.
            remember = policy.previews.get_or_create if start else policy.previews.update_or_create
            remember(user=self.user, defaults={"digest": preview["digest"]})
        following = replace_query_param(request.build_absolute_uri(), "offset", end) if preview["edges"] > end else None
        return self.show(preview | {"sample": preview["listed"][start:end], "next": following})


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
        decision = self._confirm(policy, asked.get("digest")) if policy.enabled else None
        return Response({**PolicySerializer(policy).data, "decision": decision and decision.pk})

    def _confirm(self, policy: Policy, seen: str | None) -> Decision | None:
        edges, later = _now_and_later(policy, Relationship.objects.all())
        items, previews = deciding.items_of(edges, Verdict.CONFIRMED), policy.previews.filter(user=self.user)
        waiting = dict(later.values_list("pk", "revision"))
        seen = seen or previews.values_list("digest", flat=True).first()
        if seen and seen != _digest(policy, (item.revision for item in items), waiting.values()):
            raise Conflict(
                f"The edges have changed since your preview: it would now confirm {len(items):,}. "
                "Nothing was confirmed. Load the preview again."
            )
        previews.delete()
        scheduling.defer(list(waiting))
        return matching.confirm(policy, items)
