"""Finds a job by its name or id."""

from lineage.models import Accounts, Job
from lineage.store.errors import Ambiguous, Unknown
from lineage.store.names.choices import MOST_CHOICES, job_choices, offering
from lineage.store.names.spelling import as_id, close_names, split_id, tidied
from lineage.store.text import clipped


def jobs_called(text: str, scope: Accounts) -> list[Job]:
    """Returns every job of that name. Letter case counts only where some job has exactly this spelling."""
    jobs, typed = Job.objects.within(scope).order_by("pk"), tidied(text)
    name, id = split_id(typed)
    return list(
        jobs.filter(name__in={clipped(text.strip()), typed})
        or jobs.filter(name__iexact=typed)
        or (jobs.filter(pk=id, name__iexact=name) if id else jobs.filter(pk=as_id(typed) or 0))
    )


def close_jobs(text: str, scope: Accounts) -> list[Job]:
    jobs = Job.objects.within(scope).listed()
    names = close_names(tidied(text), jobs)
    return sorted(jobs.filter(name__among=names).order_by("pk")[:MOST_CHOICES], key=lambda job: names.index(job.name))


def find_job(text: str, scope: Accounts) -> Job:
    """Links give a job's id, so that comes before a job that has a number for its name."""
    found = list(Job.objects.within(scope).filter(pk=as_id(text.strip()) or 0)) or jobs_called(text, scope)
    if len(found) == 1:
        return found[0]
    if found:
        raise Ambiguous("jobs", clipped(tidied(text), 200), job_choices(found[:MOST_CHOICES], scope))
    raise unknown_job(text, scope)


def unknown_job(text: str, scope: Accounts) -> Unknown:
    choices = job_choices(close_jobs(text, scope), scope)
    return Unknown(offering(f"There is no job {clipped(tidied(text), 200)}.", choices), choices=choices)
