"""Finds the changes that have not been noticed yet: drift, failed scans, lapsed stops, and tags in new places.

It compares the store with what is known, so no writer has to announce anything, and the order of commits is of no
account. Each batch is stored together with the fact that it is known, so a crash neither loses nor repeats it.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from lineage import graph
from lineage.models import Dataset, Dependent, Drift, Scan, ScanLogLine, Status, TagStop
from review.models import Notice, Topic, Watch
from review.notifications import tagged_places
from review.notifications.addressing import Batch, Change

LOOK_BACK = timedelta(days=60)  # less than notices are kept for
BATCH = 200


def start() -> None:
    """Takes the present state as known, unless notifications are on already."""
    if not Watch.objects.exists():
        watch, new = Watch.objects.get_or_create(pk=1, defaults={"lapsed_stops": _lapsed_ids()})
        if new:
            tagged_places.start(watch)


def stop() -> None:
    Watch.objects.all().delete()
    Notice.objects.all().delete()


def batches(watch: Watch) -> Iterator[Batch]:
    """Each batch must be stored before the next is asked for."""
    since = max(watch.since, timezone.now() - LOOK_BACK)
    yield from _drift(since)
    yield from _failed_scans(since)
    yield from _lapsed_stops(watch)
    yield from tagged_places.batches(watch)


def _drift(since: datetime) -> Iterator[Batch]:
    while drifts := list(Drift.objects.filter(noticed_at__gte=since, notice=None).order_by("pk")[:BATCH]):
        datasets, jobs = defaultdict(list), defaultdict(list)
        rows = Dependent.objects.filter(drift__among=[drift.pk for drift in drifts]).order_by("-confirmed", "pk")
        for drift, dataset, job in rows.values_list("drift", "dataset", "job"):
            datasets[drift].append(dataset)
            jobs[drift].append(job)
        yield Batch(
            [
                Change(
                    Notice(topic=Topic.DRIFT, at=drift.noticed_at, drift=drift),
                    [*filter(None, [drift.dataset_id, *datasets[drift.pk]])],
                    [*filter(None, [drift.job_id, *jobs[drift.pk]])],
                )
                for drift in drifts
            ]
        )


def _failed_scans(since: datetime) -> Iterator[Batch]:
    """A scan that has finished with errors counts if it has more than the last, or one bad job would never be quiet."""
    errors = ScanLogLine.objects.filter(level=ScanLogLine.Level.ERROR)
    in_part = Q(Q(failed__gt=0) | Exists(errors.filter(scan=OuterRef("pk"))), state=Scan.State.DONE)
    scans = Scan.objects.filter(Q(state=Scan.State.FAILED) | in_part, ended_at__gte=since, notice=None)
    for scan in list(scans.select_related("source").order_by("pk")):
        source, notice = scan.source, Notice(topic=Topic.SCANS, at=scan.ended_at or since, scan=scan)
        last = source.scans.filter(pk__lt=scan.pk, state=Scan.State.DONE).order_by("pk").last()
        is_worse = not last or scan.failed > last.failed
        is_worse = is_worse or errors.filter(scan=scan).count() > errors.filter(scan=last).count()
        if scan.state == Scan.State.FAILED or is_worse:
            datasets = Dataset.objects.filter(account=source.account, region=source.region, missing_at=None)
            jobs = source.jobs.filter(deleted_at=None)
            yield Batch(
                [Change(notice, [*datasets.values_list("pk", flat=True)], [*jobs.values_list("pk", flat=True)])]
            )
        else:
            yield Batch([], notice.save)


def _lapsed_stops(watch: Watch) -> Iterator[Batch]:
    row, lapsed = Watch.objects.filter(pk=watch.pk), _lapsed_ids()
    known = sorted({*watch.lapsed_stops} & {*lapsed})  # one that holds again may lapse again
    if known != sorted(watch.lapsed_stops):
        yield Batch([], lambda: row.update(lapsed_stops=known))
    for stop in list(TagStop.objects.filter(pk__among={*lapsed} - {*known}).select_related("relationship__target")):
        edge = stop.relationship
        impact = graph.stored_impact(edge.target, edge.target_column or None)
        items = [item for item in (*impact.items, *impact.possible) if item.effect == "value"]
        datasets = [edge.target_id, edge.source_id, *(item.dataset_id for item in items if item.dataset_id)]
        jobs = [edge.job_id, *(item.job_id for item in items if item.type == "job" and item.job_id)]
        known.append(stop.pk)
        change = Change(Notice(topic=Topic.STOPS, stop=stop), datasets, jobs)
        yield Batch([change], lambda: row.update(lapsed_stops=known))


def _lapsed_ids() -> list[int]:
    """Returns the latest stop of each edge that a tag now passes. No data passes an edge that has gone."""
    on_edge = TagStop.objects.filter(name=OuterRef("name"), relationship=OuterRef("relationship"))
    stops = TagStop.objects.exclude(relationship__status=Status.RETIRED)
    lapsed = stops.exclude(Exists(on_edge.active())).exclude(Exists(on_edge.filter(pk__gt=OuterRef("pk"))))
    return list(lapsed.values_list("pk", flat=True))
