"""Serves a dataset's current state, its Iceberg snapshots, and the snapshots that ML models were trained on."""

from typing import Any

import django_filters
from django.db import transaction
from django.db.models import Exists, OuterRef, Prefetch, QuerySet, Value
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import store
from lineage.ingest.events.dataset_state import EFFECTS, state_of
from lineage.models import Dataset, IcebergTable, Pin, Run, Snapshot
from review.models import AuditEvent, User
from review.web.api import Api, Id, ListApi, Serializer
from review.web.errors import in_field
from review.web.filters import IdFilter, OneOf, Text
from review.web.lookups import find_dataset
from review.web.name_filters import DatasetName


def snapshots_for(user: User) -> QuerySet[Snapshot]:
    """Each says whether it is `current`, and has its run as `writer` if that is in the user's accounts."""
    runs = Run.objects.within(user.scope).select_related("job").defer("job__definition")
    current = IcebergTable.objects.filter(dataset=OuterRef("dataset"), current_snapshot_id=OuterRef("snapshot_id"))
    snapshots = Snapshot.objects.within(user.scope).select_related("dataset")
    annotated = snapshots.annotate(current=Exists(current), limited=Value(user.scope is not None))
    return annotated.prefetch_related(Prefetch("run", runs, to_attr="writer"))


def summary_of(snapshot: Any) -> dict[str, str]:
    """A writer may put its name under any key, so only numbers are shown if it may be in another account."""
    summary: dict[str, str] = snapshot.summary
    if snapshot.writer or not snapshot.limited:
        return summary
    return {key: value for key, value in summary.items() if value.isdecimal()}


def pins_for(user: User) -> QuerySet[Pin]:
    return Pin.objects.within(user.scope).filter(model__missing_at=None).select_related("model", "snapshot__dataset")


class RunNameSerializer(Serializer):
    id = serializers.IntegerField()
    run_id = serializers.CharField(help_text="Glue's where that is known, else the producer's.")
    job = serializers.CharField()
    job_id = serializers.IntegerField()
    state = serializers.CharField()
    started_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)


class WriteSerializer(Serializer):
    at = serializers.DateTimeField()
    effect = serializers.ChoiceField(EFFECTS)
    whole = serializers.BooleanField(help_text="Whether it left nothing of earlier writes.")
    rows = serializers.IntegerField(allow_null=True)
    run = RunNameSerializer(allow_null=True)
    hidden = serializers.BooleanField(help_text="Its run is outside your accounts.")
    snapshot_id = serializers.CharField(allow_blank=True)


class CurrentStateSerializer(Serializer):
    answer = serializers.CharField()
    run = RunNameSerializer(allow_null=True, help_text="The last to change its rows, where that can be shown.")
    basis = serializers.ChoiceField(["snapshots", "events", "none"])
    writes = WriteSerializer(many=True, help_text="Those that it may still hold rows of, the latest first.")
    complete = serializers.BooleanField(help_text="Whether there can be no others.")
    notes = serializers.ListField(child=serializers.CharField())


class CurrentState(Api):
    serializer_class = CurrentStateSerializer

    def get(self, request: Request, pk: int) -> Response:
        """Which run produced the dataset's current state."""
        return self.show(state_of(find_dataset(self.user, str(pk)), self.user.scope))


class SnapshotSerializer(Serializer):
    dataset = serializers.CharField()
    dataset_id = serializers.IntegerField()
    snapshot_id = serializers.CharField(help_text="Text, since it has 64 bits.")
    parent_id = serializers.CharField(allow_blank=True)
    committed_at = serializers.DateTimeField()
    operation = serializers.ChoiceField(Snapshot.Operation.values, help_text="`replace` is a compaction.")
    summary = serializers.SerializerMethodField()
    current = serializers.BooleanField()
    aside = serializers.BooleanField(help_text="No ancestor of the current one: rolled back, or on a branch.")
    expired_at = serializers.DateTimeField(allow_null=True, help_text="When a scan first found it gone.")
    run = RunNameSerializer(source="writer", allow_null=True, help_text="Null unless it can be shown.")

    def get_summary(self, snapshot: Snapshot) -> dict[str, str]:
        return summary_of(snapshot)


