import threading

import pytest
from django.db import transaction

from lineage import graph, store
from lineage.graph import outbox
from lineage.graph.neo4j_store import Neo4jStore
from lineage.models import GraphState, Outbox
from tests.services import free_port, wait_until
from tests.store.helpers import dataset, edge, publish, record

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("on_neo4j")]


@pytest.fixture
def cypher(neo4j_url):
    def run(query):
        with Neo4jStore(neo4j_url)._session() as session:
            return session.run(query).values()

    return run


@pytest.fixture
def held(cypher):
    """The targets of the edges that Neo4j holds as published now."""
    query = "MATCH ()-[e:FEEDS]->(t) WHERE e.until IS NULL RETURN t.name ORDER BY t.name"
    return lambda: [row[0] for row in cypher(query)]


def fan(*targets):
    return [edge("d.a", f"d.{target}") for target in targets]


def test_a_read_sees_the_decision_before_it_and_takes_it_from_neo4j(cypher, held):
    store.decide(record(*fan("b", "c")).proposed[:1], "confirmed")
    assert len(graph.traverse(dataset("d.b")).edges) == 1
    assert (held(), graph.status()) == (["d.b"], graph.GraphStatus("neo4j"))
    cypher("MATCH ()-[e]->() DELETE e")
    assert graph.traverse(dataset("d.b")).edges == []


@pytest.mark.django_db(transaction=True)
def test_the_loop_publishes_with_no_reader_and_mends_an_emptied_neo4j(cypher, held):
    stop = threading.Event()
    loops = [threading.Thread(target=graph.run_outbox, args=(stop,)) for _ in range(2)]
    for loop in loops:
        loop.start()
    try:
        publish(*fan("b"))
        assert wait_until(lambda: held() == ["d.b"] and not graph.status().rebuilding, 20)
        cypher("MATCH (n) DETACH DELETE n")
        assert wait_until(lambda: held() == ["d.b"], 20)
    finally:
        stop.set()
        for loop in loops:
            loop.join()


def test_the_database_answers_for_a_neo4j_that_was_emptied_unnoticed(cypher):
    publish(*fan("b", "c"), edge("d.b", "d.far"))
    graph.drain()
    cypher("MATCH (n) DETACH DELETE n")
    lineage = graph.traverse(dataset("d.a"), direction="downstream", depth=1)
    assert (len(lineage.edges), lineage.truncated) == (2, True)
    assert len(list(graph.Walk.published().step(True, ["table"], datasets=[dataset("d.a").pk]))) == 2


def test_review_goes_on_while_neo4j_is_down(settings, held):
    graph.drain()
    url, settings.HEADWATER_NEO4J_URL = settings.HEADWATER_NEO4J_URL, f"bolt://neo4j:hunter22@127.0.0.1:{free_port()}"
    proposed = record(*fan("b")).proposed
    with pytest.raises(graph.GraphUnavailable, match="cannot be reached"):
        graph.LineageStream(dataset("d.b"))
    store.decide(proposed, "confirmed")
    with pytest.raises(graph.GraphUnavailable, match="cannot be reached") as down:
        graph.traverse(dataset("d.b"))
    assert "hunter22" not in str(down.value)
    assert (graph.status().error, graph.status().backlog) == (str(down.value), 1)
    settings.HEADWATER_NEO4J_URL = url
    graph.drain()
    assert held() == ["d.b"]


@pytest.mark.parametrize("emptied", [False, True])
def test_a_writer_that_dies_between_the_two_commits_loses_and_doubles_nothing(held, cypher, monkeypatch, emptied):
    monkeypatch.setattr(outbox, "BATCH", 2)
    graph.drain()
    publish(*fan("b", "c", "d"))
    if emptied:
        cypher("MATCH (n) DETACH DELETE n")
    with transaction.atomic():
        outbox._advance(outbox._neo4j())
        transaction.set_rollback(True)
    assert (len(held()), Outbox.objects.count()) == (2, 3)
    graph.drain()
    assert held() == ["d.b", "d.c", "d.d"]


def test_a_database_restored_to_an_earlier_state_is_noticed(held):
    publish(*fan("b"))
    graph.drain()
    with transaction.atomic():
        publish(*fan("c"), name="lost")
        graph.drain()
        transaction.set_rollback(True)
    graph.drain()
    assert held() == ["d.b"]


def test_decisions_made_without_neo4j_arrive_when_it_is_set_up(settings, held):
    graph.drain()
    url, settings.HEADWATER_NEO4J_URL = settings.HEADWATER_NEO4J_URL, ""
    publish(*fan("b"))
    graph.drain()
    assert not Outbox.objects.exists()
    settings.HEADWATER_NEO4J_URL = url
    graph.drain()
    assert held() == ["d.b"]


def test_a_rebuild_mends_any_damage_and_neo4j_answers_meanwhile(cypher, monkeypatch):
    monkeypatch.setattr(outbox, "BATCH", 2)
    store.decide(publish(*fan(*"bcdef"))[:1], "rejected")
    graph.drain()
    everything = "MATCH (s:Place) OPTIONAL MATCH (s)-[e]->(t) RETURN s.key, e{.*}, t.key ORDER BY t.key, s.key"
    before, steps = cypher(everything), []
    cypher("MATCH ()-[e:FEEDS]->({name: 'd.c'}) DELETE e")
    cypher("MATCH (t {name: 'd.c'}) CREATE (t)-[:FEEDS {publication: 999999}]->(:Place {key: '0:'})")

    def progress(done, total):
        steps.append((done, total, len(graph.traverse(dataset("d.f")).edges)))

    assert graph.rebuild(progress) == 4
    assert (cypher(everything), steps) == (before, [(2, 5, 1), (4, 5, 1), (5, 5, 1)])


def test_a_read_does_not_wait_for_a_large_backlog_and_the_newest_goes_first(monkeypatch, held):
    monkeypatch.setattr(outbox, "BATCH", 2)
    graph.drain()
    publish(*fan(*"bcde"))
    publish(*fan("urgent"), name="other")
    assert graph.traverse(dataset("d.b")).behind
    outbox._advance(outbox._neo4j())
    assert "d.urgent" in held()


def test_the_database_answers_while_neo4j_is_being_filled(monkeypatch, held):
    monkeypatch.setattr(outbox, "BATCH", 1)
    publish(*fan(*"bcd"))
    GraphState.objects.create(pk=1)
    outbox._advance(outbox._neo4j())
    lineage = graph.traverse(dataset("d.a"), direction="downstream")
    assert (len(lineage.edges), lineage.behind, len(held())) == (3, False, 1)
