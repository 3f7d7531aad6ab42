"""Renders the list of suggested tags."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from lineage import graph
from lineage.models import TagSuggestion
from lineage.suggested_tags.background import is_up_to_date
from lineage.suggested_tags.vocabulary import Category
from review.tag_suggestions.api import SuggestionFilter, reasons_for, suggestions_for
from review.web.access import caller, page
from review.web.filters import filtered
from review.web.lookups import accounts_of
from review.web.paging import page_of


@page()
def suggestions(request: HttpRequest) -> HttpResponse:
    user, seen_at = caller(request), timezone.now()
    searched = is_up_to_date()  # first, so that an empty list is not called complete just as the worker fills it
    rows = filtered(SuggestionFilter, request, suggestions_for(user))
    listed = page_of(request, rows.order_by("-confidence", "dataset__name", "column", "field", "pk"))
    conditions = {name: value for name in SuggestionFilter.base_filters if (value := request.GET.get(name))}
    context = {
        "page": listed,
        "rows": [(one, user.visibility.shown(one.dataset), reasons_for(one, user)) for one in listed],
        "total": rows.count(),
        "status": conditions.get("status", TagSuggestion.Status.PENDING),
        "conditions": conditions,
        "filtering": bool(conditions.keys() - {"status"}),
        "categories": [category.value for category in Category],
        "confidences": ["0.6", "0.7", "0.8", "0.9"],
        "accounts": accounts_of(user),
        "tag_names": graph.tag_names(user.scope),
        "waiting": TagSuggestion.objects.pending().within(user.scope).count(),
        "searched": searched,
        "seen_at": seen_at.isoformat(),
    }
    return render(request, "review/tag_suggestions/suggestions.html", context)
