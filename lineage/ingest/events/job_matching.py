"""Matches an event to a Glue job, whose name may have lost its case and punctuation, or else to an external job."""

import re
from collections.abc import Collection

from lineage.ingest.events.dataset_matching import NameResolver
from lineage.ingest.events.observations import InvalidEvent, JobName, Observation
from lineage.ingest.events.stored_jobs import StoredJobs, external_name, normalise, normalised_name
from lineage.models import NO_ACCOUNT, Job
from lineage.store.text import clipped

_MADE_BY_GLUE = re.compile(r"nativespark-(.+)-(jr_[0-9a-f]+(?:_attempt_\d+)?)")
SNAKE_CASED = re.compile(r"nativespark_(.+)_(jr_[0-9a-f]+(?:_attempt_\d+)?)")


def spark_job(application: str, namespace: str = "") -> tuple[JobName, str]:
    """Returns the job that a Spark application's name means, and Glue's run id if Glue generated that name."""
    made = _MADE_BY_GLUE.fullmatch(application)
    name, run = made.groups() if made else (application, "")
    return JobName(name, namespace, glue=(name,)), run


def glue_jobs(observation: Observation, stored: StoredJobs) -> list[Job]:
    """Returns the Glue or EMR jobs that fit best. If there are several, the event belongs to none of them."""
    named, scope = observation.job, stored.scope
    if named.account and scope is not None and named.account not in scope:
        raise InvalidEvent(f"The job is in the account {clipped(named.account, 64)}, which is outside the sender's.")
    if ran := stored.emr.get(observation.application):
        return ran
    for name in named.glue:
        similar = _similar_jobs(name, named, stored)
        ranked = [(rank, job) for job in similar if (rank := _rank(job, name, observation, stored))]
        if best := [job for rank, job in ranked if rank == max(rank for rank, _ in ranked)]:
            return best
    return []


def external_job(observation: Observation, stored: StoredJobs, *, create: bool) -> Job | None:
    """An external job keeps the account that it was first seen in, because not every event shows one."""
    named, scope = observation.job, stored.scope
    name, namespace = external_name(named)
    job = stored.external.get((name, namespace))
    if job is None:
        if not create:
            return None
        places = [(named.account, named.region), *_accounts_and_regions(observation)]
        places += [("", "")] if scope is None else [(account, "") for account in sorted(scope)]
        allowed = [place for place in places if (place[0] if scope is None else place[0] in scope)]
        if not allowed and scope is not None:
            raise InvalidEvent("The sender has no account.")
        account, region = allowed[0] if allowed else ("", "")
        job, _ = Job.objects.get_or_create(
            kind=Job.Kind.EXTERNAL,
            name=name,
            namespace=namespace,
            account=clipped(account, 64),
            region=clipped(region, 64),
        )
        stored.external[name, namespace] = job
    if job.deleted_at and create:
        job.deleted_at = None
        job.save(update_fields=["deleted_at"])
    return job


def of_other_accounts(names: Collection[str], scope: Collection[str]) -> set[str]:
    """Returns the names that, in any producer's spelling, match a job outside the scope and none inside it."""
    spellings = {
        name: {
            normalise(spark_job(one)[0].name) for one in (name, name.partition(".")[0], SNAKE_CASED.sub(r"\1", name))
        }
        for name in names
    }
    jobs = Job.objects.annotate(normalised=normalised_name()).filter(
        normalised__in=set[str]().union(*spellings.values())
    )
    found = list(jobs.exclude(account="").values_list("normalised", "account"))
    theirs = {name for name, _ in found} - {name for name, account in found if account in scope}
    return {name for name in names if spellings[name] & theirs}


def _similar_jobs(name: str, named: JobName, stored: StoredJobs) -> list[Job]:
    return [
        job
        for job in stored.similar(name)
        if job.account == NO_ACCOUNT or (named.account in ("", job.account) and named.region in ("", job.region))
    ]


def _rank(job: Job, name: str, observation: Observation, stored: StoredJobs) -> tuple[int, ...] | None:
    """Ranks how well the job fits. Returns None if the event is about a job of the same name in another account."""
    places, shared = (
        _accounts_and_regions(observation),
        NameResolver(job, None, stored.datasets).shared_with_code(observation),
    )
    listed = (job.pk, observation.glue_run) in stored.glue_runs
    accounts = {NO_ACCOUNT, observation.job.account, *(account for account, _ in places)}
    if places and job.account not in accounts and not shared and not listed:
        return None
    exact = job.name == name and not observation.job.lossy
    if not exact and not observation.step:  # whoever declares a job's lineage knows its name
        return None
    return listed, exact, job.deleted_at is None, shared, (job.account, job.region) in places


def _accounts_and_regions(observation: Observation) -> list[tuple[str, str]]:
    uses = (*observation.writes, *observation.reads)
    return [(use.data.account, use.data.region) for use in uses if use.data.account]
