"""Lists runs, whether they come from Glue's history or from producers' events."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

import django_filters
from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from lineage import store
from lineage.analysis.report import Json
from lineage.ingest.events import job_matching
from lineage.models import Dataset, Run, Snapshot, Transfer
from review.models import User
from review.roles import Permission
from review.runs.snapshots_api import RunNameSerializer, SnapshotSerializer, snapshots_for
from review.web.access import caller
from review.web.api import Api, ListApi, Serializer, Timestamp
from review.web.errors import in_field
from review.web.filters import IdFilter, Text
from review.web.name_filters import JobName
from review.web.paging import KeysetPagination, Position

STEPS_SHOWN = 500


def runs_for(user: User) -> QuerySet[Run]:
    return Run.objects.within(user.scope).select_related("job").defer("job__definition")


def touching(runs: QuerySet[Run], node: Dataset, *, writes: bool | None = None) -> QuerySet[Run]:
    names = list(node.all_names().values_list("pk", flat=True))
    transfers = Transfer.objects.filter(dataset__in=names, **({} if writes is None else {"writes": writes}))
    found = transfers.values("step__run")
    if writes is not False:  # a union, since with an OR the database would go through every run
        found = found.union(Snapshot.objects.filter(dataset=node, run__isnull=False).values("run"))
    return runs.filter(pk__in=found)


@dataclass(slots=True)
class TransferTotal:
    """All that one run read from one dataset, or wrote to it."""

    dataset: Dataset
    rows: int | None = None
    bytes: int | None = None
    partitions: list[str] = field(default_factory=list)
    operations: list[str] = field(default_factory=list)
    completed: bool = False


def with_datasets(runs: Collection[Run], user: User, only: Dataset | None = None) -> list[Json]:
    """Each run, with what it read and wrote within the user's accounts."""
    ids = [run.pk for run in runs]
    _hide_other_accounts_jobs(runs, user)
    transfers: dict[tuple[int, bool], dict[Dataset, list[Transfer]]] = defaultdict(lambda: defaultdict(list))
    found = Transfer.objects.filter(step__run__among=ids).select_related("step", "dataset__merged_into")
    for one in found.defer("step__observation", "step__error").order_by("at", "pk"):
        if node := user.visibility.node(one.dataset):
            transfers[one.step.run_id, one.writes][node].append(one)
    committed: dict[int, dict[Dataset, list[Snapshot]]] = defaultdict(lambda: defaultdict(list))
    for snapshot in Snapshot.objects.filter(run__among=ids).select_related("dataset").order_by("committed_at"):
        committed[snapshot.run_id or 0][snapshot.dataset].append(snapshot)

    def side(run: Run, writes: bool) -> list[TransferTotal]:
        reported, snapshots = transfers[run.pk, writes], committed[run.pk] if writes else {}
        nodes = (node for node in {*reported, *snapshots} if only in (None, node))
        seen = (node for node in nodes if not node.account or user.covers([node.account]))
        return [_total(node, reported.get(node, []), snapshots.get(node, [])) for node in sorted(seen, key=str)]

    return [{"run": run, "reads": side(run, False), "writes": side(run, True)} for run in runs]


def _hide_other_accounts_jobs(runs: Collection[Run], user: User) -> None:
    if user.scope is not None and (triggers := {run.trigger for run in runs} - {""}):
        hidden = job_matching.of_other_accounts(triggers, user.scope)
        for run in runs:
            if run.trigger in hidden:
                run.trigger = "A job outside your accounts"


def _total(node: Dataset, transfers: list[Transfer], snapshots: list[Snapshot]) -> TransferTotal:
    done = [one for one in transfers if one.step.state == Run.State.SUCCEEDED]
    changes = [one for one in snapshots if one.operation != Snapshot.Operation.REPLACE]

    def total(figure: str, in_summary: str) -> int | None:
        reported = ((one.step.producer, getattr(one, figure)) for one in done)
        return _largest_sum([*reported, *(("", one.count(in_summary)) for one in changes)])

    operations = [one.operation for one in transfers if one.operation] or [one.operation for one in snapshots]
    partitions = sorted({partition for one in transfers for partition in one.partitions})
    figures = total("rows", "added-records"), total("bytes", "added-files-size")
    return TransferTotal(node, *figures, partitions, [*dict.fromkeys(operations)], bool(done or snapshots))


def _largest_sum(figures: Iterable[tuple[str, int | None]]) -> int | None:
    """Two producers that report one run count the same rows, and either may have missed a step."""
    sums: dict[str, int] = defaultdict(int)
    for producer, figure in figures:
        if figure is not None:
            sums[producer] += figure
    return max(sums.values(), default=None)


