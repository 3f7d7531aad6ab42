"""Renders the People, API tokens and profile pages."""

from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from review.models import Token, User
from review.people.api import tokens_of, users_managed_by
from review.roles import Permission, Role, includes
from review.web.access import caller, page
from review.web.lookups import unknown_accounts
from review.web.paging import page_of


@page(Permission.ADMINISTER)
def people(request: HttpRequest) -> HttpResponse:
    shown = page_of(request, users_managed_by(caller(request)).order_by("username"))
    context = {
        "page": shown,
        "unknown": unknown_accounts(account for one in shown for account in one.accounts or ()),
        "roles": Role.values,
        "person": User(accounts=caller(request).accounts),
        "passwords": settings.HEADWATER_PASSWORDS,
    }
    return render(request, "review/people/people.html", context)


@page(Permission.ADMINISTER)
def person(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(users_managed_by(caller(request)), pk=pk)
    context = {"person": found, "roles": Role.values, "passwords": settings.HEADWATER_PASSWORDS}
    return render(request, "review/people/person.html", context)


@page()
def tokens(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    owners = users_managed_by(user).filter(Q(issuer="") | Q(pk=user.pk), is_active=True).order_by("username")
    context = {
        "page": page_of(request, tokens_of(user).order_by("-pk")),
        "owners": owners if user.may(Permission.ADMINISTER) else (),
        "roles": [role for role in Role.values if includes(user.role, role)],
        "days": Token.DEFAULT_DAYS,
        "max_days": Token.MAX_DAYS,
    }
    return render(request, "review/people/tokens.html", context)


@page()
def profile(request: HttpRequest) -> HttpResponse:
    return render(request, "review/people/profile.html", {"passwords": settings.HEADWATER_PASSWORDS})
