"""Derives from an edge's rulings which decision is in force, and whether a person left the edge pending."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db.models import BigIntegerField, BooleanField, Case, F, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce

from lineage.models import Relationship, Status, Verdict
from lineage.models.statements import compiled
from review.models import Decision, Ruling

_IN_FORCE = Case(When(decision__undoes=None, then="decision"), default="restores")
_LEFT_PENDING = Q(decision__verdict=Verdict.PENDING, decision__policy_author="") | Q(
    restores__verdict=Verdict.PENDING, restores__policy_author=""
)


def _latest(value: Any, **conditions: Any) -> Subquery:
    rulings = Ruling.objects.filter(relationship=OuterRef("pk"), **conditions).order_by("-pk")
    return Subquery(rulings.values(found=value)[:1])


def last_ruling() -> Coalesce:
    """Builds an edge's annotation: the id of its latest ruling, or 0."""
    return Coalesce(_latest(F("pk")), 0, output_field=BigIntegerField())


def decision_in_force() -> Subquery:
    """Builds an edge's annotation: the id of the decision that gave its current revision its verdict."""
    return _latest(_IN_FORCE, revision=OuterRef("revision"))


def is_left_pending() -> Case:
    """Tells whether a person left an edge pending. That lasts through code changes, until a decision or an undo."""
    return _pending_after(_LEFT_PENDING)


def is_held_by_person() -> Case:
    """Tells whether a person last left a pending edge pending, or rejected it before it returned to the queue."""
    return _pending_after(_LEFT_PENDING | Q(verdict=Verdict.REJECTED))


def _pending_after(ruling: Q) -> Case:
    latest = _latest(Case(When(ruling, then=True), default=False))
    return Case(When(status=Status.PENDING, then=Coalesce(latest, False)), default=False, output_field=BooleanField())


def left_pending(edges: QuerySet[Relationship]) -> QuerySet[Relationship]:
    """It starts from the few decisions of that kind, and so does not read all the edges."""
    return edges.filter(is_left_pending(), pk__in=_once_left()) if _any_once_left() else edges.none()


def _once_left() -> QuerySet[Ruling, Any]:
    decisions = Decision.objects.filter(verdict=Verdict.PENDING, policy_author="")
    return Ruling.objects.filter(decision__in=decisions).values("relationship")


@compiled
def _any_once_left() -> Iterable[Any]:
    return _once_left().order_by()[:1]


def undoable(decision: Decision, relationships: Collection[int]) -> dict[int, int | None]:
    """The edges on which the decision is still in force, each with the decision that was in force before it."""
    history = Ruling.objects.filter(relationship__among=relationships).order_by("pk")
    now: dict[int, int | None] = {}
    before, after = {}, {}
    for edge, made_by, in_force in history.values_list("relationship", "decision", _IN_FORCE):
        if made_by == decision.pk:
            before[edge], after[edge] = now.get(edge), in_force
        now[edge] = in_force
    return {edge: earlier for edge, earlier in before.items() if now[edge] == after[edge]}
