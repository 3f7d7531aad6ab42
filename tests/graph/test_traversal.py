import pytest
from django.utils import timezone

from lineage import graph, store
from tests.store.helpers import ACCOUNT, OTHER, dataset, edge, gap, publish, record

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("each_graph")]


def walk(name, column=None, **options):
    return graph.traverse(dataset(name), column, **options)


def nodes(lineage):
    return {f"{node.dataset}:{node.column}" if node.column else node.dataset.name: node.depth for node in lineage.nodes}


def chain():
    for source, target in ("ab", "bc", "cd"):
        parts = edge(f"d.{source}", f"d.{target}"), edge(f"d.{source}:{source}", f"d.{target}:{target}")
        publish(*parts, edge(f"d.{source}:k", f"d.{target}", "join"), name=source + target)


def test_a_column_is_followed_by_value_edges_and_a_dataset_by_table_edges():
    chain()
    assert nodes(walk("d.d", "D")) == {"d.d:d": 0, "d.c:c": -1, "d.b:b": -2, "d.a:a": -3}
    assert nodes(walk("d.b", direction="both")) == {"d.a": -1, "d.b": 0, "d.c": 1, "d.d": 2}
    shown = walk("d.b", "b").to_json()
    [only] = shown["edges"]
    assert (only["job"], only["status"], only["evidence"][0]["snippet"]) == ("ab", "confirmed", "select")
    assert (shown["truncated"], shown["hidden"], shown["behind"]) == (False, False, False)


def test_pending_edges_are_an_overlay_and_rejected_ones_are_nowhere():
    ids = record(edge("d.a", "d.b"), edge("d.a", "d.c"), edge("d.a", "d.d")).proposed
    assert walk("d.a", direction="downstream").edges == []
    store.decide(ids[:1], "confirmed")
    store.decide(ids[2:], "rejected")
    assert nodes(walk("d.a", direction="downstream")) == {"d.a": 0, "d.b": 1}
    assert [one.published for one in walk("d.a", direction="downstream", pending=True).edges] == [True, False]


def test_a_stale_edge_is_shown_as_it_was_confirmed():
    publish(edge("d.a:x", "d.b:x", "cast"))
    record(edge("d.a:x", "d.b:x", "aggregation"))
    [shown] = walk("d.b", "x", pending=True).to_json()["edges"]
    assert (shown["kind"], shown["stale"]) == ("cast", True)


def test_depth_and_limit_say_that_there_is_more():
    chain()
    near = walk("d.a", direction="downstream", depth=1)
    assert ([node.more for node in near.nodes], near.truncated, near.limited) == ([0, 1], True, False)
    assert not walk("d.a", direction="downstream", depth=3, limit=3).truncated
    cut = walk("d.a", direction="downstream", limit=2)
    assert (len(cut.edges), len(cut.nodes), cut.limited) == (2, 3, True)


def test_diamonds_and_cycles_cost_their_nodes_and_not_their_paths(django_assert_max_num_queries):
    layers = [edge(f"d.t{n}:{a}", f"d.t{(n + 1) % 25}:{b}") for n in range(25) for a in "xy" for b in "xy"]
    publish(*layers)
    graph.drain()
    with django_assert_max_num_queries(100):
        lineage = walk("d.t0", "x", direction="downstream")
    assert (len(lineage.nodes), len(lineage.edges)) == (50, 100)


def test_it_stops_at_the_edge_of_the_scope_and_says_so():
    publish(edge("d.a", "s3://shared/drop"), name="export")
    publish(*(edge(f"d.a@{ACCOUNT}", f"d.theirs{n}") for n in range(5)), name="copy", account=OTHER)
    publish(edge("d.a", f"d.remote@{OTHER}"), edge("d.a", "d.mine"), name="push")
    publish(edge("s3://shared/drop", "d.imported"), name="import", account=OTHER)
    lineage = walk("d.a", direction="downstream", scope={ACCOUNT}, limit=2)
    assert {node.dataset.name: node.hidden for node in lineage.nodes} == {
        "d.a": True,
        "s3://shared/drop": True,
        "d.mine": False,
    }
    assert (lineage.hidden, lineage.limited) == (True, False)
    assert OTHER not in str(lineage.to_json())


def test_as_of_reads_edges_merges_and_gaps_of_that_moment():
    empty = timezone.now()
    publish(edge("d.a", "s3://lake/b"), gap("s3://lake/b"), name="write")
    publish(edge("d.b", "d.c"), name="read")
    apart = timezone.now()
    store.merge(dataset("s3://lake/b"), dataset("d.b"), "Same files.", "steward")
    merged = timezone.now()
    record(name="write")
    seen = [walk("d.c", as_of=moment) for moment in (empty, apart, merged, None)]
    assert [sorted(nodes(one)) for one in seen] == [["d.c"], ["d.b", "d.c"], ["d.a", "d.b", "d.c"], ["d.b", "d.c"]]
    assert [len(one.gaps) for one in seen] == [0, 0, 1, 0]


def test_gaps_are_those_on_the_way():
    publish(edge("d.a:x", "d.b:x"), gap("d.b:x", "Here."), gap("d.b:y", "Beside.", sources=["d.a:y"]))
    record(gap("d.c", "Onward.", sources=["d.b"]), name="next")
    assert [one.reason for one in walk("d.b", "x").gaps] == ["Here."]
    assert [one.reason for one in walk("d.a", "x", direction="downstream").gaps] == ["Here.", "Onward."]


def test_names_stay_text():
    column = "x'}) detach delete n //\"%s $keys"
    publish(edge(f"d.a:{column}", "d.b:y"))
    assert nodes(walk("d.a", column, direction="downstream")) == {f"d.a:{column}": 0, "d.b:y": 1}
