"""Renders the pages of agent parameters and of Spline pulls."""

import json

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from rest_framework.exceptions import ValidationError

from review.agents.parameters import AGENTS, GLUE, TOKEN
from review.agents.pulls_api import pulls_for
from review.agents.setup_api import AgentChoiceSerializer, setup_for
from review.roles import Permission
from review.web.access import caller, page
from review.web.errors import refused
from review.web.paging import page_of


@page()
def agents(request: HttpRequest) -> HttpResponse:
    given = {"agent": "openlineage", "glue_version": "5.1"} | {
        key: value for key, value in request.GET.items() if value
    }
    choice = AgentChoiceSerializer(data=given)
    context: dict[str, object] = {"given": given, "agents": AGENTS, "versions": list(GLUE), "token": TOKEN}
    if choice.is_valid():
        setup = setup_for(request, caller(request), choice.validated_data)
        context |= {"setup": setup, "as_json": json.dumps(setup.parameters, indent=2)}
    else:  # beside the form, so that the choice can be mended
        context["problem"] = refused(ValidationError(choice.errors))[0]["detail"]
    return render(request, "review/agents/agents.html", context, status=400 if "problem" in context else 200)


@page(Permission.ADMINISTER)
def pulls(request: HttpRequest) -> HttpResponse:
    shown = page_of(request, pulls_for(caller(request)).order_by("-pk"))
    context = {"page": shown, "busy": any(pull.state == pull.State.WAITING for pull in shown)}
    return render(request, "review/agents/pulls.html", context)
