"""The routes for questions and the local model."""

from django.urls import path

from review.assistant import ask_api, model_api, pages

urlpatterns = [
    path("ask/", pages.ask, name="ask"),
    path("model/", pages.model, name="model"),
    path("api/v1/ask/", ask_api.Ask.as_view(), name="api-ask"),
    path("api/v1/model/", model_api.ModelProgress.as_view(), name="api-model"),
    path("api/v1/model/gaps/", model_api.ModelGaps.as_view(), name="api-model-gaps"),
    path("api/v1/model/again/", model_api.AskAgain.as_view(), name="api-model-again"),
    path("api/v1/relationships/<id:pk>/explanation/", model_api.Explain.as_view(), name="api-explanation"),
]
