"""From verdicts to the published graph. Each step is one statement, whatever the number of relationships."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import Case, Exists, F, OuterRef, Value, When
from django.utils import timezone

from lineage.models import Outbox, Publication, Relationship, Revision, Scope, Status, Verdict
from lineage.models.base import insert_from
from lineage.store.errors import Changed, Refused, Unknown
from lineage.store.gaps import close_answered
from lineage.store.locks import lock_jobs


class Decided(NamedTuple):
    relationship: int
    job: int
    revision: int
    before: str


def decide(
    relationships: Iterable[int],
    verdict: str,
    *,
    scope: Scope = None,
    expected: Mapping[int, int] | None = None,
    unchanged_since: datetime | None = None,
) -> list[Decided]:
    """Gives each relationship's current revision the verdict: all of them or none.

    `expected` holds the revisions that the caller saw, and `unchanged_since` says when. The caller writes who decided,
    and why, in the same transaction.
    """
    if verdict not in Verdict.values:
        raise Refused(f"A verdict is one of {', '.join(Verdict.values)}.")
    ids, expected = set(relationships), expected or {}
    chosen = Relationship.objects.within(scope).filter(pk__among=[pk for pk in ids if 0 < pk < 2**63])
    with transaction.atomic():
        lock_jobs(chosen.values("job"))
        found = [Decided(*row) for row in chosen.order_by("pk").values_list("pk", "job", "revision", "status")]
        if missing := ids - {one.relationship for one in found}:
            raise Unknown(f"There is no relationship {min(missing)}.")
        changed = {
            one.relationship
            for one in found
            if one.before == Status.RETIRED or expected.get(one.relationship, one.revision) != one.revision
        }
        if unchanged_since:
            changed.update(chosen.filter(changed_at__gt=unchanged_since).values_list("pk", flat=True))
        if changed:
            raise Changed(sorted(changed))
        set_verdict([one.relationship for one in found if one.before != verdict], verdict, timezone.now())
    return found


def set_verdict(ids: Collection[int], verdict: str, now: datetime) -> None:
    """The caller has locked their jobs."""
    relationships = Relationship.objects.filter(pk__among=ids)
    Revision.objects.filter(pk__in=relationships.values("revision")).update(verdict=verdict)
    relationships.update(status=verdict, changed_at=now)
    publish(ids, now)


def publish(ids: Collection[int], now: datetime) -> None:
    """Brings the publications, the outbox and the gaps in line with these relationships' status."""
    if not ids:
        return
    relationships = Relationship.objects.filter(pk__among=ids).annotate(
        due=Case(When(status=Status.CONFIRMED, then=F("revision")), When(status=Status.PENDING, then=F("prior")))
    )
    standing = Publication.objects.filter(relationship__among=ids, until=None)
    ending = standing.exclude(relationship__status=Status.CONFIRMED, revision=F("relationship__revision")).exclude(
        relationship__status=Status.PENDING, relationship__prior__isnull=False, revision=F("relationship__prior")
    )
    insert_from(Outbox, ending, publication_id=F("pk"), created_at=Value(now))
    ending.update(until=now)

    published = Exists(Publication.objects.filter(relationship=OuterRef("pk"), until=None))
    starting = relationships.filter(~published, due__isnull=False)
    insert_from(Publication, starting, relationship_id=F("pk"), revision_id=F("due"), since=Value(now))
    insert_from(Outbox, standing.filter(since=now), publication_id=F("pk"), created_at=Value(now))
    close_answered(list(relationships.order_by().values_list("job", flat=True).distinct()), now)
