"""Defines the base classes of API views, and the serializer fields that they share."""

import re
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.signals import batch
from review.models import User
from review.roles import Permission
from review.web.access import caller
from review.web.lookups import unknown_accounts
from review.web.visibility import visible_to

Serializer = serializers.Serializer[Any]


def validated(shape: type[serializers.BaseSerializer[Any]], data: Mapping[str, Any], **options: Any) -> dict[str, Any]:
    serializer = shape(data=data, **options)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


class Api(GenericAPIView[Any]):
    to_read = Permission.VIEW
    to_write = Permission.DECIDE
    rows_for: Callable[[User], QuerySet[Any]]
    """Returns the rows that a user may see through this view."""

    @property
    def user(self) -> User:
        describing = getattr(self, "swagger_fake_view", False)  # the schema is the same for everyone
        return User(accounts=None) if describing else caller(self.request)

    def get_queryset(self) -> QuerySet[Any]:
        return self.rows_for(self.user)

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        # A person's change may end a policy's condition. Events are only stored here, and judged when they are read.
        changes = request.method not in SAFE_METHODS and self.to_write not in (Permission.VIEW, Permission.INGEST)
        with batch() if changes else nullcontext():
            return super().dispatch(request, *args, **kwargs)

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Response:
        # This is done here so that no route can forget it.
        if isinstance(response, Response) and isinstance(request.user, User):
            response.data = visible_to(response.data, request.user)
        return super().finalize_response(request, response, *args, **kwargs)

    def body(self, shape: type[serializers.BaseSerializer[Any]], **options: Any) -> dict[str, Any]:
        return validated(shape, self.request.data, **options)

    def query(self, shape: type[serializers.BaseSerializer[Any]]) -> dict[str, Any]:
        """The query string, in which an empty value, as a form sends it, is one not given."""
        return validated(shape, {key: value for key, value in self.request.query_params.items() if value})

    def show(self, instance: object, status: int = 200) -> Response:
        return Response(self.get_serializer(instance).data, status)

    def show_with_accounts(self, instance: Any, status: int = 200) -> Response:
        """Shows what was just saved, with a warning if its `accounts` name one that may be mistyped."""
        if unknown := unknown_accounts(instance.accounts):
            instance.warning = f"Check the account id: Headwater knows nothing of {', '.join(unknown[:10])}."
        return self.show(instance, status)


# A view's docstring is its description in the schema, so this one has none to pass on.
class ListApi(Api):
    paged_by = "pk"
    newest_first = False

    def get(self, request: Request, **kwargs: Any) -> Response:
        rows = self.paginate_queryset(self.filter_queryset(self.get_queryset()))
        return self.get_paginated_response(self.get_serializer(rows, many=True).data)


class DetailApi(Api):
    def get(self, request: Request, pk: int) -> Response:
        return self.show(self.get_object())


class Id(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=2**63 - 1, **options)


class Comment(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=2000, **(options or {"allow_blank": True, "default": ""}))


class WarningText(serializers.CharField):
    def __init__(self) -> None:
        super().__init__(read_only=True, default="", help_text="In the answer to a change, what may be mistyped in it.")


class Timestamp(serializers.DateTimeField):
    """ISO 8601, in UTC unless it has an offset."""

    def to_internal_value(self, value: Any) -> datetime:
        # An offset's plus sign that was not escaped in the address arrives as a space.
        return super().to_internal_value(re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", str(value).strip()))


class AccountId(serializers.RegexField):
    def __init__(self, **options: Any) -> None:
        super().__init__(r"^[0-9]{12}$", error_messages={"invalid": "An AWS account id has 12 digits."}, **options)
