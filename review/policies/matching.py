"""Finds and confirms the edges that a policy matches, and returns to the queue those that no longer match."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, Min, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from lineage import graph
from lineage.models import Claim, Relationship, Revision, Scan, Status, Verdict, origins_where
from review.models import Decision, Policy, PolicyVersion, Ruling
from review.workbench import deciding, rulings

Edges = QuerySet[Relationship]

ORIGINS = origins_where(lambda rules: rules.policy_may_confirm)
"""What a policy may confirm. A model's edge always needs a person."""


def matches(policy: Policy, edges: Edges) -> Edges:
    """A policy never overrules a person: it leaves what was put back to pending, and whatever was once rejected."""
    edges = edges.filter(
        ~Exists(Ruling.objects.filter(relationship=OuterRef("pk"), revision=OuterRef("revision"))),
        ~Exists(Revision.objects.filter(relationship=OuterRef("pk"), verdict=Verdict.REJECTED)),
        ~Q(rulings.is_held_by_person()),
        ~Q(revision__evidence__icontains='"hint":'),  # one person's word is not published unseen
        status=Status.PENDING,
        origin__in=set(policy.origins) & set(ORIGINS),
        confidence__gte=policy.min_confidence,
        job__name__istartswith=policy.job_prefix,
    )
    if policy.kinds:
        edges = edges.filter(kind__in=policy.kinds)
    if policy.accounts is not None:
        edges = edges.filter(job__account__in=policy.accounts)
    edges = edges.exclude(pk__among=_rejected_under_another_name(edges))
    if policy.untagged:
        edges = edges.exclude(pk__among=list(graph.touching_tag(edges).values_list("pk", flat=True)))
    return edges


def _rejected_under_another_name(edges: Edges) -> list[int]:
    """After two datasets are merged, a job may have the same edge twice."""
    nodes = Coalesce("source__merged_into", "source"), Coalesce("target__merged_into", "target")
    identity = ("job", *nodes, "source_column", "target_column", "category")
    in_jobs = Relationship.objects.filter(job__in=edges.values("job"), revisions__verdict=Verdict.REJECTED)
    rejected = set(in_jobs.values_list(*identity))
    candidates = edges.filter(job__among={job for job, *_ in rejected}).values_list("pk", *identity)
    return [row[0] for row in candidates if row[1:] in rejected]


def in_unfinished_scans(ending: int | None = None, path: str = "") -> Q:
    """The condition for edges proposed during a scan that is running or was cut short, or an empty one if none is.

    The jobs that feed such an edge may not have been analysed yet. `ending` is a scan that counts as done.
    """
    done = Scan.objects.filter(
        Q(state=Scan.State.DONE) | Q(pk=ending), source=OuterRef("source"), pk__gte=OuterRef("pk")
    )
    scans = Scan.objects.exclude(state=Scan.State.DONE).filter(Q(ended_at=None) | Q(total__gt=0), ~Exists(done))
    found = Q()
    for account, region, began in scans.values_list("source__account", "source__region").annotate(Min("created_at")):
        found |= Q((f"{path}job__account", account), (f"{path}job__region", region), (f"{path}changed_at__gte", began))
    return found


def run(policy: Policy, edges: Edges) -> Decision | None:
    return confirm(policy, deciding.items_of(matches(policy, edges), Verdict.CONFIRMED))


def confirm(policy: Policy, items: Sequence[deciding.Item]) -> Decision | None:
    if not items:
        return None
    with transaction.atomic():
        version = PolicyVersion.of(policy)
        decision = deciding.make(version.decision(Verdict.CONFIRMED, version.rule), items, skip_changed=True)
        version.decisions.add(decision)
    return decision


def send_back(version: PolicyVersion) -> None:
    """Returns to the queue each edge that fails these conditions now, unless a person has decided it since."""
    decisions = PolicyVersion.decisions.through.objects.filter(policyversion=version).values("decision")
    ruled = Ruling.objects.filter(decision__in=decisions).values("relationship")
    edges = Relationship.objects.filter(pk__in=ruled, status=Status.CONFIRMED)
    meets = Q(Exists(Claim.objects.filter(relationship=OuterRef("pk"), origin__in=version.origins)))
    meets &= Q(confidence__gte=version.min_confidence) & (Q(kind__in=version.kinds) if version.kinds else Q())
    failures = {
        "Tagged data reaches it now, or may reach it.": graph.touching_tag(edges) if version.untagged else edges.none(),
        "Its origin, kind or confidence no longer meets the rule.": edges.exclude(meets),
    }
    for reason, failing in failures.items():
        standing = failing.alias(decided_by=rulings.decision_in_force()).filter(decided_by__in=decisions)
        if items := deciding.items_of(standing, Verdict.PENDING):
            decision = version.decision(Verdict.PENDING, f"Sent back to the queue. {reason} {version.rule}")
            with transaction.atomic():
                version.decisions.add(deciding.make(decision, items, skip_changed=True))
