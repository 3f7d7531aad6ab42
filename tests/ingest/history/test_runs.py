"""Runs by job and by dataset, and which of them produced a dataset's current state."""

from datetime import timedelta

import pytest
from django.utils import timezone

from lineage.models import Dataset, Run, RunStep, Transfer
from tests.store.helpers import dataset, edge, record

OWN, ELSEWHERE = "111122223333", "222222222222"
SALES = "mart.sales"


@pytest.fixture
def state(api):
    return lambda accounts=None: api("viewer", accounts).get(f"/api/v1/datasets/{dataset(SALES).pk}/state/").json()


def writers(state):
    return [write["run"]["run_id"] for write in state["writes"]]


def test_a_run_says_when_with_what_and_how_much(api, report, used):
    parameters = {"parameters": [{"key": "--day", "value": "2026-01-31"}, {"key": "--password", "value": "hunter22"}]}
    read, written = used("raw.orders", rows=70, partitions=["2026-01-30", "2026-01-31"]), used(SALES, "overwrite", 7)
    report("load", reads=[read], writes=[written], executionParameters=parameters)
    [run] = api().get("/api/v1/runs/?job=load").json()["results"]
    assert (run["state"], run["parameters"]) == ("SUCCEEDED", {"--day": "2026-01-31", "--password": "[redacted]"})
    assert [(one["dataset"], one["partitions"]) for one in run["reads"]] == [
        ("raw.orders", ["dt=2026-01-30", "dt=2026-01-31"])
    ]
    assert [(one["dataset"], one["rows"], one["operations"]) for one in run["writes"]] == [(SALES, 7, ["overwrite"])]


def test_runs_are_paged_by_time_whatever_the_order_of_their_reports(api, report, used):
    runs = {ago: report("load", ago=ago, writes=[used(SALES)]) for ago in (20, 40, 10, 30)}
    reader = report("read", ago=5, reads=[used(SALES)], ends="FAIL")
    Run.objects.filter(run_id=runs[30]).update(started_at=Run.objects.get(run_id=runs[20]).started_at)

    def listed(query):
        found, url = [], f"/api/v1/runs/?limit=1&{query}"
        while url:
            page = api().get(url).json()
            found, url = found + [run["run_id"] for run in page["results"]], page["next"]
        return found

    assert listed(f"writes={SALES}") == [runs[10], runs[30], runs[20], runs[40]]
    began = Run.objects.get(run_id=runs[10]).started_at.isoformat()
    assert listed(f"since={began}") == [reader, runs[10]] and len(listed(f"until={began}")) == 3
    assert api().get("/api/v1/runs/?since=0001-01-01T00:00%2B14:00").status_code == 400
    assert listed(f"reads={SALES}") == listed("state=failed") == [reader] == listed(f"dataset={SALES}")[:1]


def test_two_witnesses_of_one_run_do_not_double_its_rows(api, report, used, state):
    report("load", writes=[used(SALES, "append", 7)])
    step, transfer = RunStep.objects.get(), Transfer.objects.get()
    step.pk, step.key, step.producer = None, "another", "spline"
    step.save()
    transfer.pk, transfer.step = None, step
    transfer.save()
    assert api().get(f"/api/v1/runs/{step.run_id}/").json()["writes"][0]["rows"] == 7
    assert len(state()["writes"]) == 1


def test_an_overwrite_is_the_whole_answer_and_appends_add_to_it(report, used, state):
    report("load", ago=50, writes=[used(SALES, "append", 1)])
    assert not state()["complete"] and "may also hold rows of earlier writes" in state()["answer"]
    overwrite = report("load", ago=40, writes=[used(SALES, "overwrite", 1200)])
    assert writers(state()) == [overwrite] and state()["run"]["run_id"] == overwrite
    assert "overwrote it" in state()["answer"] and "1,200 rows. Nothing of earlier" in state()["answer"]
    last, late = (report("top_up", ago=ago, writes=[used(SALES, "append", 5)]) for ago in (10, 30))
    report("ddl", ago=5, writes=[used(SALES, "alter")])
    assert writers(state()) == [last, late, overwrite] and state()["complete"]


def test_an_overwrite_of_a_partitioned_table_may_have_left_other_partitions(report, used, state):
    runs = [report("load", ago=ago, writes=[used(SALES, "overwrite")]) for ago in (10, 20)]
    Dataset.objects.filter(name=SALES).update(partition_keys=["dt"])
    assert writers(state()) == runs and "or a part of it" in state()["answer"] and not state()["complete"]


@pytest.mark.parametrize("catalogued", [True, False])
def test_an_overwrite_has_a_warning_where_partitions_are_not_known(report, used, state, catalogued):
    report("load", ago=10, writes=[used(SALES, "overwrite")])
    Dataset.objects.filter(name=SALES).update(catalogued=catalogued)
    assert ("unless it has partitions" in state()["answer"]) is not catalogued


@pytest.mark.parametrize(("ends", "note"), [("FAIL", "did not finish a write"), ("", "has not reported its end")])
def test_a_write_that_did_not_finish_is_a_warning_and_no_answer(api, report, used, state, ends, note):
    good = report("load", ago=20, writes=[used(SALES, "overwrite", 3)])
    bad = report("load", ago=10, writes=[used(SALES, "overwrite", 9)], ends=ends)
    assert writers(state()) == [good] and note in state()["notes"][0] and bad in state()["notes"][0]
    [written] = api().get(f"/api/v1/runs/?run_id={bad}").json()["results"][0]["writes"]
    assert (written["completed"], written["rows"]) == (False, None)


def test_a_completed_write_counts_though_its_run_then_failed(report, used, state):
    run = report("load", writes=[used(SALES, "overwrite")])
    Run.objects.update(state="TIMEOUT")
    assert writers(state()) == [run] and state()["notes"] == [
        "That write was completed, though the run ended as TIMEOUT."
    ]


def test_a_run_that_only_glue_knows_is_a_hint_and_never_the_answer(report, used, state):
    job = record(edge("raw.orders", SALES), account=OWN).analysis.job
    Run.objects.create(job=job, run_id="jr_1", state="SUCCEEDED", started_at=timezone.now() - timedelta(minutes=30))
    assert (state()["run"], state()["basis"]) == (None, "none") and "jr_1 without reporting" in state()["notes"][0]
    report("other", ago=60, writes=[used(SALES, "overwrite")])
    assert "jr_1" in state()["notes"][0]
    report("other", ago=10, writes=[used(SALES, "overwrite")])
    assert state()["notes"] == []


def test_another_accounts_write_is_neither_shown_nor_passed_over(api, report, used, state):
    report("load", ago=20, writes=[used(SALES, "overwrite")])
    foreign = used(SALES, "overwrite", 5) | {"namespace": f"arn:aws:glue:eu-west-1:{OWN}"}
    run = report("secret_job", ago=10, writes=[foreign], account=ELSEWHERE)
    seen = state([OWN])
    assert seen["run"] is None and seen["answer"].startswith("A run outside your accounts overwrote it")
    assert "secret_job" not in str(seen) and run not in str(seen)
    assert api("viewer", [ELSEWHERE]).get("/api/v1/runs/").json()["results"][0]["writes"] == []


def test_an_engines_error_is_for_those_who_may_read_code(api, report, used):
    report("load", writes=[used(SALES)], ends="FAIL", errorMessage={"message": "cannot resolve price * margin"})
    url = f"/api/v1/runs/{Run.objects.get().pk}/"
    assert "margin" in api("steward").get(url).text and "margin" not in api("viewer").get(url).text
