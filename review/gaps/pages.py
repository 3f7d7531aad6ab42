"""Renders the Gaps screen: the groups, one group with its remedies, and the lists of open and closed gaps."""

from typing import Any

from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from lineage.analysis.hints import HintKind
from lineage.analysis.report import Json
from lineage.models import Gap, Job
from review.gaps.api import GapFilter, described, groups_for
from review.gaps.closing import closed_gaps
from review.gaps.groups import find_group
from review.gaps.hint_pages import columns_form, gap_form
from review.gaps.remedies import hint_for
from review.inventory import gap_costs
from review.inventory.gaps_api import open_gaps
from review.models import User
from review.web.access import caller, page
from review.web.filters import filtered
from review.web.lookups import accounts_of
from review.web.paging import page_of
from review.web.report_serializers import CAUSES
from review.web.visibility import visible_to

GROUPS_IN_PAGE = 50


def _choices(user: User) -> dict[str, Any]:
    return {"accounts": accounts_of(user), "causes": CAUSES, "systems": Job.Kind.values}


def _by_cost(request: HttpRequest, gaps: Any) -> Json:
    user = caller(request)
    paged = page_of(request, gap_costs.ids_by_stored_cost(gaps, user.scope))
    return {"page": paged, "gaps": visible_to(described(gap_costs.costliest_first(paged, user.scope)), user)}


@page()
def groups(request: HttpRequest) -> HttpResponse:
    user, found = caller(request), groups_for(request)
    paged = page_of(request, found, GROUPS_IN_PAGE)
    listed = [group.to_json(user) for group in paged]
    examples = {gap.pk: gap for gap in Gap.objects.shown().filter(pk__among=[group["gap"] for group in listed])}
    context = {
        "page": paged,
        "groups": visible_to([group | {"example": examples[group["gap"]].to_json()} for group in listed], user),
        "gap_count": len({row.pk for group in found for row in group.rows}),
        "accepted": request.GET.get("accepted", "").lower() == "true",
        "any_accepted": open_gaps(user).filter(acceptance__isnull=False).exists(),
    }
    return render(request, "review/gaps/groups.html", context | _choices(user))


@page()
def group(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    found = find_group(user, request.GET.get("id", ""))
    shown = visible_to(found.to_json(user), user)
    context = {"group": shown, **_by_cost(request, Gap.objects.filter(pk__among=found.gap_ids))}
    if (kind := hint_for(found.cause)) is HintKind.COLUMNS:
        dataset = user.visibility.nodes().filter(pk=shown["dataset_id"]).first()  # it may be another account's
        context["form"] = dataset and columns_form(dataset, user)
    elif kind:
        context["form"] = gap_form(Gap.objects.shown().get(pk=shown["gap"]), user)
    return render(request, "review/gaps/group.html", context)


@page()
def every_gap(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    context = _by_cost(request, filtered(GapFilter, request, open_gaps(user)))
    return render(request, "review/gaps/every_gap.html", context | _choices(user))


@page()
def closed(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    found: Any = filtered(GapFilter, request, closed_gaps(user))
    paged = page_of(request, found.shown().order_by(Coalesce("closed_at", "ended_at").desc(), "-pk"))
    context = {"page": paged, "gaps": visible_to(described(list(paged)), user)}
    return render(request, "review/gaps/closed.html", context | _choices(user))
