"""Renders the Ask and Model pages."""

import json
from urllib.parse import urlencode

from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from rest_framework import serializers

from lineage import graph
from lineage.analysis.report import Json
from lineage.assistant.progress import progress
from lineage.assistant.questions.plans import Subject
from lineage.models import Category, Relationship, Status
from review.assistant.ask_api import QUESTION_CHARACTERS, QuestionSerializer, answer_question, subject_of
from review.assistant.model_api import gaps_for, with_request_state
from review.models import User
from review.web.access import caller, page
from review.web.api import validated
from review.web.paging import page_of
from review.web.visibility import visible_to


@page()
def ask(request: HttpRequest) -> HttpResponse:
    """`q` is a question, with `dataset` and `column`, or the `previous` plan, for "this". A choice has a `plan`."""
    user, given = caller(request), {name: value for name, value in request.GET.dict().items() if value.strip()}
    context: dict[str, object] = {"limit": QUESTION_CHARACTERS, "question": given.get("q", "")}
    if not given.keys() & {"q", "plan", "intent"}:
        about = subject_of(user, given.get("dataset"), given.get("column"))
        examples = _about(about) if about else _examples(user)
        return render(request, "review/assistant/ask.html", context | {"about": about, "examples": examples})
    result = visible_to(answer_question(user, validated(QuestionSerializer, _asked(given))), user)
    for choice in result["choices"]:
        choice["query"] = urlencode({"q": context["question"], "plan": _compact(choice["plan"])})
    return render(request, "review/assistant/ask.html", context | {"result": result, "this": _this(result, given)})


def _asked(given: dict[str, str]) -> Json:
    as_json = serializers.JSONField(binary=True)
    plans = {name: as_json.run_validation(given[name]) for name in ("plan", "previous") if name in given}
    if "plan" in plans:
        return {"plan": plans["plan"]}
    return {"plan": given} if "intent" in given else given | plans | {"question": given["q"]}


def _this(result: Json, given: dict[str, str]) -> dict[str, str]:
    """Returns what the next question may refer to. A refusal leaves it as it was."""
    if result["plan"]:
        return {"previous": _compact(result["plan"])}
    kept = () if result["outcome"] == "ambiguous" else ("dataset", "column", "job_id", "previous")
    return {name: given[name] for name in kept if name in given}


def _compact(plan: Json) -> str:
    return json.dumps({name: value for name, value in plan.items() if value}, separators=(",", ":"))


def _about(subject: Subject) -> list[str]:
    questions = ["Where does this come from?", "What breaks if I drop this?", "Who writes this?", "Who reads this?"]
    return ["How is this column calculated?", *questions] if subject.column else questions


def _examples(user: User) -> list[str]:
    """Returns example questions about the caller's own data, so that each has an answer."""
    edges = Relationship.objects.within(user.scope).filter(category=Category.VALUE, status=Status.CONFIRMED)
    questions = [
        "What changed since Monday?",
        *(f"Where does {tag} end up?" for tag in graph.tag_names(user.scope)[:1]),
    ]
    if edge := edges.filter(kind__in=["aggregation", "calculation"]).shown().order_by("-pk").first():
        read, written = map(user.visibility.node, (edge.source, edge.target))
        source, target = f"{read}.{edge.source_column}", f"{written}.{edge.target_column}"
        examples = (
            f"Where does {target} come from?",
            f"How is {target} calculated?",
            f"What breaks if I drop {source}?",
            f"Who writes {written}?",
            f"What breaks if the job {edge.job.name} fails?",
            f"Does {read} reach {written}?",
            f"Who owns {written}?",
        )
        questions[:0] = examples if read and written else ()
    return questions


@page()
def model(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    listed = page_of(
        request, gaps_for(user).order_by(F("model_request__state").desc(nulls_first=True), "job__name", "pk")
    )
    work, gaps = progress(user.scope), visible_to([*map(with_request_state, listed)], user)
    context = {"work": work, "dropped": sum(work.dropped.values()), "page": listed, "gaps": gaps}
    return render(request, "review/assistant/model.html", context)
