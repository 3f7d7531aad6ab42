"""Renders the review queue, a job's review page with its panes, and a decision's page."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Case, Q, When
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone

from lineage import graph
from lineage.analysis.report import Json
from lineage.ingest.jobs.run_history import last_runs
from lineage.models import Analysis, Category, Gap, Job, Origin, Relationship, Status, rules_of
from lineage.models.relationships import changed_since_rejected
from review.models import User
from review.roles import Permission
from review.web.access import caller, page
from review.web.api import Id
from review.web.filters import filtered
from review.web.lookups import accounts_of
from review.web.paging import COUNTED_AHEAD, number_in, page_of
from review.web.report_serializers import KINDS
from review.web.visibility import visible_to
from review.workbench import highlighting
from review.workbench.decisions_api import decisions_for, rulings_for, with_edges
from review.workbench.files_api import changes_of, files_for
from review.workbench.queue import EdgeFilter, Edges, Selection, by_status
from review.workbench.queue_rows import queue_rows
from review.workbench.rulings import left_pending

EDGES_IN_PAGE = 2000


def _choices(user: User) -> dict[str, Any]:
    return {"statuses": Status.values, "kinds": KINDS, "origins": Origin.values, "tags": graph.tag_names(user.scope)}


@page()
def queue(request: HttpRequest) -> HttpResponse:
    user, seen_at = caller(request), timezone.now()
    given = {name: value for name, value in request.GET.dict().items() if value and name in EdgeFilter.base_filters}
    conditions = {"status": Status.PENDING.value, **given}
    selection = Selection(request, conditions)
    total = selection.count()
    listed, rows = selection.page(request, ahead=1 if total is None else COUNTED_AHEAD)
    more = total is None and listed.has_other_pages()
    total = sum(row["edges"] for row in rows) if total is None else total
    left = selection.left_by_job()
    skipped = {} if "left_pending" in given else left  # a decision takes them only when the filter asks for them
    decidable = max(total - sum(skipped.values()), 0)
    on_page = selection.ids(listed) if user.may(Permission.DECIDE) else None
    in_all = None if more else selection.ids() if on_page and listed.has_other_pages() else on_page
    context = {
        "page": listed,
        "rows": queue_rows(rows, left, skipped),
        "skipped": sum(skipped.values()),
        "decidable": f"{decidable:,}{' or more' * more} {conditions['status']} edge{pluralize(decidable)}",
        "at_most": None if more else decidable,
        "ids_on_page": on_page,
        "ids_in_all": in_all,
        "amount": f"{total:,}{' or more' * more} {conditions['status']} edge{pluralize(total)}",
        "conditions": conditions,
        "filtering": bool(given),
        "seen_at": seen_at.isoformat(),
        "accounts": accounts_of(user),
        "systems": Job.Kind.values,
        **_choices(user),
    }
    return render(request, "review/workbench/queue.html", context)


@page()
def review(request: HttpRequest, pk: int) -> HttpResponse:
    user, seen_at = caller(request), timezone.now()
    job = get_object_or_404(Job.objects.within(user.scope), pk=pk)
    every = Relationship.objects.filter(job=job)
    wanted = number_in(request, "edge")
    kept = every if request.GET.get("status") else every.filter(~Q(status=Status.RETIRED) | Q(pk=wanted))
    edges = _in_reading_order(filtered(EdgeFilter, request, kept))
    ids = list(edges.values_list("pk", flat=True)) if wanted else []
    number = ids.index(wanted) // EDGES_IN_PAGE + 1 if wanted in ids and "page" not in request.GET else None
    listed = page_of(request, edges, EDGES_IN_PAGE, number)
    gaps = Gap.objects.open().shown().filter(job=job).order_by("pk")[:EDGES_IN_PAGE]
    counts = by_status(job.summaries.all())
    left = set(left_pending(every).values_list("pk", flat=True))
    context = {
        "job": job,
        "page": listed,
        "targets": _grouped(*(visible_to([one.to_json() for one in some], user) for some in (listed, gaps))),
        "counts": counts,
        "left": left,
        "was_rejected": set(every.filter(changed_since_rejected()).values_list("pk", flat=True)),
        "live": sum(counts.values()) - counts[Status.RETIRED],
        "next_job": _next_job(request, job),
        "seen_at": seen_at.isoformat(),
        **_choices(user),
    }
    return render(request, "review/workbench/review.html", context)


def _in_reading_order(edges: Any) -> Edges:
    """By target: where the dataset comes from, each of its columns, and then what decides its rows."""
    part = Case(When(category=Category.TABLE, then=0), When(category=Category.VALUE, then=1), default=2)
    target = (Coalesce("target__merged_into__name", "target__name"), Coalesce("target__merged_into", "target"))
    ordered: Edges = edges.shown().order_by(*target, part, "target_column", "category", "source__name", "source_column")
    return ordered


def _grouped(edges: Iterable[Json], gaps: Iterable[Json]) -> list[dict[str, Any]]:
    """Each target dataset with its groups. A group is a column, or (table), (rows) or (unknown)."""
    targets: dict[int | None, dict[str, Any]] = {}

    def group(end: Json | None, otherwise: str) -> list[Json]:
        target = targets.setdefault(end and end["dataset_id"], {"end": end, "groups": {}})  # type: ignore[arg-type]
        column = end and end["column"]
        rows: list[Json] = target["groups"].setdefault((column or otherwise, bool(column)), [])
        return rows

    for edge in edges:
        group(edge["target"], "table" if edge["kind"] == "table" else "rows").append(edge)
    for gap in gaps:
        group(gap["target"], "unknown").append(gap)
    return list(targets.values())


def _next_job(request: HttpRequest, job: Job) -> Job | None:
    """The next by name that waits under the same filters, and after the last the first."""
    waiting = Selection(request, request.GET.dict() | {"status": Status.PENDING.value})
    others = waiting.jobs().exclude(pk=job.pk).order_by("name", "pk")
    return others.filter(name__gte=job.name).exclude(name=job.name, pk__lt=job.pk).first() or others.first()


@page()
def edge(request: HttpRequest, pk: int) -> HttpResponse:
    """The review page's detail pane."""
    user = caller(request)
    found = get_object_or_404(Relationship.objects.within(user.scope).shown(), pk=pk)
    assert found.revision
    earlier = found.prior or found.revisions.filter(pk__lt=found.revision.pk).order_by("pk").last()
    if earlier and rules_of(earlier.origin).cumulative:  # a run has no code to compare with
        earlier = None
    changed_at = found.job.code_changed_at
    # Beside a changed edge, the code is compared with what was decided on. Beside a new one, with its last version.
    compare = found.status == Status.PENDING and (earlier or (changed_at and found.revision.created_at >= changed_at))
    since = None if not compare else earlier.analysis_id if earlier and earlier.analysis_id else "last"
    context = {
        "edge": visible_to(found.to_json(), user),
        "left": left_pending(Relationship.objects.filter(pk=pk)).exists(),
        "earlier": earlier if compare else None,
        "run": last_runs([pk]).get(pk),
        "claims": found.claims.order_by("pk").values("origin", "key", "seen_at"),
        "manual": found.claims.filter(origin=Origin.MANUAL).exists(),
        "rulings": found.rulings.select_related("decision").order_by("-pk")[:20],
        **_code(user, found.job, found.revision.analysis, found.revision.evidence, since),
    }
    return render(request, "review/workbench/edge.html", context)


