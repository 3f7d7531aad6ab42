"""Says in plain words what a plan asks, so that a person can see how their question was read."""

from lineage.assistant.questions.plans import Intent, Kind, Plan
from lineage.assistant.questions.prose import listed

_QUESTIONS = {
    Intent.UPSTREAM: "where the data in {subjects} comes from",
    Intent.DOWNSTREAM: "where the data in {subjects} goes",
    Intent.LINEAGE: "where the data in {subjects} comes from and goes",
    Intent.IMPACT: "what depends on {subjects}, and so may break",
    Intent.CALCULATION: "how the values of {subjects} are calculated",
    Intent.WRITERS: "which jobs write {subjects}",
    Intent.READERS: "which jobs read {subjects}",
    Intent.REACHES: "whether {data} reaches {target}",
    Intent.JOBS: "which jobs write or read {subjects}",
    Intent.LINKED: "whether data flows between {subjects} and {target}, in either direction",
    Intent.TAGGED: "where {data} ends up",
    Intent.TAGS: "whether there is {tag} in {subjects}, and where it comes from",
    Intent.CHANGES: "what has changed in the lineage{of} {period}",
    Intent.RUNS: "when {subjects} last ran, and how those runs went",
    Intent.ENTRIES: "where {tag} enters",
    Intent.FAILURES: "which runs{of} failed",
    Intent.GAPS: "which gaps are open in the lineage{of}",
    Intent.OWNERS: "who owns {subjects}",
    Intent.OWNED: "what {owner} owns",
}
_KINDS = {
    Kind.ASSET: "assets (dashboards, metrics and models)",
    Kind.EXIT: "places outside the estate",
    Kind.REPORT: "dashboards and datasets named as reports",
}


def describe(plan: Plan) -> str:
    subjects = listed(map(str, plan.subjects))
    data = f"data from {subjects}" if not plan.tag else f"the {plan.tag} in {subjects}" if subjects else plan.tag
    question = _QUESTIONS[plan.intent].format(
        subjects=subjects or "jobs",
        data=data,
        target=plan.target,
        tag=plan.tag or "tagged data",
        of=f" of {subjects}" if subjects else "",
        period=period_of(plan),
        owner=plan.owner,
    )
    limits = {
        period_of(plan): plan.since and plan.intent in (Intent.RUNS, Intent.FAILURES),
        "in one step": plan.direct,
        f"listing only {listed(_KINDS.get(kind, f'{kind}s') for kind in plan.kinds)}": plan.kinds,
        f"within {plan.within}": plan.within,
        "with the owners": plan.with_owners,
    }
    return ", ".join([question, *(text for text, given in limits.items() if given)])


def period_of(plan: Plan) -> str:
    since, until = (moment and f"{moment:%A %Y-%m-%d %H:%M}" for moment in (plan.since, plan.until))
    return f"between {since} and {until} UTC" if until else f"since {since} UTC"
