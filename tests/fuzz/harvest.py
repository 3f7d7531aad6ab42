"""A pytest plugin that writes down the OpenLineage events which each test sends, for events.py to start from."""

import json
import os
from contextlib import suppress
from pathlib import Path

import pytest

LARGEST = 200_000  # bytes of one event; larger ones are there to meet a limit
stories = []


def pytest_collection_modifyitems(items):
    slow = {"browser", "headwater", "live_server", "moto_url", "neo4j_url"}
    items[:] = [item for item in items if slow.isdisjoint(item.fixturenames)]


@pytest.fixture(autouse=True)
def note_events(monkeypatch):
    from lineage.ingest.events import inbox

    story, draft = {}, inbox.draft

    def noting(kind, document, *arguments):
        with suppress(RecursionError):
            if kind == "openlineage" and len(text := json.dumps(document)) <= LARGEST:
                story[kind, text] = None
        return draft(kind, document, *arguments)

    monkeypatch.setattr(inbox, "draft", noting)
    yield
    if story:
        stories.append([[kind, json.loads(text)] for kind, text in story])


def pytest_sessionfinish():
    Path(os.environ["STORIES"]).write_text(json.dumps(stories))
