"""Renders the overview and the pages for jobs, datasets, drift and assets."""

from itertools import accumulate
from typing import Any

from django.db.models import OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from lineage import graph
from lineage.connectors.glue.workflows import order_around
from lineage.ingest import scans
from lineage.models import (
    Column,
    Dataset,
    Drift,
    EdgeSummary,
    Job,
    Relationship,
    Status,
    Tag,
    origins_where,
)
from lineage.store.fields import split_column
from lineage.store.identity import node_id
from lineage.store.names import Place, place_choices
from lineage.suggested_tags import caveats
from review.accounts.scans_api import scans_for
from review.audit.api import events_for
from review.inventory.assets_api import AssetSerializer, assets_for, retired_asset
from review.inventory.column_rows import column_rows
from review.inventory.dataset_panels import panels_of
from review.inventory.datasets_api import DatasetFilter, datasets_for, jobs_using, queries_of
from review.inventory.drift_api import DriftFilter, dependents_of, described, drift_for, impact_of
from review.inventory.gaps_api import gaps_for, overview_for
from review.inventory.jobs_api import JobFilter, jobs_for
from review.inventory.merge_suggestions_api import suggestions_for
from review.inventory.side_rows import side_of
from review.runtime.pages import reconciliation_summary
from review.web.access import caller, page
from review.web.filters import count_of, filtered
from review.web.lookups import accounts_of, datasets_of, find_column, find_dataset
from review.web.ownership import with_owners
from review.web.paging import page_of
from review.web.visibility import visible_to
from review.workbench.queue import JOB_FIELDS

SHORT_LIST = 8


