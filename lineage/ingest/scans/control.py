"""Starts, schedules, cancels and ends scans, and writes their logs."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import IntegrityError, transaction
from django.db.models.functions import Now

from lineage import tasks
from lineage.ingest.jobs.refresh import Outcome
from lineage.ingest.scans.services import named_services
from lineage.ingest.scans.steps import STEPS, add_steps
from lineage.models import Job, Scan, ScanLogLine, ScanStep, Source
from lineage.signals import scan_failed
from lineage.store import Refused

SCHEDULE = "schedule"
SCANS_KEPT = 100  # of each source, with their logs


def start(
    source: Source,
    by: str,
    *,
    jobs: Iterable[int] | None = None,
    include: list[str] | None = None,
    services: Collection[str] | None = None,
    queue: bool = True,
) -> Scan:
    """`jobs` (ids) or `include` (rules) replace the source's choice of jobs, and `services` its choice of connectors.

    Without `queue`, the caller runs the scan.
    """
    chosen = None if services is None else named_services(services)
    try:
        with transaction.atomic():
            only = None if jobs is None else sorted(jobs)
            scan = Scan.objects.create(source=source, started_by=by, only=only, include=include, services=chosen)
            add_steps(scan, [ScanStep(scan=scan, kind=ScanStep.Kind.DISCOVER)], wake=queue)
            old = source.scans.order_by("-pk").values_list("pk", flat=True)[SCANS_KEPT:]
            Scan.objects.filter(pk__in=[*old]).delete()
    except IntegrityError:
        raise Refused(f"{source} is being scanned: wait for that scan, or cancel it.") from None
    return scan


def cancel(scan: Scan, by: str) -> None:
    """Each worker stops after its current job. What is already stored stays."""
    if not end(scan, Scan.State.CANCELLED, f"Cancelled by {by}."):
        raise Refused("This scan has already ended.")


@transaction.atomic
def end(scan: Scan, state: Scan.State, text: str) -> bool:
    """Returns False if the scan had ended already."""
    failed = state == Scan.State.FAILED
    ended = Scan.objects.active().filter(pk=scan.pk).update(state=state, error=text if failed else "", ended_at=Now())
    if ended:
        log(scan, text, level=ScanLogLine.Level.ERROR if failed else ScanLogLine.Level.INFO)
        STEPS.cancel(scan.pk)
        scan.steps.all().delete()
        if failed:
            scan_failed.send(Scan, scan=scan)
    scan.refresh_from_db()
    return bool(ended)


def log(scan: Scan, text: str, job: Job | None = None, level: str = ScanLogLine.Level.INFO) -> None:
    ScanLogLine.objects.create(scan=scan, job=job, level=level, text=text.replace("\0", ""))


def log_jobs(scan: Scan, outcomes: Mapping[Job, Outcome]) -> None:
    """Writes a line for each job that was analysed or has failed."""
    ScanLogLine.objects.bulk_create(
        ScanLogLine(scan=scan, job=job, level=level, text=f"{job.name}: {outcome}".replace("\0", ""))
        for job, outcome in outcomes.items()
        if outcome.failure or outcome.reasons
        for level in [ScanLogLine.Level.ERROR if outcome.failure else ScanLogLine.Level.INFO]
    )


def warn(scan: Scan, text: str, job: Job | None = None) -> None:
    log(scan, text, job, ScanLogLine.Level.WARNING)


def next_scan_at(source: Source) -> datetime | None:
    """Only a full scan counts, so a scan of a few jobs does not delay the next scheduled one."""
    if not source.every_hours:
        return None
    last = source.scans.filter(only__isnull=True, include__isnull=True, services__isnull=True).order_by("-pk").first()
    return last.created_at + timedelta(hours=source.every_hours) if last else source.created_at


def start_due() -> None:
    for source in Source.objects.exclude(every_hours=None):
        if (due := next_scan_at(source)) and due <= tasks.now():
            with suppress(Refused):
                start(source, SCHEDULE)


tasks.periodic("scheduled_scans", start_due)
