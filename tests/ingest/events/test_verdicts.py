"""When a job or a table is scanned after its events, what people said of the edges moves with them."""

from dataclasses import replace

import pytest

from appliance.cli import main
from lineage import store
from lineage.ingest.events import inbox, latest_observations
from lineage.models import Job, Publication, Relationship, Tag, TagStop
from lineage.signals import batch
from review.models import AuditEvent, Decision, Policy
from review.policies import matching
from tests.ingest.events.helpers import (
    COLUMN_EDGE,
    ORDERS,
    SALES,
    TABLE_EDGE,
    action,
    columns,
    data,
    event,
    field,
    send,
)
from tests.ingest.events.test_reconciliation import CODE, catalog
from tests.review.sample_account import decide
from tests.review.users import person
from tests.store.helpers import ACCOUNT, REGION, edge, job, label, published, record

pytestmark = pytest.mark.django_db
ATHENA = "awsathena://athena.eu-west-1.amazonaws.com/AwsDataCatalog."


def summed(source, target):
    return [source], [data(target, columnLineage=columns(revenue=[field(source, "amount", ("DIRECT", "AGGREGATION"))]))]


def scan_job():
    catalog()
    record(*CODE, name="Load")


def run_of_a_known_job():
    job()
    send(action("COMPLETE", *summed(ORDERS, "s3://exports/daily/batch-7f3a")))


def analyse_it():
    record(edge("raw.orders", "s3://exports/daily"), edge("raw.orders:amount", "s3://exports/daily:revenue"))


# For each case: the events, and then what a scan finds.
CASES = {
    "a job": (lambda: send(action("COMPLETE", [ORDERS], [SALES])), scan_job),
    "a job whose run named paths": (
        lambda: send(action("COMPLETE", *summed(data("s3a://lake/raw/orders/eu"), "s3://lake/mart/sales/day=1"))),
        scan_job,
    ),
    "a job whose code is not understood": (
        lambda: send(action("COMPLETE", [ORDERS], [SALES])),
        lambda: record(name="Load"),
    ),
    "a job's code": (run_of_a_known_job, analyse_it),
    "tables": (
        lambda: send(
            event("sales", "COMPLETE", *summed(data(ATHENA + "raw.orders"), ATHENA + "mart.sales"), tool="DBT")
        ),
        catalog,
    ),
}


def live():
    return list(Relationship.objects.live().shown().order_by("target_column", "pk"))


def decided_before_the_scan(case, *verdicts):
    """Gives the verdicts to the table edge and the column edge, and returns what scans."""
    run, scan = CASES[case]
    run()
    for one, verdict in zip(live(), verdicts, strict=True):
        decide([one.pk], verdict, comment="I looked.")
    return scan


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("verdict", ["confirmed", "rejected"])
def test_verdicts_move_with_their_edges(case, verdict):
    scan, before = decided_before_the_scan(case, "confirmed", verdict), live()
    scan()
    inbox.drain()
    assert [one.status for one in live()] == ["confirmed", verdict] and not set(live()) & set(before)
    assert published() == sorted(label(one) for one in live() if one.status == "confirmed")
    for ended in Publication.objects.exclude(until=None):
        assert len(published(ended.until)) == len(published()), "The graph was without the edge for a moment."


def test_a_kill_during_the_move_loses_no_verdict(monkeypatch):
    def killed(_):
        raise SystemExit

    decided_before_the_scan("a job", "confirmed", "rejected")()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(latest_observations, "save", killed)
        inbox.drain()
    inbox.drain()
    assert [(one.job.kind, one.status) for one in live()] == [("glue", "confirmed"), ("glue", "rejected")]


def test_a_confirmed_run_of_earlier_code_does_not_confirm_the_new_code():
    decided_before_the_scan("a job", "rejected", "confirmed")()
    record(CODE[0], replace(CODE[1], fingerprint="other"), name="Load", code="changed")
    inbox.drain()
    assert {label(one): one.status for one in live()} == {TABLE_EDGE: "rejected", COLUMN_EDGE: "pending"}


