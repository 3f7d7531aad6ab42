"""Renders the Purge page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from review.audit.triggers import PURGE
from review.models import AuditEvent
from review.purge.api import require_every_account
from review.roles import Permission
from review.web.access import caller, page
from review.web.paging import page_of


@page(Permission.ADMINISTER)
def purge(request: HttpRequest) -> HttpResponse:
    require_every_account(caller(request))
    earlier = AuditEvent.objects.filter(action__startswith=PURGE).order_by("-pk")
    return render(request, "review/purge/purge.html", {"page": page_of(request, earlier)})
