"""Renders a page that keeps its form when what was asked is refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from review.web.access import caller
from review.web.api import Serializer, validated
from review.web.errors import REFUSALS, problem_of, refused


class Screen:
    """Its template includes `review/problem.html`, which says that a name is unknown or that Neo4j is down."""

    def __init__(self, request: HttpRequest, **context: Any) -> None:
        self.request, self.user, self.context, self.status = request, caller(request), context, 200

    def asked(self, shape: type[Serializer], **defaults: Any) -> dict[str, Any]:
        given = {key: value for key, value in self.request.GET.dict().items() if value.strip()}
        return validated(shape, defaults | given)

    @contextmanager
    def attempt(self) -> Iterator[dict[str, Any]]:
        try:
            yield self.context
        except REFUSALS as error:
            answer, self.status = refused(error)
            self.context["problem"] = problem_of(self.request, answer)

    def show(self, template: str) -> HttpResponse:
        return render(self.request, f"review/{template}.html", self.context, status=self.status)
