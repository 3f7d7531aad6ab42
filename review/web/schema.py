"""Customises how the OpenAPI schema describes errors, lists, roles and authentication."""

from typing import Any

from drf_spectacular.authentication import SessionScheme
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema

from review.roles import GRANTS


class Schema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            body = {"type": "object", "required": ["detail"], "properties": {"detail": {"type": "string"}}}
            refusal = {"description": "Refused: `detail` says why.", "content": {"application/json": {"schema": body}}}
            operation["responses"].setdefault("4XX", refusal)
            needed = getattr(self.view, "to_read" if self.method == "GET" else "to_write")
            if self.method == "DELETE":
                needed = getattr(self.view, "to_delete", needed)
            operation["x-roles"] = [str(role) for role, permissions in GRANTS.items() if needed in permissions]
        return operation

    def _is_list_view(self, serializer: Any = None) -> bool:
        # The library guesses from the path, and would take /graph/ for a list of graphs.
        if "results" in getattr(serializer, "_declared_fields", ()):  # a page already
            return False
        if serializer is None or getattr(serializer, "many", False) is False:
            return self.method == "GET" and hasattr(self.view, "newest_first")
        return True


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "review.web.authentication.BearerAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer"}


class PageScheme(SessionScheme):  # type: ignore[no-untyped-call]
    target_class = "review.web.authentication.PageAuthentication"
