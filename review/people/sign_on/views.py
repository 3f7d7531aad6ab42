"""Redirects to the identity provider and handles its callback. Both are GETs, since forms may not leave the site."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from review.models import AuditEvent
from review.people import sessions
from review.people.sign_in import sign_in_page
from review.people.sign_on import provider, provisioning

NOT_SET_UP = "Single sign-on is not set up."
ATTEMPT_SECONDS = 3600


@never_cache
@require_GET
def begin(request: HttpRequest) -> HttpResponse:
    then = sessions.local_url(request.GET.get("next", ""))
    if not (sign_on := settings.HEADWATER_OIDC):
        return sign_in_page(request, then, NOT_SET_UP)
    path = reverse("sign-on-callback")
    back = settings.HEADWATER_PUBLIC_URL + path if settings.HEADWATER_PUBLIC_URL else request.build_absolute_uri(path)
    try:
        response = provider.begin(sign_on, request, back, then)
    except provider.Failure as failure:
        return sign_in_page(request, then, str(failure), failure.status)
    if not request.user.is_authenticated:
        request.session.set_expiry(ATTEMPT_SECONDS)
    return response


@never_cache
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    if not (sign_on := settings.HEADWATER_OIDC):
        return sign_in_page(request, "", NOT_SET_UP)
    then, address = provider.destination(request), sessions.address_of(request)
    try:
        person = provisioning.admit(sign_on, provider.finish(sign_on, request), address)
    except provider.Failure as failure:
        if isinstance(failure, provider.Untrusted):
            AuditEvent.record(provisioning.PROVIDER, "sign_in.refused", "", comment=str(failure), address=address)
        if isinstance(failure, provisioning.Denied):
            sessions.close(request)
        return sign_in_page(request, then, str(failure), failure.status)
    sessions.open_for(request, person, "provider")
    return redirect(then or settings.LOGIN_REDIRECT_URL)
