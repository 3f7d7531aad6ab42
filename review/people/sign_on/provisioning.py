"""Creates or updates the user for an identity that the provider has verified."""

import re
from dataclasses import asdict
from datetime import timedelta
from itertools import count

from django.db import IntegrityError, transaction
from django.utils import timezone

from review.models import AuditEvent, User
from review.people.sign_on.groups import Grant, strongest
from review.people.sign_on.provider import Failure, Identity
from review.people.sign_on.settings import SignOn

PROVIDER = "identity provider"


class Denied(Failure):
    status = 403


def admit(sign_on: SignOn, identity: Identity, address: str) -> User:
    """Gives the person what their groups now grant. Raises `Denied` once a refusal and its effects are stored."""
    grant = strongest(sign_on.grants, identity.groups)
    with transaction.atomic():
        person = _known(identity)
        if person and not person.is_active:
            cause = "Your account is switched off in Headwater. An admin can switch it on under People."
        elif grant:
            return _granted(person or _created(identity, grant), grant, sign_on.token_days)
        else:
            cause = "None of your groups gives access to Headwater. Ask its admin which one to join."
            if person:
                person.vouched_until = timezone.now()
                person.end_sessions()
                person.save()
        AuditEvent.record(
            PROVIDER,
            "sign_in.refused",
            person or _name(identity),
            comment=cause,
            issuer=identity.issuer,
            subject=identity.subject,
            groups=[group[:200] for group in identity.groups if group.isprintable()][:50],
            address=address,
        )
    raise Denied(cause)


def _known(identity: Identity) -> User | None:
    """Finds the user by issuer and subject. At many providers, people choose their own name and e-mail address."""
    return User.objects.select_for_update().filter(issuer=identity.issuer, subject=identity.subject).first()


def _name(identity: Identity) -> str:
    return re.sub(r"[^\w.@+-]+", "-", User.normalize_username(identity.name)).strip("-")[:140] or "person"


def _created(identity: Identity, grant: Grant) -> User:
    fields = {"issuer": identity.issuer, "subject": identity.subject, **asdict(grant)}
    names = (_name(identity) + (f"-{number}" if number > 1 else "") for number in count(1))
    while True:
        person = User(username=next(name for name in names if not User.objects.named(name).exists()), **fields)
        person.set_unusable_password()
        try:
            with transaction.atomic():
                person.save()
        except IntegrityError:  # another request took the name, or was the same person's
            if same := _known(identity):
                return same
        else:
            AuditEvent.record(PROVIDER, "user.created", person, **fields)
            return person


def _granted(person: User, grant: Grant, days: int) -> User:
    changes = {field: value for field, value in asdict(grant).items() if getattr(person, field) != value}
    for field, value in changes.items():
        setattr(person, field, value)
    person.vouched_until = timezone.now() + timedelta(days=days)
    person.save()
    if changes:
        AuditEvent.record(PROVIDER, "user.changed", person, **changes)
    return person
