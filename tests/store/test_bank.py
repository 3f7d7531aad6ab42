"""The benchmark's estate is copied with SQL. It has to be what the product would have stored."""

from datetime import datetime

import pytest
from django.apps import apps
from django.db import connection, transaction

from benchmarks.bank import estate, plan
from lineage.models import Access, Column, Dataset, Outbox, Publication

pytestmark = pytest.mark.django_db


def everything():
    """Each table's rows. Datasets and publications get their ids in no set order, so they go by what they are of."""
    names = dict(Dataset.objects.values_list("pk", "name"))
    published = dict(Publication.objects.values_list("pk", "relationship"))

    def plain(value, field=""):
        if isinstance(value, dict):
            return {name: plain(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return list(map(plain, value))
        if value and field in ("dataset_id", "source_id", "target_id"):
            return names[value]
        return published[value] if field == "publication_id" else isinstance(value, datetime) or value

    def rows(model):
        unordered = {"id": None} if model in (Dataset, Column, Access, Publication, Outbox) else {}
        return sorted(repr(plain(row) | unordered) for row in model.objects.values())

    return {model: rows(model) for model in apps.get_models()}


def test_a_copied_domain_is_row_for_row_a_recorded_one(monkeypatch):
    if connection.vendor != "postgresql":
        pytest.skip("The estate is built in PostgreSQL: use --postgresql.")
    monkeypatch.setattr(plan, "DOMAINS_IN_ACCOUNT", 1)
    monkeypatch.setattr(plan, "SLOTS_OF_JOBS", [(0,), (1,), (2,)])
    monkeypatch.setattr(plan, "waits", lambda layer, number: number == 0)
    first, second = plan.domains(2)
    layers = [2, 17]  # with a gap of each kind, and the hub
    estate.record_shared()
    before = estate.last_ids()
    estate.record_domain(first, layers)
    with transaction.atomic():
        estate.record_domain(second, layers)
        recorded = everything()
        transaction.set_rollback(True)
    for table, last in before.items():  # a sequence is not rolled back
        if step := (estate.last_ids()[table] - last) // 2:
            connection.cursor().execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last + step])
    estate.copy_domain(first, [second], before)
    for model, rows in everything().items():
        assert rows == recorded[model], model
