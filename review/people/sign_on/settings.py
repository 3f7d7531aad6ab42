"""Defines `settings.HEADWATER_OIDC`, which the appliance fills from the environment."""

from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from review.people.sign_on.groups import Grant


@dataclass(frozen=True)
class SignOn:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    grants: dict[str, Grant]
    groups_claim: str
    scopes: str
    ca_file: str
    proxy: str = field(repr=False)  # it may hold a password
    token_days: int


def is_secure_url(url: str) -> bool:
    """Whether what is sent to this address is safe from the network."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme == "https":
            return bool(parts.hostname)
        return parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    return False
