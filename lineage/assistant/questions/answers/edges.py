"""Finds the edges that touch a subject, and cites them."""

from collections.abc import Iterable

from django.db.models import QuerySet

from lineage.analysis.report import Json
from lineage.assistant.questions.plans import Subject
from lineage.models import Accounts, Publication, Relationship, Status
from lineage.models.relationships import RelationshipQuerySet
from lineage.store.datasets import column_names
from lineage.store.fields import split_column

MOST_CITED = 200


def touching_edges(subject: Subject, leaving: bool, scope: Accounts) -> RelationshipQuerySet:
    """Returns the edges that leave the subject, or those that arrive at it. For a job, they are its own."""
    if not subject.dataset:
        return Relationship.objects.within(scope).filter(job=subject.job)
    end, names = "source" if leaving else "target", subject.dataset.all_names()
    edges = Relationship.objects.within(scope).filter(**{f"{end}__in": names})
    if not subject.column:
        return edges
    column, _ = split_column(subject.column, column_names(subject.dataset, listed=False))
    return edges.filter(**{f"{end}_column": column})


def pending(subject: Subject, leaving: bool, scope: Accounts) -> QuerySet[Relationship]:
    return touching_edges(subject, leaving, scope).filter(status=Status.PENDING)


def published_edges(scope: Accounts) -> QuerySet[Publication]:
    published = Publication.objects.at()
    return published if scope is None else published.filter(relationship__job__account__in=scope)


def cited(published: QuerySet[Publication]) -> list[Json]:
    """Returns each edge as it is published, which may be an earlier revision. Table edges come first."""
    ends = ("relationship__job", "relationship__source__merged_into", "relationship__target__merged_into")
    rows = published.select_related("revision", *ends).order_by("relationship__source_column", "relationship")
    return [
        row.relationship.to_json(row.revision) | {"status": Status.CONFIRMED.value} for row in rows[: MOST_CITED + 1]
    ]


def cited_in_order(relationships: Iterable[int], scope: Accounts) -> list[Json]:
    ids = list(dict.fromkeys(relationships))[: MOST_CITED + 1]
    return sorted(cited(published_edges(scope).filter(relationship__among=ids)), key=lambda edge: ids.index(edge["id"]))
