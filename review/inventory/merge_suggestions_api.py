"""The API that lists suggested merges and dismisses them. To accept one is to post it to /merges/."""

from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.analysis.report import Json
from lineage.models import Merge
from lineage.store.merge_suggestions import dismiss_merge, suggested_merges
from review.inventory.datasets_api import MergesApi
from review.models import AuditEvent, User
from review.web.api import Api, Comment, Serializer
from review.web.errors import in_field
from review.web.lookups import find_dataset
from review.web.paging import RankPagination


def suggestions_for(user: User) -> list[Json]:
    return [
        {
            "alias": pair.alias.name,
            "alias_id": pair.alias.pk,
            "into": pair.into.name,
            "into_id": pair.into.pk,
            "account": pair.into.account or pair.alias.account,
            "reason": pair.reason,
        }
        for pair in suggested_merges(user.scope)
    ]


class MergeSuggestionSerializer(Serializer):
    alias = serializers.CharField()
    alias_id = serializers.IntegerField()
    into = serializers.CharField(help_text="The dataset whose name the two would keep.")
    into_id = serializers.IntegerField()
    account = serializers.CharField(allow_blank=True)
    reason = serializers.CharField()


class DismissalSerializer(Serializer):
    alias = serializers.CharField(max_length=1100, help_text="A name or an id.")
    into = serializers.CharField(max_length=1100)
    reason = Comment()


class MergeSuggestions(Api):
    serializer_class = MergeSuggestionSerializer
    pagination_class = RankPagination
    queryset = Merge.objects.none()

    @extend_schema(responses=MergeSuggestionSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Pairs of datasets that look like one. To accept a suggestion, post it to /merges/."""
        suggestions: Any = suggestions_for(self.user)
        return self.get_paginated_response(self.paginate_queryset(suggestions))


class DismissMerge(MergesApi):
    @extend_schema(request=DismissalSerializer, responses={204: None})
    @transaction.atomic
    def post(self, request: Request) -> Response:
        """Says that they are two datasets, so that their merge is not suggested again."""
        asked, ends = self.body(DismissalSerializer), []
        for end in ("alias", "into"):
            with in_field(end):
                ends.append(find_dataset(self.user, asked[end]))
        alias, into = ends
        self.require_whole(alias, into)
        dismiss_merge(alias, into)
        subject, account = f"{alias} into {into}", into.account or alias.account
        AuditEvent.record(self.user, "merge.dismissed", subject, account=account, comment=asked["reason"])
        return Response(status=204)
