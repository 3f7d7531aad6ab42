"""Renders the list of policies, and each policy with its preview."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from lineage import graph
from lineage.suggested_tags import caveats
from lineage.suggested_tags.suggesting import TAG
from review.models import Policy
from review.policies.api import PREVIEW_PAGE, policies_for, preview_of
from review.policies.matching import ORIGINS
from review.web.access import caller, page
from review.web.paging import page_of
from review.web.report_serializers import KINDS

CHOICES = {"origins": ORIGINS, "kinds": KINDS}


@page()
def policies(request: HttpRequest) -> HttpResponse:
    shown = page_of(request, policies_for(caller(request)).order_by("name", "pk"))
    suggested = Policy(origins=["static", "declared"], min_confidence=0.95)
    return render(request, "review/policies/policies.html", {"page": shown, "policy": suggested, **CHOICES})


@page()
def policy(request: HttpRequest, pk: int) -> HttpResponse:
    user = caller(request)
    found = get_object_or_404(policies_for(user), pk=pk)
    preview = preview_of(found, user)
    shown = page_of(request, preview["listed"], PREVIEW_PAGE, ahead=preview["edges"] + 1)
    context = {"policy": found, "preview": preview, "page": shown, "tags": graph.tag_names(user.scope), **CHOICES}
    context["suggestions"] = caveats.of_tag(TAG, user.scope)
    return render(request, "review/policies/policy.html", context)
