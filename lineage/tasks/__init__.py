"""Runs all background work as leased tasks, which are rows in the database and are timed by its clock.

django-q2 only wakes workers, so a message that is lost or delivered twice does no harm. A worker may be killed at any
moment, so a task's work must be safe to repeat, or be done inside `Lease.progress` or `Lease.finishing`.

To add a kind of task, write this in a module that the setting `TASK_MODULES` lists, and call `REPORTS.enqueue(id)`.
`headwater doctor` and `/metrics` then show its backlog.

    REPORTS = tasks.Kind("reports")

    @tasks.handles(REPORTS)
    def _send_reports(lease: tasks.Lease) -> None:
        for task in lease:
            send_report(int(task.key))
"""

from lineage.tasks.clock_and_backoff import backoff, now
from lineage.tasks.kinds import Kind, wake_workers
from lineage.tasks.leases import Lease, LeaseLost
from lineage.tasks.workers import handles, periodic, poll, registered_kinds, run, work

__all__ = [
    "Kind",
    "Lease",
    "LeaseLost",
    "backoff",
    "handles",
    "now",
    "periodic",
    "poll",
    "registered_kinds",
    "run",
    "wake_workers",
    "work",
]
