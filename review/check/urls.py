"""The routes that `headwater check` calls."""

from django.urls import path

from review.check import api

urlpatterns = [
    path("api/v1/check/", api.Check.as_view(), name="api-check"),
    path("api/v1/check/job/", api.DeployedJob.as_view(), name="api-check-job"),
    path("api/v1/check/catalog/", api.CatalogLookup.as_view(), name="api-check-catalog"),
]
