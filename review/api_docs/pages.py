"""Renders the API's reference page. Like the schema, it needs no sign-in."""

from functools import cache

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from review.api_docs import reference
from review.api_docs.schema_view import openapi


@never_cache
@require_safe
def api_docs(request: HttpRequest) -> HttpResponse:
    return render(request, "review/api_docs/page.html", {"reference": _reference()})


@cache
def _reference() -> str:
    context = {"resources": reference.resources(openapi()), "objects": reference.objects(openapi())}
    return render_to_string("review/api_docs/reference.html", context)
