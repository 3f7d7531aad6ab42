"""Renders the pages of runs and of a dataset's snapshots."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from lineage.models import Job, Run, Snapshot
from lineage.store.names import Place, place_choices
from lineage.store.names.spelling import tidied
from review.runs.runs_api import RunFilter, details_of, runs_for, with_datasets
from review.runs.snapshots_api import SnapshotFilter
from review.runs.template_tags import history_of
from review.web.access import caller, page
from review.web.filters import Text, filtered
from review.web.lookups import accounts_of, find_dataset, find_place
from review.web.name_filters import JobSearch
from review.web.paging import number_in, page_of
from review.web.screen import Screen


class RunSearch(RunFilter):
    """A person may type only part of a job's name, or of a run's id."""

    job = JobSearch()
    run_id = Text(method="identified")

    def identified(self, runs: QuerySet[Run], _: str, text: str) -> QuerySet[Run]:
        whole = runs.filter(run_id=text)
        return whole if whole.exists() else runs.filter(run_id__icontains=tidied(text))


@page()
def runs(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    screen = Screen(
        request,
        job=Job.objects.within(user.scope).filter(pk=number_in(request, "job_id") or 0).first(),
        states=[state.lower() for state in (*Run.State.values, "TIMEOUT", "ERROR")],
        accounts=accounts_of(user),
    )
    with screen.attempt() as context:
        shown = page_of(request, filtered(RunSearch, request, runs_for(user)), 50)
        node = find_place(user, named).dataset if (named := request.GET.get("dataset", "").strip()) else None
        context |= {"page": shown, "runs": with_datasets(list(shown), user, node), "dataset": node}
        context["reference"] = node and place_choices([Place(node)], user.scope)[0].value
    return screen.show("runs/runs")


@page()
def run(request: HttpRequest, pk: int) -> HttpResponse:
    user = caller(request)
    return render(request, "review/runs/run.html", details_of(get_object_or_404(runs_for(user), pk=pk), user))


@page()
def snapshots(request: HttpRequest, pk: int) -> HttpResponse:
    user = caller(request)
    node = find_dataset(user, str(pk))
    shown = page_of(request, filtered(SnapshotFilter, request, history_of(node, user)))
    context = {"dataset": node, "page": shown, "operations": Snapshot.Operation.values}
    return render(request, "review/runs/snapshots.html", context)
