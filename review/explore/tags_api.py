"""The API that tags columns, stops a tag at a masking step, and reports where tagged data goes."""

from dataclasses import asdict
from typing import Any

import django_filters
from django.db import transaction
from django.db.models import Case, F, QuerySet, Value, When
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import graph, store
from lineage.graph.propagation import TAG_CHANGES
from lineage.models import Access, Dataset, Relationship, Status, Tag, TagStop
from lineage.store.datasets import column_names
from lineage.store.fields import split_column
from lineage.store.text import tag_name
from lineage.suggested_tags import caveats
from lineage.suggested_tags.background import SUGGESTIONS
from review.explore.impact_results import (
    ANSWERS,
    ImpactResultApi,
    StepSerializer,
    TypeSerializer,
    doubt_field,
    suggestions_field,
)
from review.models import AuditEvent, User
from review.web.api import Api, Comment, Id, ListApi, Serializer
from review.web.errors import Conflict, about, in_field
from review.web.filters import Text
from review.web.lookups import find_dataset, find_place, users_of_other_accounts
from review.web.name_filters import DatasetName
from review.workbench.deciding import name_of


def tags_for(user: User) -> QuerySet[Tag]:
    """Both accounts see a tag on a path that they share, but an author from the other account is not named."""
    outside = When(
        dataset__account="", author__in=users_of_other_accounts(user), then=Value("someone in another account")
    )
    tags = Tag.objects.within(user.scope).annotate(shown_author=Case(outside, default=F("author")))
    return tags.select_related("dataset__merged_into")


def stops_for(user: User) -> QuerySet[TagStop]:
    edge = ("relationship__job", "relationship__source__merged_into", "relationship__target__merged_into")
    return TagStop.objects.within(user.scope).with_status().select_related(*edge)


def find_tag(user: User, name: str) -> str:
    """A mistyped tag must not read as one that reaches nothing."""
    if not graph.tag_names(user.scope, only=name):
        raise store.Unknown(" ".join([f"No column is tagged {tag_name(name)}.", *caveats.of_tag(name, user.scope)]))
    return tag_name(name)


def find_origin(user: User, tag: str, asked: dict[str, Any]) -> tuple[Dataset | None, str | None]:
    """The tagged dataset or column to which a report is narrowed."""
    if not asked["dataset"]:
        if asked["column"]:
            raise store.Refused("A column needs its dataset.", field="dataset")
        return None, None
    node, column = find_place(user, asked["dataset"], asked["column"])
    tags = tags_for(user).filter(name=tag, dataset__in=node.all_names())
    if not any(not column or column in (one.column, one.full_column) for one in tags):
        raise store.Unknown(f"Nobody put the tag {tag} on {node}{f'.{column}' if column else ''} itself.")
    return node, column


class NameFilter(django_filters.FilterSet):  # type: ignore[misc]
    name = Text(method="called")

    def called(self, rows: QuerySet[Any], _: str, name: str) -> QuerySet[Any]:
        return rows.filter(name=tag_name(name))


class TagFilter(NameFilter):
    dataset = DatasetName(column="column")


class NewTagSerializer(Serializer):
    name = serializers.CharField(max_length=64, help_text="Stored in upper case.")
    dataset = serializers.CharField(max_length=1100, help_text="A name or an id.")
    column = serializers.CharField(
        max_length=255,
        allow_blank=True,
        default="",
        help_text="A column, or a field of one, such as `home.zip`, unless `dataset` ends in it.",
    )


