"""Previews or runs a purge, and records it in the audit log."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import connection, transaction

from lineage.models import Job
from lineage.purging import compaction
from lineage.purging.changes import Change, apply, drop_copies
from lineage.purging.files import StoredFile
from lineage.purging.texts import Text
from lineage.store import purged_texts
from review.audit.triggers import PURGE
from review.models import AuditEvent

JOBS_NAMED = 20


@dataclass(frozen=True, slots=True)
class ColumnMatch:
    place: str
    rows: int
    jobs: list[str]


@dataclass(frozen=True, slots=True)
class Outcome:
    places: list[ColumnMatch]
    compacted: bool = False

    @property
    def rows(self) -> int:
        return sum(place.rows for place in self.places)


def preview(subject: Text | StoredFile) -> Outcome:
    return Outcome(_matches(subject.changes()))


def purge(subject: Text | StoredFile, actor: object, reason: str) -> Outcome:
    """Purges the text or file. It is safe to repeat, for example if the database's files could not be compacted."""
    changes = _purge(subject, subject.changes(), actor, reason)
    if connection.in_atomic_block:  # other writers cannot see the purge yet, and nothing can be compacted
        return Outcome(_matches(changes))
    time.sleep(purged_texts.FRESH_SECONDS)
    compaction.await_transactions()
    if late := subject.changes():  # stored by a writer that had not yet loaded the purge
        changes += _purge(subject, late, actor, reason)
    return Outcome(_matches(changes), compaction.compact({change.column.model._meta.db_table for change in changes}))


def record(actor: object, kind: str, subject: str, reason: str, changes: Sequence[Change]) -> None:
    """The audit event comes first: without it the database lets nobody redact the audit."""
    rows = sum(len(change.ids) for change in changes)
    places = sorted({str(change.column) for change in changes})
    with transaction.atomic():
        AuditEvent.record(actor, PURGE + kind, subject, comment=reason, rows=rows, places=places)
        apply(changes)


def _purge(subject: Text | StoredFile, changes: list[Change], actor: object, reason: str) -> list[Change]:
    try:
        with transaction.atomic():
            if isinstance(subject, Text):
                purged_texts.remember(texts=subject.spellings)
                record(actor, "text", "A text", subject.without(reason), changes)
            else:
                purged_texts.remember(files=subject.versions)
                record(actor, "file", subject.uri, reason, changes)
            drop_copies()
    finally:
        purged_texts.refresh()
    return changes


def _matches(changes: Sequence[Change]) -> list[ColumnMatch]:
    def names(change: Change) -> list[str]:
        jobs = Job.objects.filter(pk__among=change.jobs()).order_by("name")
        return [*jobs.values_list("name", flat=True)[:JOBS_NAMED]]

    return [ColumnMatch(str(change.column), len(change.ids), names(change)) for change in changes]
