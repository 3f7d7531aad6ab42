"""Splits lists into pages: by page number in the browser, and by id in the API."""

import re
from functools import cached_property
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest
from rest_framework import serializers
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

PAGE_SIZE = 100
DEFAULT_LIMIT = 200
MAX_LIMIT = 1000
COUNTED_AHEAD = 2400


class Pages(Paginator):  # type: ignore[type-arg]
    """Counts only so far ahead, so that a page of a huge list is as quick as one of a short list."""

    def __init__(self, rows: Any, size: int, number: int, ahead: int) -> None:
        super().__init__(rows, size)
        self.horizon = number * size + ahead

    @cached_property
    def count(self) -> int:
        rows = self.object_list
        if isinstance(rows, QuerySet):
            return int(rows.order_by().values("pk")[: self.horizon].count())
        return len(rows)

    @property
    def capped(self) -> bool:
        rows = self.object_list
        return self.count == self.horizon if isinstance(rows, QuerySet) else getattr(rows, "capped", False)


def page_of(
    request: HttpRequest, rows: Any, size: int = PAGE_SIZE, number: int | None = None, ahead: int = COUNTED_AHEAD
) -> Page[Any]:
    """For a screen, whose template includes `review/paging.html`."""
    number = number or number_in(request, "page") or 1
    return Pages(rows, size, number, ahead).get_page(number)


def number_in(request: HttpRequest, name: str) -> int | None:
    text = request.GET.get(name, "")
    return int(text) if re.fullmatch("[0-9]{1,15}", text) else None


class Position(serializers.Serializer[Any]):
    after = serializers.IntegerField(min_value=0, max_value=2**63 - 1, required=False)
    limit = serializers.IntegerField(min_value=1, max_value=MAX_LIMIT, default=DEFAULT_LIMIT)


class KeysetPagination(BasePagination):
    """Pages by id, so that a client that decides pending edges as it goes misses none, and a late page is as quick."""

    next: str | None = None

    def paginate_queryset(self, queryset: QuerySet[Any], request: Request, view: Any = None) -> list[Any]:
        position = Position(data=request.query_params)
        position.is_valid(raise_exception=True)
        after, limit = position.validated_data.get("after"), position.validated_data["limit"]
        key = getattr(view, "paged_by", "pk")
        order, beyond = (f"-{key}", f"{key}__lt") if getattr(view, "newest_first", False) else (key, f"{key}__gt")
        if after is not None:
            queryset = queryset.filter(**{beyond: after})
        rows = list(queryset.order_by(order)[: limit + 1])
        if len(rows) > limit:
            last = rows[limit - 1]
            after = last[key] if isinstance(last, dict) else getattr(last, key)
            self.next = replace_query_param(request.build_absolute_uri(), "after", after)
        return rows[:limit]

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.next})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        link = {"type": "string", "format": "uri", "nullable": True}
        return {"type": "object", "required": ["results", "next"], "properties": {"results": schema, "next": link}}

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        limit = {"type": "integer", "minimum": 1, "maximum": MAX_LIMIT, "default": DEFAULT_LIMIT}
        after = {"type": "integer", "minimum": 0, "format": "int64"}
        return [
            {"name": "limit", "in": "query", "description": "Results in a page.", "schema": limit},
            {"name": "after", "in": "query", "description": "Set by `next`.", "schema": after},
        ]


class RankPagination(KeysetPagination):
    """Pages a list that is computed for the request, in which `after` counts the results that are left out."""

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        position = Position(data=request.query_params)
        position.is_valid(raise_exception=True)
        start = position.validated_data.get("after", 0)
        if (end := start + position.validated_data["limit"]) < len(queryset):
            self.next = replace_query_param(request.build_absolute_uri(), "after", end)
        return list(queryset[start:end])
