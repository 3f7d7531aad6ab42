"""The API for people and teams, and for linking other names to them."""

from typing import Any

import django_filters
from django.db import transaction
from django.db.models import Prefetch, Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.models import Owner, OwnerAlias
from lineage.owners import Directory
from lineage.owners.directory import name_key
from review.models import AuditEvent, User
from review.roles import Permission
from review.web.api import AccountId, Api, DetailApi, ListApi, Serializer
from review.web.filters import OneOf, Text
from review.web.lookups import users_of_other_accounts
from review.web.ownership import RESERVED


def in_scope(rows: QuerySet[Any], user: User) -> QuerySet[Any]:
    """Keeps the teams or rules that are for any of the user's accounts."""
    if user.scope is None:
        return rows
    limited = rows.model.objects.exclude(accounts=None).values_list("pk", "accounts")
    return rows.exclude(pk__among=[pk for pk, accounts in limited if user.scope.isdisjoint(accounts)])


def owners_for(user: User) -> QuerySet[Owner]:
    seen = in_scope(Owner.objects.all(), user).exclude(
        kind=Owner.Kind.PERSON, name__among=users_of_other_accounts(user)
    )
    return seen.prefetch_related("aliases", Prefetch("members", seen.order_by("name")))


def choices_for(user: User) -> QuerySet[Owner]:
    """Leaves out the users who cannot sign in."""
    people = User.objects.filter(is_active=True).exclude(role="ingest").values("username")
    return owners_for(user).filter(Q(kind=Owner.Kind.TEAM) | Q(name__in=people)).order_by("-kind", "name")


def may_change(user: User, owner: Owner) -> bool:
    """An owner is told of all its accounts, so nobody who has fewer may redirect that."""
    person = User.objects.named(owner.name).first() if owner.kind == Owner.Kind.PERSON else None
    return user.may(Permission.DECIDE) and user.covers((person or owner).accounts)


def accounts_given(accounts: list[str] | None, user: User) -> list[str] | None:
    """None stands for all of the user's."""
    if accounts and not user.covers(accounts):
        raise ValidationError({"accounts": "You can name only your own accounts."})
    return sorted(set(accounts or user.scope or ())) or None


def accounts_field(meaning: str) -> serializers.ListField:
    return serializers.ListField(child=AccountId(), max_length=1000, allow_null=True, required=False, help_text=meaning)


def audited_account(accounts: list[str] | None) -> str:
    return accounts[0] if accounts and len(accounts) == 1 else ""


class Names(serializers.ListField):
    child = serializers.CharField(max_length=255)

    def to_representation(self, data: Any) -> list[str]:
        return [one.name for one in data.all()]


class AddressSerializer(Serializer):
    address = serializers.EmailField(max_length=254, allow_blank=True, required=False)


class OwnerSerializer(AddressSerializer):
    id = serializers.IntegerField(read_only=True)
    kind = serializers.ChoiceField(Owner.Kind.values, read_only=True)
    name = serializers.CharField(max_length=255)
    members = Names(max_length=1000, required=False, help_text="Of a team: user names.")
    aliases = Names(max_length=1000, required=False, help_text="Other names, such as the values of AWS tags.")
    accounts = accounts_field("Of a team: the accounts that it works in. By default, all of yours.")


class AliasSerializer(Serializer):
    name = serializers.CharField(max_length=255, help_text="As a tag or a person gives it.")
    owner = serializers.CharField(max_length=255, help_text="The person or team that it stands for.")


class OwnerFilter(django_filters.FilterSet):  # type: ignore[misc]
    q = Text("name", "icontains", help_text="Part of the name.")
    kind = OneOf(Owner.Kind.values)


def find_owner(user: User, name: str) -> Owner:
    found = Directory().find(name)
    if not (found and owners_for(user).filter(pk=found.pk).exists()):
        raise ValidationError({"owner": f"There is no person or team called {name}."})
    return found


