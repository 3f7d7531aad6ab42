"""Puts to the model each open gap that its job's code could answer, and stores the proposals that pass the checks.

The worker finds these gaps itself, and runs in a process of its own. So storing a gap is all that it takes to queue it,
and nothing that analyses or decides ever waits for the model.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from django.conf import settings
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from lineage import store, tasks
from lineage.analysis.report import Edge, Kind, Report
from lineage.analysis.sandbox import Analyser
from lineage.assistant import client
from lineage.assistant.client import Model, ModelError, Unreachable
from lineage.assistant.gaps import suggestions
from lineage.assistant.gaps.asking import ModelResult, ask_about
from lineage.assistant.gaps.context import ANSWERABLE, context_of
from lineage.assistant.gaps.verification import Rejection, proposal
from lineage.assistant.replies import ask_all
from lineage.models import Gap, ModelReply, ModelRequest, ModelState, Origin, Relationship, Status, Task

POLL_SECONDS = 2
CHECK_EVERY = timedelta(seconds=30)
REPLIES_KEPT = timedelta(days=180)
LARGEST_CONTEXT, RESERVED_TOKENS, BYTES_PER_TOKEN = 16384, 2000, 3
RequestState = ModelRequest.State

GAPS = tasks.Kind(
    "model",
    attempts=3,
    first_wait=timedelta(seconds=10),
    own_process=True,
    backlog=lambda: waiting(Gap.objects.all()) if client.is_configured() else None,
    waiting_since=None,
)
"""A task's key is the id of a gap and that of its analysis, so a new analysis has new attempts."""


def answerable(gaps: QuerySet[Gap]) -> QuerySet[Gap]:
    """A gap that a confirmed proposal has closed is among them, so that its evidence follows the code."""
    by_model = Q(pk__in=Gap.objects.filter(claims__origin=Origin.MODEL).values("pk"))
    return gaps.filter(ANSWERABLE, Q(closed_at=None) | by_model, ended_at=None, analysis__origin=Origin.STATIC)


def waiting(gaps: QuerySet[Gap]) -> QuerySet[Gap]:
    settled = ModelRequest.objects.filter(analysis=F("gap__analysis")).exclude(state=RequestState.WAITING)
    return answerable(gaps).exclude(pk__in=settled.values("pk"))


def room_for_code(model: Model, attempt: int = 1) -> int:
    """Returns a size in bytes. It is an estimate, so each further attempt sends half as much."""
    tokens = max(min(model.context, LARGEST_CONTEXT) - RESERVED_TOKENS, 500)
    return tokens * BYTES_PER_TOKEN >> (attempt - 1)


def work() -> bool:
    """Puts one batch of gaps to the model, and says whether that made progress. Any number of workers may call it."""
    if not GAPS.due().exists():
        queued = [int(key.split()[0]) for key in GAPS.tasks.values_list("key", flat=True)]
        # A job's gaps go together, since their prompts start alike.
        gaps = waiting(Gap.objects.exclude(pk__among=queued)).order_by("job", "pk")
        GAPS.enqueue(*map(_key, gaps.only("analysis")[: _batch_size()]))
    return (GAPS.due().exists() or not _checked_lately()) and bool(tasks.run(GAPS))


@tasks.handles(GAPS)
def _ask_about_batch(lease: tasks.Lease) -> bool:
    try:
        model = client.served_model()
    except ModelError as error:
        _note_server("", error)
        return False
    if not _checked_lately():
        _note_server(model.name, None)
    claimed = lease.claim(_batch_size())
    taken = _still_to_ask(lease, claimed)
    results = ask_about(
        [context_of(gap, room_for_code(model, task.attempt)) for task, gap in taken],
        lambda prompts: ask_all(model, prompts, settings.HEADWATER_MODEL_SECONDS),
    )
    for (task, _), result in zip(taken, results, strict=True):
        _conclude(lease, task, result, model)
    outage = next((error for result in results for error in result.errors if isinstance(error, Unreachable)), None)
    _note_server(model.name, outage)
    ModelReply.objects.filter(created_at__lt=timezone.now() - REPLIES_KEPT).delete()
    return bool(claimed) and not outage


def _key(gap: Gap) -> str:
    return f"{gap.pk} {gap.analysis_id}"


def _batch_size() -> int:
    return int(2 * settings.HEADWATER_MODEL_REQUESTS)


def _checked_lately() -> bool:
    return ModelState.objects.filter(checked_at__gt=tasks.now() - CHECK_EVERY).exists()


