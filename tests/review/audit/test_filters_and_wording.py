"""The audit is filtered by job, its exports follow the filter, and its events read as words."""

import csv
import io
import re

import pytest
from django.utils.html import strip_tags

from lineage import store
from review.models import AuditEvent
from tests.review.sample_account import decide
from tests.review.users import BANK, SHOP
from tests.store.helpers import edge, job, record

pytestmark = pytest.mark.django_db


def propose(name, columns, **options):
    edges = (edge(f"raw.a:{column}", f"mart.{name}:{column}") for column in columns)
    return record(*edges, name=name, **options).proposed


def test_the_job_filter_and_both_exports_agree(api_as, client_as):
    orders, items = propose("orders", "abc"), propose("orders_items", "xy")
    decide([*orders[:2], items[0]], comment="Both.")
    decide([orders[2], items[1]], "rejected")
    decide(propose("orders", "z", account=SHOP))
    api = api_as("steward", [BANK])
    store.add_tag("PII", store.find_dataset("raw.a", [BANK]), "a", "steward")
    api.patch(f"/api/v1/relationships/{orders[0]}/", {"purpose": "Billing."})
    api.post("/api/v1/tag-stops/", {"name": "PII", "relationship": orders[0], "reason": "Hashed."})

    def exported(url, **query):
        return list(csv.DictReader(io.StringIO(b"".join(api.get(url, query).streaming_content).decode())))

    def actions(**query):
        return [row["action"] for row in exported("/api/v1/audit.csv", **query)]

    def edges(**query):
        return sorted(int(row["relationship"]) for row in exported("/api/v1/rulings.csv", **query))

    of_orders = ["tag.stopped", "edge.annotated", "edges.rejected", "edges.confirmed"]
    assert actions(job="ORDERS") == actions(job_id=job("orders").pk) == of_orders
    assert actions(job="items") == of_orders[2:]
    assert actions(job_id=job("orders", SHOP).pk) == []
    assert (edges(job="orders"), edges(job="items"), edges()) == (orders, items, orders + items)
    assert edges(job="orders", action="edges.rejected") == [orders[2]]
    assert edges(q="both") == [*orders[:2], items[0]]
    assert edges(q=": raw.a.") == [orders[2], *items]  # not the first decision's edges in the other job
    assert edges(action="tag") == edges(until="2020-01-01") == edges(account=SHOP) == edges(actor="nobody") == []
    assert edges(since="2020-01-01", q="", actor="") == orders + items
    assert "rulings.csv?job=items" in client_as("steward").get("/audit/?job=items&page=1").text


def test_events_read_as_words(client_as):
    decide(propose("orders", "abc"))
    AuditEvent.record("ann", "jobs.selected", "3 jobs of Production", selected=None)
    AuditEvent.record("ann", "edge.added", "orders: a → b", gap=None)
    AuditEvent.record("ann", "user.changed", "bob", accounts=None, is_active=False, purpose="")
    services = {"glue": {}, "athena": {"work_group": "primary"}}
    AuditEvent.record("ann", "account.added", "Production", include=["a_*", "b_*"], exclude=[], connectors=services)
    overview, audit = (strip_tags(client_as("admin").get(path).text) for path in ("/", "/audit/"))
    assert "orders: 3 edges confirmed by" in overview and "3 jobs of Production selected by" in overview
    for words in ("accounts: all", "is active: no", "purpose: none", "include: a_*, b_*", "left to the rules"):
        assert words in audit
    assert "athena (work group (primary))" in audit
    assert not re.search(r"None|False|gap:|exclude|[\[{]", audit)