@page()
def overview(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    totals = overview_for(user)
    incomplete = jobs_for(user).filter(deleted_at=None, coverage__in=[Job.Coverage.FAILED, Job.Coverage.PARTIAL])
    waiting = (
        EdgeSummary.objects.within(user.scope).filter(status=Status.PENDING).values(*JOB_FIELDS, "edges", "changed")
    )
    live = sum(totals["edges"].values()) - totals["edges"][Status.RETIRED]
    context = {
        "totals": totals,
        "unscanned": scans.unscanned_note(totals["unscanned"]),
        "failing": any(one.failed for one in totals["unscanned"]),
        "job_count": sum(totals["jobs"].values()),
        "shares": _bar_segments(
            {name: totals["jobs"][name] for name in ("complete", "partial", "failed", "unanalysed")}
        ),
        "gap_count": sum(totals["gaps"].values()),
        "reviewed": 1 - totals["edges"][Status.PENDING] / live if live else None,
        "incomplete": incomplete.order_by("coverage", "name")[:SHORT_LIST],
        "waiting": waiting.order_by("-changed", "-edges", "job__name")[:SHORT_LIST],
        "events": events_for(user).exclude(action__startswith="sign_in.").order_by("-pk")[:SHORT_LIST],
    }
    return render(request, "review/inventory/overview.html", context)


def _bar_segments(counts: dict[str, int]) -> list[dict[str, Any]]:
    widths = [round(100 * count / max(1, sum(counts.values())), 2) for count in counts.values()]
    starts = accumulate(widths, initial=0.0)
    return [
        {"name": name, "count": count, "start": start, "width": width}
        for (name, count), start, width in zip(counts.items(), starts, widths, strict=False)
    ]


@page()
def jobs(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    found = filtered(JobFilter, request, jobs_for(user), {"deleted": "false", **request.GET.dict()})
    paged = page_of(request, found.order_by("name", "pk"))
    context = {
        "page": paged,
        "rows": [(job, scans.is_chosen(job)) for job in with_owners(paged)],
        "scanned": any(job.source_id for job in paged),
        "scans": scans_for(user).filter(ended_at=None),
        "accounts": accounts_of(user),
        "coverages": Job.Coverage.values,
        "kinds": [kind for kind in Job.Kind.values if kind != Job.Kind.ASSET],
    }
    return render(request, "review/inventory/jobs.html", context)


@page()
def job(request: HttpRequest, pk: int) -> HttpResponse:
    user = caller(request)
    found = get_object_or_404(jobs_for(user), pk=pk)
    context = {
        "job": found,
        "chosen": scans.is_chosen(found),
        "order": order_around(found),
        "beside": visible_to(reconciliation_summary(found), user),
        "reads": datasets_of(found, user, writes=False),
        "writes": datasets_of(found, user, writes=True),
        "gaps": gaps_for(user).filter(job=found).order_by("-cost", "pk")[:100],
        "analyses": found.analyses.filter(current=True)
        .exclude(origin__in=origins_where(lambda rules: rules.cumulative))
        .defer("lookups")
        .prefetch_related("files")
        .order_by("pk"),
    }
    return render(request, "review/inventory/job.html", context)


@page()
def datasets(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    found = filtered(DatasetFilter, request, datasets_for(user))
    counted = found.annotate(width=count_of(Column.objects.within(user.scope).filter(dataset=OuterRef("pk"))))
    context = {
        "page": page_of(request, counted.order_by("name", "pk")),
        "accounts": accounts_of(user),
        "kinds": Dataset.Kind.values,
        "systems": Dataset.objects.within(user.scope).systems(),
    }
    return render(request, "review/inventory/datasets.html", context)


@page()
def dataset(request: HttpRequest, pk: int) -> HttpResponse:
    user = caller(request)
    node = find_dataset(user, str(pk))
    column = find_column(user, node, request.GET.get("column"))
    context: dict[str, Any] = {"dataset": node, "column": column, **panels_of(node, user)}
    tags: dict[graph.Vertex, list[graph.ColumnTag]] = {}
    try:
        walk = graph.Walk.published(None, user.scope)
        held, start = graph.HeldTags([node.pk], user.scope, possible=True, walk=walk), walk.start(node, column)
        tags = held.among(Tag.objects.all())
        context["suggestions"] = caveats.of_dataset(node, None, user.scope, held=held)
        context["sides"] = {side: side_of(walk, start, side) for side in ("upstream", "downstream")}
    except graph.GraphUnavailable as error:
        context["graph_error"] = error
    context["possible_tags"] = tags.get(graph.Vertex(node.pk), [])
    uses = graph.RecentUse([node], user.scope)
    context["columns"] = list(column_rows(node, user, tags, uses))
    if use := uses.of(node):
        whole = column and split_column(column, {row.column.name for row in context["columns"]})[0]
        context |= {"recent_use": use, "queries": queries_of(node, whole, user)}
    return render(request, "review/inventory/dataset.html", context)


@page()
def merge_suggestions(request: HttpRequest) -> HttpResponse:
    paged = page_of(request, visible_to(suggestions_for(caller(request)), caller(request)))
    return render(request, "review/inventory/merge_suggestions.html", {"page": paged})


@page()
def drifts(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    found = filtered(DriftFilter, request, drift_for(user), {"open": "true", **request.GET.dict()})
    context = {
        "page": page_of(request, found.order_by("-pk")),
        "accounts": accounts_of(user),
        "changes": Drift.Change.values,
        "ended": request.GET.get("open") == "false",
    }
    return render(request, "review/inventory/drifts.html", context)


@page()
def drift(request: HttpRequest, pk: int) -> HttpResponse:
    user = caller(request)
    found = get_object_or_404(drift_for(user), pk=pk)
    paged = page_of(request, dependents_of(found, user).order_by("-confirmed", "pk"))
    node = found.dataset and user.visibility.node(found.dataset)
    context = {
        "drift": found,
        "subject": user.visibility.shown(found.dataset) if found.dataset else found.job,
        "dataset": node,
        "writers": jobs_using(node_id(node), user.scope, writes=True).exclude(pk=found.job_id)[:50]
        if node and found.job_id
        else (),
        "page": paged,
        "dependents": described(paged, user),
        "impact": impact_of(found, user),
    }
    return render(request, "review/inventory/drift.html", context)


@page()
def assets(request: HttpRequest) -> HttpResponse:
    paged = page_of(request, filtered(DatasetFilter, request, assets_for(caller(request))).order_by("name", "pk"))
    listed = visible_to(AssetSerializer(with_owners(paged), many=True).data, caller(request))
    context = {"page": paged, "assets": listed, "kinds": Dataset.ASSETS, "systems": ("quicksight", "sagemaker")}
    return render(request, "review/inventory/assets.html", context)


@page()
def asset(request: HttpRequest, pk: int) -> HttpResponse:
    user = caller(request)
    node = assets_for(user).filter(pk=pk).first() or retired_asset(user, pk)
    found = visible_to(AssetSerializer(with_owners([node])[0]).data, user) | {"retired_at": node.missing_at}
    sources = Dataset.objects.in_bulk([end["dataset_id"] for end in found["consumes"]])
    places = [Place(user.visibility.shown(sources[end["dataset_id"]])) for end in found["consumes"]]
    for end, (source, _), choice in zip(found["consumes"], places, place_choices(places, user.scope), strict=True):
        # With a column after it, an asset's name might be another asset's.
        end["reference"] = f"{source} #{source.pk}" if source.kind in Dataset.ASSETS else choice.value
    context = {
        "asset": found | {"owner": node.owner},  # the form edits only what is set directly
        "node": node,
        "kinds": Dataset.ASSETS,
        "job": node.job if node.arn else None,
        "pending": Relationship.objects.within(caller(request).scope)
        .filter(target=node, status=Status.PENDING)
        .count(),
        "gaps": gaps_for(caller(request)).filter(target=node).order_by("pk")[:100],
    }
    return render(request, "review/inventory/asset.html", context)
