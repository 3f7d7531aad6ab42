"""The model's own queue: every open gap that code could answer, and that has not had its turn.

Storing a gap is therefore all that it takes to queue it, and nothing that analyses or decides ever waits for the model.
"""

from __future__ import annotations

import logging
import sys
import threading
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from django.conf import settings
from django.db import Error, close_old_connections, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from lineage import store
from lineage.analysis.report import Edge, Kind, Report
from lineage.assistant import client
from lineage.assistant.client import Model, ModelError, Unreachable
from lineage.assistant.gaps.asking import ModelResult, ask_about
from lineage.assistant.gaps.context import ANSWERABLE, context_of
from lineage.assistant.gaps.verification import proposal
from lineage.assistant.replies import ask_all
from lineage.models import Gap, ModelReply, ModelRequest, ModelState, Origin, Relationship, Status
from lineage.store.locks import lock_jobs

logger = logging.getLogger(__name__)

ATTEMPTS = 3
LEASE = timedelta(seconds=30)  # renewed while the worker lives
REST = timedelta(seconds=10)  # times the square of the attempts
POLL_SECONDS = 2
CHECK_EVERY = timedelta(seconds=30)
REPLIES_KEPT = timedelta(days=180)
LARGEST_CONTEXT, RESERVED_TOKENS, BYTES_PER_TOKEN = 16384, 2000, 3
State = ModelRequest.State


def answerable(gaps: QuerySet[Gap]) -> QuerySet[Gap]:
    """A gap that a confirmed proposal has closed is among them, so that its evidence follows the code."""
    by_model = Q(pk__in=Gap.objects.filter(claims__origin=Origin.MODEL).values("pk"))
    return gaps.filter(ANSWERABLE, Q(closed_at=None) | by_model, ended_at=None, analysis__origin=Origin.STATIC)


def waiting(gaps: QuerySet[Gap]) -> QuerySet[Gap]:
    settled = ModelRequest.objects.filter(analysis=F("gap__analysis")).exclude(state=State.WAITING)
    return answerable(gaps).exclude(pk__in=settled.values("pk"))


def room_for_code(model: Model, attempt: int = 1) -> int:
    """In bytes. It is an estimate, so each further attempt sends half as much."""
    tokens = max(min(model.context, LARGEST_CONTEXT) - RESERVED_TOKENS, 500)
    return tokens * BYTES_PER_TOKEN >> (attempt - 1)


def run(stop: threading.Event) -> None:
    """Works until told to stop. Any number may run, on any host."""
    while not stop.is_set():
        busy = False
        try:
            close_old_connections()
            busy = work()
        except Error as error:
            logger.warning("The model's queue cannot use the database: %s", type(error).__name__)
        if not busy:
            stop.wait(POLL_SECONDS)


def work() -> bool:
    """Gives one batch of gaps their turn. Says whether that got anywhere."""
    due = waiting(Gap.objects.all()).exclude(inquiry__due_at__gt=timezone.now())
    fresh = ModelState.objects.filter(checked_at__gt=timezone.now() - CHECK_EVERY)
    if not due.exists() and fresh.exists():
        return False
    try:
        model = client.served_model()
    except ModelError as error:
        _note_server("", error)
        return False
    if not fresh.exists():
        _note_server(model.name, None)
    inquiries = _take(due)
    held = ModelRequest.objects.filter(pk__in=[inquiry.pk for inquiry in inquiries])
    findings = ask_about(
        [context_of(inquiry.gap, room_for_code(model, inquiry.attempts)) for inquiry in inquiries],
        lambda prompts: ask_all(
            model, prompts, settings.HEADWATER_MODEL_SECONDS, lambda: held.update(due_at=timezone.now() + LEASE)
        ),
    )
    for inquiry, finding in zip(inquiries, findings, strict=True):
        _conclude(inquiry, finding, model)
    outage = next((error for one in findings for error in one.errors if isinstance(error, Unreachable)), None)
    _note_server(model.name, outage)
    ModelReply.objects.filter(created_at__lt=timezone.now() - REPLIES_KEPT).delete()
    return bool(inquiries) and not outage


def _note_server(model: str, error: ModelError | None) -> None:
    state = {"model": model, "error": str(error or ""), "checked_at": timezone.now()}
    ModelState.objects.update_or_create(pk=1, defaults=state)