@page()
def gap(request: HttpRequest, pk: int) -> HttpResponse:
    """The review page's detail pane."""
    user = caller(request)
    found = get_object_or_404(Gap.objects.within(user.scope).shown(), pk=pk)
    context = {"gap": visible_to(found.to_json(), user), **_code(user, found.job, found.analysis, found.evidence, None)}
    covers = "column" if found.target_column else "dataset" if found.target_id else "job"
    return render(request, "review/workbench/gap.html", context | {"covers": covers})


def _code(user: User, job: Job, analysis: Analysis | None, evidence: list[Json], since: int | str | None) -> Json:
    """The files of an analysis, the cited ones first, and the evidence with the address of each file."""
    files: dict[str, Json] = {}
    analysis = analysis or job.analyses.filter(origin=Origin.STATIC, current=True).order_by("pk").first()
    if analysis and user.may(Permission.READ_CODE):
        changes = changes_of(job, since if isinstance(since, int) else None) if since else []
        changed = {change.uri for change in changes}
        for file in analysis.files.order_by("pk"):
            url = reverse("file", args=[file.pk]) + (f"?since={since}" if file.uri in changed else "")
            files[file.uri] = {"id": file.pk, "uri": file.uri, "url": url, "changed": file.uri in changed}
    cited = {item.get("file") for item in evidence}
    return {
        "files": sorted(files.values(), key=lambda file: not (file["uri"] in cited or file["changed"])),
        "evidence": [{**item, "in": files.get(item.get("file", ""))} for item in visible_to(evidence, user)],
        "arguments": analysis.arguments if analysis else {},
    }


@page(Permission.READ_CODE)
def file(request: HttpRequest, pk: int) -> HttpResponse:
    """The review page's code pane. `since` is an analysis to compare with, or `last`."""
    found = get_object_or_404(files_for(caller(request)).select_related("artefact", "analysis__job"), pk=pk)
    change = None
    if since := request.GET.get("since"):
        analysis = None if since == "last" else Id().run_validation(since)
        change = next((one for one in changes_of(found.analysis.job, analysis) if one.uri == found.uri), None)
    text = found.text
    lines = highlighting.diff(found.uri, change.before, text) if change else highlighting.lines(found.uri, text)
    return render(request, "review/workbench/file.html", {"file": found, "lines": lines})


@page()
def decision(request: HttpRequest, pk: int) -> HttpResponse:
    user = caller(request)
    found = get_object_or_404(decisions_for(user), pk=pk)
    rulings = with_edges(rulings_for(user).filter(decision=found)).select_related("relationship__revision")
    context = {
        "decision": found,
        "page": page_of(request, rulings.order_by("pk")),
        "undone_by": found.undone_by.first(),
    }
    return render(request, "review/workbench/decision.html", context)
