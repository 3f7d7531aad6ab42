"""Serves the OpenAPI schema."""

from functools import cache
from typing import Any

from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.views import SpectacularAPIView
from rest_framework.request import Request
from rest_framework.response import Response


@cache
def openapi() -> Any:
    """Generates the schema once, because that takes a second and anyone may request it."""
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]


class SchemaView(SpectacularAPIView):
    schema = None

    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        name = f"headwater-openapi.{request.accepted_renderer.format}"
        return Response(openapi(), headers={"Content-Disposition": f'inline; filename="{name}"'})
