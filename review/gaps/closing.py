"""Says why each closed gap was closed, and by whom."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from lineage.models import Analysis, Claim, Gap, Hint, Origin, Publication, Verdict, origins_where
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


def closed_by(hint: Hint, user: User) -> list[int]:
    jobs = hint.analyses.values("job")
    ended = closed_gaps(user).filter(job__in=jobs, closed_at=None, ended_at__gte=hint.created_at).select_related("job")
    closings = _by_analyses(list(ended.only("ended_at", "job__deleted_at", "job__code_changed_at")))
    return [gap for gap, closing in closings.items() if closing.hint == hint.pk]


def opened_by(hint: Hint, user: User) -> int:
    """Counts the open gaps that came with a hint, as they do when it leaves out a column that a job uses."""
    gaps = Gap.objects.within(user.scope).open().filter(job__in=hint.analyses.values("job"))
    opened = list(gaps.filter(opened_at__gte=hint.created_at).values_list("job", "opened_at"))
    history = _new_hints({job for job, _ in opened})
    return sum(_hint_at(history[job], at) == hint for job, at in opened)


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
    history = _new_hints({gap.job_id for gap in gaps})
    found = {}
    for gap in gaps:
        at = gap.ended_at
        assert at
        hint = _hint_at(history[gap.job_id], at)
        if gap.job.deleted_at and gap.job.deleted_at <= at:
            found[gap.pk] = Closing(How.DELETED, at, "The job was deleted.")
        elif hint:
            found[gap.pk] = Closing(How.HINT, at, f"A hint answered it: {hint.reason}", hint.author, hint=hint.pk)
        elif gap.job.code_changed_at == at:
            found[gap.pk] = Closing(How.CODE, at, "The job's code changed.")
        else:
            found[gap.pk] = Closing(How.ANALYSIS, at, "A later analysis of the job no longer found it.")
    return found


def _hint_at(history: list[tuple[datetime, list[Hint]]], at: datetime) -> Hint | None:
    """A hint amends the current analysis, so a change is put down to the newest hint that this had by then."""
    new = next((hints for made, hints in history if made <= at), [])
    standing = (hint for hint in new if hint.created_at <= at and not (hint.ended_at and hint.ended_at <= at))
    return max(standing, key=lambda hint: hint.created_at, default=None)


def _new_hints(jobs: Collection[int]) -> dict[int, list[tuple[datetime, list[Hint]]]]:
    """Lists each job's analyses, newest first, with the hints that each was the first to use."""
    defining = Q(origin__in=origins_where(lambda rules: rules.reads_definition))
    hinted = Analysis.objects.filter(job__among=jobs, hints__isnull=False).values("job")
    analyses = Analysis.objects.filter(defining, job__in=hinted).order_by("created_at", "pk", "hints")
    rows = list(analyses.values_list("pk", "job", "key", "created_at", "hints"))
    hints = {
        hint.pk: hint for hint in Hint.objects.filter(pk__among={row[-1] for row in rows} - {None}).defer("content")
    }
    used, first_to_use = set(), dict[tuple[int, datetime, int], list[Hint]]()
    for pk, job, key, made, hint in rows:
        first_to_use.setdefault((job, made, pk), [])
        if hint and (job, key, hint) not in used:
            used.add((job, key, hint))
            first_to_use[job, made, pk].append(hints[hint])
    history = defaultdict(list)
    for (job, made, _), new in reversed(first_to_use.items()):
        history[job].append((made, new))
    return history
