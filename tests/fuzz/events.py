"""Mutations of the events that our tests send, from the request to the pages: no internal error, and no hang."""

import json
import logging
import os
from collections import Counter
from pathlib import Path

import pytest
from django.db import connection, transaction
from django.test import Client

from lineage import store
from lineage.connectors.openlineage import event_format
from lineage.connectors.spline import documents
from lineage.ingest.events import inbox, reader_state
from lineage.ingest.events.connector import connectors_by_kind
from lineage.ingest.events.observations import InvalidEvent, MissingPrerequisite
from lineage.models import Dataset, Event, Job, Run
from review.models import Token
from tests.connectors.spline import recorded
from tests.fuzz import Findings, mutations, rounds
from tests.review.users import BANK, bearer, person
from tests.store.helpers import ACCOUNT, REGION, edge, publish, table

ROUTES = {
    "openlineage": "/api/v1/lineage",
    "spline-plan": "/producer/execution-plans",
    "spline-event": "/producer/execution-events",
}
CHECKS = {
    "openlineage": lambda event: event_format.check(event) or [event],
    "spline-plan": lambda plan: [documents.plan(plan)],
    "spline-event": lambda events: map(documents.event, events if isinstance(events, list) else [events]),
}
"""What those routes do with a body."""
AT_ONCE = 4


pytestmark = pytest.mark.django_db


@pytest.fixture(scope="module")
def protocols():
    assert ROUTES.keys() == connectors_by_kind().keys()
    logging.disable(logging.WARNING)
    return json.loads(Path(os.environ["STORIES"]).read_text()), spline_stories()


def test_no_event_crashes_or_hangs_a_reader(protocols, monkeypatch):
    """Without HTTP and the store, and so twenty times as many."""
    monkeypatch.setattr(reader_state, "load", lambda _, *name: json.loads(kept.get(name, "null")))
    monkeypatch.setattr(reader_state, "save", lambda _, *name, value: kept.update({name: json.dumps(value)}))
    findings, outcomes = Findings(), Counter()
    for seed, chance in rounds(100, times=20):
        kept = {}
        with findings.round(seed), transaction.atomic():
            for kind, document in mutant(chance.choice(protocols), chance):
                try:
                    for one in CHECKS[kind](document):
                        (event := inbox.draft(kind, one)).pk = 1
                        outcomes["observations"] += len([*connectors_by_kind()[kind].read(event)])
                except (InvalidEvent, MissingPrerequisite, store.Refused) as refusal:
                    outcomes[type(refusal).__name__] += 1
            transaction.set_rollback(True)
    print("\nRead:", dict(outcomes))
    findings.check()


def test_no_event_is_an_internal_error_on_its_way_to_the_pages(protocols, caplog):
    store.mirror_catalog(ACCOUNT, REGION, [table("raw.orders", "id", "amount", location="s3://lake/raw/orders")])
    publish(edge("raw.orders", "mart.sales"), edge("raw.orders:amount", "mart.sales:revenue"))
    senders = [bearer(Token.issue(person("ingest", scope), "ingest")[1]) for scope in (None, None, [BANK])]
    (reader := Client()).force_login(person("admin"))
    findings, outcomes = Findings(), Counter()
    for seed, chance in rounds(100):
        caplog.clear()
        with findings.round(seed), transaction.atomic():
            sender = chance.choice(senders)
            for kind, document in mutant(chance.choice(protocols), chance):
                body = json.dumps(document).encode()
                body = mutations.raw(body, chance) if chance.random() < 0.02 else body
                outcomes[sender.generic("POST", ROUTES[kind], body, "application/json").status_code] += 1
            inbox.drain()
            connection.check_constraints()
            outcomes.update(Event.objects.values_list("state", flat=True))
            assert reader.get(path := chance.choice(pages())).status_code == 200, path
            transaction.set_rollback(True)
        for record in caplog.records:  # the inbox turns an internal error into a failed event
            findings.note(seed, record.exc_info[1] if record.exc_info else RuntimeError(record.getMessage()))
    print("\nAnswers, and what became of the events:", dict(outcomes))
    findings.check()


def spline_stories():
    """What the real agent posted, each plan with its event."""
    pairs = recorded.posted()
    pairs += [(plan, pairs[0][1] | {"planId": plan["id"]}) for plans in recorded.cases().values() for plan in plans]
    return [[("spline-plan", plan), ("spline-event", [event])] for plan, event in pairs]


def mutant(stories, chance):
    """A few events that follow each other in one test, of which one is changed."""
    story, donor = chance.choice(stories), chance.choice(chance.choice(stories))[1]
    start = chance.choice([0, chance.randrange(max(1, len(story) - AT_ONCE + 1))])
    events = story[start : start + AT_ONCE]
    [changed] = chance.choices(range(len(events)), [len(str(event)) ** 0.5 for event in events])
    for at, (kind, document) in enumerate(events):
        for _ in range(chance.choice([1, 2, 3, 6]) if at == changed else 0):
            document = mutations.document(document, chance, donor)
        yield kind, document


def pages():
    ids = {model: model.objects.order_by("pk").values_list("pk", flat=True) for model in (Dataset, Event, Job, Run)}
    return [
        *(page.format(pk) for pk in ids[Job] for page in ("/jobs/{}/", "/review/{}/", "/jobs/{}/reconciliation/")),
        *(f"/datasets/{pk}/" for pk in ids[Dataset][2:5]),
        *(f"/runs/{pk}/" for pk in ids[Run]),
        *(f"/api/v1/events/{pk}/" for pk in ids[Event][:1]),
        "/api/v1/relationships/",
    ]
