"""Finds the run that wrote each snapshot of a table. It is done when the later of the two is stored."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet

from lineage.models import Run, RunStep, Snapshot, Transfer
from lineage.models.datasets import node_of
from lineage.models.runtime import sent_for

CLOCK_TOLERANCE = timedelta(minutes=5)


def tie_runs(runs: Collection[Run]) -> None:
    """Ties runs to their snapshots, in case they are reported after the scan that found them."""
    if applications := {run.application_id for run in runs} - {""}:
        stamped = Snapshot.objects.filter(application_id__among=applications)
        if stamped.filter(run=None).exists():
            tie(stamped)
    if others := [run.pk for run in runs if not run.application_id]:
        writes = Transfer.objects.filter(step__run__among=others).written().exclude(version="")
        if named := list(writes.values_list(node_of("dataset"), "version")):
            nodes, versions = zip(*named, strict=True)
            tie(Snapshot.objects.filter(dataset__among=nodes, snapshot_id__among=versions))


def tie(snapshots: QuerySet[Snapshot]) -> None:
    """Ties each snapshot to the one run under way that names its Spark application or, without one, the snapshot.

    A Spark run that names a snapshot proves nothing: its listener reports the table's latest, whoever wrote it.
    Nor does the word of a sender who does not have the table's account.
    """
    untied = snapshots.filter(run=None).select_related("dataset")
    stamped = untied.exclude(application_id="")
    for snapshot in stamped.filter(Exists(Run.objects.filter(application_id=OuterRef("application_id")))):
        account, runs = snapshot.dataset.account, Run.objects.filter(application_id=snapshot.application_id)
        named_by = RunStep.objects.filter(
            sent_for(account), observation__seen__application__icontains=snapshot.application_id
        )
        _tie_if_one(snapshot, runs.filter(Q(job__account=account) | Exists(named_by.filter(run=OuterRef("pk")))))
    reports = Transfer.objects.written().filter(step__run__application_id="")
    named = Q(dataset=OuterRef("dataset")) | Q(dataset__merged_into=OuterRef("dataset"))
    for snapshot in untied.filter(Exists(reports.filter(named, version=OuterRef("snapshot_id"))), application_id=""):
        writes = reports.of(snapshot.dataset).filter(
            sent_for(snapshot.dataset.account, "step__"), version=snapshot.snapshot_id
        )
        _tie_if_one(snapshot, Run.objects.filter(pk__in=writes.values("step__run")))


def _tie_if_one(snapshot: Snapshot, runs: QuerySet[Run]) -> None:
    begun = runs.filter(started_at__lte=snapshot.committed_at + CLOCK_TOLERANCE)
    under_way = list(begun.exclude(ended_at__lt=snapshot.committed_at - CLOCK_TOLERANCE)[:2])
    if len(under_way) == 1:
        Snapshot.objects.filter(pk=snapshot.pk).update(run=under_way[0])
