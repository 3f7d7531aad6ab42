"""Reading in batches gives the store that reading one event at a time does, with far fewer statements."""

from contextlib import suppress
from functools import partial
from itertools import count
from random import Random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from lineage import store
from lineage.ingest.events import inbox, recorder, rematching
from lineage.models import Claim, Event, Job, Merge, Relationship, Revision, Run
from lineage.store import merges, purged_texts, run_reports
from lineage.store.withdrawing import retire_job
from tests.ingest.events import nights
from tests.ingest.events.contents import assert_same_either_way, contents_after
from tests.ingest.events.helpers import FILTER, IDENTITY, ORDERS, START, action, columns, data, event, field, glue, send
from tests.store.helpers import ACCOUNT, REGION, dataset, edge, gap, job, record, table

pytestmark = pytest.mark.django_db


def random_run(chance, number):
    name, minute = chance.choice(["load", "load", "twin", "other", "etl"]), chance.randrange(100)
    places = [ORDERS, glue("raw.users"), data(f"s3://lake/raw/users/dt=2026-01-{number % 9 + 1:02}")]
    inputs = chance.sample([*places, data("postgres://db:5432/shop.public.items")], chance.choice([1, 1, 2]))
    lineage = columns([field(inputs[0], "id", FILTER)], total=[field(inputs[0], "amount", IDENTITY)])
    facets = chance.choice([{"columnLineage": lineage}] * 3 + [{"schema": {"fields": [{"name": f"c{number % 3}"}]}}])
    outputs = chance.sample(
        [glue("mart.sales", **facets), data("s3://out/2026-02-01", **facets)], chance.choice([1, 1, 2])
    )
    ends = chance.choice([["COMPLETE"]] * 5 + [["FAIL"], ["COMPLETE", "FAIL"], ["COMPLETE", "ABORT"], []])
    run, details = f"r{number}", {"applicationId": f"app-{chance.choice([number, number, 0])}"}
    if chance.random() < 0.3:
        tool = chance.choice(["AIRFLOW", None])
        started = event(name, "START", *chance.choice([(), (inputs, outputs)]), run=run, minute=minute, tool=tool)
        return [started, *(event(name, end, inputs, outputs, run=run, minute=minute + 1, tool=tool) for end in ends)]
    step = {"app": name, "run": f"a{number}", "of": run}
    events = [
        event(name, "START", run=run, minute=minute, tool="SPARK"),
        action("START", inputs, minute=minute, **step),
        *(action(end, inputs, outputs, minute=minute + 1, spark_applicationDetails=details, **step) for end in ends),
        event(name, "COMPLETE", run=run, minute=minute + 2, tool="SPARK"),
    ]
    if chance.random() < 0.2:
        del events[1]["run"]["facets"]["parent"]
    return chance.sample(events, len(events)) + events[-2:] if chance.random() < 0.2 else events


def random_stream(chance, runs):
    """A few runs are under way at a time."""
    waiting = [random_run(chance, number) for number in range(runs)]
    while waiting := [events for events in waiting if events]:
        yield chance.choice(waiting[:3]).pop(0)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
def test_a_random_stream_gives_the_same_store_in_batches_and_one_at_a_time(seed):
    record(edge("raw.orders", "mart.sales"), edge("raw.orders:amount", "mart.sales:total"), gap("mart.sales:other"))
    record(edge("raw.users", "mart.sales"), name="twin")
    record(edge("raw.items", "mart.items"), name="Twin")
    Run.objects.create(job=job(), run_id="jr_1", application_id="app-1", state="RUNNING", started_at=START)
    events = list(random_stream(Random(seed), 20 if seed else 8))
    assert_same_either_way(lambda: send(*events, scope=[ACCOUNT] if seed % 3 == 2 else None))
    assert Claim.objects.filter(origin="runtime").count() > 5


def run_of_load(number):
    files = data(f"s3://lake/landing/dt=2026-01-{number:02}")
    total = field(files, "amount") | {"transformations": [{"type": "DIRECT", "description": "amount * swordfish77"}]}
    output = glue("mart.sales", columnLineage=columns(total=[total], id=[field(ORDERS, "id", IDENTITY)]))
    sent = action("COMPLETE", [ORDERS, files], [output], run=f"a{number}", of=f"r{number}")
    return sent | {"eventTime": timezone.now().isoformat()}


def decide(verdict):
    store.decide(Relationship.objects.live().values_list("pk", flat=True), verdict)


