"""Finds the jobs that a hint concerns, and has each of them analysed again."""

import time
from collections.abc import Iterable

from django.db.models import QuerySet

from lineage import tasks
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.hints import CELL, HintKind, table_of, wider_subjects
from lineage.hints.replay import analyse_again
from lineage.ingest.large_analyses import TurnTakingAnalyser
from lineage.models import Access, Gap, Hint, Job
from lineage.models.jobs import JobQuerySet
from lineage.signals import batch

HINTED_JOBS = tasks.Kind("hints", attempts=3)
SECONDS_IN_REQUEST = 30


def queue_jobs_of(hint: Hint) -> None:
    queue(
        {
            *hint.analyses.filter(current=True).values_list("job", flat=True),
            *_concerned(hint).values_list("pk", flat=True),
        }
    )


def queue(jobs: Iterable[int]) -> None:
    for job in sorted(jobs):
        HINTED_JOBS.run_soon(job)


def waiting_jobs() -> JobQuerySet:
    return Job.objects.filter(pk__among=[*map(int, HINTED_JOBS.tasks.values_list("key", flat=True))])


def analyse_waiting() -> None:
    """Does the work at once, so that a steward sees what a hint does. The workers do what takes too long for that."""
    deadline = time.monotonic() + SECONDS_IN_REQUEST
    while time.monotonic() < deadline:
        if HINTED_JOBS.due().exists():
            tasks.run(HINTED_JOBS, go_on=lambda: time.monotonic() < deadline)
        elif HINTED_JOBS.tasks.exclude(holder="").exists():  # a worker has joined in, and is not done yet
            time.sleep(0.1)
        else:
            return


@tasks.handles(HINTED_JOBS)
def _analyse(lease: tasks.Lease) -> None:
    with batch(), TurnTakingAnalyser() as analyser:
        for task in lease:
            if not HINTED_JOBS.gives_up(task) and (job := Job.objects.filter(pk=task.key, deleted_at=None).first()):
                queue(analyse_again(job, analyser))
                analyser.end_turn()


def _concerned(hint: Hint) -> QuerySet[Job]:
    """Those that the hint may tell something new."""
    jobs = Job.objects.filter(deleted_at=None)
    if hint.state != Hint.State.ACTIVE:
        return jobs.none()
    if hint.dataset:
        uses = Access.objects.filter(dataset__in=hint.dataset.all_names(), current=True)
        return jobs.within(hint.accounts).filter(pk__in=uses.values("job"))
    if hint.scope == Hint.Scope.JOBS:
        return jobs.filter(hints=hint)
    gaps = Gap.objects.filter(ended_at=None)
    if hint.kind == HintKind.ROWS:
        gaps = gaps.filter(subject__startswith=CELL + table_of(hint.subject))
    elif hint.kind == HintKind.FUNCTION:
        code, _, subject = hint.cause.partition(":")
        gaps = gaps.filter(code=code, subject=subject)
    elif hint.kind == HintKind.PARAMETER:
        subjects = gaps.filter(code=GapCode.SSM_PARAMETER).values_list("subject", flat=True).distinct()
        gaps = gaps.filter(subject__in=[one for one in subjects if hint.subject in wider_subjects(one)])
    else:
        gaps = gaps.filter(subject=hint.subject)
    return jobs.filter(account=hint.account, region=hint.region, pk__in=gaps.values("job"))