@pytest.mark.parametrize(("kind", "stops"), [("calculation", 1), ("rename", 0)])
def test_notes_move_and_so_does_a_stop_unless_the_code_shows_a_copy(kind, stops):
    decided_before_the_scan("a job", "confirmed", "confirmed")
    Relationship.objects.update(purpose="Reporting")
    old = live()[1]
    TagStop.objects.create(name="pii", relationship=old, revision=old.revision, reason="Summed.", author="steward")
    record(CODE[0], edge("raw.orders:amount", "mart.sales:revenue", kind), name="Load")
    inbox.drain()
    new = live()[1]
    assert (new.job, new.purpose) == (Job.objects.get(kind="glue"), "Reporting")
    assert TagStop.objects.filter(revision=new.revision, reason="Summed.").count() == stops


def test_a_tag_on_a_guessed_table_moves_to_the_real_one():
    scan = decided_before_the_scan("tables", "confirmed", "confirmed")
    guessed = live()[1].source
    store.add_tag("PII", guessed, "amount", author="steward")
    scan()
    inbox.drain()
    real = live()[1].source
    assert real != guessed and Tag.objects.filter(name="PII", dataset=real, column="amount").exists()


def confirm_everything():
    rule = {"origins": ["static", "runtime"], "min_confidence": 0, "untagged": False}
    return Policy.objects.create(name="All", author=person("steward"), enabled=True, **rule)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("verdict", ["rejected", "pending"])
def test_no_policy_confirms_what_a_steward_did_not_even_for_a_moment(case, verdict):
    scan = decided_before_the_scan(case, "confirmed", verdict)
    confirm_everything()
    with batch():
        scan()
        inbox.rematch()
    assert [one.status for one in live()] == ["confirmed", verdict]
    assert not Publication.objects.exclude(relationship__target_column="").exists()
    assert not Decision.objects.exclude(policy_author="").exists()


def test_an_import_moves_the_verdicts_before_policies_judge(tmp_path):
    decided_before_the_scan("a job", "confirmed", "rejected")
    confirm_everything()
    script = tmp_path / "load.sql"
    script.write_text("CREATE TABLE mart.sales AS SELECT sum(amount) AS revenue, max(tax) AS tax FROM raw.orders")
    assert main(["import", str(script), "--account", ACCOUNT, "--region", REGION]) == 0
    assert [(one.job.kind, one.target_column, one.status) for one in live()] == [
        ("glue", "", "confirmed"),
        ("glue", "revenue", "rejected"),
        ("glue", "tax", "confirmed"),
    ]
    assert not Publication.objects.filter(relationship__target_column="revenue").exists()


def test_a_steward_outranks_a_policy_that_came_first_and_a_later_decision_an_earlier_one():
    decided_before_the_scan("a job", "confirmed", "rejected")()
    table_edge, column_edge = job("Load").relationships.order_by("target_column")
    decide([table_edge.pk], "rejected")
    matching.run(confirm_everything(), Relationship.objects.filter(pk=column_edge.pk))
    assert published() == [TABLE_EDGE, COLUMN_EDGE]
    inbox.drain()
    assert [one.status for one in live()] == ["rejected", "rejected"] and published() == []


def test_a_moved_decision_is_in_the_edges_history_and_can_be_undone(api_as, client_as):
    decided_before_the_scan("a job", "confirmed", "rejected")()
    inbox.drain()
    steward, new = api_as("steward", [ACCOUNT]), live()[1]
    [decision] = steward.get(f"/api/v1/decisions/?relationship={new.pk}").json()["results"]
    assert (decision["comment"], decision["decided"], decision["skipped"]) == ("I looked.", 1, 0)
    [ruling] = steward.get(f"/api/v1/rulings/?relationship={new.pk}").json()["results"]
    assert (ruling["verdict"], ruling["inherited"]) == ("rejected", True)
    assert AuditEvent.objects.filter(action="edges.inherited", detail__decision=decision["id"]).count() == 1
    assert steward.post(f"/api/v1/decisions/{decision['id']}/undo/").status_code < 300
    assert live()[1].status == "pending"
