"""The root URL configuration, with the health, metrics and status routes."""

from django.urls import include, path

from appliance import health
from appliance.doctor import views as doctor
from appliance.metrics.view import Metrics

urlpatterns = [
    path("healthz", health.healthz, name="healthz"),
    path("readyz", health.readyz, name="readyz"),
    path("metrics", Metrics.as_view(), name="metrics"),
    path("status/", doctor.status, name="status"),
    path("api/v1/status/", doctor.Status.as_view(), name="api-status"),
    path("", include("review.urls")),
]

handler400 = "review.web.errors.bad_request"
handler403 = "review.web.errors.forbidden"
handler404 = "review.web.errors.not_found"
handler500 = "review.web.errors.server_error"
