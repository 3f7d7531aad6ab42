"""A question takes the same number of requests at any depth, and its answer does not depend on how it is fetched."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from lineage import graph, store
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.report import Endpoint, Gap
from lineage.graph import neo4j_reading, outbox, walk
from lineage.graph.edges import Vertex
from lineage.graph.embedded_store import EmbeddedStore
from lineage.graph.neo4j_store import Neo4jStore
from lineage.graph.questions import Question
from tests.store.helpers import ACCOUNT, OTHER, dataset, edge, publish, record

pytestmark = pytest.mark.django_db


def braid(name, layers, add=publish):
    """Each layer doubles the paths. Every third is written under another name than it is read by."""
    parts = []
    for layer in range(layers):
        source, target = f"{name}.t{layer}", f"{name}.{'t' if layer % 3 else 'alias'}{layer + 1}"
        parts += [edge(source, target), *(edge(f"{source}:{a}", f"{target}:{b}") for a in "ab" for b in "ab")]
    add(*parts, name=name)
    for layer in range(1, layers, 3):
        store.merge(dataset(f"{name}.alias{layer}"), dataset(f"{name}.t{layer}"), "Same.", "steward")
    store.add_tag(name, dataset(f"{name}.t0"), "a", "steward")
    graph.drain()
    return dataset(f"{name}.t0"), dataset(f"{name}.t{layers}")


@pytest.fixture
def requests_of(monkeypatch):
    sessions, opening = [], Neo4jStore._session
    monkeypatch.setattr(Neo4jStore, "_session", lambda self: sessions.append(1) or opening(self))

    def count(ask):
        sessions.clear()
        with CaptureQueriesContext(connection) as statements:
            size = len(ask())
        return size, (len(statements), len(sessions))

    return count


def questions(name, top, bottom):
    return {
        "tables": lambda: graph.traverse(top, direction="downstream").edges,
        "columns": lambda: graph.traverse(bottom, "a", scope={ACCOUNT}).edges,
        "impact": lambda: graph.impact(top, "a").items,
        "tag": lambda: graph.tagged_data(name).items,
        "sources": lambda: graph.tags_on([bottom.pk], possible=True)[Vertex(bottom.pk, "a")][0].path,
    }


def test_requests_do_not_grow_with_depth(each_graph, requests_of):
    shallow, deep = (questions(name, *braid(name, layers)) for name, layers in (("few", 3), ("many", 30)))
    for name in shallow:
        (few, before), (many, after) = requests_of(shallow[name]), requests_of(deep[name])
        assert many > 5 * few and after == before, name


def test_requests_do_not_grow_with_a_chain_of_pending_edges(each_graph, requests_of):
    tops = braid("few", 3, record)[0], braid("many", 30, record)[0]
    (few, before), (many, after) = (requests_of(lambda top=top: graph.impact(top, "a").possible) for top in tops)
    assert many > 5 * few and after == before


def test_what_lies_beyond_the_gap_of_another_column_is_not_fetched(monkeypatch):
    sizes, answer = [], EmbeddedStore.answer

    def measured(*arguments):
        found = answer(*arguments)
        sizes.append(len(found.edges))
        return found

    beyond, _ = braid("beyond", 9)
    publish(edge("g.first:a", "g.second:a"), edge("g.second:a", "g.third:a"), name="confirmed")
    record(edge("g.third:a", "g.waits:a"), name="pending")
    gap = Gap(Endpoint(beyond.name), "Unknown.", GapCode.NOT_MODELLED, sources=(Endpoint("g.second", "b"),))
    record(edge("g.second:b", "g.other:b"), gap, name="unclear")
    monkeypatch.setattr(EmbeddedStore, "answer", measured)
    assert "g.waits" in {item.name for item in graph.impact(dataset("g.first"), "a").possible}
    assert sum(sizes) == 3
    assert "beyond.t9" in {item.name for item in graph.impact(dataset("g.second"), "b").possible}


def test_a_store_stops_at_the_depth_the_size_a_stop_and_the_scope(each_graph):
    top, _ = braid("d", 6)
    [foreign] = publish(edge(f"d.t6:a@{ACCOUNT}", "x.out:a"), name="theirs", account=OTHER)
    publish(edge("x.out:a", "x.beyond:a"), name="later", account=OTHER)
    published, start = outbox.published()[0], [Vertex(top.pk, "a")]

    def edges(question, depth=None, most=1000):
        return {one.relationship for one in published.answer(question, start, depth, most).edges}

    every = edges(Question.impact())
    assert (len(every), len(edges(Question.impact(), depth=2))) == (24, 6)
    assert 2 <= len(edges(Question.impact(), most=10)) <= 11
    scoped = Question(True, ("value",), ("value",), scope=frozenset([ACCOUNT]))
    assert edges(scoped) == edges(Question.tag([foreign])) == every - {max(every)}


def test_answers_of_any_size_give_the_same_items(each_graph, monkeypatch):
    top, _ = braid("d", 9)
    whole = list(graph.impact_items(top, "a"))
    for most in (1, 8, 20):
        monkeypatch.setattr(walk, "ANSWER_EDGES", most)
        assert list(graph.impact_items(top, "a")) == whole


def test_neo4j_works_by_nodes_and_not_by_paths(on_neo4j, neo4j_url):
    def hits(plan):
        assert "Scan" not in plan["operatorType"]
        return plan["dbHits"] + sum(map(hits, plan.get("children", ())))

    def work(top):
        values = {"categories": ["value"], "followed": ["value"], "stops": [], "depth": 100, "most": 1000}
        with Neo4jStore(neo4j_url)._session() as session:
            query = f"PROFILE {neo4j_reading.answer(True, False, False, True)}"
            return hits(session.run(query, values, starts={"keys": [f"{top.pk}:a"]}).consume().profile)

    few, many = braid("few", 15)[0], braid("many", 30)[0]
    assert 0 < work(many) < 2.5 * work(few)


def test_neo4j_follows_a_thousand_levels_in_one_answer(neo4j_url):
    neo4j = Neo4jStore(neo4j_url)
    neo4j.prepare()
    with neo4j._session() as session:
        session.run("UNWIND range(0, 1200) AS n CREATE (:Place {key: toString(n) + ':', dataset: n, column: ''})")
        session.run(
            "MATCH (a:Place) MATCH (b:Place {key: toString(a.dataset + 1) + ':'})"
            " CREATE (a)-[:FEEDS {category: 'table', relationship: b.dataset}]->(b)"
        ).consume()
    found = neo4j.answer(Question.impact(), [Vertex(0)], None, 2000)
    assert [one.relationship for one in found.edges] == list(range(1, 1001))


def test_neo4j_holds_a_wide_level_in_its_memory(neo4j_url):
    neo4j = Neo4jStore(neo4j_url)
    neo4j.prepare()
    with neo4j._session() as session:
        session.run(
            "CREATE (hub:Place {key: '0:', dataset: 0, column: ''}) WITH hub UNWIND range(1, 4000) AS n"
            " CREATE (hub)-[:FEEDS {category: 'table', relationship: n}]->"
            "(:Place {key: toString(n) + ':', dataset: n, column: ''})"
        ).consume()
    assert len(neo4j.answer(Question.impact(), [Vertex(0)], None, 5000).edges) == 4000
