import threading

import pytest
from django.db import connection, transaction
from django.utils import timezone

from lineage import store
from lineage.models import Dataset, Outbox, Publication, Relationship
from tests.store.helpers import ACCOUNT, OTHER, edge, job, published, record, statuses

pytestmark = pytest.mark.django_db

X, Y = edge("raw.a:x", "mart.b:x"), edge("raw.a:y", "mart.b:y")


def test_only_confirmed_edges_are_published_and_each_change_is_in_the_outbox():
    first, second = record(X, Y).proposed
    assert [one.before for one in store.decide([first, first], "confirmed")] == ["pending"]
    store.decide([second], "rejected")
    assert [one.before for one in store.decide([first], "confirmed")] == ["confirmed"]
    assert (published(), Outbox.objects.count()) == (["raw.a:x > mart.b:x"], 1)
    during = timezone.now()
    store.decide([first], "pending")
    assert (published(), published(during), Outbox.objects.count()) == ([], ["raw.a:x > mart.b:x"], 2)


def test_a_verdict_is_part_of_the_callers_transaction():
    ids = record(X).proposed
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        store.decide(ids, "confirmed")
        raise ZeroDivisionError
    assert (published(), Outbox.objects.count(), set(statuses().values())) == ([], 0, {"pending"})


def test_nothing_is_decided_if_one_is_unknown_or_out_of_scope():
    mine, theirs = record(X).proposed + record(Y, account=OTHER).proposed
    for stranger in (theirs, 10**6, 10**30, -1):
        with pytest.raises(store.Unknown, match=str(stranger)):
            store.decide([mine, stranger], "confirmed", scope={ACCOUNT})
    with pytest.raises(store.Refused, match="one of"):
        store.decide([mine], "retired")
    assert published() == []


def test_nothing_is_decided_if_one_has_changed_since_it_was_seen():
    first, second = record(X, Y).proposed
    seen, loaded = dict(Relationship.objects.values_list("pk", "revision")), timezone.now()
    record(edge("raw.a:x", "mart.b:x", fingerprint="new"), Y)
    for check in ({"expected": seen}, {"unchanged_since": loaded}):
        with pytest.raises(store.Changed) as changed:
            store.decide([first, second], "confirmed", **check)
        assert changed.value.relationships == [first]
    assert published() == []
    store.decide([second], "confirmed", expected=seen, unchanged_since=loaded)
    with pytest.raises(store.Changed):
        store.decide([second], "rejected", unchanged_since=loaded)
    record(Y)
    with pytest.raises(store.Changed):
        store.decide([first], "confirmed")


def test_many_verdicts_take_as_many_queries_as_one(django_assert_max_num_queries):
    ids = record(*(edge(f"raw.a:c{n}", f"mart.b:c{n}") for n in range(1100))).proposed
    with django_assert_max_num_queries(17):
        store.decide(ids, "confirmed")
    assert Publication.objects.count() == 1100
    assert Relationship.objects.filter(pk__among=range(300_000)).count() == 1100


@pytest.mark.django_db(transaction=True)
def test_workers_and_stewards_at_once_leave_one_of_everything():
    jobs, errors = [job(f"job{n}") for n in range(2)], []
    edges = [edge(f"raw.t{n}:x", f"s3://out/t{n}:x") for n in range(8)]

    def work(number):
        try:
            for turn in range(4):
                record(*(edges if number % 2 else edges[::-1]), name=jobs[(number + turn) % 2].name)
                store.decide(Relationship.objects.values_list("pk", flat=True), ("pending", "confirmed")[turn % 2])
        except Exception as error:
            errors.append(error)
        finally:
            connection.close()

    threads = [threading.Thread(target=work, args=(number,)) for number in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert errors == []
    assert (Dataset.objects.count(), Relationship.objects.count(), len(published())) == (16, 16, 16)
