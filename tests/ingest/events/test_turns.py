"""Which events are read next, and by whom."""

import pytest

from lineage import tasks
from lineage.ingest.events import inbox, turns
from lineage.models import Event
from tests.ingest.events import nights
from tests.ingest.events.helpers import action, event

pytestmark = pytest.mark.django_db


def sent_by(sender, name, runs):
    return [one.pk for one in inbox.accept("openlineage", [event(name, run=f"r{n}") for n in range(runs)], sender)]


def read_in_one_round():
    read = []
    for batch in turns.one_round(range(turns.LANES)):
        read += [one.pk for one in batch]
        Event.objects.filter(pk__in=read).update(state="done")
    return read


def test_a_senders_burst_holds_up_no_other_sender_but_a_jobs_events_keep_their_order(monkeypatch):
    monkeypatch.setattr(turns, "BATCH", 3)
    burst, other, same_job = sent_by("burst", "load", 7), sent_by("other", "copy", 1), sent_by("a-late", "load", 1)
    first = read_in_one_round()
    assert other[0] in first and burst[-1] not in first
    assert [pk for pk in first + read_in_one_round() if pk not in other] == burst + same_job


def test_large_events_make_a_smaller_batch(monkeypatch):
    ids = sent_by("spark", "load", 3)
    monkeypatch.setattr(turns, "BATCH_CHARACTERS", 2 * Event.objects.first().size)
    assert read_in_one_round() == ids[:2]


def test_the_events_of_one_job_are_in_one_stream():
    def streams(*events):
        return len({inbox.draft("openlineage", one).stream for one in events})

    assert streams(event("Load-Sales"), action(app="load_sales"), action(app="nativespark_load_sales_jr_0a1b")) == 1
    assert streams(*nights.spark(1, 0), *nights.spark(1, 1), *nights.spark(2, 0)) == 2


def test_readers_share_the_lanes_and_wait_for_a_process_that_needs_them_all(monkeypatch):
    monkeypatch.setattr(inbox, "readers", lambda: 2)
    inbox.accept("openlineage", [event(f"job_{n}") for n in range(30)])
    reader, [held, *_] = inbox.Reader(rematches=False), turns.busy_lanes()
    with tasks.Lease(inbox.READING, "") as exclusive:
        inbox.READING.enqueue("")
        assert exclusive.claim() and reader.step() and Event.objects.waiting().count() == 30
    with tasks.Lease(inbox.READING, "lanes") as other:
        inbox.READING.enqueue(held, group="lanes")
        assert other.claim()
        for _ in range(turns.LANES):
            reader.step()
        assert turns.busy_lanes() == [held]
    reader.step()
    assert not Event.objects.waiting().exists()


@pytest.mark.parametrize(("waiting", "arriving", "pauses"), [(2, 0, False), (2, 1, True), (9, 1, False), (9, 7, True)])
def test_a_reader_pauses_for_a_burst_or_to_let_a_batch_fill(monkeypatch, waiting, arriving, pauses):
    def read_one_round(kind, group, go_on):
        sent_by("spark", "copy", arriving)
        return run(kind, group)

    run = tasks.run
    monkeypatch.setattr(turns, "BATCH", 2)
    monkeypatch.setattr(inbox, "readers", lambda: 1)
    monkeypatch.setattr(tasks, "run", read_one_round)
    sent_by("spark", "load", waiting)
    assert bool(inbox.Reader(rematches=False).step()) == pauses
