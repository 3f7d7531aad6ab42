from django.urls import include, path

from appliance import health

urlpatterns = [
    path("healthz", health.healthz, name="healthz"),
    path("readyz", health.readyz, name="readyz"),
    path("", include("review.urls")),
]

handler400 = "review.web.errors.bad_request"
handler403 = "review.web.errors.forbidden"
handler404 = "review.web.errors.not_found"
handler500 = "review.web.errors.server_error"
