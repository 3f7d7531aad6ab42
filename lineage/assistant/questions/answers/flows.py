"""Says where data comes from and goes, how it is calculated, and which jobs read and write it."""

from django.db.models import Q

from lineage import graph
from lineage.analysis.field_paths import dotted
from lineage.assistant.questions.answers.edges import cited, pending, published_edges, touching_edges
from lineage.assistant.questions.answers.text import Answer, by_doubt
from lineage.assistant.questions.plans import Intent, Plan, Subject
from lineage.assistant.questions.prose import MOST_NAMED, listed
from lineage.graph import TraversedEdge
from lineage.models import Accounts


def flow(plan: Plan, scope: Accounts) -> Answer:
    subject, downstream = plan.subject, plan.intent is Intent.DOWNSTREAM
    lineage = graph.traverse(
        plan.subject.node, subject.column, direction="downstream" if downstream else "upstream", scope=scope
    )
    edges = _nearest_first(lineage, downstream)
    found = Answer([], [edge.to_json() for edge in edges], lineage.gaps, lineage.limited, lineage.hidden)
    found.behind = lineage.behind
    if edges:
        found.sentences = _describe_flow(plan, lineage, edges, downstream)
    else:
        found.sentences.append(f"No confirmed edge leads {'on from' if downstream else 'to'} {subject}.")
    if not downstream:
        steps = graph.uncertain_steps(lineage.nodes, downstream=False, scope=scope)
        for doubt, sources in by_doubt((step.doubt, step.source) for step in steps).items():
            found.sentences.append(f"It may also come from {listed(sources)}, because {doubt}.")
        found.unreviewed = any(step.doubt == graph.Doubt.PENDING for step in steps)
        return found
    dataset, column = plan.subject.node, subject.column
    onward = graph.values_from(dataset, column, scope=scope) if column else graph.impact(dataset, scope=scope)
    found.possible, found.unreviewed = onward.possible, onward.unreviewed
    found.gaps, found.hidden = list(dict.fromkeys([*found.gaps, *onward.gaps])), found.hidden or onward.hidden
    return found


def _describe_flow(plan: Plan, lineage: graph.Lineage, edges: list[TraversedEdge], downstream: bool) -> list[str]:
    subject = plan.subject
    passed = {near[:2] for near, _ in lineage.steps(downstream)}
    near = [str(node) for node in lineage.nodes if abs(node.depth) == 1]
    others = [node for node in lineage.nodes if node.depth]
    ends = [str(node) for node in others if (node.dataset.pk, node.column or "") not in passed]
    between = [name for node in others if (name := str(node)) not in {*near, *ends}]
    if plan.intent is Intent.CALCULATION and subject.column:
        sentences, between = _steps(edges), []
    elif plan.intent is Intent.CALCULATION:
        jobs = (edge.relationship.job.name for edge in edges if edge.target.dataset == lineage.nodes[0].dataset.pk)
        sentences = [f"{subject} is made by {listed(jobs) or 'jobs that write its files'} from {listed(near)}."]
    else:
        sentences = [f"{subject} {'goes to' if downstream else 'comes from'} {listed(near or [str(subject)])}."]
    if set(ends) - set(near) and not lineage.limited:
        text = f"By way of {listed(between)}, it" if between else "It"
        sentences.append(f"{text} {'ends up in' if downstream else 'starts at'} {listed(ends)}.")
    return sentences


def _nearest_first(lineage: graph.Lineage, downstream: bool) -> list[TraversedEdge]:
    depths = {(node.dataset.pk, node.column or ""): abs(node.depth) for node in lineage.nodes}
    return sorted(lineage.edges, key=lambda edge: depths[(edge.source if downstream else edge.target)[:2]])


def _steps(edges: list[TraversedEdge]) -> list[str]:
    """Writes one sentence for each column on the path and each job that makes it."""
    steps: dict[tuple[str, str], list[TraversedEdge]] = {}
    for edge in edges:
        target = dotted(edge.target_dataset.name, *edge.target[1:])
        steps.setdefault((target, edge.relationship.job.name), []).append(edge)
    sentences = []
    for (target, job), into in list(steps.items())[:MOST_NAMED]:
        sources = listed(dotted(edge.source_dataset.name, *edge.source[1:]) for edge in into)
        expressions = dict.fromkeys(" ".join(edge.revision.transformation.split()) for edge in into)
        how = "; ".join(
            text for text in expressions if text and not any(text in other for other in expressions.keys() - {text})
        )
        verb = "copies" if all(edge.revision.kind in ("direct", "rename") for edge in into) else "makes"
        sentences.append(f"{job} {verb} {target} from {sources}{f': {how}' if how and verb == 'makes' else '.'}")
    return sentences


def jobs_of(plan: Plan, scope: Accounts) -> Answer:
    """A column is also read by a job that only joins, filters or groups by it."""
    subject, reading = plan.subject, plan.intent is Intent.READERS
    lineage = graph.traverse(
        plan.subject.node, subject.column, direction="downstream" if reading else "upstream", depth=1, scope=scope
    )
    touching = Q(relationship__in=touching_edges(subject, reading, scope))
    for nested in (node for node in lineage.nodes[1:] if not node.depth):
        touching |= Q(relationship__in=touching_edges(Subject(nested.dataset, nested.column), reading, scope))
    published = published_edges(scope).filter(touching)
    jobs = list(
        published.order_by("relationship__job__name").values_list("relationship__job__name", flat=True).distinct()
    )
    verb, how_many = "read" if reading else "written", f"{len(jobs):,} jobs: " * (len(jobs) > 1)
    sentence = (
        f"{subject} is {verb} by {how_many}{listed(jobs)}."
        if jobs
        else f"No confirmed edge shows {subject} being {verb}."
    )
    found = Answer([sentence], cited(published), lineage.gaps, hidden=lineage.hidden)
    if waiting := sorted(set(pending(subject, reading, scope).values_list("job__name", flat=True)) - set(jobs)):
        found.sentences.append(f"Edges that wait for review say that it is {verb} by {listed(waiting)}.")
    steps = graph.uncertain_steps(lineage.nodes[:1], downstream=reading, scope=scope)
    others = ((step.doubt, step.job) for step in steps if step.job not in (*jobs, *waiting))
    for doubt, names in by_doubt(others).items():
        found.sentences.append(f"It may be {verb} by {listed(names)}, because {doubt}.")
    return found
