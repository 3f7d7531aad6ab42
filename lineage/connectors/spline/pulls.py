"""Brings plans and events from a Spline server into the inbox. Its place is in a row, so a kill loses nothing."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from datetime import datetime, timedelta
from functools import cached_property
from itertools import count

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django_q.tasks import async_task

from lineage import tasks
from lineage.analysis.report import Json
from lineage.connectors.spline import consumer_api, documents
from lineage.connectors.spline.plan_download import download_plan
from lineage.connectors.spline.scanner_file import PullSettings
from lineage.ingest.events import inbox
from lineage.ingest.events.observations import InvalidEvent
from lineage.models import Scope, SplinePull
from lineage.outages import outage
from lineage.store.text import storable

logger = logging.getLogger(__name__)

LEASE = timedelta(minutes=5)  # renewed between requests, each of which takes less with its retries
PROBLEMS_KEPT = 20


class _Lost(Exception):
    """The pull has been deleted, or another worker has taken it over."""


def start(wanted: PullSettings, sender: str = "", scope: Scope = None, *, held: bool = False) -> SplinePull:
    """`held` keeps workers off it, for a caller that will run it."""
    accounts, until = None if scope is None else sorted(scope), timezone.now() + LEASE if held else None
    return SplinePull.objects.create(**asdict(wanted), sender=sender, accounts=accounts, held_until=until)


def call_worker() -> None:
    async_task(f"{__name__}.work")


def work() -> None:
    """The worker's task."""
    deadline = time.monotonic() + tasks.SLICE_SECONDS

    def go_on() -> bool:
        return time.monotonic() < deadline and not tasks.stopping.is_set()

    free = Q(held_until=None) | Q(held_until__lt=timezone.now())
    for pull in SplinePull.objects.filter(free, state=SplinePull.State.WAITING).order_by("pk"):
        Puller(pull).run(go_on)
        if not go_on():
            return call_worker()


class Puller:
    def __init__(self, pull: SplinePull) -> None:
        self._pull = pull
        self._sent: set[str] = set()

    @cached_property
    def _server(self) -> consumer_api.ConsumerApi:
        return consumer_api.ConsumerApi(self._pull.url)

    def run(self, go_on: Callable[[], bool] = lambda: True) -> None:
        try:
            self._save()
            self._save(**self._advance(go_on), held_until=None)
        except _Lost:
            pass

    def _advance(self, go_on: Callable[[], bool]) -> Json:
        try:
            self._server.find_root()
            for key, event in self._ahead():
                self._take(key, event)
                if not go_on():
                    return {}
        except (consumer_api.ServerUnavailable, InvalidEvent) as cause:
            return {"state": SplinePull.State.FAILED, "error": str(cause)}
        except Exception as error:
            if isinstance(error, _Lost) or outage(error):
                raise
            logger.exception("Could not go on with the pull %s.", self._pull.pk)  # else it would be tried for ever
            return {"state": SplinePull.State.FAILED, "error": f"Headwater failed on it with {type(error).__name__}."}
        return {"state": SplinePull.State.DONE}

    def _ahead(self) -> Iterator[tuple[str, Json | None]]:
        """Each plan's id, with the event that named it if the pull is of a window."""
        if self._pull.plan_ids:
            yield from ((key, None) for key in self._pull.plan_ids[self._pull.position :])
        else:
            yield from ((str(event.get("executionPlanId")), event) for event in self._events(self._pull.position))

    def _events(self, skipped: int = 0, **filters: str) -> Iterator[Json]:
        """As of the moment when the pull was asked for, so that new events do not shift the pages."""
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
            self._save()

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
        """The plan, unless it has just been sent, and its events."""
        events = [_event(listed)] if listed else []
        if key in self._sent:
            return [], events
        posted = download_plan(self._server, key, self._pulse)
        plan = documents.plan(posted, region=self._pull.region)
        if not listed:  # no call lists a plan's events, but one lists those that wrote where it does
            alike = self._events(dataSourceUri=posted["operations"]["write"]["outputSource"])
            events = [_event(one) for one in alike if one.get("executionPlanId") == key]
            if not events and (self._pull.since or self._pull.until):
                return [], []
        self._sent.add(key)
        return [plan if events else plan | {"declared": True}], events

    def _pulse(self) -> None:
        if not self._pull.held_until or self._pull.held_until - timezone.now() < LEASE - timedelta(seconds=30):
            self._save()

    def _save(self, **changes: object) -> None:
        """And renews the lease."""
        changes = {"held_until": timezone.now() + LEASE} | changes
        ours = SplinePull.objects.filter(
            pk=self._pull.pk, held_until=self._pull.held_until, position=self._pull.position
        )
        if not ours.filter(state=SplinePull.State.WAITING).update(**changes):
            raise _Lost
        for name, value in changes.items():
            setattr(self._pull, name, value)


def _event(listed: Json) -> Json:
    return documents.event(
        {**listed, "planId": listed.get("executionPlanId"), "extra": {"appId": listed.get("applicationId")}}
    )


def _milliseconds(moment: datetime | None) -> int | None:
    return int(moment.timestamp() * 1000) if moment else None
