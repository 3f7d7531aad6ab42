"""The routes for gaps, and the screens for hints."""

from django.urls import path

from review.gaps import api, hint_pages, pages

urlpatterns = [
    path("gaps/", pages.groups, name="gaps"),
    path("gaps/group/", pages.group, name="gap-group"),
    path("gaps/all/", pages.every_gap, name="every-gap"),
    path("gaps/closed/", pages.closed, name="closed-gaps"),
    path("gaps/hints/", hint_pages.hint_list, name="hints"),
    path("gaps/hints/new/", hint_pages.new_hint, name="new-hint"),
    path("gaps/hints/<id:pk>/", hint_pages.hint, name="hint"),
    path("api/v1/gaps/", api.Gaps.as_view(), name="api-gaps"),
    path("api/v1/gaps/accept/", api.Accept.as_view(), name="api-gaps-accept"),
    path("api/v1/gaps/restore/", api.Restore.as_view(), name="api-gaps-restore"),
    path("api/v1/gap-groups/", api.Groups.as_view(), name="api-gap-groups"),
]
