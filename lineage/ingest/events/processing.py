"""Has stored events read by their connectors, and records what they show."""

from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from lineage import tasks
from lineage.ingest.events import reader_state
from lineage.ingest.events.connector import Shown, connectors_by_kind
from lineage.ingest.events.observations import InvalidEvent, MissingPrerequisite, Observation
from lineage.ingest.events.recorder import Recorder
from lineage.ingest.events.recording import Outcome
from lineage.models import Event
from lineage.store import Refused

FIRST_WAIT = timedelta(seconds=1)
LONGEST_DELAY = timedelta(days=1)  # for an event that needs another, which has not come


def process(events: Sequence[Event], memory: reader_state.Memory) -> None:
    """Reads events of one scope in order, and gives each its state, note and job, for the caller to store.

    It uses many short transactions, and all of it is safe to repeat.
    """
    connectors = connectors_by_kind()
    for event in events:
        event.state = Event.State.WAITING  # an attempt that was cut short may have set another
    memory.load([(event, connectors[event.kind].remembered(event)) for event in events if event.kind in connectors])
    with memory.in_use():
        read = [(event, shown) for event in events if (shown := _read(event)) is not None]
    observations = [one for _, shown in read for one in shown if isinstance(one, Observation)]
    recorder = Recorder(observations, events[0].accounts)
    for event, shown in read:
        try:
            found = [_record(one, recorder) for one in shown]
        except (InvalidEvent, Refused) as refusal:
            fail(event, str(refusal))
            continue
        event.state, event.note = Event.State.DONE, " ".join(dict.fromkeys(one.note for one in found)).strip()
        event.job_id = next((one.job.pk for one in found if one.job), None)
    recorder.flush()
    for event, _ in read:
        if event.job_id in recorder.successors:
            event.job_id = recorder.successors[event.job_id]


def fail(event: Event, why: str) -> None:
    event.state, event.note = Event.State.FAILED, why


def _read(event: Event) -> list[Shown] | None:
    try:
        if not (connector := connectors_by_kind().get(event.kind)):
            raise InvalidEvent(f"This version of Headwater does not read events of the kind {event.kind}.")
        return list(connector.read(event))
    except (InvalidEvent, Refused) as refusal:
        fail(event, str(refusal))
    except MissingPrerequisite as delay:
        _put_off(event, str(delay))
    return None


def _record(shown: Shown, recorder: Recorder) -> Outcome:
    if isinstance(shown, Observation):
        return recorder.add(shown)
    with recorder.after_all_before():
        return Outcome(shown())


def _put_off(event: Event, why: str) -> None:
    """This is stored at once, because a later event of the batch may end the wait."""
    if timezone.now() - event.received_at > LONGEST_DELAY:
        fail(event, why)
    else:
        due_at = tasks.now() + tasks.backoff(event.delays + 1, FIRST_WAIT)
        Event.objects.filter(pk=event.pk).update(attempts=0, delays=event.delays + 1, note=why, due_at=due_at)
