"""Renders the list of hints, one hint with what it closed, and the form that gives one."""

import re

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from lineage import hints
from lineage.analysis.hints import CELL, HintKind, split_cell
from lineage.analysis.report import Json
from lineage.hints.offers import sharing_jobs
from lineage.models import Dataset, EdgeSummary, Gap, Hint, Status
from review.gaps.api import described
from review.hints.api import JOBS_OFFERED, HintFilter, hints_for
from review.hints.serializers import HintSerializer
from review.inventory.datasets_api import columns_of
from review.inventory.gaps_api import open_gaps
from review.models import User
from review.roles import Permission
from review.web.access import caller, page
from review.web.filters import filtered
from review.web.lookups import find_dataset
from review.web.paging import number_in, page_of
from review.web.visibility import visible_to

IN_USE = f"{Hint.State.ACTIVE},{Hint.State.SUGGESTED}"


def columns_form(dataset: Dataset, user: User) -> Json:
    return {"kind": HintKind.COLUMNS, "dataset": dataset, "named": [one.name for one in columns_of(dataset, user)]}


def gap_form(gap: Gap, user: User) -> Json:
    offer = hints.offer(gap)
    others = sharing_jobs(gap, user.scope).exclude(pk=gap.job_id).order_by("name").only("name")
    return {
        "kind": offer.kind,
        "gap": gap,
        "offer": offer,
        "subject": user.visibility.text(_called(gap) if offer.kind is HintKind.FUNCTION else offer.subject),
        "header": _needed_columns(gap, offer.subject),
        "others": others[:JOBS_OFFERED],
    }


def _called(gap: Gap) -> str:
    """A gap about a module quotes the call of one of its functions."""
    code = " ".join(item.get("snippet", "") for item in gap.evidence)
    call = re.search(rf"\b{re.escape(gap.subject)}(?:\.\w+)+(?=\()", code)
    return call[0] if call else gap.subject


def _needed_columns(gap: Gap, rows: str) -> str:
    """Those of a control table that the job's gaps need, as a header row."""
    subjects = gap.job.gaps.filter(ended_at=None, subject__startswith=CELL).values_list("subject", flat=True)
    return ",".join(sorted({column for own, column in map(split_cell, subjects) if own == rows}))


@page(Permission.DECIDE)
def new_hint(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    if name := request.GET.get("dataset"):
        form = columns_form(find_dataset(user, name), user)
    else:
        form = gap_form(get_object_or_404(open_gaps(user).shown(), pk=number_in(request, "gap")), user)
    return render(request, "review/gaps/new_hint.html", {"form": form})


@page()
def hint_list(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    asked = request.GET.dict() | {"state": request.GET.get("state") or IN_USE}
    paged = page_of(request, filtered(HintFilter, request, hints_for(user), asked).order_by("-pk"))
    counts = Hint.objects.within(user.scope).aggregate(
        suggested=Count("pk", filter=Q(state=Hint.State.SUGGESTED)),
        contradicted=Count("pk", filter=Q(state=Hint.State.ACTIVE) & ~Q(contradiction="")),
    )
    context = {
        "page": paged,
        "hints": visible_to(HintSerializer(paged, many=True).data, user),
        "states": Hint.State.values,
        "kinds": [kind.value for kind in HintKind],
    }
    return render(request, "review/gaps/hints.html", context | counts)


@page()
def hint(request: HttpRequest, pk: int) -> HttpResponse:
    user = caller(request)
    found = get_object_or_404(hints_for(user), pk=pk)
    shown = visible_to(HintSerializer(found).data, user)
    jobs = [job["id"] for job in shown["jobs"]]
    pending = dict(EdgeSummary.objects.filter(job__among=jobs, status=Status.PENDING).values_list("job", "edges"))
    left = dict(open_gaps(user).filter(job__among=jobs).values_list("job").annotate(Count("pk")))
    closed = found.answered_gaps.within(user.scope) if found.state == Hint.State.ACTIVE else Gap.objects.none()
    paged = page_of(request, closed.shown().order_by("pk"))
    header = list(shown["rows"][0]) if "rows" in shown else []
    context = {
        "hint": shown,
        # A template would take a key such as `items` or `values` for the dictionary's method, or the reverse.
        "values": shown.get("values"),
        "added": shown.get("effect", {}).get("adds", {}).items(),
        "renamed": shown.get("effect", {}).get("renames", {}).items(),
        "row_header": header,
        "rows": [[row.get(name) for name in header] for row in shown.get("rows", ())],
        "jobs": [job | {"pending": pending.get(job["id"], 0), "gaps": left.get(job["id"], 0)} for job in shown["jobs"]],
        "waiting": hints.waiting_jobs().within(user.scope).count(),
        "page": paged,
        "gaps": visible_to(described(list(paged)), user),
        "opened": len(hints.gaps_from(found, user.scope)),
        "notice": user.visibility.text(hints.notice_on(found, user.scope)),
        "closed": closed.aggregate(gaps=Count("pk"), jobs=Count("job", distinct=True)),
    }
    return render(request, "review/gaps/hint.html", context)