class SnapshotFilter(django_filters.FilterSet):  # type: ignore[misc]
    dataset = DatasetName()
    snapshot_id = Text()
    operation = OneOf(Snapshot.Operation.values)


class Snapshots(ListApi):
    """Lists Iceberg snapshots."""

    serializer_class = SnapshotSerializer
    filterset_class = SnapshotFilter
    newest_first = True
    rows_for = staticmethod(snapshots_for)


class PinSerializer(Serializer):
    """An ML model was trained on a snapshot."""

    id = serializers.IntegerField(read_only=True)
    model_id = Id(help_text="An asset of the kind model.")
    model = serializers.CharField(read_only=True)
    version = serializers.CharField(max_length=100, allow_blank=True, default="", help_text="The model's.")
    dataset = serializers.CharField(max_length=1100, help_text="A name or an id.")
    dataset_id = serializers.IntegerField(read_only=True)
    snapshot_id = serializers.CharField(max_length=20, allow_blank=True, default="", help_text="Empty: the current.")
    committed_at = serializers.DateTimeField(read_only=True)
    expired_at = serializers.DateTimeField(read_only=True, allow_null=True)
    author = serializers.CharField(read_only=True)
    created_at = serializers.DateTimeField(read_only=True)

    def to_representation(self, pin: Any) -> dict[str, Any]:
        return super().to_representation(vars(pin.snapshot) | vars(pin) | _names(pin))


def _names(pin: Pin) -> dict[str, object]:
    return {"model": pin.model, "dataset": pin.snapshot.dataset, "snapshot_id": pin.snapshot.snapshot_id}


class PinFilter(django_filters.FilterSet):  # type: ignore[misc]
    model_id = IdFilter(field_name="model")
    dataset = DatasetName("snapshot__dataset")
    snapshot_id = Text(field_name="snapshot__snapshot_id")


class PinsApi(Api):
    serializer_class = PinSerializer
    rows_for = staticmethod(pins_for)

    def audit(self, action: str, pin: Pin) -> None:
        detail = {"dataset": pin.snapshot.dataset.name, "snapshot_id": pin.snapshot.snapshot_id, "version": pin.version}
        # It names a dataset of each account, so across two it is neither one's to read.
        account = pin.model.account if pin.model.account == pin.snapshot.dataset.account else ""
        AuditEvent.record(self.user, action, pin.model, account=account, **detail)


class Pins(PinsApi, ListApi):
    """Lists the snapshots that ML models were trained on."""

    filterset_class = PinFilter

    @transaction.atomic
    def post(self, request: Request) -> Response:
        """Pins a snapshot that a scan has seen. Iceberg is not told, and may still expire it."""
        asked = self.body(PinSerializer)
        with in_field("model_id"):
            model = find_dataset(self.user, str(asked["model_id"]))
        if model.kind != Dataset.Kind.MODEL or model.missing_at:
            raise ValidationError({"model_id": "Only an ML model that is not retired can pin a snapshot."})
        with in_field("dataset"):
            table = find_dataset(self.user, asked["dataset"])
        chosen = {"snapshot_id": asked["snapshot_id"]} if asked["snapshot_id"] else {"current": True}
        if not (snapshot := snapshots_for(self.user).filter(dataset=table, **chosen).first()):
            which, field = ("that", "snapshot_id") if asked["snapshot_id"] else ("a current", "dataset")
            raise store.Unknown(f"No scan has seen {which} snapshot of {table}.", field=field)
        pin, new = Pin.objects.get_or_create(
            model=model, snapshot=snapshot, version=asked["version"], defaults={"author": self.user.username}
        )
        if new:
            self.audit("snapshot.pinned", pin)
        return self.show(pin, 201 if new else 200)


class OnePin(PinsApi):
    @transaction.atomic
    def delete(self, request: Request, pk: int) -> Response:
        """Deletes the pin."""
        pin = self.get_object()
        self.audit("snapshot.unpinned", pin)
        pin.delete()
        return Response(status=204)
