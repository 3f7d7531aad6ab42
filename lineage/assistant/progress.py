"""Reports the state of the model's server and of its work on gaps. It reads only the database."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, F, QuerySet, Sum

from lineage import tasks
from lineage.assistant import client
from lineage.assistant.gaps import queue
from lineage.models import Accounts, Gap, ModelRequest, ModelState


class Server(NamedTuple):
    state: str
    """`off`, `ready`, `down`, or `unattended` where no worker has looked lately."""
    detail: str = ""
    model: str = ""
    checked_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Progress:
    state: str
    detail: str
    model: str
    checked_at: datetime | None
    waiting: int
    answered: int
    skipped: int
    failed: int
    proposed: int
    dropped: dict[str, int]


def server_state() -> Server:
    if not client.is_configured():
        return Server("off", "No model is set up (HEADWATER_MODEL_URL), so no gap is sent to one.")
    seen, now = ModelState.objects.first(), tasks.now()
    if not seen or (
        seen.checked_at < now - 3 * queue.CHECK_EVERY and not queue.GAPS.tasks.filter(due_at__gt=now).exists()
    ):
        return Server("unattended", "No worker has tried the model lately.")
    return Server("down" if seen.error else "ready", seen.error, seen.model, seen.checked_at)


def progress(scope: Accounts) -> Progress:
    gaps = Gap.objects.within(scope)
    settled = _settled(gaps)
    counts = dict(settled.values_list("state").annotate(Count("pk")))
    dropped: Counter[str] = Counter()
    for faults in settled.exclude(dropped={}).values_list("dropped", flat=True):
        dropped.update(faults)
    return Progress(
        *server_state(),
        waiting=queue.waiting(gaps).count(),
        answered=counts.get(ModelRequest.State.ANSWERED, 0),
        skipped=counts.get(ModelRequest.State.SKIPPED, 0),
        failed=counts.get(ModelRequest.State.FAILED, 0),
        proposed=settled.aggregate(all=Sum("proposed"))["all"] or 0,
        dropped=dict(dropped.most_common()),
    )


def request_state(gap: Gap) -> tuple[str, str]:
    """Returns the state of an answerable gap's request to the model, and a sentence that describes it."""
    request: ModelRequest | None = getattr(gap, "model_request", None)
    if not request or request.analysis_id != gap.analysis_id:
        return ModelRequest.State.WAITING, "This gap is waiting for the model."
    dropped = sum(request.dropped.values())
    if request.proposed or dropped:
        result = f"The model proposed {request.proposed} that passed the checks, and {dropped} that did not."
    else:
        result = "" if request.note else "The model did not find enough evidence."
    sentences: dict[str, str] = {
        ModelRequest.State.WAITING: f"This gap is waiting for the model. {request.note}",
        ModelRequest.State.ANSWERED: f"{result} {request.note}",
        ModelRequest.State.SKIPPED: (
            "The model was not asked: the code names no known column or dataset to choose from."
        ),
        ModelRequest.State.FAILED: f"{request.note} {result if request.proposed else ''}",
    }
    return request.state, sentences[request.state].strip()


def ask_again(scope: Accounts) -> int:
    """Puts every gap that has had its turn back in the queue. What the same model has answered comes from the cache."""
    return _settled(Gap.objects.within(scope)).delete()[0]


def _settled(gaps: QuerySet[Gap]) -> QuerySet[ModelRequest]:
    requests = ModelRequest.objects.filter(gap__in=queue.answerable(gaps), analysis=F("gap__analysis"))
    return requests.exclude(state=ModelRequest.State.WAITING)
