"""Reads the settings of single sign-on from the environment. See docs/operator/users.md."""

import os

from django.core.exceptions import ImproperlyConfigured

from appliance.environment import number, text, url
from review.people.sign_on import groups
from review.people.sign_on.settings import SignOn, is_secure_url


def provider() -> SignOn | None:
    if not any(text(name) for name in os.environ if name.startswith("HEADWATER_OIDC_")):
        return None
    for name in ("HEADWATER_OIDC_ISSUER", "HEADWATER_OIDC_CLIENT_ID", "HEADWATER_OIDC_GROUPS"):
        if not text(name):
            raise ImproperlyConfigured(f"Single sign-on also needs {name}.")
    url("HEADWATER_OIDC_PROXY", "http", "https")
    issuer = url("HEADWATER_OIDC_ISSUER", "https", "http")
    if not issuer or not is_secure_url(issuer.geturl()) or issuer.username or issuer.query or issuer.fragment:
        raise ImproperlyConfigured("HEADWATER_OIDC_ISSUER must start with https://, and have no user name or query.")
    try:
        grants = groups.parse(text("HEADWATER_OIDC_GROUPS"))
    except ValueError as error:
        raise ImproperlyConfigured(f"HEADWATER_OIDC_GROUPS {error}.") from None
    scopes = text("HEADWATER_OIDC_SCOPES", "profile email").replace(",", " ").split()
    return SignOn(
        issuer=text("HEADWATER_OIDC_ISSUER").removesuffix("/.well-known/openid-configuration"),
        client_id=text("HEADWATER_OIDC_CLIENT_ID"),
        client_secret=text("HEADWATER_OIDC_CLIENT_SECRET"),
        grants=grants,
        groups_claim=text("HEADWATER_OIDC_GROUPS_CLAIM", "groups"),
        scopes=" ".join(dict.fromkeys(["openid", *scopes])),
        ca_file=text("HEADWATER_OIDC_CA_FILE"),
        proxy=text("HEADWATER_OIDC_PROXY"),
        token_days=min(number("HEADWATER_OIDC_TOKEN_DAYS", 30), 730),  # no token lasts longer
    )
