"""The routes for owners."""

from django.urls import path

from review.owners import owners_api, pages, queue_api, rules_api

urlpatterns = [
    path("owners/", pages.owners, name="owners"),
    path("owners/<id:pk>/", pages.owner, name="owner"),
    path("owners/queue/", pages.owner_queue, name="owner-queue"),
    path("owners/rules/", pages.rules, name="owner-rules"),
    path("owners/unknown/", pages.unknown_names, name="unknown-owners"),
    path("api/v1/owners/", owners_api.OwnerList.as_view(), name="api-owners"),
    path("api/v1/owners/<id:pk>/", owners_api.OneOwner.as_view(), name="api-owner"),
    path("api/v1/owners/me/", owners_api.OwnAddress.as_view(), name="api-own-address"),
    path("api/v1/owners/aliases/", owners_api.Aliases.as_view(), name="api-owner-aliases"),
    path("api/v1/owners/queue/", queue_api.OwnerQueue.as_view(), name="api-owner-queue"),
    path("api/v1/owners/unknown/", queue_api.UnknownNames.as_view(), name="api-unknown-owners"),
    path("api/v1/owners/tag-keys/", rules_api.TagKeys.as_view(), name="api-owner-tag-keys"),
    path("api/v1/owner-rules/", rules_api.Rules.as_view(), name="api-owner-rules"),
    path("api/v1/owner-rules/<id:pk>/", rules_api.OneRule.as_view(), name="api-owner-rule"),
]
