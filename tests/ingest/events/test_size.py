"""Whatever an event's shape, each transaction that reads it has a bounded number of rows."""

import json

import pytest
from django.db import connection
from django.db.models.signals import post_init

from lineage import store
from lineage.export import events
from lineage.ingest.events import inbox, reports
from lineage.models import Gap, Job, Relationship, Transfer
from lineage.store import chunks
from tests.ingest.events.helpers import IDENTITY, ORDERS, action, columns, data, edges, event, field, glue, send
from tests.store.helpers import edge, publish, record

pytestmark = pytest.mark.django_db
ROWS = 10


@pytest.fixture
def heaviest(monkeypatch):
    """Runs some work, and gives the most that one transaction did: its statements, rows written and rows loaded."""
    monkeypatch.setattr(chunks, "ROWS", ROWS)
    monkeypatch.setattr(reports, "MAX_GAPS", ROWS)
    outside = len(connection.atomic_blocks)

    def measure(work):
        done = {}

        def count(amount=1, **_):
            if len(connection.atomic_blocks) > outside:
                # A decorated function enters the same block each time, but with a new savepoint.
                block = connection.atomic_blocks[outside], connection.savepoint_ids[outside - 1]
                done[block] = done.get(block, 0) + amount

        def execute(run, sql, parameters, many, context):
            result = run(sql, parameters, many, context)
            count(1 if sql.startswith("SELECT") else max(context["cursor"].rowcount, sql.count("), (") + 1))
            return result

        post_init.connect(count)
        with connection.execute_wrapper(execute):
            work()
        post_init.disconnect(count)
        return max(done.values())

    return measure


def paths(name, size, **facets):
    return [data(f"s3://{name}/p{n}", **facets) for n in range(size)]


def wide(name, size):
    fields = {f"c{n}": [field(ORDERS, f"c{n}", IDENTITY)] for n in range(size)}
    schema = {"fields": [{"name": f"d{n}"} for n in range(size)]}
    return action(
        "COMPLETE", [ORDERS], [data(f"s3://{name}/out", columnLineage=columns(**fields), schema=schema)], app=name
    )


def sources(name, size):
    fields = columns(total=[field(ORDERS, f"c{n}", IDENTITY) for n in range(size)])
    return event(name, "COMPLETE", [ORDERS], [data(f"s3://{name}/out", columnLineage=fields)])


SHAPES = {
    "columns": lambda name, size: [wide(name, size), wide(name, size) | {"eventType": "FAIL"}],
    "sources of one column": lambda name, size: [sources(name, size)],
    "inputs": lambda name, size: [event(name, "COMPLETE", paths(name, size), [glue(f"{name}.out")])],
    "outputs": lambda name, size: [event(name, "COMPLETE", [ORDERS], [glue(f"{name}.t{n}") for n in range(size)])],
    "both": lambda name, size: [event(name, "COMPLETE", paths(name, size), paths(f"{name}-out", size))],
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.slow
def test_a_larger_event_makes_more_transactions_and_no_larger_ones(heaviest, shape):
    small = heaviest(lambda: send(*SHAPES[shape]("small", 2 * ROWS)))
    assert heaviest(lambda: send(*SHAPES[shape]("large", 20 * ROWS))) < 1.5 * small
    assert Transfer.objects.count() >= 4 and Relationship.objects.count() + Gap.objects.count() > 1


@pytest.mark.slow
def test_so_does_moving_its_edges_to_a_job_that_is_scanned(heaviest):
    def move(name, size):
        send(wide(name, size))
        store.decide(Relationship.objects.live().values_list("pk", flat=True), "confirmed")
        record(edge("raw.orders", f"s3://{name}/out"), name=name.title())
        return heaviest(inbox.drain)

    assert 1.5 * move("small", 2 * ROWS) > move("large", 20 * ROWS)
    assert {(one.job.kind, one.status) for one in Relationship.objects.live()} == {("glue", "confirmed")}


def test_so_does_an_export(heaviest):
    def adopt(name, size):
        publish(*(edge(f"raw.{name}{n}:a", f"mart.{name}:c{n}") for n in range(size)), name=name)
        [line] = events.json_lines(Job.objects.filter(name=name), events.Audience())
        return heaviest(lambda: send(json.loads(line.replace(name, f"{name}_too"))))

    assert 1.5 * adopt("small", 2 * ROWS) > adopt("large", 20 * ROWS)
    assert len(edges()) == 2 * 22 * ROWS


def test_too_many_gaps_become_one_that_still_names_every_source():
    send(event("all", "COMPLETE", paths("in", 150), paths("out", 150)))
    [gap] = Gap.objects.open()
    assert (gap.target, len(gap.sources)) == (None, 150)


def test_an_event_that_multiplies_its_text_is_refused(settings):
    settings.HEADWATER_EVENT_MEGABYTES = 1
    event = sources("long", 100)
    event["outputs"][0]["name"] = "x/" * 20_000
    assert "over the limit of 3 MB" in send(event, failing=1)[0].note


def test_a_runs_events_do_not_add_up_without_end(settings):
    settings.HEADWATER_EVENT_MEGABYTES = 1
    read = send(*(event("load", "RUNNING", **{f"own{n}": {"x": [{}] * 20_000}}) for n in range(4)), failing=1)
    assert "add up to too much" in read[-1].note
