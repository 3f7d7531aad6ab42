"""Keeps Neo4j equal to the publications in the database.

An outbox entry says only that a publication or a name changed. Each batch copies its rows as they stand, so order does
not matter and a batch may be repeated. It also leaves a new random mark in both stores: where those differ, Neo4j is
empty, restored or another installation's, and is rebuilt.
"""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Count, Exists, Min, QuerySet
from django.utils import timezone

from lineage.graph.edges import GraphUnavailable
from lineage.graph.embedded_store import EmbeddedStore
from lineage.graph.neo4j_writing import Batch
from lineage.graph.questions import GraphStore
from lineage.models import GraphState, Outbox, Publication
from lineage.models.statements import compiled

if TYPE_CHECKING:
    from lineage.graph.neo4j_store import Mark, Neo4jStore

BATCH = 2000
SMALL_BATCH = 200
BATCH_SECONDS = 1.0
"""The loop sizes its batches to take no longer than this, since a new decision waits for the current batch."""
POLL_SECONDS = 0.5
READER_SECONDS = 2.0
"""How long a read may spend on bringing Neo4j up to date before it answers."""

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class GraphStatus:
    store: str
    error: str = ""
    backlog: int = 0
    lag_seconds: float = 0.0
    rebuilding: bool = False
    copied: int = 0
    """How many of the `to_copy` publications a rebuild has copied."""
    to_copy: int = 0


def published() -> tuple[GraphStore, bool]:
    """Returns the store to read, and whether it is behind. A small backlog of decisions is copied to it first.

    While Neo4j is being filled, the database answers.
    """
    if not (store := _neo4j()):
        return EmbeddedStore(), False
    if settled := _settled_mark():
        return store.expecting(settled[0]), False
    deadline = time.monotonic() + READER_SECONDS
    backlog = Outbox.objects.exists()
    waiting = list(_newest(awaited=True).values_list("pk", flat=True)[: BATCH + 1]) if backlog else []
    while True:
        state, mark = _state(), store.mark()
        usable = state.whole and mark is not None and state.mark in (mark.current, mark.previous)
        behind = len(waiting) > BATCH or bool(waiting and Outbox.objects.filter(pk__among=waiting).exists())
        late = time.monotonic() > deadline
        if usable and (late or not behind or len(waiting) > BATCH):
            return store, behind or (backlog and _newest(awaited=False).exclude(publication=None).exists())
        if late or (not usable and Publication.objects.all()[BATCH:].exists()):
            return EmbeddedStore(), False
        if not _advance(store, wait=False):
            time.sleep(0.02)


def drain(progress: Callable[[int, int], None] | None = None) -> None:
    """Returns when the graph holds every decision so far."""
    if not (store := _neo4j()):
        _discard()
        return
    while _has_work(store):
        _advance(store)
        if progress and (state := _state()).rebuilt_to is not None:
            progress(state.copied, state.to_copy)


def begin_rebuild() -> None:
    """Requests a rebuild from whichever process drains the outbox. A rebuild in progress starts again."""
    GraphState.objects.filter(pk=_state().pk).update(rebuilt_to=0, copied=0, to_copy=Publication.objects.count())


def rebuild(progress: Callable[[int, int], None] | None = None) -> int:
    """Copies every publication to Neo4j anew, while it goes on answering. Returns the number of published edges."""
    if _neo4j():
        begin_rebuild()
    drain(progress)
    if progress:
        progress(total := Publication.objects.count(), total)
    return Publication.objects.at().count()


