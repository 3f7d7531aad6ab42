from datetime import datetime

import pytest
from django.test import Client

from lineage import tasks
from tests.tasks.helpers import messages, propagate_tags
from tests.upgrade import STORED, ask, losses, recording


@pytest.mark.parametrize("name", sorted(folder.name for folder in STORED.iterdir()))
def test_a_database_of_each_version_opens_whole(stores, name, monkeypatch):
    recorded = recording(name, stores.engine)
    monkeypatch.setattr("django.utils.timezone.now", lambda: datetime.fromisoformat(recorded["at"]))
    stores.run("restore", STORED / name / f"{stores.engine}.backup")
    tasks.wake_workers()
    queued = {kind for kind, _ in messages()}
    propagate_tags()  # as the worker does, since an upgrade may change where tags go
    recorded["answers"].pop("/api/v1/propagations/", None)  # the worker's progress then

    assert [*losses(recorded["answers"], ask(recorded["answers"], recorded["token"]))] == []
    assert "scan_steps" in queued and queued <= {kind.name for kind in tasks.registered_kinds()}
    client = Client(headers={"Authorization": f"Bearer {recorded['token']}"})
    decision = {"filter": {"status": "pending"}, "verdict": "confirmed"}
    made = client.post("/api/v1/decisions/", decision, "application/json").json()
    assert made["id"] > max(earlier["id"] for earlier in recorded["answers"]["/api/v1/decisions/"]["results"])


def test_an_answer_may_gain_keys_and_nothing_else():
    then = {"results": [{"id": 1, "name": "a"}]}
    assert not [*losses(then, {"results": [{"id": 1, "name": "a", "new": 2}], "more": 3})]
    for now in ([{"id": 1}], [{"id": 1, "name": "b"}], [], [*then["results"], *then["results"]], None):
        assert [*losses(then, {"results": now})]
