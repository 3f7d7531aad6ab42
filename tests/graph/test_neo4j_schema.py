"""The graph as a person sees it in Neo4j, by the queries of docs/reference/graph.md."""

import re
from pathlib import Path

import pytest

from lineage import graph, store
from lineage.graph.neo4j_store import Neo4jStore
from lineage.models import Outbox
from tests.store.helpers import ACCOUNT, REGION, dataset, edge, publish, record

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("on_neo4j")]

PAGE = Path(__file__).parents[2] / "docs/reference/graph.md"
DOWNSTREAM, SOURCES, WRITERS, ASSETS = re.findall(r"```cypher\n(.*?)```", PAGE.read_text(), re.DOTALL)
EVERYTHING = """MATCH (n:Place|Job) OPTIONAL MATCH (n)-[e]->(other)
    RETURN n{.*}, size(labels(n)), type(e), e{.*}, other.key ORDER BY n.key, n.id, type(e), other.key, e.since"""
PATH = "s3://lake/orders"


@pytest.fixture
def session(neo4j_url):
    with Neo4jStore(neo4j_url)._session() as session:
        yield session


@pytest.fixture
def cypher(session):
    def run(query):
        graph.drain()
        return session.run(query).values()

    return run


def copy(source, target, name):
    return publish(edge(source, target), edge(source.rpartition(":")[0], target.rpartition(":")[0]), name=name)


def save_board(name, **options):
    consumes = [(dataset("mart.sales"), None), (dataset("mart.sales"), "revenue")]
    place = {"account": ACCOUNT, "region": REGION}
    board, pending = store.save_asset("dashboard", name, consumes=consumes, author="steward", **place, **options)
    store.decide(pending, "confirmed")
    return board


def operators(plan):
    return [plan["operatorType"], *(one for child in plan.get("children", ()) for one in operators(child))]


def test_the_documented_queries_follow_merges_renames_and_decisions(cypher, session):
    graph.drain()
    loading = copy("raw.orders:amount", f"{PATH}:amount", "load")
    copy("clean.orders:amount", "mart.sales:revenue", "sum")
    record(edge("d.pending", "d.unseen"), name="waiting")
    board = save_board("Sales")
    assert cypher(DOWNSTREAM) == [[PATH]]

    merge = store.merge(dataset(PATH), dataset("clean.orders"), "Same.", "steward")
    store.merge(dataset("d.pending"), dataset("d.unseen"), "Same.", "steward")
    assert not graph.traverse(dataset("mart.sales")).behind and Outbox.objects.exists()
    assert cypher(DOWNSTREAM) == [["Sales"], ["clean.orders"], ["mart.sales"], [PATH]]
    assert cypher(SOURCES) == [["clean.orders.amount"], ["raw.orders.amount"], [f"{PATH}.amount"]]
    assert cypher(WRITERS) == [["load", ACCOUNT]]
    assert cypher("MATCH (d:Dataset) WHERE d.aliases <> [] RETURN d.name, d.aliases") == [["clean.orders", [PATH]]]
    for query in (DOWNSTREAM, SOURCES):
        assert any("Pruning" in one for one in operators(session.run(f"EXPLAIN {query}").consume().plan))

    save_board("Revenue", asset=board)
    assert cypher(ASSETS) == [["Revenue", ["mart.sales.revenue"]]]
    assert cypher("MATCH (j:Job)-[:WRITES]->(:Asset) RETURN j.name") == [["dashboard Revenue"]]

    store.unmerge(merge, "steward")
    assert (cypher(DOWNSTREAM), cypher(SOURCES), cypher(WRITERS)) == ([[PATH]], [["clean.orders.amount"]], [])
    store.decide(loading, "rejected")
    assert cypher(DOWNSTREAM) == cypher("MATCH (:Job {name: 'load'})-->(d) RETURN d") == []

    kept_current = cypher(EVERYTHING)
    session.run("MATCH (m:Mark) DELETE m").consume()
    assert cypher(EVERYTHING) == kept_current
