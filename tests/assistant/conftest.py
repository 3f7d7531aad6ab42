from datetime import timedelta

import pytest

from lineage.assistant.gaps import queue
from tests.assistant.server import ModelServer


@pytest.fixture
def server(settings, monkeypatch):
    """The model's stand-in, as the configured server. A gap that fails is tried again without a rest."""
    monkeypatch.setattr(queue.GAPS, "first_wait", timedelta())
    running = ModelServer()
    settings.HEADWATER_MODEL_URL = running.url
    yield running
    running.stop()
