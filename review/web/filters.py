"""Defines the filter fields that list pages and API routes share."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, cast

import django_filters
from django import forms
from django.db.models import Count, Func, IntegerField, QuerySet, Subquery
from django.http import HttpRequest
from django_filters.utils import translate_validation
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework.request import Request

from lineage.models import Job


def filtered(
    filters: type[django_filters.FilterSet],
    request: HttpRequest | Request,
    rows: QuerySet[Any],
    values: Mapping[str, str] | None = None,
) -> QuerySet[Any]:
    given = request.GET if values is None else values
    names = frozenset(given.keys() & filters.base_filters.keys())
    chosen = _narrowed(cast(Any, filters), names)(given, rows, request=request)
    if not chosen.is_valid():
        raise translate_validation(chosen.errors)
    found: QuerySet[Any] = chosen.qs
    return found


@lru_cache(maxsize=200)
def _narrowed(filters: Any, names: frozenset[str]) -> Any:
    """A filter set copies each of its filters and makes a field for it, which takes longer than most lists' queries."""
    narrowed: Any = type(filters.__name__, (filters,), {})
    narrowed.base_filters = {name: one for name, one in filters.base_filters.items() if name in names}
    return narrowed


@extend_schema_field(OpenApiTypes.INT64)
class IdFilter(django_filters.Filter):  # type: ignore[misc]
    field_class = forms.IntegerField

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, min_value=0, max_value=2**63 - 1, **options)


class IdsFilter(django_filters.BaseInFilter, IdFilter):  # type: ignore[misc]
    pass


@extend_schema_field(OpenApiTypes.DOUBLE)
class FractionFilter(django_filters.Filter):  # type: ignore[misc]
    field_class = forms.FloatField

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, min_value=0, max_value=1, **options)


class OneOf(django_filters.BaseInFilter, django_filters.ChoiceFilter):  # type: ignore[misc]
    """One value, or several with commas between."""

    def __init__(self, values: Iterable[str], **options: Any) -> None:
        super().__init__(choices=[(str(value), str(value)) for value in values], **options)


class JobSystem(OneOf):
    """Filters rows by the kind of their job."""

    def __init__(self) -> None:
        super().__init__(Job.Kind.values, field_name="job__kind", help_text="The job's kind, such as glue or athena.")


@extend_schema_field(OpenApiTypes.BOOL)
class Flag(django_filters.Filter):  # type: ignore[misc]
    """A boolean filter that rejects an unknown value, which django-filter's own would ignore."""

    field_class = forms.TypedChoiceField

    def __init__(self, *arguments: Any, **options: Any) -> None:
        choices = [(word, word) for word in ("true", "false", "True", "False")]
        super().__init__(*arguments, choices=choices, coerce=lambda word: word.lower() == "true", **options)


class Text(django_filters.CharFilter):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, max_length=1100, **options)


def count_of(rows: QuerySet[Any]) -> Subquery:
    """A count for each row of a list. Unlike a join, it is computed only for the page that is shown."""
    return Subquery(rows.order_by().values(count=Func("pk", function=Count.function, output_field=IntegerField())))
