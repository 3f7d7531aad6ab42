"""The routes for purges."""

from django.urls import path

from review.purge import api, pages

urlpatterns = [
    path("purge/", pages.purge, name="purge"),
    path("api/v1/purges/", api.Purges.as_view(), name="api-purges"),
    path("api/v1/purges/preview/", api.Preview.as_view(), name="api-purge-preview"),
]
