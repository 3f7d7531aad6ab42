"""The routes for policies."""

from django.urls import path

from review.policies import api, pages

urlpatterns = [
    path("policies/", pages.policies, name="policies"),
    path("policies/<id:pk>/", pages.policy, name="policy"),
    path("api/v1/policies/", api.Policies.as_view(), name="api-policies"),
    path("api/v1/policies/<id:pk>/", api.OnePolicy.as_view(), name="api-policy"),
    path("api/v1/policies/<id:pk>/preview/", api.Preview.as_view(), name="api-policy-preview"),
    path("api/v1/policies/<id:pk>/switch/", api.Switch.as_view(), name="api-policy-switch"),
]
