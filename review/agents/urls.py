"""Routes for agent set-up, Spline pulls and Spline's producer API."""

from django.urls import path, re_path

from review.agents import pages, producer_api, pulls_api, setup_api

urlpatterns = [
    path("agents/", pages.agents, name="agents"),
    path("agents/spline/", pages.pulls, name="spline-pulls"),
    path("api/v1/agents/", setup_api.AgentSetup.as_view(), name="api-agents"),
    path("api/v1/spline/pulls/", pulls_api.Pulls.as_view(), name="api-spline-pulls"),
    path("api/v1/spline/pulls/<id:pk>/", pulls_api.OnePull.as_view(), name="api-spline-pull"),
    # The agent joins its URL and the resource with a slash, so a URL that ends in one gives two.
    re_path(r"^producer/+status$", producer_api.Status.as_view(), name="spline-status"),
    re_path(r"^producer/+execution-plans$", producer_api.Plans.as_view(), name="spline-plans"),
    re_path(r"^producer/+execution-events$", producer_api.Events.as_view(), name="spline-events"),
]
