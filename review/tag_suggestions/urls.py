"""The routes for suggested tags."""

from django.urls import path

from review.tag_suggestions import api, pages

urlpatterns = [
    path("tags/suggestions/", pages.suggestions, name="tag-suggestions"),
    path("api/v1/tag-suggestions/", api.Suggestions.as_view(), name="api-tag-suggestions"),
    path("api/v1/tag-suggestions/decisions/", api.Decisions.as_view(), name="api-tag-suggestion-decisions"),
]
