"""The API that lists suggested tags, and accepts or dismisses them in bulk."""

from collections.abc import Sequence
from typing import Any

import django_filters
from django.db import transaction
from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Value, When
from django.db.models.functions import Concat
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.analysis.report import Json
from lineage.graph.propagation import TAG_CHANGES
from lineage.models import Access, TagSuggestion
from lineage.store.text import TAG_LENGTH, tag_name
from lineage.suggested_tags import reviewing
from lineage.suggested_tags.background import SUGGESTIONS
from lineage.suggested_tags.vocabulary import Category
from review.models import AuditEvent, User
from review.web.access import caller
from review.web.api import Api, Comment, Id, ListApi, Serializer, Timestamp
from review.web.errors import Conflict
from review.web.filters import FractionFilter, OneOf, Text, filtered
from review.web.lookups import find_dataset, users_of_other_accounts

Status = TagSuggestion.Status
Rows = QuerySet[TagSuggestion]
MOST_IDS = 10_000
_ELSEWHERE = {"kind": "hidden", "text": "There is a further reason outside your accounts.", "relationship": None}


def suggestions_for(user: User) -> Rows:
    outside = When(
        dataset__account="", decided_by__in=users_of_other_accounts(user), then=Value("someone in another account")
    )
    rows = TagSuggestion.objects.within(user.scope).annotate(shown_decider=Case(outside, default=F("decided_by")))
    return rows.select_related("dataset__merged_into")


def reasons_for(suggestion: TagSuggestion, user: User) -> list[Json]:
    own = [
        {"kind": one["kind"], "text": user.visibility.text(one["text"]), "relationship": one["relationship"]}
        for one in suggestion.reasons
        if user.covers(one["accounts"])
    ]
    return own if len(own) == len(suggestion.reasons) else [*own, _ELSEWHERE]


class SuggestionFilter(django_filters.FilterSet):  # type: ignore[misc]
    status = OneOf(Status.values, help_text="By default `pending`.")
    q = Text(method="containing", help_text="Part of `dataset.column.field`.")
    dataset = Text(method="on", help_text="A name or an id.")
    account = Text(field_name="dataset__account")
    category = OneOf(Category)
    min_confidence = FractionFilter(field_name="confidence", lookup_expr="gte")

    def filter_queryset(self, rows: Rows) -> Rows:
        found: Rows = super().filter_queryset(rows)
        return found if self.form.cleaned_data.get("status") else found.filter(status=Status.PENDING)

    def containing(self, rows: Rows, _: str, text: str) -> Rows:
        place = Concat("dataset__name", Value("."), "column", Value("."), "field")
        return rows.alias(place=place).filter(place__icontains=text)

    def on(self, rows: Rows, _: str, name: str) -> Rows:
        return rows.filter(dataset__in=find_dataset(caller(self.request), name).all_names())


class SuggestionReasonSerializer(Serializer):
    kind = serializers.CharField(help_text="Such as `name`, `comment`, `hashing` or `pattern`.")
    text = serializers.CharField()
    relationship = serializers.IntegerField(allow_null=True, help_text="The edge whose code shows it.")


