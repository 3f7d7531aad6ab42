"""The routes for hints."""

from django.urls import path

from review.hints import api

urlpatterns = [
    path("api/v1/hints/", api.Hints.as_view(), name="api-hints"),
    path("api/v1/hints/columns/", api.PastedColumns.as_view(), name="api-hint-columns"),
    path("api/v1/hints/<id:pk>/", api.HintDetail.as_view(), name="api-hint"),
    path("api/v1/hints/<id:pk>/accept/", api.Accept.as_view(), name="api-hint-accept"),
    path("api/v1/hints/<id:pk>/withdraw/", api.Withdraw.as_view(), name="api-hint-withdraw"),
    path("api/v1/gaps/<id:pk>/hint/", api.GapOffer.as_view(), name="api-gap-hint"),
]
