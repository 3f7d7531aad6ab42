"""Says how a job's latest runs went, and which gaps are open."""

from django.db.models import Q

from lineage.assistant.questions.answers.edges import MOST_CITED
from lineage.assistant.questions.answers.text import Answer
from lineage.assistant.questions.plans import Plan
from lineage.assistant.questions.prose import counted, listed
from lineage.graph.gaps import shown_gaps
from lineage.models import Access, Accounts, Run

MOST_RUNS = 5


def runs(plan: Plan, scope: Accounts) -> Answer:
    period = {
        name: moment for name, moment in {"started_at__gte": plan.since, "started_at__lt": plan.until}.items() if moment
    }
    latest = (
        Run.objects.within(scope).filter(job=plan.subject.job, **period).values_list("started_at", "state")[:MOST_RUNS]
    )
    if not (each := [f"{started:%Y-%m-%d %H:%M} UTC ({state.lower()})" for started, state in latest]):
        return Answer([f"No run of {plan.subject} has been scanned or reported{' for that time' * bool(period)}."])
    return Answer([f"The latest known runs of {plan.subject}, newest first, started at {listed(each)}."])


def gaps(plan: Plan, scope: Accounts) -> Answer:
    """A dataset's gaps are those that lead into it, and those of its writers that have no known target."""
    subject, found = plan.subject, shown_gaps(scope).open()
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