class OwnersApi(Api):
    serializer_class = OwnerSerializer
    rows_for = staticmethod(owners_for)

    def require_change(self, owner: Owner) -> None:
        if not may_change(self.user, owner):
            raise PermissionDenied(f"{owner} works in accounts that are not yours. Ask someone who has them all.")

    def require_free(self, owner: Owner, field: str, names: list[str]) -> None:
        directory = Directory()
        for name in names:
            if name_key(name) in RESERVED:
                raise ValidationError({field: f"The word {name} has a meaning of its own in filters."})
            if directory.find(name) not in (None, owner):
                raise ValidationError({field: f"The name {name} already stands for another person or team."})

    @transaction.atomic
    def save(self, owner: Owner, asked: dict[str, Any]) -> Response:
        is_new, earlier = owner.pk is None, owner.name
        aliases = asked.get("aliases", [] if is_new else [alias.name for alias in owner.aliases.all()])
        owner.name = " ".join(asked.get("name", earlier).split())
        if name_key(owner.name) != name_key(earlier):
            self.require_free(owner, "name", [owner.name])
            aliases = aliases if is_new else [*aliases, earlier]  # what has the old name keeps its owner
        self.require_free(owner, "aliases", asked.get("aliases", []))
        owner.address = asked.get("address", owner.address)
        if is_new or "accounts" in asked:
            owner.accounts = accounts_given(asked.get("accounts"), self.user)
        owner.save()
        distinct = {name_key(name): name for name in aliases if name_key(name) != name_key(owner.name)}
        owner.aliases.all().delete()
        OwnerAlias.objects.bulk_create(OwnerAlias(owner=owner, name=name) for name in distinct.values())
        if "members" in asked:
            self._set_members(owner, asked["members"])
        action, account = "owner.added" if is_new else "owner.changed", audited_account(owner.accounts)
        AuditEvent.record(self.user, action, owner, account=account, **asked)
        return self.show(self.get_queryset().get(pk=owner.pk), 201 if is_new else 200)

    def _set_members(self, team: Owner, names: list[str]) -> None:
        """The members whom the caller cannot see stay."""
        people = {one.name.lower(): one.pk for one in self.get_queryset().filter(kind="person").prefetch_related(None)}
        if unknown := [name for name in names if name.lower() not in people]:
            raise ValidationError({"members": f"There is no user called {unknown[0]}."})
        hidden = team.members.exclude(pk__among=people.values()).values_list("pk", flat=True)
        team.members.set([*hidden, *(people[name.lower()] for name in names)])


class OwnerList(OwnersApi, ListApi):
    """Teams, and every user as a person."""

    filterset_class = OwnerFilter

    def post(self, request: Request) -> Response:
        """Adds a team."""
        return self.save(Owner(kind=Owner.Kind.TEAM), self.body(OwnerSerializer))


class OneOwner(OwnersApi, DetailApi):
    """Returns one person or team."""

    def patch(self, request: Request, pk: int) -> Response:
        """Changes a team, or a person's aliases. Only an admin changes another person's address."""
        owner, asked = self.get_object(), self.body(OwnerSerializer, partial=True)
        self.require_change(owner)
        if owner.kind == Owner.Kind.PERSON:
            if fixed := sorted(asked.keys() & {"name", "members", "accounts"}):
                raise ValidationError({fixed[0]: "Only a team has this setting."})
            redirected = asked.get("address", owner.address) != owner.address and owner.name != self.user.username
            if redirected and not self.user.may(Permission.ADMINISTER):
                raise PermissionDenied("Only an admin may change another person's address.")
        return self.save(owner, asked)

    @transaction.atomic
    def delete(self, request: Request, pk: int) -> Response:
        """Removes a team with its rules and aliases. What names it directly or by a tag keeps the name."""
        team = self.get_object()
        self.require_change(team)
        if team.kind == Owner.Kind.PERSON:
            raise ValidationError("Every user is a person here, so only a team can be removed.")
        if not all(self.user.covers(rule.accounts) for rule in team.rules.all()):
            raise PermissionDenied(f"{team} has a rule for accounts that are not yours.")
        AuditEvent.record(self.user, "owner.removed", team, account=audited_account(team.accounts))
        team.delete()
        return Response(status=204)


class OwnAddress(OwnersApi):
    to_write = Permission.VIEW

    def get_object(self) -> Owner:
        person: Owner = self.get_queryset().get(kind=Owner.Kind.PERSON, name__iexact=self.user.username)
        return person

    def get(self, request: Request) -> Response:
        """The caller, as an owner."""
        return self.show(self.get_object())

    @extend_schema(request=AddressSerializer)
    def patch(self, request: Request) -> Response:
        """Sets the caller's own email address."""
        return self.save(self.get_object(), self.body(AddressSerializer))


class Aliases(OwnersApi):
    @extend_schema(request=AliasSerializer)
    def post(self, request: Request) -> Response:
        """Links a name that stands for nobody to a person or a team."""
        asked = self.body(AliasSerializer)
        owner = find_owner(self.user, asked["owner"])
        self.require_change(owner)
        self.require_free(owner, "name", [asked["name"]])
        return self.save(owner, {"aliases": [*(alias.name for alias in owner.aliases.all()), asked["name"]]})
