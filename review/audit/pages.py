"""Renders the audit log's page."""

from django.http import HttpRequest, HttpResponse

from lineage.models.base import distinct
from review.audit.api import EventFilter, events_for
from review.web.access import caller, page
from review.web.filters import filtered
from review.web.lookups import accounts_of
from review.web.paging import page_of
from review.web.screen import Screen


@page()
def audit(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    events = events_for(user)
    screen = Screen(
        request, actors=distinct(events, "actor"), actions=distinct(events, "action"), accounts=accounts_of(user)
    )
    with screen.attempt() as context:
        context["page"] = page_of(request, filtered(EventFilter, request, events).order_by("-pk"))
    return screen.show("audit/audit")
