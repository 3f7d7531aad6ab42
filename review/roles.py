"""Defines the roles and their permissions. A user's scope separately limits which AWS accounts they see."""

from enum import StrEnum

from django.db.models import TextChoices


class Permission(StrEnum):
    """Each value completes the sentence "Your role may not ..."."""

    SIGN_IN = "sign in"
    VIEW = "see lineage"
    READ_CODE = "read source code"
    DECIDE = "decide, tag or annotate"
    ADMINISTER = "administer Headwater"
    INGEST = "send runtime events"


class Role(TextChoices):
    VIEWER = "viewer"
    STEWARD = "steward"
    ADMIN = "admin"
    INGEST = "ingest"


GRANTS: dict[str, frozenset[Permission]] = {
    Role.VIEWER: frozenset({Permission.SIGN_IN, Permission.VIEW}),
    Role.STEWARD: frozenset({Permission.SIGN_IN, Permission.VIEW, Permission.READ_CODE, Permission.DECIDE}),
    Role.ADMIN: frozenset(Permission),
    Role.INGEST: frozenset({Permission.INGEST}),
}


def includes(role: str, other: str) -> bool:
    return GRANTS[other] <= GRANTS[role]
