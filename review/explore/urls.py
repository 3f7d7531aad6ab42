"""The routes for search, the graph, impact, tags and history."""

from django.urls import path

from review.explore import (
    drawing_api,
    graph_api,
    graph_store_api,
    history_api,
    impact_api,
    pages,
    search,
    suggestions,
    tags_api,
)

urlpatterns = [
    path("search/", pages.find, name="search"),
    path("graph/", pages.drawing, name="graph"),
    path("impact/", pages.impact, name="impact"),
    path("tags/", pages.tags, name="tags"),
    path("tags/report/", pages.tagged, name="tagged"),
    path("history/", pages.history, name="history"),
    path("graph-store/", pages.graph_store, name="graph-store"),
    path("api/v1/search/", search.Search.as_view(), name="api-search"),
    path("api/v1/names/", suggestions.Names.as_view(), name="api-names"),
    path("api/v1/graph/", graph_api.Graph.as_view(), name="api-graph"),
    path("api/v1/drawing/", drawing_api.OneDrawing.as_view(), name="api-drawing"),
    path("api/v1/drawing/edges/<id:pk>/", drawing_api.OneDrawnEdge.as_view(), name="api-drawn-edge"),
    path("api/v1/impact/", impact_api.Impact.as_view(), name="api-impact"),
    path("api/v1/tags/", tags_api.Tags.as_view(), name="api-tags"),
    path("api/v1/tags/<id:pk>/", tags_api.OneTag.as_view(), name="api-tag"),
    path("api/v1/tag-stops/", tags_api.Stops.as_view(), name="api-tag-stops"),
    path("api/v1/tag-stops/<id:pk>/", tags_api.OneStop.as_view(), name="api-tag-stop"),
    path("api/v1/tagged/", tags_api.Tagged.as_view(), name="api-tagged"),
    path("api/v1/datasets/<id:pk>/tags/", tags_api.DatasetTags.as_view(), name="api-dataset-tags"),
    path("api/v1/propagations/", tags_api.Propagations.as_view(), name="api-propagations"),
    path("api/v1/graph-store/", graph_store_api.GraphStore.as_view(), name="api-graph-store"),
    path("api/v1/graph-store/rebuild/", graph_store_api.Rebuild.as_view(), name="api-rebuild"),
    path("api/v1/history/", history_api.History.as_view(), name="api-history"),
]
