"""Answers a plan from the graph. The model writes none of it, and each statement cites an edge."""

from collections.abc import Callable
from dataclasses import replace

from lineage.assistant.questions.answers import changes, flows, impacts, jobs, lists, owners, paths, tags
from lineage.assistant.questions.answers.edges import MOST_CITED
from lineage.assistant.questions.answers.text import Answer
from lineage.assistant.questions.plans import Intent, Plan, Subject
from lineage.models import Accounts
from lineage.suggested_tags import caveats

_ANSWERS: dict[Intent, Callable[[Plan, Accounts], Answer]] = {
    Intent.UPSTREAM: flows.flow,
    Intent.DOWNSTREAM: flows.flow,
    Intent.CALCULATION: flows.flow,
    Intent.IMPACT: impacts.impact,
    Intent.WRITERS: flows.jobs_of,
    Intent.READERS: flows.jobs_of,
    Intent.REACHES: paths.reaches,
    Intent.TAGGED: tags.tagged,
    Intent.TAGS: tags.held,
    Intent.CHANGES: changes.changes,
    Intent.RUNS: jobs.runs,
    Intent.FAILURES: jobs.failures,
    Intent.ENTRIES: tags.entries,
    Intent.GAPS: jobs.gaps,
    Intent.OWNERS: owners.owners,
    Intent.OWNED: owners.owned,
}
_BOTH = {Intent.LINEAGE: (Intent.UPSTREAM, Intent.DOWNSTREAM), Intent.JOBS: (Intent.WRITERS, Intent.READERS)}


def answer(plan: Plan, scope: Accounts) -> Answer:
    found, *others = (_answer(part, scope) for part in _parts(plan))
    for other in others:
        found.add(other)
    if plan.tag and plan.intent is not Intent.TAGS:
        found.suggested = [one for one in caveats.of_tag(plan.tag, scope) if one not in found.sentences]
    found.sentences = [sentence.replace("the ", "The ", sentence.startswith("the ")) for sentence in found.sentences]
    found.truncated |= len(found.citations) > MOST_CITED
    del found.citations[MOST_CITED:]
    return found


def _parts(plan: Plan) -> list[Plan]:
    """Several things that change together have one impact. Any other question is answered for each in turn."""
    if plan.intent is Intent.IMPACT:
        return [plan]
    if plan.intent is Intent.LINKED and plan.target:
        ways = [way for one in plan.subjects for way in ((one, plan.target), (plan.target, one))]
        return [replace(plan, intent=Intent.REACHES, subjects=(source,), target=target) for source, target in ways]
    intents = _BOTH.get(plan.intent, (plan.intent,))
    each: list[tuple[Subject, ...]] = [(subject,) for subject in plan.subjects] or [()]
    return [replace(plan, intent=intent, subjects=subjects) for subjects in each for intent in intents]


def _answer(plan: Plan, scope: Accounts) -> Answer:
    if plan.subject.job and plan.intent in (Intent.UPSTREAM, Intent.DOWNSTREAM):
        return lists.of_job(plan, scope)
    if plan.intent is not Intent.OWNED and (plan.kinds or plan.within or plan.direct or plan.with_owners):
        return paths.reaches(plan, scope) if plan.target else lists.limited(plan, scope)
    return _ANSWERS[plan.intent](plan, scope)
