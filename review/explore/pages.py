"""Renders the Search, Graph, Impact, Tags, History and Graph store pages."""

from collections import Counter
from datetime import timedelta
from typing import Any

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone

from lineage import graph, store
from lineage.analysis.field_paths import dotted
from lineage.ingest import scans
from lineage.models import Access, Dataset, Relationship, Status, TagSuggestion
from lineage.store.fields import fields_of
from lineage.store.names import JobForDataset, place_choices
from lineage.suggested_tags import caveats
from review.explore import impact_results, search
from review.explore.history_api import PeriodSerializer, difference_for
from review.explore.impact_api import ChangeSerializer
from review.explore.tags_api import TaggedSerializer, find_origin, find_tag, stops_for, tags_for
from review.inventory.datasets_api import columns_of, datasets_for
from review.models import User
from review.roles import Permission
from review.web.access import caller, page
from review.web.api import Id, Serializer
from review.web.lookups import find_place
from review.web.paging import PAGE_SIZE, number_in, page_of
from review.web.screen import Screen
from review.web.visibility import visible_to

SHORT_LIST = 12
SAMPLED_READS = 2000
CHANGES = {
    "drop": "The jobs that name it fail, and the datasets that they write stop updating or lose this data.",
    "rename": "The jobs that name it have to take the new name. Until they do, the effect is the same as dropping it.",
    "retype": "The new type flows downstream until a cast. Joins, filters and groups may select different rows.",
}
PERIODS = {"Last day": 1, "Last week": 7, "Last 30 days": 30}


class EdgeLinkSerializer(Serializer):
    edge = Id()


@page()
def find(request: HttpRequest) -> HttpResponse:
    screen = Screen(request, text=request.GET.get("q", "").strip())
    with screen.attempt() as context:
        if context["text"]:
            asked = screen.asked(search.WordsSerializer)
            end = (number_in(request, "page") or 1) * PAGE_SIZE if asked["type"] else SHORT_LIST
            found = {type: search.matches(asked["q"], type, screen.user, end) for type in search.TYPES}
            context["counts"] = {type: f"{len(rows):,}{'+' * rows.capped}" for type, rows in found.items()}
            if total := sum(map(len, found.values())):
                context["total"] = f"{total:,}{'+' * any(rows.capped for rows in found.values())}"
            listed: dict[str, Any] = {type: rows[:SHORT_LIST] for type, rows in found.items()}
            if only := asked["type"]:
                context["page"] = page_of(request, found[only])
                listed = {only: context["page"]}
            context["groups"] = [
                (
                    type,
                    len(found[type]) > len(rows) and context["counts"][type],
                    [search.result(type, row, screen.user) for row in rows],
                )
                for type, rows in listed.items()
            ]
    return screen.show("explore/search")


@page()
def drawing(request: HttpRequest) -> HttpResponse:
    screen = Screen(request)
    with screen.attempt() as context:
        if name := request.GET.get("dataset", "").strip():
            context["dataset"], column = _start_of_drawing(screen.user, name)
            if column:
                view = request.GET.dict() | {"dataset": context["dataset"].pk, "column": column}
                return redirect(reverse("graph", query=view))
            context["tag_names"] = graph.tag_names(screen.user.scope)
            return screen.show("explore/graph")
        if request.GET.get("edge"):
            return _around_edge(screen)
    screen.context["busiest"] = _busiest(screen.user)
    return screen.show("explore/graph_start")


def _start_of_drawing(user: User, name: str) -> store.Place:
    """A job that writes one dataset is drawn with it, so there is nothing to choose."""
    try:
        return find_place(user, name)
    except JobForDataset as error:
        if len(error.choices) != 1:
            raise
        return find_place(user, error.choices[0].value)


def _around_edge(screen: Screen) -> HttpResponse:
    """A link needs only an edge's id: the view is that of its target, with the edge's column lit."""
    asked = screen.asked(EdgeLinkSerializer)
    edge = get_object_or_404(Relationship.objects.within(screen.user.scope).shown(), pk=asked["edge"])
    source, target = map(screen.user.visibility.shown, (edge.source, edge.target))
    view = {"dataset": target.pk, "show": source.pk, "column": edge.target_column}
    if edge.source_column and not edge.target_column:
        view |= {"column": edge.source_column, "of": source.pk}
    if edge.status == Status.PENDING and not edge.stale:
        view["pending"] = "true"
    query = {key: value for key, value in view.items() if value} | screen.request.GET.dict()
    return redirect(reverse("graph", query=query))


def _busiest(user: User) -> list[tuple[Dataset, int]]:
    """Suggests the datasets that most jobs read. In a large estate, only the latest reads are sampled."""
    reads = Access.objects.filter(current=True, writes=False)
    reads = reads if user.scope is None else reads.filter(job__account__in=user.scope)
    sample = Counter(dataset for dataset, _ in set(reads.order_by("-pk").values_list("dataset", "job")[:SAMPLED_READS]))
    chosen = sorted(sample, key=lambda dataset: (-sample[dataset], dataset))[:SHORT_LIST]
    jobs = dict(reads.filter(dataset__among=chosen).values_list("dataset").annotate(jobs=Count("job", distinct=True)))
    datasets = datasets_for(user).filter(pk__among=jobs).order_by("name")
    return sorted(((dataset, jobs[dataset.pk]) for dataset in datasets), key=lambda pair: -pair[1])


