"""Says how the confirmed lineage has changed in a period."""

from django.db.models import Q

from lineage import graph
from lineage.analysis.field_paths import is_within
from lineage.assistant.questions.answers.edges import MOST_CITED, touching_edges
from lineage.assistant.questions.answers.text import Answer
from lineage.assistant.questions.description import period_of
from lineage.assistant.questions.plans import Plan, Subject
from lineage.assistant.questions.prose import counted, listed
from lineage.graph import TraversedEdge
from lineage.models import Accounts, Relationship, Status


def changes(plan: Plan, scope: Accounts) -> Answer:
    subject = plan.subject
    assert plan.since
    difference = graph.difference(plan.since, plan.until, scope=scope, dataset=subject.dataset, job=subject.job)
    changed = [after for _, after in difference.changed]
    found, counts = Answer([], truncated=difference.truncated), []
    for change, edges in {"changed": changed, "removed": difference.removed, "added": difference.added}.items():
        if edges := [edge for edge in edges if _concerns(edge, subject)]:
            counts.append(f"{counted(len(edges), 'edge')} {change}")
            jobs = listed(sorted({edge.relationship.job.name for edge in edges}))
            targets = listed(sorted({edge.target_dataset.name for edge in edges}))
            found.sentences.append(f"{change.title()}: edges into {targets}, in {jobs}.")
            found.citations += (edge.to_json() | {"change": change} for edge in edges[: MOST_CITED + 1])
    about = f"The confirmed lineage{f' of {subject}' if subject else ''}"
    found.sentences.insert(0, f"{about} has had {listed(counts) or 'no change'} {period_of(plan)}.")
    waiting = Relationship.objects.within(scope).filter(status=Status.PENDING, changed_at__gte=plan.since)
    if subject.dataset:
        waiting = waiting.filter(
            Q(pk__in=touching_edges(subject, True, scope)) | Q(pk__in=touching_edges(subject, False, scope))
        )
    found.unreviewed = (waiting.filter(job=subject.job) if subject.job else waiting).exists()
    return found


def _concerns(edge: TraversedEdge, subject: Subject) -> bool:
    if not (subject.dataset and subject.column):
        return True
    ends = (end for end in (edge.source, edge.target) if end.dataset == subject.dataset.pk and end.column)
    return any(is_within(subject.column, end.column) for end in ends)
