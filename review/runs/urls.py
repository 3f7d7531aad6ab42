"""Routes for runs, snapshots and pins."""

from django.urls import path

from review.runs import pages, runs_api, snapshots_api

urlpatterns = [
    path("runs/", pages.runs, name="runs"),
    path("runs/<id:pk>/", pages.run, name="run"),
    path("datasets/<id:pk>/snapshots/", pages.snapshots, name="snapshots"),
    path("api/v1/runs/", runs_api.Runs.as_view(), name="api-runs"),
    path("api/v1/runs/<id:pk>/", runs_api.OneRun.as_view(), name="api-run"),
    path("api/v1/datasets/<id:pk>/state/", snapshots_api.CurrentState.as_view(), name="api-dataset-state"),
    path("api/v1/snapshots/", snapshots_api.Snapshots.as_view(), name="api-snapshots"),
    path("api/v1/pins/", snapshots_api.Pins.as_view(), name="api-pins"),
    path("api/v1/pins/<id:pk>/", snapshots_api.OnePin.as_view(), name="api-pin"),
]
