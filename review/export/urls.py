"""Routes for the export and its receivers."""

from django.urls import path

from review.export import api, pages

urlpatterns = [
    path("export/", pages.export, name="export"),
    path("export/receivers/<id:pk>/", pages.receiver, name="receiver"),
    path("api/v1/export.jsonl", api.Export.as_view(), name="api-export"),
    path("api/v1/receivers/", api.Receivers.as_view(), name="api-receivers"),
    path("api/v1/receivers/<id:pk>/", api.OneReceiver.as_view(), name="api-receiver"),
    path("api/v1/receivers/<id:pk>/send/", api.Send.as_view(), name="api-receiver-send"),
    path("api/v1/receivers/<id:pk>/setup/", api.Setup.as_view(), name="api-receiver-setup"),
    path("api/v1/receivers/<id:pk>/waiting/", api.Waiting.as_view(), name="api-receiver-waiting"),
]
