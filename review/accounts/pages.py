"""Renders the pages for accounts, scans and workflows."""

import json
from typing import Any

from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from lineage.connectors.glue.workflows import workflows_of
from lineage.ingest.connector import services
from lineage.ingest.scans import is_known_region, next_scan_at, policies
from lineage.models import Job, Scan, Source
from review.accounts.scans_api import LineFilter, ScanFilter, scans_for
from review.roles import Permission
from review.web.access import caller, page
from review.web.filters import count_of, filtered
from review.web.paging import page_of


@page()
def accounts(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    sources = Source.objects.within(user.scope).annotate(
        job_count=count_of(Job.objects.filter(source=OuterRef("pk"), deleted_at=None)),
        last=Subquery(Scan.objects.filter(source=OuterRef("pk")).order_by("-pk").values("pk")[:1]),
    )
    shown = page_of(request, sources.order_by("account", "region"))
    last = {scan.source_id: scan for scan in Scan.objects.filter(pk__in=[source.last for source in shown])}
    rows = [(source, last.get(source.pk)) for source in shown]
    return render(request, "review/accounts/accounts.html", {"page": shown, "rows": rows})


@page(Permission.ADMINISTER)
def account(request: HttpRequest, pk: int) -> HttpResponse:
    source = get_object_or_404(Source.objects.within(caller(request).scope), pk=pk)
    shown = policies(source)
    context = {
        "source": source,
        "principal": shown["principal"],
        "trust": json.dumps(shown["trust"], indent=2),
        "permissions": json.dumps(shown["permissions"], indent=2),
        "next_scan_at": next_scan_at(source),
        "services": _services(source),
        "known_region": is_known_region(source.region),
        "jobs": source.jobs.filter(deleted_at=None).count(),
    }
    return render(request, "review/accounts/account.html", context)


def _services(source: Source) -> list[dict[str, Any]]:
    states = {state.service: state for state in source.service_states.defer("bookmark")}
    return [
        {
            "name": name,
            "title": connector.title,
            "on": name in source.connectors,
            "state": states.get(name),
            "options": dict.fromkeys(connector.option_patterns, "") | source.connectors.get(name, {}),
        }
        for name, connector in services().items()
    ]


@page()
def scans(request: HttpRequest) -> HttpResponse:
    shown = page_of(request, filtered(ScanFilter, request, scans_for(caller(request))).order_by("-pk"))
    context = {"page": shown, "states": Scan.State.values, "live": any(scan.active for scan in shown)}
    return render(request, "review/accounts/scans.html", context)


@page()
def scan(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(scans_for(caller(request)), pk=pk)
    shown = page_of(request, filtered(LineFilter, request, found.lines.select_related("job")).order_by("-pk"))
    lines = [(line, line.text.removeprefix(f"{line.job}: ")) for line in shown]
    return render(request, "review/accounts/scan.html", {"scan": found, "page": shown, "lines": lines})


@page()
def workflows(request: HttpRequest) -> HttpResponse:
    sources = Source.objects.within(caller(request).scope).filter(triggers__isnull=False).distinct()
    shown = list(sources.order_by("account", "region"))
    source = next((one for one in shown if str(one.pk) == request.GET.get("source")), shown[0] if shown else None)
    flows = workflows_of(source) if source else []
    jobs = Job.objects.filter(source=source).only("last_run_at", "last_run_state").in_bulk() if flows else {}
    for item in (item for flow in flows for stage in flow["stages"] for item in stage):
        item["job"] = jobs.get(item["job_id"])
    return render(request, "review/accounts/workflows.html", {"sources": shown, "source": source, "workflows": flows})
