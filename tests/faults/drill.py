"""Kills each part of a busy appliance at random moments, and then checks a ledger: `make drill KILLS=60 SEED=1`.

The seed fixes the victims and the delays. Where each process has got to by then is up to the machine.
"""

import os
import time
from collections import Counter, defaultdict
from itertools import islice
from random import Random
from statistics import median

import pytest

from tests.faults import checks
from tests.faults.appliance import Appliance, eventually
from tests.faults.traffic import Traffic
from tests.fixtures import cannot_start
from tests.services import Unavailable

KILLS, SEED = int(os.environ.get("KILLS") or 4), int(os.environ.get("SEED") or 0)
GRAPH = "/api/v1/graph/?dataset=wide.probe&direction=downstream"


@pytest.fixture
def appliance(tmp_path, gateway):
    appliance = Appliance(tmp_path)
    try:
        appliance.start()
        yield appliance
    except Unavailable as cause:
        cannot_start(cause)
    finally:
        appliance.destroy()


def test_nothing_is_lost_or_doubled_when_parts_are_killed(appliance, account, gateway):
    durable = "SELECT current_setting('fsync'), current_setting('synchronous_commit')"
    assert appliance.rows(durable) == [("on", "on")]
    gateway.faults.append(lambda call: time.sleep(0.4) if call.operation == "GetObject" else None)  # to draw scans out
    traffic = Traffic(appliance, account, SEED)
    traffic.prepare()
    seconds_to_graph(appliance, traffic)
    traffic.start()
    kill_at_random(appliance, traffic, Random(SEED))
    traffic.stop()
    appliance.wait_until_none("SELECT id FROM lineage_event WHERE state = 'waiting'")
    appliance.wait_until_none("SELECT max(id), count(*) FROM lineage_outbox HAVING count(*) > 0")

    ledger = traffic.ledger
    graph, rebuilt = graph_and_its_rebuild(appliance)
    with appliance.database() as database, undisturbed_scan(appliance, account, gateway, ledger) as undisturbed:

        def wrong():
            yield from ledger.odd_answers
            yield from checks.decisions(database, ledger)
            yield from checks.verdicts(database)
            yield from checks.events(database, ledger)
            yield from checks.tallies(database)
            yield from checks.scans(database, undisturbed, ledger)

        summarise(database, ledger, graph)
        assert [*islice(wrong(), 20)] == []
        assert [*islice(checks.differences("Neo4j", graph, rebuilt), 20)] == []

        # The checks can fail: each of these faults is made on purpose, noticed, and taken back.
        for complaint, damage in DAMAGE.items():
            with database.transaction(force_rollback=True):
                database.execute("SET LOCAL session_replication_role = replica")  # no triggers, no foreign keys
                database.execute("DROP FUNCTION append_only CASCADE")  # its triggers fire even so
                database.execute(damage)
                assert any(complaint in sentence for sentence in wrong()), damage
    appliance.cypher("MATCH ()-[e:FEEDS]->() WITH e LIMIT 1 SET e.until = 1")
    assert len([*checks.differences("Neo4j", appliance.cypher(checks.GRAPH), rebuilt)]) == 2


DAMAGE = {
    "is lost": "DELETE FROM review_decision WHERE comment = 'request 0'",
    "is doubled": """INSERT INTO review_decision (at, actor, policy_author, verdict, comment, size)
        SELECT at, actor, policy_author, verdict, comment, size FROM review_decision WHERE comment = 'request 0'""",
    "rulings for its": "DELETE FROM review_ruling WHERE id = (SELECT max(id) FROM review_ruling)",
    "in the audit": "DELETE FROM review_auditevent WHERE comment = 'request 0'",
    "unpublished": "UPDATE lineage_publication SET until = now() WHERE id = (SELECT min(id) FROM lineage_publication)",
    "the tally": "UPDATE lineage_edgesummary SET edges = edges + 1",
    "is waiting": "UPDATE lineage_event SET state = 'waiting'",
    "the list of runs lacks": "DELETE FROM lineage_transfer WHERE id = (SELECT max(id) FROM lineage_transfer)",
    "the list of runs has too many": """INSERT INTO lineage_transfer (step_id, dataset_id, writes, at, partitions,
        operation, version) SELECT step_id, dataset_id, NOT writes, at, '[]', '', '' FROM lineage_transfer""",
    "the lineage of runs lacks": "DELETE FROM lineage_claim WHERE origin = 'runtime'",
    "ended as": "UPDATE lineage_scan SET analysed = analysed + 1",
    "the lineage lacks": "UPDATE lineage_relationship SET status = 'retired' WHERE target_column = 'revenue'",
}