def merge(alias, into):
    merges.merge(dataset(alias), dataset(into), "The same.", "steward")


CODE = (edge("raw.orders", "mart.sales"), edge("raw.orders:id", "mart.sales:id"))
# Each change, and whether the next run has an edge that must be derived again.
CHANGES = {
    "nothing": (lambda: None, False),
    "confirmed": (lambda: decide("confirmed"), False),
    "rejected": (lambda: decide("rejected"), False),
    "catalog": (
        lambda: store.mirror_catalog(ACCOUNT, REGION, [table("raw.feed", location="s3://lake/landing")]),
        False,
    ),
    "merge": (lambda: merge("s3://lake/landing", "raw.orders"), True),
    "merge undone": (lambda: merges.unmerge(Merge.objects.get(until=None), "steward"), False),
    "code": (lambda: record(*CODE, code="select 2"), True),
    "gap": (lambda: record(*CODE, gap("mart.sales:total")), True),
    "job deleted": (lambda: retire_job(job()), True),
    "purge": (lambda: purged_texts.remember(["swordfish77"]), False),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_repeat_run_heeds_what_has_changed_since_the_last(change, monkeypatch, request):
    request.addfinalizer(purged_texts.refresh)
    record(*CODE)
    send(run_of_load(1))
    if change == "merge undone":
        merge("s3://lake/landing", "raw.orders")
    monkeypatch.setattr(rematching, "rematch", lambda: None)  # a reader may come to the run first
    act, is_derived_again = CHANGES[change]
    act()
    derived, add_claims, repeat = [], run_reports.add_claims, run_of_load(2)
    monkeypatch.setattr(run_reports, "add_claims", lambda *given: (derived.append(given[1]), add_claims(*given)))
    if change == "purge":  # as the command leaves the store
        for model in (Claim, Revision):
            for row in model.objects.exclude(transformation=""):
                row.save()
    assert_same_either_way(lambda: send(repeat))
    assert bool(derived[-1]) == is_derived_again
    latest = Claim.objects.filter(origin="runtime", evidence__0__run="r2")
    assert latest.count() >= 3 and ("swordfish77" in str([*latest.values()])) == (change != "purge")


def test_the_statements_for_repeat_runs_do_not_grow_with_the_jobs():
    def statements(jobs, night):
        runs = [shape(job, night) for job in range(jobs) for shape in (nights.spark, nights.airflow)]
        inbox.accept("openlineage", [one for run in runs for one in run])
        with CaptureQueriesContext(connection) as queries:
            inbox.drain()
        return len(queries)

    statements(6, 0)
    assert statements(6, 1) == statements(1, 2)
    assert Run.objects.filter(state="SUCCEEDED").count() == 26


def test_an_event_that_fails_or_kills_takes_no_other_of_its_batch_with_it(monkeypatch):
    def add(self, observation):
        if observation.job.name in harm:
            raise harm[observation.job.name]
        return usual(self, observation)

    usual, harm = recorder.Recorder.add, {"fails": ValueError, "kills": SystemExit}
    monkeypatch.setattr(recorder.Recorder, "add", add)
    for names in (["a", "fails", "b"], ["c", "kills", "d"]):
        inbox.accept("openlineage", [event(name, "COMPLETE", [ORDERS], [glue(f"x.{name}")]) for name in names])
        for _ in range(inbox.ATTEMPTS * ("kills" in names)):
            with pytest.raises(SystemExit):
                inbox.drain()
        inbox.drain()
    assert [*Event.objects.order_by("pk").values_list("state", flat=True)] == ["done", "failed", "done"] * 2
    assert sorted(Job.objects.values_list("name", flat=True)) == [*"abcd"]


@pytest.mark.slow
def test_a_kill_after_any_write_of_a_batch_changes_nothing():
    def read_with_kill(last):
        writes = []

        def execute(run, sql, *rest):
            if sql.startswith("INSERT") and "lineage_task" not in sql:
                writes.append(sql)
            elif sql.startswith("SELECT") and len(writes) >= last and last not in kills:
                kills.append(last)
                raise SystemExit
            return run(sql, *rest)

        with suppress(SystemExit), connection.execute_wrapper(execute):
            inbox.drain()
        inbox.drain()

    inbox.accept("openlineage", [run_of_load(1), run_of_load(2)])
    expected, kills = contents_after(inbox.drain), []
    for last in count(1):
        assert contents_after(partial(read_with_kill, last)) == expected, last
        if last not in kills:
            break
    assert len(kills) > 10
