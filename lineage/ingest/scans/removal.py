"""Removes a source, and retires the lineage of the jobs that its scans found."""

import time

from django.db import transaction
from django.utils import timezone

from lineage import store, tasks
from lineage.models import Job, Source
from lineage.store.locks import lock_jobs

RETIRING = tasks.Kind("retirements")
"""A task's key is the id of a job whose source has been removed."""
SECONDS_AT_ONCE = 5


@transaction.atomic
def remove_source(source: Source, *, keep_lineage: bool = False) -> None:
    """Marks the jobs as deleted, and leaves their edges to `retire_some` and the worker."""
    if not keep_lineage:
        jobs = lock_jobs(source.jobs.filter(deleted_at=None).values_list("pk", flat=True))
        # Without a fingerprint, a job is fetched again if the source returns.
        source.jobs.filter(deleted_at=None).update(deleted_at=timezone.now(), fingerprint="")
        RETIRING.enqueue(*(job.pk for job in jobs))
    source.delete()


def retire_some() -> None:
    deadline = time.monotonic() + SECONDS_AT_ONCE
    tasks.run(RETIRING, go_on=lambda: time.monotonic() < deadline)


@tasks.handles(RETIRING)
def _retire(lease: tasks.Lease) -> None:
    for task in lease:
        with transaction.atomic():
            for job in lock_jobs(Job.objects.filter(pk=task.key).values_list("pk", flat=True)):
                if job.deleted_at:  # or else a scan or an import has found it again
                    store.retire_job(job)