def _take(due: QuerySet[Gap]) -> list[ModelRequest]:
    """A job's gaps go together, since they share a prefix. An attempt counts from its start, in case it is fatal."""
    ids = list(due.order_by("job", "pk").values_list("pk", flat=True)[: 2 * settings.HEADWATER_MODEL_REQUESTS])
    if suspect := ModelRequest.objects.filter(pk__in=ids, state=State.WAITING, attempts=ATTEMPTS - 1, note="").first():
        ids = [suspect.pk]  # its workers ended without a word, so it must not take the others' last attempt with it
    taken = []
    with transaction.atomic():
        lock_jobs(Gap.objects.filter(pk__in=ids).values("job"))
        for gap in due.filter(pk__in=ids).select_related("job", "analysis", "target").order_by("job", "pk"):
            inquiry = ModelRequest.objects.filter(gap=gap, analysis=gap.analysis).first() or ModelRequest(
                analysis=gap.analysis
            )
            inquiry.gap, inquiry.due_at = gap, timezone.now() + LEASE
            if inquiry.attempts < ATTEMPTS:
                inquiry.attempts += 1
                taken.append(inquiry)
            else:
                inquiry.state, inquiry.note = State.FAILED, "The worker ended each time that it had this gap."
            inquiry.save()
    return taken


def _conclude(inquiry: ModelRequest, finding: ModelResult, model: Model) -> None:
    inquiry.model, inquiry.due_at = model.name, timezone.now()
    inquiry.note = str(finding.errors[0]) if finding.errors else ""
    if any(isinstance(error, Unreachable) for error in finding.errors):
        inquiry.attempts -= 1  # no fault of the gap's
        inquiry.due_at += REST
    elif finding.errors and inquiry.attempts < ATTEMPTS:
        inquiry.due_at += REST * inquiry.attempts**2
    else:
        inquiry.state = State.FAILED if finding.errors else State.ANSWERED if finding.asked else State.SKIPPED
        inquiry.proposed, inquiry.dropped = len(finding.edges), dict(finding.dropped)
        _record(finding, model)
    inquiry.save()


def _record(finding: ModelResult, model: Model) -> None:
    gap = finding.case.gap
    if not Gap.objects.filter(pk=gap.pk, analysis=gap.analysis, ended_at=None).exists():
        return  # the job was analysed again in the meantime
    key = f"gap {gap.pk}"
    earlier = gap.job.relationships.filter(claims__origin=Origin.MODEL, claims__key=key)
    kept = _still_named(gap, earlier.filter(status=Status.CONFIRMED))
    said = {(edge.source, edge.target): edge for edge in (*kept, *finding.edges)}
    if not said and not earlier.exists():
        return
    edges = tuple(replace(edge, reasons=(*edge.reasons, f"The model was {model.name}.")) for edge in said.values())
    arguments = gap.analysis.arguments
    provenance = store.Provenance(
        finding.case.files, arguments=arguments, kept_arguments=arguments, inputs={"model": model.name}
    )
    store.record(gap.job, Report(gap.job.name, edges=edges), provenance, origin=Origin.MODEL, key=key, closes=gap)


def _still_named(gap: Gap, confirmed: QuerySet[Relationship]) -> Iterator[Edge]:
    """What a person has confirmed does not hang on the model's saying it again, only on the code's still naming it."""
    if not confirmed:
        return
    case = context_of(gap, sys.maxsize)
    lines = case.excerpt.values()
    for edge in confirmed:
        source, target = (case.datasets.get(case.end_of(end)) for end in (edge.source, edge.target))
        if not source or not target:
            continue
        if edge.source_column:
            naming = [line.quote() for line in lines if line.names(edge.source_column)]
            exist = edge.source_column in source.columns and edge.target_column in (gap.target_column, *target.columns)
            if naming and exist:
                ends = source.column(edge.source_column), target.column(edge.target_column)
                yield proposal(*ends, Kind(edge.kind), tuple(naming[:3]))
        else:
            read, written = ([it for line in lines if (it := case.evidence(line, end))] for end in (source, target))
            if read and written:
                yield proposal(source.end, target.end, Kind.TABLE, (*read[0], *written[-1]))
