"""The work of storing an argument set does not depend on how many the job has."""

from collections import Counter

import pytest
from django.db import connection
from django.db.models.signals import post_init
from django.test.utils import CaptureQueriesContext

from lineage import store
from lineage.models import Gap, Relationship
from tests.store.helpers import edge, gap, job, record, report, statuses

pytestmark = pytest.mark.django_db


def entry(number, table):
    parts = edge("raw.a", table), edge("raw.a:x", f"{table}:x"), gap(f"{table}:y"), gap(subject="shared")
    return store.Entry(report(*parts), f"set {number:03}")


def work_of(entries):
    """The number of statements, and of the objects that are made of each model."""
    made = Counter()

    def count(sender, **_):
        made[sender.__name__] += 1

    post_init.connect(count)
    with CaptureQueriesContext(connection) as statements:
        store.record_all(job(), entries)
    post_init.disconnect(count)
    return len(statements), {name: made[name] for name in ("Relationship", "Claim", "Revision")}


@pytest.mark.parametrize("table", ["clean.same", "clean.own_{}"])
def test_a_batch_costs_the_same_however_many_sets_are_stored(table):
    def batch(first, count=3):
        return [entry(number, table.format(number)) for number in range(first, first + count)]

    work_of(batch(0))
    early = work_of(batch(3))
    many, _ = work_of(batch(6, 30))
    assert work_of(batch(36)) == early
    assert many - early[0] < 3 * 27


def test_sets_stored_together_give_what_they_give_one_by_one():
    def stored(name):
        edges = Relationship.objects.filter(job=job(name))
        gaps = Gap.objects.filter(job=job(name))
        return (
            Counter(
                edges.values_list("target__name", "target_column", "status", "unseen", "revision__evidence__0__line")
            ),
            sorted((str(one.target), one.reporters, bool(one.ended_at)) for one in gaps),
        )

    for tables in ("aab", "bca"):
        entries = [entry(number, f"clean.{table}") for number, table in enumerate(tables)]
        entries[0] = (
            store.Entry(report(edge("raw.a", f"clean.{tables[0]}")), "set 000") if "c" in tables else entries[0]
        )
        store.record_all(job("together"), entries)
        for one in entries:
            store.record_all(job("apart"), [one])
        assert stored("together")[0] == stored("apart")[0]
        assert [one for one in stored("together")[1] if not one[2]] == [one for one in stored("apart")[1] if not one[2]]


def test_an_edit_seen_by_one_set_expires_the_runs_of_edges_that_it_does_not_claim():
    record(edge("raw.a", "clean.a"), key="one")
    record(edge("raw.a", "clean.seen"), origin="runtime", key="spark")
    record(edge("raw.a", "clean.a"), key="one", code="edited")
    assert statuses() == {"raw.a > clean.a": "pending", "raw.a > clean.seen": "retired"}
