"""Impact, tags and history, where the reference traversals say nothing: gaps, scope, limits and revisions."""

import pytest
from django.utils import timezone

from lineage import graph, store
from lineage.models import Relationship
from tests.store.helpers import ACCOUNT, OTHER, dataset, edge, gap, publish, record

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("each_graph")]


def columns(impact):
    return [f"{item.name}:{item.column}" for item in impact.items if item.column]


def test_impact_goes_on_from_a_filter_and_says_where_it_may_be_incomplete():
    publish(edge("d.a:x", "d.b", "filter"), edge("d.a:y", "d.other:y"), name="first")
    publish(edge("d.b:z", "d.c:z", "cast"), name="second")
    record(gap("d.far", "Opaque."), reads=["d.c"], name="opaque")
    record(gap("d.far", "Another column.", sources=["d.a:y"]), name="unrelated")
    impact = graph.impact(dataset("d.a"), "x")
    assert ([one.reason for one in impact.gaps], impact.unreviewed) == (["Opaque."], False)
    assert list(graph.impact_items(dataset("d.a"), "x").gaps()) == impact.gaps
    assert columns(impact) == ["d.b:z", "d.c:z"]
    row = dict(zip(graph.ITEM_HEADER, impact.items[-1].row(), strict=True))
    assert row["path"] == "d.a.x -[first: filter]-> d.b / d.b.z -[second: cast]-> d.c.z"
    assert (row["effect"], row["depth"], row["job"]) == ("rows", 2, "second")
    record(edge("d.c:z", "d.d:z"), name="new")
    assert graph.impact(dataset("d.a"), "x").unreviewed


def test_impact_is_cut_at_the_limit_and_the_scope():
    publish(*(edge("d.a:x", f"d.b:c{n}") for n in range(10)))
    publish(edge(f"d.a:x@{ACCOUNT}", "d.theirs:x"), account=OTHER)
    cut, whole = (graph.impact(dataset("d.a"), "x", scope={ACCOUNT}, limit=limit) for limit in (5, 12))
    assert (len(cut.items), cut.truncated, cut.items) == (5, True, whole.items[:5])
    assert (len(whole.items), whole.truncated, whole.hidden) == (12, False, True)
    assert "theirs" not in str(whole.to_json())


def test_a_stop_lapses_as_soon_as_a_change_of_the_masking_is_seen():
    def stops():
        return [(one["target"], one["reason"], one["holds"]) for one in graph.tagged_data("PII").to_json()["stops"]]

    [masking] = publish(edge("d.a:email", "d.b:key", fingerprint="sha2"))
    store.add_tag(" pii ", dataset("d.a"), "Email", "steward")
    store.stop_tag("PII", Relationship.objects.get(), "Hashed.", "steward")
    assert (columns(graph.tagged_data("PII")), stops()) == (["d.a:email"], [("d.b.key", "Hashed.", True)])
    assert [item.name for item in graph.tagged_items("PII") if item.type == "job"] == ["load"]
    record(edge("d.a:email", "d.b:key", fingerprint="lower"))
    assert (columns(graph.tagged_data("PII")), stops()) == (["d.a:email", "d.b:key"], [("d.b.key", "Hashed.", False)])
    store.decide([masking], "confirmed")
    assert columns(graph.tagged_data("PII")) == ["d.a:email", "d.b:key"]
    record(edge("d.a:email", "d.b:key", fingerprint="sha2"))
    assert columns(graph.tagged_data("PII")) == ["d.a:email"]
    with pytest.raises(store.Refused, match="no column"):
        store.add_tag("PII", dataset("d.a"), "emial", "steward")


def test_a_tag_arrives_from_outside_the_scope_without_its_path():
    publish(edge("d.secret:x", f"d.a:x@{ACCOUNT}"), account=OTHER, name="covert")
    publish(edge("d.a:x", "d.b:x"))
    store.add_tag("PII", dataset("d.secret"), "x", "steward")
    report = graph.tagged_data("PII", scope={ACCOUNT})
    assert (columns(report), report.hidden) == (["d.a:x", "d.b:x"], True)
    carried = graph.tags_on([dataset(name).pk for name in ("d.b", "d.secret")], scope={ACCOUNT})
    assert [(len(one.path), one.direct) for [one] in carried.values()] == [(1, False)]
    assert not any(word in f"{report.to_json()}{carried}" for word in ("secret", "covert", OTHER))


def test_a_tag_that_stays_outside_the_scope_is_not_named():
    publish(edge("d.secret:held", f"d.a:x@{ACCOUNT}"), edge("d.secret:apart", "d.theirs:x"), account=OTHER)
    record(edge(f"d.secret:used@{OTHER}", "d.b", "filter"), edge("d.own:x", "d.b:x"))
    for column in ("held", "used", "apart"):
        store.add_tag(column, dataset("d.secret"), column, "steward")
    store.add_tag("own", dataset("d.own"), "x", "steward")
    assert graph.tag_names({ACCOUNT}) == ["HELD", "OWN", "USED"]
    assert graph.tag_names({OTHER}) == ["APART", "HELD", "USED"]
    assert graph.tag_names() == ["APART", "HELD", "OWN", "USED"]


def test_a_difference_shows_a_changed_edge_as_it_was_and_as_it_is():
    publish(edge("d.a:x", "d.b:x", "cast"))
    monday = timezone.now()
    publish(edge("d.a:x", "d.b:x", "aggregation"), edge("d.c", "d.d"), edge("d.c", "d.e"))
    [change] = graph.difference(monday, dataset=dataset("d.a")).to_json()["changed"]
    assert (change["before"]["kind"], change["after"]["kind"]) == ("cast", "aggregation")
    cut = graph.difference(monday, limit=2)
    assert (len(cut.changed), len(cut.added), cut.truncated) == (1, 1, True)
    assert graph.difference(monday, scope={OTHER}).added == []
