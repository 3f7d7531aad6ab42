"""Stores users, their API tokens and recent failed sign-ins."""

from __future__ import annotations

import hashlib
import secrets
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.validators import RegexValidator
from django.db import DatabaseError, models
from django.db.models.functions import Lower
from django.utils import timezone

from lineage.models.statements import compiled
from lineage.store.visibility import Visibility
from review.roles import GRANTS, Permission, Role

# A colon is kept for actors that are not people, as in "policy:Plain copies".
user_name = RegexValidator(r"^[\w.@+-]+\Z", "A name has only letters, digits and . @ + - _")


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> User:
        return self.named(username or "").get()

    def named(self, name: str) -> models.QuerySet[User]:
        return self.filter(username__iexact=name)


class User(AbstractBaseUser):
    """A person or a tool. Users are switched off and never deleted, so that a name in the audit log stays theirs."""

    username = models.CharField(max_length=150, unique=True, validators=[user_name])
    role = models.CharField(max_length=16, choices=Role, default=Role.VIEWER)
    accounts = models.JSONField(null=True, blank=True)  # The AWS accounts that they see; null is all.
    reads_code = models.BooleanField(default=False, help_text="Grants source code to a viewer.")
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)
    issuer = models.TextField(blank=True, default="", help_text="The identity provider; empty for a local user.")
    subject = models.CharField(max_length=255, blank=True, default="")  # The provider's lasting id for them.
    vouched_until = models.DateTimeField(null=True)  # When their tokens lapse, unless they sign on again.
    session_round = models.PositiveIntegerField(default=0)  # Sessions of an earlier round have ended.

    objects: ClassVar[UserManager] = UserManager()
    USERNAME_FIELD = "username"

    token: Token | None = None
    """The token that this request came with, whose role may be narrower than the user's."""

    class Meta:
        constraints = [
            models.UniqueConstraint(Lower("username"), name="one_user_per_name"),
            models.UniqueConstraint("issuer", "subject", condition=~models.Q(issuer=""), name="one_user_per_identity"),
        ]

    @property
    def acting_role(self) -> str:
        return self.token.role if self.token else self.role

    @property
    def scope(self) -> frozenset[str] | None:
        return None if self.accounts is None else frozenset(self.accounts)

    @cached_property
    def visibility(self) -> Visibility:
        """A user is loaded again for each request, so this is cached for one request."""
        return Visibility(self.scope)

    def may(self, permission: Permission) -> bool:
        if permission is Permission.READ_CODE and self.reads_code:
            permission = Permission.VIEW
        return permission in GRANTS[self.role] & GRANTS[self.acting_role]

    def covers(self, accounts: list[str] | None) -> bool:
        """Whether all of these accounts are in the user's scope. None stands for every account."""
        return self.scope is None or (accounts is not None and self.scope.issuperset(accounts))

    def end_sessions(self) -> None:
        """Takes effect when the user is saved."""
        self.session_round += 1

    def get_session_auth_hash(self) -> str:
        return super().get_session_auth_hash() + str(self.session_round or "")


class LoginAttempt(models.Model):
    """A recent password that was wrong, or is still being checked. The password itself is not kept."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    address = models.CharField(max_length=45, blank=True, db_index=True)


class TokenQuerySet(models.QuerySet["Token"]):
    def live(self) -> TokenQuerySet:
        now = timezone.now()
        vouched = models.Q(user__vouched_until=None) | models.Q(user__vouched_until__gt=now)
        return self.filter(vouched, revoked_at=None, expires_at__gt=now, user__is_active=True)


class Token(models.Model):
    """An API token. Its secret has 256 random bits, so a plain digest protects it as well as a slow one would."""

    DEFAULT_DAYS = 90
    MAX_DAYS = 730

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    label = models.CharField(max_length=100, blank=True)
    role = models.CharField(max_length=16, choices=Role)
    prefix = models.CharField(max_length=12)  # The secret's first characters, to tell tokens apart.
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    objects = TokenQuerySet.as_manager()

    @classmethod
    def issue(cls, user: User, role: str, label: str = "", days: int = DEFAULT_DAYS) -> tuple[Token, str]:
        """A new token, and its secret, which cannot be had again."""
        secret = f"hw_{secrets.token_hex(36)}"
        expires_at = timezone.now() + timedelta(days=days)
        token = cls.objects.create(
            user=user, role=role, label=label, prefix=secret[:11], digest=_digest(secret), expires_at=expires_at
        )
        return token, secret

    @classmethod
    def find(cls, secret: str) -> Token | None:
        """Finds a valid token."""
        return _valid(_tokens(_digest(secret), by="digest"))

    @classmethod
    def find_by_id(cls, pk: int) -> Token | None:
        return _valid(_tokens(pk, by="pk"))

    @classmethod
    def holder_of(cls, secret: str) -> str:
        """The name of the user to whom this token was issued, even if it is no longer valid, or else nothing."""
        return cls.objects.filter(digest=_digest(secret)).values_list("user__username", flat=True).first() or ""

    @property
    def state(self) -> str:
        now, vouched_until = timezone.now(), self.user.vouched_until
        if self.revoked_at:
            return "revoked"
        if self.expires_at <= now:
            return "expired"
        return "suspended" if vouched_until and vouched_until <= now else "active"

    def note_use(self, now: datetime) -> None:
        # To the minute only: a write for every request would queue a busy client on this row.
        if not self.last_used_at or now - self.last_used_at > timedelta(minutes=1):
            with suppress(DatabaseError):  # reading goes on while the database's disk is full
                Token.objects.filter(pk=self.pk).update(last_used_at=now)


@compiled
def _tokens(value: int | str, *, by: str) -> Iterable[Token]:
    return Token.objects.filter(**{by: value}).select_related("user")


def _valid(tokens: list[Token]) -> Token | None:
    return next((token for token in tokens if token.user.is_active and token.state == "active"), None)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
