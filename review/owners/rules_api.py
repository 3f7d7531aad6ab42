"""The API for the rules that assign owners, and for the keys of the AWS tags that name them."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.models import Dataset, Job, OwnerRule, OwnerSettings
from review.models import AuditEvent, User
from review.owners.owners_api import accounts_field, accounts_given, audited_account, find_owner, in_scope
from review.roles import Permission
from review.web.api import Api, DetailApi, ListApi, Serializer

KINDS: dict[str, list[str]] = {
    OwnerRule.Type.DATASET: [kind for kind in Dataset.Kind.values if kind not in Dataset.ASSETS],
    OwnerRule.Type.JOB: [kind for kind in Job.Kind.values if kind != Job.Kind.ASSET],
    OwnerRule.Type.ASSET: [kind.value for kind in Dataset.ASSETS],
}
ALL_KINDS = [*dict.fromkeys(kind for kinds in KINDS.values() for kind in kinds)]


def rules_for(user: User) -> QuerySet[OwnerRule]:
    return in_scope(OwnerRule.objects.select_related("owner"), user)


class RuleSerializer(Serializer):
    id = serializers.IntegerField(read_only=True)
    owner = serializers.CharField(max_length=255, help_text="The name of a person or a team.")
    owner_id = serializers.IntegerField(read_only=True)
    type = serializers.ChoiceField(OwnerRule.Type.values, allow_blank=True, default="", help_text="Empty is any.")
    kind = serializers.ChoiceField(ALL_KINDS, allow_blank=True, default="", help_text="Empty is any.")
    patterns = serializers.ListField(
        child=serializers.CharField(max_length=1100),
        max_length=100,
        default=list,
        help_text="Whole names in any case, with `*` and `?`. Any of them may match. With none, every name does.",
    )
    accounts = accounts_field("By default, all of yours.")
    priority = serializers.IntegerField(min_value=0, max_value=10**6, default=100, help_text="The lowest wins.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["type"] and attrs["kind"] not in ("", *KINDS[attrs["type"]]):
            raise ValidationError({"kind": f"No {attrs['type']} is of the kind {attrs['kind']}."})
        return attrs


class RulesApi(Api):
    serializer_class = RuleSerializer
    rows_for = staticmethod(rules_for)

    def own_rule(self) -> OwnerRule:
        rule: OwnerRule = self.get_object()
        if not self.user.covers(rule.accounts):
            raise PermissionDenied("The rule is also for accounts that are not yours. Ask someone who has them all.")
        return rule

    def audit(self, action: str, rule: OwnerRule) -> None:
        AuditEvent.record(self.user, action, f"{rule.owner} owns {rule}", account=audited_account(rule.accounts))

    @transaction.atomic
    def save(self, pk: int | None) -> Response:
        asked = self.body(RuleSerializer)
        asked["owner"] = find_owner(self.user, asked["owner"])
        asked["accounts"] = accounts_given(asked.get("accounts"), self.user)
        rule = OwnerRule(pk=pk, **asked)
        rule.save()
        self.audit("owner.rule_changed" if pk else "owner.rule_added", rule)
        return self.show(rule, 200 if pk else 201)


class Rules(RulesApi, ListApi):
    """Lists the rules that give jobs, datasets and assets an owner."""

    def post(self, request: Request) -> Response:
        """Adds a rule. It holds at once, and for whatever is found later."""
        return self.save(None)


class OneRule(RulesApi, DetailApi):
    """Returns one rule."""

    def put(self, request: Request, pk: int) -> Response:
        """Replaces the rule."""
        return self.save(self.own_rule().pk)

    @transaction.atomic
    def delete(self, request: Request, pk: int) -> Response:
        """Deletes the rule."""
        self.audit("owner.rule_removed", rule := self.own_rule())
        rule.delete()
        return Response(status=204)


class TagKeysSerializer(Serializer):
    tag_keys = serializers.ListField(
        child=serializers.CharField(max_length=128),
        max_length=20,
        help_text="The keys of the AWS tags that name an owner, in any case. An earlier one wins.",
    )


class TagKeys(Api):
    serializer_class = TagKeysSerializer
    to_write = Permission.ADMINISTER

    def get(self, request: Request) -> Response:
        """Returns the keys of the AWS tags that name an owner."""
        return self.show({"tag_keys": OwnerSettings.current_tag_keys()})

    @transaction.atomic
    def put(self, request: Request) -> Response:
        """With no keys, tags name no owner, and scans do not read them for that."""
        asked = self.body(TagKeysSerializer)
        if self.user.scope is not None:
            raise PermissionDenied("The keys hold for every account, so only an admin of all accounts may change them.")
        OwnerSettings.objects.update_or_create(pk=1, defaults=asked)
        AuditEvent.record(self.user, "owner.tag_keys_changed", ", ".join(asked["tag_keys"]) or "no keys")
        return self.show(asked)
