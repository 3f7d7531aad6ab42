"""The API that manages users, passwords and API tokens."""

from typing import Any

from django.conf import settings
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.password_validation import validate_password
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, Throttled, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from review.models import AuditEvent, Token, User
from review.models.people import user_name
from review.people import sessions, throttle
from review.roles import Permission, Role, includes
from review.web.api import AccountId, Api, DetailApi, ListApi, Serializer, WarningText
from review.web.errors import about


def users_managed_by(admin: User) -> QuerySet[User]:
    """An admin of some accounts manages only people who see no others."""
    if admin.scope is None:
        return User.objects.all()
    return User.objects.filter(pk__in=[user.pk for user in User.objects.all() if admin.covers(user.accounts)])


def tokens_of(user: User) -> QuerySet[Token]:
    tokens = Token.objects.select_related("user")
    if user.may(Permission.ADMINISTER):
        return tokens.filter(user__in=users_managed_by(user))
    if user.token:  # a narrow token must not revoke its user's wider ones
        tokens = tokens.filter(role__in=[role for role in Role.values if includes(user.token.role, role)])
    return tokens.filter(user=user)


class Password(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(
            max_length=500, write_only=True, trim_whitespace=False, validators=[validate_password], **options
        )

    def to_internal_value(self, data: Any) -> str:
        if not settings.HEADWATER_PASSWORDS:
            raise ValidationError("Passwords are switched off.")
        return super().to_internal_value(data)


class Name(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        return User.normalize_username(super().to_internal_value(data))


class PersonSerializer(Serializer):
    id = serializers.IntegerField(read_only=True)
    name = Name(source="username", max_length=150, validators=[user_name])
    role = serializers.ChoiceField(Role.values)
    accounts = serializers.ListField(
        child=AccountId(), allow_null=True, required=False, max_length=1000, help_text="Null is every account."
    )
    reads_code = serializers.BooleanField(required=False, help_text="Grants source code to a viewer.")
    active = serializers.BooleanField(source="is_active", required=False)
    password = Password(required=False)
    last_sign_in = serializers.DateTimeField(source="last_login", read_only=True, allow_null=True)
    issuer = serializers.CharField(read_only=True, help_text="The identity provider; empty for a local user.")
    subject = serializers.CharField(read_only=True, help_text="The provider's id for them.")
    warning = WarningText()


class PeopleApi(Api):
    to_read = to_write = Permission.ADMINISTER
    serializer_class = PersonSerializer
    queryset = User.objects.none()
    rows_for = staticmethod(users_managed_by)

    def save(self, person: User, changes: dict[str, Any], action: str) -> None:
        if person.issuer and any(getattr(person, field) != changes[field] for field in changes.keys() - {"is_active"}):
            raise ValidationError(f"{person} signs on through the identity provider, so only `active` can be changed.")
        was_active = person.is_active
        if password := changes.pop("password", None):
            person.set_password(password)
        for field, value in changes.items():
            setattr(person, field, value)
        if not self.user.covers(person.accounts):
            raise ValidationError({"accounts": f"Choose among your own: {', '.join(self.user.accounts or ())}."})
        if person == self.user and (person.role, person.scope, person.is_active) != (Role.ADMIN, self.user.scope, True):
            raise ValidationError("Another admin must change your own role, accounts or state.")
        if was_active and not person.is_active:  # for good: switching them on again brings back neither
            person.end_sessions()
        person.save()
        AuditEvent.record(self.user, action, person, **changes, **({"password": "set"} if password else {}))
        if not person.is_active:
            for token in person.tokens.filter(expires_at__gt=timezone.now()):
                _revoke(token, self.user)


def _revoke(token: Token, actor: User) -> None:
    if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        AuditEvent.record(actor, "token.revoked", token.user, prefix=token.prefix)


class People(PeopleApi, ListApi):
    """Lists the people and tools that you manage."""

    def post(self, request: Request) -> Response:
        """Adds a person or a tool. Without a password, only a token lets them in."""
        fields = self.body(PersonSerializer)
        if User.objects.named(fields["username"]).exists():
            raise ValidationError({"name": "That name is taken."})
        person = User()
        person.set_unusable_password()
        try:
            with transaction.atomic():
                self.save(person, fields, "user.created")
        except IntegrityError:
            raise ValidationError({"name": "That name is taken."}) from None
        return self.show_with_accounts(person, 201)


class Person(PeopleApi, DetailApi):
    """Returns one person or tool."""

    @transaction.atomic
    def patch(self, request: Request, pk: int) -> Response:
        """Switching someone off also ends their sessions and revokes their tokens."""
        person = User.objects.select_for_update().get(pk=self.get_object().pk)
        changes = self.body(PersonSerializer, partial=True)
        if changes.pop("username", person.username) != person.username:
            raise ValidationError({"name": "A name cannot change, because the audit log refers to it."})
        self.save(person, changes, "user.changed")
        return self.show_with_accounts(person)


class PasswordChangeSerializer(Serializer):
    old_password = serializers.CharField(max_length=500, trim_whitespace=False)
    password = Password()


class Me(Api):
    to_write = Permission.SIGN_IN
    serializer_class = PersonSerializer

    def get(self, request: Request) -> Response:
        """The caller."""
        return self.show(self.user)

    @extend_schema(request=PasswordChangeSerializer, responses=PersonSerializer)
    def post(self, request: Request) -> Response:
        """Changes the caller's password, which ends their other sessions."""
        change = self.body(PasswordChangeSerializer)
        address = sessions.address_of(request)
        try:
            if not throttle.check_attempt(self.user, address, lambda: self.user.check_password(change["old_password"])):
                raise ValidationError({"old_password": "That is not your password, or too many wrong ones were tried."})
        except throttle.TooManyAttempts as refusal:
            raise Throttled(detail=about("old_password", str(refusal))) from None
        self.user.set_password(change["password"])
        with transaction.atomic():
            self.user.save(update_fields=["password"])
            AuditEvent.record(self.user, "user.password", self.user)
        if request.auth is None:
            update_session_auth_hash(request, self.user)
        return self.show(self.user)


class TokenSerializer(Serializer):
    id = serializers.IntegerField(read_only=True)
    user = serializers.CharField(max_length=150, required=False, help_text="The caller, unless an admin names another.")
    label = serializers.CharField(max_length=100, allow_blank=True, default="")  # type: ignore[assignment]
    role = serializers.ChoiceField(Role.values, required=False, help_text="The user's role, or one that it includes.")
    days = serializers.IntegerField(min_value=1, max_value=Token.MAX_DAYS, default=Token.DEFAULT_DAYS, write_only=True)
    prefix = serializers.CharField(read_only=True)
    state = serializers.ChoiceField(
        ["active", "expired", "revoked", "suspended"],
        read_only=True,
        help_text="A suspended token works again once its user signs on through the identity provider.",
    )
    created_at = serializers.DateTimeField(read_only=True)
    expires_at = serializers.DateTimeField(read_only=True)
    last_used_at = serializers.DateTimeField(read_only=True, allow_null=True)


class IssuedTokenSerializer(TokenSerializer):
    secret = serializers.CharField(help_text="Shown this once.")


class TokensApi(Api):
    to_write = Permission.SIGN_IN
    serializer_class = TokenSerializer
    queryset = Token.objects.none()
    rows_for = staticmethod(tokens_of)


class Tokens(TokensApi, ListApi):
    """Lists your API tokens or, for an admin, everyone's."""

    @extend_schema(responses={201: IssuedTokenSerializer})
    @transaction.atomic
    def post(self, request: Request) -> Response:
        """Issues a token. Its secret is shown only in this answer."""
        fields = self.body(TokenSerializer)
        if self.user.token and not self.user.may(Permission.ADMINISTER):
            raise PermissionDenied("Only an admin's token can issue tokens. Sign in with a browser to issue your own.")
        owner = self._owner(fields.get("user", self.user.username))
        role = fields.get("role", owner.role)
        if not includes(owner.role, role):
            raise ValidationError({"role": f"{owner} has the role {owner.role}, which does not include {role}."})
        token, secret = Token.issue(owner, role, fields["label"], fields["days"])
        AuditEvent.record(self.user, "token.issued", owner, prefix=token.prefix, role=role)
        return Response({**TokenSerializer(token).data, "secret": secret}, 201)

    def _owner(self, name: str) -> User:
        if name.lower() == self.user.username.lower():
            return self.user
        if not self.user.may(Permission.ADMINISTER):
            raise PermissionDenied(about("user", "Only an admin can issue a token for someone else."))
        owner = users_managed_by(self.user).filter(username__iexact=name, is_active=True).first()
        if owner is None:
            raise ValidationError({"user": "No active user has that name."})
        if owner.issuer:
            raise ValidationError({"user": f"{owner} signs on through the identity provider, and issues their own."})
        return owner


class OneToken(TokensApi):
    @transaction.atomic
    def delete(self, request: Request, pk: int) -> Response:
        """Revokes the token. It stays in the list."""
        _revoke(self.get_object(), self.user)
        return Response(status=204)
