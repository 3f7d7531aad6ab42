"""Renders the list of events, and the comparison of a job's code with its runs."""

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from lineage.analysis.report import Json
from lineage.ingest.events import reconciliation
from lineage.models import Event, Job
from review.runtime.events_api import RuntimeEventFilter, events_for, refusals_for
from review.runtime.reconciliation_api import SeenSerializer, described, edges_seen, job_for
from review.web.access import caller, page
from review.web.filters import filtered
from review.web.name_filters import JobSearch
from review.web.paging import page_of
from review.web.screen import Screen
from review.web.visibility import visible_to

SHOWN_ON_THE_JOB = 8
_LABELS = {"both": "In both", "code": "In code only", "runtime": "At run time only"}
_ORDER = ("target__name", "target_column", "source__name", "source_column", "pk")


def reconciliation_summary(job: Job) -> Json | None:
    """Returns, for the job's page, the counts and the first edges on which code and runs differ."""
    if not reconciliation.has_run(job):
        return None
    differing = edges_seen(job, None).exclude(**{"seen": "both"}).order_by("-seen", *_ORDER)
    tabs = _tabs(job)
    more = sum(count for seen, _, count in tabs if seen != "both") - SHOWN_ON_THE_JOB
    return {"tabs": tabs, "edges": _labelled(described(job, differing[:SHOWN_ON_THE_JOB])), "more": max(more, 0)}


@page()
def code_and_runs(request: HttpRequest, pk: int) -> HttpResponse:
    job, query = job_for(caller(request), pk), SeenSerializer(data={"seen": request.GET.get("seen") or "runtime"})
    query.is_valid(raise_exception=True)
    seen = query.validated_data["seen"]
    listed = page_of(request, edges_seen(job, seen).order_by(*_ORDER))
    edges = visible_to(_labelled(described(job, listed)), caller(request))
    context = {"job": job, "seen": seen, "tabs": _tabs(job), "page": listed, "edges": edges}
    return render(request, "review/runtime/reconciliation.html", context)


class EventSearch(RuntimeEventFilter):
    job = JobSearch()


@page()
def events(request: HttpRequest) -> HttpResponse:
    found = events_for(caller(request))
    unfinished = found.exclude(state=Event.State.DONE).order_by().values_list("state").annotate(Count("pk"))
    screen = Screen(
        request,
        states=Event.State.values,
        unfinished=dict(unfinished),
        refusals=refusals_for(caller(request)).order_by("-last_at"),
    )
    with screen.attempt() as context:
        context["page"] = page_of(request, filtered(EventSearch, request, found).order_by("-pk"))
    return screen.show("runtime/events")


def _tabs(job: Job) -> list[tuple[str, str, int]]:
    counts = reconciliation.counts(job)
    return [(seen, label, counts[seen]) for seen, label in _LABELS.items()]


def _labelled(edges: list[Json]) -> list[Json]:
    return [edge | {"label": _LABELS[edge["seen"]]} for edge in edges]
