"""Pulls plans and events from a Spline server into the inbox. A pull stores its position, so a kill loses nothing."""

import logging
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from itertools import count

from django.db import transaction

from lineage import tasks
from lineage.analysis.report import Json
from lineage.connectors.spline import consumer_api, documents
from lineage.connectors.spline.plan_download import download_plan
from lineage.connectors.spline.scanner_file import PullSettings
from lineage.ingest.events import inbox
from lineage.ingest.events.observations import InvalidEvent
from lineage.models import Accounts, SplinePull, Task
from lineage.outages import outage
from lineage.store.text import storable

logger = logging.getLogger(__name__)

PROBLEMS_KEPT = 20

PULLS = tasks.Kind("spline_pulls", attempts=6)
"""A task's key and group are the id of its pull."""


@transaction.atomic
def start(settings: PullSettings, sender: str = "", scope: Accounts = None, *, wake: bool = True) -> SplinePull:
    """Without `wake`, the caller runs the pull itself."""
    accounts = None if scope is None else sorted(scope)
    pull = SplinePull.objects.create(**asdict(settings), sender=sender, accounts=accounts)
    PULLS.enqueue(pull.pk, group=pull.pk, wake=wake)
    return pull


def pull_now(settings: PullSettings) -> SplinePull:
    """Runs a whole pull in this process."""
    pull = start(settings, wake=False)
    tasks.run(PULLS, str(pull.pk))
    pull.refresh_from_db()
    return pull


@tasks.handles(PULLS)
def _pull(lease: tasks.Lease) -> None:
    for task in lease:
        if pull := SplinePull.objects.filter(pk=task.key, state=SplinePull.State.WAITING).first():
            Puller(pull, lease, task).run()


class Puller:
    def __init__(self, pull: SplinePull, lease: tasks.Lease, task: Task) -> None:
        self._pull, self._lease, self._task = pull, lease, task
        self._server = consumer_api.ConsumerApi(pull.url)
        self._sent: set[str] = set()

    def run(self) -> None:
        if ending := self._advance():
            self._save(**ending)

    def _advance(self) -> Json:
        """Returns the state and error that the pull ends with, or nothing if it was told to pause."""
        if PULLS.gives_up(self._task):
            return {"state": SplinePull.State.FAILED, "error": f"{PULLS.attempts} workers have died on it."}
        try:
            self._server.find_root()
            for key, event in self._remaining_plans():
                self._take(key, event)
                if not self._lease.go_on():
                    return {}
        except (consumer_api.ServerUnavailable, InvalidEvent) as cause:
            return {"state": SplinePull.State.FAILED, "error": str(cause)}
        except Exception as error:
            if isinstance(error, tasks.LeaseLost) or outage(error):
                raise
            logger.exception("Could not continue the pull %s.", self._pull.pk)
            return {
                "state": SplinePull.State.FAILED,
                "error": f"Headwater had an internal error ({type(error).__name__}).",
            }
        return {"state": SplinePull.State.DONE}

    def _remaining_plans(self) -> Iterator[tuple[str, Json | None]]:
        """Yields each plan's id, with the event that named it if the pull is of a window."""
        if self._pull.plan_ids:
            yield from ((key, None) for key in self._pull.plan_ids[self._pull.position :])
        else:
            yield from ((str(event.get("executionPlanId")), event) for event in self._events(self._pull.position))

    def _events(self, skipped: int = 0, **filters: str) -> Iterator[Json]:
        """Lists events as of the moment when the pull was asked for, so that new events do not shift the pages."""
        moments = {
            "timestampStart": self._pull.since,
            "timestampEnd": self._pull.until,
            "asAtTime": self._pull.created_at,
        }
        query = {name: _milliseconds(moment) for name, moment in moments.items()} | filters
        items, total = self._server.events(1, **query)
        size, previous = len(items), None  # a server may keep its pages shorter than is asked
        for page in count(skipped // size + 1) if size else ():
            if page > 1:
                previous, (items, total) = items, self._server.events(page, **query)
            if items and items == previous:
                raise InvalidEvent("The server gives the same events for each page.")
            yield from items[max(skipped - (page - 1) * size, 0) :]
            if not items or page * size >= total:
                return

    def _take(self, key: str, listed: Json | None) -> None:
        pull, changes = self._pull, dict[str, object]()
        try:
            plans, events = self._fetch(key, listed)
            drafts = [inbox.draft(documents.PLAN, one, pull.sender, pull.accounts) for one in plans]
            drafts += [inbox.draft(documents.EVENT, one, pull.sender, pull.accounts) for one in events]
            changes["pulled"] = pull.pulled + (len(events) or len(plans))
        except InvalidEvent as refusal:
            drafts, problems = [], [*pull.problems, storable(f"Plan {key[:40]}: {refusal}")]
            changes |= {"skipped": pull.skipped + 1, "problems": problems[:PROBLEMS_KEPT]}
        with transaction.atomic():
            self._save(**changes, position=pull.position + 1)
            inbox.store(drafts)

    def _fetch(self, key: str, listed: Json | None) -> tuple[list[Json], list[Json]]:
        """Returns the plan, unless it has just been sent, and its events."""
        events = [_event(listed)] if listed else []
        if key in self._sent:
            return [], events
        posted = download_plan(self._server, key)
        plan = documents.plan(posted, region=self._pull.region)
        if not listed:  # no call lists a plan's events, but one lists those that wrote where it does
            alike = self._events(dataSourceUri=posted["operations"]["write"]["outputSource"])
            events = [_event(one) for one in alike if one.get("executionPlanId") == key]
            if not events and (self._pull.since or self._pull.until):
                return [], []
        self._sent.add(key)
        return [plan if events else plan | {"declared": True}], events

    def _save(self, **changes: object) -> None:
        with self._lease.progress(self._task):
            if not SplinePull.objects.filter(pk=self._pull.pk).update(**changes):
                raise tasks.LeaseLost  # the pull has been deleted
        for name, value in changes.items():
            setattr(self._pull, name, value)


def _event(listed: Json) -> Json:
    return documents.event(
        {**listed, "planId": listed.get("executionPlanId"), "extra": {"appId": listed.get("applicationId")}}
    )


def _milliseconds(moment: datetime | None) -> int | None:
    return int(moment.timestamp() * 1000) if moment else None
