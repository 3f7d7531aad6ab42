"""Says why each closed gap was closed, and by whom."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from django.db.models import Exists, OuterRef, QuerySet, Subquery

from lineage.models import Claim, Gap, Hint, Origin, Publication, Verdict
from review.models import Ruling, User


class How(StrEnum):
    EDGE = "edge"
    HINT = "hint"
    CODE = "code"
    DELETED = "deleted"
    ANALYSIS = "analysis"


@dataclass(frozen=True, slots=True)
class Closing:
    how: How
    at: datetime
    reason: str
    by: str = ""
    relationship: int | None = None
    hint: int | None = None


_EDGES = {
    Origin.RUNTIME.value: "A run showed the edge, and it was confirmed.",
    Origin.MODEL.value: "The model proposed the edge, and it was confirmed.",
}


def closed_gaps(user: User) -> QuerySet[Gap]:
    return Gap.objects.within(user.scope).exclude(ended_at=None, closed_at=None)


def closings_of(gaps: Collection[Gap]) -> dict[int, Closing]:
    """Takes the same few queries for any number of gaps, whose jobs must be loaded. Leaves out the open ones."""
    ended = [gap for gap in gaps if gap.ended_at]
    return _by_analyses(ended) | _by_edges([gap for gap in gaps if gap.closed_at])


def _by_edges(gaps: Collection[Gap]) -> dict[int, Closing]:
    confirmed = Ruling.objects.filter(relationship=OuterRef("relationship"), verdict=Verdict.CONFIRMED).order_by("-pk")
    published = Publication.objects.filter(relationship=OuterRef("relationship"))
    claims = Claim.objects.filter(Exists(published), closes__among=[gap.pk for gap in gaps]).order_by("-pk")
    fields = ("closes", "relationship", "origin", "evidence", Subquery(confirmed.values("decision__actor")[:1]))
    answers = {gap: answer for gap, *answer in claims.values_list(*fields)}
    found = {}
    for gap in gaps:
        assert gap.closed_at
        edge, origin, evidence, actor = answers.get(gap.pk, (None, "", [], ""))
        if origin == Origin.MANUAL:
            reason, actor = f"An edge was added by hand: {evidence[0]['reason']}", evidence[0]["person"]
        else:
            reason = _EDGES.get(origin, "A confirmed edge answered it.")
        found[gap.pk] = Closing(How.EDGE, gap.closed_at, reason, actor or "", relationship=edge)
    return found


def _by_analyses(gaps: Collection[Gap]) -> dict[int, Closing]:
    hints = Hint.objects.only("author", "reason").in_bulk({gap.answered_by_id for gap in gaps} - {None})
    found = {}
    for gap in gaps:
        at = gap.ended_at
        assert at
        if hint := hints.get(gap.answered_by_id):
            found[gap.pk] = Closing(How.HINT, at, f"A hint answered it: {hint.reason}", hint.author, hint=hint.pk)
        elif gap.job.deleted_at and gap.job.deleted_at <= at:
            found[gap.pk] = Closing(How.DELETED, at, "The job was deleted.")
        elif gap.job.code_changed_at == at:
            found[gap.pk] = Closing(How.CODE, at, "The job's code changed.")
        else:
            found[gap.pk] = Closing(How.ANALYSIS, at, "A later analysis of the job no longer found it.")
    return found
