"""Routes the pages and the API for sources and scans."""

from django.urls import path

from review.accounts import pages, scans_api, sources_api

urlpatterns = [
    path("accounts/", pages.accounts, name="accounts"),
    path("accounts/<id:pk>/", pages.account, name="account"),
    path("scans/", pages.scans, name="scans"),
    path("scans/<id:pk>/", pages.scan, name="scan"),
    path("workflows/", pages.workflows, name="workflows"),
    path("api/v1/sources/", sources_api.Sources.as_view(), name="api-sources"),
    path("api/v1/sources/<id:pk>/", sources_api.OneSource.as_view(), name="api-source"),
    path("api/v1/sources/<id:pk>/setup/", sources_api.Setup.as_view(), name="api-source-setup"),
    path("api/v1/sources/<id:pk>/test/", sources_api.ConnectionTest.as_view(), name="api-source-test"),
    path("api/v1/sources/<id:pk>/workflows/", sources_api.Workflows.as_view(), name="api-workflows"),
    path("api/v1/scans/", scans_api.Scans.as_view(), name="api-scans"),
    path("api/v1/scans/<id:pk>/", scans_api.OneScan.as_view(), name="api-scan"),
    path("api/v1/scans/<id:pk>/log/", scans_api.Log.as_view(), name="api-scan-log"),
    path("api/v1/scans/<id:pk>/cancel/", scans_api.Cancel.as_view(), name="api-scan-cancel"),
    path("api/v1/jobs/selection/", scans_api.Selection.as_view(), name="api-selection"),
]
