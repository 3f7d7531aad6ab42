"""Combines the routes of every area."""

from django.urls import include, path, register_converter
from django.urls.converters import IntConverter


class IdConverter(IntConverter):
    regex = "[0-9]{1,18}"  # so that it fits the database's 64 bits


register_converter(IdConverter, "id")

urlpatterns = [
    path("", include("review.api_docs.urls")),
    path("", include("review.setup.urls")),
    path("", include("review.runtime.urls")),
    path("", include("review.people.urls")),
    path("", include("review.accounts.urls")),
    path("", include("review.inventory.urls")),
    path("", include("review.hints.urls")),
    path("", include("review.gaps.urls")),
    path("", include("review.workbench.urls")),
    path("", include("review.explore.urls")),
    path("", include("review.tag_suggestions.urls")),
    path("", include("review.assistant.urls")),
    path("", include("review.policies.urls")),
    path("", include("review.owners.urls")),
    path("", include("review.audit.urls")),
    path("", include("review.purge.urls")),
    path("", include("review.check.urls")),
    path("", include("review.agents.urls")),
    path("", include("review.runs.urls")),
    path("", include("review.export.urls")),
    path("", include("review.notifications.urls")),
]
