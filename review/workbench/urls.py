"""The routes for the review queue, edges, decisions and source files."""

from django.urls import path

from review.workbench import decisions_api, edges_api, files_api, pages

urlpatterns = [
    path("review/", pages.queue, name="queue"),
    path("review/<id:pk>/", pages.review, name="review-job"),
    path("review/edges/<id:pk>/", pages.edge, name="edge-pane"),
    path("review/gaps/<id:pk>/", pages.gap, name="gap-pane"),
    path("review/files/<id:pk>/", pages.file, name="file"),
    path("review/decisions/<id:pk>/", pages.decision, name="decision"),
    path("api/v1/queue/", edges_api.Queue.as_view(), name="api-queue"),
    path("api/v1/relationships/", edges_api.Relationships.as_view(), name="api-relationships"),
    path("api/v1/relationships/<id:pk>/", edges_api.OneRelationship.as_view(), name="api-relationship"),
    path("api/v1/decisions/", decisions_api.Decisions.as_view(), name="api-decisions"),
    path("api/v1/decisions/<id:pk>/", decisions_api.OneDecision.as_view(), name="api-decision"),
    path("api/v1/decisions/<id:pk>/undo/", decisions_api.Undo.as_view(), name="api-undo"),
    path("api/v1/rulings/", decisions_api.Rulings.as_view(), name="api-rulings"),
    path("api/v1/rulings.csv", decisions_api.RulingsCsv.as_view(), name="api-rulings-csv"),
    path("api/v1/files/", files_api.Files.as_view(), name="api-files"),
    path("api/v1/files/<id:pk>/", files_api.OneFile.as_view(), name="api-file"),
    path("api/v1/jobs/<id:pk>/changes/", files_api.CodeChanges.as_view(), name="api-job-changes"),
]
