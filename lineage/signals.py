"""Defines the signals by which the store tells `review` about changes, without importing it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from uuid import UUID, uuid4

from django.dispatch import Signal

proposed = Signal()
"""Relationships have entered the queue. Sent inside the transaction, with their ids as `relationships`."""

analysed = Signal()
"""Jobs have new analyses. It is sent inside the transaction."""

tags_invalidated = Signal()
"""The flow of tags through some jobs may have changed. It is sent inside the transaction."""

last_decisions = Signal()
"""Asks for the id of the last decision that a person made on each of the relationships with these `ids`."""

inherited = Signal()
"""Edges have taken over others' verdicts. It is sent inside the transaction, with each one's predecessor in `moves`."""

drifted = Signal()
"""Something has gone or changed. It is sent inside the transaction, with the `changes`, each a `Drift`. One that
nothing uses is not saved."""

runs_reported = Signal()
"""Events have shown what runs did. It is sent with their `steps`, once those are stored."""

stops_lapsed = Signal()
"""The code of edges at which a tag stopped has changed. It is sent inside the transaction, with their `revisions`."""

scan_failed = Signal()
"""It is sent inside the transaction, with the `scan`."""

hint_contradicted = Signal()
"""It is sent inside the transaction, with the `hint` and the `contradiction`."""

batch_ended = Signal()
"""A batch is stored. It is sent outside the transactions, with the `batch` and any `scan` that it ends."""

current_batch: ContextVar[UUID | None] = ContextVar("current_batch", default=None)


@contextmanager
def batch() -> Iterator[None]:
    """Groups changes that policies judge together, such as one import. A nested batch joins the outer one."""
    if current_batch.get():
        yield
        return
    outside = current_batch.set(uuid4())
    try:
        yield
        end_batch()
    finally:
        current_batch.reset(outside)


def end_batch(scan: int | None = None) -> None:
    # The changes are stored already, so a receiver's failure is logged and does not fail them.
    batch_ended.send_robust(None, batch=current_batch.get(), scan=scan)