def details_of(run: Run, user: User) -> Json:
    steps = list(run.steps.defer("observation")[:STEPS_SHOWN])
    if not user.may(Permission.READ_CODE):  # an engine's error quotes the query
        for step in steps:
            step.error = ""
    snapshots = snapshots_for(user).filter(run=run).order_by("committed_at", "pk")
    return {**with_datasets([run], user)[0], "steps": steps, "snapshots": snapshots[:STEPS_SHOWN]}


class TransferTotalSerializer(Serializer):
    dataset = serializers.CharField()
    dataset_id = serializers.IntegerField(source="dataset.pk")
    rows = serializers.IntegerField(allow_null=True, help_text="Null where no producer counted them.")
    bytes = serializers.IntegerField(allow_null=True)
    partitions = serializers.ListField(child=serializers.CharField(), help_text="Empty where none was reported.")
    operations = serializers.ListField(child=serializers.CharField(), help_text="Of a write, as append or overwrite.")
    completed = serializers.BooleanField(help_text="False if every step that set out to do it failed or still runs.")


class JobRunSerializer(RunNameSerializer):
    parameters = serializers.DictField(source="arguments", help_text="Those given to the run, redacted.")
    trigger = serializers.CharField(allow_blank=True)
    application_id = serializers.CharField(allow_blank=True, help_text="Spark's.")
    reads = TransferTotalSerializer(many=True)
    writes = TransferTotalSerializer(many=True)

    def to_representation(self, instance: Json) -> Json:
        run = instance["run"]
        return super().to_representation(vars(run) | {"job": run.job} | instance)


class RunStepSerializer(Serializer):
    producer = serializers.CharField()
    name = serializers.CharField(allow_blank=True)
    state = serializers.CharField()
    error = serializers.CharField(allow_blank=True, help_text="Empty unless you may read code.")
    started_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)


class JobRunDetailSerializer(JobRunSerializer):
    steps = RunStepSerializer(many=True, help_text=f"The first {STEPS_SHOWN}, like the snapshots.")
    snapshots = SnapshotSerializer(many=True)


class RunFilter(django_filters.FilterSet):  # type: ignore[misc]
    job = JobName()
    job_id = IdFilter(field_name="job")
    account = Text(field_name="job__account")
    run_id = Text()
    state = Text(method="in_state", help_text="One, or several with commas between.")
    dataset = Text(method="using", help_text="A name or an id: the runs that read it or wrote it.")
    reads = Text(method="using", help_text="A dataset.")
    writes = Text(method="using", help_text="A dataset.")
    since = Text(method="started", help_text="A time: the runs that started then or later.")
    until = Text(method="started", help_text="A time: the runs that started before.")

    def in_state(self, runs: QuerySet[Run], _: str, states: str) -> QuerySet[Run]:
        return runs.filter(state__in=[state.strip() for state in states.upper().split(",")])

    def started(self, runs: QuerySet[Run], bound: str, text: str) -> QuerySet[Run]:
        moment = Timestamp().run_validation(text)
        return runs.filter(started_at__gte=moment) if bound == "since" else runs.filter(started_at__lt=moment)

    def using(self, runs: QuerySet[Run], how: str, name: str) -> QuerySet[Run]:
        with in_field(how):
            node = store.find_place(name, caller(self.request).scope).dataset
        return touching(runs, node, writes={"reads": False, "writes": True}.get(how))


class LatestFirst(KeysetPagination):
    """Runs are reported late and out of order, so their ids say nothing of their times."""

    def paginate_queryset(self, queryset: QuerySet[Any], request: Request, view: Any = None) -> list[Any]:
        position = Position(data=request.query_params)
        position.is_valid(raise_exception=True)
        after, limit = position.validated_data.get("after"), position.validated_data["limit"]
        if after is not None:
            if not (last := view.get_queryset().filter(pk=after).first()):
                raise ValidationError({"after": "That run is gone. Start again from the first page."})
            queryset = queryset.filter(started_at__lte=last.started_at).exclude(
                started_at=last.started_at, pk__gte=after
            )
        runs = list(queryset.order_by("-started_at", "-pk")[: limit + 1])
        if len(runs) > limit:
            self.next = replace_query_param(request.build_absolute_uri(), "after", runs[limit - 1].pk)
        return with_datasets(runs[:limit], view.user)


class Runs(ListApi):
    """The latest first."""

    serializer_class = JobRunSerializer
    filterset_class = RunFilter
    pagination_class = LatestFirst
    rows_for = staticmethod(runs_for)


class OneRun(Api):
    serializer_class = JobRunDetailSerializer
    rows_for = staticmethod(runs_for)

    def get(self, request: Request, pk: int) -> Response:
        """Returns one run with what it read and wrote."""
        return self.show(details_of(self.get_object(), self.user))