class TagSuggestionSerializer(Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField(help_text="The tag.")
    dataset = serializers.CharField(source="dataset.node.name")
    dataset_id = serializers.IntegerField(source="dataset.node.pk")
    column = serializers.CharField(source="full_column", help_text="With its field, if only that is meant.")
    category = serializers.CharField(help_text="The kind of personal data.")
    confidence = serializers.FloatField()
    reasons = serializers.SerializerMethodField()
    status = serializers.CharField(help_text="`pending`, `accepted` or `dismissed`.")
    changed_at = serializers.DateTimeField()
    decided_by = serializers.CharField(source="shown_decider")
    decided_at = serializers.DateTimeField(allow_null=True)

    @extend_schema_field(SuggestionReasonSerializer(many=True))
    def get_reasons(self, suggestion: TagSuggestion) -> list[Json]:
        return reasons_for(suggestion, caller(self.context["request"]))


class Suggestions(ListApi):
    """The columns at which personal data seems to enter, each with its reasons."""

    serializer_class = TagSuggestionSerializer
    filterset_class = SuggestionFilter
    rows_for = staticmethod(suggestions_for)


class SuggestionDecisionSerializer(Serializer):
    decision = serializers.ChoiceField(["accept", "dismiss", "reopen"])
    suggestions = serializers.ListField(child=Id(), required=False, allow_empty=False, max_length=MOST_IDS)
    filter = serializers.DictField(
        child=serializers.CharField(allow_blank=True), required=False, help_text="In place of ids: the list's filters."
    )
    seen_at = Timestamp(default=None, help_text="With `filter`, leaves out what was suggested or changed later.")
    name = serializers.CharField(max_length=TAG_LENGTH, allow_blank=True, default="", help_text="Another tag to put.")
    comment = Comment()

    def validate_filter(self, conditions: dict[str, str]) -> dict[str, str]:
        """A mistyped condition must not select everything."""
        if unknown := sorted(conditions.keys() - SuggestionFilter.base_filters):
            raise ValidationError(f"There is no filter {unknown[0][:80]}.")
        return conditions

    def validate(self, asked: dict[str, Any]) -> dict[str, Any]:
        if ("suggestions" in asked) == ("filter" in asked):
            raise ValidationError({"suggestions": "Give either ids or a filter."})
        return asked


class SuggestionsDecidedSerializer(Serializer):
    decided = serializers.IntegerField()
    skipped = serializers.IntegerField(
        help_text="Accepted or so decided already, or not yours to dismiss because another account writes the data."
    )


class Decisions(Api):
    """Lists stewards' and policies' decisions."""

    serializer_class = SuggestionsDecidedSerializer

    @extend_schema(request=SuggestionDecisionSerializer)
    @transaction.atomic
    def post(self, request: Request) -> Response:
        """Accepts suggestions, which tags their columns, dismisses them for good, or reopens dismissed ones."""
        asked = self.body(SuggestionDecisionSerializer)
        status = {"accept": Status.ACCEPTED, "dismiss": Status.DISMISSED, "reopen": Status.PENDING}[asked["decision"]]
        ids = self._chosen(asked)
        rows: Rows = TagSuggestion.objects.filter(pk__among=ids).exclude(status__in=[status, Status.ACCEPTED])
        if status == Status.DISMISSED:
            rows = self._without_those_of_others(rows)
        chosen = list(rows.select_related("dataset__merged_into").select_for_update(of=["self"]).order_by("pk"))
        reviewing.decide(chosen, status, self.user.username, asked["name"])
        self._audit(chosen, status, asked)
        SUGGESTIONS.run_soon()
        TAG_CHANGES.run_soon()
        return self.show({"decided": len(chosen), "skipped": len(ids) - len(chosen)})

    def _chosen(self, asked: dict[str, Any]) -> list[int]:
        rows = TagSuggestion.objects.within(self.user.scope)
        if "filter" in asked:
            seen = Q(changed_at__lte=asked["seen_at"]) if asked["seen_at"] else Q()
            matching = filtered(SuggestionFilter, self.request, rows.filter(seen), asked["filter"])
            return list(matching.values_list("pk", flat=True))
        found = list(rows.filter(pk__among=asked["suggestions"]).values_list("pk", flat=True))
        if missing := sorted(set(asked["suggestions"]).difference(found)):
            raise Conflict(
                f"Suggestion {missing[0]} no longer stands, or is outside your accounts. Nothing was decided."
            )
        return found

    def _without_those_of_others(self, rows: Rows) -> Rows:
        """Like the removal of a tag, a dismissal needs the accounts that write a shared path, or else that use it."""
        if self.user.scope is None:
            return rows
        uses = Access.objects.filter(dataset=OuterRef("dataset"), dataset__account="", current=True)
        foreign = uses.exclude(job__account__in=self.user.scope)
        return rows.exclude(Exists(foreign.filter(writes=True)) | (Exists(foreign) & ~Exists(uses.filter(writes=True))))

    def _audit(self, chosen: Sequence[TagSuggestion], status: str, asked: dict[str, Any]) -> None:
        action = f"tag_suggestion.{'reopened' if status == Status.PENDING else status}"
        other_name = tag_name(asked["name"]) if status == Status.ACCEPTED else ""
        events = []
        for one in chosen:
            node = self.user.visibility.shown(one.dataset)
            events.append(
                AuditEvent(
                    actor=str(self.user),
                    action=action,
                    subject=f"{other_name or one.name} on {node}.{one.full_column}",
                    account=node.account,
                    comment=asked["comment"],
                    detail={"category": one.category, "confidence": one.confidence},
                )
            )
        AuditEvent.objects.bulk_create(events, batch_size=2000)
