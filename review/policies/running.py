"""What a policy matches, and confirming it."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, QuerySet

from lineage import graph
from lineage.models import Origin, Relationship, Revision, Status, Verdict
from review.models import Decision, Policy, Ruling
from review.workbench import deciding

Edges = QuerySet[Relationship]

ORIGINS = [Origin.STATIC.value, Origin.RUNTIME.value]
"""What a policy may confirm. A model's edge always needs a person."""


def matches(policy: Policy, edges: Edges) -> Edges:
    """A policy never overrules a person: it leaves what was put back to pending, and whatever was once rejected."""
    edges = edges.filter(
        ~Exists(Ruling.objects.filter(relationship=OuterRef("pk"), revision=OuterRef("revision"))),
        ~Exists(Revision.objects.filter(relationship=OuterRef("pk"), verdict=Verdict.REJECTED)),
        status=Status.PENDING,
        origin__in=set(policy.origins) & set(ORIGINS),
        confidence__gte=policy.min_confidence,
        job__name__istartswith=policy.job_prefix,
    )
    if policy.kinds:
        edges = edges.filter(kind__in=policy.kinds)
    if policy.accounts is not None:
        edges = edges.filter(job__account__in=policy.accounts)
    if policy.untagged:
        edges = edges.exclude(pk__among=list(graph.touching_tag(edges).values_list("pk", flat=True)))
    return edges


def run(policy: Policy, edges: Edges) -> Decision | None:
    items = deciding.items_of(matches(policy, edges), Verdict.CONFIRMED)
    decision = Decision(
        actor=f"policy:{policy}",
        policy_author=policy.author.username,
        verdict=Verdict.CONFIRMED,
        comment=policy.signed_rule,
    )
    return deciding.make(decision, items, skip_changed=True) if items else None


def run_all(relationships: Collection[int]) -> None:
    for policy in Policy.objects.filter(enabled=True).select_related("author").order_by("pk"):
        if policy.state == "on":
            run(policy, Relationship.objects.filter(pk__among=relationships))
