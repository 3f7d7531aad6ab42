"""The API for assets: dashboards, metrics and ML models, which are stored as datasets that only consume data."""

import re
from typing import Any

from django.db import transaction
from django.db.models import Max, Prefetch, QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import store
from lineage.analysis.report import Json
from lineage.models import Dataset, Job, Relationship, Verdict
from lineage.store.fields import split_column
from lineage.store.names.choices import RETIRED_ASSET
from lineage.store.names.columns import known_columns
from review.inventory.datasets_api import DatasetFilter
from review.models import AuditEvent, Decision, User
from review.web.api import AccountId, Api, DetailApi, ListApi, Serializer
from review.web.errors import in_field
from review.web.lookups import find_column
from review.web.ownership import OwnershipSerializer, WithOwners, owner_name
from review.web.report_serializers import AnnotationSerializer
from review.workbench import deciding


def assets_for(user: User) -> QuerySet[Dataset]:
    edges = Relationship.objects.live().select_related("source__merged_into").order_by("pk")
    assets = Dataset.objects.within(user.scope).filter(kind__in=Dataset.ASSETS, missing_at=None)
    return assets.prefetch_related(Prefetch("incoming", edges, to_attr="edges"))


def retired_asset(user: User, pk: int) -> Dataset:
    """Its `edges` are those that it had last, which were retired with it."""
    asset = get_object_or_404(Dataset.objects.within(user.scope).filter(RETIRED_ASSET), pk=pk)
    edges = Relationship.objects.filter(target=asset).select_related("source__merged_into").order_by("pk")
    last = edges.aggregate(last=Max("changed_at"))["last"]
    vars(asset)["edges"] = list(edges.filter(changed_at=last))
    return asset


def _web_address(url: str) -> None:
    if not re.fullmatch(r"(?i)https?://\S+", url):
        raise serializers.ValidationError("Give an http or https address.")


class ConsumedSerializer(Serializer):
    dataset = serializers.CharField(max_length=1100, help_text="A name or an id, which the column may follow.")
    dataset_id = serializers.IntegerField(read_only=True)
    column = serializers.CharField(max_length=255, allow_null=True, allow_blank=True, default=None)


class AssetSerializer(AnnotationSerializer):
    id = serializers.IntegerField(read_only=True)
    kind = serializers.ChoiceField([kind.value for kind in Dataset.ASSETS])
    name = serializers.CharField(max_length=200)
    account = AccountId(required=False, help_text="Whose people see it. By default, that of what it consumes.")
    url = serializers.CharField(max_length=2000, allow_blank=True, default="", validators=[_web_address])
    arn = serializers.CharField(read_only=True, help_text="Empty unless a scan found it.")
    system = serializers.CharField(read_only=True, help_text="The service in its ARN.")
    ownership = OwnershipSerializer(read_only=True, allow_null=True)
    consumes = serializers.ListField(child=ConsumedSerializer(), allow_empty=False, max_length=1000)

    def to_representation(self, instance: Any) -> Json:
        ends = dict.fromkeys((edge.source.node, edge.source_column) for edge in instance.edges)
        # A column's edge comes with a table edge, which nobody asked for.
        by_column = {dataset for dataset, column in ends if column}
        return {
            **{
                field: getattr(instance, field)
                for field in ("id", "kind", "name", "account", "arn", "system", "purpose")
            },
            "owner": owner_name(instance.ownership),
            "ownership": instance.ownership and instance.ownership.to_json(),
            "url": instance.location,
            "consumes": [
                {"dataset": dataset.name, "dataset_id": dataset.pk, "column": column or None}
                for dataset, column in ends
                if column or dataset not in by_column
            ],
        }


class AssetsApi(WithOwners, Api):
    serializer_class = AssetSerializer
    rows_for = staticmethod(assets_for)

    @transaction.atomic
    def save(self, asset: Dataset | None) -> Response:
        asked, author = self.body(AssetSerializer), self.user.username
        consumes = self._consumed(asked["consumes"])
        account, region = (asset.account, asset.region) if asset else self._place(asked.get("account"), consumes[0][0])
        saved, pending = store.save_asset(
            asked["kind"],
            asked["name"],
            account=account,
            region=region,
            consumes=consumes,
            author=author,
            url=asked["url"],
            purpose=asked.get("purpose", ""),
            owner=asked.get("owner", ""),
            asset=asset,
            scope=self.user.scope,
        )
        AuditEvent.record(
            author, "asset.changed" if asset else "asset.added", saved, account=account, job_id=saved.job_id
        )
        if items := deciding.items_of(Relationship.objects.filter(pk__among=pending), Verdict.CONFIRMED):
            deciding.make(Decision(actor=author, verdict=Verdict.CONFIRMED, comment=f"Consumed by {saved}."), items)
        return self.show(self.get_queryset().get(pk=saved.pk), 200 if asset else 201)

    def _consumed(self, ends: list[Json]) -> list[store.Place]:
        """Assets are kept by column, so a field stands for the column that it is in."""
        with in_field("consumes"):
            named = {name: store.find_place(name, self.user.scope) for name in {end["dataset"] for end in ends}}
            places = []
            for end in ends:
                node, column = named[end["dataset"]]
                column = find_column(self.user, node, end["column"]) or column
                places.append(store.Place(node, column and split_column(column, known_columns(node))[0]))
        return places

    def _place(self, account: str | None, first: Dataset) -> tuple[str, str]:
        if account and not self.user.covers([account]):
            raise ValidationError({"account": "That is not one of your accounts."})
        if first.account:
            return account or first.account, first.region
        job = Job.objects.within(self.user.scope).filter(accesses__dataset=first).first()
        if job is None:
            raise ValidationError({"consumes": f"No job uses {first}, so it belongs to no account."})
        return account or job.account, job.region


class Assets(AssetsApi, ListApi):
    """Lists dashboards, metrics and ML models."""

    filterset_class = DatasetFilter

    def post(self, request: Request) -> Response:
        """Adds an asset, with its edges confirmed in the caller's name."""
        return self.save(None)


class OneAsset(AssetsApi, DetailApi):
    """Returns one asset with what it consumes."""

    def put(self, request: Request, pk: int) -> Response:
        """Replaces the asset, and what it consumes."""
        return self.save(self.get_object())

    @transaction.atomic
    def delete(self, request: Request, pk: int) -> Response:
        """Retires the asset. It stays in history."""
        asset = self.get_object()
        store.retire_asset(asset)
        AuditEvent.record(self.user, "asset.retired", asset, account=asset.account, job_id=asset.job_id)
        return Response(status=204)