def _note_server(model: str, error: ModelError | None) -> None:
    state = {"model": model, "error": str(error or ""), "checked_at": tasks.now()}
    ModelState.objects.update_or_create(pk=1, defaults=state)


def _still_to_ask(lease: tasks.Lease, claimed: list[Task]) -> list[tuple[Task, Gap]]:
    """Finishes the tasks whose gap has changed or must be given up, and returns the others with their gaps."""
    found = waiting(Gap.objects.filter(pk__in=[task.key.split()[0] for task in claimed]))
    gaps, taken = {_key(gap): gap for gap in found.select_related("job", "analysis", "target")}, []
    for task in claimed:
        if not (gap := gaps.get(task.key)):
            lease.finish(task)
        elif GAPS.gives_up(task):
            with lease.finishing(task):
                request = ModelRequest(
                    gap=gap, analysis=gap.analysis, attempts=task.attempt - 1, state=RequestState.FAILED
                )
                request.note = "The worker stopped each time that it worked on this gap."
                request.save()
        else:
            taken.append((task, gap))
    return taken


def _conclude(lease: tasks.Lease, task: Task, result: ModelResult, model: Model) -> None:
    gap, note = result.context.gap, str(result.errors[0]) if result.errors else ""
    request = ModelRequest(gap=gap, analysis=gap.analysis, attempts=task.attempt, model=model.name, note=note)
    unreachable = any(isinstance(error, Unreachable) for error in result.errors)
    if unreachable or (result.errors and task.attempt != GAPS.attempts):
        request.save()
        lease.retry(task, counted=not unreachable)
        return
    request.state = (
        RequestState.FAILED if result.errors else RequestState.ANSWERED if result.asked else RequestState.SKIPPED
    )
    request.proposed, request.dropped = len(result.edges), dict(result.dropped)
    _record(result, model)
    if result.effects and not result.errors:
        _suggest_hints(result, model, request)
    with lease.finishing(task):
        request.save()


def _suggest_hints(result: ModelResult, model: Model, request: ModelRequest) -> None:
    with Analyser() as analyser:
        trial = suggestions.tried(result, analyser)
    if trial:
        suggestions.suggest(trial, model.name)
        request.note = f"The model suggested what these do to a frame: {', '.join(it.function for it in trial.drafts)}."
    else:
        request.dropped[Rejection.UNFIT_HINT.value] = len(result.effects)


def _record(result: ModelResult, model: Model) -> None:
    gap = result.context.gap
    if not Gap.objects.filter(pk=gap.pk, analysis=gap.analysis, ended_at=None).exists():
        return  # the job was analysed again in the meantime
    key = f"gap {gap.pk}"
    earlier = gap.job.relationships.filter(claims__origin=Origin.MODEL, claims__key=key)
    kept = _still_named(gap, earlier.filter(status=Status.CONFIRMED))
    said = {(edge.source, edge.target): edge for edge in (*kept, *result.edges)}
    if not said and not earlier.exists():
        return
    edges = tuple(replace(edge, reasons=(*edge.reasons, f"The model was {model.name}.")) for edge in said.values())
    arguments = gap.analysis.arguments
    provenance = store.Provenance(
        result.context.files, arguments=arguments, kept_arguments=arguments, inputs={"model": model.name}
    )
    store.record(gap.job, Report(gap.job.name, edges=edges), provenance, origin=Origin.MODEL, key=key, closes=gap)


def _still_named(gap: Gap, confirmed: QuerySet[Relationship]) -> Iterator[Edge]:
    """Keeps the confirmed edges whose ends the code still names, even if the model does not repeat them."""
    if not confirmed:
        return
    context = context_of(gap, sys.maxsize)
    lines = context.excerpt.values()
    for edge in confirmed:
        source, target = (context.datasets.get(context.end_of(end)) for end in (edge.source, edge.target))
        if not source or not target:
            continue
        if edge.source_column:
            supporting = context.support(target).lines(edge.source_column, edge.target_column)
            naming = supporting or [line for line in lines if line.names(edge.source_column)][:3]
            exist = edge.source_column in source.columns and edge.target_column in (gap.target_column, *target.columns)
            if naming and exist:
                ends = source.column(edge.source_column), target.column(edge.target_column)
                yield proposal(*ends, Kind(edge.kind), tuple(line.quote() for line in naming))
        elif (read := context.reading(source)) and (written := context.writing(target)):
            yield proposal(source.end, target.end, Kind.TABLE, (*read, *written))
