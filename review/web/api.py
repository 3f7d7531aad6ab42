"""The base of every API view, and the fields that they share."""

from collections.abc import Mapping
from typing import Any

from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from review.models import User
from review.roles import Permission
from review.web.access import caller

Serializer = serializers.Serializer[Any]


class Api(GenericAPIView[Any]):
    to_read = Permission.VIEW
    to_write = Permission.DECIDE

    @property
    def user(self) -> User:
        return caller(self.request)

    def body(self, shape: type[serializers.BaseSerializer[Any]], **options: Any) -> dict[str, Any]:
        return self._checked(shape, self.request.data, **options)

    def query(self, shape: type[serializers.BaseSerializer[Any]]) -> dict[str, Any]:
        """The query string, in which an empty value, as a form sends it, is one not given."""
        return self._checked(shape, {key: value for key, value in self.request.query_params.items() if value})

    def show(self, instance: object, status: int = 200) -> Response:
        return Response(self.get_serializer(instance).data, status)

    def _checked(
        self, shape: type[serializers.BaseSerializer[Any]], data: Mapping[str, Any], **options: Any
    ) -> dict[str, Any]:
        serializer = shape(data=data, context=self.get_serializer_context(), **options)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


class ListApi(Api):
    """Filters and pages `get_queryset()`."""

    newest_first = False

    def get(self, request: Request, **kwargs: Any) -> Response:
        rows = self.paginate_queryset(self.filter_queryset(self.get_queryset()))
        return self.get_paginated_response(self.get_serializer(rows, many=True).data)


class Id(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=2**63 - 1, **options)


class Comment(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=2000, **(options or {"allow_blank": True, "default": ""}))


class AccountId(serializers.RegexField):
    def __init__(self, **options: Any) -> None:
        super().__init__(r"^[0-9]{12}$", error_messages={"invalid": "An AWS account id has 12 digits."}, **options)
