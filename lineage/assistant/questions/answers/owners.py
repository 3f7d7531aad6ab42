"""Says who owns things, and what an owner owns."""

from collections import defaultdict
from collections.abc import Sequence

from lineage.assistant.questions.answers.text import Answer
from lineage.assistant.questions.plans import Kind, Plan, Subject
from lineage.assistant.questions.prose import MOST_NAMED, counted, listed
from lineage.models import Accounts, Dataset, Job
from lineage.owners import Owners, Ownership, holdings


def owners(plan: Plan, scope: Accounts) -> Answer:
    """A column has the owner of its dataset. Where a dataset has none, its writers' owners are the nearest thing."""
    subject = Subject(plan.subject.dataset, job=plan.subject.job)
    if ownership := _owners_of([subject]).get(subject):
        return Answer([f"{subject} is owned by {ownership.name}. {ownership.reason}"])
    sentences = [f"No owner is recorded for {subject}."]
    if subject.dataset:
        writing = {
            "accesses__dataset__in": subject.dataset.all_names(),
            "accesses__writes": True,
            "accesses__current": True,
        }
        jobs = Job.objects.within(scope).listed().filter(**writing).defer("definition").order_by("name").distinct()
        writers = _owners_of([Subject(job=job) for job in jobs[:MOST_NAMED]])
        sentences += (f"It is written by {writer}, which {one.name} owns." for writer, one in writers.items())
    return Answer(sentences)


def owned(plan: Plan, scope: Accounts) -> Answer:
    held = holdings([plan.owner or ""], scope)
    jobs = Job.objects.filter(pk__among=held.jobs, deleted_at=None).defer("definition").order_by("name")
    datasets = Dataset.objects.filter(pk__among=held.datasets, missing_at=None).order_by("name")
    things = [one for one in (*(Subject(job=job) for job in jobs), *map(Subject, datasets)) if plan.admits(one)]
    kinds, where = plan.kinds or (Kind.JOB, Kind.DATASET, Kind.ASSET), f" in {plan.within}" if plan.within else ""
    groups = {kind: [one.name for one in things if kind in one.kinds] for kind in kinds}
    sentences = [
        f"{plan.owner} owns {counted(len(names), kind)}{where}: {listed(names)}."
        for kind, names in groups.items()
        if names
    ]
    return Answer(sentences or [f"{plan.owner} owns no {' or '.join(kinds)}{where} that you can see."])


def by_owner(subjects: Sequence[Subject]) -> list[str]:
    wholes = list(dict.fromkeys(Subject(one.dataset, job=one.job) for one in subjects))
    known, groups = _owners_of(wholes), defaultdict(list)
    for one in wholes:
        groups[known[one].name if one in known else ""].append(str(one))
    unowned = groups.pop("", [])
    sentences = [f"{owner} owns {listed(names)}." for owner, names in sorted(groups.items())]
    return sentences + [f"No owner is recorded for {listed(unowned) if sentences else 'any of them'}."] * bool(unowned)


def _owners_of(subjects: Sequence[Subject]) -> dict[Subject, Ownership]:
    finder = Owners()
    jobs = finder.of_jobs([one.job.pk for one in subjects if one.job])
    datasets = finder.of_datasets([one.dataset.pk for one in subjects if one.dataset])
    found = {one: jobs.get(one.job.pk) if one.job else datasets.get(one.node.pk) for one in subjects}
    return {one: ownership for one, ownership in found.items() if ownership}