def run_outbox(stop: threading.Event) -> None:
    """Drains until `stop` is set, through outages of either database. Any number may run at once."""
    trouble = ""
    while not stop.is_set():
        try:
            if not (store := _neo4j()):
                _discard()
            size = SMALL_BATCH  # a Neo4j that has just started is many times slower, until Java has compiled it
            while store and not stop.is_set() and _has_work(store):
                start = time.monotonic()
                _advance(store, size=size)
                size = min(size * 2, BATCH) if time.monotonic() - start < BATCH_SECONDS else max(size // 2, SMALL_BATCH)
            trouble = ""
        except Exception as error:
            if trouble != (trouble := str(error)):
                log.warning("The graph waits: %s", error, exc_info=not isinstance(error, GraphUnavailable))
            connection.close()
        stop.wait(POLL_SECONDS)
    connection.close()


def status() -> GraphStatus:
    if not (store := _neo4j()):
        return GraphStatus("embedded")
    waiting = Outbox.objects.aggregate(count=Count("pk"), oldest=Min("created_at"))
    lag = (timezone.now() - waiting["oldest"]).total_seconds() if waiting["oldest"] else 0.0
    try:
        error, empty = "", store.mark() is None
    except GraphUnavailable as unavailable:
        error, empty = str(unavailable), False
    state = _state()
    copying = (state.copied, state.to_copy) if state.rebuilt_to is not None else ()
    return GraphStatus("neo4j", error, waiting["count"], lag, empty or not state.whole or bool(copying), *copying)


def _neo4j() -> Neo4jStore | None:
    if not settings.HEADWATER_NEO4J_URL:
        return None
    from lineage.graph.neo4j_store import (
        Neo4jStore,  # the driver is slow to import, and the embedded store does without
    )

    return Neo4jStore(settings.HEADWATER_NEO4J_URL)


@compiled
def _settled_mark() -> Iterable[str]:
    return GraphState.objects.filter(~Exists(Outbox.objects.all()), whole=True).values_list("mark", flat=True)


def _state() -> GraphState:
    return GraphState.objects.get_or_create(pk=1)[0]


def _newest(*, awaited: bool) -> QuerySet[Outbox]:
    return Outbox.objects.filter(awaited=awaited).order_by("-pk")


def _entries(count: int, *, awaited: bool) -> dict[int, list[Any]]:
    """Returns the publication, the dataset and the job of each of the newest entries. It has one of them."""
    return {
        pk: rest for pk, *rest in _newest(awaited=awaited).values_list("pk", "publication", "dataset", "job")[:count]
    }


def _discard() -> None:
    """Empties the outbox, which the embedded store does not need. A Neo4j that is set up later is rebuilt."""
    if Outbox.objects.exists():
        with transaction.atomic():
            GraphState.objects.update(mark="", whole=False, rebuilt_to=None)
            Outbox.objects.all().delete()


def _has_work(store: Neo4jStore) -> bool:
    """Checks without taking the lock, which nobody should hold while Neo4j is down."""
    state, mark = _state(), store.mark()
    return mark is None or mark.current != state.mark or state.rebuilt_to is not None or Outbox.objects.exists()


def _advance(store: Neo4jStore, *, wait: bool = True, size: int | None = None) -> bool:
    """Copies one batch. Returns False if another process is copying and `wait` is off."""
    size = size or BATCH
    with transaction.atomic():
        state = GraphState.objects.select_for_update(skip_locked=not wait).filter(pk=1).first()
        if state is None:
            return False
        mark = store.mark()
        if not _in_step(state, mark):
            log.info("Neo4j is out of sync with the database, and is being rebuilt.")
            store.prepare()
            store.clear()
            Outbox.objects.all().delete()
            state.mark, state.whole, state.rebuilt_to = "", False, 0
            state.copied, state.to_copy = 0, Publication.objects.count()
        # The newest first: one steward's decision does not queue behind another's hundred thousand.
        entries = _entries(size, awaited=True) or _entries(size, awaited=False)
        if entries or (mark and mark.current != state.mark and state.rebuilt_to is None):
            ids, datasets, jobs = ({pk for row in entries.values() if (pk := row[at])} for at in range(3))
            state.mark = store.copy(Batch(ids, ids, datasets, jobs), state.mark, max(entries, default=None))
            Outbox.objects.filter(pk__among=entries).delete()
        elif state.rebuilt_to is not None:
            _rebuild_batch(store, state, state.rebuilt_to, size)
        state.save()
    return True


def _in_step(state: GraphState, mark: Mark | None) -> bool:
    if mark is None or not state.mark:
        return False
    # A writer may have died after Neo4j took its batch and before the database heard of it.
    interrupted = mark.previous == state.mark and (mark.entry is None or Outbox.objects.filter(pk=mark.entry).exists())
    return mark.current == state.mark or interrupted


def _rebuild_batch(store: Neo4jStore, state: GraphState, after: int, size: int) -> None:
    if not after:
        store.prepare()
    ids = list(Publication.objects.filter(pk__gt=after).order_by("pk").values_list("pk", flat=True)[:size])
    up_to = ids[-1] if len(ids) == size else None
    replaced = store.publications(after, up_to)
    state.mark = store.copy(Batch(ids, replaced), state.mark, None)
    state.rebuilt_to, state.copied = up_to, state.copied + len(ids)
    state.to_copy = max(state.to_copy, state.copied)
    if up_to is None:
        store.sweep()
        state.whole = True
