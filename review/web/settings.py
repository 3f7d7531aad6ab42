"""Configures Django REST Framework and the OpenAPI schema. `appliance.settings` imports these."""

from typing import Any

REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "review.web.authentication.BearerAuthentication",
        "review.web.authentication.PageAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["review.web.access.RolePermission"],
    "DEFAULT_PARSER_CLASSES": ["review.web.parsers.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "review.web.paging.KeysetPagination",
    "DEFAULT_SCHEMA_CLASS": "review.web.schema.Schema",
    "EXCEPTION_HANDLER": "review.web.errors.api_error",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}

SPECTACULAR_SETTINGS: dict[str, Any] = {
    "TITLE": "Headwater",
    "DESCRIPTION": "Table and column lineage for AWS Glue jobs.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    # Choices stay where they are used: lifted out, the many fields called `status` or `kind` would clash.
    "POSTPROCESSING_HOOKS": [],
}
