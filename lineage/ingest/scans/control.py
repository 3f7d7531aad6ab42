"""Starting, scheduling and ending scans."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import IntegrityError, transaction
from django.db.models.functions import Now
from django.utils import timezone
from django_q.tasks import async_task

from lineage.models import Job, Scan, ScanLogLine, ScanStep, Source
from lineage.store import Refused

SCHEDULE = "schedule"
SCANS_KEPT = 100  # of each source, with their logs


def start(
    source: Source,
    by: str,
    *,
    jobs: Iterable[int] | None = None,
    include: list[str] | None = None,
    queue: bool = True,
) -> Scan:
    """`jobs` (ids) or `include` (rules) stand in for the source's choices. Without `queue`, the caller runs it."""
    try:
        with transaction.atomic():
            only = None if jobs is None else sorted(jobs)
            scan = Scan.objects.create(source=source, started_by=by, only=only, include=include)
            ScanStep.objects.create(scan=scan, kind=ScanStep.Kind.DISCOVER)
            Scan.objects.filter(
                pk__in=[*source.scans.order_by("-pk").values_list("pk", flat=True)[SCANS_KEPT:]]
            ).delete()
            if queue:
                call_worker(scan.pk)
    except IntegrityError:
        raise Refused(f"{source} is being scanned: wait for that scan, or cancel it.") from None
    return scan


def cancel(scan: Scan, by: str) -> None:
    """Each worker stops after the job in hand. What is already stored stays."""
    if not end(scan, Scan.State.CANCELLED, f"Cancelled by {by}."):
        raise Refused("This scan has already ended.")


@transaction.atomic
def end(scan: Scan, state: Scan.State, text: str) -> bool:
    """False if it had ended already."""
    failed = state == Scan.State.FAILED
    ended = Scan.objects.active().filter(pk=scan.pk).update(state=state, error=text if failed else "", ended_at=Now())
    if ended:
        log(scan, text, level=ScanLogLine.Level.ERROR if failed else ScanLogLine.Level.INFO)
        scan.steps.all().delete()
    scan.refresh_from_db()
    return bool(ended)


def log(scan: Scan, text: str, job: Job | None = None, level: str = ScanLogLine.Level.INFO) -> None:
    ScanLogLine.objects.create(scan=scan, job=job, level=level, text=text.replace("\0", ""))


def warn(scan: Scan, text: str, job: Job | None = None) -> None:
    log(scan, text, job, ScanLogLine.Level.WARNING)


def call_worker(scan: int, *, patient: bool = False) -> None:
    async_task("lineage.tasks.work_on_scan", scan, patient)


def next_scan_at(source: Source) -> datetime | None:
    """A scan of a few jobs does not put the whole one off."""
    if not source.every_hours:
        return None
    last = source.scans.filter(only__isnull=True, include__isnull=True).order_by("-pk").first()
    return last.created_at + timedelta(hours=source.every_hours) if last else source.created_at


def start_due() -> None:
    for source in Source.objects.exclude(every_hours=None):
        if (due := next_scan_at(source)) and due <= timezone.now():
            with suppress(Refused):
                start(source, SCHEDULE)
