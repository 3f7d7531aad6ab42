"""Creates tokens and passwords for commands such as `headwater token`, which need no sign-in."""

import secrets

from django.core.exceptions import ValidationError
from django.db import transaction

from lineage.store import Refused
from review.models import AuditEvent, Token, User
from review.roles import Role, includes

OPERATOR = "command line"


@transaction.atomic
def token_for(name: str, role: str) -> str:
    token, secret = Token.issue(_user(name, role), role, label="From the command line")
    AuditEvent.record(OPERATOR, "token.issued", token.user, prefix=token.prefix, role=role)
    return secret


@transaction.atomic
def password_for(name: str, role: str) -> str:
    user, password = _user(name, role), secrets.token_hex(10)
    user.set_password(password)
    user.save()
    AuditEvent.record(OPERATOR, "user.password", user)
    return password


def _user(name: str, role: str) -> User:
    if role not in Role.values:
        raise Refused(f"{role!r} is not a role: choose from {', '.join(Role.values)}")
    try:
        name = User._meta.get_field("username").clean(User.normalize_username(name.strip()), None)
    except ValidationError as error:
        raise Refused(f"{name[:40]!r} cannot be a name. {error.messages[0]}") from None
    user, created = User.objects.get_or_create(
        username__iexact=name, defaults={"username": name, "role": role, "password": "!"}
    )
    if created:
        AuditEvent.record(OPERATOR, "user.created", user, role=role)
    if user.issuer:
        raise Refused(f"{user} signs in through the identity provider: use another name")
    if not user.is_active:
        raise Refused(f"{user} is switched off: an admin can switch them on under People")
    if not includes(user.role, role):
        raise Refused(f"{user} has the role {user.role}, which does not include {role}: use another name")
    return user