class TagSerializer(Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    dataset = serializers.CharField(source="dataset.node.name")
    dataset_id = serializers.IntegerField(source="dataset.node.pk")
    column = serializers.CharField(source="full_column", help_text="With its field, if only that is tagged.")
    author = serializers.CharField(source="shown_author")
    imported_from = serializers.CharField(help_text="`lakeformation`, or empty for a steward's own.")
    detail = serializers.CharField(help_text="Of an imported tag: its name in that service, and where it is set.")
    created_at = serializers.DateTimeField()


class TagsApi(Api):
    serializer_class = TagSerializer
    rows_for = staticmethod(tags_for)

    def announce(self, action: str, tag: Tag) -> None:
        node = self.user.visibility.shown(tag.dataset)
        AuditEvent.record(self.user, action, f"{tag.name} on {node}.{tag.full_column}", account=node.account)
        TAG_CHANGES.run_soon()
        SUGGESTIONS.run_soon()


class Tags(TagsApi, ListApi):
    """The columns that stewards or scans tagged. `/tagged/` has all that the tags flow to."""

    filterset_class = TagFilter

    @extend_schema(request=NewTagSerializer, responses={200: TagSerializer, 201: TagSerializer})
    @transaction.atomic
    def post(self, request: Request) -> Response:
        """Tags a column or one of its fields. If a steward has put the tag there already, the answer is 200."""
        asked = self.body(NewTagSerializer)
        node, named = self._place(asked)
        column, field = split_column(named or "", column_names(node, listed=False))
        same = self.get_queryset().filter(name=tag_name(asked["name"]), column=column, field=field)
        if tag := same.filter(dataset__in=node.all_names(), imported_from="").first():
            return self.show(tag)
        with in_field("column"):
            tag = store.add_tag(asked["name"], node, named or "", self.user.username)
        self.announce("tag.added", tag)
        tag.shown_author = tag.author  # type: ignore[attr-defined]
        return self.show(tag, 201)

    def _place(self, asked: dict[str, Any]) -> store.Place:
        try:
            return find_place(self.user, asked["dataset"], asked["column"])
        except store.Unknown as error:
            if error.field != "column":
                raise
            # Programs expect a 400 for the column, and a 404 only for the dataset.
            raise store.Refused(str(error), field=error.field, choices=error.choices) from None


def _responsible_accounts(dataset: Dataset) -> list[str]:
    """Returns the accounts whose jobs write the dataset. If no job writes it, returns all that have used it."""
    accounts = Access.objects.filter(dataset__in=dataset.all_names()).values_list("job__account", flat=True).distinct()
    return list(accounts.filter(writes=True, current=True) or accounts)


class OneTag(TagsApi):
    @transaction.atomic
    def delete(self, request: Request, pk: int) -> Response:
        """Removes a tag. The caller must be its author, or have every account whose jobs write the dataset."""
        tag = self.get_object()
        if tag.author != self.user.username and not self.user.covers(_responsible_accounts(tag.dataset)):
            raise PermissionDenied("Another account uses this data too. Ask the tag's author, or a steward of both.")
        self.announce("tag.removed", tag)
        store.remove_tagging(tag, self.user.username)
        return Response(status=204)


class NewStopSerializer(Serializer):
    name = serializers.CharField(max_length=64)
    relationship = Id(help_text="The value edge that masks the data.")
    revision = Id(default=None, allow_null=True, help_text="The one that you looked at. Another is refused with 409.")
    reason = Comment(required=True)


class StopSerializer(Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    relationship = serializers.IntegerField(source="relationship_id")
    revision = serializers.IntegerField(source="revision_id")
    reason = serializers.CharField()
    author = serializers.CharField()
    created_at = serializers.DateTimeField()
    holds = serializers.BooleanField(help_text="False once the edge's code has changed or gone.")


class StopsApi(Api):
    serializer_class = StopSerializer
    rows_for = staticmethod(stops_for)

    def announce(self, action: str, stop: TagStop, comment: str = "") -> None:
        edge = stop.relationship
        subject = f"{stop.name} at {name_of(edge)}"
        AuditEvent.record(self.user, action, subject, account=edge.job.account, comment=comment, relationship=edge.pk)
        TAG_CHANGES.run_soon()


class Stops(StopsApi, ListApi):
    """Lists the steps at which a tag stops."""

    filterset_class = NameFilter

    @extend_schema(request=NewStopSerializer, responses={201: StopSerializer})
    @transaction.atomic
    def post(self, request: Request) -> Response:
        """Stops a tag at a masking step, for as long as that step's code stays the same."""
        asked = self.body(NewStopSerializer)
        edge = get_object_or_404(Relationship.objects.within(self.user.scope).shown(), pk=asked["relationship"])
        if edge.status == Status.RETIRED or asked["revision"] not in (None, edge.revision_id):
            raise Conflict(
                about("revision", "The code of this edge has changed. Review the change before you stop a tag at it.")
            )
        with in_field("name"):
            name = find_tag(self.user, asked["name"])
        stop = store.stop_tag(name, edge, asked["reason"], self.user.username)
        self.announce("tag.stopped", stop, stop.reason)
        return self.show(self.get_queryset().get(pk=stop.pk), 201)


class OneStop(StopsApi):
    @transaction.atomic
    def delete(self, request: Request, pk: int) -> Response:
        """Lets the tag flow again."""
        stop = self.get_object()
        self.announce("tag.resumed", stop)
        store.remove_tagging(stop)
        return Response(status=204)


class PropagationSerializer(Serializer):
    name = serializers.CharField()
    state = serializers.ChoiceField(["waiting", "running", "done"])
    reached = serializers.IntegerField(allow_null=True, help_text="While it runs, the columns found so far.")
    columns = serializers.IntegerField(allow_null=True, help_text="Those in your accounts when it last ended.")
    ended_at = serializers.DateTimeField(allow_null=True)


class PropagationsSerializer(Serializer):
    results = PropagationSerializer(many=True)
    next = serializers.URLField(allow_null=True, help_text="Always null: there is one result for each tag.")


class Propagations(Api):
    serializer_class = PropagationsSerializer

    def get(self, request: Request) -> Response:
        """Returns the worker's progress in computing where each tag may flow."""
        scope = self.user.scope
        return self.show({"results": graph.tag_progress(graph.tag_names(scope), scope), "next": None})


class CarriedSerializer(Serializer):
    name = serializers.CharField()
    direct = serializers.BooleanField(help_text="The column itself is tagged.")
    path = StepSerializer(many=True, help_text="From the tagged column, or from where the tag enters your accounts.")
    doubt = doubt_field()
    field = serializers.CharField(allow_null=True, help_text="Set where only this field of the column has the tag.")


class CarriedByColumnSerializer(CarriedSerializer):
    column = serializers.CharField(allow_null=True, help_text="Null where the tag may be in any column.")


class DatasetTagsSerializer(Serializer):
    results = CarriedByColumnSerializer(many=True)
    possible = CarriedByColumnSerializer(many=True, help_text="Other tags that its columns may hold.")
    suggestions = suggestions_field()


class DatasetTags(Api):
    @extend_schema(responses=DatasetTagsSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The tags that its columns hold, each with the path that explains it."""
        node = find_dataset(self.user, str(pk))
        carried = graph.tags_on([node.pk], scope=self.user.scope, possible=True)
        rows = [{"column": place.column or None, **asdict(tag)} for place in sorted(carried) for tag in carried[place]]
        held = {"results": [r for r in rows if not r["doubt"]], "possible": [r for r in rows if r["doubt"]]}
        return Response(held | {"suggestions": caveats.of_dataset(node, None, self.user.scope)})


class TaggedSerializer(TypeSerializer):
    tag = serializers.CharField(max_length=64)
    dataset = serializers.CharField(max_length=1100, default=None, help_text="Follows only the tags on this dataset.")
    column = serializers.CharField(max_length=255, default=None, help_text="Follows only the tag on this column.")


class Tagged(ImpactResultApi):
    @extend_schema(parameters=[TaggedSerializer], responses=ANSWERS)
    def get(self, request: Request) -> HttpResponseBase:
        """Every column, dataset and asset that holds data from a tagged column, and every job that touches it."""
        asked, scope = self.query(TaggedSerializer), self.user.scope
        tag = find_tag(self.user, asked["tag"])
        node, column = find_origin(self.user, tag, asked)
        self.suggestions = [] if node else caveats.of_tag(tag, scope)
        if self.wants_csv:
            stream = graph.tagged_items(tag, scope=scope, dataset=node, column=column)
            return self.streamed("tagged.csv", stream, asked["type"])
        return self.listed(graph.tagged_data(tag, scope=scope, dataset=node, column=column), asked["type"])
