"""The API that lists and annotates datasets, and merges or separates two names for the same data."""

from collections.abc import Iterable

import django_filters
from django.db import transaction
from django.db.models import F, Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import graph, store
from lineage.analysis.report import Json
from lineage.models import Access, Accounts, Column, Dataset, Job, Merge
from lineage.models.statements import compiled
from lineage.models.systems import in_system
from lineage.store.identity import node_id, short_name
from lineage.store.names import places_called
from lineage.store.names.spelling import tidied
from review.models import AuditEvent, User
from review.roles import Permission
from review.web.access import caller
from review.web.api import Api, Comment, ListApi, Serializer
from review.web.errors import about, in_field
from review.web.filters import OneOf, Text
from review.web.lookups import find_dataset, find_place, users_of_other_accounts
from review.web.ownership import OwnedSerializer, OwnerFilter, WithOwners, with_owners
from review.web.report_serializers import AnnotationSerializer, recent_use_field

QUERIES_LISTED = 20


def datasets_for(user: User) -> QuerySet[Dataset]:
    return user.visibility.nodes()


def columns_of(node: Dataset, user: User) -> list[Column]:
    """Returns the catalog's columns in their order, then those that only jobs name, under any alias."""
    columns: dict[str, Column] = {}
    for column in _columns_in_order(node_id(node), scope=user.scope):
        columns.setdefault(column.name, column)
    return list(columns.values())


@compiled
def _columns_in_order(node: int, *, scope: Accounts) -> Iterable[Column]:
    known = Column.objects.within(scope).filter(dataset__in=Dataset.objects.names_of(node))
    return known.order_by(F("position").asc(nulls_last=True), "name")


def jobs_using(node: int, scope: Accounts, *, writes: bool) -> QuerySet[Job]:
    accesses = Access.objects.filter(dataset__in=Dataset.objects.names_of(node), current=True, writes=writes)
    return Job.objects.within(scope).listed().filter(pk__in=accesses.values("job")).order_by("name")


def queries_of(node: Dataset, column: str | None, user: User) -> list[Json]:
    """Lists the statements that read it most often. Their text is code, which not every user may read."""
    return [
        {
            "service": reader.service,
            "account": reader.source.account,
            "region": reader.source.region,
            "sql": reader.definition["Sql"] if user.may(Permission.READ_CODE) else None,
            "saved_as": reader.definition.get("SavedAs", []),
            "queries": vars(reader)["queries"],
            "last_at": reader.last_run_at,
        }
        for reader in graph.readers_of(node, column, user.scope)[:QUERIES_LISTED]
    ]


def merges_for(user: User) -> QuerySet[Merge]:
    seen = Dataset.objects.within(user.scope)
    merges = Merge.objects.filter(alias__in=seen, into__in=seen)
    outside = users_of_other_accounts(user)
    return merges.exclude(author__in=outside).exclude(undone_by__in=outside).select_related("alias", "into")


class DatasetFilter(django_filters.FilterSet):  # type: ignore[misc]
    name = Text(method="called", help_text="Its exact name, or an alias.")
    q = Text(method="called", help_text="Part of its name or of an alias.")
    account = Text()
    region = Text()
    database = Text(lookup_expr="iexact")
    kind = OneOf(Dataset.Kind.values)
    system = Text(method="held_by", help_text="Such as glue, s3, postgres, redshift or quicksight.")
    owner = OwnerFilter()

    def held_by(self, datasets: QuerySet[Dataset], _: str, system: str) -> QuerySet[Dataset]:
        return datasets.filter(in_system(system.lower()))

    def called(self, datasets: QuerySet[Dataset], parameter: str, text: str) -> QuerySet[Dataset]:
        named = Q(name__in=[text, text.lower(), short_name(tidied(text))])
        if parameter == "q":  # it may also be any form of a name, as with a column after it
            places = [] if text.isdecimal() else places_called(text, caller(self.request).scope)
            named = Q(name__icontains=tidied(text)) | Q(pk__among=[place.dataset.pk for place in places])
        aliases = Dataset.objects.within(caller(self.request).scope).filter(named, merged_into__isnull=False)
        nodes = caller(self.request).visibility.ids(aliases.values_list("merged_into", flat=True))
        return datasets.filter(named | Q(pk__among=nodes))


