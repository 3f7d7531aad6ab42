"""Renders the audit log's page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from lineage.models.base import distinct
from review.audit.api import EventFilter, events_for
from review.web.access import caller, page
from review.web.filters import filtered
from review.web.lookups import accounts_of
from review.web.paging import page_of


@page()
def audit(request: HttpRequest) -> HttpResponse:
    events = events_for(caller(request))
    context = {
        "page": page_of(request, filtered(EventFilter, request, events).order_by("-pk")),
        "actors": distinct(events, "actor"),
        "actions": distinct(events, "action"),
        "accounts": accounts_of(caller(request)),
    }
    return render(request, "review/audit/audit.html", context)
