"""Routes for the API's schema and its reference page."""

from django.urls import path

from review.api_docs import pages, schema_view

urlpatterns = [
    path("api/docs/", pages.api_docs, name="api-docs"),
    path("api/schema/", schema_view.SchemaView.as_view(), name="api-schema"),
]
