"""The names at the ends of a manual edge, and what it says of the gap that it closes."""

import pytest

from lineage import store
from lineage.models import Column, Dataset
from review.models import AuditEvent
from review.workbench.manual_ends import is_slip
from tests.review.users import BANK, SHOP
from tests.store.helpers import REGION, edge, gap, job, publish, record, table

pytestmark = pytest.mark.django_db


@pytest.fixture
def add(api_as):
    store.mirror_catalog(
        BANK, REGION, [table("raw.orders", "amount", "home struct<zip:string>", location="s3://lake/o")]
    )
    publish(edge("raw.orders", "mart.sales"), edge("raw.orders:amount", "mart.sales:revenue"), gap("mart.sales"))
    record(edge("raw.theirs", "mart.theirs"), name="theirs", account=SHOP)
    api = api_as("steward")

    def add(source, column="amount", target="revenue", fields=(), **new):
        ends = {
            "source": {"dataset": source, "column": column, **new},
            "target": {"dataset": "mart.sales", "column": target},
        }
        body = {"job_id": job().pk, **ends, "kind": "calculation", "reason": "A ticket.", **dict(fields)}
        return api.post("/api/v1/relationships/", body).json()

    return add


def test_a_misspelt_name_is_refused_with_suggestions(add):
    before = Dataset.objects.count(), Column.objects.count()
    for answer, field, suggestion in [
        (add("raw.ordres"), "source.dataset", "Did you mean raw.orders"),
        (add("rwa.orders"), "source.dataset", "Did you mean raw.orders"),
        (add("ordrs"), "source.dataset", "Did you mean raw.orders"),
        (add("raw.orders", "amont"), "source.column", "Did you mean amount"),
        (add("raw.orders", "colour"), "source.column", "has no known column colour"),
        (add("raw.orders", target="revenu"), "target.column", "Did you mean revenue"),
        (add("crm.leads", new=False), "source.dataset", "If it is new, mark it so."),
        (add("raw.theirs", new=False), "source.dataset", "There is no dataset raw.theirs."),
    ]:
        assert list(answer["errors"]) == [field] and suggestion in answer["detail"], answer
    assert (Dataset.objects.count(), Column.objects.count()) == before


def test_known_names_are_found_in_any_form_and_new_ones_are_added(add):
    def source(*given, **new):
        end = add(*given, **new)["source"]
        return end["dataset"], end["column"], end.get("account")

    for given in [("RAW.Orders", "Amount"), ("orders",), ("raw.orders.amount", None), ("s3://lake/o/day=1",)]:
        assert source(*given) == source(*given, new=False) == ("raw.orders", "amount", None)
    assert source("raw.orders", "home.zip")[1] == "home"
    for name in ("crm.leads", "raw.orders2", "s3://new/data", "raw.theirs"):
        assert source(name) == (name, "amount", None)
    assert add("raw.orders", target="margin")["target"]["column"] == "margin"
    assert source("raw.order", new=True)[0] == "raw.order"
    assert source("raw.orders", "amounts", new=True)[1] == "amounts"


def test_a_series_of_names_is_no_slip():
    assert all(is_slip(typed, "raw.order_items") for typed in ("raw.orderitems", "raw.order-items", "raw.order_itens"))
    for typed, known in [("t_2025", "t_2024"), ("raw.b", "raw.a"), ("sales_uk", "sales_us"), ("raw.t_old", "raw.t")]:
        assert not is_slip(typed, known)


def test_closing_a_gap_on_a_whole_table_is_said_and_can_be_left(add):
    whole = job().gaps.get().pk
    answer = add("raw.orders", fields={"closes": whole, "closes_whole": False})
    assert (answer["notice"], job().gaps.open().count()) == ("The gap on all of its dataset stays open.", 1)
    assert AuditEvent.objects.get(action="edge.added").detail == {}, "it once showed as 'gap: None'"
    answer = add("raw.orders", "home", fields={"closes": whole})
    assert answer["notice"].startswith("It closes a gap on all of its dataset") and not job().gaps.open()
