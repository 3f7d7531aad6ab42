"""What jobs no longer write, removed jobs, and the trace that each change leaves."""

import pytest

from lineage import store
from lineage.models import Drift
from review.models import AuditEvent
from tests.store.helpers import ACCOUNT, OTHER, REGION, edge, gap, job, output, publish, record, table

pytestmark = pytest.mark.django_db


def open_drift():
    return [one.summary for one in Drift.objects.open().order_by("pk")]


def dependents(drift):
    return {str(one.job or one.dataset): one.confirmed for one in drift.dependents.all()}


def copies(*columns, to="mart.b", complete=True):
    edges = [edge(f"raw.a:{name}", f"{to}:{name}") for name in columns]
    return [edge("raw.a", to), *edges, output(to, *columns, complete=complete)]


def test_a_column_that_a_job_stops_writing_is_drift_until_it_is_written_again():
    publish(*copies("x", "y"))
    publish(edge("mart.b:y", "mart.c:y"), name="report")
    record(edge("mart.c:y", "mart.d:y"), name="unreviewed")
    publish(edge("mart.b:x", "mart.e:x"), name="unaffected")
    for _ in range(2):
        record(*copies("x"), code="edited")
    [drift] = Drift.objects.all()
    assert drift.summary == "The job load no longer writes mart.b.y."
    assert dependents(drift) == {"report": True, "mart.c": True, "unreviewed": False, "mart.d": False}
    event = AuditEvent.objects.get(action="drift.unwritten")
    assert (event.subject, event.account, event.detail["dependents"]) == (drift.summary, ACCOUNT, 4)
    assert [Drift.objects.within([one]).count() for one in (ACCOUNT, OTHER)] == [1, 0]
    store.mirror_catalog(ACCOUNT, REGION, [table("mart.b", "x", "y")])
    assert open_drift() == [drift.summary]
    record(*copies("x", "y"))
    assert open_drift() == []


@pytest.mark.parametrize(
    ("after", "options", "lost"),
    [
        ([*copies("x")[:-1], output("mart.b", "x", "y", "loaded")], {}, []),  # y has become a constant
        (copies("x", "y"), {}, ["mart.b.loaded"]),  # a constant has no edge
        (copies("x", "y", complete=False), {}, []),
        (copies("x", complete=False), {}, ["mart.b.y"]),
        ([*copies("x", complete=False), gap("mart.b")], {}, []),
        ([gap()], {"failed": True}, []),
        ([gap()], {}, []),
        ([*copies("x", to="{table}"), gap("{table}")], {}, []),
        (copies("x", "y", to="mart.new"), {}, ["mart.b"]),
        (copies("x", to="mart.new"), {"code": "select", "inputs": {"analyser": 2}}, []),
        (copies("x"), {"origin": "runtime"}, []),
        (copies("x"), {"key": "other arguments"}, []),
    ],
)
def test_only_what_is_known_to_be_gone_is_drift(after, options, lost):
    record(*copies("x", "y")[:-1], output("mart.b", "x", "y", "loaded"))
    record(*after, **{"code": "edited"} | options)
    assert open_drift() == [f"The job load no longer writes {place}." for place in lost]


def test_a_table_that_only_old_arguments_wrote_is_drift():
    record(*copies("x"), key="eu")
    record(*copies("x", to="mart.us"), key="us")
    store.keep_argument_sets(job(), ["eu"])
    assert open_drift() == ["The job load no longer writes mart.us."]


def test_a_removed_job_is_drift_for_each_dataset_that_it_wrote():
    publish(*copies("x"), *copies("x", to="mart.c"))
    publish(edge("mart.b", "mart.d"), name="report")
    record(gap(), name="opaque")
    record(*copies("x"), name="renamed")
    store.retire_job(job("renamed"), replaced=True)
    for name in ("load", "load", "opaque", "never analysed"):
        store.retire_job(job(name))
    assert open_drift() == [
        "The job load, which wrote mart.b, was removed.",
        "The job load, which wrote mart.c, was removed.",
        "The job opaque was removed.",
    ]
    assert dependents(Drift.objects.earliest("pk")) == {"report": True, "mart.d": True}
    assert AuditEvent.objects.filter(action="drift.job_removed").count() == 3
    record(*copies("x"))
    record(gap(), name="opaque")
    assert open_drift() == ["The job load, which wrote mart.c, was removed."]


def test_every_drop_from_the_catalog_is_audited_and_those_in_use_are_drift():
    store.mirror_catalog(ACCOUNT, REGION, [table("raw.a", "x", "y", "z"), table("raw.idle", "x")])
    record(*copies("x"))
    store.mirror_catalog(ACCOUNT, REGION, [table("raw.a", "z")], listed=["raw"])
    assert open_drift() == ["raw.a.x was dropped from the catalog."]
    assert dependents(Drift.objects.get()) == {"load": False, "mart.b": False}
    assert dict(AuditEvent.objects.values_list("subject", "comment")) == {
        "raw.a.x was dropped from the catalog.": "",
        "raw.a.y was dropped from the catalog.": "No known job or query used it.",
        "The catalog no longer lists raw.idle.": "No known job or query used it.",
    }
