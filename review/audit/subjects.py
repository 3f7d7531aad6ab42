"""Finds the audit events that are about some jobs or a policy, and the rulings that some events stand for."""

from typing import Any

from django.db.models import BigIntegerField, Exists, F, OuterRef, Q, QuerySet, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Concat, StrIndex

from lineage.models import Hint, Job, Relationship
from review.models import AuditEvent, PolicyVersion, Ruling

Events = QuerySet[AuditEvent]
_MORE_THAN_ANY_JOB = 2**32


def _id(key: str) -> Cast:
    return Cast(KT(f"detail__{key}"), BigIntegerField())


def about_jobs(events: Events, jobs: QuerySet[Job]) -> Events:
    """Events cannot be rewritten, so each kind is found by what it has always recorded."""
    edges = Relationship.objects.filter(pk=OuterRef("edge_id"), job__in=jobs)
    hints = Hint.objects.filter(Q(jobs__in=jobs) | Q(analyses__job__in=jobs))
    here = jobs.filter(account=OuterRef("account"))
    starting = here.alias(at=StrIndex(OuterRef("subject"), Concat("name", Value(": ")))).filter(at=1)
    return events.alias(job_id=_id("job_id"), edge_id=_id("relationship"), hint_id=_id("hint")).filter(
        Q(job_id__in=jobs.values("pk"))
        | Q(Q(action__startswith="tag."), Exists(edges))
        | Q(action__startswith="hint.", hint_id__in=hints.values("pk"))
        | Q(Q(action__startswith="edge."), Exists(starting))
        | Q(Q(action="jobs.selected"), Exists(here.filter(name=OuterRef("subject"))))
    )


def about_policy(events: Events, policy: int) -> Events:
    """Its decisions under any of its names, and the changes to it."""
    decisions = PolicyVersion.decisions.through.objects.filter(policyversion__policy=policy).values("decision")
    return events.alias(decision_id=_id("decision"), policy_id=_id("policy")).filter(
        Q(action__startswith="edges.", decision_id__in=decisions) | Q(action__startswith="policy.", policy_id=policy)
    )


def rulings_of(events: Events, rulings: QuerySet[Ruling]) -> QuerySet[Ruling]:
    """A decision has one event for each job, which stands for its rulings on that job's edges."""
    lines = events.filter(action__startswith="edges.").order_by()
    return rulings.alias(line=_pair(F("decision"), F("relationship__job"))).filter(
        decision__in=lines.values(decided=_id("decision")),
        line__in=lines.values(line=_pair(_id("decision"), _id("job_id"))),
    )


def _pair(decision: Any, job: Any) -> Cast:
    return Cast(
        Cast(decision, BigIntegerField()) * _MORE_THAN_ANY_JOB + Cast(job, BigIntegerField()), BigIntegerField()
    )
