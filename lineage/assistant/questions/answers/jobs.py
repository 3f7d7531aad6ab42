"""Says how a job's latest runs went, which runs failed, and which gaps are open."""

from django.db.models import Q, QuerySet

from lineage.assistant.questions.answers.edges import MOST_CITED
from lineage.assistant.questions.answers.text import Answer
from lineage.assistant.questions.plans import Plan
from lineage.assistant.questions.prose import MOST_NAMED, counted, listed
from lineage.models import Access, Accounts, Gap, Run

MOST_RUNS = 5
_FAILED = (Run.State.FAILED, "ERROR", "TIMEOUT")


def runs(plan: Plan, scope: Accounts) -> Answer:
    if not plan.subject:
        return _counted(_runs(plan, scope), "run", plan)
    latest = _runs(plan, scope).values_list("started_at", "state")[:MOST_RUNS]
    if not (each := [f"{started:%Y-%m-%d %H:%M} UTC ({state.lower()})" for started, state in latest]):
        return Answer([f"No run of {plan.subject} has been scanned or reported{' for that time' * bool(plan.since)}."])
    return Answer([f"The latest known runs of {plan.subject}, newest first, started at {listed(each)}."])


def failures(plan: Plan, scope: Accounts) -> Answer:
    return _counted(_runs(plan, scope).filter(state__in=_FAILED), "failed run", plan)


def _counted(found: QuerySet[Run], noun: str, plan: Plan) -> Answer:
    which = f"{f' of {plan.subject}' if plan.subject else ''}{' in that time' * bool(plan.since)}"
    if not (count := found.count()):
        return Answer([f"No {noun}{which} has been scanned or reported."])
    latest = found.values_list("job__name", "started_at", "state")[:MOST_NAMED]
    each = [f"{job} at {started:%Y-%m-%d %H:%M} UTC ({state.lower()})" for job, started, state in latest]
    sentences = [f"Headwater knows of {counted(count, noun)}{which}.", f"Newest first: {listed(each)}."]
    return Answer(sentences, truncated=count > len(each))


def _runs(plan: Plan, scope: Accounts) -> QuerySet[Run]:
    limits = {"job": plan.subject.job, "started_at__gte": plan.since, "started_at__lt": plan.until}
    return Run.objects.within(scope).filter(**{name: value for name, value in limits.items() if value})


def gaps(plan: Plan, scope: Accounts) -> Answer:
    """A dataset's gaps are those that lead into it, and those of its writers that have no known target."""
    subject, found = plan.subject, Gap.objects.within(scope).open().shown().defer("job__definition").order_by("pk")
    if subject.job:
        found = found.filter(job=subject.job)
    elif subject.dataset:
        names = subject.dataset.all_names()
        writers = Access.objects.filter(dataset__in=names, writes=True, current=True).values("job")
        column = Q(target_column__in=["", subject.column, subject.column.split(".")[0]]) if subject.column else Q()
        found = found.filter(Q(column, target__in=names) | Q(job__in=writers, target=None))
    shown, count = list(found[:MOST_CITED]), found.count()
    where = f", in {listed(gap.job.name for gap in shown)}" if shown and not subject.job else ""
    opening = f"{subject} has" if subject else "The jobs that you can see have"
    return Answer([f"{opening} {counted(count, 'open gap')}{where}."], gaps=shown, truncated=count > len(shown))