def turns(victims, chance):
    """Each part once, and then each way of killing as often as any other."""
    yield from ((part, chance.choice([*victims[part]])) for part in chance.sample([*victims], len(victims)))
    ways = [(part, way) for part in victims for way in victims[part]]
    while True:
        yield from chance.sample(ways, len(ways))


def kill_at_random(appliance, traffic, chance):
    victims, recoveries, during = appliance.victims(Random(SEED)), defaultdict(list), Counter()
    for number, (part, way) in enumerate(islice(turns(victims, chance), KILLS)):
        if number == 0 or chance.random() < 0.4:
            traffic.wants_large.set()
        time.sleep(chance.uniform(0.5, 4))
        during.update(busy := sorted(traffic.busy_with()))
        victims[part][way]()
        if (part, way) == ("Neo4j", "server"):
            check_without_neo4j(appliance, traffic)
        elif (part, way) == ("PostgreSQL", "server"):
            check_without_postgresql(appliance)
        time.sleep(chance.choice([0, 0, 2]))
        appliance.revive()
        accepted, seconds = seconds_to_graph(appliance, traffic)
        recoveries[f"{part} ({way})"].append(seconds)
        print(
            f"{number + 1:3} {part} ({way}) during {', '.join(busy) or 'a lull'}: accepted after {accepted:.1f} s,",
            end="",
        )
        print(f" in the graph after {seconds:.1f} s, at a load of {os.getloadavg()[0]:.1f}", flush=True)
    print("Kills during:", dict(during))
    for victim, times in sorted(recoveries.items()):
        print(f"{victim:32}{len(times):3} kills, to the graph in {median(times):4.1f} s, at most {max(times):4.1f} s")


def seconds_to_graph(appliance, traffic):
    """Until a new decision is accepted, and is in Neo4j. Nothing reads the graph, since a reader would publish it."""
    start, edge = time.monotonic(), traffic.probe()
    accepted = time.monotonic() - start
    waiting = """
        SELECT 1 FROM lineage_outbox o JOIN lineage_publication p ON p.id = publication_id WHERE relationship_id = %s
        UNION ALL SELECT 1 FROM lineage_graphstate WHERE NOT whole"""
    eventually(lambda: appliance.rows(waiting, edge) == [], "a decision does not reach the graph")
    seconds = time.monotonic() - start
    [(publication,)] = appliance.rows("SELECT id FROM lineage_publication WHERE relationship_id = %s", edge)
    assert appliance.cypher("MATCH ()-[e:FEEDS {publication: $id}]->() RETURN e.relationship", id=publication) == [
        [edge]
    ]
    return accepted, seconds


def check_without_neo4j(appliance, traffic):
    traffic.probe()
    assert appliance.ask("/api/v1/queue/")[0] == 200
    status, text = appliance.ask(GRAPH)
    assert status == 503 and "Neo4j at 127.0.0.1" in text and "cannot be reached" in text, text


def check_without_postgresql(appliance):
    for path in (GRAPH, "/api/v1/decisions/"):
        status, text = appliance.ask(path)
        assert status == 503 and "database cannot be reached" in text, text


def graph_and_its_rebuild(appliance):
    graph = appliance.cypher(checks.GRAPH)
    appliance.cypher("MATCH (m:Mark) DELETE m")  # without its mark, the graph is emptied and made anew
    appliance.command("rebuild-graph")
    return graph, appliance.cypher(checks.GRAPH)


def undisturbed_scan(appliance, account, gateway, ledger):
    gateway.faults.clear()
    with appliance.database() as database:
        database.execute("CREATE DATABASE undisturbed")
    settings = {"HEADWATER_DATABASE_URL": appliance.postgresql.url_of("undisturbed"), "HEADWATER_NEO4J_URL": ""}
    appliance.command.settings |= settings
    appliance.command(*account.scan_arguments, *(f"--jobs={pattern}" for pattern in ledger.patterns))
    return appliance.database("undisturbed")


def summarise(database, ledger, graph):
    stored = {comment for (comment,) in database.execute("SELECT comment FROM review_decision")}
    fates = Counter((sent.status, "stored" if sent.comment in stored else "not stored") for sent in ledger.decisions)
    print(
        "Decisions by answer:",
        ", ".join(f"{count} {status or 'none'} ({fate})" for (status, fate), count in fates.items()),
    )
    counts = """SELECT (SELECT count(*) FROM review_ruling), count(*), sum(total) FROM lineage_scan"""
    print("{} rulings, {} scans of {} jobs,".format(*database.execute(counts).fetchone()), len(graph), "edges in Neo4j")
    [(events,)] = database.execute("SELECT count(*) FROM lineage_event")
    print(f"{len(ledger.runs)} runs of 2 events each, which were stored as {events}")
