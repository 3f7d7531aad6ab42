"""Says whether data gets from one place to another. "No" is said only when nothing on the way is unknown."""

from collections.abc import Sequence

from lineage import graph
from lineage.analysis.field_paths import overlap
from lineage.assistant.questions.answers import tags
from lineage.assistant.questions.answers.edges import published_edges, touching_edges
from lineage.assistant.questions.answers.impacts import impact_of, resting_on
from lineage.assistant.questions.answers.text import Answer
from lineage.assistant.questions.plans import Plan, Subject
from lineage.assistant.questions.prose import listed
from lineage.graph import Impact, Item, path_text
from lineage.graph.reach import Effect
from lineage.models import Accounts, Dataset
from lineage.suggested_tags import caveats

MOST_PATHS = 5


def reaches(plan: Plan, scope: Accounts) -> Answer:
    subject, target = plan.subject, plan.target
    assert target
    source = " from ".join(filter(None, (plan.tag, str(subject) if subject else None)))
    if target.column and target.node.kind in Dataset.ASSETS:
        return Answer(
            [f"Headwater follows data as far as {Subject(target.node)}, and not to its columns. Ask about it."]
        )
    whole = tags.reach_of(plan, scope) if plan.tag else impact_of([subject], scope)
    by_value = bool(subject.column and not plan.tag and not target.job)
    values = graph.values_from(subject.node, subject.column or "", scope=scope) if by_value else whole
    arrived, possible = _at(values.items, target), _at(values.possible, target)
    if target.column:
        arrived = [item for item in arrived if item.effect == Effect.VALUE]
    deciding = [] if arrived else _at(whole.items, target)
    if arrived:
        sentences = _yes(plan, source, arrived, scope)
    elif deciding:
        sentences = [
            f"{target} depends on {source}, which decides its rows, but no confirmed edge carries the values there.",
            *_paths(deciding[:1]),
        ]
    else:
        sentences, possible = [], possible or _at(whole.possible, target)
    if possible and not arrived:
        why = graph.Doubt(possible[0].doubt or "").reason
        sentences += [
            f"Possibly: {source} may reach {target}, but it is not confirmed, because {why}.",
            *_paths(possible),
        ]
    found = resting_on(whole, sentences, arrived or deciding[:1] or possible, [], scope)
    if arrived and not plan.direct:  # nothing that is unknown can undo a yes
        return Answer(found.sentences, found.citations, behind=found.behind)
    if not sentences:
        found.sentences[:0] = _no(
            source, target, whole, bool(found.caveats or (plan.tag and caveats.of_tag(plan.tag, scope)))
        )
    return found


def _at(items: Sequence[Item], target: Subject) -> list[Item]:
    """Returns the items within the target, with a column's before its dataset's."""
    if target.job:
        return [item for item in items if item.type == "job" and item.job_id == target.job.pk]
    inside = [item for item in items if item.type != "job" and item.dataset_id == target.node.pk]
    if target.column:
        by_column = [item for item in inside if item.column and overlap(item.full_column, target.column)]
        unknown = [item for item in inside if item.doubt and not any(one.column for one in inside)]
        return by_column or unknown
    return [item for item in inside if item.column and item.effect == Effect.VALUE] or inside[:1]


def _yes(plan: Plan, source: str, arrived: list[Item], scope: Accounts) -> list[str]:
    assert plan.target
    columns = listed(item.full_column for item in arrived if item.column and not plan.target.column)
    fact = f"{source} reaches {plan.target}{f', in {columns}' if columns else ''}."
    shown = arrived if plan.subject.column or plan.tag else sorted(arrived, key=lambda item: item.depth)[:1]
    if not plan.direct:
        return [f"Yes: {fact}", *_paths(shown)]
    edges = published_edges(scope).filter(relationship__in=touching_edges(plan.subject, True, scope))
    if edges.filter(relationship__in=touching_edges(plan.target, False, scope)).exists():
        fact = f"{plan.target} reads {source}." if plan.target.job else fact
        fact = f"{source} writes {plan.target}." if plan.subject.job and not plan.target.job else fact
        return [f"Yes, directly: {fact}", *_paths([item for item in arrived if item.depth == 1][:1])]
    return [f"Not directly, by any confirmed edge. Through other datasets, {fact}", *_paths(shown)]


def _paths(items: Sequence[Item]) -> list[str]:
    return [f"Path: {path_text(item.path)}" for item in items[:MOST_PATHS] if item.path]


def _no(source: str, target: Subject, walk: Impact, unsure: bool) -> list[str]:
    if walk.leaves_estate or unsure:
        outside = ["The data leaves the estate, and whoever reads it there is not known."] * walk.leaves_estate
        return [f"No known path leads from {source} to {target}, but one cannot be ruled out.", *outside]
    return [f"No: {source} does not reach {target}. Nothing on the way is unknown, unreviewed or hidden."]
