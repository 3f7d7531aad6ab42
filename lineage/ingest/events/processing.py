"""Has a stored event read by its connector, and records what it shows."""

from dataclasses import replace
from datetime import timedelta

from lineage.ingest.events import recording, rematching, runs
from lineage.ingest.events.connector import connectors_by_kind
from lineage.ingest.events.observations import InvalidEvent, Observation
from lineage.ingest.events.recording import Outcome
from lineage.models import Accounts, Event, Job, Run

LATE_FAILURE = timedelta(hours=1)
"""A failure this long after a success belongs to another run, from a producer that gives all its runs one id."""


def process(event: Event) -> Outcome:
    """Uses many short transactions, each safe to repeat. Raises `InvalidEvent`, `MissingPrerequisite` or `Refused`."""
    if not (connector := connectors_by_kind().get(event.kind)):
        raise InvalidEvent(f"This version of Headwater does not read events of the kind {event.kind}.")
    found = [Outcome(one) if isinstance(one, Job) else _record(one, event.accounts) for one in connector.read(event)]
    notes = dict.fromkeys(one.note for one in found)
    return Outcome(next((one.job for one in found if one.job), None), " ".join(notes).strip())


def _record(observation: Observation, scope: Accounts) -> Outcome:
    """A step that has failed stays failed, and is no evidence for an edge, in whatever order its events arrive."""
    observation.check_size()
    if (step := runs.stored_step(observation, scope)) and step.ended_at:
        if step.state == Run.State.FAILED:
            observation = replace(observation, state=step.state, error=observation.error or step.error)
        failed = observation.state in (Run.State.FAILED, Run.State.STOPPED) and not observation.streaming
        if failed and step.state == Run.State.SUCCEEDED and observation.at <= step.ended_at + LATE_FAILURE:
            rematching.withdraw_step(step.run.job, observation.step)
    return recording.record_observation(observation, scope)
