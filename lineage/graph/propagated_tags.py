"""Reads the stored results of tag propagation, and says which of them are up to date."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull

from lineage.models import Access, Accounts, Category, PropagatedTag, Propagation, Relationship, Tag, TagInvalidation

WIDE = 2000
"""For a tag on more columns than this, a list uses the stored result even while it is out of date."""
_MANY = 100  # with more invalidations than this, every tag is taken to be out of date


@dataclass(frozen=True, slots=True)
class TagProgress:
    name: str
    state: str
    """`waiting`, `running` or `done`."""
    reached: int | None
    """The number of columns that the running propagation has reached."""
    columns: int | None
    """The number that the last complete one reached."""
    ended_at: datetime | None


def tag_progress(names: Iterable[str], scope: Accounts = None) -> list[TagProgress]:
    runs = {(run.name, bool(run.ended_at)): run for run in Propagation.objects.all()}
    due, found = due_names(), []
    for name in names:
        running, done = runs.get((name, False)), runs.get((name, True))
        state = "running" if running else "waiting" if name in due else "done"
        counts = (run.columns_in(scope) if run else None for run in (running, done))
        found.append(TagProgress(name, state, next(counts), next(counts), done.ended_at if done else None))
    return found


def due_names() -> set[str]:
    """Returns the tags that have not been propagated, or that may have moved since."""
    # Read first: the worker deletes an invalidation only together with storing its result.
    invalidations = list(TagInvalidation.objects.values_list("name", "job")[: _MANY + 1])
    names = set(Tag.objects.values_list("name", flat=True).distinct())
    if not names or len(invalidations) > _MANY or not all(map(any, invalidations)):
        return names
    still = Propagation.objects.exclude(ended_at=None)
    if jobs := {job for _, job in invalidations if job}:
        read = {*Relationship.objects.filter(job__among=jobs).values_list("source", flat=True).distinct()}
        read.update(Access.objects.filter(job__among=jobs, writes=False).values_list("dataset", flat=True))  # by a gap
        still = still.exclude(Exists(PropagatedTag.objects.filter(propagation=OuterRef("pk"), dataset__among=read)))
    return names - (set(still.values_list("name", flat=True)) - {name for name, _ in invalidations})


def propagated(names: Collection[str], *, exact: bool = False) -> dict[str, Propagation]:
    """Returns the propagations that can replace a walk: those that are up to date and, unless `exact`, wide ones."""
    ended = Propagation.objects.filter(name__among=names).exclude(ended_at=None)
    if not names or not ended.exists():
        return {}
    due = due_names()
    return {run.name: run for run in ended if run.name not in due or (not exact and run.columns_in(None) > WIDE)}


def touching(relationships: QuerySet[Relationship], names: Collection[str]) -> QuerySet[Relationship]:
    # Within the statement, since a newer propagation may have taken this one's place by the time that it runs.
    latest = Propagation.objects.filter(name__among=names).exclude(ended_at=None).values("pk")
    tagged = PropagatedTag.objects.filter(
        Q(propagation=Subquery(latest[:1])) if len(names) == 1 else Q(propagation__in=latest)
    )

    def is_tagged(end: str) -> Q:
        found = tagged.filter(dataset=OuterRef(end), column__in=[OuterRef(f"{end}_column"), PropagatedTag.ANY_COLUMN])
        # For EXISTS, PostgreSQL would hash all the tag's rows, however few the edges.
        return Q(IsNull(Subquery(found.values("column")[:1]), False))

    return relationships.filter(is_tagged("source") | (Q(category=Category.VALUE) & is_tagged("target")))


def feeding(run: Propagation, scope: Collection[str]) -> set[str]:
    """Returns the accounts from which the tag can come into the scope."""
    accounts = {"", *scope}
    while more := {account for account, fed in run.feeds.items() if not accounts.isdisjoint(fed)} - accounts:
        accounts |= more
    return accounts
