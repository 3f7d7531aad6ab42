"""Routes for runtime events and reconciliation."""

from django.urls import path

from review.runtime import events_api, intake_api, pages, reconciliation_api

urlpatterns = [
    # Clients add no slash, and do not follow a redirect.
    path("api/v1/lineage", intake_api.OneEvent.as_view(), name="api-lineage"),
    path("api/v1/lineage/batch", intake_api.Batch.as_view(), name="api-lineage-batch"),
    path("events/", pages.events, name="events"),
    path("jobs/<id:pk>/reconciliation/", pages.code_and_runs, name="reconciliation"),
    path("api/v1/events/", events_api.Events.as_view(), name="api-events"),
    path("api/v1/events/refused/", events_api.Refusals.as_view(), name="api-refused-events"),
    path("api/v1/events/<id:pk>/", events_api.StoredEvent.as_view(), name="api-event"),
    path("api/v1/events/<id:pk>/retry/", events_api.Retry.as_view(), name="api-event-retry"),
    path("api/v1/jobs/<id:pk>/reconciliation/", reconciliation_api.Reconciliation.as_view(), name="api-reconciliation"),
]
