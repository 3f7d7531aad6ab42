"""The routes for the overview, jobs, datasets, drift and assets."""

from django.urls import path

from review.inventory import assets_api, datasets_api, drift_api, gaps_api, jobs_api, merge_suggestions_api, pages

urlpatterns = [
    path("", pages.overview, name="overview"),
    path("jobs/", pages.jobs, name="jobs"),
    path("jobs/<id:pk>/", pages.job, name="job"),
    path("datasets/", pages.datasets, name="datasets"),
    path("datasets/<id:pk>/", pages.dataset, name="dataset"),
    path("datasets/merges/", pages.merge_suggestions, name="merge-suggestions"),
    path("drift/", pages.drifts, name="drifts"),
    path("drift/<id:pk>/", pages.drift, name="drift"),
    path("assets/", pages.assets, name="assets"),
    path("assets/<id:pk>/", pages.asset, name="asset"),
    path("api/v1/overview/", gaps_api.Overview.as_view(), name="api-overview"),
    path("api/v1/jobs/", jobs_api.Jobs.as_view(), name="api-jobs"),
    path("api/v1/jobs/<id:pk>/", jobs_api.OneJob.as_view(), name="api-job"),
    path("api/v1/datasets/", datasets_api.Datasets.as_view(), name="api-datasets"),
    path("api/v1/datasets/<id:pk>/", datasets_api.OneDataset.as_view(), name="api-dataset"),
    path("api/v1/merges/", datasets_api.Merges.as_view(), name="api-merges"),
    path("api/v1/merges/<id:pk>/", datasets_api.OneMerge.as_view(), name="api-merge"),
    path("api/v1/merges/suggested/", merge_suggestions_api.MergeSuggestions.as_view(), name="api-merge-suggestions"),
    path("api/v1/merges/dismiss/", merge_suggestions_api.DismissMerge.as_view(), name="api-merge-dismiss"),
    path("api/v1/drift/", drift_api.Drifts.as_view(), name="api-drifts"),
    path("api/v1/drift/<id:pk>/", drift_api.OneDrift.as_view(), name="api-drift"),
    path("api/v1/drift/<id:pk>/dependents/", drift_api.Dependents.as_view(), name="api-drift-dependents"),
    path("api/v1/drift/<id:pk>/acknowledge/", drift_api.Acknowledge.as_view(), name="api-drift-acknowledge"),
    path("api/v1/assets/", assets_api.Assets.as_view(), name="api-assets"),
    path("api/v1/assets/<id:pk>/", assets_api.OneAsset.as_view(), name="api-asset"),
]
