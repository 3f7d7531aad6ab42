"""The worker's propagation of tags: when it is due, what uses it, and what a killed one leaves."""

import pytest

from lineage import graph, store
from lineage.graph import propagated_tags, propagation, tags
from lineage.models import PropagatedTag, Propagation, Relationship, Tag, TagInvalidation
from tests.store.helpers import ACCOUNT, OTHER, dataset, edge, label, publish, record
from tests.tasks.helpers import make_due, propagate_tags

pytestmark = pytest.mark.django_db


@pytest.fixture
def ids():
    """PII goes from OTHER into ACCOUNT, and on by a pending edge. CARD stays in OTHER."""
    made = publish(
        edge("d.a:x", f"d.b:x@{ACCOUNT}"),
        edge("d.a:card", "d.theirs:card"),
        edge("d.own:x", "d.theirs:x"),
        account=OTHER,
    )
    made += record(edge("d.b:x", "d.c:x"), name="second").proposed
    for name, table, column in (("PII", "d.a", "x"), ("PII", "d.own", "x"), ("CARD", "d.a", "card")):
        store.add_tag(name, dataset(table), column, "steward")
    propagate_tags()
    return made


def progress(scope=None):
    return {one.name: (one.state, one.columns) for one in graph.tag_progress(graph.tag_names(scope), scope)}


def touching(name):
    return sorted(map(label, graph.touching_tag(Relationship.objects.shown(), name)))


def test_lists_use_what_the_worker_found_and_walk_nowhere(ids, monkeypatch):
    monkeypatch.setattr(tags, "follow_tag", None)
    assert progress() == {"CARD": ("done", 2), "PII": ("done", 5)}
    assert progress({ACCOUNT}) == {"PII": ("done", 2)}
    assert touching("card") == ["d.a:card > d.theirs:card"]
    monkeypatch.setattr(tags, "_FEW", 0)
    assert touching(None) == sorted(touching("card") + touching("pii"))
    assert not TagInvalidation.objects.exists()


def test_a_tag_is_due_only_when_something_may_have_moved_it(ids):
    def due_after(change):
        change()
        due = propagated_tags.due_names()
        propagate_tags()
        assert not propagated_tags.due_names()
        return due

    assert due_after(lambda: record(edge("d.far:x", "d.away:x"), name="far")) == set()
    assert due_after(lambda: store.decide(ids[-1:], "confirmed")) == set()
    assert due_after(lambda: store.decide(ids[-1:], "rejected")) == {"PII"}
    assert due_after(lambda: record(edge("d.b:x", "d.e:x"), name="third")) == {"PII"}
    assert due_after(lambda: store.merge(dataset("d.far"), dataset("d.e"), "Same.", "steward")) == {"PII", "CARD"}
    assert "d.e:x > d.away:x" in touching("PII")
    assert due_after(lambda: store.stop_tag("PII", Relationship.objects.get(pk=ids[0]), "Hashed.", "steward")) == {
        "PII"
    }
    assert due_after(lambda: store.remove_tagging(Tag.objects.get(name="CARD"))) == set()
    assert progress() == {"PII": ("done", 3)}
    assert not PropagatedTag.objects.exclude(propagation=Propagation.objects.get()).exists()


def test_until_the_worker_comes_only_a_wide_tag_is_out_of_date_and_never_for_a_policy_or_a_report(ids, monkeypatch):
    publish(edge(f"d.theirs:card@{OTHER}", "d.new:card"), name="new")
    assert (graph.tag_names({ACCOUNT}), len(touching("CARD"))) == (["CARD", "PII"], 2)
    publish(edge("d.new:card", "d.newer:card"), name="newer")
    monkeypatch.setattr(propagated_tags, "WIDE", 0)
    assert (graph.tag_names({ACCOUNT}), len(touching("CARD"))) == (["PII"], 2)
    monkeypatch.setattr(tags, "_FEW", 0)
    assert "d.new:card > d.newer:card" in touching(None)
    assert graph.tag_names({ACCOUNT}, only="card") == ["CARD"]
    assert "d.newer" in {item.name for item in graph.tagged_data("CARD", scope={ACCOUNT}).items}


def test_a_report_for_some_accounts_leaves_out_only_the_origins_that_never_reach_them(ids):
    publish(edge("d.apart:x", "d.apart2:x"), account="333333333333")
    store.add_tag("PII", dataset("d.apart"), "x", "steward")
    walked = graph.tagged_data("PII", scope={ACCOUNT})
    propagate_tags()
    assert propagated_tags.feeding(Propagation.objects.get(name="PII"), {ACCOUNT}) == {"", ACCOUNT, OTHER}
    assert walked.items and graph.tagged_data("PII", scope={ACCOUNT}) == walked


def test_a_change_during_a_propagation_is_not_missed(ids, monkeypatch):
    def meanwhile(*given):
        tags.follow_tag(*given)
        record(edge("d.c:x", "d.late:x"), name="late")
        propagate_tags()  # another worker

    store.add_tag("LATE", dataset("d.c"), "x", "steward")
    monkeypatch.setattr(propagation, "follow_tag", meanwhile)
    propagate_tags()
    monkeypatch.undo()
    assert progress()["LATE"] == ("waiting", 1)
    propagate_tags()
    assert progress()["LATE"] == ("done", 2)


def test_a_killed_propagation_leaves_the_last_one_in_use_and_is_taken_over(ids, monkeypatch):
    store.decide(ids[-1:], "rejected")
    monkeypatch.setattr(propagation, "follow_tag", lambda *given: (tags.follow_tag(*given).save(), 1 / 0))
    with pytest.raises(ZeroDivisionError):
        propagate_tags()
    monkeypatch.undo()
    propagate_tags()
    [running] = graph.tag_progress(["PII"])
    assert (running.state, running.reached, running.columns) == ("running", 4, 5)
    make_due()
    propagate_tags()
    assert progress()["PII"] == ("done", 4)