@page()
def impact(request: HttpRequest) -> HttpResponse:
    change = request.GET.get("change", "")
    change = change if change in CHANGES else "drop"
    screen = Screen(request, changes=list(CHANGES), change=change, consequence=CHANGES[change])
    with screen.attempt() as context:
        if request.GET.get("dataset", "").strip():
            asked = screen.asked(ChangeSerializer)
            node = find_place(screen.user, asked["dataset"]).dataset
            [choice] = place_choices([store.Place(node)], screen.user.scope)
            context |= {"dataset": node, "reference": choice.value, "as_of": asked["as_of"]}
            fields = fields_of(node, screen.user.scope)
            columns = (one.name for one in columns_of(node, screen.user))
            context["columns"] = [dotted(name, field) for name in columns for field in ("", *fields.get(name, ()))]
            context["column"] = column = find_place(screen.user, asked["dataset"], asked["column"]).column
            answer = graph.impact(node, column, as_of=asked["as_of"], scope=screen.user.scope)
            context |= _reached(request, answer, asked["type"])
    if "dataset" not in screen.context:
        screen.context["busiest"] = _busiest(screen.user)
    return screen.show("explore/impact")


def _reached(request: HttpRequest, answer: graph.Impact, type: str | None) -> dict[str, Any]:
    counts = Counter(item.type for item in answer.items)
    outside = [item for item in (*answer.items, *answer.possible) if item.leaves_estate]
    return {
        "answer": answer,
        "counts": {type: counts[type] for type in impact_results.TYPES},
        "page": page_of(request, list(impact_results.of_type(answer.items, type))),
        "possible": list(impact_results.of_type(answer.possible, type)),
        "gaps": visible_to([gap.to_json() for gap in answer.gaps], caller(request)),
        "exits": _by_dataset(outside),
        "caveats": impact_results.caveats(answer),
        "unscanned": scans.unscanned_note(scans.unscanned(caller(request).scope)),
    }


def _by_dataset(items: list[graph.Item]) -> list[tuple[graph.Item, list[str]]]:
    """Returns the first item of each dataset, with the names of its columns among the items."""
    found: dict[int | None, tuple[graph.Item, list[str]]] = {}
    for item in items:
        found.setdefault(item.dataset_id, (item, []))[1].extend(filter(None, [item.full_column]))
    return list(found.values())


@page()
def tags(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    columns, stops = (
        dict(rows.values_list("name").annotate(Count("pk"))) for rows in (tags_for(user), stops_for(user))
    )
    names = graph.tag_names(user.scope)
    progress = graph.tag_progress(names, user.scope)
    rows = [
        {"name": one.name, "columns": columns.get(one.name, 0), "stops": stops.get(one.name, 0), "progress": one}
        for one in progress
    ]
    context = {"page": page_of(request, rows), "tag_names": names, "live": any(one.state != "done" for one in progress)}
    context["waiting"] = TagSuggestion.objects.pending().within(user.scope).count()
    return render(request, "review/explore/tags.html", context)


@page(Permission.ADMINISTER)
def graph_store(request: HttpRequest) -> HttpResponse:
    return render(request, "review/explore/store.html", {"status": graph.status()})


@page()
def tagged(request: HttpRequest) -> HttpResponse:
    screen = Screen(request)
    asked = screen.asked(TaggedSerializer)
    user, tag = screen.user, find_tag(screen.user, asked["tag"])
    origins, stops = tags_for(user).filter(name=tag), stops_for(user).filter(name=tag)
    part = request.GET.get("part", "")
    screen.context |= {"tag": tag, "part": part, "origin_count": origins.count(), "stop_count": stops.count()}
    with screen.attempt() as context:
        if part == "columns":
            context["page"] = page_of(request, origins.order_by("dataset__name", "column", "field", "pk"))
            context["origins"] = [(tag, user.visibility.shown(tag.dataset)) for tag in context["page"]]
        elif part == "stops":
            context["page"] = page_of(request, stops.select_related("relationship__revision").order_by("-pk"))
            context["stops"] = [
                (stop, visible_to(stop.relationship.to_json(), user), stop.holds) for stop in context["page"]
            ]
        else:
            context["dataset"], context["column"] = node, column = find_origin(user, tag, asked)
            answer = graph.tagged_data(tag, scope=user.scope, dataset=node, column=column)
            context |= _reached(request, answer, asked["type"])
            context["suggestions"] = [] if node else caveats.of_tag(tag, user.scope)
    return screen.show("explore/tagged")


@page()
def history(request: HttpRequest) -> HttpResponse:
    now = timezone.now().replace(second=0, microsecond=0)
    periods = {label: now - timedelta(days=days) for label, days in PERIODS.items()}
    screen = Screen(request, periods=periods)
    with screen.attempt() as context:
        context["period"] = period = screen.asked(PeriodSerializer, since=periods["Last week"])
        context["difference"] = difference = difference_for(screen.user, period)
        pairs: dict[str, list[tuple[graph.TraversedEdge | None, graph.TraversedEdge | None]]] = {
            "removed": [(edge, None) for edge in difference.removed],
            "changed": list(difference.changed),
            "added": [(None, edge) for edge in difference.added],
        }
        context["counts"] = {change: len(pairs[change]) for change in reversed(pairs)}
        only = request.GET.get("change")
        rows = [(change, *pair) for change in pairs if only == change or only not in pairs for pair in pairs[change]]
        context["page"] = listed = page_of(request, rows)
        context["rows"] = [
            {
                "change": change,
                "edge": (after or before).to_json(),
                "before": before and after and before.to_json(),
                "asset": (after or before).target_dataset.kind in Dataset.ASSETS,
            }
            for change, before, after in listed
        ]
    return screen.show("explore/history")
