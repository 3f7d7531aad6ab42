"""Opens and closes browser sessions. Every method of signing in ends in `open_for`."""

import ipaddress
from datetime import timedelta

from django.conf import settings
from django.contrib.auth import login, logout
from django.contrib.sessions.models import Session
from django.http import HttpRequest
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme

from review.models import AuditEvent, User
from review.web.middleware import SESSION_TOKEN


def open_for(request: HttpRequest, user: User, method: str) -> None:
    now = timezone.now()
    Session.objects.filter(expire_date__lt=now).delete()
    request.session.flush()
    login(request, user)
    # A fixed time, because Django would restart a duration at each change of the session.
    request.session.set_expiry(now + timedelta(seconds=settings.SESSION_COOKIE_AGE))
    request.session[SESSION_TOKEN] = user.token and user.token.pk
    token = {"prefix": user.token.prefix} if user.token else {}
    AuditEvent.record(user, "sign_in.succeeded", user, method=method, address=address_of(request), **token)


def close(request: HttpRequest) -> None:
    if request.user.is_authenticated:
        AuditEvent.record(request.user, "sign_in.ended", request.user, address=address_of(request))
    logout(request)


def local_url(url: str) -> str:
    """The address if it is a path on this site, or else nothing."""
    return url if url.startswith("/") and url.isprintable() and url_has_allowed_host_and_scheme(url, None) else ""


def address_of(request: HttpRequest) -> str:
    """The client's IP address. It is empty where a proxy does not tell it, since all clients would then share one."""
    peer = _address(request.META.get("REMOTE_ADDR", ""))
    if not peer or peer.is_loopback or settings.SECURE_PROXY_SSL_HEADER:
        # Only the last entry is the proxy's own. The client may have written the others.
        peer = _address(request.headers.get("X-Forwarded-For", "").rpartition(",")[2])
    return str(peer or "")


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text.strip().partition("%")[0])
    except ValueError:
        return None
