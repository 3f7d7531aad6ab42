"""The routes for the audit log."""

from django.urls import path

from review.audit import api, pages

urlpatterns = [
    path("audit/", pages.audit, name="audit"),
    path("api/v1/audit/", api.Audit.as_view(), name="api-audit"),
    path("api/v1/audit.csv", api.AuditCsv.as_view(), name="api-audit-csv"),
]
