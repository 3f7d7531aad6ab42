"""A new origin needs only its rules."""

import pytest

from lineage.models import Relationship, origins
from tests.store.helpers import edge, job, publish, record, statuses

pytestmark = pytest.mark.django_db
X, Y = ("raw.a:x", "mart.b:x"), ("raw.a:y", "mart.b:y")


@pytest.fixture(autouse=True)
def new_origin(monkeypatch):
    rules = origins.OriginRules(rank=15, reads_definition=True, sees_transformation=True)
    monkeypatch.setitem(origins._RULES, "new", rules)


def test_its_reports_replace_each_other_and_rate_the_job():
    publish(edge(*X), edge(*Y), origin="new")
    assert job().coverage == "complete"
    record(edge(*X, fingerprint="changed"), origin="new")
    assert statuses() == {"raw.a:x > mart.b:x": "pending", "raw.a:y > mart.b:y": "retired"}


def test_it_takes_its_rank_among_the_others():
    publish(edge(*X, confidence=0.6), origin="runtime")
    record(edge(*X, confidence=0.8), origin="new")
    assert Relationship.objects.values_list("origin", "status", "confidence").get() == ("new", "confirmed", 0.9)
    record(edge(*X))
    assert Relationship.objects.get().origin == "static"
