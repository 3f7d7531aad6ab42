"""Copies rulings to an edge that inherits another edge's verdict, so that history, undo and policies see them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import cast

from django.db.models import Max

from lineage.models import Job, Relationship, Revision
from review.models import AuditEvent, Decision, Recheck, Ruling

ACTOR = "headwater"


def last_by_a_person(relationships: Collection[int]) -> dict[int, int]:
    """The id of the latest such decision on each edge that has one."""
    rulings = Ruling.objects.filter(relationship__among=relationships, decision__policy_author="")
    return dict(rulings.values_list("relationship").annotate(Max("decision")))


def copy_rulings(moves: Mapping[Relationship, Relationship]) -> None:
    """`moves` has, for each edge, the one whose place it takes."""
    history: dict[int, dict[int, Ruling]] = defaultdict(dict)
    edges = [edge.pk for move in moves.items() for edge in move]
    for ruling in Ruling.objects.filter(relationship__among=edges).order_by("pk"):
        history[ruling.relationship_id][ruling.decision_id] = ruling
    copies = [
        Ruling(
            decision_id=decision,
            relationship=new,
            revision=cast(Revision, new.revision),
            before=ruling.before,
            verdict=ruling.verdict,
            restores_id=ruling.restores_id,
            inherited=True,
        )
        for new, old in moves.items()
        for decision, ruling in history[old.pk].items()
        if decision not in history[new.pk]
    ]
    if copies:
        Ruling.objects.bulk_create(copies)
        _audit(copies)
        Recheck.ask()  # a policy's rule may not hold for the new edge


def _audit(copies: list[Ruling]) -> None:
    """One event for each decision and job. It is by these that the stewards of the job's account see the decision."""
    counts = Counter((ruling.decision_id, ruling.relationship.job_id) for ruling in copies)
    actors = dict(Decision.objects.filter(pk__among={decision for decision, _ in counts}).values_list("pk", "actor"))
    jobs = {job.pk: job for job in Job.objects.filter(pk__among={job for _, job in counts}).only("name", "account")}
    AuditEvent.objects.bulk_create(
        AuditEvent(
            actor=ACTOR,
            action="edges.inherited",
            subject=f"{jobs[job]}: {count} edge{'s' if count > 1 else ''}",
            account=jobs[job].account,
            comment=f"A decision by {actors[decision]} moved with edges whose job or dataset is now known better.",
            detail={"decision": decision, "job_id": job, "edges": count},
        )
        for (decision, job), count in counts.items()
    )