class DatasetSerializer(OwnedSerializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    kind = serializers.ChoiceField(Dataset.Kind.values)
    system = serializers.CharField(allow_blank=True, help_text="Such as glue, s3, postgres or quicksight.")
    account = serializers.CharField(allow_blank=True, help_text="Empty for a URI, like the Region.")
    region = serializers.CharField(allow_blank=True)
    location = serializers.CharField(allow_blank=True)
    catalogued = serializers.BooleanField()
    missing_at = serializers.DateTimeField(allow_null=True, help_text="Since when it is dropped or hidden.")
    purpose = serializers.CharField(allow_blank=True)


class ColumnSerializer(Serializer):
    name = serializers.CharField()
    type = serializers.CharField(allow_blank=True)
    position = serializers.IntegerField(allow_null=True, help_text="Null unless the catalog lists it.")
    recent_use = recent_use_field()


class QuerySerializer(Serializer):
    service = serializers.CharField()
    account = serializers.CharField()
    region = serializers.CharField()
    sql = serializers.CharField(allow_null=True, help_text="Without literals. Null if you may not read code.")
    saved_as = serializers.ListField(child=serializers.CharField())
    queries = serializers.IntegerField(help_text="How often it has succeeded in 30 days.")
    last_at = serializers.DateTimeField(allow_null=True)


class JobNameSerializer(Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()


class DatasetDetailSerializer(DatasetSerializer):
    columns = ColumnSerializer(many=True)
    aliases = serializers.ListField(child=serializers.CharField(), source="alias_names")
    written_by = JobNameSerializer(many=True)
    read_by = JobNameSerializer(many=True)
    recent_use = recent_use_field()
    queried_by = QuerySerializer(many=True, help_text=f"The {QUERIES_LISTED} most frequent statements that only read.")


class Datasets(WithOwners, ListApi):
    """One entry for each dataset, however many names it has."""

    serializer_class = DatasetSerializer
    filterset_class = DatasetFilter
    rows_for = staticmethod(datasets_for)


class OneDataset(Api):
    serializer_class = DatasetDetailSerializer

    def get(self, request: Request, pk: int) -> Response:
        """Returns one dataset with its columns and other names."""
        node = find_dataset(self.user, str(pk))
        aliases = Dataset.objects.within(self.user.scope).filter(merged_into=node_id(node)).exclude(pk=node.pk)
        uses = graph.RecentUse([node], self.user.scope)

        def use_of(column: str | None) -> Json:
            return {"recent_use": (use := uses.of(node, column)) and use.to_json()}

        details = {
            "system": node.system,
            **use_of(None),
            "queried_by": queries_of(node, None, self.user) if uses.of(node) else [],
            "columns": [vars(column) | use_of(column.name) for column in columns_of(node, self.user)],
            "alias_names": aliases.order_by("name").values_list("name", flat=True),
            "written_by": jobs_using(node_id(node), self.user.scope, writes=True),
            "read_by": jobs_using(node_id(node), self.user.scope, writes=False),
        }
        return self.show(vars(with_owners([node])[0]) | details)

    @extend_schema(request=AnnotationSerializer)
    @transaction.atomic
    def patch(self, request: Request, pk: int) -> Response:
        """Sets its purpose and owner."""
        node, notes = find_dataset(self.user, str(pk)), self.body(AnnotationSerializer)
        if notes:
            Dataset.objects.filter(pk=node.pk).update(**notes)
            AuditEvent.record(self.user, "dataset.annotated", node, account=node.account, **notes)
        return self.get(request, pk)


class MergeSerializer(Serializer):
    id = serializers.IntegerField(read_only=True)
    alias = serializers.CharField(max_length=1100, help_text="A name or an id.")
    alias_id = serializers.IntegerField(read_only=True)
    into = serializers.CharField(max_length=1100, help_text="The dataset whose name the two keep.")
    into_id = serializers.IntegerField(read_only=True)
    reason = Comment(required=True)
    author = serializers.CharField(read_only=True, allow_blank=True, help_text="Empty where a scan found it.")
    since = serializers.DateTimeField(read_only=True)
    until = serializers.DateTimeField(read_only=True, allow_null=True)
    undone_by = serializers.CharField(read_only=True, allow_blank=True)


class MergeFilter(django_filters.FilterSet):  # type: ignore[misc]
    dataset = Text(method="joining", help_text="A name or an id.")

    def joining(self, merges: QuerySet[Merge], _: str, name: str) -> QuerySet[Merge]:
        names = find_place(caller(self.request), name).dataset.all_names()
        return merges.filter(Q(alias__in=names) | Q(into__in=names))


class MergesApi(Api):
    serializer_class = MergeSerializer
    rows_for = staticmethod(merges_for)

    def require_whole(self, *nodes: Dataset, field: str = "into") -> None:
        """A merge changes the graph for every job that uses either dataset."""
        for node in nodes:
            users = Access.objects.filter(dataset__in=node.all_names()).values_list("job__account", flat=True)
            if self.user.visibility.node(node) != node.node:
                raise PermissionDenied(
                    about(field, f"Another account has {node} too. Ask a steward who sees both accounts.")
                )
            if not self.user.covers(list(users.distinct())):
                raise PermissionDenied(
                    about(field, f"Jobs outside your accounts use {node}. Ask a steward who sees them too.")
                )


class Merges(MergesApi, ListApi):
    """Lists the names that were merged into one dataset."""

    filterset_class = MergeFilter

    @transaction.atomic
    def post(self, request: Request) -> Response:
        """Merges two datasets. Their edges and decisions are kept."""
        asked = self.body(MergeSerializer)
        alias, into = (self._whole_dataset(asked[end], end) for end in ("alias", "into"))
        with in_field("alias"):
            merge = store.merge(alias, into, asked["reason"], self.user.username)
        subject, account = f"{alias} into {into}", into.account or alias.account
        AuditEvent.record(self.user, "dataset.merged", subject, account=account, comment=asked["reason"])
        return self.show(merge, 201)

    def _whole_dataset(self, name: str, field: str) -> Dataset:
        with in_field(field):
            node = find_dataset(self.user, name)
        self.require_whole(node, field=field)
        return node


class OneMerge(MergesApi):
    @transaction.atomic
    def delete(self, request: Request, pk: int) -> Response:
        """Separates the two datasets again. No scan will repeat the merge."""
        merge = self.get_object()
        self.require_whole(merge.into)
        store.unmerge(merge, self.user.username)
        subject, account = f"{merge.alias} from {merge.into}", merge.into.account or merge.alias.account
        AuditEvent.record(self.user, "dataset.parted", subject, account=account)
        return Response(status=204)
