"""A step that failed proves no edge and no write, however and whenever that is said."""

from itertools import permutations

import pytest

from lineage.ingest.events.dataset_state import state_of
from lineage.models import Relationship, Run, RunStep
from tests.ingest.events.helpers import ORDERS, SALES, action, edges, event, glue, send, spline
from tests.store.helpers import dataset

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("type", ["COMPLETE", None])
@pytest.mark.parametrize(
    "error", [{"message": "No space"}, {"message": None, "stackTrace": "No space\n at"}, "No space"]
)
def test_an_end_that_carries_an_error_is_a_failure(type, error):
    send(action(type, [ORDERS], [SALES], errorMessage=error))
    assert (Run.objects.get().state, RunStep.objects.get().error, edges()) == ("FAILED", "No space", {})
    state = state_of(dataset("mart.sales"), None)
    assert state.run is None and "did not finish" in state.notes[0] and dataset("mart.sales").location == ""


def test_an_empty_error_is_none():
    send(action("COMPLETE", [ORDERS], [SALES], errorMessage={"message": "", "programmingLanguage": "JAVA"}))
    assert (Run.objects.get().state, len(edges())) == ("SUCCEEDED", 2)


@pytest.mark.parametrize(("type", "error"), [("FAIL", {}), ("ABORT", {}), ("OTHER", {"message": "No space"})])
@pytest.mark.parametrize("order", [1, -1])
def test_a_failure_proves_nothing_in_either_order(type, error, order):
    send(*[action("COMPLETE", [ORDERS], [SALES]), action(type, minute=1, errorMessage=error)][::order])
    assert edges() == {} and state_of(dataset("mart.sales"), None).run is None


@pytest.mark.parametrize("order", list(permutations(["good", "bad", "worse"])))
def test_a_late_failure_leaves_what_another_run_proved(order):
    minutes = {"good": 0, "bad": 5, "worse": 9}
    send(*(event("load", "COMPLETE", [ORDERS], [SALES], run=run, minute=minutes[run]) for run in order))
    send(*(event("load", "FAIL", run=run, minute=10) for run in order if run != "good"))
    assert [one.revision.evidence[0]["run"] for one in Relationship.objects.live()] == ["good", "good"]
    assert state_of(dataset("mart.sales"), None).run.run_id == "good"


def test_a_later_run_under_the_same_id_withdraws_nothing():
    send(event("load", "COMPLETE", [ORDERS], [glue("x.y")]), event("load", "FAIL", minute=90))
    assert list(edges()) == ["raw.orders > x.y"]


@pytest.mark.parametrize("errors", list(permutations([None, {"message": "No space"}])))
def test_splines_failure_is_not_overruled_either(errors):
    spline(*errors)
    assert (Run.objects.get().state, RunStep.objects.get().error, edges()) == ("FAILED", "No space", {})
