"""Work that version 0.1.0 had half done when it was stopped is finished after the upgrade."""

import json

from django.db import connection
from django_q.models import OrmQ, Schedule

from appliance.backup import archive
from lineage import tasks
from lineage.assistant.gaps import queue
from lineage.export import delivery
from lineage.ingest.events import inbox
from lineage.models import Delivery, Event, ModelRequest, Receiver, Scan, SplinePull, Task
from review.models import DecisionPart, Ruling
from tests.assistant.conftest import server  # noqa: F401
from tests.connectors.spline.conftest import spline  # noqa: F401
from tests.connectors.spline.recorded import written_to
from tests.export.test_delivery import catalog  # noqa: F401
from tests.ingest.events import nights
from tests.tasks.helpers import deliver_messages, make_due
from tests.upgrade import STORED

FAR = "2999-01-01 00:00:00"


def sql(statement, *parameters):
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else None


def leave_scan_half_done():
    [(scan,)] = sql(
        "UPDATE lineage_scan SET state = 'analysing', total = 3, unchanged = 1 WHERE ended_at IS NULL RETURNING id"
    )
    sql("DELETE FROM lineage_scanstep")
    steps = [("job", "broken", "unchanged"), ("job", "audit", "held"), ("job", "unclear", "waiting")]
    for kind, job, state in [*steps, ("settle", "", "waiting")]:
        sql(
            """INSERT INTO lineage_scanstep (scan_id, kind, job_id, state, round, holder, held_until, crashes)
            VALUES (%s, %s, (SELECT id FROM lineage_job WHERE name = %s), %s, 0, 'dead', %s, 0)""",
            *(scan, kind, job, state, FAR),
        )
    return scan


def leave_decision_part():
    [(edge, revision)] = sql(
        """SELECT r.id, revision_id FROM lineage_relationship r JOIN lineage_job j ON j.id = job_id
        WHERE name = 'clean' AND status = 'confirmed' ORDER BY 1 LIMIT 1"""
    )
    [(decision,)] = sql(
        """INSERT INTO review_decision (at, actor, policy_author, verdict, comment, size)
        VALUES (CURRENT_TIMESTAMP, 'admin', '', 'rejected', '', 1) RETURNING id"""
    )
    items = json.dumps([[edge, revision, "confirmed", "rejected", None, None]])
    sql("INSERT INTO review_instalment (decision_id, size, items) VALUES (%s, 1, %s)", decision, items)
    return decision


def leave_event_unread(event):
    [(pk,)] = sql(
        """INSERT INTO lineage_event (kind, body, sender, received_at, state, due_at, attempts, note)
        VALUES ('openlineage', %s, 'spark', CURRENT_TIMESTAMP, 'waiting', %s, 0, '') RETURNING id""",
        *(json.dumps(event), FAR),
    )
    return pk


def test_each_kind_of_work_carries_on(stores, account, spline, catalog, server):  # noqa: F811
    archive.restore(STORED / "0.1.0" / f"{stores.engine}.backup")  # which does not migrate
    for name in ("broken", "audit", "unclear"):
        account.job(name, "")
    scan, decision = leave_scan_half_done(), leave_decision_part()
    first, *_, last = nights.spark(1, 0)
    unread = leave_event_unread(first)
    plans = [written_to(name) for name in ("swapped", "distinct")]
    for plan, event in plans:
        spline.hold(plan, event)
    ids = json.dumps([plan["id"] for plan, _ in plans])
    pull = "UPDATE lineage_splinepull SET url = %s, plan_ids = %s, position = 1, pulled = 1, held_until = %s"
    sql(f"{pull}, created_at = %s", spline.url, ids, FAR, FAR)
    sql("UPDATE lineage_receiver SET url = %s, failures = 2, error = 'Down.', retry_at = %s", catalog.url, FAR)
    sql("UPDATE lineage_inquiry SET state = 'waiting', attempts = 2")
    assert sql("SELECT 1 FROM django_q_ormq") and sql("SELECT 1 FROM django_q_schedule")

    stores.run("migrate")
    assert not OrmQ.objects.exists() and not Schedule.objects.exists()
    unread = Event.objects.get(pk=unread)  # is read before the later events of its job
    assert unread.stream == inbox.draft("openlineage", last).stream != 0 and unread.size == len(json.dumps(first))
    assert {task.attempt for task in queue.GAPS.tasks} == {3}
    while queue.work():
        pass
    assert server.requests and not queue.GAPS.tasks.exists() and ModelRequest.objects.exclude(state="waiting")

    deliver_messages()
    assert Scan.objects.values_list("state", "analysed", "unchanged").get(pk=scan) == ("done", 2, 1)
    assert Ruling.objects.filter(decision=decision).count() == 1 and not DecisionPart.objects.exists()
    assert SplinePull.objects.values_list("state", "pulled").get() == ("done", 2)
    assert Event.objects.waiting().filter(kind="spline-event").count() == 1
    assert Task.objects.get(kind="export").failures == 2 and not catalog.requests  # it still waits for its retry

    make_due()
    delivery.enqueue_receivers()
    tasks.run(delivery.SENDING)
    assert catalog.requests and not Receiver.objects.get().error and not Delivery.objects.exclude(due_at=None)
